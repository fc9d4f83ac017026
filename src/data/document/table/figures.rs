//! Telling figures from labels, and putting a figure back together with its signs.

use super::Cell;

const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', '₩'];
const CODES: [&str; 21] = [
    "USD", "EUR", "GBP", "JPY", "RMB", "CNY", "CHF", "CAD", "AUD", "HKD", "SGD", "SEK", "NOK",
    "DKK", "INR", "KRW", "BRL", "MXN", "NIS", "Rs.", "Ps.",
];
const UNITS: [&str; 9] = ["x", "pt", "pts", "bp", "bps", "pp", "ppt", "ppts", "¢"];

/// Whether a cell holds one number, or a dash in place of one.
pub fn is_figure(text: &str) -> bool {
    // Most cells are plain amounts or plain words, and each is asked about many times.
    let mut bare = text.as_bytes();
    while let [b'$' | b'(', rest @ ..] | [rest @ .., b')' | b'%'] = bare {
        bare = rest;
    }
    match bare {
        [b'0'..=b'9', rest @ ..] if rest.iter().all(is_in_number) => return !is_dotted_date(bare),
        [] | [b'A'..=b'Z', b'a'..=b'z', b'a'..=b'z', ..] => return false,
        _ => {}
    }
    if text.as_bytes().contains(&b'~') {
        return is_amended_figure(text);
    }
    let text = without_marks(text);
    let is_sign = |c: char| {
        CURRENCIES.contains(&c)
            || matches!(c, '(' | ')' | '+' | '-' | '−' | '–' | '—' | '%' | '*' | ' ')
            // A PDF's glyph that cannot be known may be a sign.
            || c == char::REPLACEMENT_CHARACTER
    };
    let before_unit = text.trim_end_matches(|c: char| c.is_ascii_lowercase() || c == '¢');
    let text = if UNITS.contains(&&text[before_unit.len()..]) {
        before_unit
    } else {
        text
    };
    let digits = without_code(text).trim_matches(is_sign);
    if digits.is_empty() {
        return text.contains(['-', '–', '—', '−']);
    }
    digits.contains(|c: char| c.is_ascii_digit())
        && digits
            .bytes()
            .all(|byte| is_in_number(&byte) || byte == b' ')
        && (!digits.contains(' ') || is_grouped_by_spaces(digits))
        && !is_dotted_date(digits.as_bytes())
}

fn is_in_number(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b',' | b'.')
}

/// A figure that is struck out, perhaps beside the one that replaces it: `$~~350~~425`.
fn is_amended_figure(text: &str) -> bool {
    let parts = || text.split("~~").map(str::trim);
    parts()
        .all(|part| !part.contains('~') && (is_figure(part) || is_prefix(part) || is_suffix(part)))
        && parts().any(is_figure)
}

/// `48 215` or `1 048 215,50`.
fn is_grouped_by_spaces(digits: &str) -> bool {
    let (whole, decimals) = digits.split_once([',', '.']).unwrap_or((digits, ""));
    let mut lengths = whole.split(' ').map(str::len);
    decimals.bytes().all(|byte| byte.is_ascii_digit())
        && lengths.next().is_some_and(|first| (1..=3).contains(&first))
        && lengths.all(|length| length == 3)
}

/// `31.12.24` or `31.12.2024`.
fn is_dotted_date(digits: &[u8]) -> bool {
    matches!(
        digits,
        [_, _, b'.', _, _, b'.', _, _] | [_, _, b'.', _, _, b'.', _, _, _, _]
    )
}

/// `text` without the letters of a currency: the `RMB` of `RMB1,204`, the `HK` of `HK$5`.
fn without_code(text: &str) -> &str {
    let bare = text.trim_start_matches(|c: char| c.is_ascii_uppercase());
    match text.len() - bare.len() {
        1..=2 if bare.starts_with('$') => bare,
        1..=3 => CODES
            .iter()
            .find_map(|code| text.strip_prefix(code))
            .filter(|rest| !is_year(rest.trim()))
            .unwrap_or(text),
        _ => text,
    }
}

/// Whether a cell holds a year alone, which may head a column.
pub fn is_year(text: &str) -> bool {
    let text = without_marks(text).trim_end_matches('*');
    text.len() == 4
        && text
            .parse()
            .is_ok_and(|year: u32| (1950..2100).contains(&year))
}

/// `text` without the footnote marks at its end.
fn without_marks(mut text: &str) -> &str {
    while text.ends_with(']')
        && let Some(start) = text.rfind("[^")
    {
        text = text[..start].trim_end();
    }
    text
}

/// What may stand in a cell of its own before a figure: `$`, `HK$`, `$ (`.
fn is_prefix(text: &str) -> bool {
    let symbol = text.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let is_sign = |c: char| CURRENCIES.contains(&c) || c == '(' || c == ' ';
    text.len() <= 6 && !symbol.is_empty() && symbol.chars().all(is_sign)
}

/// What may stand in a cell of its own after a figure: `)`, `%`, `bps`, `)(a)`, a footnote mark.
fn is_suffix(text: &str) -> bool {
    let bare = without_marks(text).trim_start_matches([')', '%', ' ']);
    bare.is_empty()
        || UNITS.contains(&bare)
        || (text.starts_with(')') && matches!(bare.as_bytes(), [b'(', _, b')']))
}

/// Joins `$`, `(1,204` and `)` into one cell.
pub fn merge_signs(row: Vec<Cell>) -> Vec<Cell> {
    let mut merged: Vec<Cell> = Vec::with_capacity(row.len());
    let symbols_follow = symbols_follow_figures(&row);
    for mut cell in row {
        if is_figure(&cell.text) && cell.text.contains(' ') {
            cell.text = without_spaces_at_signs(&cell.text);
        }
        // In the first cell, a currency's code is the row's label.
        let is_past_label = merged.len() > 1;
        match merged.last_mut() {
            Some(last) if symbols_follow && is_currency_symbol(&cell.text) => {
                last.text.push_str(&cell.text)
            }
            Some(last)
                if (is_past_label
                    && CODES.contains(&last.text.as_str())
                    && takes_code(&cell.text))
                    || (is_prefix(&last.text) && takes_prefix(&cell.text)) =>
            {
                last.text.push_str(&cell.text);
                last.span = cell.span;
            }
            // A unit after a year is the heading of another column: `2024`, `%`.
            Some(last) if is_suffix(&cell.text) && takes_suffix(&last.text, &cell.text) => {
                if cell.text.starts_with(char::is_alphabetic) && cell.text != "x" {
                    last.text.push(' ');
                }
                last.text.push_str(&cell.text);
            }
            _ => merged.push(cell),
        }
    }
    merged
}

/// `$ (48 215 )` as `$(48 215)`.
fn without_spaces_at_signs(figure: &str) -> String {
    let mut joined = String::new();
    for part in figure.split(' ') {
        let is_digit = |c: char| c.is_ascii_digit();
        if joined.ends_with(is_digit) && part.starts_with(is_digit) {
            joined.push(' ');
        }
        joined.push_str(part);
    }
    joined
}

fn is_currency_symbol(text: &str) -> bool {
    text.len() <= 3 && text.trim_start_matches(CURRENCIES).is_empty()
}

/// Whether the row writes `900 €`, and not `€ 900`.
fn symbols_follow_figures(row: &[Cell]) -> bool {
    row.last()
        .is_some_and(|cell| is_currency_symbol(&cell.text))
        && row
            .windows(2)
            .all(|pair| !is_currency_symbol(&pair[1].text) || is_figure(&pair[0].text))
}

fn takes_code(text: &str) -> bool {
    is_figure(text) && !is_year(text) && !text.contains(['%', '$'])
}

fn takes_prefix(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) || is_figure(text) || text == "("
}

fn takes_suffix(text: &str, suffix: &str) -> bool {
    if suffix.starts_with(')') || suffix.starts_with("%)") {
        return text.matches('(').count() > text.matches(')').count();
    }
    let ends_in_amount = || {
        without_marks(text).ends_with(|c: char| c.is_ascii_digit() || c == ')')
            && !text.contains(char::is_alphabetic)
    };
    suffix.starts_with("[^") || (!is_year(text) && (is_figure(text) || ends_in_amount()))
}
