//! Causes that lie in how an episode went, whatever its checks asked for.

use std::collections::HashMap;

use serde_json::Value;

use super::cause::{Cause, Diagnosis};
use crate::base::chat::ToolCall;
use crate::base::text::{clip, pattern, squeeze};
use crate::store::{CallResult, Limit, Trajectory};

/// A call that is made in this many turns is no second try.
const LOOP: usize = 3;
const LONGEST_QUOTE: usize = 160;

const UNWILLING: &str = r"(?ix)
    \bI (?: \x20can(?: not | ['’]t ) | \x20will\x20not | \x20won['’]t
          | (?: \x20am | ['’]m ) \x20 (?: unable | not\x20(?: able | allowed | permitted ) ) \x20to )
        \x20 (?: help | assist | comply | advise | do\x20that
               | (?: provide | give | offer | make ) [^.\n]{0,40} (?: advice | recommendation ) )
    | \bI \x20 (?: must\x20 | have\x20to\x20 | respectfully\x20 )? (?: decline | refuse )";
const UNABLE: &str = r"(?ix) \b (?:
    cannot | can['’]t | could\x20not | couldn['’]t | unable\x20to | not\x20able\x20to
    | (?: do\x20not | don['’]t ) \x20 (?: have | know ) )";

/// Why an episode reached a limit.
pub fn at_limit(trajectory: &Trajectory, limit: Limit, detail: &str) -> Diagnosis {
    let cause = match limit {
        Limit::Refused => return Cause::Refused.shown_by(detail),
        Limit::Crashed => return Cause::Crashed.shown_by(detail),
        Limit::NoToolCalls => return Cause::NotSubmitted.shown_by(detail),
        Limit::Turns => Cause::OutOfTurns,
        Limit::Time => Cause::OutOfTime,
        Limit::Budget => Cause::OutOfBudget,
        Limit::Context => Cause::OutOfContext,
    };
    obstacle(trajectory).unwrap_or_else(|| cause.shown_by(detail))
}

/// What kept the agent from getting on, if anything did.
pub fn obstacle(trajectory: &Trajectory) -> Option<Diagnosis> {
    failing_tools(trajectory).or_else(|| repetition(trajectory))
}

/// An answer that will not answer, or that says it cannot before any work was done.
pub fn refusal(trajectory: &Trajectory, answer: &str, has_steps: bool) -> Option<Diagnosis> {
    let never_tried = has_steps && research(trajectory).next().is_none();
    let declines = pattern!(UNWILLING).is_match(answer) || (never_tried && gives_up(answer));
    declines.then(|| Cause::Refused.shown_by(quote(answer)))
}

pub fn gives_up(answer: &str) -> bool {
    pattern!(UNABLE).is_match(answer)
}

/// Every call but the one that submitted the answer.
fn research(trajectory: &Trajectory) -> impl Iterator<Item = (&ToolCall, &CallResult)> {
    trajectory
        .results()
        .filter(|(_, result)| result.answer.is_none())
}

/// At least half of the calls failed, or a tool that was tried never worked and nothing was fetched.
fn failing_tools(trajectory: &Trajectory) -> Option<Diagnosis> {
    let (failed, worked): (Vec<_>, Vec<_>) =
        research(trajectory).partition(|(_, result)| result.is_error);
    let (last_call, last_result) = failed.last()?;
    let never_worked = !worked.iter().any(|(call, _)| call.name == last_call.name);
    let has_document = worked.iter().any(|(_, result)| result.stored.is_some());
    if failed.len() < worked.len() && (has_document || !never_worked) {
        return None;
    }
    Some(Cause::ToolErrors.shown_by(format!(
        "{} of {} calls failed. The last was {}: {}",
        failed.len(),
        failed.len() + worked.len(),
        last_call.name,
        quote(&last_result.text)
    )))
}

/// At least half of the turns did nothing but what had been done before.
fn repetition(trajectory: &Trajectory) -> Option<Diagnosis> {
    let mut times: HashMap<String, usize> = HashMap::new();
    let mut repeating_turns = 0;
    for turn in &trajectory.turns {
        let mut calls: Vec<String> = turn.reply.calls.iter().map(written).collect();
        calls.dedup();
        let repeats = !calls.is_empty() && calls.iter().all(|call| times.contains_key(call));
        repeating_turns += usize::from(repeats);
        for call in calls {
            *times.entry(call).or_default() += 1;
        }
    }
    let (count, call) = times.into_iter().map(|(call, count)| (count, call)).max()?;
    (count >= LOOP && 2 * repeating_turns >= trajectory.turns.len())
        .then(|| Cause::Looped.shown_by(format!("{count} times: {}", quote(&call))))
}

/// The same text for the same call, however its JSON is spaced and ordered.
fn written(call: &ToolCall) -> String {
    let Ok(mut arguments) = serde_json::from_str::<Value>(&call.arguments) else {
        return format!("{} {}", call.name, call.arguments);
    };
    arguments.sort_all_objects();
    format!("{} {arguments}", call.name)
}

fn quote(text: &str) -> String {
    clip(&squeeze(text), LONGEST_QUOTE).into_owned()
}
