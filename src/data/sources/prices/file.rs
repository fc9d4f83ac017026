//! Price files as people download them: from Yahoo, Nasdaq, Stooq, Investing.com or Tiingo.

use std::path::Path;

use super::{Bar, Series};
use crate::base::error::InputError;
use crate::base::records::{self, Decimal, Names, Records};
use crate::base::text::{dates, pattern};

const DATE: Names = &[
    "date",
    "datetime",
    "timestamp",
    "time",
    "trade date",
    "observation_date",
    "day",
];
const CLOSE: Names = &[
    "close",
    "close/last",
    "closing price",
    "close price",
    "last",
    "price",
];
const ADJUSTED_CLOSE: Names = &["adj close", "adjusted close"];
const TICKER: Names = &["ticker", "symbol"];

/// Each column's names in files, then ours for it as traded, adjusted for splits, and fully adjusted.
const COLUMNS: [(Names, [&str; 3]); 12] = [
    (&["open"], ["open", "splitAdjOpen", "adjOpen"]),
    (&["high"], ["high", "splitAdjHigh", "adjHigh"]),
    (&["low"], ["low", "splitAdjLow", "adjLow"]),
    (CLOSE, ["close", "splitAdjClose", "adjClose"]),
    (&["volume", "vol"], ["volume", "adjVolume", "adjVolume"]),
    (&["adj open"], ["adjOpen"; 3]),
    (&["adj high"], ["adjHigh"; 3]),
    (&["adj low"], ["adjLow"; 3]),
    (ADJUSTED_CLOSE, ["adjClose"; 3]),
    (&["adj volume"], ["adjVolume"; 3]),
    (
        &["div cash", "dividends", "dividend amount"],
        ["divCash"; 3],
    ),
    (
        &["split factor", "stock splits", "split coefficient"],
        ["splitFactor"; 3],
    ),
];

/// What a file's plain open, high, low and close have been adjusted for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Adjustment {
    None,
    Unknown,
    Splits,
    SplitsAndDividends,
}

impl Adjustment {
    /// From a manifest's words, or a file's name.
    pub fn described(words: &str) -> Self {
        let says = |pattern: &regex::Regex| pattern.is_match(words);
        let denies_dividends = says(pattern!(
            r"(?i)\b(no|not|without|excluding)\b[^,;]*dividends"
        ));
        let affirms_splits = says(pattern!(r"(?i)split"))
            && !says(pattern!(r"(?i)\b(no|not|without|unadjusted)\b[^,;]*split"));
        if says(pattern!(r"(?i)only for splits|splits? only"))
            || (affirms_splits && (denies_dividends || !says(pattern!(r"(?i)div"))))
        {
            Self::Splits
        } else if says(pattern!(
            r"(?i)^(none|no|as traded)\b|(^|[^a-z])(raw|unadjusted|not adjusted)([^a-z]|$)"
        )) {
            Self::None
        } else if says(pattern!(r"(?i)adjusted|dividends|(^|[^a-z])adj([^a-z]|$)")) {
            Self::SplitsAndDividends
        } else {
            Self::Unknown
        }
    }
}

pub struct PriceFile {
    /// The file's own word for it, where it has a column of tickers.
    pub ticker: Option<String>,
    pub adjustment: Adjustment,
    pub series: Series,
}

/// Whether a table has dates and closing prices.
pub fn is_price_file(path: &Path, bytes: &[u8]) -> bool {
    let head =
        crate::base::text::decode::decode(&bytes[..bytes.len().min(4096)], None).to_lowercase();
    let is_header = |line: &str| {
        [&CLOSE[..4], ADJUSTED_CLOSE]
            .iter()
            .any(|names| records::is_header(line, names))
            || (pattern!(r"\bopen\b.*\bhigh\b|^\W*date\W+price\W*$").is_match(line)
                && line.len() < 300)
    };
    let in_text =
        head.lines().take(20).any(is_header) && pattern!(r"date|time|day").is_match(&head);
    in_text || (records::is_workbook(bytes) && Records::parse(path, bytes, CLOSE).is_ok())
}

/// One series for each ticker in the file.
pub fn read(
    path: &Path,
    bytes: &[u8],
    mut adjustment: Adjustment,
) -> Result<Vec<PriceFile>, InputError> {
    // yfinance heads its files with three rows: `Price,Close,…`, `Ticker,…` and `Date,,…`.
    let text =
        (!records::is_workbook(bytes)).then(|| crate::base::text::decode::decode(bytes, None));
    let three_rows =
        pattern!(r"^Price(,[^\r\n]*)\r?\nTicker,([^,\r\n]*)[^\n]*\nDate(time)?,*\r?\n");
    let named = text
        .as_ref()
        .and_then(|text| three_rows.captures(text))
        .map(|found| found[2].to_owned());
    let joined = text
        .as_ref()
        .map(|text| three_rows.replace(text, "Date$1\n\n\n"));
    let records = Records::parse(
        path,
        joined.as_ref().map_or(bytes, |text| text.as_bytes()),
        DATE,
    )?;
    let (date, ticker) = (records.required(DATE)?, records.column(TICKER)?);
    if records.column(ADJUSTED_CLOSE)?.is_none() {
        records.required(CLOSE)?;
    } else if adjustment == Adjustment::Unknown
        && records
            .column(&["split factor", "split coefficient"])?
            .is_some()
    {
        adjustment = Adjustment::None;
    }
    if adjustment == Adjustment::SplitsAndDividends
        && records
            .column(ADJUSTED_CLOSE)?
            .and(records.column(CLOSE)?)
            .is_some()
    {
        // A plain close beside an adjusted one cannot be that too.
        adjustment = Adjustment::Unknown;
    }
    let kind = [Adjustment::Splits, Adjustment::SplitsAndDividends]
        .iter()
        .position(|it| *it == adjustment)
        .map_or(0, |at| at + 1);
    let mut columns = Vec::new();
    for (names, ours) in COLUMNS {
        columns.extend(records.column(names)?.map(|column| (column, ours[kind])));
    }
    let order = dates::order_of(records.cells(date));
    let numbers = || {
        columns
            .iter()
            .flat_map(|(column, _)| records.cells(*column))
    };
    let has_commas = records.uses_semicolons && numbers().any(|cell| cell.contains(','));
    let decimal = Decimal::of(numbers()).or(has_commas.then_some(Decimal::Comma));
    let mut files: Vec<PriceFile> = Vec::new();
    for row in records.rows().filter(|row| !row.is_lone_cell()) {
        // Yahoo's page lists dividends and splits among the prices.
        if columns.iter().any(|(column, _)| {
            row.get(*column)
                .is_some_and(|cell| cell.contains("Dividend") || cell.contains("Split"))
        }) {
            continue;
        }
        let day = row
            .read(date, |cell| dates::parse(cell, order))?
            .ok_or_else(|| row.error("it has no date. Add one, or remove the row"))?;
        let mut bar = Bar::new();
        for (column, name) in &columns {
            bar.extend(
                row.read(*column, |cell| value(cell, decimal))?
                    .flatten()
                    .map(|value| (*name, value)),
            );
        }
        bar.entry("splitFactor")
            .and_modify(|factor| *factor = if *factor == 0.0 { 1.0 } else { *factor });
        let ticker = row.get(ticker).map(str::to_owned).or_else(|| named.clone());
        let at = files
            .iter()
            .position(|file| file.ticker == ticker)
            .unwrap_or_else(|| {
                files.push(PriceFile {
                    ticker,
                    adjustment,
                    series: Series::default(),
                });
                files.len() - 1
            });
        if !bar.is_empty()
            && files[at]
                .series
                .bars
                .insert(day, bar.clone())
                .is_some_and(|earlier| earlier != bar)
        {
            return Err(row.error(format!(
                "{day} has other prices in an earlier row. Keep one row for each day"
            )));
        }
    }
    files.retain(|file| !file.series.bars.is_empty());
    if files.is_empty() {
        Err(records.error("it has no prices under its header"))
    } else {
        Ok(files)
    }
}

fn value(cell: &str, decimal: Option<Decimal>) -> Result<Option<f64>, String> {
    if pattern!(r"(?i)^(null|nan|none|#?n/?a|[-–—.]+)$").is_match(cell) {
        return Ok(None);
    }
    let scale = [('K', 1e3), ('M', 1e6), ('B', 1e9)]
        .into_iter()
        .find(|(letter, _)| cell.ends_with(*letter));
    match scale {
        Some((letter, scale)) => Ok(Some(
            (records::number(cell.trim_end_matches(letter), decimal)? * scale).round(),
        )),
        None => records::number(cell, decimal).map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_say_what_prices_are_adjusted_for() {
        let cases = [
            (
                "not adjusted for dividends; adjusted for splits",
                Adjustment::Splits,
            ),
            ("adjusted for splits", Adjustment::Splits),
            ("splits and dividends", Adjustment::SplitsAndDividends),
            ("not adjusted for splits or dividends", Adjustment::None),
            ("ACME_adjusted", Adjustment::SplitsAndDividends),
            ("ACME", Adjustment::Unknown),
        ];
        for (words, expected) in cases {
            assert_eq!(Adjustment::described(words), expected, "{words}");
        }
    }

    #[test]
    fn only_a_column_of_closes_makes_a_price_file_and_a_point_stays_a_point() {
        let path = Path::new("a.csv");
        assert!(!is_price_file(
            path,
            b"Year end date,Stores opened,Stores closed\n2024-01-31,5,2\n"
        ));
        let files = read(
            path,
            b"Date;Close\n2024-03-14;10.375\n",
            Adjustment::Unknown,
        )
        .unwrap();
        assert_eq!(
            files[0].series.bars.values().next().unwrap()["close"],
            10.375
        );
    }
}
