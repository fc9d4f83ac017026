//! Moves the ends of a range out of any number or word that they would cut.

use std::ops::Range;

use crate::base::text::pattern;
use crate::data::document::Document;

/// How many characters an end may move.
const REACH: usize = 40;

/// `range`, widened to hold whole numbers and words.
pub fn widened(document: &Document, range: Range<usize>) -> Range<usize> {
    let before = (range.start.saturating_sub(REACH)..=range.start).rev();
    let after = range.end..=document.length().min(range.end + REACH);
    first_break(document, before).unwrap_or(range.start)
        ..first_break(document, after).unwrap_or(range.end)
}

/// The first of `places` beside a space or a cell's border. Text without those, such as JSON or
/// Japanese, breaks wherever no number or Latin word goes on.
fn first_break(document: &Document, places: impl Iterator<Item = usize> + Clone) -> Option<usize> {
    let is_separator = |c: char| c.is_whitespace() || c == '|';
    let is_joiner = |c: char| c.is_ascii_alphanumeric() || c.is_numeric() || ".,-−()%".contains(c);
    let find = |breaks: &dyn Fn(char, char) -> bool| {
        places
            .clone()
            .find(|place| match neighbours(document, *place) {
                Some((left, right)) => breaks(left, right) && !is_at_group_space(document, *place),
                None => true,
            })
    };
    find(&|left, right| is_separator(left) || is_separator(right))
        .or_else(|| find(&|left, right| !is_joiner(left) || !is_joiner(right)))
}

/// The characters on each side of `place`, unless it is an end of the document.
fn neighbours(document: &Document, place: usize) -> Option<(char, char)> {
    let mut pair = document.slice(place.checked_sub(1)?..place + 1).chars();
    Some((pair.next()?, pair.next()?))
}

/// Whether `place` is beside a space that groups thousands, as in `48 215`.
fn is_at_group_space(document: &Document, place: usize) -> bool {
    let grouped = pattern!(r"^[0-9][ \u{a0}\u{2009}\u{202f}][0-9]{3}([^0-9]|$)");
    (place.saturating_sub(2)..place).any(|start| grouped.is_match(document.slice(start..start + 6)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_holds_whole_numbers_and_words() {
        let filler = "売上高".repeat(20);
        let unspaced = format!("{filler}は45,095億円{filler}");
        for (text, asked, expected) in [
            (
                "Net sales of $391,035.5 million",
                "les of $391,0",
                "sales of $391,035.5",
            ),
            ("|Capex|(439,538)|(348,552)|", "439", "(439,538)"),
            ("a loss of −12.5% in all", "12", "−12.5%"),
            ("Umsatz 1 048\u{a0}215 in 2024", "048", "1 048\u{a0}215"),
            ("in 2023 2024 and", "2023", "2023"),
            ("Société Générale", "té Gé", "Société Générale"),
            ("one two three", " two ", " two "),
            (&unspaced, "5,0", "45,095"),
        ] {
            let start = text[..text.find(asked).unwrap()].chars().count();
            let document = Document::new(text.into());
            let range = widened(&document, start..start + asked.chars().count());
            assert_eq!(document.slice(range), expected);
        }
    }
}
