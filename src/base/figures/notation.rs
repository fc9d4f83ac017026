//! Numbers that are not written in the English way: other digit groups, decimal commas, fractions.

use std::borrow::Cow;
use std::ops::Range;

use crate::base::text::pattern;

/// Each with its numerator and denominator.
const FRACTION_SIGNS: [(char, u8, u8); 9] = [
    ('½', 1, 2),
    ('⅓', 1, 3),
    ('⅔', 2, 3),
    ('¼', 1, 4),
    ('¾', 3, 4),
    ('⅛', 1, 8),
    ('⅜', 3, 8),
    ('⅝', 5, 8),
    ('⅞', 7, 8),
];

/// A number, whatever its notation.
pub struct Number<'a> {
    pub span: Range<usize>,
    /// Digits and at most a decimal point.
    pub plain: Cow<'a, str>,
}

impl<'a> Number<'a> {
    /// The number that begins with `numeral`, and may take in the numerals after it.
    pub fn at(text: &'a str, numeral: Range<usize>) -> Self {
        let digits = &text[numeral.clone()];
        if let Some((length, plain)) = other_notation(text, &numeral) {
            return Self {
                span: numeral.start..numeral.start + length,
                plain: plain.into(),
            };
        }
        let plain = if digits.contains(',') {
            digits.replace(',', "").into()
        } else {
            digits.into()
        };
        Self {
            span: numeral,
            plain,
        }
    }
}

/// The number's length and its plain form.
fn other_notation(text: &str, numeral: &Range<usize>) -> Option<(usize, String)> {
    let (before, rest) = text.split_at(numeral.start);
    // These are parts of a name, a list, a date or a citation: Q1, 1,2,3, 3/4/25 and [1,2].
    let is_part = before.ends_with(['/', '[', 'Q'])
        || (before.strip_suffix([',', '.'])).is_some_and(|it| it.ends_with(char::is_numeric));
    let after = &text[numeral.end..];
    let next = after.strip_prefix([' ', '-', '/', ',', '.', '\'', '’']);
    let goes_on = next.unwrap_or(after).starts_with(char::is_numeric);
    if is_part || !(goes_on || rest.starts_with("0,")) {
        return None;
    }
    grouped(rest).or_else(|| fraction(rest))
}

fn grouped(text: &str) -> Option<(usize, String)> {
    let written = pattern!(r"^[0-9]+(?:[.,'’][0-9]+)+").find(text)?.as_str();
    let has_decimal_point = pattern!(
        r"(?x) ^ (?: [0-9]{1,2} (?: , [0-9]{2} )+ , [0-9]{3}  # 1,23,456
                   | [0-9]{1,3} (?: ['’] [0-9]{3} )+          # 7'250
                 ) (?: \. [0-9]+ )? $"
    );
    let has_decimal_comma = pattern!(
        r"(?x) ^ (?: [0-9]{1,3} (?: [.'’] [0-9]{3} )+ , [0-9]{1,2}  # 7.250,5
                   | [0-9]{1,3} (?: \. [0-9]{3} ){2,}               # 7.250.000
                   | [0-9]{1,3} , [0-9]{1,2} | 0 , [0-9]+           # 12,5
                 ) $"
    );
    let plain = if has_decimal_point.is_match(written) {
        written.replace([',', '\'', '’'], "")
    } else if has_decimal_comma.is_match(written) {
        written.replace(['.', '\'', '’'], "").replace(',', ".")
    } else {
        return None;
    };
    Some((written.len(), plain))
}

/// `4 3/8`, `4-3/8`, `4⅜`, and `3/8` where it is a percentage and so no division.
fn fraction(text: &str) -> Option<(usize, String)> {
    let found = pattern!(
        r"(?x) ^ (?: (?<whole> [0-9]{1,3} ) [\x20-] )?
                 (?<numerator> [0-9]{1,2} ) / (?<denominator> 16 | 32 | 64 | 10 | [2-8] ) (?-u:\b)
               | ^ (?<before_sign> [0-9]{1,3} ) \x20? (?<sign> [¼-¾⅓-⅞] )"
    )
    .captures(text)?;
    let number = |name| found.name(name)?.as_str().parse::<f64>().ok();
    let (numerator, denominator) = match found.name("sign") {
        Some(sign) => FRACTION_SIGNS
            .iter()
            .find(|(known, ..)| sign.as_str().starts_with(*known))
            .map(|(_, above, below)| (f64::from(*above), f64::from(*below)))?,
        None => (number("numerator")?, number("denominator")?),
    };
    let length = found[0].len();
    let whole = number("whole").or(number("before_sign"));
    let goes_on = matches!(
        text.as_bytes()[length..],
        [b'/' | b'.' | b',', b'0'..=b'9', ..]
    );
    if numerator >= denominator || goes_on || !(whole.is_some() || text[length..].starts_with('%'))
    {
        return None;
    }
    let value = whole.unwrap_or(0.0) + numerator / denominator;
    Some((length, ((value * 1e6).round() / 1e6).to_string()))
}
