//! The streaming reader of filings: one pass over the markup, with no tree.

pub(super) mod fonts;
mod grid;
mod links;
pub(super) mod lists;
mod markers;
mod paragraph;
mod reader;
mod scan;
pub(super) mod struck;
pub(super) mod style;

use url::Url;

use super::limits::Budget;
use super::{ReadError, Reading, head_of, markdown, plain};
use crate::base::text::{any_case, dates, pattern};
pub use reader::content;
use scan::{Scanner, Token};
use style::Role;

const COMMON_TAGS: [&str; 18] = [
    "!doctype html",
    "html",
    "body",
    "div",
    "span",
    "font",
    "p",
    "br",
    "td",
    "tr",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "meta",
    "sup",
];

pub fn is_markup(text: &str) -> bool {
    let head = head_of(text, 16 << 10);
    if head.split('<').skip(1).any(is_common_tag) {
        return true;
    }
    let starts_with_tag = pattern!(r"(?i-u)^\s*<(\?xml|[a-z][\w:]*)[\s>]").is_match(head);
    starts_with_tag && !plain::is_tagged(head)
}

/// Whether the text after a `<` makes it one of HTML's common tags.
fn is_common_tag(text: &str) -> bool {
    COMMON_TAGS
        .iter()
        .filter_map(|name| any_case::strip_prefix(text, name))
        .any(|rest| rest.bytes().next().is_some_and(scan::ends_name))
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
    let (_, field) = head_of(html, 32 << 10).split_once(">Filing Date</div>")?;
    let value = field
        .trim_ascii_start()
        .strip_prefix(r#"<div class="info">"#)?;
    let (date, _) = value.split_once('<')?;
    dates::parse(date, None).ok()
}

#[cfg(test)]
mod differential;
