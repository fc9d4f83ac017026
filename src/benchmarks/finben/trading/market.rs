//! One ticker's days: prices, news and filings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::error::{InputError, bad_input};
use crate::base::records::{self, Decimal, Names, Records};
use crate::base::text::decode::read_file;
use crate::base::text::{dates, simplify};
use crate::data::sources::corpus::ticker_in;
use crate::data::sources::prices::file::{self as price_file, Adjustment};
use crate::data::sources::prices::spacing::long_rows;
use crate::questions::Question;

pub const DATE: Names = &["date", "day"];
pub const TICKER: Names = &["ticker", "symbol"];
/// A period may start or end this many days outside the data, as over a long weekend.
const CLOSED_DAYS: i64 = 4;
/// From the close, at four in the afternoon, to midnight.
const CLOSE_TO_MIDNIGHT: TimeDelta = TimeDelta::hours(8);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Day {
    pub date: NaiveDate,
    pub price: f64,
    /// News, 10-Qs and 10-Ks: what goes into each of the first three layers of memory.
    pub texts: [Vec<String>; 3],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Market {
    pub ticker: String,
    pub days: Vec<Day>,
    /// How many of them come before the test period.
    pub warm_up: usize,
    /// The file says that its prices allow for splits and dividends.
    pub is_adjusted: bool,
}

/// The test period, and the days before it on which a model learns.
#[derive(Clone, Copy)]
pub struct Period {
    /// Without it, the test follows a full warm-up.
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    /// In trading days, at most.
    pub warm_up: usize,
}

/// A market for each file of prices. `news` is empty, or has a file for each.
pub fn read_all(
    prices: &[PathBuf],
    news: &[PathBuf],
    period: Period,
) -> Result<Vec<Market>, InputError> {
    if !news.is_empty() && news.len() != prices.len() {
        bad_input!("give one --news file for each file of prices, in the same order");
    }
    let mut markets: Vec<Market> = Vec::new();
    for (index, file) in prices.iter().enumerate() {
        let mut market = Market::read(file, news.get(index).map(PathBuf::as_path))?;
        market.narrow_to(period)?;
        if markets
            .iter()
            .any(|earlier| earlier.ticker == market.ticker)
        {
            bad_input!(
                "two files hold prices of {}. Give one for each ticker, named after it",
                market.ticker
            );
        }
        markets.push(market);
    }
    Ok(markets)
}

impl Day {
    fn new(date: NaiveDate, price: f64) -> Self {
        Self {
            date,
            price,
            ..Self::default()
        }
    }
}

impl Market {
    /// A price file, or rows of `date`, `prices`, `news`, `10q` and `10k`.
    fn read(path: &Path, news: Option<&Path>) -> Result<Self, InputError> {
        let bytes = read_file(path)?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_price_file = price_file::is_price_file(path, &bytes);
        let records = Records::parse(path, &bytes, DATE)?;
        let mut market = if is_price_file && records.column(&["news"])?.is_none() {
            Self::of_price_file(path, &bytes, &stem)?
        } else {
            Self::of_records(&records, &stem)?
        };
        if let Some(news) = news {
            market.add_texts(&Records::read(news, DATE)?)?;
        }
        if let Some(day) = market.days.iter().find(|day| day.price <= 0.0) {
            bad_input!(
                "{}: the price on {} is not above zero. Correct it",
                path.display(),
                day.date
            );
        }
        market.require_daily(path)?;
        Ok(market)
    }

    /// The metrics take each row for one of a year's 252 trading days.
    fn require_daily(&self, path: &Path) -> Result<(), InputError> {
        let long_rows = long_rows(&Vec::from_iter(self.days.iter().map(|day| day.date)));
        if let Some(row) = long_rows.values().next()
            && 2 * long_rows.len() > self.days.len()
        {
            bad_input!(
                "{}: its rows are {}. Give daily prices",
                path.display(),
                row.interval
            );
        }
        Ok(())
    }

    fn of_price_file(path: &Path, bytes: &[u8], stem: &str) -> Result<Self, InputError> {
        let [file] = &price_file::read(path, bytes, Adjustment::described(stem))?[..] else {
            bad_input!(
                "{}: it holds several tickers. Give one file for each",
                path.display()
            )
        };
        let column = ["adjClose", "splitAdjClose", "close"]
            .into_iter()
            .find(|column| file.series.has(column))
            .unwrap_or("close");
        let bars = file.series.bars.iter();
        let days = bars.filter_map(|(date, bar)| Some(Day::new(*date, *bar.get(column)?)));
        Ok(Self {
            ticker: file
                .ticker
                .clone()
                .unwrap_or_else(|| ticker_in(stem).to_uppercase()),
            days: days.collect(),
            warm_up: 0,
            is_adjusted: column == "adjClose",
        })
    }

    fn of_records(records: &Records, stem: &str) -> Result<Self, InputError> {
        let price = records.required(&["adj close", "prices", "price", "close"])?;
        let is_adjusted = records.column(&["close"])? != Some(price);
        let decimal = Decimal::of(records.cells(price));
        let mut days = BTreeMap::new();
        for (date, row) in dated_rows(records)? {
            let Some(value) = row.read(price, |cell| records::number(cell, decimal))? else {
                return Err(row.error("it has no price. Add one, or remove the row"));
            };
            if let Some(earlier) = days.insert(date, Day::new(date, value))
                && earlier.price != value
            {
                return Err(row.error(format!(
                    "{date} has another price in an earlier row. Keep one"
                )));
            }
        }
        let mut market = Self {
            ticker: ticker_in(stem).to_uppercase(),
            days: days.into_values().collect(),
            warm_up: 0,
            is_adjusted,
        };
        market.add_texts(records)?;
        Ok(market)
    }

    /// A text from after the close, or from a day without trading, is first seen on the next
    /// trading day.
    fn add_texts(&mut self, records: &Records) -> Result<(), InputError> {
        let news = records.column(&["news", "headline", "summary", "text"])?;
        let quarterly = records.column(&["10q", "filing q"])?;
        let annual = records.column(&["10k", "filing k"])?;
        let timestamp = records.required(DATE)?;
        let ticker = records.column(TICKER)?;
        let has_own = records.cells(ticker).any(|name| self.is_called(name));
        if !has_own && has_several_values(records, ticker) {
            return Err(records.error(format!(
                "it is of several tickers, and {} is none of them. Name the price file after its \
                 ticker",
                self.ticker
            )));
        }
        for (date, row) in dated_rows(records)? {
            if has_own && row.get(ticker).is_some_and(|name| !self.is_called(name)) {
                continue;
            }
            let date = row.get(timestamp).and_then(first_close).unwrap_or(date);
            let next = self.days.partition_point(|day| day.date < date);
            let Some(day) = self.days.get_mut(next) else {
                continue;
            };
            // An old filing is still the latest, but old news is not news.
            let is_stale = next == 0 && (day.date - date).num_days() > CLOSED_DAYS;
            let news = if is_stale { None } else { news };
            for (texts, column) in day.texts.iter_mut().zip([news, quarterly, annual]) {
                if let Some(cell) = row.get(column) {
                    texts.extend(texts_in(cell));
                }
            }
        }
        Ok(())
    }

    fn narrow_to(&mut self, period: Period) -> Result<(), InputError> {
        let Period { from, to, warm_up } = period;
        let Some(first) = self.days.first().map(|day| day.date) else {
            bad_input!("{} has no prices", self.ticker)
        };
        let last = self.days[self.days.len() - 1].date;
        if from.is_some_and(|from| (first - from).num_days() > CLOSED_DAYS)
            || to.is_some_and(|to| (to - last).num_days() > CLOSED_DAYS)
        {
            bad_input!(
                "the prices of {} run from {first} to {last}, which does not cover the period. \
                 Change --from or --to",
                self.ticker
            );
        }
        self.days.retain(|day| to.is_none_or(|to| day.date <= to));
        let start = match from {
            Some(from) => self.days.partition_point(|day| day.date < from),
            None => warm_up,
        };
        if self.days.len() < start + 2 {
            bad_input!(
                "{} has fewer than two prices in the test period. Change --from, --to or --warm-up",
                self.ticker
            );
        }
        self.warm_up = warm_up.min(start);
        self.days.drain(..start - self.warm_up);
        Ok(())
    }

    pub fn is_called(&self, ticker: &str) -> bool {
        simplify(ticker) == simplify(&self.ticker)
    }

    pub fn test_days(&self) -> &[Day] {
        &self.days[self.warm_up..]
    }

    /// The task of trading this market, for a model.
    pub fn question(&self) -> Question {
        let first = self.test_days()[0].date;
        let last = self.days[self.days.len() - 1].date;
        Question {
            id: self.ticker.clone(),
            question: format!("Trade {} from {first} to {last}.", self.ticker),
            category: Some("FinTrade".into()),
            data: json!(self),
            ..Question::default()
        }
    }
}

/// A cell holds a JSON list of texts, or one text.
fn texts_in(cell: &str) -> Vec<String> {
    serde_json::from_str(cell).unwrap_or_else(|_| vec![cell.to_owned()])
}

/// The first day whose close, at four in New York, comes after a time. One without a zone is New
/// York's.
fn first_close(timestamp: &str) -> Option<NaiveDate> {
    let zone = if timestamp.ends_with(" UTC") { "Z" } else { "" };
    let iso = timestamp.trim_end_matches(" UTC").replacen(' ', "T", 1) + zone;
    let local = match DateTime::parse_from_rfc3339(&iso) {
        // Midnight stands for a date without a time.
        Ok(time) if time.time() != NaiveTime::MIN => {
            dates::local_time(time.timestamp(), "America/New_York")?
        }
        _ => {
            let (time, _) = NaiveDateTime::parse_and_remainder(&iso, "%Y-%m-%dT%H:%M").ok()?;
            time
        }
    };
    Some((local + CLOSE_TO_MIDNIGHT).date())
}

pub fn has_several_values(records: &Records, column: Option<usize>) -> bool {
    let first = records.cells(column).next();
    records.cells(column).any(|cell| Some(cell) != first)
}

/// Each row under its date.
pub fn dated_rows(records: &Records) -> Result<Vec<(NaiveDate, records::Row<'_>)>, InputError> {
    let column = records.required(DATE)?;
    let order = dates::order_of(records.cells(column));
    let mut rows = Vec::new();
    for row in records.rows() {
        let Some(date) = row.read(column, |cell| dates::parse(cell, order))? else {
            return Err(row.error("it has no date. Add one"));
        };
        rows.push((date, row));
    }
    Ok(rows)
}
