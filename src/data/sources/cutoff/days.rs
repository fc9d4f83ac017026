//! The day by which a cell's date, month, quarter or timestamp had come.

use chrono::{DateTime, Datelike, Months, NaiveDate};

use crate::base::text::dates::{self, Order};
use crate::base::text::pattern;

/// The bytes in the shortest and the longest way to write a date.
const LENGTHS: std::ops::RangeInclusive<usize> = 5..=48;

/// How the dates of one column are written.
#[derive(Clone, Copy, Default)]
pub struct Notation {
    pub order: Option<Order>,
    /// The column's title says that it holds dates, so a bare number is one.
    pub is_titled: bool,
}

impl Notation {
    /// The last day that `cell` can mean, so that a doubt never lets a later row through.
    pub fn latest_day(self, cell: &str) -> Option<NaiveDate> {
        let cell = cell.trim_matches([' ', '"', '\'']);
        if !LENGTHS.contains(&cell.len())
            || !cell.is_ascii()
            || !cell.contains(|c: char| c.is_ascii_digit())
            || cell.contains([';', '\t', '|'])
        {
            return None;
        }
        if cell.parse::<f64>().is_ok() {
            return self.day_of_number(cell);
        }
        if let Ok(day) = cell.parse::<NaiveDate>()
            && day.year() >= 1000
        {
            return Some(day);
        }
        let read = |order| dates::parse(cell, order).ok();
        read(self.order)
            .or_else(|| end_of_period(cell))
            .or_else(|| read(Some(Order::MonthFirst)).max(read(Some(Order::DayFirst))))
    }

    fn day_of_number(self, number: &str) -> Option<NaiveDate> {
        let digits = number.strip_suffix(".0").unwrap_or(number);
        let compact = pattern!(r"^(19|20)[0-9]{6}([0-9]{4}|[0-9]{6})?$");
        if compact.is_match(digits) {
            return dates::parse(&digits[..8], None).ok();
        }
        if !self.is_titled {
            return None;
        }
        let whole = digits.split('.').next()?;
        let value: i64 = whole.parse().ok()?;
        match whole.len() {
            5 => dates::parse(digits, None).ok(),
            6 if (1800..2200).contains(&(value / 100)) => {
                end_of_month(&whole[..4], whole[4..].parse().ok()?)
            }
            // Unix time, in seconds or in thousandths, millionths or billionths of one.
            length @ (9 | 10 | 12 | 13 | 15 | 16 | 18 | 19) => {
                let seconds = value / 1000_i64.pow((length as u32 - 9) / 3);
                Some(DateTime::from_timestamp(seconds, 0)?.date_naive())
            }
            _ => None,
        }
    }
}

/// The figure of a month or a quarter is known once it is over.
fn end_of_period(cell: &str) -> Option<NaiveDate> {
    let year_first = pattern!(r"(?i)^([0-9]{4})(?:[-/ :]?([MQ])|[-/])([0-9]{1,2})$");
    let year_last = pattern!(r"(?i)^(Q)?([0-9]{1,2})[-/ ]([0-9]{4})$");
    let (year, unit, number) = if let Some(parts) = year_first.captures(cell) {
        (parts.get(1)?, parts.get(2), parts.get(3)?)
    } else if let Some(parts) = year_last.captures(cell) {
        (parts.get(3)?, parts.get(1), parts.get(2)?)
    } else {
        return end_of_named_month(cell);
    };
    let is_quarter = unit.is_some_and(|unit| unit.as_str().eq_ignore_ascii_case("Q"));
    let months = if is_quarter { 3 } else { 1 };
    end_of_month(year.as_str(), number.as_str().parse::<u32>().ok()? * months)
}

/// `March 2025` or `2025 Mar`. `Mar-25` may be a day of an unknown year, so it is not read.
fn end_of_named_month(cell: &str) -> Option<NaiveDate> {
    let first_day = if pattern!(r"^[A-Za-z]+[-. ,]+[0-9]{4}$").is_match(cell) {
        format!("1 {cell}")
    } else if pattern!(r"^[0-9]{4}[- ][A-Za-z]+$").is_match(cell) {
        format!("{cell} 1")
    } else {
        return None;
    };
    (dates::parse(&first_day, None).ok()? + Months::new(1)).pred_opt()
}

fn end_of_month(year: &str, month: u32) -> Option<NaiveDate> {
    (NaiveDate::from_ymd_opt(year.parse().ok()?, month, 1)? + Months::new(1)).pred_opt()
}

/// Whether a column such as `25/03/12, 25/03/13` may start with its year, and then pass `as_of`.
/// The sign is that its last number changes more often than the others.
pub fn may_be_later_year_first<'a>(
    column: impl Iterator<Item = &'a str>,
    as_of: NaiveDate,
) -> bool {
    let short = pattern!(r"^([0-9]{2})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})\b");
    let mut changes = [0_usize; 3];
    let mut previous: Option<[&str; 3]> = None;
    let mut has_later = false;
    for found in column.filter_map(|cell| short.captures(cell)) {
        let (_, numbers) = found.extract();
        let Ok(day) = NaiveDate::parse_from_str(&numbers.join("-"), "%y-%m-%d") else {
            return false;
        };
        has_later |= day > as_of;
        for (place, count) in changes.iter_mut().enumerate() {
            *count += usize::from(previous.is_some_and(|above| above[place] != numbers[place]));
        }
        previous = Some(numbers);
    }
    has_later && changes[2] > changes[0].max(changes[1])
}
