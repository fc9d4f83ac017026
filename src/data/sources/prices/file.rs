//! Price files as people download them: from Yahoo, Nasdaq, Stooq, Investing.com or Tiingo.

use std::path::Path;

use chrono::NaiveDate;

use super::{Bar, Series};
use crate::base::error::InputError;
use crate::base::records::{self, Decimal, Names, Records, Row};
use crate::base::text::decode::decode;
use crate::base::text::{dates, pattern};

/// How far into a file its header is looked for.
const HEAD_BYTES: usize = 4096;
const HEAD_LINES: usize = 20;
const LONGEST_HEADER: usize = 300;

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
/// The first of those, which no other kind of table has.
const CERTAIN_CLOSE: Names = CLOSE.split_at(4).0;
const ADJUSTED_CLOSE: Names = &["adj close", "adjusted close"];
const TICKER: Names = &["ticker", "symbol"];

/// Each column's names in files, then ours for it as traded, adjusted for splits, and fully
/// adjusted.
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
        let mentions_splits = pattern!(r"(?i)split").is_match(words);
        let mentions_dividends = pattern!(r"(?i)div").is_match(words);
        let denies_splits =
            pattern!(r"(?i)\b(no|not|without|unadjusted)\b[^,;]*split").is_match(words);
        let denies_dividends =
            pattern!(r"(?i)\b(no|not|without|excluding)\b[^,;]*dividends").is_match(words);
        let splits_only = pattern!(r"(?i)only for splits|splits? only");
        let unadjusted = pattern!(
            r"(?i)^(none|no|as traded)\b|(^|[^a-z])(raw|unadjusted|not adjusted)([^a-z]|$)"
        );
        let adjusted = pattern!(r"(?i)adjusted|dividends|(^|[^a-z])adj([^a-z]|$)");

        let affirms_splits = mentions_splits && !denies_splits;
        let affirms_dividends = mentions_dividends && !denies_dividends;
        if splits_only.is_match(words) || (affirms_splits && !affirms_dividends) {
            Self::Splits
        } else if unadjusted.is_match(words) {
            Self::None
        } else if adjusted.is_match(words) {
            Self::SplitsAndDividends
        } else {
            Self::Unknown
        }
    }

    /// What was said of a file, corrected by the columns that it has.
    fn in_view_of(self, records: &Records) -> Result<Self, InputError> {
        if records.column(ADJUSTED_CLOSE)?.is_none() {
            records.required(CLOSE)?;
            return Ok(self);
        }
        const SPLIT_FACTOR: Names = &["split factor", "split coefficient"];
        Ok(match self {
            // Those who give split factors beside an adjusted close leave the plain one as traded.
            Self::Unknown if records.column(SPLIT_FACTOR)?.is_some() => Self::None,
            // A plain close beside an adjusted one cannot be that too.
            Self::SplitsAndDividends if records.column(CLOSE)?.is_some() => Self::Unknown,
            stated => stated,
        })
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
    if records::is_workbook(bytes) {
        return is_price_workbook(path, bytes);
    }
    let head = decode(&bytes[..bytes.len().min(HEAD_BYTES)], None).to_lowercase();
    head.lines().take(HEAD_LINES).any(is_price_header) && pattern!(r"date|time|day").is_match(&head)
}

/// A model or a list of deals may have a column called "price" too, and is a document.
fn is_price_workbook(path: &Path, bytes: &[u8]) -> bool {
    let Ok(records) = Records::parse(path, bytes, CLOSE) else {
        return false;
    };
    let has = |names: Names| names.iter().any(|name| records.has(name));
    has(DATE)
        && (has(CERTAIN_CLOSE)
            || has(ADJUSTED_CLOSE)
            || read(path, bytes, Adjustment::Unknown).is_ok())
}

fn is_price_header(line: &str) -> bool {
    records::is_header(line, CERTAIN_CLOSE)
        || records::is_header(line, ADJUSTED_CLOSE)
        || (pattern!(r"\bopen\b.*\bhigh\b|^\W*date\W+price\W*$").is_match(line)
            && line.len() < LONGEST_HEADER)
}

/// One series for each ticker in the file.
pub fn read(
    path: &Path,
    bytes: &[u8],
    adjustment: Adjustment,
) -> Result<Vec<PriceFile>, InputError> {
    let table = Table::parse(path, bytes)?;
    let records = &table.records;
    let date_column = records.required(DATE)?;
    let ticker_column = records.column(TICKER)?;
    let adjustment = adjustment.in_view_of(records)?;
    let columns = ValueColumns::of(records, adjustment)?;
    let order = dates::order_of(records.cells(date_column));
    let mut files = Vec::new();
    for row in records.rows() {
        if row.is_lone_cell() || columns.is_event(&row) {
            continue;
        }
        let day = row
            .read(date_column, |cell| dates::parse(cell, order))?
            .ok_or_else(|| row.error("it has no date. Add one, or remove the row"))?;
        let bar = columns.bar(&row)?;
        let ticker = row.get(ticker_column).or(table.ticker.as_deref());
        add_bar(series_of(&mut files, ticker, adjustment), day, bar, &row)?;
    }
    files.retain(|file| !file.series.bars.is_empty());
    if files.is_empty() {
        return Err(records.error("it has no prices under its header"));
    }
    Ok(files)
}

/// The series of `ticker` among `files`, which is begun if there is none.
fn series_of<'a>(
    files: &'a mut Vec<PriceFile>,
    ticker: Option<&str>,
    adjustment: Adjustment,
) -> &'a mut Series {
    let known = files
        .iter()
        .position(|file| file.ticker.as_deref() == ticker);
    let index = known.unwrap_or(files.len());
    if known.is_none() {
        files.push(PriceFile {
            ticker: ticker.map(str::to_owned),
            adjustment,
            series: Series::default(),
        });
    }
    &mut files[index].series
}

fn add_bar(series: &mut Series, day: NaiveDate, bar: Bar, row: &Row) -> Result<(), InputError> {
    if bar.is_empty() {
        return Ok(());
    }
    if series.bars.get(&day).is_some_and(|earlier| *earlier != bar) {
        return Err(row.error(format!(
            "{day} has other prices in an earlier row. Keep one row for each day"
        )));
    }
    series.bars.insert(day, bar);
    Ok(())
}

struct Table {
    records: Records,
    /// The ticker that the header names.
    ticker: Option<String>,
}

impl Table {
    fn parse(path: &Path, bytes: &[u8]) -> Result<Self, InputError> {
        if records::is_workbook(bytes) {
            let records = Records::parse(path, bytes, DATE)?;
            return Ok(Self {
                records,
                ticker: None,
            });
        }
        // yfinance heads its files with three rows.
        let three_rows = pattern!(
            r"(?x)
            ^ Price (?<titles> , [^\r\n]* ) \r?\n
            Ticker, (?<ticker> [^,\r\n]* ) [^\n]* \n
            Date (time)? ,* \r?\n"
        );
        let text = decode(bytes, None);
        // The blank lines keep the rows' numbers.
        let with_one_header = three_rows.replace(&text, "Date$titles\n\n\n");
        Ok(Self {
            records: Records::parse(path, with_one_header.as_bytes(), DATE)?,
            ticker: three_rows
                .captures(&text)
                .map(|found| found["ticker"].to_owned()),
        })
    }
}

/// The columns of a file that hold numbers, and how it writes them.
struct ValueColumns {
    columns: Vec<Column>,
    decimal: Option<Decimal>,
}

struct Column {
    index: usize,
    /// Its name in a [`Bar`].
    name: &'static str,
}

impl ValueColumns {
    fn of(records: &Records, adjustment: Adjustment) -> Result<Self, InputError> {
        let mut columns = Vec::new();
        for (names, [as_traded, split_adjusted, fully_adjusted]) in COLUMNS {
            let name = match adjustment {
                Adjustment::None | Adjustment::Unknown => as_traded,
                Adjustment::Splits => split_adjusted,
                Adjustment::SplitsAndDividends => fully_adjusted,
            };
            if let Some(index) = records.column(names)? {
                columns.push(Column { index, name });
            }
        }
        let numbers = || {
            columns
                .iter()
                .flat_map(|column| records.cells(column.index))
        };
        let has_commas = records.uses_semicolons && numbers().any(|cell| cell.contains(','));
        let decimal = Decimal::of(numbers()).or(has_commas.then_some(Decimal::Comma));
        Ok(Self { columns, decimal })
    }

    /// Yahoo's page lists dividends and splits among the prices.
    fn is_event(&self, row: &Row) -> bool {
        self.columns
            .iter()
            .filter_map(|column| row.get(column.index))
            .any(|cell| cell.contains("Dividend") || cell.contains("Split"))
    }

    fn bar(&self, row: &Row) -> Result<Bar, InputError> {
        let mut bar = Bar::new();
        for column in &self.columns {
            let cell = row.read(column.index, |cell| value(cell, self.decimal))?;
            if let Some(number) = cell.flatten() {
                bar.insert(column.name, number);
            }
        }
        // Some files write 0 for a day without a split.
        if bar.get("splitFactor") == Some(&0.0) {
            bar.insert("splitFactor", 1.0);
        }
        Ok(bar)
    }
}

fn value(cell: &str, decimal: Option<Decimal>) -> Result<Option<f64>, String> {
    if pattern!(r"(?i)^(null|nan|none|#?n/?a|[-–—.]+)$").is_match(cell) {
        return Ok(None);
    }
    for (letter, scale) in [('K', 1e3), ('M', 1e6), ('B', 1e9)] {
        if cell.ends_with(letter) {
            let number = records::number(cell.trim_end_matches(letter), decimal)?;
            return Ok(Some((number * scale).round()));
        }
    }
    records::number(cell, decimal).map(Some)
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
