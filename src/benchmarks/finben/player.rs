//! A model answering a dataset's rows.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;

use super::datasets::{self, Scorer};
use super::item::Item;
use super::script::Script;
use crate::agent::model::Caller;
use crate::agent::{Episode, Player};
use crate::base::error::{Fault, FaultKind, InputError};
use crate::base::text::pattern;
use crate::run::Services;
use crate::store::{Agent, Limit, Outcome};

/// Output tokens for a label or a figure, and for tagging or summarising a whole text. Both leave room to reason.
const LIMITS: [u32; 2] = [2_048, 8_192];

pub struct Answerer {
    /// The model under each of `LIMITS`.
    callers: [Arc<Caller>; 2],
}

impl Answerer {
    pub fn new(services: &Services, agent: &Agent) -> Result<Self, InputError> {
        let thinks_at_length =
            agent.settings.reasoning_effort.is_some() || agent.settings.thinking_budget.is_some();
        let [short, long] = LIMITS.map(|limit| {
            let mut agent = agent.clone();
            agent.settings.max_tokens = agent
                .settings
                .max_tokens
                .or((!thinks_at_length).then_some(limit));
            services.caller(&agent)
        });
        Ok(Self {
            callers: [short?, long?],
        })
    }
}

#[async_trait]
impl Player for Answerer {
    fn check(&self) -> Result<(), Fault> {
        self.callers.iter().try_for_each(|caller| caller.check())
    }

    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let mut script = Script::begin(episode)?;
        let item = Item::of(&episode.question).map_err(|error| Fault::rejected(error.0))?;
        let is_long = datasets::find(&item.dataset).is_ok_and(|it| {
            matches!(
                it.scorer,
                Scorer::Tokens | Scorer::Extractive | Scorer::Abstractive
            )
        });
        let mut replies: Vec<String> = Vec::new();
        for row in &item.rows {
            let earlier = |found: &regex::Captures| {
                let place = item
                    .rows
                    .iter()
                    .position(|it| it.turn.to_string() == found[1])
                    .filter(|_| row.dialogue.is_some());
                place
                    .and_then(|place| replies.get(place))
                    .map_or_else(|| found[0].to_owned(), |reply| reply.trim().to_owned())
            };
            let prompt = format!(
                "{}{}",
                item.examples,
                pattern!(r"\{answer([0-9]+)\}").replace_all(&row.query, earlier)
            );
            match script
                .ask(&self.callers[usize::from(is_long)], prompt, None)
                .await
            {
                Err(fault) if fault.kind == FaultKind::Overflow && replies.is_empty() => {
                    return Ok(Outcome::limit(
                        Limit::Context,
                        "the prompt does not fit the model's context",
                    ));
                }
                Err(fault) if fault.kind == FaultKind::Overflow => break,
                reply => replies.push(reply?.text),
            }
        }
        Ok(Outcome::Answered {
            answer: if item.rows.len() == 1 {
                replies.concat()
            } else {
                json!(replies).to_string()
            },
        })
    }
}
