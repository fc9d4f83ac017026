//! CSV and JSON documents.

use super::table::Table;
use super::{Origin, ReadError, Reading, head_of, limits};
use crate::base::text::squeeze;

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

/// JSON with one record to a line, so that it splits into passages. Its numbers stay as they were written.
fn json(text: &str) -> Option<String> {
    if !text.trim_start().starts_with(['{', '['])
        || serde_json::from_str::<serde::de::IgnoredAny>(text).is_err()
    {
        return None;
    }
    let mut out = String::with_capacity(text.len());
    let (mut in_string, mut escaped) = (false, false);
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

fn table(text: &str, origin: Origin) -> Result<Option<String>, ReadError> {
    let path = origin.url.map_or("", |url| url.path()).to_lowercase();
    let declared = origin
        .content_type
        .is_some_and(|kind| kind.contains("csv") || kind.contains("tab-separated"))
        || path.ends_with(".csv")
        || path.ends_with(".tsv");
    let head = head_of(text, 8 << 10);
    if head.trim_start().starts_with('<') {
        return Ok(None);
    }
    let fits = |delimiter: &u8| {
        let widths: Vec<usize> = rows(head, *delimiter)
            .take(20)
            .map(|row| row.len())
            .collect();
        let whole = &widths[..widths
            .len()
            .saturating_sub(usize::from(head.len() < text.len()))];
        let widest = whole.iter().copied().max().unwrap_or(0);
        let even = whole.iter().filter(|width| **width == widest).count();
        // Undeclared, it must look like nothing else: prose has commas too, but a space after them.
        let sure = even == whole.len()
            && even > 2
            && !head.contains(&format!("{} ", char::from(*delimiter)));
        (widest > 1 && (declared || sure)).then_some((even, widest))
    };
    let Some(delimiter) = [b',', b';', b'\t']
        .into_iter()
        .filter(|d| fits(d).is_some())
        .max_by_key(fits)
    else {
        return Ok(None);
    };
    let mut rows: Vec<Vec<String>> = rows(text, delimiter).collect();
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    limits::check(width * rows.len(), limits::CELLS, "cells in a table")?;
    let mut out = String::new();
    let titles = rows
        .iter()
        .take_while(|row| row.iter().filter(|cell| !cell.is_empty()).count() == 1)
        .count();
    for title in rows.drain(..titles.min(rows.len() - 1)) {
        out.extend([title.concat().trim_start_matches(['#', '|', ' ']), "\n\n"]);
    }
    rows.iter_mut()
        .for_each(|row| row.resize(width, String::new()));
    Table {
        header: rows.remove(0),
        rows,
    }
    .write(&mut out);
    Ok(Some(out))
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Vec<String>> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let rows = reader
        .into_records()
        .flatten()
        .map(|record| record.iter().map(squeeze).collect::<Vec<_>>());
    rows.filter(|row| row.iter().any(|cell| !cell.is_empty()))
}
