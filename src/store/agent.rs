//! What a run stores of each agent and judge.

use serde::{Deserialize, Serialize};

use super::variant::Variant;
use crate::base::config::{ModelSettings, Price};

/// A model or program under test.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub name: String,
    pub kind: AgentKind,
    pub settings: ModelSettings,
    pub price: Option<Price>,
    /// The command line of an outside agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<Variant>,
    /// It is a recording that has no timings.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub untimed: bool,
}

impl Agent {
    /// The model that is called and paid for. Only a variant goes by another name.
    pub fn model(&self) -> &str {
        self.variant
            .as_ref()
            .map_or(&self.name, |variant| &variant.model)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentKind {
    /// A provider's model.
    #[default]
    Model,
    /// A `Model` that a program gave to the library.
    Custom,
    Command,
    /// It answers over HTTP, at the address that the run's `operation` gives.
    Service,
    /// It is a client of `tickmark serve`, which chose its own episodes.
    Policy,
    /// Its replies come from the demo's recordings.
    Recorded,
    /// Its episodes happened elsewhere.
    Imported,
}

impl AgentKind {
    /// Whether Tickmark's loop drives it, so that its whole conversation is on record.
    pub fn is_driven(self) -> bool {
        matches!(self, Self::Model | Self::Custom | Self::Recorded)
    }

    /// Whether Tickmark can start or continue its episodes.
    pub fn is_playable(self) -> bool {
        !matches!(self, Self::Imported | Self::Policy)
    }
}
