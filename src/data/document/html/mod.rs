//! The streaming reader of filings: one pass over the markup, with no tree.

mod grid;
mod links;
mod paragraph;
mod reader;
mod scan;
pub(super) mod style;

use url::Url;

use super::{ReadError, Reading, head_of, markdown, plain};
use crate::base::text::{dates, light_pattern, pattern};
pub use reader::blocks;
use scan::{Scanner, Token};
use style::Role;

pub fn is_markup(text: &str) -> bool {
    let head = head_of(text, 16 << 10);
    let marks = light_pattern!(
        r"(?i-u)<(!doctype html|html|body|div|span|font|p|br|t[dr]|h[1-6]|meta|sup)[\s>/]"
    );
    marks.is_match(head)
        || pattern!(r"(?i-u)^\s*<(\?xml|[a-z][\w:]*)[\s>]").is_match(head)
            && !plain::is_tagged(head)
}

pub fn read(html: &str, base: Option<&Url>) -> Result<Reading, ReadError> {
    let (blocks, title) = blocks(html, base)?;
    Ok(Reading {
        text: markdown::write(blocks),
        title,
        date: filing_date(html),
    })
}

/// The most elements that are open at once, counting none as closed unless its end tag says so.
pub fn depth(html: &str) -> usize {
    let nests = |name| !matches!(Role::of(name), Role::Void | Role::LineBreak | Role::Rule);
    let steps = Scanner::new(html).scan(0_usize, |depth, token| {
        match token {
            Token::Start(name, _) if nests(name) => *depth += 1,
            Token::End(name) if nests(name) => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    steps.max().unwrap_or(0)
}

/// The date on one of EDGAR's filing index pages.
pub fn filing_date(html: &str) -> Option<chrono::NaiveDate> {
    let found = pattern!(r#"(?-u)>Filing Date</div>\s*<div class="info">([0-9-]{10})<"#)
        .captures(head_of(html, 32 << 10))?;
    dates::parse(&found[1], None).ok()
}

#[cfg(test)]
mod differential;
