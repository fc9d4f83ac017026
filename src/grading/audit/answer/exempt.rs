//! Numbers in an answer that claim nothing of a company.

use super::scope::Headings;
use crate::base::figures::{Figure, Unit};
use crate::grading::audit::language::wording::phrase;

/// As in "per $1 of sales" and "to the nearest $0.1 billion".
pub fn is_unit(figure: &Figure, before: &str) -> bool {
    (figure.digits == 1.0 && phrase!(r"\b (?: per | each | every ) \s $").is_match(before))
        || (figure.significant == 1 && before.ends_with("nearest "))
}

/// The years by which a cash flow is discounted, or the weeks of a year.
pub fn is_time(answer: &str, figure: &Figure, before: &str, headings: &Headings) -> bool {
    if figure.unit != Unit::Plain || figure.scale.is_some() {
        return false;
    }
    let discounting = phrase!(
        r"discount (?: ing )? \s (?: period | year ) | (?: year | period ) s? \s discounted"
    );
    let is_half_years = (figure.digits * 2.0).fract() == 0.0 && figure.digits < 100.0;
    let is_discounting = before.ends_with('^')
        || discounting.is_match(headings.column)
        || discounting.is_match(&headings.row);
    let is_weeks = [52.0, 53.0].contains(&figure.digits)
        && headings.column.is_empty()
        && phrase!(r"\b 5[23] [\s-] week").is_match(answer);
    (is_half_years && is_discounting) || is_weeks
}
