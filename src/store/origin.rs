//! The earlier run that a run was made from.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Origin {
    /// The run has only questions that lost points in `run`, a path as the user gave it.
    Selection { run: String },
    /// The run's one episode keeps the turns before `turn` of an episode of `run`.
    Fork {
        run: String,
        model: String,
        question: String,
        trial: u32,
        turn: u32,
        /// Which call of the last kept turn has a result that the user wrote, from 1.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        replaced_call: Option<usize>,
    },
}
