//! Episodes on many machines. JetStream does the queueing, the leases and the redelivery.
//!
//! An episode's events go to a subject of their own, each with the sequence number of the one
//! before, so only one worker can ever extend it. The submitter copies them into the run folder,
//! and grants each model request.

mod address;
mod attempt;
mod bus;
mod health;
mod log;
mod pace;
mod peers;
mod sink;
mod submitter;
mod worker;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::questions::Question;
use crate::store::{EpisodeId, Event, Manifest, Trajectory};
pub use address::without_credentials;
pub use bus::Bus;
pub use submitter::Remote;
pub use worker::Worker;

/// One episode, as the queue holds it.
#[derive(Serialize, Deserialize)]
struct WorkItem {
    /// Differs for each start and resume, so that workers meet a resumed run with fresh
    /// connections.
    submission: String,
    manifest: Manifest,
    id: EpisodeId,
    question: Question,
    as_of: NaiveDate,
    /// How many events the episode had when it was queued.
    from: u64,
}

impl WorkItem {
    /// Whether the episode, whose log holds `events`, is whole and has not ended.
    fn is_playable(&self, events: &[Event]) -> bool {
        let state = Trajectory::fold(events.to_vec());
        let has_ended = state
            .outcome
            .is_some_and(|outcome| outcome.is_final() || state.events > self.from);
        !has_ended && state.events >= self.from
    }
}

/// The part of a queued message that every release can read.
#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: String,
    /// Where the submitter listens.
    reply_to: String,
    #[serde(rename = "order")]
    item: T,
}

/// What a worker says to the submitter, which answers `GO` or anything else.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum WorkerMessage {
    MayISpend,
    Refused(String),
}

const GO: &str = "go";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// An extension does not change it, so that events which only the server has are still found.
fn run_id(manifest: &Manifest) -> String {
    let first = match manifest.extensions.first() {
        Some(extension) => &extension.fingerprint,
        None => &manifest.fingerprint,
    };
    crate::base::blob::fingerprint(&(&manifest.created, first))[..20].to_owned()
}

/// The subject of one kind of message about an episode.
fn subject(kind: &str, run: &str, id: EpisodeId) -> String {
    format!(
        "tickmark.{kind}.{run}.{}-{}-{}",
        id.agent, id.question, id.trial
    )
}

/// Where the first worker says what serves a run's tools.
fn sources_subject(run: &str) -> String {
    format!("tickmark.events.{run}.sources")
}
