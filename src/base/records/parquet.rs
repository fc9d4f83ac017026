//! Parquet, by way of JSON Lines.

use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::base::error::panic_message;

pub fn to_json_lines(bytes: &[u8]) -> Result<String, String> {
    // The library panics on some damaged files.
    let cause = match std::panic::catch_unwind(|| read(bytes)) {
        Ok(Ok(lines)) => return Ok(lines),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => panic_message(&*panic).to_owned(),
    };
    Err(format!(
        "the parquet file cannot be read ({cause}). Fetch it again, or save it as JSONL"
    ))
}

fn read(bytes: &[u8]) -> parquet::errors::Result<String> {
    let reader = SerializedFileReader::new(bytes::Bytes::copy_from_slice(bytes))?;
    reader
        .get_row_iter(None)?
        .map(|row| Ok(row?.to_json_value().to_string() + "\n"))
        .collect()
}
