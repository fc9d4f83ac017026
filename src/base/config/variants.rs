//! The `[variants]` table.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::models::ModelSettings;
use crate::base::text::pattern;

/// A model under conditions of its own. What it does not set is as the run has it.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct VariantSettings {
    pub model: String,
    pub system_prompt: Option<PathBuf>,
    pub tool_descriptions: Option<PathBuf>,
    pub tools: Option<Vec<String>>,
    /// The MCP servers whose tools it has, where `tools` does not say.
    pub mcp: Option<Vec<String>>,
    pub max_turns: Option<NonZeroU32>,
    pub max_time: Option<f64>,
    pub max_episode_tokens: Option<NonZeroU64>,
    pub max_episode_cost: Option<f64>,
    pub retrieval: Option<Retrieval>,
    pub retrieval_budget: Option<NonZeroUsize>,
    pub accept_text: Option<bool>,
    #[serde(flatten)]
    pub model_settings: ModelSettings,
    /// serde cannot refuse unknown fields beside flattened ones.
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Retrieval {
    /// Send the best passages when a text is over the budget
    #[default]
    Auto,
    /// Always send the whole text
    Full,
}

impl VariantSettings {
    /// What is wrong with the variant called `name`, and how to put it right.
    pub(super) fn check(&self, name: &str) -> Result<(), String> {
        // Without a slash, it cannot be taken for a model.
        if !pattern!(r"^\w[\w.+-]*$").is_match(name) {
            return Err("that cannot name a variant. Use letters, digits, _, -, + and .".into());
        }
        if let Some(unknown) = self.unknown.keys().next() {
            return Err(format!(
                "there is no setting called \"{unknown}\". A variant takes model, system_prompt, \
                 tools, mcp, tool_descriptions, max_turns, max_time, max_episode_tokens, \
                 max_episode_cost, retrieval, retrieval_budget, accept_text, and the settings of \
                 [models], such as reasoning_effort"
            ));
        }
        if self.tools.is_some() && self.mcp.is_some() {
            return Err("give tools or mcp, not both. A server's name may stand in tools".into());
        }
        if self.model_settings.price_as.is_some() {
            let model = &self.model;
            return Err(format!(
                "a price belongs to the model. Put price_as under [models.\"{model}\"]"
            ));
        }
        for (field, limit) in [
            ("max_time", self.max_time),
            ("max_episode_cost", self.max_episode_cost),
        ] {
            if limit.is_some_and(|limit| !limit.is_finite() || limit <= 0.0) {
                return Err(format!("give {field} a number above 0"));
            }
        }
        Ok(())
    }

    /// Makes its files' paths start from `folder`.
    pub(super) fn locate_files(&mut self, folder: &Path) {
        let files = [&mut self.system_prompt, &mut self.tool_descriptions];
        for file in files.into_iter().flatten() {
            *file = folder.join(&*file);
        }
    }
}
