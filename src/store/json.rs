//! JSON files that are read and written whole.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files::{Keep, write_whole};
use crate::base::error::{Fault, InputError};

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, InputError> {
    let text = crate::base::text::decode::read_text(path)?;
    serde_json::from_str(&text).map_err(|error| {
        InputError::in_file(
            path,
            format!("it is damaged ({error}). Restore it from a copy"),
        )
    })
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Fault> {
    let write = || {
        write_whole(
            path,
            &[&serde_json::to_vec_pretty(value)?, b"\n"],
            Keep::Durably,
        )
    };
    write().map_err(|error| Fault::storage(path, error))
}
