//! Values worked out from a journal and kept for speed. Deleting them loses nothing.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::lines::{self, Appender};
use super::{EpisodeId, RunFolder, Summary};
use crate::base::blob::hash;
use crate::base::error::InputError;

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    episode: EpisodeId,
    /// The length of the journal that it was worked out from.
    journal_bytes: u64,
    /// The hash of that journal's last line, whose time tells it from another as long. Release
    /// 0.1.0 kept none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    last_line: Option<String>,
    value: T,
}

impl<T> Entry<T> {
    fn is_current(&self, run: &RunFolder) -> bool {
        let id = self.episode;
        if id.agent >= run.manifest.agents.len() || id.question >= run.set.questions.len() {
            return false;
        }
        lines::ending(&run.journal_path(id)).is_ok_and(|ending| {
            let is_same = |kept: &String| *kept == hash(&ending.last_line);
            ending.length == self.journal_bytes && self.last_line.as_ref().is_none_or(is_same)
        })
    }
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

    /// The values whose journals have not changed since.
    pub fn current(&self, run: &RunFolder) -> HashMap<EpisodeId, T> {
        let mut values = HashMap::new();
        for (id, entry) in self.latest() {
            if entry.is_current(run) {
                values.insert(id, entry.value);
            }
        }
        values
    }

    /// For the process that holds the run's lock. A value that cannot be written is worked out
    /// again when needed.
    pub fn keep(&self, run: &RunFolder, episode: EpisodeId, value: &T) {
        if let Ok(ending) = lines::ending(&run.journal_path(episode))
            && run.home().check().is_ok()
        {
            let entry = Entry {
                episode,
                journal_bytes: ending.length,
                last_line: Some(hash(&ending.last_line)),
                value,
            };
            self.append(run, &entry);
        }
    }

    /// For episodes about to be played: withdraws the values that a new journal could be mistaken
    /// for by its length.
    pub fn withdraw(&self, run: &RunFolder, episodes: &[EpisodeId]) {
        let mut latest = self.latest();
        for id in episodes {
            if let Some(mut entry) = latest.remove(id)
                && entry.last_line.is_none()
            {
                entry.last_line = Some("withdrawn".to_owned());
                self.append(run, &entry);
            }
        }
    }

    fn entries(&self) -> Vec<Entry<T>> {
        lines::read_undamaged(&self.path)
    }

    fn latest(&self) -> HashMap<EpisodeId, Entry<T>> {
        let entries = self.entries().into_iter();
        entries.map(|entry| (entry.episode, entry)).collect()
    }

    fn append(&self, run: &RunFolder, entry: &impl Serialize) {
        let open = || run.home().append_to(&self.path).ok();
        if let Some(appender) = self.appender.get_or_init(open) {
            let _ = appender.append(entry);
        }
    }
}

impl RunFolder {
    pub fn kept_summaries(&self) -> Derived<Summary> {
        Derived::new(self, "summaries-2")
    }

    /// Every episode's summary, reading only the journals that have none.
    pub fn summaries(&self) -> Result<Vec<(EpisodeId, Summary)>, InputError> {
        self.summaries_with(|_, _| {})
    }

    /// The same, for the process that holds the run's lock, which keeps those that were missing.
    pub fn complete_summaries(&self) -> Result<Vec<(EpisodeId, Summary)>, InputError> {
        let kept = self.kept_summaries();
        self.summaries_with(|id, summary| kept.keep(self, id, summary))
    }

    fn summaries_with(
        &self,
        when_missing: impl Fn(EpisodeId, &Summary),
    ) -> Result<Vec<(EpisodeId, Summary)>, InputError> {
        let mut kept = self.kept_summaries().current(self);
        let mut summaries = Vec::new();
        for id in self.episodes() {
            let summary = match kept.remove(&id) {
                Some(summary) => summary,
                None => {
                    let summary = Summary::of(&self.trajectory(id)?);
                    when_missing(id, &summary);
                    summary
                }
            };
            summaries.push((id, summary));
        }
        Ok(summaries)
    }

    /// Readies episodes for play, so that a new answer inherits no vote or overrule that lacks a
    /// hash. Those are tied to the answer that the episode had, where a trace of it is left.
    pub fn tie_to_former_answers(&self, episodes: &[EpisodeId]) -> anyhow::Result<()> {
        if episodes.is_empty() {
            return Ok(());
        }
        self.tie(|| {
            let mut summarised = self.answers_in_first_summaries();
            let mut answers = Vec::new();
            for id in episodes {
                let answer = match summarised.remove(id) {
                    Some(answer) => answer,
                    None => self.trajectory(*id)?.submitted().map(str::to_owned),
                };
                answers.push((*id, answer));
            }
            Ok(answers)
        })
    }

    /// The answers that release 0.1.0 summarised; `None` for an episode that has had several.
    fn answers_in_first_summaries(&self) -> HashMap<EpisodeId, Option<String>> {
        let mut answers = HashMap::new();
        for entry in Derived::<Summary>::new(self, "summaries-1").entries() {
            if let Some(answer) = entry.value.answer() {
                let known = answers
                    .entry(entry.episode)
                    .or_insert_with(|| Some(answer.to_owned()));
                known.take_if(|known| known != answer);
            }
        }
        answers
    }
}
