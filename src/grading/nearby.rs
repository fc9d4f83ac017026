//! The text on either side of a figure.

use crate::base::figures::Figure;

/// About `bytes` of `text` that end where `figure` starts.
pub fn before<'a>(text: &'a str, figure: &Figure, bytes: usize) -> &'a str {
    let end = figure.span.start;
    &text[text.floor_char_boundary(end.saturating_sub(bytes))..end]
}

/// About `bytes` of `text` that start where `figure` ends.
pub fn after<'a>(text: &'a str, figure: &Figure, bytes: usize) -> &'a str {
    let start = figure.span.end;
    &text[start..text.ceil_char_boundary(start + bytes)]
}
