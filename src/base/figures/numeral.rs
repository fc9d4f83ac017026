//! Finds runs of digits, and reads each as a figure by what stands round it.

use std::ops::Range;

use super::affixes::{Prefix, Suffix};
use super::notation::Number;
use super::{Figure, Sign, Unit};

/// How far before its digits a figure may start.
const PREFIX_BYTES: usize = 24;

/// Where digits stand, with their separators.
pub fn numerals(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let digits_at = move |from: usize| {
        let rest = bytes.get(from..).unwrap_or_default();
        rest.iter().take_while(|byte| byte.is_ascii_digit()).count()
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(u8::is_ascii_digit)?;
        end = start + digits_at(start);
        // A fraction without its zero: ".55".
        if let [b'.'] | [.., b' ' | b'(' | b'$' | b'-' | b'\n', b'.'] = bytes[..start] {
            return Some(start - 1..end);
        }
        let may_group = end - start <= 3;
        while may_group && bytes.get(end) == Some(&b',') && digits_at(end + 1) == 3 {
            end += ",000".len();
        }
        if bytes.get(end) == Some(&b'.') && digits_at(end + 1) > 0 {
            end += 1 + digits_at(end + 1);
        }
        Some(start..end)
    })
}

/// Digits in their surroundings, which may or may not make a figure.
pub struct Numeral<'a> {
    text: &'a str,
    number: Number<'a>,
    prefix: Prefix,
    suffix: Suffix,
    previous: Option<&'a Figure>,
}

/// How much of the prefix and the suffix belongs to the figure, and the sign which that gives it.
struct Extent {
    span: Range<usize>,
    sign: Sign,
}

impl<'a> Numeral<'a> {
    pub fn at(text: &'a str, number: Number<'a>, previous: Option<&'a Figure>) -> Self {
        let digits = &number.span;
        let previous_end = previous.map_or(0, |figure| figure.span.end.min(digits.start));
        let earliest = text.floor_char_boundary(digits.start.saturating_sub(PREFIX_BYTES));
        Self {
            prefix: Prefix::read(text, earliest.max(previous_end)..digits.start),
            suffix: Suffix::read(text, digits.end),
            text,
            number,
            previous,
        }
    }

    /// `None` for a year, a code or part of a word.
    pub fn figure(self) -> Option<Figure> {
        let Extent { span, sign } = self.extent()?;
        let written = &*self.number.plain;
        // "2nd" and "3M" are words, where "$3M" and "30M" are figures.
        let runs_into_word = span.end == self.number.span.end
            && self.text[span.end..].starts_with(char::is_alphabetic);
        let is_digit_and_letter = written.len() == 1 && self.suffix.has_scale_letter;
        if (runs_into_word || is_digit_and_letter) && !self.is_money() {
            return None;
        }
        let unit = self.unit();
        let scale = self.suffix.scale;
        let is_code = matches!(written.as_bytes(), [b'0', b'0'..=b'9', ..]);
        if unit == Unit::Plain && scale.is_none() && (is_code || is_year(&self.text[span.clone()]))
        {
            return None;
        }
        let (whole, fraction) = written
            .split_once('.')
            .unwrap_or((written.trim_end_matches('0'), ""));
        let significant = (whole.bytes().chain(fraction.bytes()))
            .skip_while(|digit| *digit == b'0')
            .count();
        Some(Figure {
            span,
            digits: written
                .parse()
                .ok()
                .filter(|value: &f64| value.is_finite())?,
            decimals: fraction.len() as i32,
            significant: significant.max(1),
            sign,
            scale,
            unit,
        })
    }

    fn is_money(&self) -> bool {
        self.prefix.is_money || self.suffix.is_money
    }

    fn unit(&self) -> Unit {
        match self.suffix.unit {
            Some(unit) => unit,
            None if self.is_money() => Unit::Money,
            None => Unit::Plain,
        }
    }

    /// `None` where the digits end a name, such as COVID-19.
    fn extent(&self) -> Option<Extent> {
        let prefix = &self.prefix;
        let mut span = prefix.start..self.suffix.end;
        let mut is_minus =
            prefix.has_minus_word || prefix.has_outer_minus || prefix.has_inner_minus;
        if let Some(joined) = self.joined_to() {
            let first = self.text[span.start..].chars().next()?;
            if matches!(first, '-' | '–' | '−') && self.is_dash_between_figures(joined) {
                span.start += first.len_utf8();
                is_minus = prefix.has_outer_minus && prefix.has_inner_minus;
            } else if (joined.is_alphabetic() || joined == '_') && first != '(' && !self.is_money()
            {
                return None;
            }
        }
        let is_own_bracket = self.suffix.closes_bracket && !self.is_aside(span.start);
        let is_bracketed = prefix.opens_bracket && is_own_bracket;
        if !is_bracketed {
            // A minus before a bracket that holds more than this figure belongs to the whole of it.
            if let Some(inside) = prefix.outer_bracket_end {
                span.start = inside;
                is_minus = prefix.has_inner_minus;
            }
            if self.text[..span.end].ends_with(')') {
                span.end -= 1;
            }
        }
        let sign = if is_minus {
            Sign::Minus
        } else if is_bracketed {
            Sign::Brackets
        } else {
            span.start -= usize::from(self.has_plus_sign(span.start));
            Sign::None
        };
        Some(Extent { span, sign })
    }

    /// Whether a plus before `start` is a sign, as in "+180, +30", and not the addition in "5 +3".
    fn has_plus_sign(&self, start: usize) -> bool {
        let Some(before) = self.text[..start].strip_suffix('+') else {
            return false;
        };
        let is_first_term = |figure: &Figure| {
            figure.span.end == before.trim_end_matches(' ').len()
                && figure.sign == Sign::None
                && !self.text[figure.span.start..].starts_with('+')
        };
        !before.ends_with(|c: char| c.is_alphanumeric() || "%)".contains(c))
            && !self.previous.is_some_and(is_first_term)
    }

    /// The last character of a word or a figure that the prefix follows without a space.
    fn joined_to(&self) -> Option<char> {
        let last = self.text[..self.prefix.start].chars().next_back()?;
        (last.is_alphanumeric() || "%)_".contains(last)).then_some(last)
    }

    /// After a figure a dash makes a range or a subtraction; after letters, mostly a name.
    fn is_dash_between_figures(&self, joined_to: char) -> bool {
        !joined_to.is_alphabetic()
            || self.is_money()
            || self
                .previous
                .is_some_and(|figure| figure.span.end == self.prefix.start)
            || self.suffix.end > self.number.span.end
    }

    /// "$5 million (3.1%)" explains the figure before it, and "sqrt(252)" is a call.
    fn is_aside(&self, start: usize) -> bool {
        let is_explained = |figure: &Figure| {
            let gap = self.text.get(figure.span.end..start);
            figure.sign != Sign::Brackets
                && gap.is_some_and(|gap| gap.trim_matches([' ', '*']).is_empty())
        };
        self.prefix.outer_bracket_end.is_some()
            && (self.joined_to().is_some() || self.previous.is_some_and(is_explained))
    }
}

fn is_year(written: &str) -> bool {
    let bare = written.strip_prefix(['-', '–', '(']).unwrap_or(written);
    matches!(
        bare.trim_end_matches(')').as_bytes(),
        [b'1', b'9', b'0'..=b'9', b'0'..=b'9'] | [b'2', b'0', b'0'..=b'9', b'0'..=b'9']
    )
}
