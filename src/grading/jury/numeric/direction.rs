//! Whether a figure is a rise or a fall, by its sign or by the words round it.

use crate::base::figures::{Figure, Sign};
use crate::base::text::pattern;

pub const DOWN: &str = r"(?i)\b(declin|decreas|fell|fall|drop|down\b|lower|loss|los[te]|shr[iau]nk|contract(ed|ion)|reduc|outflow|deficit|negative|drawdown|miss(ed)?\b)";
/// Items that statements show with either sign.
pub const TWO_SIDED: &str = r"(?i)\b(capex|expen[sd]|costs?\b|charges?\b|dividends?|(re)?purchases?|buybacks?|paid|payments?|benefit|less:|used in)|\(gains?\)";

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Negative,
    Bracketed,
    /// By its words: "fell", "a loss of".
    Down,
    Up,
    Unsaid,
}

pub fn direction(text: &str, figure: &Figure) -> Direction {
    let before =
        &text[text.floor_char_boundary(figure.span.start.saturating_sub(90))..figure.span.start];
    let lead = pattern!(
        r"(?i)\b([a-z]+)(?: (?:[a-z'’]+ ){0,4}?(?:by|of|was))?:?(?: (?:about|approximately|roughly|around|nearly))?[\s*~]*$"
    );
    let around = [
        lead.find(before),
        pattern!(r"(?i)^\**( (net|organic|year.over.year|yoy))? [a-z]+")
            .find(&text[figure.span.end..]),
    ];
    let says = |words: &regex::Regex| {
        around
            .iter()
            .flatten()
            .any(|near| words.is_match(near.as_str()))
    };
    let down = pattern!(DOWN);
    let up = pattern!(
        r"(?i)\b(increas|rose|rise|grew|up\b|higher|gain|expan|improv|inflow|surplus|positive|beat\b)"
    );
    match figure.sign {
        Sign::Minus => Direction::Negative,
        Sign::Brackets => Direction::Bracketed,
        Sign::None if before.ends_with(" +") => Direction::Up,
        Sign::None if says(down) && !says(up) => Direction::Down,
        Sign::None if says(up) && !says(down) => Direction::Up,
        Sign::None => Direction::Unsaid,
    }
}
