//! Parquet, by way of JSON Lines.

use std::fmt::Display;

use parquet::file::reader::{FileReader, SerializedFileReader};

use super::{MOST_UNPACKED_BYTES, too_large};
use crate::base::error::panic_message;

/// What a row takes in memory beside its text. A few bytes of a file can stand for a billion rows.
const ROW_BYTES: usize = 256;

pub fn is_parquet(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PAR1")
}

pub fn to_json_lines(bytes: &[u8]) -> Result<String, String> {
    // The library panics on some damaged files.
    std::panic::catch_unwind(|| read(bytes)).map_err(|panic| unreadable(panic_message(&*panic)))?
}

fn read(bytes: &[u8]) -> Result<String, String> {
    let reader =
        SerializedFileReader::new(bytes::Bytes::copy_from_slice(bytes)).map_err(unreadable)?;
    let mut stated_bytes = 0.0;
    for group in reader.metadata().row_groups() {
        stated_bytes += group.total_byte_size() as f64 + group.num_rows() as f64 * ROW_BYTES as f64;
    }
    if stated_bytes > MOST_UNPACKED_BYTES as f64 {
        return Err(too_large());
    }
    let mut lines = String::new();
    for (count, row) in reader.get_row_iter(None).map_err(unreadable)?.enumerate() {
        lines += &row.map_err(unreadable)?.to_json_value().to_string();
        lines.push('\n');
        // A text that many rows repeat is stored, and stated, only once.
        if lines.len() + count * ROW_BYTES > MOST_UNPACKED_BYTES {
            return Err(too_large());
        }
    }
    Ok(lines)
}

fn unreadable(cause: impl Display) -> String {
    format!("the parquet file cannot be read ({cause}). Fetch it again, or save it as JSONL")
}
