//! FinBen, on the same models, scheduler and journal as everything else.

pub mod datasets;
pub mod hub;
mod item;
pub mod neural;
mod player;
pub mod replies;
pub mod results;
pub mod rows;
pub mod scoring;
mod script;
mod sheets;
pub mod trading;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::agent::Player;
use crate::base::error::InputError;
use crate::run::Services;
use crate::store::{Agent, Manifest, Task};
pub use item::questions;

/// What a run's settings say about its FinBen task.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "snake_case")]
pub enum Options {
    Datasets {
        scoring: scoring::Scoring,
        shots: usize,
        seed: u64,
    },
    Trading(trading::Options),
}

impl Options {
    pub fn of(manifest: &Manifest) -> Option<Self> {
        let Task::Finben { options } = &manifest.settings.task else {
            return None;
        };
        serde_json::from_value(options.clone()).ok()
    }

    pub fn into_task(self) -> Task {
        Task::Finben {
            options: serde_json::json!(self),
        }
    }
}

/// A player for any run: FinBen's own for its tasks, and otherwise the usual one.
pub fn cast(
    services: &Services,
    manifest: &Manifest,
    agent: &Agent,
) -> Result<Arc<dyn Player>, InputError> {
    Ok(match Options::of(manifest) {
        None => return services.player(manifest, agent),
        Some(Options::Datasets { .. }) => Arc::new(player::Answerer::new(services, agent)?),
        Some(Options::Trading(options)) => {
            Arc::new(trading::Trader::new(services, agent, options)?)
        }
    })
}
