//! The `[mcp]` table.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

/// An MCP server whose tools agents are offered. `${NAME}` in a header or in `env` stands for a
/// variable.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerSettings {
    /// Split into words as a shell would, and followed by `args`.
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// The only ones to offer, by the server's names for them.
    pub tools: Option<Vec<String>>,
    /// Where the command starts: the configuration's folder.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}
