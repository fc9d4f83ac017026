//! Finds a table's header, and matches its titles to the names of columns.

use std::cmp::Reverse;

use super::{Names, NumberedRow, delimited, is_blank};
use crate::base::text::{nearest, pattern, simplify};

/// How far down a header is looked for, under titles and notes.
const MOST_TITLE_ROWS: usize = 50;
/// A cell of this many bytes is prose, not a column's title.
const TITLE_BYTES: usize = 60;
/// A line of this many bytes is prose, not a header.
const HEADER_BYTES: usize = 400;
/// Words that people add to a column's name without changing its meaning.
const FILLERS: Names = &["flag", "text", "level", "description", "item"];
/// In order of preference.
const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// Whether a header's `title` is `name`, ignoring a remark in brackets: `Severity (1-3)`.
pub fn is_named(title: &str, name: &str) -> bool {
    let plain = title.split_once('(').map_or(title, |(plain, _)| plain);
    plain.len() < TITLE_BYTES && simplify(plain) == simplify(name)
}

pub fn is_one_of(title: &str, names: Names) -> bool {
    names.iter().any(|name| is_named(title, name))
}

/// pandas calls a column that had no title "Unnamed: 0".
pub fn is_untitled(title: &str) -> bool {
    title.is_empty() || pattern!(r"^Unnamed: [0-9.]+$").is_match(title)
}

pub fn is_misspelling(title: &str, name: &str) -> bool {
    let title = simplify(title);
    let meant = simplify(name);
    // Two slips make another name of a phrase: "question date" and "question note".
    if name.contains(' ') && strsim::damerau_levenshtein(&title, &meant) > 1 {
        return false;
    }
    // A short name is near to too many other words.
    meant.len() > 4 && nearest(&title, [meant.as_str()]).is_some()
}

/// Whether a title is made of one column's names, as "Severity weight" and "Dealbreaker flag" are.
pub fn is_made_of(title: &str, names: Names) -> bool {
    let words = || {
        title
            .split([' ', '_', '/', '\n'])
            .filter(|word| !word.is_empty())
    };
    words().any(|word| is_one_of(word, names))
        && words().all(|word| is_one_of(word, names) || is_one_of(word, FILLERS))
}

/// Whether a line of text is a header of several columns, with one of `names` among them.
pub fn is_header(line: &str, names: Names) -> bool {
    let titles: Vec<&str> = line.split(['\t', ',', ';']).collect();
    titles.len() > 1
        && line.len() < HEADER_BYTES
        && titles.iter().any(|title| is_one_of(title, names))
}

/// The first of the widest rows near the top that name `key`. A title such as "Questions" may name
/// it too, and so may a cell below, such as the label "correct".
pub fn header_index(rows: &[NumberedRow], key: Names) -> Option<usize> {
    (0..rows.len().min(MOST_TITLE_ROWS))
        .filter(|&index| rows[index].cells.iter().any(|cell| is_one_of(cell, key)))
        .min_by_key(|&index| Reverse(width(&rows[index])))
}

/// A row that is mostly filled counts with its gaps, since a header may leave a column untitled.
fn width(row: &NumberedRow) -> usize {
    let filled = row.filled_cells();
    let is_filled = |cell: &String| !is_blank(cell);
    let end = row
        .cells
        .iter()
        .rposition(is_filled)
        .map_or(0, |last| last + 1);
    if filled * 2 > end { end } else { filled }
}

/// The separator that gives the widest header with a `key` column.
pub fn delimiter(text: &str, key: Names) -> u8 {
    let fit = |delimiter: &u8| {
        let rows: Vec<NumberedRow> = delimited::numbered_rows(text, *delimiter)
            .take(MOST_TITLE_ROWS)
            .collect();
        let header = header_index(&rows, key);
        let width = rows
            .get(header.unwrap_or(0))
            .map_or(0, |row| row.cells.len());
        Reverse((header.is_some(), width))
    };
    DELIMITERS.into_iter().min_by_key(fit).unwrap_or(b',')
}
