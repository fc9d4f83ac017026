//! One reader for users' tabular files: CSV, TSV, spreadsheets, JSON Lines, JSON and parquet, as people really save them.

mod delimited;
mod header;
mod json;
mod parquet;
mod values;
mod workbook;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::base::error::InputError;
use crate::base::text::decode::{decode, read_file, unix_lines};
use crate::base::text::{nearest, simplify};
pub use header::is_header;
use header::{MOST_TITLE_ROWS, header_index, is_made_of, is_named};
pub use json::is_json;
use json::json;
pub use values::{Decimal, flag, number};
pub use workbook::is_workbook;
use workbook::worksheet;

/// A column's accepted names, in order of preference. Case, spaces and punctuation do not matter.
pub type Names = &'static [&'static str];

/// A row as it stands in the file, with its number there.
type Line = (usize, Vec<String>);

pub struct Records {
    path: PathBuf,
    header: Vec<String>,
    rows: Vec<Line>,
    /// What the file's rows are called in messages.
    unit: &'static str,
    /// Semicolons separate the cells, as they do where the comma is the decimal mark.
    pub uses_semicolons: bool,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    records: &'a Records,
    pub number: usize,
    cells: &'a [String],
}

impl Records {
    /// Reads the table whose header has a column named one of `key`.
    pub fn read(path: &Path, key: Names) -> Result<Self, InputError> {
        Self::parse(path, &read_file(path)?, key)
    }

    pub fn parse(path: &Path, bytes: &[u8], key: Names) -> Result<Self, InputError> {
        let fail = |cause: String| InputError::in_file(path, cause);
        let (mut unit, mut uses_semicolons) = ("row", false);
        let mut lines = if bytes.starts_with(b"PAR1") {
            parquet::lines(bytes)
                .and_then(|lines| json(&lines))
                .map_err(fail)?
        } else if is_workbook(bytes) {
            worksheet(bytes, key).map_err(fail)?
        } else {
            let text = decode(bytes, None);
            let text = unix_lines(&text);
            if is_json(&text) {
                unit = if text.trim_start().starts_with('[') {
                    "item"
                } else {
                    "line"
                };
                json(&text).map_err(fail)?
            } else {
                let delimiter = delimited::delimiter(&text, key);
                uses_semicolons = delimiter == b';';
                delimited::lines(&text, delimiter).map_err(fail)?
            }
        };
        lines.retain(|(_, cells)| cells.iter().any(|cell| !tidy(cell).is_empty()));
        if lines.is_empty() {
            return Err(fail("the file is empty".into()));
        }
        let Some(at) = header_index(&lines, key) else {
            let found = crate::base::text::clip(&lines[0].1.join(", "), 120).into_owned();
            return Err(fail(format!(
                "no \"{}\" column was found; the first row has: {found}. Add or rename it",
                key[0]
            )));
        };
        let mut rows = lines.split_off(at + 1);
        let header: Vec<String> = lines[at]
            .1
            .iter()
            .map(|title| tidy(title).to_owned())
            .collect();
        // Files that were pasted together repeat their header.
        rows.retain(|(_, cells)| !cells.iter().map(|cell| tidy(cell)).eq(&header));
        let records = Self {
            path: path.to_owned(),
            header,
            rows,
            unit,
            uses_semicolons,
        };
        records.check_widths()?;
        Ok(records)
    }

    fn check_widths(&self) -> Result<(), InputError> {
        let overflows = |row: &Row| {
            row.cells
                .iter()
                .skip(self.header.len())
                .any(|cell| !tidy(cell).is_empty())
        };
        match self.rows().find(overflows) {
            Some(row) => {
                Err(row.error("it has more cells than the header. Put quotes round a cell that holds the separator"))
            }
            None => Ok(()),
        }
    }

    /// The column with the first of `names` that the file has.
    pub fn column(&self, names: Names) -> Result<Option<usize>, InputError> {
        for name in names {
            let mut found =
                (0..self.header.len()).filter(|index| is_named(&self.header[*index], name));
            match (found.next(), found.next()) {
                (Some(first), Some(_)) => {
                    return Err(self.error(format!(
                        "two columns are called \"{}\". Rename one",
                        self.header[first]
                    )));
                }
                (Some(only), None) => return Ok(Some(only)),
                _ => {}
            }
        }
        Ok(None)
    }

    pub fn required(&self, names: Names) -> Result<usize, InputError> {
        let missing = || {
            self.error(format!(
                "no \"{}\" column was found among: {}. Add or rename it",
                names[0],
                self.header.join(", ")
            ))
        };
        self.column(names)?.ok_or_else(missing)
    }

    /// Like `column`, for a table whose columns people name freely.
    pub fn column_like(&self, names: Names) -> Result<Option<usize>, InputError> {
        Ok(self.column(names)?.or_else(|| {
            self.header
                .iter()
                .position(|title| is_made_of(title, names))
        }))
    }

    /// The titles of the columns that hold something and are not among `used`.
    pub fn unused(&self, used: &[Option<usize>]) -> Vec<&str> {
        let is_unused =
            |column: &usize| !used.contains(&Some(*column)) && self.cells(*column).next().is_some();
        (0..self.header.len())
            .filter(is_unused)
            .map(|column| self.header[column].as_str())
            .collect()
    }

    /// Refuses a column that is nearly one of `known`: ignoring a misspelt one would change results silently.
    pub fn refuse_misspellings(&self, known: &[Names]) -> Result<(), InputError> {
        let is_known = |title: &String| {
            known
                .iter()
                .copied()
                .flatten()
                .any(|name| is_named(title, name))
        };
        let absent = known
            .iter()
            .filter(|names| matches!(self.column(names), Ok(None)));
        let absent: Vec<String> = absent
            .flat_map(|names| names.iter().map(|name| simplify(name)))
            .collect();
        for title in self.header.iter().filter(|title| !is_known(title)) {
            if let Some(meant) = nearest(
                &simplify(title),
                absent
                    .iter()
                    .map(String::as_str)
                    .filter(|name| name.len() > 4),
            ) {
                return Err(self.error(format!(
                    "the column \"{title}\" looks like \"{meant}\" misspelt. Rename it"
                )));
            }
        }
        Ok(())
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows.iter().map(|(number, cells)| Row {
            records: self,
            number: *number,
            cells,
        })
    }

    /// The header, then each row.
    pub fn to_rows(&self) -> Vec<Vec<String>> {
        std::iter::once(self.header.clone())
            .chain(self.rows.iter().map(|(_, cells)| cells.clone()))
            .collect()
    }

    /// A column's cells, from top to bottom.
    pub fn cells(&self, column: impl Into<Option<usize>> + Copy) -> impl Iterator<Item = &str> {
        self.rows().filter_map(move |row| row.get(column))
    }

    pub fn error(&self, cause: impl Display) -> InputError {
        InputError::in_file(&self.path, cause)
    }
}

impl<'a> Row<'a> {
    /// The cell's text, unless the column is absent or the cell is empty.
    pub fn get(&self, column: impl Into<Option<usize>>) -> Option<&'a str> {
        Some(tidy(self.exact(column))).filter(|cell| !cell.is_empty())
    }

    /// The cell with any space round it, for prompts and replies, where that matters.
    pub fn exact(&self, column: impl Into<Option<usize>>) -> &'a str {
        column
            .into()
            .and_then(|column| self.cells.get(column))
            .map_or("", String::as_str)
    }

    /// The cell, read by `parse`, whose error is told with the row and the column.
    pub fn read<T>(
        &self,
        column: impl Into<Option<usize>>,
        parse: impl FnOnce(&'a str) -> Result<T, String>,
    ) -> Result<Option<T>, InputError> {
        let Some(column) = column.into() else {
            return Ok(None);
        };
        let failed = |cause| {
            self.error(format!(
                "in the column \"{}\", {cause}",
                self.records.header[column]
            ))
        };
        self.get(column).map(parse).transpose().map_err(failed)
    }

    /// Whether only the first cell has text, as in a note under a table.
    pub fn is_lone_cell(&self) -> bool {
        self.cells.iter().skip(1).all(|cell| tidy(cell).is_empty())
    }

    pub fn error(&self, cause: impl Display) -> InputError {
        InputError(format!(
            "{}, {} {}: {cause}",
            self.records.path.display(),
            self.records.unit,
            self.number
        ))
    }
}

fn tidy(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}
