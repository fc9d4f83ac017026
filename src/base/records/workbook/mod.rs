//! Excel and OpenDocument workbooks.

mod archive;
mod excel;
mod grid;
mod number_format;
mod open_document;

use std::fmt::Display;

use super::header::header_index;
use super::{MOST_UNPACKED_BYTES, Names, NumberedRow, too_large};
use crate::base::error::panic_message;

const ZIP_MARK: &[u8] = b"PK\x03\x04";

pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP_MARK) || bytes.starts_with(b"\xD0\xCF\x11\xE0")
}

struct Worksheet {
    name: String,
    rows: Vec<NumberedRow>,
}

/// The bytes that a workbook's cells may still take. A few bytes of a file can repeat a long text
/// in a million cells.
struct Room(usize);

impl Room {
    fn take(&mut self, bytes: usize) -> Result<(), String> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }
}

/// The rows of the one visible sheet that has a `key` column, or else of the first.
pub fn rows(bytes: &[u8], key: Names) -> Result<Vec<NumberedRow>, String> {
    // The library panics on some damaged files.
    let sheets = std::panic::catch_unwind(|| visible_sheets(bytes))
        .map_err(|panic| unreadable(panic_message(&*panic)))??;
    let (with_key, others): (Vec<_>, Vec<_>) = sheets
        .into_iter()
        .filter(|sheet| !sheet.rows.is_empty())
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
    let mut room = Room(MOST_UNPACKED_BYTES);
    if bytes.starts_with(ZIP_MARK) {
        let mut parts = archive::open(bytes)?;
        if let Ok(content) = parts.by_name("content.xml") {
            return open_document::sheets(content, &mut room);
        }
    }
    excel::sheets(bytes, &mut room)
}

fn unreadable(cause: impl Display) -> String {
    format!(
        "the workbook cannot be opened ({cause}). \
         Save it again as .xlsx or CSV, without a password"
    )
}
