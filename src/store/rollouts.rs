//! The episodes of a served run, which its clients choose as they go.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use super::EpisodeId;
use super::home::Home;
use super::lines::{self, Appender};
use crate::base::error::{Fault, InputError};
use crate::base::meter::lock;

pub(super) const ROLLOUTS: &str = "rollouts.jsonl";

/// By trial, and then by question.
pub(super) fn read(run: &Path, questions: usize) -> Result<Vec<EpisodeId>, InputError> {
    let file = run.join(ROLLOUTS);
    let mut episodes: Vec<EpisodeId> = lines::read(&file)?;
    if episodes
        .iter()
        .any(|id| id.agent > 0 || id.question >= questions)
    {
        let problem = "it names an episode that the run cannot have. Restore the file";
        return Err(InputError::in_file(&file, problem));
    }
    episodes.sort_by_key(|id| (id.trial, id.question));
    Ok(episodes)
}

/// Adds episodes to a new run.
pub struct RolloutLog {
    lines: Appender,
    /// By the question's position.
    trials: Mutex<HashMap<usize, u32>>,
}

impl RolloutLog {
    pub fn open(home: &Home) -> Result<Self, Fault> {
        Ok(Self {
            lines: home.append_to(&home.path().join(ROLLOUTS))?,
            trials: Mutex::default(),
        })
    }

    /// Makes the question's next trial part of the run.
    pub fn add(&self, question: usize) -> Result<EpisodeId, Fault> {
        let mut trials = lock(&self.trials);
        let trial = trials.entry(question).or_default();
        *trial += 1;
        let id = EpisodeId {
            agent: 0,
            question,
            trial: *trial,
        };
        self.lines.append(&id)?;
        self.lines.sync_soon();
        Ok(id)
    }
}
