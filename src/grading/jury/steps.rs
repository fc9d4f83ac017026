//! What an agent did on the way to its answer, as far as checks can ask about it.

use std::collections::BTreeSet;

use crate::agent::tools::evidence_of;
use crate::base::text::{clip, without_thinking};
use crate::store::{Evidence, Trajectory};

// How many characters a judge reads of a call's arguments, of its result, and of each end of the whole.
const LONGEST_ARGUMENTS: usize = 1_500;
const LONGEST_RESULT: usize = 4_000;
const KEPT_AT_EACH_END: usize = 75_000;

#[derive(Debug, Default)]
pub struct Steps {
    /// Those that it called without an error.
    pub tools: BTreeSet<String>,
    /// The addresses of the documents that it opened or was given, and of the tables that it was
    /// shown. A search result is not among them.
    pub fetched: BTreeSet<String>,
    /// Its turns as a judge reads them.
    pub text: String,
}

impl Steps {
    pub fn of(trajectory: &Trajectory) -> Self {
        let mut steps = Self {
            text: without_middle(write_turns(trajectory), KEPT_AT_EACH_END),
            ..Self::default()
        };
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
        Evidence::Address { url }
        | Evidence::Document { url, .. }
        | Evidence::Rows { url, .. }
        | Evidence::Data { url, .. } => Some(url),
        _ => None,
    }
}

/// Leaves out the model's name, and its reasoning, which only some providers show.
fn write_turns(trajectory: &Trajectory) -> String {
    let mut lines = Vec::new();
    for (number, turn) in (1..).zip(&trajectory.turns) {
        lines.push(format!("Turn {number}"));
        let said = without_thinking(&turn.reply.text).trim();
        if !said.is_empty() {
            lines.push(format!("Said: {said}"));
        }
        for (call, result) in turn.results() {
            let arguments = clip(&call.arguments, LONGEST_ARGUMENTS);
            lines.push(format!("Called {}: {arguments}", call.name));
            let label = if result.is_error { "Error" } else { "Result" };
            lines.push(format!("{label}: {}", clip(&result.text, LONGEST_RESULT)));
        }
    }
    lines.join("\n")
}

/// The first and the last `kept` characters of `text`.
fn without_middle(text: String, kept: usize) -> String {
    let starts = || text.char_indices().map(|(start, _)| start);
    match (starts().nth(kept), starts().nth_back(kept - 1)) {
        (Some(from), Some(to)) if from < to => {
            format!(
                "{}\n[Steps are left out here.]\n{}",
                &text[..from],
                &text[to..]
            )
        }
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_steps_keep_both_ends() {
        let cut = |text: &str| without_middle(text.to_owned(), 2);
        assert_eq!(cut("é€£¥"), "é€£¥");
        assert_eq!(cut("é€-£¥"), "é€\n[Steps are left out here.]\n£¥");
    }
}
