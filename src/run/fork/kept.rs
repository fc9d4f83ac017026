//! The events that a fork takes over from its origin.

use crate::base::chat::Reply;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{counted, pattern};
use crate::store::{CallResult, Event, EventKind, Evidence, Limit, Outcome, Trajectory};

/// Where the audit says that a figure from a replaced result was found.
const REPLACED: &str = "fork:tool-result";

/// The events of an episode's first turns.
pub struct Kept {
    events: Vec<Event>,
    turns: u32,
}

impl Kept {
    /// All that the model had been told when it was asked for `turn`.
    pub fn before(turn: u32, mut events: Vec<Event>) -> Result<Self, InputError> {
        let last = last_turn_to_play(&Trajectory::fold(events.clone()));
        if events.is_empty() {
            bad_input!("the episode has no turn to fork at. Play it with `tickmark resume`");
        }
        if !(1..=last).contains(&turn) {
            bad_input!("the episode has no turn {turn} to play on from. Use one from 1 to {last}");
        }
        let turns = turn - 1;
        events.retain(|event| match event.kind {
            EventKind::Resume | EventKind::Retry { .. } | EventKind::Fork | EventKind::End(_) => {
                false
            }
            // The request that overflowed is made again, and may now fit.
            EventKind::Truncate { .. } => event.turn < turns,
            _ => event.turn <= turns,
        });
        Ok(Self { events, turns })
    }

    /// Puts `text` in place of the result of a call of the last turn, by default its last.
    /// Returns the call's number, from 1, and how many calls the turn has.
    pub fn replace_result(
        &mut self,
        call: Option<usize>,
        text: &str,
    ) -> Result<(usize, usize), InputError> {
        let turn = self.turns;
        let state = Trajectory::fold(self.events.clone());
        let calls = state.turn(turn).map_or(0, |last| last.calls.len());
        if calls == 0 {
            bad_input!(
                "--tool-result replaces a result of the turn before --turn, and there is none \
                 before turn {}. Give the turn after the call",
                turn + 1
            );
        }
        let number = call.unwrap_or(calls);
        for event in self.events.iter_mut().filter(|event| event.turn == turn) {
            if let EventKind::ToolResult { call, result } = &mut event.kind
                && *call + 1 == number
            {
                replace(result, text);
                return Ok((number, calls));
            }
        }
        bad_input!(
            "turn {turn} has {}, and no result for call {number}. Choose another with --call",
            counted(calls, "call")
        )
    }

    /// Drops the state that only the model which gave the replies can read.
    pub fn hand_over(&mut self, is_same_provider: bool) {
        for event in &mut self.events {
            if let EventKind::Reply {
                parent: None,
                reply,
                ..
            } = &mut event.kind
            {
                reply.raw = serde_json::Value::Null;
                rename_calls(reply, event.turn, is_same_provider);
            }
        }
    }

    /// The start of the journal of `agent`'s first trial.
    pub fn into_journal(mut self, agent: &str) -> Vec<Event> {
        self.events.push(Event {
            seq: 0,
            attempt: 1,
            at: chrono::Utc::now(),
            turn: self.turns,
            kind: EventKind::Fork,
        });
        for (seq, event) in (0..).zip(&mut self.events) {
            event.seq = seq;
            event.attempt = 1;
            if let EventKind::Start(start) = &mut event.kind {
                agent.clone_into(&mut start.model);
                start.trial = 1;
            }
        }
        self.events
    }
}

/// The episode's last turn, or the one after it where that was still to come.
fn last_turn_to_play(state: &Trajectory) -> u32 {
    let could_go_on = match state.outcome {
        None | Some(Outcome::Error { .. }) => state.submitted().is_none(),
        Some(Outcome::Limit { reason, .. }) => reason == Limit::Context,
        Some(Outcome::Answered { .. }) => false,
    };
    // An episode can run out of time before its first reply.
    (state.latest_turn() + u32::from(could_go_on)).max(1)
}

/// A document that the call stored stays, since later calls may name it.
fn replace(result: &mut CallResult, text: &str) {
    let mut evidence = vec![Evidence::Text {
        url: REPLACED.to_owned(),
        text: text.to_owned(),
    }];
    if let Some(stored) = &result.stored {
        evidence.push(Evidence::Document {
            url: stored.url.clone(),
            date: stored.date,
            body: stored.text.clone(),
        });
    }
    text.clone_into(&mut result.text);
    result.is_error = false;
    result.evidence = Some(evidence);
}

/// Providers refuse one another's ids. All of them take nine letters and digits.
fn rename_calls(reply: &mut Reply, turn: u32, is_same_provider: bool) {
    for (index, call) in reply.calls.iter_mut().enumerate() {
        // One provider may serve several protocols.
        if !is_same_provider || !pattern!(r"^[A-Za-z0-9_-]+$").is_match(&call.id) {
            call.id = format!("k{turn:05}{index:03}");
        }
    }
}
