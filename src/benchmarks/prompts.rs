//! What benchmarks without tools say to a model.

use std::sync::Arc;

use crate::agent::{Answering, shipped_prompts};
use crate::run::Rules;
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

/// Rules for a model that answers from what it is given and what it knows, so with nothing to audit.
pub fn closed_book(system: &str) -> Rules {
    Rules {
        prompts: without_tools(system),
        offers_tools: false,
        is_audited: false,
        make_player: Arc::new(|services, manifest, agent| {
            services.player(manifest, agent, Answering::ReplyAfterThinking)
        }),
    }
}
