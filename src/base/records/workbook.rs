//! Excel and OpenDocument workbooks.

use std::io::Cursor;

use calamine::{Data, Reader, SheetVisible, Sheets};

use super::header::header_index;
use super::{Names, NumberedRow};
use crate::base::text::decode::unix_lines;

pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0")
}

struct Worksheet {
    name: String,
    rows: Vec<NumberedRow>,
}

/// The rows of the one visible sheet that has a `key` column, or else of the first.
pub fn rows(bytes: &[u8], key: Names) -> Result<Vec<NumberedRow>, String> {
    let (with_key, others): (Vec<_>, Vec<_>) = visible_sheets(bytes)?
        .into_iter()
        .partition(|sheet| header_index(&sheet.rows, key).is_some());
    if let [first, second, ..] = &with_key[..] {
        return Err(format!(
            "the sheets \"{}\" and \"{}\" both have a \"{}\" column. Hide or remove one",
            first.name, second.name, key[0]
        ));
    }
    let chosen = with_key.into_iter().chain(others).next();
    Ok(chosen.map(|sheet| sheet.rows).unwrap_or_default())
}

fn visible_sheets(bytes: &[u8]) -> Result<Vec<Worksheet>, String> {
    let unreadable = |error| {
        format!(
            "the workbook cannot be opened ({error}). \
             Save it again as .xlsx or CSV, without a password"
        )
    };
    let mut workbook =
        calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let names: Vec<String> = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    Ok(names
        .into_iter()
        .filter_map(|name| read_sheet(&mut workbook, name))
        .collect())
}

fn read_sheet(workbook: &mut Sheets<Cursor<&[u8]>>, name: String) -> Option<Worksheet> {
    let range = workbook.worksheet_range(&name).ok()?;
    let styles = workbook.worksheet_style(&name).ok();
    let format_at = |position| styles.as_ref()?.get(position)?.number_format.as_ref();
    let (top, left) = range.start().unwrap_or_default();
    let mut rows = Vec::new();
    for (row, values) in (top..).zip(range.rows()) {
        let mut cells = Vec::new();
        for (column, value) in (left..).zip(values) {
            let format = format_at((row, column));
            let is_percent = format.is_some_and(|format| is_percent_format(&format.format_code));
            cells.push(cell_text(value, is_percent));
        }
        rows.push(NumberedRow {
            number: row as usize + 1,
            cells,
        });
    }
    Some(Worksheet { name, rows })
}

/// A `%` that is quoted or escaped is only shown, and does not scale the number.
fn is_percent_format(code: &str) -> bool {
    code.contains('%') && !code.contains(['"', '\\'])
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
