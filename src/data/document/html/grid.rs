//! An HTML table as it is read: cells placed on a grid, then kept as a table or turned into prose.

mod nested;

use super::markers::is_list_marker;
use crate::data::document::block::{Block, Paragraph};
use crate::data::document::limits::Budget;
use crate::data::document::table::{Cell, Geometry, Table, is_figure};
use crate::data::document::{ReadError, limits};

/// Cells side by side that are all shorter than this many bytes read as one line.
const SHORT_CELL: usize = 100;

#[derive(Default)]
pub struct Grid {
    rows: Vec<Vec<GridCell>>,
    /// What stands in the table but in no cell, such as its caption.
    loose: Vec<Block>,
    cell: Option<GridCell>,
    in_row: bool,
    column: usize,
    /// For each column, the first row that no cell from above reaches into.
    free_from: Vec<usize>,
}

/// A cell. Empty ones, which are most, are not kept.
struct GridCell {
    columns: std::ops::Range<usize>,
    rows: usize,
    blocks: Vec<Block>,
    /// The markup has a table in it, though that may have become prose.
    had_table: bool,
}

/// A label that spans rows, and is repeated in each.
struct SpanningLabel {
    cell: Cell,
    /// The first row that it does not reach.
    end_row: usize,
}

impl Grid {
    pub fn start_row(&mut self) -> Result<(), ReadError> {
        self.rows.push(Vec::new());
        self.column = 0;
        self.in_row = true;
        limits::check(
            self.rows.len() * self.free_from.len(),
            limits::CELLS,
            "cells in a table",
        )
    }

    pub fn start_cell(
        &mut self,
        colspan: Option<&str>,
        rowspan: Option<&str>,
    ) -> Result<(), ReadError> {
        if !self.in_row {
            self.start_row()?;
        }
        let row = self.rows.len() - 1;
        let width = span(colspan);
        let rows = span(rowspan);
        limits::check(width, limits::SPAN, "columns spanned by one cell")?;
        while self
            .free_from
            .get(self.column)
            .is_some_and(|free| *free > row)
        {
            self.column += 1;
        }
        let columns = self.column..self.column + width;
        limits::check(columns.end, limits::COLUMNS, "columns in a table")?;
        if rows > 1 {
            self.free_from
                .resize(self.free_from.len().max(columns.end), 0);
            self.free_from[columns.clone()].fill(row.saturating_add(rows));
        }
        self.column = columns.end;
        self.cell = Some(GridCell {
            columns,
            rows,
            blocks: Vec::new(),
            had_table: false,
        });
        Ok(())
    }

    pub fn end_cell(&mut self) {
        if let Some(cell) = self.cell.take()
            && !cell.blocks.is_empty()
            && let Some(row) = self.rows.last_mut()
        {
            row.push(cell);
        }
    }

    /// A cell that follows `</tr>` without a `<tr>` starts a row of its own.
    pub fn end_row(&mut self) {
        self.in_row = false;
    }

    pub fn end_inner_table(&mut self) {
        if let Some(cell) = &mut self.cell {
            cell.had_table = true;
        }
    }

    pub fn push(&mut self, block: Block) {
        match &mut self.cell {
            // Most cells hold one block, and a first `push` would make room for four.
            Some(cell) if cell.blocks.is_empty() => cell.blocks = vec![block],
            Some(cell) => cell.blocks.push(block),
            None => self.loose.push(block),
        }
    }

    pub fn finish(mut self, budget: &mut Budget) -> Result<Vec<Block>, ReadError> {
        let mut blocks = std::mem::take(&mut self.loose);
        let mut below = Vec::new();
        let has_inner_tables = self.rows.iter().flatten().any(|cell| cell.had_table);
        if has_inner_tables && nested::holds_data(&self.rows) {
            below = nested::take_out(&mut self.rows, &mut blocks);
        }
        if self.is_layout() {
            for row in self.rows {
                write_as_prose(row, &mut blocks);
            }
        } else {
            let table = Table::arrange(self.into_cells()?, Geometry::Grid, budget)?;
            // A table that only lines up a figure with its sign must not break the table round it.
            blocks.push(match (&table.header[..], &table.rows[..]) {
                ([heading], [row]) if heading.is_empty() => Block::prose(&row[0]),
                _ => Block::Table(table),
            });
        }
        blocks.extend(below);
        Ok(blocks)
    }

    /// Whether the table only positions text on the page.
    fn is_layout(&self) -> bool {
        let rows = || self.rows.iter().filter(|row| !row.is_empty());
        let cells = || rows().flatten();
        let is_prose =
            |row: &[GridCell]| is_list_item(row) || (row.len() == 1 && !row[0].is_figure());
        cells().any(GridCell::holds_table)
            || rows().all(|row| is_prose(row))
            || cells().count() == 1
            || (rows().count() == 1 && !cells().any(GridCell::is_figure))
    }

    fn into_cells(self) -> Result<Vec<Vec<Cell>>, ReadError> {
        let mut rows = Vec::new();
        let mut spanning: Vec<SpanningLabel> = Vec::new();
        let mut repeated_bytes = 0;
        for (index, row) in self.rows.into_iter().enumerate() {
            if row.is_empty() {
                continue;
            }
            spanning.retain(|label| label.end_row > index);
            for label in &spanning {
                repeated_bytes += label.cell.text.len() + size_of::<Cell>();
            }
            limits::check(repeated_bytes, limits::BYTES, "bytes repeated by row spans")?;
            let mut cells: Vec<Cell> = spanning.iter().map(|label| label.cell.clone()).collect();
            for placed in row {
                let cell = Cell::new(placed.columns, join(placed.blocks));
                // A label applies to every row that it spans; a figure would be counted twice.
                if placed.rows > 1
                    && cell.text.contains(char::is_alphabetic)
                    && !is_figure(&cell.text)
                {
                    spanning.push(SpanningLabel {
                        cell: Cell {
                            repeated: true,
                            ..cell.clone()
                        },
                        end_row: index.saturating_add(placed.rows),
                    });
                }
                cells.push(cell);
            }
            cells.sort_by_key(|cell| cell.span.start);
            rows.push(cells);
        }
        Ok(rows)
    }
}

impl GridCell {
    fn is_figure(&self) -> bool {
        self.only_text().is_some_and(is_figure)
    }

    fn holds_table(&self) -> bool {
        self.blocks
            .iter()
            .any(|block| matches!(block, Block::Table(_)))
    }

    fn only_text(&self) -> Option<&str> {
        match &self.blocks[..] {
            [Block::Paragraph(Paragraph { text, .. }) | Block::Heading(_, text)] => Some(text),
            _ => None,
        }
    }
}

/// The number that a `colspan` or `rowspan` starts with, and at least 1.
#[inline]
fn span(attribute: Option<&str>) -> usize {
    let text = match attribute.map(|text| (text, text.as_bytes())) {
        None => return 1,
        Some((_, [digit @ b'1'..=b'9'])) => return usize::from(digit - b'0'),
        Some((text, _)) => text.trim_start(),
    };
    let mut span = 0_usize;
    for digit in text.bytes().take_while(u8::is_ascii_digit) {
        let digit = usize::from(digit - b'0');
        span = span.saturating_mul(10).saturating_add(digit);
    }
    span.max(1)
}

/// A bullet, a footnote's mark or an item's number, beside its text.
fn is_list_item(row: &[GridCell]) -> bool {
    let [marker, text] = row else { return false };
    marker.only_text().is_some_and(is_list_marker) && !text.is_figure()
}

fn write_as_prose(row: Vec<GridCell>, out: &mut Vec<Block>) {
    // Short cells side by side read as one line: `Item 1.` and `Business`.
    let one_line = is_list_item(&row)
        || row
            .iter()
            .all(|cell| cell.only_text().is_some_and(|text| text.len() < SHORT_CELL));
    let start = out.len();
    for cell in row {
        let mut blocks = cell.blocks.into_iter();
        match (out[start..].last_mut(), blocks.next()) {
            (Some(Block::Paragraph(line)), Some(Block::Paragraph(next))) if one_line => {
                line.text.extend([" ", &next.text]);
                line.strong = next.strong;
            }
            (_, first) => out.extend(first),
        }
        out.extend(blocks);
    }
}

fn join(blocks: Vec<Block>) -> String {
    let texts = blocks.into_iter().filter_map(|block| match block {
        Block::Paragraph(Paragraph { text, .. }) | Block::Heading(_, text) => Some(text),
        Block::Table(_) | Block::PageBreak | Block::Page(_) => None,
    });
    texts
        .reduce(|all, next| all + " " + &next)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn list_markers_are_told_from_content() {
        for marker in [
            "•",
            "**",
            "1.",
            "(a)",
            "iv)",
            "10.2",
            "[^1][^b]",
            "o",
            "Item 1A.",
            "Note 3 —",
        ] {
            assert!(is_list_marker(marker), "{marker}");
        }
        for content in [
            "$",
            "12",
            "2024.",
            "100.5",
            "(100)",
            "[^1] Sales",
            "Part of",
            "Sales",
            "Item 1A. Risk Factors",
        ] {
            assert!(!is_list_marker(content), "{content}");
        }
    }
}
