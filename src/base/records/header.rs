//! Finds a table's header, and matches its titles to the names of columns.

use super::{Line, Names, tidy};
use crate::base::text::simplify;

/// How far down a header is looked for, under titles and notes.
pub const MOST_TITLE_ROWS: usize = 50;

/// Whether a header's `title` is `name`, ignoring a remark in brackets: `Severity (1-3)`.
pub fn is_named(title: &str, name: &str) -> bool {
    let plain = title.split_once('(').map_or(title, |(plain, _)| plain);
    plain.len() < 60 && simplify(plain) == simplify(name)
}

/// Whether a title is made of several of one column's names, as "Severity weight" and "Dealbreaker flag" are.
pub fn is_made_of(title: &str, names: Names) -> bool {
    let is_name = |word: &&str| names.iter().any(|name| is_named(word, name));
    let is_filler = |word: &&str| {
        ["flag", "text", "level", "description", "item"]
            .iter()
            .any(|it| is_named(word, it))
    };
    let words: Vec<&str> = title
        .split([' ', '_', '/', '\n'])
        .filter(|word| !word.is_empty())
        .collect();
    words.iter().any(is_name) && words.iter().all(|word| is_name(word) || is_filler(word))
}

/// Whether a line of text is a header of several columns, with one of `names` among them.
pub fn is_header(line: &str, names: Names) -> bool {
    let titles: Vec<&str> = line.split(['\t', ',', ';']).collect();
    titles.len() > 1
        && line.len() < 400
        && titles
            .iter()
            .any(|title| names.iter().any(|name| is_named(title, name)))
}

/// The fullest of the first rows that names `key`: a title such as "Questions" may name it too.
pub fn header_index(lines: &[Line], key: Names) -> Option<usize> {
    let names_key = |cells: &[String]| {
        cells
            .iter()
            .any(|cell| key.iter().any(|name| is_named(cell, name)))
    };
    let candidates = lines
        .iter()
        .take(MOST_TITLE_ROWS)
        .enumerate()
        .filter(|(_, (_, cells))| names_key(cells));
    let filled = |cells: &[String]| cells.iter().filter(|cell| !tidy(cell).is_empty()).count();
    candidates
        .min_by_key(|(_, (_, cells))| std::cmp::Reverse(filled(cells)))
        .map(|(index, _)| index)
}
