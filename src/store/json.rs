//! JSON files that are read and written whole.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files::{Keep, folder_of, write_in_folder};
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

/// Makes the file's own folder and none above it, so that a run that has moved is not made again.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Fault> {
    let _ = std::fs::create_dir(folder_of(path));
    let write = || {
        write_in_folder(
            path,
            &[&serde_json::to_vec_pretty(value)?, b"\n"],
            Keep::Durably,
        )
    };
    write().map_err(|error| Fault::storage(path, error))
}
