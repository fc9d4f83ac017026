//! One ticker's days: prices, news and filings, and positions taken elsewhere.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::base::error::{InputError, bad_input};
use crate::base::records::{self, Decimal, Names, Records};
use crate::base::text::decode::read_file;
use crate::base::text::{dates, simplify};
use crate::data::sources::prices::file::{self as price_file, Adjustment};

const DATE: Names = &["date", "day"];
/// A period may start or end this many days outside the data, as over a long weekend.
const CLOSED_DAYS: i64 = 4;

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

impl Market {
    /// A price file, or rows of `date`, `prices`, `news`, `10q` and `10k`.
    pub fn read(path: &Path, news: Option<&Path>) -> Result<Self, InputError> {
        let (bytes, stem) = (
            read_file(path)?,
            path.file_stem().unwrap_or_default().to_string_lossy(),
        );
        let mut market = Self {
            ticker: crate::data::sources::corpus::ticker_in(&stem).to_uppercase(),
            days: Vec::new(),
            warm_up: 0,
            is_adjusted: true,
        };
        if price_file::is_price_file(path, &bytes)
            && Records::parse(path, &bytes, DATE)?
                .column(&["news"])?
                .is_none()
        {
            let [file] = &price_file::read(path, &bytes, Adjustment::described(&stem))?[..] else {
                bad_input!(
                    "{}: it holds several tickers. Give one file for each",
                    path.display()
                )
            };
            let column = ["adjClose", "splitAdjClose", "close"]
                .into_iter()
                .find(|column| file.series.has(column))
                .unwrap_or("close");
            market
                .days
                .extend(file.series.bars.iter().filter_map(|(date, bar)| {
                    Some(Day {
                        date: *date,
                        price: *bar.get(column)?,
                        ..Day::default()
                    })
                }));
            (market.ticker, market.is_adjusted) = (
                file.ticker.clone().unwrap_or(market.ticker),
                column == "adjClose",
            );
        } else {
            let records = Records::parse(path, &bytes, DATE)?;
            let price = records.required(&["adj close", "prices", "price", "close"])?;
            market.is_adjusted = records.column(&["close"])? != Some(price);
            let (decimal, mut prices) = (Decimal::of(records.cells(price)), BTreeMap::new());
            for (date, row) in dated(&records)? {
                let value = row
                    .read(price, |cell| records::number(cell, decimal))?
                    .ok_or_else(|| row.error("it has no price. Add one, or remove the row"))?;
                if prices
                    .insert(date, value)
                    .is_some_and(|earlier| earlier != value)
                {
                    return Err(row.error(format!(
                        "{date} has another price in an earlier row. Keep one"
                    )));
                }
            }
            market
                .days
                .extend(prices.into_iter().map(|(date, price)| Day {
                    date,
                    price,
                    ..Day::default()
                }));
            market.add_texts(&records)?;
        }
        news.map(|news| market.add_texts(&Records::read(news, DATE)?))
            .transpose()?;
        match market.days.iter().find(|day| day.price <= 0.0) {
            Some(day) => bad_input!(
                "{}: the price on {} is not above zero. Correct it",
                path.display(),
                day.date
            ),
            None => Ok(market),
        }
    }

    /// A text from after the close, or from a day without trading, is first seen on the next trading day.
    fn add_texts(&mut self, records: &Records) -> Result<(), InputError> {
        let columns = [
            records.column(&["news", "headline", "summary", "text"])?,
            records.column(&["10q", "filing q"])?,
            records.column(&["10k", "filing k"])?,
        ];
        let (stamp, ticker) = (
            records.required(DATE)?,
            records.column(&["ticker", "symbol"])?,
        );
        let is_own = |cell: &str| simplify(cell) == simplify(&self.ticker);
        if records
            .cells(ticker)
            .any(|cell| Some(cell) != records.cells(ticker).next())
            && !records.cells(ticker).any(is_own)
        {
            return Err(records.error(format!(
                "it is of several tickers, and {} is none of them. Name the price file after its ticker",
                self.ticker
            )));
        }
        let has_own = records.cells(ticker).any(is_own);
        for (date, row) in dated(records)?
            .into_iter()
            .filter(|(_, row)| !has_own || row.get(ticker).is_none_or(is_own))
        {
            let date = row.get(stamp).and_then(first_close).unwrap_or(date);
            let next = self.days.partition_point(|day| day.date < date);
            // An old filing is still the latest, but old news is not news.
            let is_stale = next == 0
                && self
                    .days
                    .first()
                    .is_some_and(|day| (day.date - date).num_days() > CLOSED_DAYS);
            for (texts, column) in self
                .days
                .get_mut(next)
                .into_iter()
                .flat_map(|day| &mut day.texts)
                .zip(columns)
                .skip(is_stale.into())
            {
                texts.extend(row.get(column).into_iter().flat_map(|cell| {
                    serde_json::from_str(cell).unwrap_or_else(|_| vec![cell.to_owned()])
                }));
            }
        }
        Ok(())
    }

    /// Keeps the test period and up to `warm_up` days before it. Without `from`, the test follows a full warm-up.
    pub fn narrow(
        mut self,
        from: Option<NaiveDate>,
        to: Option<NaiveDate>,
        warm_up: usize,
    ) -> Result<Self, InputError> {
        let (Some(first), Some(last)) = (
            self.days.first().map(|day| day.date),
            self.days.last().map(|day| day.date),
        ) else {
            bad_input!("{} has no prices", self.ticker)
        };
        if from.is_some_and(|from| (first - from).num_days() > CLOSED_DAYS)
            || to.is_some_and(|to| (to - last).num_days() > CLOSED_DAYS)
        {
            bad_input!(
                "the prices of {} run from {first} to {last}, which does not cover the period. Change --from or --to",
                self.ticker
            );
        }
        self.days.retain(|day| to.is_none_or(|to| day.date <= to));
        let start = from.map_or(warm_up, |from| {
            self.days.partition_point(|day| day.date < from)
        });
        if self.days.len() < start + 2 {
            bad_input!(
                "{} has fewer than two prices in the test period. Change --from, --to or --warm-up",
                self.ticker
            );
        }
        self.warm_up = warm_up.min(start);
        self.days.drain(..start - self.warm_up);
        Ok(self)
    }

    pub fn test_days(&self) -> &[Day] {
        &self.days[self.warm_up..]
    }

    /// The position on each test day but the last, from rows of a date and buy, sell or hold (or 1, -1, 0).
    pub fn positions(&self, path: &Path, is_only_market: bool) -> Result<Vec<i8>, InputError> {
        let records = Records::read(path, DATE)?;
        let (action, ticker) = (
            records.required(&["action", "direction", "decision", "position"])?,
            records.column(&["ticker", "symbol"])?,
        );
        let read = |cell: &str| {
            position(cell).ok_or_else(|| {
                format!("\"{cell}\" is not an action. Write buy, sell or hold, or 1, -1 or 0")
            })
        };
        let is_own = |row: &records::Row| {
            row.get(ticker)
                .is_none_or(|ticker| simplify(ticker) == simplify(&self.ticker))
        };
        // A price file's name need not be its ticker, so actions for a single ticker are taken as meant for it.
        let is_single = is_only_market
            && records
                .cells(ticker)
                .all(|cell| Some(cell) == records.cells(ticker).next());
        if let Some(other) = records
            .cells(ticker)
            .next()
            .filter(|it| is_single && simplify(it) != simplify(&self.ticker))
        {
            tracing::warn!(
                "{}",
                records.error(format!(
                    "its actions for {other} are applied to the prices of {}",
                    self.ticker
                ))
            );
        }
        let mut actions = BTreeMap::new();
        for (date, row) in dated(&records)?
            .into_iter()
            .filter(|(_, row)| is_single || is_own(row))
        {
            if actions.insert(date, row.read(action, read)?).is_some() {
                return Err(row.error(format!("{date} has an earlier action. Keep one")));
            }
        }
        let missing = |day: &Day| {
            records.error(format!(
                "it has no action for {} on {}. Add one, or change --from and --to",
                self.ticker, day.date
            ))
        };
        self.test_days()
            .iter()
            .rev()
            .skip(1)
            .rev()
            .map(|day| {
                actions
                    .get(&day.date)
                    .copied()
                    .flatten()
                    .ok_or_else(|| missing(day))
            })
            .collect()
    }
}

/// The first day whose close, at four in New York, comes after a time. One without a zone is New York's.
fn first_close(stamp: &str) -> Option<NaiveDate> {
    let stamp = stamp.trim_end_matches(" UTC").replacen(' ', "T", 1)
        + if stamp.ends_with(" UTC") { "Z" } else { "" };
    let zoned = chrono::DateTime::parse_from_rfc3339(&stamp).ok();
    // Midnight stands for a date without a time.
    let local = match zoned.filter(|time| time.time() != chrono::NaiveTime::MIN) {
        Some(time) => dates::local_time(time.timestamp(), "America/New_York")?,
        None => {
            chrono::NaiveDateTime::parse_and_remainder(&stamp, "%Y-%m-%dT%H:%M")
                .ok()?
                .0
        }
    };
    Some((local + chrono::TimeDelta::hours(8)).date())
}

pub fn position(action: &str) -> Option<i8> {
    match action.trim().to_lowercase().trim_end_matches(".0") {
        "buy" | "long" | "1" | "+1" => Some(1),
        "sell" | "short" | "-1" | "−1" => Some(-1),
        "hold" | "flat" | "0" => Some(0),
        _ => None,
    }
}

fn dated(records: &Records) -> Result<Vec<(NaiveDate, records::Row<'_>)>, InputError> {
    let column = records.required(DATE)?;
    let order = dates::order_of(records.cells(column));
    records
        .rows()
        .map(|row| {
            Ok((
                row.read(column, |cell| dates::parse(cell, order))?
                    .ok_or_else(|| row.error("it has no date. Add one"))?,
                row,
            ))
        })
        .collect()
}
