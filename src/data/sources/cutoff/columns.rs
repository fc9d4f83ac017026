//! Finds the columns that say when each row of a table was observed.

use super::days::Notation;
use crate::base::text::pattern;

/// What a column's title says of its dates, from the least telling to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meaning {
    /// Days that are fixed in advance, such as maturities.
    Scheduled,
    Unknown,
    SomeDate,
    Observed,
    Published,
}

impl Meaning {
    fn of(title: &str) -> Self {
        let title = pattern!(r"([a-z])([A-Z])").replace_all(title, "$1 $2");
        let title = title.to_lowercase();
        let words = pattern!(r"[\W_]+").replace_all(&title, " ");
        let scheduled = pattern!(
            r"(?x) \b
            ( matur | expir | redemption | deadline | payable | deliver
            | (due | next | exp | call | pay | payment | coupon) \x20? date
            | due \b | next \b
            )"
        );
        let published = pattern!(r"\b(filed|(filing|release) ?date|publi[sc]|announce|declar)");
        let observed = pattern!(
            r"(?x) ^
            ( (observation | obs | trade | trading | quote | price | as \x20? of | time) \x20? )?
            ( date | date \x20? time | time | time \x20? stamp | day | period | as \x20? of ) $"
        );
        let some_date = pattern!(
            r"(?x) date | \b
            ( time | timestamp | day | week | month | quarter | period
            | dt | ds | ts | t | unix | epoch | datum | fecha | yyyymm
            ) \b"
        );
        match words.trim() {
            words if scheduled.is_match(words) => Self::Scheduled,
            words if published.is_match(words) => Self::Published,
            words if observed.is_match(words) => Self::Observed,
            words if some_date.is_match(words) => Self::SomeDate,
            _ => Self::Unknown,
        }
    }
}

/// A column of dates.
pub struct Column {
    pub index: usize,
    pub meaning: Meaning,
    /// Its title says that something happened on each day, so none stands for a period.
    pub is_of_events: bool,
    /// The first row under the header.
    pub body_start: usize,
    /// The cells in a usual row of the table.
    pub width: usize,
    /// How many of the sampled rows have a date in it.
    pub dated: usize,
}

impl Column {
    /// Each column of `sample` that holds any date.
    pub fn all_in(sample: &[Vec<String>]) -> Vec<Self> {
        let width = sample.iter().map(Vec::len).max().unwrap_or(0);
        (0..width)
            .filter_map(|index| Self::at(index, sample))
            .collect()
    }

    fn at(index: usize, sample: &[Vec<String>]) -> Option<Self> {
        let mut dated = dated_rows(index, sample, false);
        let needs_title = dated.len() * 2 < sample.len();
        if needs_title {
            let with_numbers = dated_rows(index, sample, true);
            if let Some(column) = Self::under_header(index, sample, &with_numbers)
                && column.is_titled()
            {
                dated = with_numbers;
            }
        }
        Self::under_header(index, sample, &dated)
    }

    fn under_header(index: usize, sample: &[Vec<String>], dated: &[usize]) -> Option<Self> {
        let width = sample[*dated.get(dated.len() / 2)?].len();
        // A title above the table may hold a date too, but in a narrower row.
        let first = *dated.iter().find(|row| sample[**row].len() >= width)?;
        let mut column = Self {
            index,
            meaning: Meaning::Unknown,
            is_of_events: false,
            body_start: first,
            width,
            dated: dated.len(),
        };
        for (number, row) in sample[..first].iter().enumerate() {
            let Some(title) = row.get(index).filter(|_| row.len() > 1) else {
                continue;
            };
            let meaning = Meaning::of(title);
            let is_full = row.len() >= width;
            let is_first_full = is_full && column.body_start == first;
            let is_header = meaning != Meaning::Unknown && (is_full || number + 1 == first);
            if is_header || is_first_full {
                column.meaning = meaning;
                column.is_of_events =
                    pattern!(r"(?i)^ex|effective|record|paid|trade|issue|grant|vest")
                        .is_match(title);
                column.body_start = number + 1;
            }
        }
        Some(column)
    }

    pub fn is_titled(&self) -> bool {
        self.meaning > Meaning::Unknown
    }
}

/// The columns to cut by: the most telling of those that are mostly dates.
pub fn most_telling(mut columns: Vec<Column>) -> Vec<Column> {
    let most_dated = columns.iter().map(|column| column.dated).max().unwrap_or(0);
    columns.retain(|column| column.dated * 2 >= most_dated && column.meaning != Meaning::Scheduled);
    let best = columns.iter().map(|column| column.meaning).max();
    columns.retain(|column| Some(column.meaning) == best);
    columns
}

fn dated_rows(index: usize, sample: &[Vec<String>], is_titled: bool) -> Vec<usize> {
    let notation = Notation {
        order: None,
        is_titled,
    };
    let is_dated = |row: &[String]| {
        row.len() > 1
            && row
                .get(index)
                .is_some_and(|cell| notation.latest_day(cell).is_some())
    };
    (0..sample.len())
        .filter(|row| is_dated(&sample[*row]))
        .collect()
}
