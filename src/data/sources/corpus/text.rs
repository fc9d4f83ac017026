//! The text of a corpus's documents, and which of them have none.

use std::thread;

use super::manifest::Skipped;
use super::{Entry, Place};
use crate::base::blob::{Blob, fingerprint};
use crate::data::document::{self, Reading};
use crate::data::net::Cache;

/// The documents on disk that cannot be read, with the reasons. It uses every core.
pub fn unreadable(entries: &[Entry], cache: Option<&Cache>) -> Vec<Skipped> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let shares = entries.chunks(entries.len().div_ceil(cores).max(1));
    thread::scope(|scope| {
        let mut checks = Vec::new();
        for share in shares {
            let failures = share.iter().filter_map(move |entry| failure(entry, cache));
            checks.push(scope.spawn(move || Vec::from_iter(failures)));
        }
        let found = checks.into_iter().map(|check| check.join());
        found
            .flat_map(|found| found.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn failure(entry: &Entry, cache: Option<&Cache>) -> Option<Skipped> {
    let Place::Disk(path) = &entry.place else {
        return None;
    };
    let bytes = entry.place.bytes().map_err(|error| error.0);
    let cause = bytes.and_then(|bytes| read(entry, &bytes, cache)).err()?;
    Some(Skipped::new(path, cause))
}

pub fn read(entry: &Entry, bytes: &[u8], cache: Option<&Cache>) -> Result<Reading, String> {
    match cache {
        Some(cache) if bytes.starts_with(b"%PDF") => read_through_cache(entry, bytes, cache),
        _ => read_afresh(entry, bytes),
    }
}

fn read_afresh(entry: &Entry, bytes: &[u8]) -> Result<Reading, String> {
    document::read(bytes, entry.origin()).map_err(|error| error.to_string())
}

fn read_through_cache(entry: &Entry, bytes: &[u8], cache: &Cache) -> Result<Reading, String> {
    let key = fingerprint(&(env!("CARGO_PKG_VERSION"), &entry.hash));
    if let Some(((), text)) = cache.get(&key) {
        return Ok(Reading {
            text: String::from_utf8_lossy(&text.bytes).into_owned(),
            ..Reading::default()
        });
    }
    let reading = read_afresh(entry, bytes)?;
    cache.put(&key, &(), &Blob::new(reading.text.clone()));
    Ok(reading)
}
