//! Writing into a run's folder only while it is where it was when it was opened.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::files::{Keep, write_in_folder};
use super::lines::Appender;
use crate::base::error::{Fault, FaultKind};

/// A run's folder. It makes folders below itself and never itself, so a rename cannot split a run.
#[derive(Debug, Clone)]
pub struct Home {
    path: PathBuf,
    /// Held open, to tell the folder from another that takes its name.
    opened: Option<Arc<File>>,
}

impl Home {
    pub(super) fn at(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            opened: File::open(path).ok().map(Arc::new),
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Fails once the folder has been renamed, moved or deleted.
    pub fn check(&self) -> Result<(), Fault> {
        let is_here = match self.path.metadata() {
            Ok(found) => self
                .opened
                .as_ref()
                .is_none_or(|opened| is_same(opened, &found)),
            Err(error) => !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        };
        if is_here {
            return Ok(());
        }
        let message = format!(
            "{} was renamed, moved or deleted while it was in use. What was recorded went with it. \
             To go on, give `tickmark resume` the folder's new name",
            self.path.display()
        );
        Err(Fault::new(FaultKind::Storage, message))
    }

    pub(super) fn append_to(&self, file: &Path) -> Result<Appender, Fault> {
        self.make_room_for(file)?;
        Appender::open(file).map_err(|fault| self.explain(fault))
    }

    pub(super) fn write(&self, file: &Path, parts: &[&[u8]], keep: Keep) -> Result<(), Fault> {
        self.make_room_for(file)?;
        write_in_folder(file, parts, keep).map_err(|error| self.unwritable(file, error))
    }

    pub(super) fn write_json(&self, file: &Path, value: &impl Serialize) -> Result<(), Fault> {
        let json = serde_json::to_vec_pretty(value).map_err(|error| Fault::storage(file, error))?;
        self.write(file, &[&json, b"\n"], Keep::Durably)
    }

    /// Makes the folders between this one and `file`.
    fn make_room_for(&self, file: &Path) -> Result<(), Fault> {
        self.check()?;
        let folders: Vec<&Path> = file
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != self.path)
            .collect();
        for folder in folders.into_iter().rev() {
            if let Err(error) = std::fs::create_dir(folder)
                && !folder.is_dir()
            {
                return Err(self.unwritable(file, error));
            }
        }
        Ok(())
    }

    fn unwritable(&self, file: &Path, error: io::Error) -> Fault {
        self.explain(Fault::storage(file, error))
    }

    /// Blames a fault on the folder's move, if it has moved.
    pub(super) fn explain(&self, fault: Fault) -> Fault {
        self.check().err().unwrap_or(fault)
    }
}

#[cfg(unix)]
fn is_same(opened: &File, found: &std::fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    opened
        .metadata()
        .is_ok_and(|opened| opened.dev() == found.dev() && opened.ino() == found.ino())
}

#[cfg(not(unix))]
fn is_same(_: &File, found: &std::fs::Metadata) -> bool {
    found.is_dir()
}
