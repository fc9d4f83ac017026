//! Large bodies: stored once for each run, compressed, under their hash.

use std::path::PathBuf;

use super::files::{Keep, write_whole};
use crate::base::blob::{Blob, hash};
use crate::base::error::{Fault, FaultKind};

#[derive(Debug, Clone)]
pub struct Bodies {
    folder: PathBuf,
}

impl Bodies {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn put(&self, blob: &Blob) -> Result<String, Fault> {
        let name = hash(&blob.bytes);
        let path = self.path(&name);
        if !path.exists() {
            let write = || write_whole(&path, &[blob.packed()?], Keep::Durably);
            write().map_err(|error| Fault::storage(&path, error))?;
        }
        Ok(name)
    }

    pub fn get(&self, name: &str) -> Result<Blob, Fault> {
        let path = self.path(name);
        let unreadable = |cause: &dyn std::fmt::Display| {
            Fault::new(
                FaultKind::Rejected,
                format!(
                    "cannot read {}: {cause}. Restore it from a copy of the run",
                    path.display()
                ),
            )
        };
        let blob = std::fs::read(&path)
            .and_then(Blob::unpack)
            .map_err(|error| unreadable(&error))?;
        if hash(&blob.bytes) == name {
            Ok(blob)
        } else {
            Err(unreadable(&"its content has changed"))
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// A name comes from a journal, which anyone may have written, so it must not lead out of the
    /// folder.
    fn path(&self, name: &str) -> PathBuf {
        self.folder
            .join(format!("{}.zst", crate::base::text::slug(name)))
    }
}
