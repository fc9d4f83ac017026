//! Financial tables: from cells with positions to one header row over aligned values.
//!
//! The positions are grid columns in HTML, characters in plain text and points in a PDF.

mod columns;
mod figures;
mod header;

use std::ops::Range;

use super::ReadError;
use super::limits::Budget;
use columns::Columns;
pub use figures::is_figure;

#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    pub span: Range<usize>,
    pub text: String,
    /// A copy of a cell that reaches down from a row above.
    pub repeated: bool,
}

impl Cell {
    pub fn new(span: Range<usize>, text: String) -> Self {
        Self {
            span: span.start..span.end.max(span.start + 1),
            text,
            repeated: false,
        }
    }
}

/// What a cell's span says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Geometry {
    /// Exactly which columns it covers.
    Grid,
    /// Only where its ink is: a heading may be narrower than the columns that it heads.
    Ink,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// Lays out rows of non-empty cells, each row from left to right.
    pub fn arrange(
        rows: Vec<Vec<Cell>>,
        geometry: Geometry,
        budget: &mut Budget,
    ) -> Result<Self, ReadError> {
        let mut header_rows: Vec<_> = rows
            .into_iter()
            .map(figures::merge_signs)
            .filter(|row| !row.is_empty())
            .collect();
        let body = header_rows.split_off(header::row_count(&header_rows));
        let columns = Columns::find(&header_rows, &body, geometry);
        budget.cells += columns.len() * (header_rows.len() + body.len());
        for cell in header_rows.iter().chain(&body).flatten() {
            budget.repeated_bytes += cell.text.len() * columns.under(cell).len();
        }
        budget.check()?;
        let header = header::join(&header_rows, &columns, geometry);
        let mut table = Self {
            header,
            rows: body.into_iter().map(|row| columns.place(row)).collect(),
        };
        table.merge_columns();
        Ok(table)
    }

    /// Joins neighbours that are one column in all but position, as indented labels are.
    fn merge_columns(&mut self) {
        for right in (1..self.header.len()).rev() {
            let left = right - 1;
            let holds_labels = |column: usize| !self.rows.iter().any(|row| is_figure(&row[column]));
            let same_header = self.header[left] == self.header[right]
                || (self.header[right].is_empty() && holds_labels(left) && holds_labels(right));
            let has_a_gap = |row: &Vec<String>| row[left].is_empty() || row[right].is_empty();
            if same_header && self.rows.iter().all(has_a_gap) {
                self.header.remove(right);
                for row in &mut self.rows {
                    let text = row.remove(right);
                    row[left].push_str(&text);
                }
            }
        }
    }

    pub fn write(&self, out: &mut String) {
        write_row(&self.header, out);
        out.push('\n');
        for _ in &self.header {
            out.push_str("|---");
        }
        out.push('|');
        for row in &self.rows {
            out.push('\n');
            write_row(row, out);
        }
    }
}

fn write_row(cells: &[String], out: &mut String) {
    for cell in cells {
        out.push('|');
        if cell.bytes().any(|byte| byte == b'|') {
            out.push_str(&cell.replace('|', "\\|"))
        } else {
            out.push_str(cell)
        }
        // A backslash must not escape the bar that follows.
        if cell.as_bytes().last() == Some(&b'\\') {
            out.push(' ');
        }
    }
    out.push('|');
}
