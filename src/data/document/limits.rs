//! Bounds on what is read. Each stands far above any real filing, so passing one means a broken or
//! hostile file.

use std::time::Duration;

use super::ReadError;
use crate::base::text::thousands;

/// Of a document, before and after decompression.
pub const BYTES: usize = 256 << 20;
/// Elements open at once. Old filings leave thousands of `<font>` tags unclosed.
pub const NESTING: usize = 100_000;
/// Elements of XML data that are open at once.
pub const XML_NESTING: usize = 200;
/// Tables inside tables.
pub const TABLE_NESTING: usize = 64;
/// A cell's `colspan`.
pub const SPAN: usize = 1_000;
/// Columns of one table, spacers included.
pub const COLUMNS: usize = 10_000;
/// Rows times columns, over all of a document's tables.
pub const CELLS: usize = 20_000_000;
/// Paragraphs, rows and filled cells, each of which takes far more room than its text.
pub const PARTS: usize = 5_000_000;
/// Elements open at once in an Office file, whose readers are recursive.
pub const OFFICE_NESTING: usize = 200;
pub const OFFICE_ELEMENTS: usize = 20_000_000;
/// Parts of the archive that are read, each as often as the file refers to it.
pub const OFFICE_PARTS: usize = 50_000;
/// Excel itself holds 65,490 styles, and 32,767 characters in a cell.
pub const OFFICE_STYLES: usize = 100_000;
pub const OFFICE_CELL_BYTES: usize = 200_000;
pub const PDF_PAGES: usize = 10_000;
pub const PDF_PAGE_GLYPHS: usize = 1_000_000;
/// Forms can draw one another, twice at each of fifty levels.
pub const PDF_PAGE_FORMS: usize = 250_000;
pub const PDF_TEXT_BYTES: usize = 64_000_000;
pub const PDF_OBJECTS: usize = 2_000_000;
/// Of one path or mesh.
pub const PDF_POINTS: usize = 2_000_000;
/// Characters' widths, over all fonts.
pub const PDF_WIDTHS: usize = 30_000_000;
/// For the work that no other limit can count.
pub const PDF_TIME: Duration = Duration::from_secs(60);

/// What a whole document has used, since parts that each keep to the limits can add up.
#[derive(Default)]
pub(super) struct Budget {
    pub parts: usize,
    pub cells: usize,
    /// Text that may be written many times over: spanning cells, addresses and labels.
    pub repeated_bytes: usize,
}

impl Budget {
    #[inline]
    pub fn check(&self) -> Result<(), ReadError> {
        check(self.parts, PARTS, "paragraphs, rows and cells")?;
        check(self.cells, CELLS, "cells in its tables")?;
        check(
            self.repeated_bytes,
            BYTES,
            "bytes repeated by spans, links and labels",
        )
    }
}

/// Checks delimited text before any row of it is held.
pub fn check_delimited(text: &str, delimiter: u8) -> Result<(), ReadError> {
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
    check(count(b'\n').max(count(b'\r')), PARTS, "rows")?;
    check(count(delimiter), CELLS, "cells in a table")
}

pub fn check_size(bytes: usize) -> Result<(), ReadError> {
    if bytes > BYTES {
        return Err(ReadError(format!(
            "the document is larger than the limit of {} MB, as it is or once decompressed",
            BYTES >> 20
        )));
    }
    Ok(())
}

#[inline]
pub(super) fn check(count: usize, limit: usize, what: &str) -> Result<(), ReadError> {
    if count > limit {
        return Err(refusal(limit, what));
    }
    Ok(())
}

#[cold]
fn refusal(limit: usize, what: &str) -> ReadError {
    ReadError(format!(
        "the document passes the limit of {} {what}",
        thousands(limit)
    ))
}
