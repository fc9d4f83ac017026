//! One reader for users' tabular files: CSV, TSV, spreadsheets, JSON Lines, JSON and parquet, as people really save them.

mod delimited;
mod parquet;
mod values;

use std::fmt::Display;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use calamine::{Data, Reader};
use serde_json::Value;

use crate::base::error::InputError;
use crate::base::text::decode::{decode, read_file, unix_lines};
use crate::base::text::{nearest, simplify};
pub use values::{Decimal, flag, number};

/// How far down a header is looked for, under titles and notes.
const MOST_TITLE_ROWS: usize = 50;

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

/// Whether a header's `title` is `name`, ignoring a remark in brackets: `Severity (1-3)`.
fn is_named(title: &str, name: &str) -> bool {
    let plain = title.split_once('(').map_or(title, |(plain, _)| plain);
    plain.len() < 60 && simplify(plain) == simplify(name)
}

/// Whether a title is made of several of one column's names, as "Severity weight" and "Dealbreaker flag" are.
fn is_made_of(title: &str, names: Names) -> bool {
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
fn header_index(lines: &[Line], key: Names) -> Option<usize> {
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

pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0")
}

pub fn is_json(text: &str) -> bool {
    crate::base::text::pattern!(r#"^\s*(\[\s*)?\{\s*""#).is_match(text)
}

/// The one visible sheet that has a `key` column.
fn worksheet(bytes: &[u8], key: Names) -> Result<Vec<Line>, String> {
    let unreadable = |error| {
        format!(
            "the workbook cannot be opened ({error}). Save it again as .xlsx or CSV, without a password"
        )
    };
    let mut workbook =
        calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let visible = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.visible == calamine::SheetVisible::Visible);
    let names: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
    let mut sheets = Vec::new();
    for name in names {
        let Ok(range) = workbook.worksheet_range(&name) else {
            continue;
        };
        let (top, left) = range.start().unwrap_or_default();
        let styles = workbook.worksheet_style(&name).ok();
        let is_percent = |at| {
            let format = styles
                .as_ref()
                .and_then(|styles| styles.get(at)?.number_format.as_ref());
            format.is_some_and(|format| {
                format.format_code.contains('%') && !format.format_code.contains(['"', '\\'])
            })
        };
        let line = |(row, cells): (u32, &[Data])| {
            (
                row as usize + 1,
                (left..)
                    .zip(cells)
                    .map(|(column, cell)| cell_text(cell, is_percent((row, column))))
                    .collect(),
            )
        };
        let lines: Vec<Line> = (top..).zip(range.rows()).map(line).collect();
        sheets.push((name, lines));
    }
    let matching: Vec<usize> = (0..sheets.len())
        .filter(|index| header_index(&sheets[*index].1, key).is_some())
        .collect();
    if let [first, second, ..] = matching[..] {
        let (first, second) = (&sheets[first].0, &sheets[second].0);
        return Err(format!(
            "the sheets \"{first}\" and \"{second}\" both have a \"{}\" column. Hide or remove one",
            key[0]
        ));
    }
    Ok(sheets
        .into_iter()
        .nth(matching.first().copied().unwrap_or(0))
        .map(|(_, lines)| lines)
        .unwrap_or_default())
}

fn cell_text(cell: &Data, is_percent: bool) -> String {
    match cell {
        // A tolerance typed as 2% is stored as 0.02, which would mean something else.
        Data::Float(share) if is_percent => format!("{}%", (share * 1e12).round() / 1e10),
        Data::DateTime(moment) => moment
            .as_datetime()
            .map_or_else(|| cell.to_string(), |moment| moment.date().to_string()),
        // Excel writes a carriage return inside a cell this way.
        other => unix_lines(&other.to_string().replace("_x000D_", "\r")).into_owned(),
    }
}

fn tidy(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

/// Objects as rows under a header of all their keys. Nested values stay JSON.
fn json(text: &str) -> Result<Vec<Line>, String> {
    let mut objects = Vec::new();
    let text = text.replace("\n\u{feff}", "\n");
    let mut values = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    let (mut line, mut counted) = (1, 0);
    while let Some(value) = values.next() {
        line += text[counted..values.byte_offset()].matches('\n').count();
        counted = values.byte_offset();
        match value.map_err(|error| {
            format!(
                "line {} is not valid JSON ({error}). Fix or remove it",
                error.line()
            )
        })? {
            Value::Array(items) => objects.extend((1..).zip(items)),
            object => objects.push((line, object)),
        }
    }
    let mut header: Vec<String> = Vec::new();
    let mut lines = vec![(0, Vec::new())];
    for (number, object) in objects {
        let Value::Object(fields) = object else {
            return Err(format!("record {number} is not a JSON object"));
        };
        let mut cells = Vec::new();
        for (name, value) in fields {
            let column = header
                .iter()
                .position(|known| known.eq_ignore_ascii_case(&name))
                .unwrap_or_else(|| {
                    header.push(name);
                    header.len() - 1
                });
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = match value {
                Value::Null => String::new(),
                Value::String(text) => unix_lines(&text).into_owned(),
                other => other.to_string(),
            };
        }
        lines.push((number, cells));
    }
    lines[0].1 = header;
    Ok(lines)
}
