//! The period that a figure is for, and whether two ways of naming one agree.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use chrono::{Datelike, NaiveDate};
use regex::{Captures, Regex};

use super::wording::phrase;

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
/// How far into a document, in bytes, it says which period it reports on.
const COVER: usize = 6000;

fn mention() -> &'static Regex {
    phrase!(
        r"\b (?:
          (?<month> jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec )
            (?: uary|ruary|ch|il|e|y|ust|t|tember|ober|ember )? \.? \s*
            (?: (?<day> [0-9]{1,2} ) [,\s]+ )? (?<dated> (?:19|20)[0-9]{2} )
        | (?<iso> (?:19|20)[0-9]{2} - [0-9]{2} - [0-9]{2} )
        | (?: (?: fy | fiscal (?: \s years? )? ) \s? ['’]? (?<fiscal> (?:19|20)? [0-9]{2} )
            | (?<bare> (?:19|20)[0-9]{2} )
          ) (?: [-–] (?<until> [0-9]{2} ) )?
        | (?<three> q[1-4] | [1-4]q | (?: three | 3 ) [\s-] months? | quarter (?:ly)?
                  | (?: thirteen | fourteen | 13 | 14 ) [\s-] weeks? )
        | (?<six> h[12] | [12]h | (?: six | 6 ) [\s-] months? | first [\s-] half | half (?: [\s-] year )?
                | (?: twenty-six | 26 ) [\s-] weeks? )
        | (?<nine> (?: nine | 9 ) [\s-] months? | (?: thirty-nine | 39 ) [\s-] weeks? )
        | (?<to_date> ytd | year [\s-] to [\s-] date )
        | (?<twelve> (?: twelve | 12 ) [\s-] months? | full [\s-] year | years? \s ended
                   | (?: four | 4 ) [\s-] quarters? | ttm | ltm
                   | (?: fifty-two | fifty-three | 52 | 53 ) [\s-] weeks? )
        ) \b"
    )
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Year {
    Fiscal(i32),
    /// A year alone, which may be the calendar's or the company's.
    Bare(i32),
    /// A period's end, which two texts may give a few days apart.
    Ending {
        year: i32,
        month: u32,
        day: Option<u32>,
    },
    /// One day, as in a table of prices.
    Day(NaiveDate),
}

impl Year {
    fn read(found: &Captures) -> Option<Self> {
        let number = |name| found.name(name)?.as_str().parse::<i32>().ok();
        if let Some(month) = found.name("month") {
            let is_named = |name: &&str| name.eq_ignore_ascii_case(month.as_str());
            return Some(Self::Ending {
                year: number("dated")?,
                month: MONTHS.iter().position(is_named)? as u32 + 1,
                day: number("day").map(i32::unsigned_abs),
            });
        }
        if let Some(date) = found.name("iso") {
            return date.as_str().parse().ok().map(Self::Day);
        }
        let fiscal = number("fiscal").map(|year| if year < 100 { 2000 + year } else { year });
        fiscal.map(Self::Fiscal).or(number("bare").map(Self::Bare))
    }

    pub fn date(self) -> Option<NaiveDate> {
        match self {
            Self::Ending { year, month, day } => NaiveDate::from_ymd_opt(year, month, day?),
            Self::Day(date) => Some(date),
            Self::Fiscal(_) | Self::Bare(_) => None,
        }
    }

    /// The same time a year before.
    pub fn previous(self) -> Self {
        match self {
            Self::Fiscal(year) => Self::Fiscal(year - 1),
            Self::Bare(year) => Self::Bare(year - 1),
            Self::Ending { year, month, day } => Self::Ending {
                year: year - 1,
                month,
                day,
            },
            Self::Day(date) => Self::Ending {
                year: date.year() - 1,
                month: date.month(),
                day: None,
            },
        }
    }

    fn year_and_month(self) -> (i32, Option<u32>) {
        match self {
            Self::Fiscal(year) | Self::Bare(year) => (year, None),
            Self::Ending { year, month, .. } => (year, Some(month)),
            Self::Day(date) => (date.year(), Some(date.month())),
        }
    }
}

/// All that a text says of a period. With several years or lengths, any of them may be meant.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Period {
    pub years: Vec<Year>,
    /// Its length.
    pub months: Vec<u8>,
}

/// Where `text` names periods.
pub fn mentions(text: &str) -> Vec<Range<usize>> {
    mention().find_iter(text).map(|it| it.range()).collect()
}

impl Period {
    pub fn named_in(text: &str) -> Self {
        let lengths: [(&str, &[u8]); 5] = [
            ("three", &[3]),
            ("six", &[6]),
            ("nine", &[9]),
            ("to_date", &[3, 6, 9]),
            ("twelve", &[12]),
        ];
        let mut period = Self::default();
        for found in mention().captures_iter(text) {
            period.years.extend(Year::read(&found));
            let until = found.name("until").and_then(|it| it.as_str().parse().ok());
            period
                .years
                .extend(until.map(|year: i32| Year::Fiscal(2000 + year)));
            if let Some((_, months)) = lengths.iter().find(|(name, _)| found.name(name).is_some()) {
                period.months.extend(*months);
            }
        }
        period.years.dedup();
        period
    }

    /// "In March 2024" ends no period, so it may be in any fiscal year that can hold that month.
    pub fn add_years_of_events(&mut self, text: &str) {
        let event =
            phrase!(r"(?<end> \b end (?: ed | ing | s )? \s )? \b in \s [a-z]+ \.? \s [0-9]{4}");
        let events = event
            .captures_iter(text)
            .filter(|it| it.name("end").is_none());
        for named in events.flat_map(|it| Self::named_in(&it[0]).years) {
            if let (year, Some(month)) = named.year_and_month()
                && self.years.contains(&named)
            {
                self.years.push(Year::Bare(year));
                self.years
                    .extend((month > 6).then_some(Year::Bare(year + 1)));
            }
        }
    }

    /// Takes from `wider` what this one leaves unsaid.
    pub fn or(mut self, wider: Self) -> Self {
        if self.years.is_empty() {
            self.years = wider.years;
        }
        if self.months.is_empty() {
            self.months = wider.months;
        }
        self
    }

    /// Whether the two are equally long; `None` unless both say.
    pub fn has_length_of(&self, other: &Self) -> Option<bool> {
        (!self.months.is_empty() && !other.months.is_empty())
            .then(|| self.months.iter().any(|own| other.months.contains(own)))
    }

    /// Whether this period, in an answer, has the year of one in a document; `None` unless both say.
    pub fn has_year_of(&self, source: &Self, calendar: &Calendar) -> Option<bool> {
        if self.years.is_empty() || source.years.is_empty() {
            return None;
        }
        let numbers = || self.years.iter().map(|own| own.year_and_month().0);
        let between = (numbers().min()? + 1..numbers().max()?).map(Year::Bare);
        let mut own = self.years.iter().copied().chain(between);
        Some(own.any(|own| source.years.iter().any(|it| calendar.agrees(own, *it))))
    }

    pub fn conflicts_with(&self, source: &Self, calendar: &Calendar) -> bool {
        self.has_year_of(source, calendar) == Some(false)
            || self.has_length_of(source) == Some(false)
    }

    /// Whether this is the later of two single periods; `None` where that cannot be told.
    pub fn is_after(&self, other: &Self) -> Option<bool> {
        let (&[own], &[other]) = (&self.years[..], &other.years[..]) else {
            return None;
        };
        if let (Some(own), Some(other)) = (own.date(), other.date()) {
            return (own != other).then_some(own > other);
        }
        let (own, other) = (own.year_and_month(), other.year_and_month());
        (own != other && own.1.is_some() == other.1.is_some()).then_some(own > other)
    }
}

/// How a document numbers its fiscal years: Home Depot's fiscal 2024 ended in 2025, and Walmart's
/// in 2024.
#[derive(Debug, Clone, Copy, Default)]
pub struct Calendar {
    /// The month in which the reported period ends, and its fiscal year less its calendar year.
    end: Option<(u32, i32)>,
}

impl Calendar {
    pub fn of(document: &str) -> Self {
        Self {
            end: Self::reported_end(document),
        }
    }

    fn reported_end(document: &str) -> Option<(u32, i32)> {
        let cover = &document[..document.floor_char_boundary(COVER)];
        let ended =
            phrase!(r"(?<annual> year \s )? ended:? \s+ (?<date> [a-z.]+ \s [0-9,\s]{6,9} )")
                .captures(cover)?;
        let (year, month) = Period::named_in(&ended["date"])
            .years
            .first()?
            .year_and_month();
        let month = month?;
        let possible = match (month, ended.name("annual")) {
            (1..=3, _) => -1..=0,
            (_, Some(_)) => return Some((month, 0)),
            (_, None) => 0..=1,
        };
        let mut counts = BTreeMap::<i32, usize>::new();
        for found in phrase!(r"fiscal \s (?: year \s )? 20[0-9]{2}").find_iter(document) {
            let named: i32 = document[found.end() - 4..found.end()].parse().ok()?;
            *counts.entry(named - year).or_default() += 1;
        }
        // The year before is named nearly as often as the one reported, and the year after seldom.
        let most = *counts.values().max()?;
        let is_common = |offset: &i32| counts.get(offset).is_some_and(|count| count * 2 > most);
        Some((month, possible.rev().find(is_common)?))
    }

    fn fiscal_years(&self, year: Year) -> RangeInclusive<i32> {
        let (year, Some(month)) = year.year_and_month() else {
            let year = year.year_and_month().0;
            return year..=year;
        };
        match self.end {
            Some((end, offset)) if end.abs_diff(month) <= 1 => year + offset..=year + offset,
            _ if month <= 2 => year - 1..=year,
            Some((_, offset)) => year + offset.min(0)..=year + offset.max(0),
            None => year..=year,
        }
    }

    fn agrees(&self, stated: Year, source: Year) -> bool {
        if let (Some(stated), Year::Day(source)) = (stated.date(), source) {
            return stated == source;
        }
        match (stated.year_and_month(), source.year_and_month()) {
            ((year, Some(month)), (other_year, Some(other_month))) => {
                ((year - other_year) * 12 + month as i32 - other_month as i32).abs() <= 1
            }
            ((year, _), (other, _)) if matches!(stated, Year::Bare(_)) && year == other => true,
            _ => {
                let theirs = self.fiscal_years(source);
                self.fiscal_years(stated).any(|own| theirs.contains(&own))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fiscal_year_is_matched_to_a_date_as_the_filer_numbers_it() {
        let retailer = "For the fiscal year ended February 2, 2025. Fiscal 2024 beat fiscal 2023.";
        let chipmaker = "For the fiscal year ended January 26, 2025. Fiscal 2025 beat fiscal 2024.";
        let quarter = "For the period ended August 31, 2024. Fiscal 2025 began well.";
        let cases = [
            (retailer, "FY2024", "February 2, 2025", false),
            (retailer, "FY24", "January 28, 2024", true),
            (chipmaker, "FY2025", "Jan 26, 2025", false),
            (chipmaker, "fiscal 2024", "Jan 26, 2025", true),
            (
                quarter,
                "Q1 FY25",
                "Three Months Ended August 31, 2024",
                false,
            ),
            (
                quarter,
                "Q1 FY25",
                "Three Months Ended August 31, 2023",
                true,
            ),
            ("", "Q2 2025", "Six Months Ended March 29, 2025", true),
            ("", "2022 to 2024", "2023", false),
            ("", "Feb 16, 2024", "2024-02-15", true),
        ];
        for (document, stated, source, expected) in cases {
            let conflicts = Period::named_in(stated)
                .conflicts_with(&Period::named_in(source), &Calendar::of(document));
            assert_eq!(conflicts, expected, "{stated} and {source}");
        }
    }
}
