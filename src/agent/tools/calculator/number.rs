//! An exact fraction, with a bound on its error once a root or a logarithm has made it inexact.

use std::fmt;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

/// Significant digits in a result that has more.
const DIGITS: i32 = 15;
/// A fraction with more bits than this goes on as a float, so that no expression takes long.
const MOST_BITS: u64 = 8_000;
const OVERFLOW: &str = "overflow: the result is too large (over 1e308)";
const DIVISION_BY_ZERO: &str = "division by zero";

#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub struct Number {
    value: BigRational,
    error: f64,
}

fn power_of_ten(exponent: i32) -> BigRational {
    BigRational::from(BigInt::from(10)).pow(exponent)
}

impl Number {
    /// Reads digits with an optional point and exponent.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent = exponent
            .parse::<i32>()
            .ok()
            .filter(|exponent| (-400..=400).contains(exponent))
            .ok_or("overflow: an exponent must be within 400 of zero")?;
        let digits: BigInt = format!("{whole}{fraction}")
            .parse()
            .map_err(|_| format!("\"{text}\" is not a number"))?;
        Self {
            value: BigRational::from(digits) * power_of_ten(exponent - fraction.len() as i32),
            error: 0.0,
        }
        .bounded()
    }

    pub fn approximately(value: f64) -> Result<Self, String> {
        let error = value.abs() * f64::EPSILON;
        Ok(Self {
            value: BigRational::from_float(value).ok_or(if value.is_nan() {
                "the result is not a real number"
            } else {
                OVERFLOW
            })?,
            error,
        })
    }

    fn float(&self) -> f64 {
        self.value.to_f64().unwrap_or(f64::INFINITY)
    }

    fn bits(&self) -> u64 {
        self.value.numer().bits() + self.value.denom().bits()
    }

    pub fn bounded(self) -> Result<Self, String> {
        if self.float().is_finite() && self.bits() <= MOST_BITS {
            Ok(self)
        } else {
            self.through(|value| value)
        }
    }

    /// The value without the digits that its error makes meaningless.
    fn settled(&self) -> BigRational {
        if self.error == 0.0 {
            self.value.clone()
        } else {
            round(
                &self.value,
                -(self.error * 2.0).log10().ceil().clamp(-400.0, 400.0) as i32,
            )
        }
    }

    pub fn is_positive(&self) -> bool {
        self.settled().is_positive()
    }

    pub fn small_integer(&self) -> Option<i32> {
        Some(self.settled())
            .filter(BigRational::is_integer)?
            .to_i32()
            .filter(|whole| *whole != i32::MIN)
    }

    pub fn negated(&self) -> Self {
        Self {
            value: -&self.value,
            error: self.error,
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self {
            value: &self.value + &other.value,
            error: self.error + other.error,
        }
    }

    pub fn times(&self, other: &Self) -> Self {
        Self {
            value: &self.value * &other.value,
            error: self.error * other.float().abs() + other.error * self.float().abs(),
        }
    }

    pub fn over(&self, other: &Self) -> Result<Self, String> {
        if other.settled().is_zero() {
            return Err(DIVISION_BY_ZERO.into());
        }
        let error = if other.error == 0.0 {
            0.0
        } else {
            other.error / other.float() / other.float()
        };
        Ok(self.times(
            &Self {
                value: other.value.recip(),
                error,
            }
            .bounded()?,
        ))
    }

    pub fn floor(&self) -> Self {
        Self {
            value: self.settled().floor(),
            error: 0.0,
        }
    }

    /// Halves go away from zero, as in a spreadsheet.
    pub fn rounded(&self, places: i32) -> Self {
        Self {
            value: round(&self.settled(), places),
            error: 0.0,
        }
    }

    pub fn power(&self, exponent: &Self) -> Result<Self, String> {
        if self.settled().is_zero() && exponent.negated().is_positive() {
            return Err(DIVISION_BY_ZERO.into());
        }
        match exponent.small_integer() {
            Some(whole)
                if self.error == 0.0
                    && u64::from(whole.unsigned_abs()) * self.bits() <= MOST_BITS =>
            {
                Ok(Self {
                    value: self.value.pow(whole),
                    error: 0.0,
                })
            }
            _ if self.negated().is_positive() && !exponent.settled().is_integer() => {
                Err("a negative number has no real fractional power".into())
            }
            whole => {
                let power = whole.map_or_else(|| exponent.float(), f64::from);
                let result = self.through(|base| base.powf(power))?;
                let doubt = if whole.is_some() || result.value.is_zero() {
                    0.0
                } else {
                    exponent.error + power.abs() * f64::EPSILON / 2.0
                };
                let spread = if doubt == 0.0 {
                    0.0
                } else {
                    (result.float() * self.float().abs().ln() * doubt).abs()
                };
                Ok(Self {
                    error: result.error + spread,
                    ..result
                })
            }
        }
    }

    /// Applies a function of floats, and carries the error through it.
    pub fn through(&self, function: impl Fn(f64) -> f64) -> Result<Self, String> {
        let input = if self.settled().is_zero() {
            0.0
        } else {
            self.float()
        };
        let result = Self::approximately(function(input))?;
        let step = input.abs() * 1e-9;
        let slope = ((function(input + step) - function(input)) / step).abs();
        let spread = slope * (self.error + input.abs() * f64::EPSILON / 2.0);
        Ok(Self {
            error: result.error + if spread.is_finite() { spread } else { 0.0 },
            ..result
        })
    }
}

fn round(value: &BigRational, places: i32) -> BigRational {
    let unit = power_of_ten(places);
    (value * &unit).round() / unit
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let value = self.settled();
        if value.is_zero()
            || (value.is_integer() && value.abs() < power_of_ten(40) && self.error < 0.5)
        {
            return write!(out, "{}", value.to_integer());
        }
        let mut exponent = value.numer().magnitude().to_string().len() as i32
            - value.denom().to_string().len() as i32;
        exponent -= i32::from(value.abs() < power_of_ten(exponent));
        // Cents are kept, however large the sum.
        let places = if exponent < 21 {
            (DIGITS - 1 - exponent).max(2)
        } else {
            DIGITS - 1 - exponent
        };
        let digits = (value.abs() * power_of_ten(places))
            .round()
            .to_integer()
            .to_string();
        let (sign, point) = (
            if value.is_negative() { "-" } else { "" },
            digits.len() as i32 - places,
        );
        let pointed = |whole: &str, fraction: &str| {
            format!("{sign}{whole}.{fraction}")
                .trim_end_matches('0')
                .trim_end_matches('.')
                .to_owned()
        };
        match point {
            1..=21 if places > 0 => write!(
                out,
                "{}",
                pointed(&digits[..point as usize], &digits[point as usize..])
            ),
            -11..=0 => write!(
                out,
                "{}",
                pointed("0", &("0".repeat(-point as usize) + &digits))
            ),
            _ => write!(out, "{}e{}", pointed(&digits[..1], &digits[1..]), point - 1),
        }
    }
}
