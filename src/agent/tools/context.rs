//! What a tool call can reach: its episode's date, documents and model, and the data sources.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use chrono::NaiveDate;
use serde_json::Value;

use super::workspace::Workspace;
use crate::agent::model::{Caller, Purpose, Request};
use crate::base::blob::Blob;
use crate::base::chat::{Message, Reply};
use crate::base::error::{Fault, FaultKind, ToolError, mistake};
use crate::base::meter::{Meter, Timing, lock};
use crate::data::document::Document;
use crate::data::sources::{Asking, Source, Sources};
use crate::store::{EventKind, Retrieval, Stored};

/// What a run gives all of its tools.
#[derive(Clone)]
pub struct ToolSettings {
    pub sources: Arc<Sources>,
    pub retrieval: Retrieval,
    /// In characters.
    pub retrieval_budget: usize,
}

/// The circumstances of one tool call.
pub struct Context<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) turn: u32,
    pub(crate) call: usize,
    pub(super) tool_name: &'a str,
    /// The tool's schema, as the run recorded it.
    pub(super) schema: Option<&'a Value>,
    pub(super) settings: &'a ToolSettings,
    pub(super) meter: Meter,
    /// The turn's earlier calls that change state.
    pub(super) earlier: Vec<EarlierCall>,
    pub(super) unmetered: Mutex<UnmeteredWork>,
}

#[derive(Clone)]
pub(super) struct EarlierCall {
    pub index: usize,
    /// Held while the call runs.
    pub running: Arc<tokio::sync::Mutex<()>>,
}

/// Work that belongs to a call's place in the timeline, though its own meter did not see it.
#[derive(Default, Clone, Copy)]
pub(super) struct UnmeteredWork {
    /// Of the earlier calls that it followed.
    pub after_ms: f64,
    /// Of the model, in replies recorded before a resume.
    pub reused_ms: f64,
}

impl Context<'_> {
    /// The episode's "today". A tool must show nothing from a later day.
    pub fn as_of(&self) -> NaiveDate {
        self.workspace.journal.state().start.as_of
    }

    /// Whether the model was told of this parameter. A stored run, or one with a user's own schema,
    /// may lack some of today's.
    pub(super) fn offers(&self, parameter: &str) -> bool {
        self.schema
            .is_some_and(|schema| schema["properties"].get(parameter).is_some())
    }

    pub(crate) fn meter(&self) -> &Meter {
        &self.meter
    }

    pub(super) fn asking(&self) -> Asking<'_> {
        Asking {
            as_of: self.as_of(),
            meter: &self.meter,
        }
    }

    /// The data sources, or a word to the model if nothing serves `needed`.
    pub(super) fn sources(&self, needed: Source) -> Result<&Sources, ToolError> {
        let sources = &self.settings.sources;
        match sources.advice(needed) {
            Some(advice) if sources.provider(needed).is_none() => {
                mistake!(
                    "{} is not available here. It {advice}. Use the other tools",
                    self.tool_name
                )
            }
            _ => Ok(sources),
        }
    }

    /// Returns once the state is what it would be had the turn's calls run one after another.
    pub(super) async fn wait_for_earlier_calls(&self) -> Result<(), Fault> {
        let mut followed_ms = 0.0_f64;
        for earlier in &self.earlier {
            drop(self.meter.wait(earlier.running.lock()).await);
            let Some(ended_ms) = self.ended_after_ms(earlier.index) else {
                return Err(Fault::new(
                    FaultKind::Stopped,
                    "an earlier call did not finish",
                ));
            };
            followed_ms = followed_ms.max(ended_ms);
        }
        lock(&self.unmetered).after_ms = (followed_ms - self.meter.timing().ms).max(0.0);
        Ok(())
    }

    /// How far into the turn's work another of its calls ended.
    fn ended_after_ms(&self, call: usize) -> Option<f64> {
        let state = self.workspace.journal.state();
        let result = state.turn(self.turn)?.calls[call].result.as_ref()?;
        Some(result.after_ms + result.ms)
    }

    /// The documents that earlier calls have stored, by key.
    pub(super) fn documents(&self) -> BTreeMap<String, Stored> {
        self.workspace
            .journal
            .state()
            .documents_before(self.turn, self.call)
    }

    /// The file that came with the question under this address or key.
    pub(super) fn question_file(&self, name: &str) -> Option<Stored> {
        let state = self.workspace.journal.state();
        let mut files = state.start.files.iter();
        files
            .find(|file| file.url == name || file.key == name)
            .cloned()
    }

    pub(super) async fn open(&self, stored: &Stored) -> Result<Arc<Document>, Fault> {
        if let Some(document) = self.workspace.find(&stored.text) {
            return Ok(document);
        }
        let body = self.workspace.journal.sink.get(&stored.text).await?;
        let read = move || Document::new(body.to_text());
        let document = self.meter.compute(read).await;
        Ok(self.workspace.hold(&stored.text, Arc::new(document)))
    }

    /// Writes a body to the run. That is our bookkeeping, not the tool's work.
    pub(super) async fn keep(&self, body: Arc<Blob>) -> Result<String, Fault> {
        self.meter.wait(self.workspace.journal.sink.put(body)).await
    }

    /// Sends `prompt` alone to the model, unless this call already has its reply on record.
    pub(super) async fn ask(&self, model: &Caller, prompt: String) -> Result<Reply, Fault> {
        let journal = &self.workspace.journal;
        let parent = Some(self.call);
        let question = journal.state().start.question.clone();
        let trial = journal.state().start.trial;
        let purpose = Purpose::Episode {
            question: &question,
            trial,
            turn: self.turn,
            call: parent,
        };
        let body = Arc::new(Blob::new(prompt.clone()));
        let messages = [Message::User(prompt)];
        let request = Request::new(purpose, &messages);

        let digest = request.digest();
        if let Some((reply, timing)) = self.recorded_reply(&digest) {
            lock(&self.unmetered).reused_ms += timing.ms;
            return Ok(reply);
        }
        model.check()?;
        let prompt = Some(self.keep(body).await?);
        self.record(EventKind::Request {
            parent,
            digest,
            prompt,
        })
        .await?;

        let before = self.meter.timing();
        let reply = model.ask(&request, &self.meter).await?;
        let Timing { ms, wait_ms } = self.meter.timing().since(before);
        self.record(EventKind::Reply {
            parent,
            reply: reply.clone(),
            ms,
            wait_ms,
        })
        .await?;
        Ok(reply)
    }

    fn recorded_reply(&self, digest: &str) -> Option<(Reply, Timing)> {
        let state = self.workspace.journal.state();
        let asks = &state.turn(self.turn)?.calls[self.call].asks;
        asks.iter()
            .filter(|ask| ask.digest == digest)
            .find_map(|ask| ask.reply.clone())
    }

    async fn record(&self, event: EventKind) -> Result<(), Fault> {
        let journal = &self.workspace.journal;
        journal.record(self.turn, event)?;
        self.meter.wait(journal.sink.flush()).await
    }
}
