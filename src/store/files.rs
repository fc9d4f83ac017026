//! Writing a file so that it is either whole or absent.

use std::io::{self, Write};
use std::path::Path;

/// Whether a file must survive a power cut, at the price of waiting for the disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Durably,
    /// It can be made again.
    Loosely,
}

/// Writes `parts` one after another, so that a reader finds either all of them or no file.
pub fn write_whole(path: &Path, parts: &[&[u8]], keep: Keep) -> io::Result<()> {
    std::fs::create_dir_all(folder_of(path))?;
    write_in_folder(path, parts, keep)
}

/// The same, in a folder that must exist.
pub(super) fn write_in_folder(path: &Path, parts: &[&[u8]], keep: Keep) -> io::Result<()> {
    // Made by `File::create_new`, so that it has the user's usual permissions and not a temporary file's.
    let mut file = tempfile::Builder::new()
        .prefix(".part")
        .make_in(folder_of(path), |path| std::fs::File::create_new(path))?;
    for part in parts {
        file.write_all(part)?;
    }
    if keep == Keep::Durably {
        file.as_file().sync_data()?;
    }
    file.persist(path)?;
    Ok(())
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
