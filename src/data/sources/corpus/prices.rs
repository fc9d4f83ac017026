//! Answers a request for prices from a corpus's price files.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use chrono::NaiveDate;

use super::Corpus;
use crate::base::error::ToolError;
use crate::base::text::clip;
use crate::data::sources::prices::file::{Adjustment, PriceFile};
use crate::data::sources::prices::{AssetClass, Quote, Series};
use crate::data::sources::ticker;

const LONGEST_LIST_OF_TICKERS: usize = 400;

impl Corpus {
    /// From the one file that covers most of the period: files differ in their adjustments, so they
    /// are never joined.
    pub(in crate::data::sources) fn prices(&self, quote: &Quote) -> Result<Series, ToolError> {
        let files_of = |typed: &str| ticker::matching(typed, &self.prices, |(ticker, ..)| ticker);
        // A coin's pair goes before its bare symbol, which may be a fund's.
        let mut of_ticker = match quote.class {
            AssetClass::Crypto | AssetClass::Fx => files_of(&quote.pair()),
            AssetClass::Equity | AssetClass::Etf => Vec::new(),
        };
        if of_ticker.is_empty() {
            of_ticker = files_of(&quote.ticker);
        }
        let rank = |file: &PriceFile| {
            (
                Reverse(daily_rows_asked_for(file, quote).count()),
                Reverse(days_asked_for(file, quote).count()),
                file.adjustment,
            )
        };
        let Some((_, name, best)) = of_ticker.iter().min_by_key(|(.., file)| rank(file)) else {
            return Err(self.no_prices_for(&quote.ticker));
        };
        let mut series = best.series.clone();
        series.mark_long_rows(name, quote)?;
        series.warn_of_mixed_units(quote.period);
        if let Some(note) = adjustment_note(name, best.adjustment) {
            series.notes.push(note);
        }
        for (_, other, file) in of_ticker {
            let mut missing =
                daily_rows_asked_for(file, quote).filter(|day| !best.series.bars.contains_key(day));
            if let Some(first) = missing.next() {
                let last = missing.last().unwrap_or(first);
                series.notes.push(format!(
                    "{first} to {last} is only in {other}, which may be adjusted differently. \
                     Ask for those days separately."
                ));
            }
        }
        Ok(series)
    }

    fn no_prices_for(&self, ticker: &str) -> ToolError {
        let known: BTreeSet<&str> = self.prices.iter().map(|(ticker, ..)| &**ticker).collect();
        let known = Vec::from_iter(known).join(", ");
        ToolError::Mistake(format!(
            "the corpus has no prices for {ticker}. It has: {}",
            clip(&known, LONGEST_LIST_OF_TICKERS)
        ))
    }
}

fn days_asked_for(file: &PriceFile, quote: &Quote) -> impl Iterator<Item = NaiveDate> {
    let days = file.series.bars.keys().copied();
    days.filter(|day| quote.period.contains(*day))
}

fn daily_rows_asked_for(file: &PriceFile, quote: &Quote) -> impl Iterator<Item = NaiveDate> {
    let long_rows = file.series.long_rows();
    days_asked_for(file, quote).filter(move |day| !long_rows.contains_key(day))
}

fn adjustment_note(name: &str, adjustment: Adjustment) -> Option<String> {
    match adjustment {
        Adjustment::None => None,
        Adjustment::Unknown => Some(format!(
            "{name} does not say whether its open, high, low and close were adjusted for splits \
             or dividends."
        )),
        Adjustment::Splits => Some(format!(
            "From {name}, adjusted for splits: before a split, these are not the prices that \
             traded."
        )),
        Adjustment::SplitsAndDividends => Some(format!(
            "From {name}, adjusted for splits and dividends. It does not hold the prices that \
             traded."
        )),
    }
}
