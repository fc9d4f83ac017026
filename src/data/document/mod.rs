//! Bytes to compact Markdown with tables, sections and pages, and search over its passages.

mod block;
mod contents;
mod data;
mod dateline;
mod glyphs;
mod headings;
mod html;
mod layout;
pub mod limits;
mod markdown;
mod markdown_file;
mod office;
mod outline;
mod passages;
mod pdf;
mod plain;
mod printed_line;
mod prose_columns;
mod running_lines;
mod search;
mod sgml;
mod superscript;
mod table;
mod web;
mod xml;

use std::borrow::Cow;
use std::io::Read;

use chrono::NaiveDate;
use url::Url;

pub use dateline::dateline;
pub use html::filing_date;
pub use office::{is_container as is_office, slide_or_sheet, split_address};
pub use outline::Document;
pub use passages::Passage;
pub use search::{
    index_in_memory, phrase, text_field, topic_words, topic_words_and_synonyms, words_of,
};

use crate::base::text::decode::{as_utf8, decode};
use crate::base::text::pattern;
use limits::Budget;

/// How many bytes at the start are looked at to tell the format and the encoding.
const HEAD_BYTES: usize = 2048;
/// How far into a file a PDF's signature may stand.
const LATEST_PDF_START: usize = 1024;
const GZIP_SIGNATURE: [u8; 2] = [0x1f, 0x8b];

/// What is known about some bytes besides themselves.
#[derive(Debug, Clone, Copy, Default)]
pub struct Origin<'a> {
    /// Relative links are resolved against it, and its ending hints at the format.
    pub url: Option<&'a Url>,
    pub content_type: Option<&'a str>,
}

/// The content type of a file whose bytes may not show its format, by the ending of its name.
pub fn content_type_of(name: &str) -> Option<&'static str> {
    match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "csv" | "tsv" => Some("text/csv"),
        "md" | "markdown" => Some("text/markdown"),
        _ => None,
    }
}

/// A document as text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reading {
    pub text: String,
    pub title: Option<String>,
    /// When the document says that it was filed or published.
    pub date: Option<NaiveDate>,
    /// When it says that it was last changed.
    pub changed: Option<NaiveDate>,
}

/// Why some bytes cannot be read, in words for a user or a model.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

/// Reads any supported format. The bytes decide which, since servers and file names are often
/// wrong.
pub fn read(bytes: &[u8], origin: Origin) -> Result<Reading, ReadError> {
    limits::check_size(bytes.len())?;
    let reading = read_unzipped(&unzipped(bytes)?, origin)?;
    if reading.text.trim().is_empty() {
        return Err(ReadError(
            "the document has no text; it may be empty, or drawn by scripts".into(),
        ));
    }
    Ok(reading)
}

fn read_unzipped(bytes: &[u8], origin: Origin) -> Result<Reading, ReadError> {
    if office::is_container(bytes) {
        return office::read(bytes);
    }
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]);
    if is_pdf(&head) {
        return pdf::read(bytes);
    }
    let text = match as_utf8(bytes) {
        Some(text) => text.into(),
        None => decode(bytes, declared_charset(origin.content_type, &head)),
    };
    if is_binary(head_of(&text, HEAD_BYTES)) {
        let formats = "HTML, PDF, Office files, text, SEC submissions, CSV and JSON can be read";
        return Err(ReadError(format!(
            "this is a binary file, such as an image or an archive; {formats}"
        )));
    }
    if sgml::is_submission(&text) {
        sgml::read(&text, origin)
    } else if markdown_file::is_declared(&text, origin) {
        markdown_file::read(&text)
    } else if let Some(reading) = data::read(&text, origin)? {
        Ok(reading)
    } else if xml::is_data(&text) {
        xml::read(&text, origin.url)
    } else if markdown_file::is_unmistakable(&text) {
        markdown_file::read(&text)
    } else if !html::is_markup(&text) {
        Ok(Reading {
            text: markdown::write(plain::blocks(&text, &mut Budget::default())?),
            ..Reading::default()
        })
    } else if web::is_page(&text) {
        web::read(&text, origin.url)
    } else {
        html::read(&text, origin.url, &mut Budget::default())
    }
}

/// The charset that a server names, or else the one that the document's `head` does.
fn declared_charset<'a>(content_type: Option<&'a str>, head: &'a str) -> Option<&'a str> {
    let charset = pattern!(r#"(?i-u)(?:charset|encoding)\s*=\s*["']?([\w-]+)"#);
    let found = content_type
        .and_then(|kind| charset.captures(kind))
        .or_else(|| charset.captures(head))?;
    Some(found.get(1)?.as_str())
}

/// What a gzip file holds, and any other bytes as they are.
pub fn unzipped(bytes: &[u8]) -> Result<Cow<'_, [u8]>, ReadError> {
    if !bytes.starts_with(&GZIP_SIGNATURE) {
        return Ok(bytes.into());
    }
    let mut plain = Vec::new();
    let mut decoder = flate2::read::MultiGzDecoder::new(bytes).take(limits::BYTES as u64 + 1);
    decoder
        .read_to_end(&mut plain)
        .map_err(|error| ReadError(format!("the gzip file is damaged: {error}")))?;
    limits::check_size(plain.len())?;
    Ok(plain.into())
}

/// Markup that only mentions the signature is no PDF.
fn is_pdf(head: &str) -> bool {
    head.find("%PDF-")
        .is_some_and(|at| at <= LATEST_PDF_START && !head[..at].contains('<'))
}

/// Whether over 2% of the bytes are control codes that text has no use for.
fn is_binary(head: &str) -> bool {
    let controls = head
        .bytes()
        .filter(|byte| matches!(byte, 0..=8 | 14..=25 | 28..=31))
        .count();
    controls > 2 && controls * 50 > head.len()
}

/// About the first `bytes` bytes of `text`.
fn head_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

#[cfg(test)]
mod tests;
