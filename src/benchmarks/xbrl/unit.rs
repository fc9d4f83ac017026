//! How a figure is written, and how far off an answer may be.

use serde::Deserialize;

use crate::base::text::thousands;

const MILLION: f64 = 1e6;
/// Enough for any amount that is rounded to three significant digits.
const ROUNDING: f64 = 0.005;
/// A ratio is asked for to a number of places, so it is held closer than an amount.
const RATIO_ROUNDING: f64 = 0.001;
/// No result's tolerance is a larger share of it than this.
const WIDEST: f64 = 0.02;

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    #[default]
    Money,
    PerShare,
    Percent,
    Points,
    Multiple,
    Days,
}

impl Unit {
    /// What a written figure counts in.
    pub fn scale(self) -> f64 {
        if self == Self::Money { MILLION } else { 1.0 }
    }

    fn decimals(self, value: f64) -> usize {
        match self {
            Self::Money => decimals_of_millions(value),
            Self::Days => 1,
            Self::PerShare => 2,
            _ if value.abs() < 1.0 => 3,
            _ => 2,
        }
    }

    /// `value` as it is written.
    pub fn rounded(self, value: f64) -> f64 {
        let step = self.last_place(value);
        (value / step).round() * step
    }

    fn last_place(self, value: f64) -> f64 {
        self.scale() / 10_f64.powi(self.decimals(value) as i32)
    }

    pub fn write(self, value: f64, currency: &str) -> String {
        let rounded = self.rounded(value) / self.scale();
        let digits = format!("{:.*}", self.decimals(value), rounded.abs());
        let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        let number = thousands(whole) + fraction;
        let sign = if rounded < 0.0 { "-" } else { "" };
        let money = || match currency {
            "USD" => format!("{sign}${number}"),
            code => format!("{code} {sign}{number}"),
        };
        match self {
            Self::Money => money() + " million",
            Self::PerShare => money(),
            Self::Percent => format!("{sign}{number}%"),
            Self::Points => format!("{sign}{number} percentage points"),
            Self::Multiple => format!("{sign}{number}x"),
            Self::Days => format!("{sign}{number} days"),
        }
    }

    /// How a question asks for a result, unless it is an amount.
    pub fn request(self, value: f64) -> Option<String> {
        let form = match self {
            Self::Money | Self::PerShare => return None,
            Self::Percent => "as a percentage",
            Self::Points => "in percentage points",
            Self::Multiple => "as a multiple",
            Self::Days => "in days",
        };
        let places = match self.decimals(value) {
            1 => "one decimal place",
            2 => "two decimal places",
            _ => "three decimal places",
        };
        Some(format!("{form}, to {places}"))
    }

    /// What rounding as analysts do can add: a rate to one place, or a difference of two such rates.
    fn slack(self) -> f64 {
        match self {
            Self::Money => 0.0,
            Self::PerShare => 0.005,
            Self::Percent => 0.06,
            Self::Points => 0.11,
            Self::Multiple => 0.011,
            Self::Days => 0.2,
        }
    }

    pub fn step_tolerance(self, value: f64) -> f64 {
        self.slack().max(value.abs() * ROUNDING)
    }

    /// `None` if the result is so near zero that its last place would decide it.
    pub fn result_tolerance(self, value: f64) -> Option<f64> {
        if self == Self::Money {
            return (value != 0.0).then(|| self.step_tolerance(value));
        }
        let wanted = self.slack().max(value.abs() * RATIO_ROUNDING);
        let tolerance = wanted.min(value.abs() * WIDEST);
        (tolerance > self.last_place(value)).then_some(tolerance)
    }

    /// A tolerance as a check gives it.
    pub fn write_tolerance(self, tolerance: f64) -> String {
        match self {
            Self::Money => format!("{}%", ROUNDING * 100.0),
            _ => ((tolerance * 1e4).round() / 1e4).to_string(),
        }
    }
}

/// As many as a statement in thousands or millions has, or else enough for five significant digits.
fn decimals_of_millions(amount: f64) -> usize {
    let exact = [1e6, 1e5, 1e4, 1e3]
        .iter()
        .position(|step| amount % step == 0.0);
    exact.unwrap_or_else(|| (10.0 - amount.abs().log10().floor()).clamp(0.0, 6.0) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_written_as_a_statement_gives_them() {
        let cases = [
            (Unit::Money, 391_035e6, "USD", "$391,035 million"),
            (Unit::Money, -1_285_640e3, "USD", "-$1,285.64 million"),
            (Unit::Money, 43_862_372.0, "USD", "$43.862 million"),
            (Unit::Money, 584_746.3e6, "TWD", "TWD 584,746.3 million"),
            (Unit::PerShare, 6.1, "USD", "$6.10"),
            (Unit::Percent, 1234.567, "USD", "1,234.57%"),
            (Unit::Points, -0.0001, "USD", "0.000 percentage points"),
            (Unit::Multiple, 0.8673, "USD", "0.867x"),
            (Unit::Days, -72.44, "USD", "-72.4 days"),
        ];
        for (unit, value, currency, written) in cases {
            assert_eq!(unit.write(value, currency), written);
        }
    }

    #[test]
    fn a_results_tolerance_allows_for_rounding_and_stays_small() {
        assert_eq!(Unit::Percent.result_tolerance(31.51), Some(0.06));
        assert_eq!(Unit::Points.result_tolerance(-1.0), Some(0.02));
        assert_eq!(Unit::Points.result_tolerance(0.04), None);
        assert_eq!(Unit::Money.result_tolerance(0.0), None);
    }
}
