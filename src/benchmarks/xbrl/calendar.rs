//! A company's fiscal periods, known by their dates alone.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use chrono::{Datelike, Days, NaiveDate};

use super::catalogue::Over;

/// The days in one to four quarters. A quarter has 12 to 17 weeks, and a year 52 or 53.
const LENGTHS: [RangeInclusive<i64>; 4] = [83..=119, 167..=203, 251..=287, 363..=372];
const DAYS_IN_QUARTER: f64 = 91.3;
/// Filers differ on whether a period starts on the day that the last one ended.
const START_SLACK: i64 = 1;

/// One to four quarters, with both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub end: NaiveDate,
    pub quarters: usize,
    pub start: NaiveDate,
}

impl Span {
    /// `None` for any other length, such as that of a transition period.
    pub fn new(start: NaiveDate, end: NaiveDate) -> Option<Self> {
        let days = (end - start).num_days() + 1;
        let quarters = 1 + LENGTHS.iter().position(|length| length.contains(&days))?;
        Some(Self {
            end,
            quarters,
            start,
        })
    }

    pub fn starts_on(self, day: NaiveDate) -> bool {
        (self.start - day).num_days().abs() <= START_SLACK
    }

    fn follows(self, earlier: Self) -> bool {
        self.starts_on(earlier.end + Days::new(1))
    }

    /// The days by which it is longer than its share of a calendar year.
    fn excess_days(self) -> f64 {
        ((self.end - self.start).num_days() + 1) as f64 - self.quarters as f64 * DAYS_IN_QUARTER
    }

    pub fn has_extra_week(self) -> bool {
        self.excess_days() > 4.0
    }

    /// The calendar year that holds most of it.
    pub fn main_year(self) -> i32 {
        (self.start + (self.end - self.start) / 2).year()
    }

    /// As in "the nine months ended June 29, 2024". A year is called `year`.
    pub fn words(self, year: &str) -> String {
        let is_in_months = self.excess_days().abs() < 10.0;
        let length = match (self.quarters, is_in_months) {
            (1, _) => "quarter",
            (2, true) => "six months",
            (2, false) => "two quarters",
            (3, true) => "nine months",
            (3, false) => "three quarters",
            _ => year,
        };
        format!("the {length} ended {}", day_in_words(self.end))
    }
}

pub fn day_in_words(day: NaiveDate) -> String {
    day.format("%B %-d, %Y").to_string()
}

pub struct Calendar {
    /// In the order of their ends.
    spans: Vec<Span>,
}

impl Calendar {
    pub fn new(spans: BTreeSet<Span>) -> Self {
        let mut spans = Vec::from_iter(spans);
        spans.dedup_by_key(|span| (span.end, span.quarters));
        Self { spans }
    }

    fn find(&self, quarters: usize, is_it: impl Fn(Span) -> bool) -> Option<Span> {
        let mut spans = self.spans.iter().copied();
        spans.find(|span| span.quarters == quarters && is_it(*span))
    }

    pub fn periods(&self, over: Over) -> impl Iterator<Item = Span> {
        self.spans.iter().copied().filter(move |span| match over {
            Over::Year | Over::PeerYears => span.quarters == 4,
            Over::Quarter => span.quarters == 1,
            Over::YearToDate => span.quarters < 4 && self.last_year(*span).is_some(),
        })
    }

    /// The period that a word such as `prior` leads to, as `measures.toml` describes.
    pub fn shift(&self, span: Span, word: &str) -> Option<Span> {
        let years_back = |years| (0..years).try_fold(span, |later, _| self.prior(later));
        match word {
            "prior" => years_back(1),
            "prior3" => years_back(3),
            "prior5" => years_back(5),
            "earlier" => self.find(span.quarters - 1, |it| it.starts_on(span.start)),
            "last_year" | "opening" => self.last_year(span),
            "last_quarter" => self.find(1, |it| it.end == span.end),
            _ => None,
        }
    }

    fn prior(&self, span: Span) -> Option<Span> {
        self.find(span.quarters, |it| {
            LENGTHS[3].contains(&(span.end - it.end).num_days())
        })
    }

    fn last_year(&self, span: Span) -> Option<Span> {
        self.find(4, |year| span.follows(year))
    }

    /// The calendar year in which `day`'s fiscal year ends, if that is not the day's own.
    pub fn later_year_end(&self, day: NaiveDate) -> Option<i32> {
        let last = self
            .spans
            .iter()
            .rfind(|it| it.quarters == 4 && it.end < day)?;
        // A year that runs a few days into January is still named after the December.
        let year = (last.end + Days::new(355)).year();
        (year > day.year()).then_some(year)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(start: &str, end: &str) -> Option<Span> {
        Span::new(start.parse().unwrap(), end.parse().unwrap())
    }

    #[test]
    fn a_period_is_known_by_its_length() {
        let cases = [
            (
                "2022-09-25",
                "2023-09-30",
                Some("the year ended September 30, 2023"),
            ),
            (
                "2022-09-25",
                "2022-12-31",
                Some("the quarter ended December 31, 2022"),
            ),
            (
                "2023-10-01",
                "2024-06-29",
                Some("the nine months ended June 29, 2024"),
            ),
            (
                "2023-09-04",
                "2024-05-12",
                Some("the three quarters ended May 12, 2024"),
            ),
            ("2024-01-01", "2024-11-30", None),
            ("2024-12-31", "2024-01-01", None),
        ];
        for (start, end, words) in cases {
            assert_eq!(
                span(start, end).map(|it| it.words("year")).as_deref(),
                words
            );
        }
    }

    #[test]
    fn a_53_week_year_has_a_prior_year_and_a_changed_year_has_none() {
        let years = [
            span("2021-09-26", "2022-09-24").unwrap(),
            span("2022-09-25", "2023-09-30").unwrap(),
            span("2024-01-01", "2024-12-31").unwrap(),
        ];
        let calendar = Calendar::new(years.into());
        assert_eq!(years.map(Span::has_extra_week), [false, true, false]);
        assert_eq!(
            years.map(|year| calendar.shift(year, "prior")),
            [None, Some(years[0]), None]
        );
    }
}
