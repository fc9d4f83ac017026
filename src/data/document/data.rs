//! CSV and JSON documents.

use super::table::Table;
use super::{Origin, ReadError, Reading, head_of, limits};
use crate::base::records::delimited;
use crate::base::text::{pattern, squeeze};

/// How much of a text is looked at to tell whether it is a table.
const SAMPLE_BYTES: usize = 8 << 10;
const SAMPLE_ROWS: usize = 20;

/// Reads `text` if it is JSON or CSV.
pub fn read(text: &str, origin: Origin) -> Result<Option<Reading>, ReadError> {
    let text = match json(text) {
        Some(text) => Some(text),
        None => table(text, origin)?,
    };
    Ok(text.map(|text| Reading {
        text,
        ..Reading::default()
    }))
}

/// JSON with one record to a line, so that it splits into passages. Its numbers stay as written.
fn json(text: &str) -> Option<String> {
    if !text.trim_start().starts_with(['{', '['])
        || serde_json::from_str::<serde::de::IgnoredAny>(text).is_err()
    {
        return None;
    }
    let mut out = String::with_capacity(text.len());
    let mut in_string = false;
    let mut escaped = false;
    for character in text.chars() {
        if in_string {
            in_string = escaped || character != '"';
            escaped = !escaped && character == '\\';
        } else if character.is_whitespace() {
            continue;
        } else if character == ',' && out.ends_with(['}', ']']) {
            out.push_str(",\n");
            continue;
        } else {
            in_string = character == '"';
        }
        out.push(character);
    }
    Some(out)
}

/// Delimited text as a Markdown table, under any titles that it has.
fn table(text: &str, origin: Origin) -> Result<Option<String>, ReadError> {
    let Some(delimiter) = delimiter(text, is_declared_table(origin)) else {
        return Ok(None);
    };
    limits::check_delimited(text, delimiter)?;
    let mut rows: Vec<Vec<String>> = rows(text, delimiter).collect();
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    limits::check(width * rows.len(), limits::CELLS, "cells in a table")?;
    let mut out = String::new();
    let titles = rows.iter().take_while(|row| is_title(row)).count();
    for title in rows.drain(..titles.min(rows.len() - 1)) {
        out.push_str(title.concat().trim_start_matches(['#', '|', ' ']));
        out.push_str("\n\n");
    }
    for row in &mut rows {
        row.resize(width, String::new());
    }
    let header = rows.remove(0);
    Table { header, rows }.write(&mut out);
    Ok(Some(out))
}

fn is_declared_table(origin: Origin) -> bool {
    let path = origin.url.map_or("", |url| url.path()).to_lowercase();
    let content_type = origin.content_type.unwrap_or("");
    content_type.contains("csv")
        || content_type.contains("tab-separated")
        || path.ends_with(".csv")
        || path.ends_with(".tsv")
}

fn is_title(row: &[String]) -> bool {
    row.iter().filter(|cell| !cell.is_empty()).count() == 1
}

/// The separator that fits `text` best, if it is a table.
fn delimiter(text: &str, is_declared: bool) -> Option<u8> {
    if head_of(text, SAMPLE_BYTES).trim_start().starts_with('<') {
        return None;
    }
    let fits = [b',', b';', b'\t'].map(|delimiter| Fit::of(text, delimiter));
    let best = fits
        .into_iter()
        .filter(|fit| fit.width > 1 && (is_declared || fit.is_unmistakable))
        .max_by_key(|fit| (fit.full_rows, fit.width))?;
    Some(best.delimiter)
}

/// How well a separator splits the first rows of a text.
struct Fit {
    delimiter: u8,
    /// The cells of the widest row.
    width: usize,
    /// How many rows are that wide.
    full_rows: usize,
    /// It looks like nothing but a table. Prose has commas too, but a space after them.
    is_unmistakable: bool,
}

impl Fit {
    fn of(text: &str, delimiter: u8) -> Self {
        let head = head_of(text, SAMPLE_BYTES);
        let mut widths: Vec<usize> = rows(head, delimiter)
            .take(SAMPLE_ROWS)
            .map(|row| row.len())
            .collect();
        if head.len() < text.len() {
            // The last row may be cut short.
            widths.pop();
        }
        let width = widths.iter().copied().max().unwrap_or(0);
        let full_rows = widths.iter().filter(|cells| **cells == width).count();
        let is_unmistakable = full_rows == widths.len()
            && full_rows > 2
            && !head.contains(&format!("{} ", char::from(delimiter)))
            && !(delimiter == b',' && only_groups_thousands(head));
        Self {
            delimiter,
            width,
            full_rows,
            is_unmistakable,
        }
    }
}

/// Whether every comma of the first line stands inside a figure, as in `Costs were 7,342 million`.
fn only_groups_thousands(text: &str) -> bool {
    let line = text.trim_start().lines().next().unwrap_or("");
    let figure = pattern!(r"(^|[ $€£(])[0-9]{1,3}(,[0-9]{3})+([^0-9,]|$)");
    !figure.replace_all(line, "").contains(',')
}

/// The rows that hold something, with each cell on one line.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Vec<String>> {
    delimited::rows(text, delimiter)
        .map(|row| row.iter().map(squeeze).collect::<Vec<_>>())
        .filter(|row| row.iter().any(|cell| !cell.is_empty()))
}
