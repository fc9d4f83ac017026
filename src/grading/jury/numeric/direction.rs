//! Whether a figure is a rise or a fall, by its sign or by the words round it.

use crate::base::figures::{Figure, Sign};
use crate::grading::nearby;

/// How far before a figure, in bytes, words can bear on its sign.
pub const LEAD: usize = 90;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Negative,
    Bracketed,
    /// By its words: "fell", "a loss of".
    Down,
    Up,
    Unsaid,
}

impl Direction {
    pub fn of(text: &str, figure: &Figure) -> Self {
        let before = nearby::before(text, figure, LEAD);
        match figure.sign {
            Sign::Minus => Self::Negative,
            Sign::Brackets => Self::Bracketed,
            Sign::None if text[figure.span.clone()].starts_with('+') => Self::Up,
            Sign::None => Self::by_words(before, &text[figure.span.end..]),
        }
    }

    fn by_words(before: &str, after: &str) -> Self {
        let leading = phrase!(
            r"(?ix)
            \b (?: [a-z]+ )                                               # fell
            (?: \x20 (?: [a-z'’]+ \x20 ){0,4}? (?: by | of | was ) )? :?  # last year by
            (?: \x20 (?: about | approximately | roughly | around | nearly ) )?
            [\s*~]* $"
        );
        let trailing = phrase!(r"(?i)^\**( (net|organic|year.over.year|yoy))? [a-z]+");
        let phrases = [leading.find(before), trailing.find(after)];
        let words = || phrases.iter().flatten().map(|phrase| phrase.as_str());
        match (words().any(says_down), words().any(says_up)) {
            (true, false) => Self::Down,
            (false, true) => Self::Up,
            _ => Self::Unsaid,
        }
    }
}

pub fn says_down(text: &str) -> bool {
    phrase!(
        r"(?ix) \b (?:
        declin | decreas | fell | fall | drop | down\b | lower | loss | los[te] | shr[iau]nk
        | contract(?: ed | ion ) | reduc | outflow | deficit | negative | drawdown | miss(?:ed)?\b
        )"
    )
    .is_match(text)
}

fn says_up(text: &str) -> bool {
    phrase!(
        r"(?ix) \b (?:
        increas | rose | rise | grew | up\b | higher | gain | expan | improv
        | inflow | surplus | positive | beat\b
        )"
    )
    .is_match(text)
}

/// Whether `text` names a loss, and not an item such as "income (loss)" or "loss ratio".
pub fn names_only_loss(text: &str) -> bool {
    phrase!(r"(?i)\b(net|operating) loss (is|was|of)\b").is_match(text)
}

/// Whether `text` names an item that statements show with either sign.
pub fn names_two_sided_item(text: &str) -> bool {
    phrase!(
        r"(?ix)
        \b (?: capex | expen[sd] | costs?\b | charges?\b | dividends? | (?:re)?purchases?
             | buybacks? | paid | payments? | benefit | less: | used\x20in )
        | \( gains? \)"
    )
    .is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::figures;

    #[test]
    fn a_direction_is_read_from_the_sign_or_the_words() {
        let cases = [
            ("It was -3.5%", Direction::Negative),
            ("Sales fell last year by about 3.5%", Direction::Down),
            ("A 3.5% organic decline", Direction::Down),
            ("Sales grew 3.5%", Direction::Up),
            ("The margin is 3.5%", Direction::Unsaid),
        ];
        for (text, expected) in cases {
            assert_eq!(
                Direction::of(text, &figures::find(text)[0]),
                expected,
                "{text}"
            );
        }
    }
}
