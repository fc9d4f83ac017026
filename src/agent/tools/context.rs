//! What a tool call can reach: its episode's date, documents and model.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use chrono::NaiveDate;

use crate::agent::model::{Caller, Purpose, Request};
use crate::base::blob::Blob;
use crate::base::chat::{Message, Reply};
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::{Meter, Timing, lock};
use crate::data::document::Document;
use crate::data::sources::Asking;
use crate::store::{EventKind, Journal, Stored};

/// Documents by the hash of their text, so that episodes share one index for each.
static LIBRARY: LazyLock<quick_cache::sync::Cache<String, Arc<Document>, ByLength>> =
    LazyLock::new(|| {
        let options = quick_cache::OptionsBuilder::new()
            .estimated_items_capacity(128)
            .weight_capacity(48 << 20)
            .shards(1)
            .build();
        quick_cache::sync::Cache::with_options(
            options.expect("valid options"),
            ByLength,
            Default::default(),
            Default::default(),
        )
    });

#[derive(Clone)]
struct ByLength;

impl quick_cache::Weighter<String, Arc<Document>> for ByLength {
    fn weight(&self, _: &String, document: &Arc<Document>) -> u64 {
        document.text().len() as u64 + 1024
    }
}

/// What one episode's tool calls share.
pub struct Workspace {
    pub journal: Arc<Journal>,
    /// Answers `retrieve_information`'s prompts.
    pub model: Option<Arc<Caller>>,
    /// Held here too, so that the library cannot drop a document that is in use.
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
}

/// The circumstances of one tool call.
pub struct Context<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) turn: u32,
    pub(crate) call: usize,
    pub(super) meter: Meter,
    /// The turn's earlier calls that may store a document. Each holds its lock while it runs.
    pub(super) earlier: &'a [(usize, Arc<tokio::sync::Mutex<()>>)],
    pub(super) time: Mutex<Borrowed>,
}

/// Work that belongs to a call's place in the timeline, though its own meter did not see it.
#[derive(Default, Clone, Copy)]
pub(super) struct Borrowed {
    /// Of the earlier calls that it followed.
    pub after_ms: f64,
    /// Of the model, in replies recorded before a resume.
    pub reused_ms: f64,
}

impl Context<'_> {
    /// The episode's "today". A tool must show nothing from a later day.
    pub fn as_of(&self) -> NaiveDate {
        self.workspace.journal.read(|state| state.start.as_of)
    }

    pub(super) fn asking(&self) -> Asking<'_> {
        Asking {
            as_of: self.as_of(),
            meter: &self.meter,
        }
    }

    /// The documents as they would be had the turn's calls run one after another.
    pub(super) async fn documents(&self) -> Result<BTreeMap<String, Stored>, Fault> {
        let mut followed = 0.0_f64;
        for (index, running) in self.earlier {
            drop(self.meter.wait(running.lock()).await);
            let work = self.workspace.journal.read(|state| {
                state.turn(self.turn)?.calls[*index]
                    .result
                    .as_ref()
                    .map(|it| it.after_ms + it.ms)
            });
            followed =
                followed.max(work.ok_or_else(|| {
                    Fault::new(FaultKind::Stopped, "an earlier call did not finish")
                })?);
        }
        lock(&self.time).after_ms = (followed - self.meter.timing().ms).max(0.0);
        Ok(self
            .workspace
            .journal
            .read(|state| state.documents_before(self.turn, self.call)))
    }

    pub(super) async fn open(&self, stored: &Stored) -> Result<Arc<Document>, Fault> {
        let known = lock(&self.workspace.open).get(&stored.text).cloned();
        if let Some(document) = known.or_else(|| LIBRARY.get(&stored.text)) {
            return Ok(self.shelve(&stored.text, document));
        }
        let body = self.workspace.journal.sink.get(&stored.text).await?;
        let document = self
            .meter
            .compute(move || Document::new(String::from_utf8_lossy(&body.bytes).into_owned()))
            .await;
        Ok(self.shelve(&stored.text, Arc::new(document)))
    }

    /// Keeps `document` at hand, or its twin if the library has one.
    pub(super) fn shelve(&self, hash: &str, document: Arc<Document>) -> Arc<Document> {
        let Ok(document) =
            LIBRARY.get_or_insert_with(hash, || Ok::<_, std::convert::Infallible>(document));
        lock(&self.workspace.open).insert(hash.to_owned(), document.clone());
        document
    }

    /// Writes a body to the run. That is our bookkeeping, not the tool's work.
    pub(super) async fn keep(&self, body: Arc<Blob>) -> Result<String, Fault> {
        self.meter.wait(self.workspace.journal.sink.put(body)).await
    }

    /// Sends `prompt` alone to the model, unless this call already has its reply on record.
    pub(super) async fn ask(&self, model: &Caller, prompt: String) -> Result<Reply, Fault> {
        let (journal, turn, parent) = (&self.workspace.journal, self.turn, Some(self.call));
        let body = Arc::new(Blob::new(prompt.clone()));
        let (question, trial) =
            journal.read(|state| (state.start.question.clone(), state.start.trial));
        let messages = [Message::User(prompt)];
        let request = Request::new(
            Purpose::Episode {
                question: &question,
                trial,
                turn,
                call: parent,
            },
            &messages,
        );
        let digest = request.digest();
        let recorded = journal.read(|state| {
            state.turn(turn)?.calls[self.call]
                .asks
                .iter()
                .filter(|ask| ask.digest == digest)
                .find_map(|ask| ask.reply.clone())
        });
        if let Some((reply, timing)) = recorded {
            lock(&self.time).reused_ms += timing.ms;
            return Ok(reply);
        }
        model.check()?;
        journal.record(
            turn,
            EventKind::Request {
                parent,
                digest,
                prompt: Some(self.keep(body).await?),
            },
        )?;
        self.meter.wait(journal.sink.flush()).await?;
        let before = self.meter.timing();
        let reply = model.ask(&request, &self.meter).await?;
        let Timing { ms, wait_ms } = self.meter.timing().since(before);
        journal.record(
            turn,
            EventKind::Reply {
                parent,
                reply: reply.clone(),
                ms,
                wait_ms,
            },
        )?;
        self.meter.wait(journal.sink.flush()).await?;
        Ok(reply)
    }
}
