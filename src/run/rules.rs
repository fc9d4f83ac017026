//! All that a run knows of the benchmark that it runs.

use std::sync::Arc;

use super::services::Services;
use crate::agent::{Player, tools};
use crate::base::error::InputError;
use crate::store::{Agent, Manifest, Prompts, Settings};

/// Gives the player for one of a run's agents.
pub type PlayerFactory =
    dyn Fn(&Services, &Manifest, &Agent) -> Result<Arc<dyn Player>, InputError> + Send + Sync;

/// Finds the rules of a stored run.
pub type RulesLookup = fn(&Manifest) -> Result<Rules, InputError>;

/// How a benchmark's episodes are played.
#[derive(Clone)]
pub struct Rules {
    /// Today's. A run keeps those that it began with.
    pub prompts: Prompts,
    /// Whether the built-in tools are offered to a run that names none.
    pub offers_tools: bool,
    /// Whether answers are prose whose figures the audit can trace.
    pub is_audited: bool,
    pub make_player: Arc<PlayerFactory>,
}

impl Rules {
    /// Says which of a stored run's prompts and tool descriptions are no longer today's, if any are.
    pub fn wording_note(&self, stored: &Settings) -> Option<String> {
        let mut reworded = Vec::new();
        if !stored.own_system_prompt && stored.prompts.system != self.prompts.system {
            reworded.push("the system prompt".to_owned());
        }
        let notices = |prompts: &Prompts| Prompts {
            system: String::new(),
            ..prompts.clone()
        };
        if notices(&stored.prompts) != notices(&self.prompts) {
            reworded.push("the notices between turns".to_owned());
        }
        if !stored.own_tool_descriptions {
            for today in tools::built_in().iter().map(|tool| tool.spec()) {
                if stored
                    .tools
                    .iter()
                    .any(|then| then.name == today.name && *then != today)
                {
                    reworded.push(format!("the description of {}", today.name));
                }
            }
        }
        // An imported run records no prompts of ours.
        if reworded.is_empty() || stored.prompts == Prompts::default() {
            return None;
        }
        Some(format!(
            "The run keeps the prompts and tool descriptions that it recorded. Today's differ in {}.",
            reworded.join(", ")
        ))
    }

    /// A player for each agent that `plays`, by the agent's position.
    pub(super) fn players(
        &self,
        services: &Services,
        manifest: &Manifest,
        plays: impl Fn(usize) -> bool,
    ) -> Result<Vec<Option<Arc<dyn Player>>>, InputError> {
        let mut players = vec![None; manifest.agents.len()];
        for (index, agent) in manifest.agents.iter().enumerate() {
            if plays(index) {
                players[index] = Some((self.make_player)(services, manifest, agent)?);
            }
        }
        Ok(players)
    }
}
