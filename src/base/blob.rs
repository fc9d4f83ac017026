//! Large bytes on their way to disk, and their hashes.

use std::io;
use std::sync::OnceLock;

use bytes::Bytes;

/// Bytes that are compressed once, though both the cache and the run folder keep them.
#[derive(Debug, Default)]
pub struct Blob {
    pub bytes: Bytes,
    packed: OnceLock<Vec<u8>>,
}

impl Blob {
    /// The text of a body that we stored as text.
    pub fn to_text(&self) -> String {
        let (text, _) = encoding_rs::UTF_8.decode_without_bom_handling(&self.bytes);
        text.into_owned()
    }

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
    let mut packed = compressor.compress(bytes)?;
    // It has room for all of `bytes`, and would hold that while it waits for the disk.
    packed.shrink_to_fit();
    Ok(packed)
}

/// 128 bits of BLAKE3, in hexadecimal.
pub fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

/// The hash of a value's JSON.
pub fn fingerprint(value: &impl serde::Serialize) -> String {
    hash(&serde_json::to_vec(value).unwrap_or_default())
}
