//! The earlier run that a run was made from.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Origin {
    /// The run has only questions that lost points in `run`, a path as the user gave it.
    Selection { run: String },
}
