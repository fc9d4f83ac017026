//! CSV with any of the usual separators.

use super::{Line, MOST_TITLE_ROWS, Names, header_index};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// The separator that gives the widest header with a `key` column.
pub fn delimiter(text: &str, key: Names) -> u8 {
    let width = |delimiter: &u8| {
        let lines: Vec<Line> = rows(text, *delimiter)
            .take(MOST_TITLE_ROWS)
            .map(|(line, _)| line)
            .collect();
        let header = header_index(&lines, key);
        (
            header.is_some(),
            lines
                .get(header.unwrap_or(0))
                .map_or(0, |(_, cells)| cells.len()),
        )
    };
    DELIMITERS
        .into_iter()
        .rev()
        .max_by_key(width)
        .unwrap_or(b',')
}

pub fn lines(text: &str, delimiter: u8) -> Result<Vec<Line>, String> {
    let checked = rows(text, delimiter).map(|(line, source)| match has_broken_quote(source, delimiter) {
        true => Err(format!(
            "row {} opens a quote that does not close at the end of its cell. Close it, and double any quote inside the cell",
            line.0
        )),
        false => Ok(line),
    });
    checked.collect()
}

/// Each row, numbered as a spreadsheet shows it, with its source text.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (Line, &str)> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut record, mut number) = (csv::StringRecord::new(), 0);
    std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        reader.read_record(&mut record).ok().filter(|more| *more)?;
        let source = &text[start..reader.position().byte() as usize];
        let row = source.trim_start_matches('\n');
        number += 1 + source.len() - row.len();
        // Typed by hand, `a, "b, c"` has a space before its quote, which hides the quote from a CSV reader.
        let spaced = format!("{} \"", char::from(delimiter));
        let is_spaced = row.contains(&spaced) && record.iter().any(|cell| cell.starts_with(" \""));
        let retyped = is_spaced.then(|| row.replace(&spaced, &spaced.replace(' ', "")));
        let again = retyped.and_then(|row| rows_once(&row, delimiter));
        Some((
            (
                number,
                again
                    .as_ref()
                    .unwrap_or(&record)
                    .iter()
                    .map(str::to_owned)
                    .collect(),
            ),
            row,
        ))
    })
}

fn rows_once(row: &str, delimiter: u8) -> Option<csv::StringRecord> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .from_reader(row.as_bytes());
    reader
        .records()
        .next()?
        .ok()
        .filter(|_| !has_broken_quote(row, delimiter))
}

/// Whether a quoted cell never ends, or swallows later rows up to some other cell's quote.
fn has_broken_quote(row: &str, delimiter: u8) -> bool {
    let mut rest = row.as_bytes();
    loop {
        if let [b'"', inner @ ..] = rest {
            let mut end = 0;
            loop {
                let Some(found) = memchr::memchr(b'"', &inner[end..]) else {
                    return true;
                };
                end += found + 1;
                if inner.get(end) != Some(&b'"') {
                    break;
                }
                end += 1;
            }
            rest = &inner[end..];
            let next = rest.iter().find(|byte| **byte != b' ');
            if next.is_some_and(|next| ![delimiter, b'\n'].contains(next))
                && inner[..end].contains(&b'\n')
            {
                return true;
            }
        }
        match memchr::memchr(delimiter, rest) {
            Some(at) => rest = &rest[at + 1..],
            None => return false,
        }
    }
}
