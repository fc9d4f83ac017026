//! Values worked out from a journal and kept for speed. Deleting them loses nothing.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::lines::{self, Appender};
use super::{EpisodeId, RunFolder, Summary};
use crate::base::error::InputError;

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    episode: EpisodeId,
    /// The length of the journal that it was worked out from. Journals only grow.
    journal_bytes: u64,
    value: T,
}

/// One file of them. A name carries a version, so that a change of method starts a new file.
pub struct Derived<T> {
    path: PathBuf,
    appender: OnceLock<Option<Appender>>,
    of: PhantomData<fn(T)>,
}

impl<T: Serialize + DeserializeOwned> Derived<T> {
    pub fn new(run: &RunFolder, name: &str) -> Self {
        Self {
            path: run.path.join(format!("derived/{name}.jsonl")),
            appender: OnceLock::new(),
            of: PhantomData,
        }
    }

    /// The values whose journals have not grown since.
    pub fn current(&self, run: &RunFolder) -> HashMap<EpisodeId, T> {
        let entries: Vec<Entry<T>> = lines::read(&self.path).unwrap_or_default();
        let mut values = HashMap::new();
        for entry in entries {
            let id = entry.episode;
            let exists =
                id.agent < run.manifest.agents.len() && id.question < run.set.questions.len();
            if exists && entry.journal_bytes == journal_bytes(run, id) {
                values.insert(id, entry.value);
            }
        }
        values
    }

    /// For the process that holds the run's lock. A value that cannot be written is worked out
    /// again when needed.
    pub fn keep(&self, run: &RunFolder, episode: EpisodeId, value: &T) {
        if let Some(appender) = self
            .appender
            .get_or_init(|| Appender::open(&self.path).ok())
        {
            let _ = appender.append(&Entry {
                episode,
                journal_bytes: journal_bytes(run, episode),
                value,
            });
        }
    }
}

fn journal_bytes(run: &RunFolder, id: EpisodeId) -> u64 {
    run.journal_path(id)
        .metadata()
        .map_or(0, |metadata| metadata.len())
}

impl RunFolder {
    pub fn kept_summaries(&self) -> Derived<Summary> {
        Derived::new(self, "summaries-1")
    }

    /// Every episode's summary, reading only the journals that have none.
    pub fn summaries(&self) -> Result<Vec<(EpisodeId, Summary)>, InputError> {
        let mut kept = self.kept_summaries().current(self);
        let mut summaries = Vec::new();
        for id in self.episodes() {
            let summary = match kept.remove(&id) {
                Some(summary) => summary,
                None => Summary::of(&self.trajectory(id)?),
            };
            summaries.push((id, summary));
        }
        Ok(summaries)
    }
}
