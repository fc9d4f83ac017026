//! Rows that stand for a week, a month or longer, and not for a day.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use chrono::{Datelike, Days, NaiveDate, Weekday};

use super::{AssetClass, Quote, Series};
use crate::base::error::{ToolError, mistake};

/// A weekend with a holiday leaves rows at most this many days apart.
const LONG_WEEKEND: i64 = 4;
/// Among daily rows, fewer than this many far apart are only gaps.
const FEWEST_AMONG_DAILY: usize = 6;
const FEWEST_ALONE: usize = 3;
/// A row from this day of the month on is dated at the month's end.
const END_OF_MONTH: u32 = 25;

struct Interval {
    name: &'static str,
    /// From one row to the next, allowing for holidays.
    gaps: RangeInclusive<i64>,
    longest_days: u64,
}

static INTERVALS: [Interval; 6] = [
    Interval::new("weekly", 5..=9, 7),
    Interval::new("fortnightly", 13..=16, 14),
    Interval::new("monthly", 26..=35, 31),
    Interval::new("quarterly", 86..=96, 92),
    Interval::new("half-yearly", 177..=188, 184),
    Interval::new("yearly", 360..=371, 366),
];

impl Interval {
    const fn new(name: &'static str, gaps: RangeInclusive<i64>, longest_days: u64) -> Self {
        Self {
            name,
            gaps,
            longest_days,
        }
    }

    /// The one that parts at least two in three of `days`.
    fn of(days: &[NaiveDate]) -> Option<&'static Self> {
        INTERVALS.iter().find(|interval| {
            let fits = |pair: &&[NaiveDate]| interval.gaps.contains(&gap(pair[0], pair[1]));
            3 * days.windows(2).filter(fits).count() >= 2 * (days.len() - 1)
        })
    }

    /// Whether rows bear the last day of their period, and not the first.
    fn is_dated_at_end(&self, days: &[NaiveDate]) -> bool {
        let is_end = |day: &&NaiveDate| {
            if self.longest_days < 28 {
                matches!(day.weekday(), Weekday::Fri | Weekday::Sat)
            } else {
                day.day() >= END_OF_MONTH
            }
        };
        2 * days.iter().filter(is_end).count() > days.len()
    }

    /// The last day of the period that begins on `day`, where the next begins on `next`.
    fn last_day(&self, day: NaiveDate, next: Option<NaiveDate>) -> NaiveDate {
        let next = next.filter(|next| self.gaps.contains(&gap(day, *next)));
        let next = next.or(day.checked_add_days(Days::new(self.longest_days)));
        next.and_then(|next| next.pred_opt()).unwrap_or(day)
    }
}

/// What one such row covers.
pub struct LongRow {
    /// As in "weekly".
    pub interval: &'static str,
    /// The latest day that its figures may come from.
    last_day: NaiveDate,
}

impl LongRow {
    fn ends_after(&self, day: NaiveDate, class: AssetClass) -> bool {
        let trades =
            |day: &NaiveDate| class == AssetClass::Crypto || day.weekday().number_from_monday() < 6;
        let mut later = day.iter_days().skip(1);
        later.find(trades).is_some_and(|next| next <= self.last_day)
    }
}

fn gap(from: NaiveDate, to: NaiveDate) -> i64 {
    (to - from).num_days()
}

/// Those of `days`, which are in order, that are not daily. A file may be daily only in part.
pub fn long_rows(days: &[NaiveDate]) -> BTreeMap<NaiveDate, LongRow> {
    let mut found = BTreeMap::new();
    let mut end = 0;
    for stretch in days.chunk_by(|day, next| gap(*day, *next) > LONG_WEEKEND) {
        let start = end;
        end += stretch.len();
        // A download may end with a row for the day on which it was made.
        let is_last = end + 1 >= days.len();
        let fewest = if start == 0 && is_last {
            FEWEST_ALONE
        } else {
            FEWEST_AMONG_DAILY
        };
        if stretch.len() < fewest {
            continue;
        }
        let Some(interval) = Interval::of(stretch) else {
            continue;
        };
        let is_dated_at_end = interval.is_dated_at_end(stretch);
        // A row that touches daily ones is daily.
        for index in start + usize::from(start > 0)..end - usize::from(!is_last) {
            let day = days[index];
            let last_day = if is_dated_at_end {
                day
            } else {
                interval.last_day(day, days.get(index + 1).copied())
            };
            let interval = interval.name;
            found.insert(day, LongRow { interval, last_day });
        }
    }
    found
}

impl Series {
    pub fn long_rows(&self) -> BTreeMap<NaiveDate, LongRow> {
        long_rows(&Vec::from_iter(self.bars.keys().copied()))
    }

    /// Says so if the rows asked for are not daily, and leaves out one that closes after the
    /// period, which may end at the as-of date.
    pub fn mark_long_rows(&mut self, source: &str, quote: &Quote) -> Result<(), ToolError> {
        let period = quote.period;
        let long_rows = self.long_rows();
        let is_asked_for = |day: &NaiveDate| period.contains(*day);
        let mut asked_for = long_rows.iter().filter(|(day, _)| is_asked_for(day));
        let Some((_, first)) = asked_for.next() else {
            let before = self.bars.range(..=period.end).next_back();
            if !self.bars.keys().any(is_asked_for)
                && let Some(row) = before.and_then(|(day, _)| long_rows.get(day))
            {
                return no_whole_row(source, row);
            }
            return Ok(());
        };
        let mut note = format!(
            "The rows of {source} are {}, not daily. A row may cover its whole period, so its \
             close may be that of the period's last day and not of the date shown.",
            first.interval
        );
        for (day, row) in &long_rows {
            if is_asked_for(day) && row.ends_after(period.end, quote.class) {
                self.bars.remove(day);
                note += &format!(
                    " The row of {day} is left out: it ends after {}.",
                    period.end
                );
            }
        }
        if !self.bars.keys().any(is_asked_for) {
            return no_whole_row(source, first);
        }
        self.notes.push(note);
        Ok(())
    }
}

fn no_whole_row(source: &str, row: &LongRow) -> Result<(), ToolError> {
    mistake!(
        "the rows of {source} are {}, not daily, and none lies wholly within these dates. Try a \
         wider period",
        row.interval
    )
}
