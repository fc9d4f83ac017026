//! Plain text, including the fixed-width filings of EDGAR's early years.

use super::ReadError;
use super::block::{Block, push_clean};
use super::layout::{self, Line};
use super::table::{Cell, is_figure};
use crate::base::text::decode::unix_lines;
use crate::base::text::pattern;

/// Whether text has the few tags that EDGAR allows in plain-text filings.
pub fn is_tagged(text: &str) -> bool {
    pattern!(r"<(PAGE|C)>").is_match(text)
}

pub fn blocks(text: &str) -> Result<Vec<Block>, ReadError> {
    let text = unix_lines(text);
    let mut blocks = Vec::new();
    for page in pattern!(r"(?i)<PAGE>[ \t0-9]*|\x0c").split(&text) {
        if !blocks.is_empty() {
            blocks.push(Block::PageBreak);
        }
        // Where the filing says that a table starts or ends, no table runs across.
        for part in pattern!(r"(?i)</?TABLE>").split(page) {
            blocks.extend(layout::blocks(lines(part))?);
        }
    }
    Ok(blocks)
}

fn lines(text: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut spaced = true;
    for source in text.lines() {
        // Tags, rules and dot leaders become spaces, so that what follows keeps its position.
        let furniture = pattern!(
            r"(?i)</?(CAPTION|S|C|FN)>|\.{3,}|( \.){3,}|^[ \t]*([-=_]{3,}[ \t]*)+$|^- [-=\s]+$"
        );
        let blanked =
            furniture.replace_all(source, |found: &regex::Captures| " ".repeat(found[0].len()));
        let cells = cells(&blanked);
        if cells.is_empty() {
            spaced |= source.trim().is_empty();
        } else {
            lines.push(Line {
                cells,
                spaced: std::mem::take(&mut spaced),
                strong: false,
            });
        }
    }
    lines
}

/// The runs of a line. Two spaces separate cells, except in prose, where typists put them after a full stop.
fn cells(line: &str) -> Vec<Cell> {
    let mut cells: Vec<Cell> = Vec::new();
    let (mut column, mut read) = (0, 0);
    for word in pattern!(r"\S+").find_iter(line) {
        let step = |column: usize, space: char| {
            if space == '\t' {
                column / 8 * 8 + 8
            } else {
                column + 1
            }
        };
        let start = line[read..word.start()].chars().fold(column, step);
        let tabbed = line[read..word.start()].contains('\t');
        let gap = start - column;
        (column, read) = (start + word.as_str().chars().count(), word.end());
        let mut text = String::new();
        push_clean(&mut text, word.as_str());
        let starts_cell = |last: &Cell| {
            let after_figure =
                is_figure(&last.text) && (is_figure(&text) || text == "$") && last.text != "-";
            let in_prose =
                last.text.ends_with(['.', ':', ',']) || text.starts_with(char::is_lowercase);
            tabbed || gap > 2 || (gap == 2 && (is_figure(&text) || !in_prose)) || after_figure
        };
        match cells.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if !starts_cell(last) => {
                last.text.extend([" ", &text]);
                last.span.end = column;
            }
            _ => cells.push(Cell::new(start..column, text)),
        }
    }
    cells
}
