//! FinBen, on the same models, scheduler and journal as everything else.

pub mod datasets;
mod episode;
pub mod hub;
mod item;
pub mod neural;
mod player;
pub mod replies;
pub mod results;
pub mod rows;
pub mod scoring;
mod script;
pub mod source;
mod tables;
pub mod trading;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::benchmark::{Benchmark, OwnScores, Scorer};
use super::prompts::without_tools;
use super::tables::OwnResult;
use crate::agent::Player;
use crate::base::error::{InputError, bad_input};
use crate::grading::{Results, Scored};
use crate::questions::QuestionSet;
use crate::run::{Rules, Services, Setup};
use crate::store::{Agent, Manifest};
pub use item::Selection;
use neural::Neural;
use results::Scores;
use scoring::Scoring;

/// Its questions come from the rows or prices that `tickmark finben` is given, so it has no named
/// sets.
pub struct FinBen;

impl Benchmark for FinBen {
    fn kind(&self) -> &'static str {
        "finben"
    }

    fn title(&self) -> &'static str {
        "FinBen"
    }

    fn rules(&self) -> Rules {
        Rules {
            prompts: without_tools(""),
            offers_tools: false,
            is_audited: false,
            make_player: Arc::new(player),
        }
    }

    fn scorer(&self) -> Scorer {
        Scorer::Own {
            score: |results| scores(results, None, &mut Neural::kept_in(&results.run.path)),
            command: "tickmark finben report",
        }
    }

    fn own_result(
        &self,
        results: &Results,
        scored: &Scored,
    ) -> Result<Option<OwnResult>, InputError> {
        let Some(answer) = scored.summary.answer() else {
            return Ok(None);
        };
        match Options::of(&results.run.manifest)? {
            Options::Datasets { scoring, .. } => {
                episode::of_rows(results.run.question(scored.id), answer, scoring).map(Some)
            }
            Options::Trading(_) => trading::own_result(results, scored),
        }
    }
}

/// What a run's settings say about its FinBen task.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "snake_case")]
pub enum Options {
    Datasets {
        scoring: Scoring,
        shots: usize,
        seed: u64,
    },
    Trading(trading::Options),
}

impl Options {
    fn of(manifest: &Manifest) -> Result<Self, InputError> {
        Self::deserialize(&manifest.settings.task.options).map_err(|error| {
            InputError(format!(
                "the run's FinBen options are damaged ({error}). Restore run.json"
            ))
        })
    }

    /// A run of `set` with these options.
    pub fn setup(self, set: QuestionSet) -> Setup {
        let mut setup = FinBen.setup(set);
        setup.settings.task.options = json!(self);
        setup
    }
}

fn player(
    services: &Services,
    manifest: &Manifest,
    agent: &Agent,
) -> Result<Arc<dyn Player>, InputError> {
    Ok(match Options::of(manifest)? {
        Options::Datasets { .. } => Arc::new(player::Answerer::new(services, manifest, agent)?),
        Options::Trading(options) => Arc::new(trading::Trader::new(services, agent, options)?),
    })
}

/// Without a `scoring`, it is the run's own.
pub fn scores(
    results: &Results,
    scoring: Option<Scoring>,
    neural: &mut Neural,
) -> Result<OwnScores, InputError> {
    let run = &results.run;
    if run.manifest.settings.task.kind != FinBen.kind() {
        bad_input!(
            "{} is not a FinBen run. Use `tickmark report`",
            run.path.display()
        );
    }
    match Options::of(&run.manifest)? {
        Options::Datasets { scoring: own, .. } => {
            let scores = Scores::of_run(results, scoring.unwrap_or(own), neural)?;
            Ok(OwnScores {
                json: json!(scores),
                tables: scores.tables(),
            })
        }
        Options::Trading(options) => {
            let performance = trading::Performance::of_run(results, &options)?;
            Ok(OwnScores {
                json: json!(performance),
                tables: performance.tables(),
            })
        }
    }
}
