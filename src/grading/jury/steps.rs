//! What an agent did on the way to its answer, as far as checks can ask about it.

use std::collections::BTreeSet;

use crate::agent::tools::evidence_of;
use crate::store::{Evidence, Trajectory};

#[derive(Debug, Default)]
pub struct Steps {
    /// Those that it called without an error.
    pub tools: BTreeSet<String>,
    /// The addresses of the documents that it opened or was given, and of the tables that it was
    /// shown. A search result is not among them.
    pub fetched: BTreeSet<String>,
}

impl Steps {
    pub fn of(trajectory: &Trajectory) -> Self {
        let mut steps = Self::default();
        for file in &trajectory.start.files {
            steps.fetched.insert(file.url.clone());
        }
        for (call, result) in trajectory.results() {
            if !result.is_error {
                steps.tools.insert(call.name.clone());
            }
        }
        for turn in &trajectory.turns {
            for (call, state) in turn.reply.calls.iter().zip(&turn.calls) {
                let evidence = evidence_of(call, state).into_iter();
                steps.fetched.extend(evidence.filter_map(fetched_address));
            }
        }
        steps
    }
}

fn fetched_address(evidence: Evidence) -> Option<String> {
    match evidence {
        Evidence::Address { url } | Evidence::Document { url, .. } | Evidence::Rows { url, .. } => {
            Some(url)
        }
        _ => None,
    }
}
