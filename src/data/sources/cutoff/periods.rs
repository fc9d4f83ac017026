//! When a row is known, in a series whose dates stand for whole periods.

use std::collections::BTreeSet;

use chrono::{Datelike, Days, Months, NaiveDate};

use crate::base::text::{dates, pattern};

/// Fewer first days of months than this may be chance, in a table that is not FRED's.
const FEWEST_PERIODS: usize = 3;
/// The days from the end of a period until most statistics for it are out.
const WEEKLY_LAG: u64 = 7;
const MONTHLY_OR_QUARTERLY_LAG: u64 = 30;
const YEARLY_LAG: u64 = 90;

/// The time from a row's date until it is known.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Delay {
    /// The length of the period that starts on the row's date.
    months: u32,
    lag_days: u64,
}

impl Delay {
    /// For any series, such as monthly prices, that dates each period by its first day.
    pub fn of_series(mut days: BTreeSet<NaiveDate>) -> Self {
        // The period that is under way is often dated by its latest day.
        if days.last().is_some_and(|last| last.day() != 1) {
            days.pop_last();
        }
        let months = months_in_period(&days).filter(|_| days.len() >= FEWEST_PERIODS);
        Self {
            months: months.unwrap_or(0),
            lag_days: 0,
        }
    }

    /// For FRED's statistics, which come out some time after their period.
    pub fn of_statistics(days: &BTreeSet<NaiveDate>) -> Self {
        let months = months_in_period(days).unwrap_or(0);
        let lag_days = match months {
            0 if is_weekly(days) => WEEKLY_LAG,
            0 => 0,
            1..=3 => MONTHLY_OR_QUARTERLY_LAG,
            _ => YEARLY_LAG,
        };
        Self { months, lag_days }
    }

    /// No delay if `as_of` is today, since whatever can be fetched is then known.
    pub fn on(self, as_of: NaiveDate) -> Self {
        if as_of < dates::today() {
            self
        } else {
            Self::default()
        }
    }

    pub fn known_on(self, day: NaiveDate) -> NaiveDate {
        let mut end = Some(day);
        if self.months > 0 && day.day() == 1 {
            let next = day.checked_add_months(Months::new(self.months));
            end = next.and_then(|next| next.pred_opt());
        }
        end.and_then(|end| end.checked_add_days(Days::new(self.lag_days)))
            .unwrap_or(NaiveDate::MAX)
    }
}

/// The longest period that fits between all of `days`, if each is the first of a month.
fn months_in_period(days: &BTreeSet<NaiveDate>) -> Option<u32> {
    let first = days.first()?;
    if days.iter().any(|day| day.day() != 1) {
        return None;
    }
    let fits = |months: &u32| {
        let is_in_step = |day: &NaiveDate| day.month0() % months == first.month0() % months;
        days.len() > 1 && days.iter().all(is_in_step)
    };
    Some([12, 6, 3].into_iter().find(fits).unwrap_or(1))
}

fn is_weekly(days: &BTreeSet<NaiveDate>) -> bool {
    let steps = days.iter().zip(days.iter().skip(1));
    let weekly = steps.filter(|(day, next)| day.weekday() == next.weekday());
    // A holiday moves a few.
    days.len() > 1 && weekly.count() * 4 >= (days.len() - 1) * 3
}

/// Whether `text` has the header of FRED's tables: a date, then the ids of series.
pub fn is_from_fred(text: &str) -> bool {
    let header = pattern!(r"(?m)^(observation_date|DATE)((,[A-Z][A-Z0-9_]*)+| +VALUE) *$");
    let prices = pattern!(r",(OPEN|CLOSE|PRICE)\b");
    header
        .find(text)
        .is_some_and(|header| !prices.is_match(header.as_str()))
}

/// Whether the header of `text` proves that each series is as it stood on `as_of` or earlier.
/// ALFRED adds the vintage to each id, as in `GDP_20240301`.
pub fn is_vintage(text: &str, as_of: NaiveDate) -> bool {
    let header = text.lines().next().unwrap_or("");
    let Some((_, series)) = header.split_once(',') else {
        return false;
    };
    series.split(',').all(|id| {
        let vintage = pattern!(r"_([0-9]{8})$").captures(id);
        vintage.is_some_and(|found| dates::parse(&found[1], None).is_ok_and(|day| day <= as_of))
    })
}
