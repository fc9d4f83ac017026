//! Cuts dated rows at the as-of date: economic series, prices, feeds, and the SEC's records.
//!
//! Data is recognised by its shape, not its address, so a copy on another host is cut too.

mod columns;
mod days;
mod feed;
mod json;
mod periods;
mod table;

use chrono::NaiveDate;

use crate::base::text::decode::{decode, unix_lines};
use crate::data::document::is_office;
pub use periods::is_vintage;

/// What is left of dated rows.
pub struct Cut {
    /// None if they had to be left as they were.
    pub bytes: Option<Vec<u8>>,
    /// Every row's date was read, so nothing later is left.
    pub is_complete: bool,
}

/// `bytes` without what is dated after `as_of`, if they are dated rows.
pub fn cut(bytes: &[u8], as_of: NaiveDate) -> Option<Cut> {
    let start = bytes
        .strip_prefix(b"\xEF\xBB\xBF")
        .unwrap_or(bytes)
        .trim_ascii_start();
    match start.first()? {
        b'%' => None,
        _ if is_office(bytes) => None,
        b'<' => feed::cut(start, as_of),
        b'{' | b'[' => json::cut(start, as_of),
        _ => table::cut(&unix_lines(&decode(bytes, None)), as_of),
    }
}

/// Whether `bytes` are a table whose rows are known only some time after their dates.
pub fn is_published_late(bytes: &[u8]) -> bool {
    table::is_published_late(&unix_lines(&decode(bytes, None)))
}

#[cfg(test)]
mod tests;
