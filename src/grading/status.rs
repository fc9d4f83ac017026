//! Where an episode stands, as reports and the library give it.

use serde::Serialize;

/// Where an episode stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The agent gave a final answer.
    Answered,
    /// The agent's own failure, which scores 0.
    Limit,
    /// Not the agent's doing: unscored, and continued on resume.
    Error,
    /// It has not begun, or was stopped before its end.
    Pending,
}
