//! The `[providers]` table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProviderSettings {
    pub protocol: Option<Protocol>,
    pub base_url: Option<String>,
    /// The variable that holds the key.
    pub key_variable: Option<String>,
    /// Prints a short-lived key, and is run again for the next.
    pub key_command: Option<KeyCommand>,
    /// The header that carries the key, where it is not the protocol's own.
    pub key_header: Option<String>,
    /// Sent with every request. `${NAME}` in a value stands for a variable.
    pub headers: BTreeMap<String, String>,
    pub concurrency: Option<usize>,
    pub requests_per_minute: Option<f64>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(
    untagged,
    expecting = "a command line, or a list of a program and its arguments"
)]
pub(crate) enum KeyCommand {
    /// Run by the system's shell.
    Line(String),
    Words(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Protocol {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}
