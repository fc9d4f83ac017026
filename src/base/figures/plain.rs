//! Text without the typography that models put in and round their figures: bold, LaTeX, special
//! dashes and spaces.

use std::borrow::Cow;
use std::ops::Range;

use crate::base::text::pattern;

pub struct Plain<'a> {
    pub text: Cow<'a, str>,
    changes: Vec<Change>,
}

/// A piece that was rewritten.
struct Change {
    plain: Range<usize>,
    source_end: usize,
}

impl<'a> Plain<'a> {
    pub fn of(source: &'a str) -> Self {
        let marks = pattern!(
            r"(?x)
              \*\*                                                # bold
            | \{,\} | \\ [!,;\x20$%]                              # LaTeX's comma, spaces and signs
            | \\ (?: text | textbf | mathbf | mathrm ) \{ | \}    # LaTeX's type styles
            | [\u{2010}\u{2011}\u{a0}\u{2009}\u{202f}]            # special hyphens and spaces
            "
        );
        let mut text = String::new();
        let mut changes = Vec::new();
        let mut copied_to = 0;
        let mut open_braces = 0;
        for mark in marks.find_iter(source) {
            let plain = match mark.as_str() {
                "**" if is_power(source, mark.range()) => continue,
                "}" if open_braces == 0 => continue,
                "}" => {
                    open_braces -= 1;
                    ""
                }
                command if command.ends_with('{') => {
                    open_braces += 1;
                    ""
                }
                "**" | "\\!" => "",
                "{,}" => ",",
                "\\$" => "$",
                "\\%" => "%",
                "\u{2010}" | "\u{2011}" => "-",
                "\\," | "\u{a0}" | "\u{2009}" | "\u{202f}"
                    if groups_digits(source, mark.range()) =>
                {
                    "'"
                }
                _ => " ",
            };
            text.push_str(&source[copied_to..mark.start()]);
            changes.push(Change {
                plain: text.len()..text.len() + plain.len(),
                source_end: mark.end(),
            });
            text.push_str(plain);
            copied_to = mark.end();
        }
        let text = if changes.is_empty() {
            source.into()
        } else {
            (text + &source[copied_to..]).into()
        };
        Self { text, changes }
    }

    /// Where a span of the plain text stands in the source, without the marks at its edges.
    pub fn source_of(&self, span: &Range<usize>) -> Range<usize> {
        let changes = &self.changes;
        let before_start = changes.partition_point(|change| change.plain.end <= span.start);
        let before_end = changes.partition_point(|change| change.plain.start < span.end);
        in_source(span.start, &changes[..before_start])..in_source(span.end, &changes[..before_end])
    }
}

fn in_source(offset: usize, earlier_changes: &[Change]) -> usize {
    match earlier_changes.last() {
        Some(change) => offset - change.plain.end + change.source_end,
        None => offset,
    }
}

/// Whether two stars stand between numbers, as in `1.05**10`.
fn is_power(source: &str, stars: Range<usize>) -> bool {
    source[..stars.start].ends_with(|c: char| c.is_ascii_digit() || c == ')')
        && source[stars.end..].starts_with(|c: char| c.is_ascii_digit() || c == '(')
}

/// Whether a thin space stands between thousands, as in `7\,250`.
fn groups_digits(source: &str, space: Range<usize>) -> bool {
    let before = source[..space.start].trim_end_matches(|c: char| c.is_ascii_digit());
    let digits_after = source[space.end..].bytes().take_while(u8::is_ascii_digit);
    (1..=3).contains(&(space.start - before.len()))
        && digits_after.count() == 3
        && !before.ends_with(['.', 'Q'])
}
