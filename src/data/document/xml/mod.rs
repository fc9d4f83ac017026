//! XML data, such as an insider's Form 4, a fund's holdings, an XBRL instance or a feed.

mod fields;
mod records;
mod sections;
mod tree;
mod xbrl;

use quick_xml::Reader;
use quick_xml::events::Event;
use url::Url;

use super::block::Block;
use super::limits::Budget;
use super::{ReadError, Reading, head_of, markdown};
pub use xbrl::TextBlocks;

/// How far into a document the start of a page is looked for.
const HEAD_BYTES: usize = 16 << 10;

const CUT_SHORT: &str = "[The XML breaks off here, so its last value may be incomplete.]";

/// What a page, or a piece of one, may start with.
const HTML_ROOTS: [&str; 30] = [
    "a",
    "article",
    "b",
    "blockquote",
    "body",
    "center",
    "dl",
    "div",
    "font",
    "form",
    "h1",
    "h2",
    "h3",
    "h4",
    "head",
    "header",
    "i",
    "li",
    "main",
    "ol",
    "p",
    "pre",
    "section",
    "span",
    "strong",
    "table",
    "tbody",
    "td",
    "tr",
    "ul",
];

/// Whether `text` is XML, and not XHTML.
pub fn is_data(text: &str) -> bool {
    root_name(text).is_some()
}

pub fn is_xbrl_instance(text: &str) -> bool {
    root_name(text).is_some_and(|name| tree::local(&name) == xbrl::ROOT)
}

pub fn read(text: &str, base: Option<&Url>) -> Result<Reading, ReadError> {
    let blocks = blocks(text, base, TextBlocks::Kept, &mut Budget::default())?;
    Ok(Reading {
        text: markdown::write(blocks),
        ..Reading::default()
    })
}

pub fn blocks(
    text: &str,
    base: Option<&Url>,
    text_blocks: TextBlocks,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    let tree = tree::parse(text, budget)?;
    let mut blocks = Vec::new();
    for root in &tree.roots {
        blocks.extend(match root.name() {
            xbrl::ROOT => xbrl::blocks(root, base, text_blocks, budget)?,
            _ => sections::blocks(root, base, budget)?,
        });
    }
    if tree.is_cut_short && !blocks.is_empty() {
        blocks.push(Block::prose(CUT_SHORT));
    }
    Ok(blocks)
}

/// The name of the first element, if `text` is XML data.
fn root_name(text: &str) -> Option<String> {
    let text = text.trim_start();
    if !text.starts_with('<') {
        return None;
    }
    let mut reader = Reader::from_str(text);
    let mut is_declared = false;
    let root = loop {
        match reader.read_event().ok()? {
            Event::Decl(_) => is_declared = true,
            Event::Start(tag) | Event::Empty(tag) => break tag,
            Event::Comment(_) | Event::PI(_) | Event::DocType(_) => {}
            Event::Text(space) if space.trim().is_empty() => {}
            _ => return None,
        }
    };
    let name = root.name().0;
    if tree::local(name).eq_ignore_ascii_case("html") || wraps_html(text) {
        return None;
    }
    // EDGAR's own wrappers, such as `<TEXT>` and `<PAGE>`, are in capitals.
    let could_be_data = name.contains(char::is_lowercase)
        && !name.starts_with("ix:")
        && !HTML_ROOTS.contains(&name.to_ascii_lowercase().as_str());
    let is_whole = || text.trim_end().ends_with(&format!("</{name}>"));
    let is_data = is_declared || (could_be_data && (root.contains("xmlns") || is_whole()));
    is_data.then(|| name.to_owned())
}

/// A page that a feed quotes does not count.
fn wraps_html(text: &str) -> bool {
    let head = head_of(text, HEAD_BYTES);
    let markup = head.split("<![CDATA[").next().unwrap_or(head);
    markup.contains("<html") || markup.contains("<HTML")
}
