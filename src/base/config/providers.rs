//! The `[providers]` table.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProviderSettings {
    pub protocol: Option<Protocol>,
    pub base_url: Option<String>,
    /// The variable that holds the key.
    pub key_variable: Option<String>,
    pub concurrency: Option<usize>,
    pub requests_per_minute: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Protocol {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}
