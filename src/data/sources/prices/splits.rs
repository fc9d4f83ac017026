//! Whether Yahoo has applied the splits that it lists, as the prices round each one show.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::{Bar, PLAIN_PRICES, Series};
use crate::data::sources::Period;

/// A smaller split cannot be told from a day's move.
const SMALLEST_VISIBLE: f64 = 1.08;
/// A smaller one may still be a day's move, so its prices are doubted and not changed.
const SMALLEST_CERTAIN: f64 = 1.2;
/// A jump may differ from a split's ratio by this share, in logarithms.
const TOLERANCE: f64 = 0.25;
/// Likewise for a jump on another day, which needs to match closely.
const CLOSE_TOLERANCE: f64 = 0.08;
const NEARBY_DAYS: i64 = 14;

pub struct Split {
    pub date: NaiveDate,
    /// New shares for each old one.
    pub ratio: f64,
}

enum Finding {
    Applied,
    NotApplied,
    /// Prices before this day may be out by the ratio.
    Doubtful(NaiveDate),
}

type Bars = BTreeMap<NaiveDate, Bar>;

impl Split {
    /// The fall from the last close before `date` to the first `column` from then on, as a
    /// multiple of this split's own, in logarithms: about 0 if it is applied, and 1 if not.
    fn jump(&self, bars: &Bars, date: NaiveDate, column: &str) -> Option<f64> {
        let price = |bar: &Bar, column: &str| bar.get(column).copied().filter(|it| *it > 0.0);
        let close = if column == "open" { "close" } else { column };
        let mut earlier = bars.range(..date).rev();
        let before = earlier.find_map(|(_, bar)| price(bar, close))?;
        let after = bars.range(date..).find_map(|(_, bar)| price(bar, column))?;
        Some((before / after).ln() / self.ratio.ln())
    }

    fn size(&self) -> f64 {
        self.ratio.max(self.ratio.recip())
    }

    fn is_near(&self, date: NaiveDate) -> bool {
        (date - self.date).num_days().abs() <= NEARBY_DAYS
    }

    fn examine(&self, bars: &Bars) -> Finding {
        let at_close = self.jump(bars, self.date, "close");
        let Some(at_close) = at_close.filter(|_| self.size() >= SMALLEST_VISIBLE) else {
            return Finding::Applied;
        };
        // A split happens overnight, so a fall after the open is real.
        let at_open = self.jump(bars, self.date, "open").unwrap_or(at_close);
        let is_certain = self.size() >= SMALLEST_CERTAIN;
        let matches = |jump: f64| (jump - 1.0).abs() <= TOLERANCE;
        if at_open.min(at_close) > 0.5 && (matches(at_open) || matches(at_close)) {
            return if is_certain {
                Finding::NotApplied
            } else {
                Finding::Doubtful(self.date)
            };
        }
        if !is_certain {
            return Finding::Applied;
        }
        if at_open.min(at_close) > 1.0 - TOLERANCE {
            return Finding::Doubtful(self.date);
        }
        self.odd_jump(bars)
            .map_or(Finding::Applied, Finding::Doubtful)
    }

    /// Where the split was applied twice, to only some days, or from the wrong day.
    fn odd_jump(&self, bars: &Bars) -> Option<NaiveDate> {
        let matches = |day: NaiveDate, column| {
            let jump = self.jump(bars, day, column);
            jump.is_none_or(|jump| (jump.abs() - 1.0).abs() <= CLOSE_TOLERANCE)
        };
        for &day in bars.keys().filter(|day| self.is_near(**day)) {
            let has_jump = self.jump(bars, day, "close").is_some();
            if has_jump && matches(day, "close") && matches(day, "open") {
                return Some(day.max(self.date));
            }
        }
        None
    }

    fn apply(&self, bars: &mut Bars) {
        // The adjusted close is worked out apart, and may have the split already.
        let adjusted_jump = self.jump(bars, self.date, "adjClose");
        let adjusted_lacks_it = adjusted_jump.is_some_and(|jump| jump > 0.5);
        for (_, bar) in bars.range_mut(..self.date) {
            scale(bar, self.ratio.recip());
            if adjusted_lacks_it && let Some(close) = bar.get_mut("adjClose") {
                *close /= self.ratio;
            }
        }
    }
}

/// Multiplies what is for each share by `factor`, and divides the number of shares by it.
fn scale(bar: &mut Bar, factor: f64) {
    for (column, value) in bar {
        if PLAIN_PRICES.contains(column) || *column == "divCash" {
            *value *= factor;
        } else if *column == "volume" {
            *value /= factor;
        }
    }
}

impl Series {
    /// Applies those of `splits` that the prices do not reflect yet, and warns where it is unclear.
    pub fn apply_missing_splits(&mut self, splits: &[Split], period: Period) {
        let mut doubted_before = None;
        for (index, split) in splits.iter().enumerate() {
            let is_twin = |other: &Split| other.ratio == split.ratio && split.is_near(other.date);
            let finding = match splits[..index].iter().find(|other| is_twin(other)) {
                Some(twin) => Finding::Doubtful(twin.date.max(split.date)),
                None => split.examine(&self.bars),
            };
            match finding {
                Finding::Applied => {}
                Finding::NotApplied => split.apply(&mut self.bars),
                Finding::Doubtful(date) => doubted_before = doubted_before.max(Some(date)),
            }
        }
        let first_asked_for = self.bars.keys().find(|date| period.contains(**date));
        if first_asked_for.is_some_and(|first| Some(*first) < doubted_before) {
            // It names no split, since that may be later than the as-of date.
            let warning = "Warning: Yahoo's adjustments do not agree with its prices, so these \
                           may not be the prices that traded. Check them against another source.";
            self.notes.push(warning.to_owned());
        }
    }

    /// Turns prices that are adjusted for `splits` into those that traded.
    pub fn undo_splits(&mut self, splits: &[Split]) {
        for split in splits {
            for (_, bar) in self.bars.range_mut(..split.date) {
                scale(bar, split.ratio);
            }
        }
    }
}
