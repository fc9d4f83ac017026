//! Bounds on what is read. Each stands far above any real filing, so passing one means a broken or
//! hostile file.

use super::ReadError;
use crate::base::text::thousands;

/// Of a document, before and after decompression.
pub const BYTES: usize = 256 << 20;
/// Elements open at once. Old filings leave thousands of `<font>` tags unclosed.
pub const NESTING: usize = 100_000;
/// Tables inside tables.
pub const TABLE_NESTING: usize = 64;
/// A cell's `colspan`.
pub const SPAN: usize = 1_000;
/// Columns of one table, spacers included.
pub const COLUMNS: usize = 10_000;
/// Rows times columns of one table.
pub const CELLS: usize = 20_000_000;
pub const PDF_PAGES: usize = 10_000;
pub const PDF_PAGE_GLYPHS: usize = 1_000_000;

pub fn check_size(bytes: usize) -> Result<(), ReadError> {
    if bytes > BYTES {
        return Err(ReadError(format!(
            "the document is larger than the limit of {} MB",
            BYTES >> 20
        )));
    }
    Ok(())
}

pub(super) fn check(count: usize, limit: usize, what: &str) -> Result<(), ReadError> {
    if count > limit {
        return Err(ReadError(format!(
            "the document passes the limit of {} {what}",
            thousands(limit)
        )));
    }
    Ok(())
}
