//! Tells exponents and raised cents from footnote marks, by the text before them.

use super::block::raised;

const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];
const LENGTHS: [&str; 9] = ["m", "km", "cm", "mm", "ft", "yd", "mi", "Sm", "Nm"];
/// How many bytes before the raised text are looked at.
const CONTEXT_BYTES: usize = 40;
/// Two raised digits up to this, after a price, are more often a footnote's number than cents.
const LAST_LIKELY_FOOTNOTE: u8 = 20;

/// Raised `text` as it is written after `before`.
pub fn written(before: &str, text: &str) -> String {
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..];
    let power = text.trim().replace(['−', '–'], "-");
    if is_power_of_ten(before, &power) || is_unit_power(before, &power) {
        format!("^{power}")
    } else if is_growth_factor(before) && is_term(&power) {
        format!("^({power})")
    } else if let Some(cents) = cents(before, &power) {
        let point = if before.ends_with('.') { "" } else { "." };
        format!("{point}{cents}")
    } else {
        raised(text)
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `4.2 × 10⁹`, `10⁻³` or `(10⁶ tonnes)`. Any other 10 is a figure with a footnote.
fn is_power_of_ten(before: &str, power: &str) -> bool {
    let Some(lead) = before.trim_end().strip_suffix("10") else {
        return false;
    };
    if !is_digits(power.trim_start_matches(['-', '+']))
        || lead.ends_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',')
    {
        return false;
    }
    let lead = lead.trim_end();
    let factor = lead.strip_suffix(['x', 'X', '*', '·', '⋅']);
    let is_multiplied =
        lead.ends_with('×') || factor.is_some_and(|factor| !factor.ends_with(char::is_alphabetic));
    let names_scale = matches!(power, "3" | "6" | "9" | "12")
        && ["(", " in", "(in", " per"]
            .iter()
            .any(|word| lead.ends_with(word));
    is_multiplied || names_scale || power.starts_with('-')
}

/// `m²` or `ft³`. In `$5 m` and `£m`, the letter stands for millions.
fn is_unit_power(before: &str, power: &str) -> bool {
    let lead = before.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = &before[lead.len()..];
    if !matches!(power, "2" | "3") || !LENGTHS.contains(&unit) {
        return false;
    }
    let amount = lead.trim_end().rsplit(' ').next().unwrap_or("");
    let is_millions = matches!(unit, "m" | "mm")
        && !lead.ends_with('/')
        && (amount.contains(CURRENCIES) || lead.ends_with(|c: char| c.is_ascii_digit()));
    !is_millions
}

/// `(1 + r)`, as formulas for interest have.
fn is_growth_factor(before: &str) -> bool {
    let Some((_, inside)) = before
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once('('))
    else {
        return false;
    };
    let after_one = inside.trim_start().strip_prefix('1');
    after_one.is_some_and(|rest| rest.trim_start().starts_with('+'))
}

/// `n`, `12` or `365/7`, but not the mark `(a)`.
fn is_term(power: &str) -> bool {
    power.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '-')
}

/// The cents of `$24⁹⁹`.
fn cents<'a>(before: &str, text: &'a str) -> Option<&'a str> {
    let cents = text.strip_prefix('.').unwrap_or(text);
    let whole = before.strip_suffix('.').unwrap_or(before);
    let lead = whole.trim_end_matches(|c: char| c.is_ascii_digit() || c == ',');
    if cents.len() != 2 || !is_digits(cents) || !whole.ends_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let is_no_footnote = cents.starts_with('0') || cents.parse::<u8>().ok()? > LAST_LIKELY_FOOTNOTE;
    let is_price = lead.trim_end().ends_with(CURRENCIES);
    (text.starts_with('.') || (is_price && is_no_footnote)).then_some(cents)
}
