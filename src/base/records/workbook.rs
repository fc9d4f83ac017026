//! Excel and OpenDocument workbooks.

use std::io::Cursor;

use calamine::{Data, Reader};

use super::header::header_index;
use super::{Line, Names};
use crate::base::text::decode::unix_lines;

pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0")
}

/// The one visible sheet that has a `key` column.
pub fn worksheet(bytes: &[u8], key: Names) -> Result<Vec<Line>, String> {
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
