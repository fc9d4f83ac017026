//! EDGAR's full submissions: a header, then each document of the filing in turn.

use super::block::Block;
use super::limits::{self, Budget};
use super::xml::{self, TextBlocks};
use super::{Origin, ReadError, Reading, head_of, html, markdown, plain};
use crate::base::text::{any_case, dates, pattern};

/// How a submission starts. The first is the signed envelope of early filings.
const STARTS: [&str; 6] = [
    "-----BEGIN PRIVACY-ENHANCED",
    "<SEC-DOCUMENT>",
    "<SEC-HEADER>",
    "<IMS-DOCUMENT>",
    "<SUBMISSION>",
    "<DOCUMENT>",
];

pub fn is_submission(text: &str) -> bool {
    let text = text.trim_ascii_start();
    STARTS
        .iter()
        .any(|start| any_case::starts_with(text, start))
        && any_case::contains(text, "<TEXT>")
}

pub fn read(text: &str, origin: Origin) -> Result<Reading, ReadError> {
    let mut parts = pattern!(r"(?i-u)<DOCUMENT>\s*<TYPE>").split(text);
    let header = parts.next().unwrap_or("");
    let documents: Vec<&str> = parts.take(limits::PARTS + 1).collect();
    let company = field(header, "COMPANY CONFORMED NAME:");
    let form = field(header, "CONFORMED SUBMISSION TYPE:");
    let date = field(header, "FILED AS OF DATE:").and_then(|date| dates::parse(date, None).ok());
    let mut title = company.map(|company| format!("{company} {}", form.unwrap_or("filing")));
    let mut blocks = Vec::new();
    let mut budget = Budget {
        parts: documents.len(),
        ..Budget::default()
    };
    budget.check()?;
    if let Some(title) = &title
        && let Some(date) = date
    {
        blocks.push(Block::prose(format!("{title}, filed {date}")));
    }
    for document in &documents {
        let Some((about, body)) = split_body(document) else {
            continue;
        };
        let kind = about.lines().next().unwrap_or("").trim();
        let name = field(about, "<FILENAME>").unwrap_or("");
        let body = unwrapped(body);
        if is_for_machines(kind, body) {
            continue;
        }
        if xml::is_xbrl_instance(body) {
            // The page number before it is still at the foot of a page.
            blocks.push(Block::PageBreak);
        }
        if documents.len() > 1 {
            let heading = format!("{kind} {name}");
            blocks.push(Block::Heading(1, heading.trim_end().to_owned()));
        }
        title = title.or_else(|| field(about, "<DESCRIPTION>").map(str::to_owned));
        let text_blocks = match documents.len() {
            1 => TextBlocks::Kept,
            _ => TextBlocks::LeftOut,
        };
        blocks.extend(body_blocks(body, origin, text_blocks, &mut budget)?);
    }
    Ok(Reading {
        text: markdown::write(blocks),
        title,
        date,
        changed: None,
    })
}

/// A document without the tags that EDGAR puts round XML.
fn unwrapped(body: &str) -> &str {
    for (open, close) in [
        ("<XBRL>", "</XBRL>"),
        ("<XML>", "</XML>"),
        ("<xml>", "</xml>"),
    ] {
        if let Some(inside) = body.trim_start().strip_prefix(open) {
            return inside.trim_end().strip_suffix(close).unwrap_or(inside);
        }
    }
    body
}

fn body_blocks(
    body: &str,
    origin: Origin,
    text_blocks: TextBlocks,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    if xml::is_data(body) {
        xml::blocks(body, origin.url, text_blocks, budget)
    } else if html::is_markup(body) {
        Ok(html::content(body, origin.url, budget)?.blocks)
    } else {
        plain::blocks(body, budget)
    }
}

/// What is said about a document, and the document. A download that was cut off has no closing tag.
fn split_body(document: &str) -> Option<(&str, &str)> {
    let open = pattern!(r"(?i-u)<TEXT>").find(document)?;
    let body = &document[open.end()..];
    let close = pattern!(r"(?i-u)</TEXT>\s*</DOCUMENT>")
        .find(body)
        .map_or(body.len(), |close| close.start());
    Some((&document[..open.start()], &body[..close]))
}

fn field<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = header.split_once(name)?;
    rest.lines()
        .next()
        .map(str::trim)
        .filter(|value| !value.is_empty())
}

/// Binary attachments, and the schemas and pages that go with an XBRL instance.
fn is_for_machines(kind: &str, body: &str) -> bool {
    if kind == "XML" || kind.starts_with("EX-101") {
        return !xml::is_xbrl_instance(body);
    }
    matches!(kind, "GRAPHIC" | "ZIP" | "EXCEL" | "PDF" | "JSON")
        || pattern!(r"^\s*(<PDF>\s*)?begin [0-7]{3} ").is_match(head_of(body, 200))
}
