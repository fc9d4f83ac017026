//! What an agent is told of a document once it is stored.

use crate::base::text::{clip, counted};
use crate::data::document::Document;
use crate::store::Stored;

/// The title that a document states, or else its first heading.
pub fn title_of(stated: Option<&str>, document: &Document) -> Option<String> {
    let title = stated.or_else(|| document.first_heading())?;
    Some(clip(title, 160).into_owned())
}

/// Its title, date, length and outline, a line or more for each.
pub fn describe(stored: &Stored, document: &Document, outline: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(title) = &stored.title {
        lines.push(format!("Title: {title}"));
    }
    lines.push(match stored.date {
        Some(date) => format!("Date: {date}"),
        None => "Date: unknown".to_owned(),
    });
    let mut length = format!("Length: {} characters", stored.characters);
    if let Some(pages) = document.pages() {
        length += &format!(", {}", counted(pages, "page"));
    }
    lines.push(length);
    if !outline.is_empty() {
        lines.push(format!("Outline (character offset: heading):\n{outline}"));
    }
    lines
}
