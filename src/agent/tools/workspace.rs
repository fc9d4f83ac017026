//! What one episode's tool calls share: its journal, its model and its open documents.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, LazyLock, Mutex};

use chrono::NaiveDate;
use quick_cache::sync::Cache;

use crate::agent::model::Caller;
use crate::base::error::Fault;
use crate::base::meter::lock;
use crate::data::document::Document;
use crate::store::{EventKind, Journal, Start};

const CACHED_BYTES: u64 = 48 << 20;

/// Documents by the hash of their text, so that episodes share one index for each.
static DOCUMENT_CACHE: LazyLock<Cache<String, Arc<Document>, ByLength>> = LazyLock::new(|| {
    let options = quick_cache::OptionsBuilder::new()
        .estimated_items_capacity(128)
        .weight_capacity(CACHED_BYTES)
        .shards(1)
        .build()
        .expect("valid options");
    Cache::with_options(options, ByLength, Default::default(), Default::default())
});

#[derive(Clone)]
struct ByLength;

impl quick_cache::Weighter<String, Arc<Document>> for ByLength {
    fn weight(&self, _: &String, document: &Arc<Document>) -> u64 {
        document.text().len() as u64 + 1024
    }
}

pub struct Workspace {
    pub journal: Arc<Journal>,
    /// Answers the prompts that tools send.
    pub model: Option<Arc<Caller>>,
    /// Held here too, so that the cache cannot drop a document that is in use.
    open: Mutex<HashMap<String, Arc<Document>>>,
}

impl Workspace {
    pub fn new(journal: Arc<Journal>, model: Option<Arc<Caller>>) -> Self {
        Self {
            journal,
            model,
            open: Mutex::default(),
        }
    }

    /// A workspace outside any run. Without a date, it is today.
    pub fn scratch(as_of: Option<NaiveDate>, model: Option<Arc<Caller>>) -> Result<Self, Fault> {
        let journal = Journal::scratch()?;
        journal.note(EventKind::Start(Start {
            as_of: as_of.unwrap_or_else(|| chrono::Local::now().date_naive()),
            outside: true,
            ..Start::default()
        }))?;
        Ok(Self::new(journal, model))
    }

    /// The document whose text has this hash, if it is in memory.
    pub(super) fn find(&self, hash: &str) -> Option<Arc<Document>> {
        let open = lock(&self.open).get(hash).cloned();
        let document = open.or_else(|| DOCUMENT_CACHE.get(hash))?;
        Some(self.hold(hash, document))
    }

    /// Keeps `document` in memory, or the cached one with the same text.
    pub(super) fn hold(&self, hash: &str, document: Arc<Document>) -> Arc<Document> {
        let Ok(document) =
            DOCUMENT_CACHE.get_or_insert_with(hash, || Ok::<_, Infallible>(document));
        lock(&self.open).insert(hash.to_owned(), document.clone());
        document
    }
}
