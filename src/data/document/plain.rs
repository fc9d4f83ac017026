//! Plain text, including the fixed-width filings of EDGAR's early years.

use std::borrow::Cow;

use super::ReadError;
use super::block::{Block, push_clean};
use super::layout;
use super::limits::Budget;
use super::printed_line::PrintedLine;
use super::table::{Cell, is_figure};
use crate::base::text::decode::unix_lines;
use crate::base::text::pattern;

const TAB_WIDTH: usize = 8;

/// Whether text has the few tags that EDGAR allows in plain-text filings.
pub fn is_tagged(text: &str) -> bool {
    pattern!(r"<(PAGE|C)>").is_match(text)
}

pub fn blocks(text: &str, budget: &mut Budget) -> Result<Vec<Block>, ReadError> {
    let text = unix_lines(text);
    let mut blocks = Vec::new();
    for page in pattern!(r"(?i)<PAGE>[ \t0-9]*|\x0c").split(&text) {
        if !blocks.is_empty() {
            budget.parts += 1;
            budget.check()?;
            blocks.push(Block::PageBreak);
        }
        // Where the filing says that a table starts or ends, no table runs across.
        for part in pattern!(r"(?i)</?TABLE>").split(page) {
            blocks.extend(layout::blocks(lines(part, budget)?, budget)?);
        }
    }
    Ok(blocks)
}

fn lines(text: &str, budget: &mut Budget) -> Result<Vec<PrintedLine>, ReadError> {
    let mut lines = Vec::new();
    let mut spaced = true;
    for source in text.lines() {
        let cells = cells(&blank_out_decoration(source), budget)?;
        if cells.is_empty() {
            spaced |= source.trim().is_empty();
        } else {
            lines.push(PrintedLine {
                cells,
                spaced: std::mem::take(&mut spaced),
                strong: false,
            });
        }
    }
    Ok(lines)
}

/// Turns tags, rules and dot leaders into spaces, so that what follows keeps its position.
fn blank_out_decoration(line: &str) -> Cow<'_, str> {
    let decoration = pattern!(
        r"(?ix)
          </? (CAPTION | S | C | FN) >
        | \.{3,} | (\x20\.){3,}                     # dot leaders
        | ^ [\x20\t]* ([-=_]{3,} [\x20\t]*)+ $      # a line of rules
        | ^ -\x20 [-=\s]+ $                         # a rule that EDGAR has escaped with a dash
        "
    );
    decoration.replace_all(line, |found: &regex::Captures| " ".repeat(found[0].len()))
}

/// The runs of text on a line, each with the columns that it takes up.
fn cells(line: &str, budget: &mut Budget) -> Result<Vec<Cell>, ReadError> {
    let mut cells: Vec<Cell> = Vec::new();
    let mut column = 0;
    let mut bytes_read = 0;
    for word in pattern!(r"\S+").find_iter(line) {
        let space = &line[bytes_read..word.start()];
        let start = space.chars().fold(column, column_after);
        let gap = start - column;
        column = start + word.as_str().chars().count();
        bytes_read = word.end();
        let mut text = String::new();
        push_clean(&mut text, word.as_str());
        match cells.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if !space.contains('\t') && !starts_cell(&last.text, gap, &text) => {
                last.text.extend([" ", &text]);
                last.span.end = column;
            }
            _ => {
                budget.parts += 1;
                budget.check()?;
                cells.push(Cell::new(start..column, text));
            }
        }
    }
    Ok(cells)
}

fn column_after(column: usize, space: char) -> usize {
    match space {
        '\t' => (column / TAB_WIDTH + 1) * TAB_WIDTH,
        _ => column + 1,
    }
}

/// Two spaces separate cells, except in prose, where typists put them after a full stop.
fn starts_cell(before: &str, gap: usize, word: &str) -> bool {
    let is_next_figure = is_figure(before) && (is_figure(word) || word == "$") && before != "-";
    let in_prose = before.ends_with(['.', ':', ',']) || word.starts_with(char::is_lowercase);
    gap > 2 || (gap == 2 && (is_figure(word) || !in_prose)) || is_next_figure
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoration_becomes_spaces() {
        for (line, expected) in [
            ("<S> 1", "    1"),
            ("Sales.... 5", "Sales     5"),
            ("Sales . . . 5", "Sales       5"),
            (" --- ===", "        "),
            ("- --", "    "),
            ("Other --- 5", "Other --- 5"),
        ] {
            assert_eq!(blank_out_decoration(line), expected);
        }
    }
}
