//! Prices that switch between a currency and its hundredth, as between pounds and pence.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use chrono::NaiveDate;

use super::{PLAIN_PRICES, Series};
use crate::data::sources::Period;

/// A hundredfold, give or take a day's move.
const SWITCH: RangeInclusive<f64> = 80.0..=125.0;
/// Yahoo's codes for the currencies whose shares are quoted in hundredths.
const HUNDREDTHS: [&str; 4] = ["GBp", "GBX", "ZAc", "ILA"];
const WHOLES: [&str; 3] = ["GBP", "ZAR", "ILS"];

struct Cell {
    date: NaiveDate,
    column: &'static str,
    /// In powers of a hundred above the first price.
    level: i32,
}

/// Follows prices from one to the next.
#[derive(Default)]
struct Levels {
    cells: Vec<Cell>,
    previous: Option<f64>,
    level: i32,
    seen: BTreeSet<i32>,
}

impl Levels {
    fn of(series: &Series, columns: &[&'static str]) -> Self {
        let mut levels = Self::default();
        for (&date, bar) in &series.bars {
            for &column in columns {
                if let Some(&price) = bar.get(column).filter(|price| **price > 0.0) {
                    let level = levels.follow(price);
                    levels.cells.push(Cell {
                        date,
                        column,
                        level,
                    });
                }
            }
        }
        levels
    }

    fn follow(&mut self, price: f64) -> i32 {
        if let Some(previous) = self.previous.replace(price) {
            let rises = SWITCH.contains(&(price / previous));
            if rises || SWITCH.contains(&(previous / price)) {
                self.level += if rises { 1 } else { -1 };
            }
        }
        self.seen.insert(self.level);
        self.level
    }
}

impl Series {
    /// Brings every price into `currency`, where that has two units. `latest` is today's price.
    pub fn unify_units(&mut self, currency: &str, latest: Option<f64>, period: Period) {
        let is_hundredth = HUNDREDTHS.contains(&currency);
        if !is_hundredth && !WHOLES.contains(&currency) {
            return self.warn_of_mixed_units(period);
        }
        let mut changed = BTreeSet::new();
        for columns in [&PLAIN_PRICES[..], &["adjClose"]] {
            let mut levels = Levels::of(self, columns);
            if let Some(latest) = latest {
                levels.follow(latest);
            }
            let [low, high] = Vec::from_iter(levels.seen)[..] else {
                continue;
            };
            let right_level = if is_hundredth { high } else { low };
            for cell in levels.cells {
                let bar = self.bars.entry(cell.date).or_default();
                if cell.level != right_level
                    && let Some(price) = bar.get_mut(cell.column)
                {
                    *price *= 100_f64.powi(right_level - cell.level);
                    changed.insert(cell.date);
                }
            }
        }
        changed.retain(|date| period.contains(*date));
        if let Some((first, last)) = changed.first().zip(changed.last()) {
            self.notes.push(format!(
                "Between {first} and {last}, the source has prices that are 100 times out of line \
                 with the rest. They were taken to be in the currency's other unit, and converted."
            ));
        }
        self.warn_of_mixed_units(period);
    }

    /// Where the unit is unknown, only a jump that is reversed is a fault: one alone may be a
    /// crash or a split.
    pub fn warn_of_mixed_units(&mut self, period: Period) {
        let closes = ["close", "splitAdjClose", "adjClose"];
        let Some(column) = closes.into_iter().find(|column| self.has(column)) else {
            return;
        };
        let levels = Levels::of(self, &[column]);
        let stretches = Vec::from_iter(levels.cells.chunk_by(|one, next| one.level == next.level));
        for three in stretches.windows(3) {
            let is_reversed = three[0][0].level == three[2][0].level;
            if is_reversed && let Some(cell) = three[1].iter().find(|it| period.contains(it.date)) {
                self.notes.push(format!(
                    "Warning: the price on {} is about 100 times out of line with others. The \
                     source may mix two units, such as pounds and pence.",
                    cell.date
                ));
                return;
            }
        }
    }
}
