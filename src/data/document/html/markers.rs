//! Telling the marker of a list that is set as a table. Patterns would take longer to compile than a filing takes to read.

use crate::base::text::any_case;
use crate::data::document::block::BULLETS;

pub fn is_list_marker(text: &str) -> bool {
    let is_symbol = (1..=3).contains(&text.chars().count())
        && !text.contains(|c: char| c.is_alphanumeric() || "_$€£¥".contains(c));
    let is_bullet = matches!(text, "o" | "O") || (text.starts_with(BULLETS) && text.len() < 5);
    is_symbol || is_bullet || is_item_number(text) || is_footnote_marks(text) || is_section(text)
}

/// `1.`, `(a)`, `iv)` or `10.2`.
fn is_item_number(text: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let Some(count) = text.strip_suffix(['.', ')']) else {
        return matches!(text.find('.'), Some(1 | 2)) && text.split('.').all(is_number);
    };
    let count = count.strip_prefix('(').unwrap_or(count);
    let is_roman = count.bytes().all(|byte| b"ivxIVX".contains(&byte));
    (count.len() <= 2 && is_number(count))
        || matches!(count.as_bytes(), [letter] if letter.is_ascii_alphabetic())
        || (is_roman && (1..=5).contains(&count.len()))
}

/// `[^1][^b]`, or `[1]` as on EDGAR's R pages.
fn is_footnote_marks(text: &str) -> bool {
    let is_bracketed_number = |mark: &str| {
        matches!(
            mark.as_bytes(),
            [b'[', b'0'..=b'9', b']'] | [b'[', b'0'..=b'9', b'0'..=b'9', b']']
        )
    };
    let is_mark = |mark: &str| {
        (mark.starts_with("[^") && mark.len() > "[^]".len()) || is_bracketed_number(mark)
    };
    text.ends_with(']') && text.split_inclusive(']').all(is_mark)
}

/// `Item 1A.` or `Note 3 —`.
fn is_section(text: &str) -> bool {
    let Some(number) = ["item ", "note ", "part ", "section "]
        .iter()
        .find_map(|word| any_case::strip_prefix(text, word))
    else {
        return false;
    };
    let number = match number.strip_suffix(['-', '–', '—']) {
        Some(number) => number.strip_suffix(' ').unwrap_or(number),
        None => number,
    };
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit() || "ivxIVX".contains(c));
    let ending = rest
        .strip_prefix(|c: char| c.is_ascii_alphabetic())
        .unwrap_or(rest);
    rest.len() < number.len()
        && ending
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b':'))
}
