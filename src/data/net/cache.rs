//! A disk cache that runs share, so that models being compared see the same data.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Once, Weak};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::blob::Blob;
use crate::base::meter::lock;
use crate::store::files::{Keep, write_whole};

/// An entry is one line of JSON, then the compressed body. A damaged entry is a miss.
#[derive(Clone)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(&key[..2]).join(key)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<(T, Blob)> {
        let mut entry = std::fs::read(self.path(key)).ok()?;
        let body = entry.split_off(memchr::memchr(b'\n', &entry)? + 1);
        if body.is_empty() {
            return None;
        }
        Some((
            serde_json::from_slice(&entry).ok()?,
            Blob::unpack(body).ok()?,
        ))
    }

    /// A cache that cannot be written slows a run down but does not stop it.
    pub fn put(&self, key: &str, about: &impl Serialize, body: &Blob) {
        let write = || {
            write_whole(
                &self.path(key),
                &[&serde_json::to_vec(about)?, b"\n", body.packed()?],
                Keep::Loosely,
            )
        };
        if let Err(error) = write() {
            static WARNED: Once = Once::new();
            WARNED.call_once(|| {
                tracing::warn!(
                    "cannot write the cache in {}: {error}. Set TICKMARK_CACHE_DIR",
                    self.folder.display()
                )
            });
        }
    }
}

/// Lets one holder at a time work on each key, so that identical requests go out once.
#[derive(Default)]
pub struct KeyLocks(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

impl KeyLocks {
    pub async fn enter(&self, key: &str) -> tokio::sync::OwnedMutexGuard<()> {
        let key_lock = {
            let mut locks = lock(&self.0);
            locks.retain(|_, key_lock| key_lock.strong_count() > 0);
            let key_lock = locks.get(key).and_then(Weak::upgrade).unwrap_or_default();
            locks.insert(key.to_owned(), Arc::downgrade(&key_lock));
            key_lock
        };
        key_lock.lock_owned().await
    }
}
