//! Large bodies: stored once for each run, compressed, under their hash.

use std::path::PathBuf;

use super::files::{Keep, write_whole};
use super::home::Home;
use crate::base::blob::{Blob, hash};
use crate::base::error::{Fault, FaultKind};

#[derive(Debug, Clone)]
pub struct Bodies {
    folder: PathBuf,
    /// `None` outside a run folder.
    home: Option<Home>,
}

impl Bodies {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, home: None }
    }

    pub(super) fn of_run(home: &Home) -> Self {
        Self {
            folder: home.path().join("bodies"),
            home: Some(home.clone()),
        }
    }

    pub fn put(&self, blob: &Blob) -> Result<String, Fault> {
        let name = hash(&blob.bytes);
        let path = self.path(&name);
        if path.exists() {
            // Another run may have taken the folder's name, and have the same body.
            self.home.as_ref().map_or(Ok(()), Home::check)?;
            return Ok(name);
        }
        let unwritable = |error| Fault::storage(&path, error);
        let packed = blob.packed().map_err(unwritable)?;
        match &self.home {
            Some(home) => home.write(&path, &[packed], Keep::Durably)?,
            None => write_whole(&path, &[packed], Keep::Durably).map_err(unwritable)?,
        }
        Ok(name)
    }

    pub fn get(&self, name: &str) -> Result<Blob, Fault> {
        let path = self.path(name);
        let unreadable = |cause: &dyn std::fmt::Display| {
            let fault = Fault::new(
                FaultKind::Rejected,
                format!(
                    "cannot read {}: {cause}. Restore it from a copy of the run",
                    path.display()
                ),
            );
            match &self.home {
                Some(home) => home.explain(fault),
                None => fault,
            }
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

    /// Copies those of `names` that are not here yet.
    pub(super) fn copy_from(
        &self,
        other: &Self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<(), Fault> {
        for name in names {
            if !self.has(name.as_ref()) {
                self.put(&other.get(name.as_ref())?)?;
            }
        }
        Ok(())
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
