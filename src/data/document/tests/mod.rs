//! The reader as a whole, from bytes to text and passages.

mod formats;
mod markup;
mod meaning;
mod outline;
mod oversized;
mod pdf;
mod search;
mod tables;
mod xml_data;

use super::*;

fn text(source: impl AsRef<[u8]>) -> String {
    read(source.as_ref(), Origin::default()).unwrap().text
}

fn refusal(source: impl AsRef<[u8]>) -> String {
    read(source.as_ref(), Origin::default())
        .unwrap_err()
        .to_string()
}
