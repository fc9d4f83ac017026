//! The numbers in a formula: which are inputs that need a source, and which belong to the formula.

use std::ops::Range;

use super::period::Period;
use crate::base::figures::{Figure, Sign, Unit};
use crate::base::text::pattern;
use crate::grading::nearby;

/// Numbers that arithmetic itself needs: days and weeks in a year, changes of scale, a half.
const CONSTANTS: [f64; 20] = [
    0.001, 0.01, 0.25, 0.5, 24.0, 30.0, 52.0, 90.0, 100.0, 180.0, 252.0, 360.0, 365.0, 365.25,
    366.0, 1e3, 1e4, 1e6, 1e9, 1e12,
];

/// Whole numbers up to this one are counts of periods or items.
const LARGEST_COUNT: f64 = 12.0;
/// How far before a number, in bytes, its operator may start.
const OPERATOR_REACH: usize = 12;

pub fn is_constant(digits: f64) -> bool {
    (digits.fract() == 0.0 && digits <= LARGEST_COUNT) || CONSTANTS.contains(&digits)
}

/// Whether an input may be the days in a period: months, weeks, or the span between two of `dates`.
pub fn is_day_count(input: &Figure, dates: &Period) -> bool {
    let days = input.digits as i64;
    let is_usual = matches!(days, 13 | 14 | 26 | 28..=31 | 39 | 53 | 84 | 89..=92 | 98 | 181..=184 | 272..=275 | 364 | 371);
    let dates = || dates.years.iter().filter_map(|year| year.date());
    let is_span =
        || dates().any(|from| dates().any(|to| (0..=1).contains(&(days - (to - from).num_days()))));
    input.decimals == 0 && (is_usual || is_span())
}

/// Whether a bare number stands beside an operator, where it has no label of its own.
pub fn is_operand(text: &str, figure: &Figure) -> bool {
    let operator_before = pattern!(
        r"(?x)
        (?: [/×÷^+−]
          | \x20 [x*]
          | [0-9)] \x20? [-*]                                      # 5 - or )*
          | [\x20(] [a-z] \x20 [-=] (?: \x20 [0-9] \x20 to )?      # r - or t = 1 to
        ) \x20? \(* $"
    );
    let operator_after = pattern!(r"^\)*( ?[/×÷^+−]| [-*x] |\*[0-9(])");
    let is_beside = operator_before.is_match(nearby::before(text, figure, OPERATOR_REACH))
        || operator_after.is_match(&text[figure.span.end..]);
    is_beside && matches!(figure.unit, Unit::Plain | Unit::Percent) && figure.scale.is_none()
}

/// Whether a figure is no claim, like the "100" of "x 100".
pub fn is_part_of_formula(text: &str, figure: &Figure) -> bool {
    is_constant(figure.digits)
        && (figure.unit != Unit::Percent || figure.digits == 100.0)
        && is_operand(text, figure)
}

/// The numeral at `span` of an expression, unless it is a constant, an exponent or part of a name.
pub fn input_at(expression: &str, span: Range<usize>) -> Option<Figure> {
    let name_or_exponent = pattern!(r"([a-zA-Z]|[0-9][eE][-+]|(\^|\*\*) ?(\(1 ?/ ?)?)$");
    if name_or_exponent.is_match(&expression[..span.start]) {
        return None;
    }
    let written = expression[span.clone()].replace(',', "");
    let digits = written.parse().ok()?;
    if is_constant(digits) {
        return None;
    }
    let (whole, fraction) = written
        .split_once('.')
        .unwrap_or((written.trim_end_matches('0'), ""));
    // An input is copied and not rounded, so the zero of 3760 is a digit like the others.
    let significant = format!("{whole}{fraction}").trim_start_matches('0').len()
        + usize::from(fraction.is_empty() && whole.len() < written.len());
    Some(Figure {
        span,
        digits,
        decimals: fraction.len() as i32,
        significant,
        sign: Sign::None,
        scale: None,
        unit: Unit::Plain,
    })
}

/// An input, and the rate that it may stand for: 1.05 and 0.95 are how 5% enters a product.
pub fn readings_of(input: &Figure) -> Vec<Figure> {
    let mut readings = vec![input.clone()];
    let rate = (input.digits - 1.0).abs();
    if rate < 1.0 && input.decimals > 0 {
        readings.push(Figure {
            digits: rate,
            significant: input.significant.saturating_sub(1),
            ..input.clone()
        });
    }
    readings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::figures;

    #[test]
    fn an_operand_is_a_bare_number_beside_an_operator() {
        let cases = [
            ("sales / 37.5", true),
            ("sales x 37.5", true),
            ("(sales) - 37.5", true),
            ("where r = 37.5", true),
            ("37.5 + sales", true),
            ("sales / $37.5", false),
            ("sales were 37.5", false),
        ];
        for (text, expected) in cases {
            assert_eq!(
                is_operand(text, &figures::find(text)[0]),
                expected,
                "{text}"
            );
        }
    }
}
