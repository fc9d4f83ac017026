//! An HTML table as it is read: cells placed on a grid, then kept as a table or turned into prose.

use crate::base::text::pattern;
use crate::data::document::block::{BULLETS, Block, Paragraph};
use crate::data::document::table::{Cell, Geometry, Table, is_figure};
use crate::data::document::{ReadError, limits};

#[derive(Default)]
pub struct Grid {
    rows: Vec<Vec<Placed>>,
    /// What stands in the table but in no cell, such as its caption.
    loose: Vec<Block>,
    cell: Option<Placed>,
    in_row: bool,
    column: usize,
    /// For each column, the first row that no cell from above reaches into.
    free_from: Vec<usize>,
}

/// A cell. Empty ones, which are most, are not kept.
struct Placed {
    columns: std::ops::Range<usize>,
    rows: usize,
    blocks: Vec<Block>,
}

impl Grid {
    pub fn start_row(&mut self) -> Result<(), ReadError> {
        self.rows.push(Vec::new());
        (self.column, self.in_row) = (0, true);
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
        let (row, width, rows) = (self.rows.len() - 1, span(colspan), span(rowspan));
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
        self.cell = Some(Placed {
            columns,
            rows,
            blocks: Vec::new(),
        });
        Ok(())
    }

    pub fn end_cell(&mut self) {
        if let (Some(cell), Some(row)) = (
            self.cell.take().filter(|cell| !cell.blocks.is_empty()),
            self.rows.last_mut(),
        ) {
            row.push(cell);
        }
    }

    /// A cell that follows `</tr>` without a `<tr>` starts a row of its own.
    pub fn end_row(&mut self) {
        self.in_row = false;
    }

    pub fn push(&mut self, block: Block) {
        self.cell
            .as_mut()
            .map_or(&mut self.loose, |cell| &mut cell.blocks)
            .push(block);
    }

    pub fn finish(mut self) -> Result<Vec<Block>, ReadError> {
        let mut blocks = std::mem::take(&mut self.loose);
        if self.is_layout() {
            self.rows
                .into_iter()
                .for_each(|row| write_as_prose(row, &mut blocks));
        } else {
            let table = Table::arrange(self.into_cells()?, Geometry::Grid)?;
            // A table that only lines up a figure with its sign must not break the table round it.
            blocks.push(match (&table.header[..], &table.rows[..]) {
                ([heading], [row]) if heading.is_empty() => Block::prose(&row[0]),
                _ => Block::Table(table),
            });
        }
        Ok(blocks)
    }

    /// Whether the table only positions text on the page.
    fn is_layout(&self) -> bool {
        let rows = || self.rows.iter().filter(|row| !row.is_empty());
        let cells = || rows().flatten();
        let has_figures = || cells().any(|cell| cell.only_text().is_some_and(is_figure));
        cells()
            .flat_map(|cell| &cell.blocks)
            .any(|block| matches!(block, Block::Table(_)))
            || rows().all(|row| {
                is_list_item(row) || (row.len() == 1 && !row[0].only_text().is_some_and(is_figure))
            })
            || cells().count() == 1
            || (rows().count() == 1 && !has_figures())
    }

    fn into_cells(self) -> Result<Vec<Vec<Cell>>, ReadError> {
        let mut rows = Vec::new();
        let mut reaching: Vec<(usize, Cell)> = Vec::new();
        let mut repeated = 0;
        for (index, row) in self
            .rows
            .into_iter()
            .enumerate()
            .filter(|(_, row)| !row.is_empty())
        {
            reaching.retain(|(end, _)| *end > index);
            repeated += reaching
                .iter()
                .map(|(_, cell)| cell.text.len() + size_of::<Cell>())
                .sum::<usize>();
            limits::check(repeated, limits::BYTES, "bytes repeated by row spans")?;
            let mut cells: Vec<Cell> = reaching.iter().map(|(_, cell)| cell.clone()).collect();
            for placed in row {
                let cell = Cell::new(placed.columns, join(placed.blocks));
                // A label applies to every row that it spans; a figure would be counted twice.
                if placed.rows > 1
                    && cell.text.contains(char::is_alphabetic)
                    && !is_figure(&cell.text)
                {
                    reaching.push((
                        index.saturating_add(placed.rows),
                        Cell {
                            repeated: true,
                            ..cell.clone()
                        },
                    ));
                }
                cells.push(cell);
            }
            cells.sort_by_key(|cell| cell.span.start);
            rows.push(cells);
        }
        Ok(rows)
    }
}

impl Placed {
    fn only_text(&self) -> Option<&str> {
        match &self.blocks[..] {
            [Block::Paragraph(Paragraph { text, .. }) | Block::Heading(_, text)] => Some(text),
            _ => None,
        }
    }
}

fn span(attribute: Option<&str>) -> usize {
    let digits = attribute
        .unwrap_or("")
        .trim_start()
        .bytes()
        .take_while(u8::is_ascii_digit);
    digits
        .fold(0_usize, |span, digit| {
            span.saturating_mul(10)
                .saturating_add(usize::from(digit - b'0'))
        })
        .max(1)
}

/// A bullet, a footnote's mark or an item's number, beside its text.
fn is_list_item(row: &[Placed]) -> bool {
    let [marker, text] = row else { return false };
    let markers = pattern!(
        r"(?i-u)^(\(?([0-9]{1,2}|[a-z]|[ivx]{1,5})[.)]|[0-9]{1,2}(\.[0-9]+)+|(\[\^(?u-i:[^\]])+\])+|o|(item|note|part|section) [0-9ivx]+[a-z]?[0-9.:]*( ?(?u-i:[-–—]))?)$"
    );
    let is_symbol = |marker: &str| {
        (1..=3).contains(&marker.chars().count())
            && !marker.contains(|c: char| c.is_alphanumeric() || "_$€£¥".contains(c))
    };
    marker.only_text().is_some_and(|marker| {
        is_symbol(marker)
            || markers.is_match(marker)
            || marker.starts_with(BULLETS) && marker.len() < 5
    }) && !text.only_text().is_some_and(is_figure)
}

fn write_as_prose(row: Vec<Placed>, out: &mut Vec<Block>) {
    // Short cells side by side read as one line: `Item 1.` and `Business`.
    let one_line = is_list_item(&row)
        || row
            .iter()
            .all(|cell| cell.only_text().is_some_and(|text| text.len() < 100));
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
