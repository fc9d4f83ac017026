//! A model answering a dataset's rows.

use std::sync::Arc;

use async_trait::async_trait;

use super::datasets::{self, Scorer};
use super::item::Item;
use super::rows::Row;
use super::script::Script;
use crate::agent::model::Caller;
use crate::agent::{Episode, Player};
use crate::base::error::{Fault, FaultKind, InputError};
use crate::base::text::pattern;
use crate::run::Services;
use crate::store::{Agent, Limit, Manifest, Outcome};

/// Output tokens for a label or a figure, with room to reason.
const SHORT_REPLY_TOKENS: u32 = 2_048;
/// Likewise for tagging or summarising a whole text.
const LONG_REPLY_TOKENS: u32 = 8_192;

/// One model, under two limits on its output.
pub struct Answerer {
    short: Arc<Caller>,
    long: Arc<Caller>,
    is_replay: bool,
}

impl Answerer {
    pub fn new(
        services: &Services,
        manifest: &Manifest,
        agent: &Agent,
    ) -> Result<Self, InputError> {
        let thinks_at_length =
            agent.settings.reasoning_effort.is_some() || agent.settings.thinking_budget.is_some();
        let limited_to = |tokens: u32| {
            let mut agent = agent.clone();
            if agent.settings.max_tokens.is_none() && !thinks_at_length {
                agent.settings.max_tokens = Some(tokens);
            }
            services.caller(&agent)
        };
        Ok(Self {
            short: limited_to(SHORT_REPLY_TOKENS)?,
            long: limited_to(LONG_REPLY_TOKENS)?,
            is_replay: manifest.settings.time_is_recorded,
        })
    }

    fn caller_for(&self, item: &Item) -> &Caller {
        match datasets::find(&item.dataset).map(|dataset| dataset.scorer) {
            Ok(Scorer::Tokens | Scorer::Extractive | Scorer::Abstractive) => &self.long,
            _ => &self.short,
        }
    }
}

#[async_trait]
impl Player for Answerer {
    fn check(&self) -> Result<(), Fault> {
        self.short.check()?;
        self.long.check()
    }

    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let mut script = Script::begin(episode)?;
        let item = Item::of(&episode.question).map_err(|error| Fault::rejected(error.0))?;
        let caller = self.caller_for(&item);
        let mut replies = Vec::new();
        for row in &item.rows {
            match script.ask(caller, prompt(&item, row, &replies), None).await {
                Ok(reply) => replies.push(reply.text),
                Err(fault) if fault.kind != FaultKind::Overflow => return Err(fault),
                // Earlier releases ended such a row at its limit, and a replay ends as it is told.
                Err(_) if replies.is_empty() && self.is_replay => {
                    let reason = "the prompt does not fit the model's context";
                    return Ok(Outcome::limit(Limit::Context, reason));
                }
                // One long row is no reason to stop asking for the others.
                Err(overflow) if replies.is_empty() => {
                    return Err(Fault::rejected(format!(
                        "the prompt does not fit the context of {}. Start a new run with a lower \
                         --max-tokens or fewer --shots, or give the server a larger context and \
                         resume. {overflow}",
                        caller.name
                    )));
                }
                Err(_) => break,
            }
        }
        Ok(Outcome::Answered {
            answer: item.answer(&replies),
        })
    }
}

/// In a dialogue, `{answer0}` stands for the model's own reply to turn 0.
fn prompt(item: &Item, row: &Row, replies: &[String]) -> String {
    let earlier_reply = |found: &regex::Captures| {
        let place = item
            .rows
            .iter()
            .position(|earlier| earlier.turn.to_string() == found[1]);
        match place.and_then(|place| replies.get(place)) {
            Some(reply) if row.dialogue.is_some() => reply.trim().to_owned(),
            _ => found[0].to_owned(),
        }
    };
    let query = pattern!(r"\{answer([0-9]+)\}").replace_all(&row.query, earlier_reply);
    format!("{}{query}", item.examples)
}
