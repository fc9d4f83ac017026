//! Answers a request for prices from a corpus's price files.

use super::Corpus;
use crate::base::error::{ToolError, mistake};
use crate::base::text::simplify;
use crate::data::sources::prices::file::{Adjustment, PriceFile};
use crate::data::sources::prices::{Quote, Series};

impl Corpus {
    /// From the one file that covers most of the period: files differ in their adjustments, so they are never joined.
    pub(in crate::data::sources) fn prices(&self, quote: &Quote) -> Result<Series, ToolError> {
        let in_period = |file: &PriceFile| {
            file.series
                .bars
                .keys()
                .filter(|date| quote.period.contains(**date))
                .count()
        };
        let own: Vec<_> = self
            .prices
            .iter()
            .filter(|(ticker, ..)| simplify(ticker) == simplify(&quote.ticker))
            .collect();
        let Some((_, name, best)) = own
            .iter()
            .min_by_key(|(.., file)| (std::cmp::Reverse(in_period(file)), file.adjustment))
        else {
            let tickers: std::collections::BTreeSet<&str> = self
                .prices
                .iter()
                .map(|(ticker, ..)| ticker.as_str())
                .collect();
            mistake!(
                "the corpus has no prices for {}. It has: {}",
                quote.ticker,
                crate::base::text::clip(&Vec::from_iter(tickers).join(", "), 400)
            );
        };
        let mut series = best.series.clone();
        series.notes.extend(match best.adjustment {
            Adjustment::None => None,
            Adjustment::Unknown => Some(format!(
                "{name} does not say whether its open, high, low and close were adjusted for splits or dividends."
            )),
            Adjustment::Splits => {
                Some(format!("From {name}, adjusted for splits: before a split, these are not the prices that traded."))
            }
            Adjustment::SplitsAndDividends => Some(format!(
                "From {name}, adjusted for splits and dividends. It does not hold the prices that traded."
            )),
        });
        let is_missing = |date: &chrono::NaiveDate| {
            quote.period.contains(*date) && !best.series.bars.contains_key(date)
        };
        for (_, other, file) in &own {
            let mut missing = file.series.bars.keys().filter(|date| is_missing(date));
            if let Some(first) = missing.next() {
                let last = missing.next_back().unwrap_or(first);
                series.notes.push(format!("{first} to {last} is only in {other}, which may be adjusted differently. Ask for those days separately."));
            }
        }
        Ok(series)
    }
}
