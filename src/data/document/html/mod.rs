//! The streaming reader of filings: one pass over the markup, with no tree.

pub(super) mod fonts;
mod grid;
mod links;
pub(super) mod lists;
mod paragraph;
mod reader;
mod scan;
pub(super) mod struck;
pub(super) mod style;

use url::Url;

use super::limits::Budget;
use super::{ReadError, Reading, head_of, markdown, plain};
use crate::base::text::{dates, light_pattern, pattern};
pub use reader::content;
use scan::{Scanner, Token};
use style::Role;

pub fn is_markup(text: &str) -> bool {
    let head = head_of(text, 16 << 10);
    let common_tag = light_pattern!(
        r"(?i-u)<(!doctype html|html|body|div|span|font|p|br|t[dr]|h[1-6]|meta|sup)[\s>/]"
    );
    if common_tag.is_match(head) {
        return true;
    }
    let starts_with_tag = pattern!(r"(?i-u)^\s*<(\?xml|[a-z][\w:]*)[\s>]").is_match(head);
    starts_with_tag && !plain::is_tagged(head)
}

pub fn read(html: &str, base: Option<&Url>, budget: &mut Budget) -> Result<Reading, ReadError> {
    let content = content(html, base, budget)?;
    Ok(Reading {
        text: markdown::write(content.blocks),
        title: content.title,
        date: filing_date(html),
        changed: None,
    })
}

/// The most elements that are open at once, counting none as closed unless its end tag says so.
pub fn depth(html: &str) -> usize {
    let nests = |name| !matches!(Role::of(name), Role::Void | Role::LineBreak | Role::Rule);
    let mut depth = 0_usize;
    let mut deepest = 0;
    for token in Scanner::new(html) {
        match token {
            Token::Start(name, _) if nests(name) => depth += 1,
            Token::End(name) if nests(name) => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// The date on one of EDGAR's filing index pages.
pub fn filing_date(html: &str) -> Option<chrono::NaiveDate> {
    let found = pattern!(r#"(?-u)>Filing Date</div>\s*<div class="info">([0-9-]{10})<"#)
        .captures(head_of(html, 32 << 10))?;
    dates::parse(&found[1], None).ok()
}

#[cfg(test)]
mod differential;
