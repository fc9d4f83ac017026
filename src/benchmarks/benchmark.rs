//! The `Benchmark` seam: where a benchmark's questions come from, how an episode is played, and how it is scored.

use std::path::Path;

use async_trait::async_trait;
use serde_json::Value;

use super::tables::{OwnResult, ScoreTables};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::records::Records;
use crate::grading::{Results, Scored};
use crate::questions::{Question, QuestionSet};
use crate::run::{Rules, Setup};
use crate::store::Task;

#[async_trait]
pub trait Benchmark: Sync {
    /// Its name in `run.json`, and in reports' JSON. Stored runs hold it, so it never changes.
    fn kind(&self) -> &'static str;

    /// Its name for people.
    fn title(&self) -> &'static str;

    /// The names by which `tickmark run` knows its question sets.
    fn set_names(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Whether it writes its questions afresh, and so takes a count and a seed.
    fn generates_questions(&self) -> bool {
        false
    }

    /// One of the sets that [`Self::set_names`] lists.
    async fn questions(&self, name: &str, _: Generate, _: &Env) -> Result<QuestionSet, InputError> {
        bad_input!("{} has no set called {name}", self.title())
    }

    /// Whether a set from a user's file is its own. A file that no benchmark claims is a research set.
    fn claims(&self, _: &QuestionSet) -> bool {
        false
    }

    /// The layout of its publisher's file, where that is not an ordinary sheet.
    fn layout(&self) -> Option<Layout> {
        None
    }

    /// How its episodes are played.
    fn rules(&self) -> Rules;

    /// Who scores its answers.
    fn scorer(&self) -> Scorer {
        Scorer::Jury
    }

    /// How one episode did, where the benchmark scores it and it has an answer.
    fn own_result(&self, _: &Results, _: &Scored) -> Result<Option<OwnResult>, InputError> {
        Ok(None)
    }

    /// A run of `set` with the default settings.
    fn setup(&self, set: QuestionSet) -> Setup {
        let mut setup = Setup::new(set, Task::new(self.kind()), self.rules());
        if let Scorer::Own { .. } = self.scorer() {
            setup.judges = None;
        }
        setup
    }
}

/// How a publisher lays out a table of questions.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The title of the column that holds a question.
    pub key: &'static str,
    pub fits: fn(&Records) -> bool,
    pub read: fn(&Path, &Records) -> Result<Vec<Question>, InputError>,
}

/// How many questions a benchmark is to write, and from which seed. `None` leaves it to the benchmark.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Generate {
    pub count: Option<usize>,
    pub seed: Option<u64>,
}

pub enum Scorer {
    /// The jury, against the questions' rubrics.
    Jury,
    /// The jury, from whose verdicts the benchmark also works out its publisher's scores.
    JuryAndPublisher { score: fn(&Results) -> OwnScores },
    /// The benchmark, with metrics of its own. Its runs have no Partial Credit.
    Own {
        score: fn(&Results) -> Result<OwnScores, InputError>,
        /// The command that prints them.
        command: &'static str,
    },
}

/// A run's scores in a benchmark's own metrics.
pub struct OwnScores {
    /// An object, for programs.
    pub json: Value,
    pub tables: ScoreTables,
}
