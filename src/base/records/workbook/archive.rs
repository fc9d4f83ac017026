//! The zip archive that holds a workbook's parts.

use std::io::{Cursor, Read, copy, sink};

use zip::ZipArchive;

use super::unreadable;
use crate::base::records::{MOST_UNPACKED_BYTES, too_large};

/// Opens an archive, unless it is damaged or unpacks to too much.
pub fn open(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut left = MOST_UNPACKED_BYTES as u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        if part.size() > left {
            return Err(too_large());
        }
        // The size that a part states may be false.
        let size = copy(&mut part.take(left + 1), &mut sink()).map_err(unreadable)?;
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(archive)
}
