//! Ways in which an answer may hold the target although none of its figures equals it.

use crate::base::figures::{self, Figure};

const NUMBER_WORDS: [&str; 13] = [
    "zero|none|no|not|nil",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
];

/// Whether `target` is a small whole number that `text` spells out.
pub fn is_in_words(target: &Figure, text: &str) -> bool {
    let spellings = NUMBER_WORDS
        .get(target.digits as usize)
        .filter(|_| target.digits.fract() == 0.0);
    spellings.is_some_and(|spellings| {
        let spellings: Vec<&str> = spellings.split('|').collect();
        text.split(|c: char| !c.is_alphabetic())
            .any(|word| spellings.iter().any(|it| it.eq_ignore_ascii_case(word)))
    })
}

/// The values that `text` may mean where it can be read in two ways: `[37]` may be a citation,
/// `7 250` two figures, `7.250` a decimal and `3/8` a division.
pub fn other_readings(text: &str) -> Vec<f64> {
    let mut values = Vec::new();
    for numeral in figures::numerals(text) {
        let written = &text[numeral.clone()];
        let after = &text[numeral.end..];
        let value = || written.parse::<f64>().ok();
        let has_three_decimals = matches!(written.as_bytes(), [b'1'..=b'9', .., b'.', _, _, _]);
        if text[..numeral.start].ends_with('[') && after.starts_with(']') {
            values.extend(value());
        } else if has_three_decimals {
            values.extend(value().map(|value| value * 1000.0));
        } else if !matches!(after.as_bytes(), [b' ' | b'/', b'0'..=b'9', ..]) {
            continue;
        } else if let Some(groups) = phrase!(r"^(?: [0-9]{3}\b)+(?:\.[0-9]+)?").find(after) {
            let joined = written.to_owned() + &groups.as_str().replace(' ', "");
            values.extend(joined.parse::<f64>());
        } else if let Some(below) = phrase!(r"^/[0-9]{1,2}\b").find(after) {
            let quotient = value().zip(below.as_str()[1..].parse::<f64>().ok());
            values.extend(quotient.map(|(above, below)| above / below));
        }
    }
    values
}

/// Whether a figure may be only a part of `7 250`, `3/8` or `\frac{3}{8}`.
pub fn may_be_part(text: &str, figure: &Figure) -> bool {
    let (before, after) = (&text[..figure.span.start], &text[figure.span.end..]);
    let written = &text[figure.span.clone()];
    let is_group = phrase!(r"^[0-9]{3}\b").is_match(written)
        && phrase!(r"(?:^|[^0-9A-Za-z.,])[0-9]{1,3} $").is_match(before);
    let is_whole = figure.decimals == 0 && written.ends_with(|c: char| c.is_ascii_digit());
    let is_small = figure.decimals == 0 && figure.digits < 100.0;
    is_group
        || (is_whole && figure.digits < 1000.0 && phrase!(r"^ [0-9]{3}\b").is_match(after))
        || (is_small && is_whole && phrase!(r"^(?:/[0-9]|\}\{| ?\\d?frac)").is_match(after))
        || (is_small && phrase!(r"(?:[0-9]/|\}\{)$").is_match(before))
}
