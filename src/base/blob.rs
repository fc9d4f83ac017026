//! Large bytes on their way to disk, and writing a file so that it is either whole or absent.

use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use bytes::Bytes;

/// Bytes that are compressed once, though both the cache and the run folder keep them.
#[derive(Debug, Default)]
pub struct Blob {
    pub bytes: Bytes,
    packed: OnceLock<Vec<u8>>,
}

impl Blob {
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self {
            bytes: bytes.into(),
            packed: OnceLock::new(),
        }
    }

    pub fn unpack(packed: Vec<u8>) -> io::Result<Self> {
        Ok(Self {
            bytes: zstd::decode_all(&packed[..])?.into(),
            packed: packed.into(),
        })
    }

    pub fn packed(&self) -> io::Result<&[u8]> {
        if let Some(packed) = self.packed.get() {
            return Ok(packed);
        }
        let packed = pack(&self.bytes)?;
        Ok(self.packed.get_or_init(|| packed))
    }
}

pub fn pack(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(1)?;
    compressor.include_checksum(true)?;
    compressor.compress(bytes)
}

/// 128 bits of BLAKE3, in hexadecimal.
pub fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

/// The hash of a value's JSON.
pub fn fingerprint(value: &impl serde::Serialize) -> String {
    hash(&serde_json::to_vec(value).unwrap_or_default())
}

/// Whether a file must survive a power cut, at the price of waiting for the disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Durably,
    /// It can be made again.
    Loosely,
}

/// Writes `parts` one after another, so that a reader finds either all of them or no file.
pub fn write_whole(path: &Path, parts: &[&[u8]], keep: Keep) -> io::Result<()> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    // Made by `File::create_new`, so that it has the user's usual permissions and not a temporary file's.
    let mut file = tempfile::Builder::new()
        .prefix(".part")
        .make_in(folder, |path| std::fs::File::create_new(path))?;
    for part in parts {
        file.write_all(part)?;
    }
    if keep == Keep::Durably {
        file.as_file().sync_data()?;
    }
    file.persist(path)?;
    Ok(())
}
