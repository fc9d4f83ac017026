//! Text without the typography that models put in and round their figures: bold, LaTeX, special dashes and spaces.

use std::borrow::Cow;
use std::ops::Range;

use crate::base::text::pattern;

pub struct Plain<'a> {
    pub text: Cow<'a, str>,
    /// Each piece that was rewritten: where it is now, and where it was.
    changes: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Plain<'a> {
    pub fn of(source: &'a str) -> Self {
        let marks = pattern!(
            r"\*\*|\{,\}|\\[!,; $%]|\\(?:text|textbf|mathbf|mathrm)\{|\}|[\u{2010}\u{2011}\u{a0}\u{2009}\u{202f}]"
        );
        let (mut text, mut changes, mut at, mut open) = (String::new(), Vec::new(), 0, 0);
        for mark in marks.find_iter(source) {
            let is_power = || {
                source[..mark.start()].ends_with(|c: char| c.is_ascii_digit() || c == ')')
                    && source[mark.end()..].starts_with(|c: char| c.is_ascii_digit() || c == '(')
            };
            let plain = match mark.as_str() {
                "**" if is_power() => continue,
                "}" if open == 0 => continue,
                "}" => {
                    open -= 1;
                    ""
                }
                command if command.ends_with('{') => {
                    open += 1;
                    ""
                }
                "**" | "\\!" => "",
                "{,}" => ",",
                "\\$" => "$",
                "\\%" => "%",
                "\u{2010}" | "\u{2011}" => "-",
                _ => " ",
            };
            text.push_str(&source[at..mark.start()]);
            changes.push((text.len()..text.len() + plain.len(), mark.range()));
            text.push_str(plain);
            at = mark.end();
        }
        Self {
            text: if changes.is_empty() {
                source.into()
            } else {
                (text + &source[at..]).into()
            },
            changes,
        }
    }

    /// Where a span of the plain text stands in the source, without the marks at its edges.
    pub fn source_of(&self, span: &Range<usize>) -> Range<usize> {
        let shifted = |at: usize, changes: usize| match changes.checked_sub(1) {
            Some(last) => at - self.changes[last].0.end + self.changes[last].1.end,
            None => at,
        };
        shifted(
            span.start,
            self.changes
                .partition_point(|(now, _)| now.end <= span.start),
        )
            ..shifted(
                span.end,
                self.changes
                    .partition_point(|(now, _)| now.start < span.end),
            )
    }
}
