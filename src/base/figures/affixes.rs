//! What stands before and after a figure's digits: signs, brackets, currencies, scales and units.
//!
//! Every numeral of every answer comes through here, and patterns with captures are too slow for that.

use std::ops::Range;

use super::{Unit, currency, scale_of};
use crate::base::text::any_case;

const DASHES: [char; 3] = ['-', '−', '–'];

/// Of two that begin alike, the longer comes first.
const UNITS: [(&str, Unit); 26] = [
    ("% points", Unit::Points),
    ("% point", Unit::Points),
    ("% pts", Unit::Points),
    ("% pt", Unit::Points),
    ("%points", Unit::Points),
    ("%pts", Unit::Points),
    ("%pt", Unit::Points),
    ("%", Unit::Percent),
    ("percentage points", Unit::Points),
    ("percentage point", Unit::Points),
    ("percentage-point", Unit::Points),
    ("pp", Unit::Points),
    ("p.p.", Unit::Points),
    ("ppts", Unit::Points),
    ("ppt", Unit::Points),
    ("pts", Unit::Points),
    ("percent", Unit::Percent),
    ("per cent", Unit::Percent),
    ("pct", Unit::Percent),
    ("bps", Unit::BasisPoints),
    ("bp", Unit::BasisPoints),
    ("basis points", Unit::BasisPoints),
    ("basis point", Unit::BasisPoints),
    ("basis-points", Unit::BasisPoints),
    ("basis-point", Unit::BasisPoints),
    ("times", Unit::Multiple),
];

pub struct Prefix {
    pub start: usize,
    /// The word "negative" or "minus".
    pub has_minus_word: bool,
    /// A dash that nothing but such a word comes before.
    pub has_outer_minus: bool,
    /// A dash after a bracket, a currency or another dash.
    pub has_inner_minus: bool,
    /// Where a bracket that comes before any currency ends.
    pub outer_bracket_end: Option<usize>,
    pub opens_bracket: bool,
    pub is_money: bool,
}

impl Prefix {
    /// The prefix that ends where `window` does. In full it is `negative -(-$(-`.
    pub fn read(text: &str, window: Range<usize>) -> Self {
        let mut rest = &text[window.clone()];
        let mut has_inner_minus = false;
        let mut has_inner_bracket = false;
        let mut inside = rest;
        let inner_marks = (
            take_last(&mut inside, &DASHES),
            take_last(&mut inside, &['(']),
        );
        let before_currency = currency::strip_last(inside);
        if let Some(before) = before_currency {
            (has_inner_minus, has_inner_bracket) = inner_marks;
            rest = before;
        }
        if let Some(before) = rest.strip_suffix(DASHES)
            && (before.ends_with('(') || before.ends_with(DASHES))
        {
            has_inner_minus = true;
            rest = before;
        }
        let bracket_end = window.start + rest.len();
        let has_outer_bracket = take_last(&mut rest, &['(']);
        let has_outer_minus = take_last(&mut rest, &DASHES);
        let before_word = strip_minus_word(rest);
        Self {
            start: window.start + before_word.unwrap_or(rest).len(),
            has_minus_word: before_word.is_some(),
            has_outer_minus,
            has_inner_minus,
            outer_bracket_end: has_outer_bracket.then_some(bracket_end),
            opens_bracket: has_outer_bracket || has_inner_bracket,
            is_money: before_currency.is_some(),
        }
    }
}

fn take_last(rest: &mut &str, marks: &[char]) -> bool {
    rest.strip_suffix(marks)
        .map(|before| *rest = before)
        .is_some()
}

fn strip_minus_word(text: &str) -> Option<&str> {
    let text = text.strip_suffix(' ')?;
    let before = text.trim_end_matches(char::is_alphanumeric);
    let word = &text[before.len()..];
    (word.eq_ignore_ascii_case("negative") || word.eq_ignore_ascii_case("minus")).then_some(before)
}

#[derive(Default)]
pub struct Suffix {
    pub end: usize,
    /// By a word such as "million", a letter, an exponent or "cents".
    pub scale: Option<f64>,
    /// The `M` of `$2.5M`.
    pub has_scale_letter: bool,
    /// Any unit but money.
    pub unit: Option<Unit>,
    pub closes_bracket: bool,
    pub is_money: bool,
}

impl Suffix {
    /// The suffix that begins at `start`. In full it is `e3) million dollars)`.
    pub fn read(text: &str, start: usize) -> Self {
        let mut suffix = Self::default();
        let mut rest = &text[start..];
        suffix.scale = take_exponent(&mut rest);
        suffix.take_bracket(&mut rest);
        suffix.take_scale(&mut rest);
        suffix.take_unit(&mut rest);
        suffix.take_bracket(&mut rest);
        suffix.end = text.len() - rest.len();
        suffix
    }

    fn take_bracket(&mut self, rest: &mut &str) {
        if let Some(after) = rest.strip_prefix(')') {
            self.closes_bracket = true;
            *rest = after;
        }
    }

    fn take_scale(&mut self, rest: &mut &str) {
        let spaced = skip_gap(rest, |c| c.is_whitespace() || c == '-');
        let gap = &rest[..rest.len() - spaced.len()];
        let (word, after) = split_word(spaced);
        let is_letter = word.len() == 1;
        let is_capital = word.starts_with(char::is_uppercase);
        if is_letter && !(gap.is_empty() || (gap == " " && is_capital)) {
            return;
        }
        let Some(scale) = scale_of(word) else { return };
        self.scale = Some(scale);
        self.has_scale_letter = is_letter;
        *rest = after;
        // A "lakh crore" and a "thousand crore" are the products of their words.
        let (next, after) = split_word(skip_gap(after, |c| c == ' '));
        if scale < 1e6 && any_case::starts_with(next, "crore") {
            self.scale = Some(scale * 1e7);
            *rest = after;
        }
    }

    fn take_unit(&mut self, rest: &mut &str) {
        let spaced = skip_gap(rest, |c| c == ' ');
        let (word, after_word) = split_word(spaced);
        let is_joined = spaced.len() == rest.len();
        let named = |(name, unit): &(&str, Unit)| Some((*unit, strip_name(spaced, name)?));
        if let Some((unit, after)) = UNITS.iter().find_map(named) {
            self.unit = Some(unit);
            *rest = after;
        } else if let Some(after) = rest.strip_prefix('×') {
            self.unit = Some(Unit::Multiple);
            *rest = after;
        } else if is_joined && word.eq_ignore_ascii_case("x") {
            self.unit = Some(Unit::Multiple);
            *rest = after_word;
        } else if word.eq_ignore_ascii_case("cents") {
            self.is_money = true;
            self.scale = self.scale.or(Some(0.01));
            *rest = after_word;
        } else if let Some(after) = currency::strip_first(spaced) {
            self.is_money = true;
            *rest = after;
        }
    }
}

/// The `e6` of `1.2e6`, as a multiplier.
fn take_exponent(rest: &mut &str) -> Option<f64> {
    let signed = rest.strip_prefix(['e', 'E'])?;
    let (digits, after) = split_word(signed.strip_prefix(['-', '+']).unwrap_or(signed));
    if digits.len() > 2 {
        return None;
    }
    let scale = format!("1{}", &rest[..rest.len() - after.len()])
        .parse()
        .ok()?;
    *rest = after;
    Some(scale)
}

/// Skips up to two characters.
fn skip_gap(text: &str, is_gap: fn(char) -> bool) -> &str {
    let text = text.strip_prefix(is_gap).unwrap_or(text);
    text.strip_prefix(is_gap).unwrap_or(text)
}

fn split_word(text: &str) -> (&str, &str) {
    let after = text.trim_start_matches(char::is_alphanumeric);
    text.split_at(text.len() - after.len())
}

/// What follows `name`, unless that only begins a longer word.
fn strip_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    any_case::strip_prefix(text, name).filter(|after| {
        !(name.ends_with(char::is_alphabetic) && after.starts_with(char::is_alphanumeric))
    })
}
