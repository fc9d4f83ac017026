//! An exact fraction, with a bound on its error once a root or a logarithm has made it inexact.

use std::fmt;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

/// Significant digits in a result that has more.
const DIGITS: i32 = 15;
/// A fraction with more bits than this goes on as a float, so that no expression takes long.
const MOST_BITS: u64 = 8_000;
const MOST_EXPONENT: i32 = 400;
/// A whole number with more digits than this is written with an exponent.
const LONGEST_INTEGER: i32 = 40;
/// The same for the digits before any other number's point.
const LONGEST_WHOLE_PART: i32 = 21;
/// The same for the zeros after the point of a number below one.
const MOST_LEADING_ZEROS: i32 = 11;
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
            .filter(|exponent| (-MOST_EXPONENT..=MOST_EXPONENT).contains(exponent))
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
        match BigRational::from_float(value) {
            Some(fraction) => Ok(Self {
                value: fraction,
                error: value.abs() * f64::EPSILON,
            }),
            None if value.is_nan() => Err("the result is not a real number".into()),
            None => Err(OVERFLOW.into()),
        }
    }

    fn float(&self) -> f64 {
        self.value.to_f64().unwrap_or(f64::INFINITY)
    }

    fn bits(&self) -> u64 {
        self.value.numer().bits() + self.value.denom().bits()
    }

    /// The number itself, or its float if it has too many bits. Fails on overflow.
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
            return self.value.clone();
        }
        let most = f64::from(MOST_EXPONENT);
        let error_exponent = (self.error * 2.0).log10().ceil().clamp(-most, most);
        round(&self.value, -error_exponent as i32)
    }

    pub fn is_positive(&self) -> bool {
        self.settled().is_positive()
    }

    pub fn small_integer(&self) -> Option<i32> {
        let value = self.settled();
        if !value.is_integer() {
            return None;
        }
        value.to_i32().filter(|whole| *whole != i32::MIN)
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
        let reciprocal = Self {
            value: other.value.recip(),
            error,
        };
        Ok(self.times(&reciprocal.bounded()?))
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
        let whole = exponent.small_integer();
        if let Some(whole) = whole
            && self.error == 0.0
            && u64::from(whole.unsigned_abs()) * self.bits() <= MOST_BITS
        {
            return Ok(Self {
                value: self.value.pow(whole),
                error: 0.0,
            });
        }
        if self.negated().is_positive() && !exponent.settled().is_integer() {
            return Err("a negative number has no real fractional power".into());
        }
        let power = whole.map_or_else(|| exponent.float(), f64::from);
        let mut result = self.through(|base| base.powf(power))?;
        // An exponent that is not whole has an error of its own, which spreads to the result.
        let exponent_error = exponent.error + power.abs() * f64::EPSILON / 2.0;
        if whole.is_none() && !result.value.is_zero() && exponent_error != 0.0 {
            result.error += (result.float() * self.float().abs().ln() * exponent_error).abs();
        }
        Ok(result)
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

/// The power of ten of a value's first digit.
fn decimal_exponent(value: &BigRational) -> i32 {
    let length = |integer: &BigInt| integer.magnitude().to_string().len() as i32;
    let estimate = length(value.numer()) - length(value.denom());
    estimate - i32::from(value.abs() < power_of_ten(estimate))
}

/// `whole.fraction`, without trailing zeros or a bare point.
fn with_point(whole: &str, fraction: &str) -> String {
    match fraction.trim_end_matches('0') {
        "" => whole.to_owned(),
        fraction => format!("{whole}.{fraction}"),
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let value = self.settled();
        let is_exact_integer =
            value.is_integer() && value.abs() < power_of_ten(LONGEST_INTEGER) && self.error < 0.5;
        if value.is_zero() || is_exact_integer {
            return write!(out, "{}", value.to_integer());
        }
        let exponent = decimal_exponent(&value);
        let mut places = DIGITS - 1 - exponent;
        // Cents are kept, however large the sum.
        if exponent < LONGEST_WHOLE_PART {
            places = places.max(2);
        }
        let digits = (value.abs() * power_of_ten(places))
            .round()
            .to_integer()
            .to_string();
        // How many digits come before the point.
        let point = digits.len() as i32 - places;
        let magnitude = if (1..=LONGEST_WHOLE_PART).contains(&point) && places > 0 {
            let (whole, fraction) = digits.split_at(point as usize);
            with_point(whole, fraction)
        } else if (-MOST_LEADING_ZEROS..=0).contains(&point) {
            with_point("0", &("0".repeat(-point as usize) + &digits))
        } else {
            format!("{}e{}", with_point(&digits[..1], &digits[1..]), point - 1)
        };
        let sign = if value.is_negative() { "-" } else { "" };
        write!(out, "{sign}{magnitude}")
    }
}
