//! One reader for users' tabular files, as people really save them: CSV, TSV, spreadsheets, JSON
//! Lines, JSON and parquet.

pub mod delimited;
mod header;
mod json;
mod parquet;
mod values;
mod workbook;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::base::error::InputError;
use crate::base::text::clip;
use crate::base::text::decode::{decode_file, read_file, unix_lines};
use header::{header_index, is_made_of, is_misspelling, is_untitled};
pub use header::{is_header, is_named, is_one_of};
pub use json::is_json;
pub use parquet::is_parquet;
pub use values::{Decimal, flag, number};
pub use workbook::is_workbook;

/// A workbook or a parquet file may unpack to this much.
const MOST_UNPACKED_BYTES: usize = 256 << 20;

/// A column's accepted names, in order of preference. Case, spaces and punctuation do not matter.
pub type Names = &'static [&'static str];

/// A row as it stands in the file.
pub struct NumberedRow {
    /// As a spreadsheet or an editor shows it.
    number: usize,
    cells: Vec<String>,
}

impl NumberedRow {
    fn filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !is_blank(cell)).count()
    }
}

/// A table: its header, and the rows under it that hold something.
pub struct Records {
    path: PathBuf,
    header: Vec<String>,
    rows: Vec<NumberedRow>,
    /// What the file's rows are called in messages.
    unit: &'static str,
    /// Semicolons separate the cells, as they do where the comma is the decimal mark.
    pub uses_semicolons: bool,
}

/// A row of [`Records`], whose errors name the file and the row.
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

    /// Like `read`, for a file whose `bytes` are at hand.
    pub fn parse(path: &Path, bytes: &[u8], key: Names) -> Result<Self, InputError> {
        Self::without_header(path, bytes, key)?.with_header(key)
    }

    /// Like `read`, for a table whose header may have been sorted in among its rows. Any titles
    /// above it are then rows too.
    pub fn read_sorted(path: &Path, key: Names) -> Result<Self, InputError> {
        let mut records = Self::without_header(path, &read_file(path)?, key)?;
        let is_header = |row: &NumberedRow| {
            row.filled_cells() > 1 && row.cells.iter().any(|cell| is_one_of(cell, key))
        };
        if let Some(index) = records.rows.iter().position(is_header) {
            records.rows[..=index].rotate_right(1);
        }
        records.with_header(key)
    }

    fn without_header(path: &Path, bytes: &[u8], key: Names) -> Result<Self, InputError> {
        let mut records = Self {
            path: path.to_owned(),
            header: Vec::new(),
            rows: Vec::new(),
            unit: "row",
            uses_semicolons: false,
        };
        records
            .read_rows(bytes, key)
            .map_err(|cause| records.error(cause))?;
        Ok(records)
    }

    fn with_header(mut self, key: Names) -> Result<Self, InputError> {
        self.take_header(key)?;
        self.drop_index_columns();
        self.check_widths()?;
        Ok(self)
    }

    /// Reads every row, in whichever format the bytes show.
    fn read_rows(&mut self, bytes: &[u8], key: Names) -> Result<(), String> {
        if is_parquet(bytes) {
            self.rows = json::rows(&parquet::to_json_lines(bytes)?)?;
            return Ok(());
        }
        if is_workbook(bytes) {
            self.rows = workbook::rows(bytes, key)?;
            return Ok(());
        }
        let text = decode_file(&self.path, bytes);
        let text = unix_lines(&text);
        if text.contains('\0') {
            return Err("it is not text in a known encoding. Save it as UTF-8".into());
        }
        if is_json(&text) {
            let is_list = text.trim_start().starts_with('[');
            self.unit = if is_list { "item" } else { "line" };
            self.rows = json::rows(&text)?;
        } else {
            let delimiter = header::delimiter(&text, key);
            self.uses_semicolons = delimiter == b';';
            self.rows = delimited::checked_rows(&text, delimiter)?;
        }
        Ok(())
    }

    /// Takes the header out of the rows, and drops the titles above it and all empty rows.
    fn take_header(&mut self, key: Names) -> Result<(), InputError> {
        self.rows
            .retain(|row| !row.cells.iter().all(|cell| is_blank(cell)));
        let Some(first) = self.rows.first() else {
            return Err(self.error("the file is empty"));
        };
        let Some(index) = header_index(&self.rows, key) else {
            return Err(self.error(format!(
                "no \"{}\" column was found; the first row has: {}. Add or rename it",
                key[0],
                clip(&first.cells.join(", "), 120)
            )));
        };
        let titles = &self.rows[index].cells;
        self.header = titles.iter().map(|title| tidy(title).to_owned()).collect();
        self.rows.drain(..=index);
        // Files that were pasted together repeat their header.
        self.rows
            .retain(|row| !row.cells.iter().map(|cell| tidy(cell)).eq(&self.header));
        Ok(())
    }

    /// pandas and R write each row's number first, under no title. A file that pandas has read and
    /// written again has two such columns.
    fn drop_index_columns(&mut self) {
        let is_index = |column: &usize| {
            is_untitled(&self.header[*column])
                && self.cells(*column).all(|cell| cell.parse::<u64>().is_ok())
        };
        let count = (0..self.header.len()).take_while(is_index).count();
        self.header.drain(..count);
        for row in &mut self.rows {
            row.cells.drain(..count.min(row.cells.len()));
        }
        self.rows.retain(|row| row.filled_cells() > 0);
    }

    fn check_widths(&self) -> Result<(), InputError> {
        for row in self.rows() {
            let mut beyond_header = row.cells.iter().skip(self.header.len());
            if beyond_header.any(|cell| !is_blank(cell)) {
                return Err(row.error(
                    "it has more cells than the header. \
                     Put quotes round a cell that holds the separator",
                ));
            }
        }
        Ok(())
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

    pub fn has(&self, name: &str) -> bool {
        self.header.iter().any(|title| is_named(title, name))
    }

    /// Like `column`, for one that the file must have.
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
        self.unused_columns(used)
            .map(|column| self.header[column].as_str())
            .collect()
    }

    /// The positions of those columns, less any that has no title or is one of `except`.
    pub fn extra_columns(&self, used: &[Option<usize>], except: Names) -> Vec<usize> {
        let is_wanted = |title: &str| !is_untitled(title) && !is_one_of(title, except);
        self.unused_columns(used)
            .filter(|column| is_wanted(&self.header[*column]))
            .collect()
    }

    fn unused_columns(&self, used: &[Option<usize>]) -> impl Iterator<Item = usize> {
        (0..self.header.len()).filter(move |column| {
            !used.contains(&Some(*column)) && self.cells(*column).next().is_some()
        })
    }

    /// Names each column that holds something and is neither `used` nor `expected` to be left, since
    /// it may be one that matters under a name that we do not know.
    pub fn warn_of_unused(&self, used: &[Option<usize>], expected: Names, advice: &str) {
        let mut names = Vec::new();
        for title in self.unused(used) {
            if title.is_empty() {
                names.push("one without a title".into());
            } else if !is_one_of(title, expected) {
                names.push(clip(title, 60));
            }
        }
        if !names.is_empty() {
            let names = names.join(", ");
            let warning = self.error(format!("these columns are not used: {names}. {advice}"));
            tracing::warn!("{warning}");
        }
    }

    /// Refuses a column that is nearly one of `known`: to ignore it would change results silently.
    pub fn refuse_misspellings(&self, known: &[Names]) -> Result<(), InputError> {
        let mut absent: Vec<&str> = Vec::new();
        for names in known {
            if matches!(self.column(names), Ok(None)) {
                absent.extend(*names);
            }
        }
        for title in &self.header {
            if known.iter().any(|names| is_one_of(title, names)) {
                continue;
            }
            if let Some(meant) = absent.iter().find(|name| is_misspelling(title, name)) {
                return Err(self.error(format!(
                    "the column \"{title}\" looks like \"{meant}\" misspelt. Rename it"
                )));
            }
        }
        Ok(())
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows.iter().map(|row| Row {
            records: self,
            number: row.number,
            cells: &row.cells,
        })
    }

    /// The header, then each row.
    pub fn to_rows(&self) -> Vec<Vec<String>> {
        std::iter::once(self.header.clone())
            .chain(self.rows.iter().map(|row| row.cells.clone()))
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

    pub fn title(&self, column: usize) -> &'a str {
        &self.records.header[column]
    }

    /// Whether only the first cell has text, as in a note under a table.
    pub fn is_lone_cell(&self) -> bool {
        self.cells.iter().skip(1).all(|cell| is_blank(cell))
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

fn too_large() -> String {
    format!(
        "it unpacks to more than {} MB. Remove what is not needed, or save the table as CSV",
        MOST_UNPACKED_BYTES >> 20
    )
}

fn tidy(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}
fn is_blank(cell: &str) -> bool {
    tidy(cell).is_empty()
}
