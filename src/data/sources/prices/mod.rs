//! Daily prices, with raw and adjusted ones in separate columns.

mod coins;
pub mod file;
pub mod spacing;
mod splits;
mod tiingo;
mod units;
mod yahoo;

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Deserialize;

use super::{Asking, Period};
use crate::base::error::{InputError, ToolError};
use crate::data::net::{Net, Service};

/// In the order in which they are printed.
const COLUMNS: [&str; 18] = [
    "open",
    "high",
    "low",
    "close",
    "splitAdjOpen",
    "splitAdjHigh",
    "splitAdjLow",
    "splitAdjClose",
    "adjOpen",
    "adjHigh",
    "adjLow",
    "adjClose",
    "volume",
    "adjVolume",
    "divCash",
    "splitFactor",
    "volumeNotional",
    "tradesDone",
];

const PLAIN_PRICES: [&str; 4] = ["open", "high", "low", "close"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AssetClass {
    Equity,
    Etf,
    Crypto,
    Fx,
}

pub struct Quote {
    pub ticker: String,
    pub class: AssetClass,
    pub period: Period,
}

impl Quote {
    /// A pair as one lower-case word, however it was written.
    pub(super) fn pair(&self) -> String {
        if self.class == AssetClass::Crypto {
            let (coin, currency) = coins::pair(&self.ticker);
            return coin + &currency;
        }
        crate::base::text::simplify(self.ticker.trim_end_matches("=X"))
    }

    fn start(&self) -> NaiveDate {
        self.period.start.unwrap_or_default()
    }
}

/// A day's values, by column.
pub type Bar = BTreeMap<&'static str, f64>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Series {
    pub bars: BTreeMap<NaiveDate, Bar>,
    /// What a reader must know to use the figures rightly.
    pub notes: Vec<String>,
}

impl Series {
    pub fn has(&self, column: &str) -> bool {
        self.bars.values().any(|bar| bar.contains_key(column))
    }

    /// The header and the rows, with only the columns that hold a value.
    pub fn table(&self) -> (Vec<String>, Vec<Vec<String>>) {
        let columns: Vec<&str> = COLUMNS
            .into_iter()
            .filter(|column| self.has(column))
            .collect();
        let mut header = vec!["date".to_owned()];
        header.extend(columns.iter().map(ToString::to_string));
        let mut rows = Vec::new();
        for (date, bar) in &self.bars {
            let mut row = vec![date.to_string()];
            for column in &columns {
                row.push(bar.get(column).map(f64::to_string).unwrap_or_default());
            }
            rows.push(row);
        }
        (header, rows)
    }
}

pub enum Feed {
    Tiingo(Service, String),
    Yahoo(Service),
}

impl Feed {
    pub fn new(net: &Net) -> Result<Self, InputError> {
        let env = &net.env;
        if let Some((_, key)) = env.key(&["TIINGO_API_KEY", "PRICING_DATA_API_KEY"])? {
            let base = env.url("TIINGO_BASE_URL", "https://api.tiingo.com")?;
            let service = Service::new(net, "Tiingo", base);
            return Ok(Self::Tiingo(service, key.to_owned()));
        }
        let base = env.url("YAHOO_BASE_URL", "https://query2.finance.yahoo.com")?;
        Ok(Self::Yahoo(Service::best_effort(net, "Yahoo", base)))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Tiingo(..) => "Tiingo",
            Self::Yahoo(_) => "Yahoo (best effort)",
        }
    }

    pub async fn history(
        &self,
        net: &Net,
        quote: &Quote,
        asking: Asking<'_>,
    ) -> Result<Series, ToolError> {
        match self {
            Self::Tiingo(service, key) => tiingo::history(net, service, key, quote, asking).await,
            Self::Yahoo(service) => yahoo::history(net, service, quote, asking).await,
        }
    }
}
