//! Where two trajectories of one episode part, timings aside.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::base::chat::Reply;
use crate::base::text::clip;
use crate::store::{CallResult, Event, EventKind};

/// Characters shown before the first one that differs, and in all.
const LEAD: usize = 40;
const SHOWN: usize = 200;

#[derive(Debug, Clone, PartialEq)]
pub struct Divergence {
    /// The recorded event's `seq`; `None` where the recording has no such event.
    pub seq: Option<u64>,
    pub turn: u32,
    pub event: String,
    pub recorded: String,
    pub replayed: String,
    pub is_request: bool,
}

/// A step's place in an episode. Places sort in the order that matters, whatever order calls finished in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    turn: u32,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    SystemPrompt,
    Question,
    /// With no `call`, the agent's own request and reply.
    Exchange {
        call: Option<usize>,
        part: Part,
    },
    Notice,
    Truncation {
        dropped: usize,
    },
    End,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Request,
    Reply,
    ToolResult,
}

const END: Place = Place {
    turn: u32::MAX,
    phase: Phase::End,
};

struct Step {
    seq: u64,
    name: String,
    content: String,
}

/// Every step that differs, in order. Where the recording was left unfinished, the replay may go further.
pub fn divergences(recorded: &[Event], replayed: &[Event]) -> Vec<Divergence> {
    let old_steps = Steps::of(recorded);
    let new_steps = Steps::of(replayed);
    let mut places: BTreeSet<&Place> = old_steps.keys().collect();
    if old_steps.contains_key(&END) {
        places.extend(new_steps.keys());
    }
    let last_turn = recorded.last().map_or(0, |event| event.turn);

    let mut found = Vec::new();
    for place in places {
        let old = old_steps.get(place);
        let new = new_steps.get(place);
        let [old_text, new_text] =
            [old, new].map(|step| step.map_or("(nothing)", |step| &step.content));
        if let Some(step) = old.or(new)
            && old_text != new_text
        {
            found.push(Divergence {
                seq: old.map(|step| step.seq),
                turn: place.turn.min(last_turn),
                event: step.name.clone(),
                recorded: from_difference(old_text, new_text),
                replayed: from_difference(new_text, old_text),
                is_request: matches!(
                    place.phase,
                    Phase::Exchange {
                        part: Part::Request,
                        ..
                    }
                ),
            });
        }
    }
    found
}

/// `text` from shortly before it first differs from `other`.
fn from_difference(text: &str, other: &str) -> String {
    let same = text
        .chars()
        .zip(other.chars())
        .take_while(|(ours, theirs)| ours == theirs)
        .count();
    let rest: String = text.chars().skip(same.saturating_sub(LEAD)).collect();
    clip(&rest, SHOWN).into_owned()
}

/// Gathers an episode's steps. Retries, resumes and unanswered requests are accidents of the day, and are left out.
#[derive(Default)]
struct Steps {
    steps: BTreeMap<Place, Step>,
    unanswered: BTreeMap<Place, Step>,
    /// By turn and call.
    tool_names: BTreeMap<(u32, usize), String>,
}

impl Steps {
    fn of(events: &[Event]) -> BTreeMap<Place, Step> {
        let mut gathered = Self::default();
        for event in events {
            gathered.add(event);
        }
        gathered.steps
    }

    fn add(&mut self, event: &Event) {
        let turn = event.turn;
        let at = |phase| Place { turn, phase };
        let exchange = |call, part| at(Phase::Exchange { call, part });
        let step = |name: &str, content: &str| Step {
            seq: event.seq,
            name: name.to_owned(),
            content: content.to_owned(),
        };
        match &event.kind {
            EventKind::Start(start) => {
                self.steps.insert(
                    at(Phase::SystemPrompt),
                    step("start (the system prompt)", &start.system),
                );
                self.steps.insert(
                    at(Phase::Question),
                    step("start (the question)", &start.first_message()),
                );
            }
            EventKind::Request { parent, digest, .. } => {
                let request = step(&of_call("request", *parent), &format!("digest {digest}"));
                self.unanswered
                    .insert(exchange(*parent, Part::Request), request);
            }
            EventKind::Reply { parent, reply, .. } => {
                let request = self
                    .unanswered
                    .remove_entry(&exchange(*parent, Part::Request));
                self.steps.extend(request);
                let reply = step(&of_call("reply", *parent), &meaning(reply));
                self.steps.insert(exchange(*parent, Part::Reply), reply);
            }
            EventKind::ToolCall { call, name } => {
                self.tool_names.insert((turn, *call), name.clone());
            }
            EventKind::ToolResult { call, result } => {
                let tool = self
                    .tool_names
                    .get(&(turn, *call))
                    .map_or("", String::as_str);
                let name = format!("{} ({tool})", of_call("tool_result", Some(*call)));
                self.steps.insert(
                    exchange(Some(*call), Part::ToolResult),
                    step(&name, &content(result)),
                );
            }
            EventKind::Notice { text } => {
                self.steps.insert(at(Phase::Notice), step("notice", text));
            }
            EventKind::Truncate { dropped, notice } => {
                self.steps.insert(
                    at(Phase::Truncation { dropped: *dropped }),
                    step("truncate", notice),
                );
            }
            EventKind::End(outcome) if outcome.is_final() => {
                self.steps
                    .insert(END, step("end", &json!(outcome).to_string()));
            }
            EventKind::End(_)
            | EventKind::Resume
            | EventKind::Restart
            | EventKind::Fork
            | EventKind::Retry { .. }
            | EventKind::Spent { .. }
            | EventKind::Documents { .. } => {}
        }
    }
}

fn of_call(event: &str, call: Option<usize>) -> String {
    match call {
        Some(index) => format!("{event} of call {}", index + 1),
        None => event.to_owned(),
    }
}

/// What a reply says and does. Its usage, its cost, its ids and the provider's own form are no part of that.
fn meaning(reply: &Reply) -> String {
    let mut calls = Vec::new();
    for call in &reply.calls {
        let mut arguments = call
            .parsed_arguments()
            .unwrap_or_else(|_| Value::from(call.arguments.as_str()));
        arguments.sort_all_objects();
        calls.push(json!({"name": call.name, "arguments": arguments}));
    }
    json!({"text": reply.text, "calls": calls, "stop": reply.stop}).to_string()
}

fn content(result: &CallResult) -> String {
    match &result.stored {
        Some(stored) => format!(
            "{}\n[the stored text has the hash {}]",
            result.text, stored.text
        ),
        None => result.text.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chat::ToolCall;

    fn episode(arguments: &str, cost_usd: Option<f64>) -> [Event; 1] {
        let call = ToolCall {
            id: format!("{cost_usd:?}"),
            name: "calculator".into(),
            arguments: arguments.into(),
        };
        let reply = Reply {
            cost_usd,
            ..Reply::calling(vec![call])
        };
        let kind = EventKind::Reply {
            parent: None,
            reply,
            ms: 1.0,
            wait_ms: 0.0,
        };
        [Event {
            seq: 0,
            attempt: 1,
            at: Default::default(),
            turn: 1,
            kind,
        }]
    }

    #[test]
    fn replies_are_compared_by_what_they_say_and_do() {
        let recorded = episode(r#"{"a": 1, "b": 2}"#, None);
        assert_eq!(
            divergences(&recorded, &episode(r#"{"b":2,"a":1}"#, Some(0.5))),
            []
        );
        assert_eq!(
            divergences(&recorded, &episode(r#"{"a": 1, "b": 3}"#, None))[0].event,
            "reply"
        );
    }
}
