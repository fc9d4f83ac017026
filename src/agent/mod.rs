//! The agent loop. It knows a model, some tools and a journal, and its whole state is the journal's.

mod episode;
pub mod mcp;
pub mod model;
mod rules;
pub mod tools;

use std::sync::Arc;

use async_trait::async_trait;

use crate::agent::model::Caller;
use crate::agent::tools::{Toolbox, Workspace};
use crate::base::error::{Fault, FaultKind};
use crate::store::{EventKind, Limit, Outcome, Settings};
pub use episode::{Episode, Player};
pub use rules::{out_of_time, shipped_prompts, system_prompt};

pub struct Loop {
    pub model: Arc<Caller>,
    pub tools: Arc<Toolbox>,
    pub settings: Settings,
}

#[async_trait]
impl Player for Loop {
    fn check(&self) -> Result<(), Fault> {
        self.model.check()
    }

    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let (journal, settings) = (&episode.journal, &self.settings);
        episode.begin(
            system_prompt(settings, episode.as_of),
            &episode.question.question,
            false,
        )?;
        let workspace = Workspace::new(journal.clone(), Some(self.model.clone()));
        loop {
            let (turn, time_left) =
                journal.read(|state| (state.turns.len() as u32, rules::time_left(settings, state)));
            let ran = self.tools.run_turn(&workspace, turn, time_left).await;
            // An answer stands, even if another call of its turn met a fault.
            if let Some(outcome) = journal.read(|state| rules::answer(settings, state)) {
                return Ok(outcome);
            }
            ran?;
            if let Some(outcome) = journal.read(|state| rules::limit(settings, state)) {
                return Ok(outcome);
            }
            if let Some(text) = journal.read(|state| rules::reminder(settings, state)) {
                journal.note(EventKind::Notice { text })?;
            }
            let (system, (messages, before_cut), time_left) = journal.read(|state| {
                (
                    state.start.system.clone(),
                    state.messages(),
                    rules::time_left(settings, state),
                )
            });
            let mut request = episode.request(&messages);
            (request.system, request.tools, request.before_cut) =
                (&system, &self.tools.specs, before_cut);
            match episode.ask(&self.model, &request, time_left).await {
                Ok(_) => {}
                Err(fault) if fault.kind == FaultKind::OutOfTime => {
                    return Ok(out_of_time(settings));
                }
                Err(fault) if fault.kind == FaultKind::Overflow => {
                    match journal.read(|state| rules::cut(settings, state)) {
                        Some(cut) => journal.note(cut)?,
                        None => {
                            return Ok(Outcome::limit(
                                Limit::Context,
                                "the context overflowed with nothing left to drop",
                            ));
                        }
                    }
                }
                Err(fault) => return Err(fault),
            }
        }
    }
}
