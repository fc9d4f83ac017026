//! A journal that lasts for one call to `tickmark mcp`, so that nothing grows with the calls.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use chrono::NaiveDate;

use super::documents::Kept;
use crate::base::blob::{Blob, hash};
use crate::base::chat::{Reply, ToolCall};
use crate::base::error::Fault;
use crate::base::meter::{blocking, lock};
use crate::store::{Bodies, CallResult, Event, EventKind, Journal, Sink, Start, Stored};

/// Compressed bodies, by their hash.
type Packed = Arc<Mutex<HashMap<String, Bytes>>>;

pub struct CallJournal {
    pub journal: Arc<Journal>,
    packed: Packed,
}

impl CallJournal {
    /// A journal in which an earlier turn has stored `documents`.
    pub fn new(as_of: NaiveDate, documents: Vec<Kept>) -> Result<Self, Fault> {
        let packed = Packed::default();
        let sink = InMemory {
            packed: packed.clone(),
            unused: Bodies::new(PathBuf::new()),
        };
        let journal = Journal::new(sink, Vec::new());
        journal.note(EventKind::Start(Start {
            as_of,
            outside: true,
            ..Start::default()
        }))?;
        let call = ToolCall {
            id: String::new(),
            name: String::new(),
            arguments: String::new(),
        };
        let reply = EventKind::Reply {
            parent: None,
            reply: Reply::calling(vec![call; documents.len()]),
            ms: 0.0,
            wait_ms: 0.0,
        };
        journal.record(1, reply)?;
        for (call, document) in documents.into_iter().enumerate() {
            lock(&packed).insert(document.stored.text.clone(), document.packed);
            let result = CallResult {
                stored: Some(document.stored),
                ..CallResult::default()
            };
            journal.record(1, EventKind::ToolResult { call, result })?;
        }
        Ok(Self { journal, packed })
    }

    /// What must outlast the call that stored a document.
    pub fn document(&self, stored: &Stored) -> Result<Kept, Fault> {
        Ok(Kept {
            stored: stored.clone(),
            packed: find(&self.packed, &stored.text)?,
        })
    }
}

fn find(packed: &Packed, name: &str) -> Result<Bytes, Fault> {
    let found = lock(packed).get(name).cloned();
    found.ok_or_else(|| Fault::rejected("the document's text is missing. Store it again"))
}

struct InMemory {
    packed: Packed,
    /// Every sink names a folder, but `put` and `get` never go to this one.
    unused: Bodies,
}

#[async_trait]
impl Sink for InMemory {
    fn append(&self, _: &Event) -> Result<(), Fault> {
        Ok(())
    }

    fn bodies(&self) -> &Bodies {
        &self.unused
    }

    async fn put(&self, body: Arc<Blob>) -> Result<String, Fault> {
        let packed = self.packed.clone();
        blocking(move || {
            let name = hash(&body.bytes);
            let bytes = Bytes::copy_from_slice(body.packed().map_err(cannot_hold)?);
            lock(&packed).insert(name.clone(), bytes);
            Ok(name)
        })
        .await
    }

    async fn get(&self, name: &str) -> Result<Blob, Fault> {
        let bytes = find(&self.packed, name)?;
        blocking(move || Blob::unpack(bytes.to_vec()).map_err(cannot_hold)).await
    }
}

fn cannot_hold(error: std::io::Error) -> Fault {
    Fault::rejected(format!("the document cannot be held in memory: {error}"))
}
