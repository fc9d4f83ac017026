//! What benchmarks without tools say to a model.

use crate::agent::shipped_prompts;
use crate::store::Prompts;

const EMPTY_REPLY: &str = "That reply was empty. Give your answer.";

/// Prompts for a model whose reply is its answer.
pub fn without_tools(system: &str) -> Prompts {
    Prompts {
        system: system.trim().to_owned(),
        reminder: EMPTY_REPLY.into(),
        cut_off: EMPTY_REPLY.into(),
        ..shipped_prompts()
    }
}
