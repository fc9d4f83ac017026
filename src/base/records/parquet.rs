//! Parquet, by way of JSON Lines.

use parquet::file::reader::{FileReader, SerializedFileReader};

pub fn lines(bytes: &[u8]) -> Result<String, String> {
    let read = || -> parquet::errors::Result<String> {
        let reader = SerializedFileReader::new(bytes::Bytes::copy_from_slice(bytes))?;
        reader
            .get_row_iter(None)?
            .map(|row| Ok(row?.to_json_value().to_string() + "\n"))
            .collect()
    };
    // The library panics on some damaged files.
    let read = std::panic::catch_unwind(read)
        .map_err(|panic| crate::base::error::panic_message(&*panic).to_owned());
    read.and_then(|read| read.map_err(|error| error.to_string()))
        .map_err(|cause| {
            format!(
                "the parquet file cannot be read ({cause}). Fetch it again, or save it as JSONL"
            )
        })
}
