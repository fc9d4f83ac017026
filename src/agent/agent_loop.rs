//! The agent loop: ask the model, run its tools, and check whether the episode is over.
//!
//! All of its state is in the journal, so a resumed episode goes on from wherever it stopped.

use std::sync::Arc;

use async_trait::async_trait;

use super::episode::{Episode, Player};
use super::model::{Caller, Request};
use super::rules::{self, Answering};
use super::tools::{Toolbox, Workspace};
use crate::base::error::{Fault, FaultKind};
use crate::store::{EventKind, Journal, Limit, Outcome, Settings};

pub struct Loop {
    pub model: Arc<Caller>,
    pub tools: Arc<Toolbox>,
    pub settings: Settings,
    pub answering: Answering,
}

#[async_trait]
impl Player for Loop {
    fn check(&self) -> Result<(), Fault> {
        self.model.check()
    }

    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let system = rules::system_prompt(&self.settings, episode.as_of);
        episode
            .begin_with_files(&self.settings, system, false)
            .await?;
        let workspace = Workspace::new(episode.journal.clone(), Some(self.model.clone()));

        // A resumed episode may have stopped in the middle of a turn.
        if let Some(outcome) = self.finish_turn(&workspace).await? {
            return Ok(outcome);
        }
        loop {
            if let Some(outcome) = self.ask(episode).await? {
                return Ok(outcome);
            }
            if let Some(outcome) = self.finish_turn(&workspace).await? {
                return Ok(outcome);
            }
        }
    }
}

impl Loop {
    /// Asks for the next reply. An outcome means that the time or the context ran out first.
    async fn ask(&self, episode: &Episode) -> Result<Option<Outcome>, Fault> {
        let journal = &episode.journal;
        let reminder = rules::reminder(&self.settings, &journal.state());
        if let Some(text) = reminder {
            journal.note(EventKind::Notice { text })?;
        }

        let conversation = journal.state().conversation();
        let request = Request {
            system: &conversation.system,
            tools: &self.tools.specs,
            before_cut: conversation.before_cut,
            ..episode.request(&conversation.messages)
        };
        match episode
            .ask(&self.model, &request, self.time_left(journal))
            .await
        {
            Ok(_) => Ok(None),
            Err(fault) if fault.kind == FaultKind::OutOfTime => {
                Ok(Some(rules::out_of_time(&self.settings)))
            }
            Err(fault) if fault.kind == FaultKind::Overflow => {
                self.check_setup(journal, &fault)?;
                self.drop_oldest_turns(journal)
            }
            Err(fault) => Err(fault),
        }
    }

    /// Runs the latest reply's calls, then checks whether the episode is over.
    async fn finish_turn(&self, workspace: &Workspace) -> Result<Option<Outcome>, Fault> {
        let journal = &workspace.journal;
        let turn = journal.state().latest_turn();
        let time_ms = rules::time_for_calls(&self.settings, &journal.state());
        let tools_ran = self.tools.run_turn(workspace, turn, time_ms).await;

        let state = journal.state();
        // An answer stands, even if another call of its turn met a fault.
        if let Some(answered) = rules::answer(self.answering, &state) {
            return Ok(Some(answered));
        }
        tools_ran?;
        Ok(rules::limit(&self.settings, &state))
    }

    /// Stops the model if `overflow` came before the agent had done anything.
    fn check_setup(&self, journal: &Journal, overflow: &Fault) -> Result<(), Fault> {
        let billed = overflow.billed.as_ref();
        let has_written = billed.is_some_and(|billed| billed.usage.output > 0);
        // Earlier releases ended such an episode at its limit, and a replay ends as it is told.
        let is_replay = self.settings.time_is_recorded;
        if journal.state().latest_turn() > 0 || has_written || is_replay {
            return Ok(());
        }
        let fault = Fault::fatal(format!(
            "the first request does not fit the context of {}, so that model is stopped. Start a \
             new run with a lower --max-tokens or shorter prompts, or give the server a larger \
             context and resume. {overflow}",
            self.model.name
        ));
        Err(self.model.stop(fault))
    }

    fn drop_oldest_turns(&self, journal: &Journal) -> Result<Option<Outcome>, Fault> {
        let truncation = rules::cut(&self.settings, &journal.state());
        let Some(truncation) = truncation else {
            let detail = "the context overflowed with nothing left to drop";
            return Ok(Some(Outcome::limit(Limit::Context, detail)));
        };
        journal.note(truncation)?;
        Ok(None)
    }

    fn time_left(&self, journal: &Journal) -> f64 {
        rules::time_left(&self.settings, &journal.state())
    }
}
