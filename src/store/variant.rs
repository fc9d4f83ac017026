//! What a run stores of a variant.

use serde::{Deserialize, Serialize};

use crate::base::chat::ToolSpec;
use crate::base::config::Retrieval;

/// A model that goes by another name, and has conditions of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub model: String,
    #[serde(flatten)]
    pub conditions: Conditions,
}

/// The part of a run's settings that can differ between its agents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    pub max_turns: Option<u32>,
    pub max_time: f64,
    pub max_episode_tokens: Option<u64>,
    pub max_episode_cost: Option<f64>,
    pub retrieval: Retrieval,
    pub retrieval_budget: usize,
    pub system_prompt: String,
    pub own_system_prompt: bool,
    pub tools: Vec<ToolSpec>,
    pub own_tool_descriptions: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub accept_text: bool,
}
