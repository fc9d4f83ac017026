//! An outside agent under test: it has a loop of its own, and calls the tools over MCP.

use std::sync::Arc;

use async_trait::async_trait;

use super::episode_host::{Ending, EpisodeHost};
use super::usage::Reported;
use crate::agent::model::Budget;
use crate::agent::rules::system_prompt;
use crate::agent::tools::Toolbox;
use crate::agent::{Episode, Player};
use crate::base::config::Price;
use crate::base::error::Fault;
use crate::data::net::{Gate, Net, Retrier};
use crate::store::{EventKind, Outcome, Settings, Turn};

/// A way of putting a question to an outside agent.
#[async_trait]
pub trait Asker: Send + Sync {
    /// Fails if the agent could not do its work. After a fault that may pass, it is asked again.
    async fn attempt(&self, terms: &Terms, episode: &Episode) -> Result<Ending, Fault>;
}

/// What an outside agent plays under.
pub struct Terms {
    pub tools: Arc<Toolbox>,
    pub settings: Settings,
    pub price: Option<Price>,
    pub net: Arc<Net>,
    pub budget: Arc<Budget>,
}

impl Terms {
    pub(super) fn host(&self, episode: &Episode) -> Arc<EpisodeHost> {
        let env = self.net.env.clone();
        EpisodeHost::new(self.tools.clone(), env, episode.journal.clone())
    }

    pub(super) fn record_usage(&self, episode: &Episode, reported: &Reported) -> Result<(), Fault> {
        let usage = reported.usage();
        let cost_usd = reported.cost(self.price);
        self.budget.charge(&episode.agent, cost_usd);
        episode.journal.note(EventKind::Spent { usage, cost_usd })
    }
}

pub struct Outside {
    asker: Box<dyn Asker>,
    terms: Terms,
    gate: Gate,
    retrier: Retrier,
}

impl Outside {
    pub fn new(asker: Box<dyn Asker>, terms: Terms) -> Self {
        Self {
            asker,
            gate: Gate::new(usize::MAX, None),
            retrier: Retrier::new(terms.net.retry_policy),
            terms,
        }
    }

    /// An outside agent cannot go on from where it stopped: it has answered, or starts again.
    async fn attempt(&self, episode: &Episode) -> Result<Ending, Fault> {
        let journal = &episode.journal;
        if let Some(answer) = journal.state().turns.iter().find_map(Turn::answer) {
            let answer = answer.to_owned();
            return Ok(Ok(Outcome::Answered { answer }));
        }
        self.terms.budget.check()?;
        let has_begun = !journal.state().turns.is_empty();
        if has_begun {
            journal.note(EventKind::Restart)?;
        }
        self.asker.attempt(&self.terms, episode).await
    }
}

#[async_trait]
impl Player for Outside {
    fn check(&self) -> Result<(), Fault> {
        self.gate.check()
    }

    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let settings = &self.terms.settings;
        let system = system_prompt(settings, episode.as_of);
        episode.begin_with_files(settings, system, true).await?;
        let meter = episode.journal.meter(1, None);
        let attempt = || self.attempt(episode);
        self.retrier.run(&self.gate, &meter, attempt).await?
    }
}
