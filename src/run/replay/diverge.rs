//! Where two trajectories of one episode part, timings aside.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use crate::base::text::clip;
use crate::store::{Event, EventKind};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Divergence {
    /// The recorded event's `seq`; null where the recording has no such event.
    pub seq: Option<u64>,
    pub turn: u32,
    pub event: String,
    pub recorded: String,
    pub replayed: String,
    #[serde(skip)]
    pub is_request: bool,
}

/// A step's place in the order that matters: the turn, then its phase, then the call.
type Place = (u32, u8, usize, usize);

/// Retries, resumes, unanswered requests and the order in which calls finished are accidents of the day, and are left out.
fn steps(events: &[Event]) -> BTreeMap<Place, (u64, String, String)> {
    let (mut steps, mut requests, mut names) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for Event {
        seq, turn, kind, ..
    } in events
    {
        let mut add = |place: Place, name: String, content: String| {
            drop(steps.insert(place, (*seq, name, content)))
        };
        match kind {
            EventKind::Start(start) => {
                add(
                    (0, 0, 0, 0),
                    "start (the system prompt)".into(),
                    start.system.clone(),
                );
                add(
                    (0, 0, 0, 1),
                    "start (the question)".into(),
                    start.user.clone(),
                );
            }
            EventKind::Request { parent, digest, .. } => {
                drop(requests.insert((*turn, *parent), (*seq, digest.clone())))
            }
            EventKind::Reply { parent, reply, .. } => {
                let (place, of) = parent.map_or(((*turn, 0, 0), String::new()), |call| {
                    ((*turn, 1, call), format!(" of call {}", call + 1))
                });
                add(
                    (place.0, place.1, place.2, 1),
                    format!("reply{of}"),
                    json!(reply).to_string(),
                );
                if let Some((seq, digest)) = requests.remove(&(*turn, *parent)) {
                    steps.insert(
                        (place.0, place.1, place.2, 0),
                        (seq, format!("request{of}"), format!("digest {digest}")),
                    );
                }
            }
            EventKind::ToolCall { call, name } => drop(names.insert((*turn, *call), name)),
            EventKind::ToolResult { call, result } => {
                let name = format!(
                    "tool_result of call {} ({})",
                    call + 1,
                    names.get(&(*turn, *call)).map_or("", |name| name.as_str())
                );
                let stored = result
                    .stored
                    .as_ref()
                    .map(|stored| format!("\n[the stored text has the hash {}]", stored.text));
                add(
                    (*turn, 1, *call, 2),
                    name,
                    format!("{}{}", result.text, stored.unwrap_or_default()),
                );
            }
            EventKind::Notice { text } => add((*turn, 2, 0, 0), "notice".into(), text.clone()),
            EventKind::Truncate { dropped, notice } => {
                add((*turn, 3, *dropped, 0), "truncate".into(), notice.clone())
            }
            EventKind::End(outcome) if outcome.is_final() => add(
                (u32::MAX, 0, 0, 0),
                "end".into(),
                json!(outcome).to_string(),
            ),
            EventKind::End(_)
            | EventKind::Resume
            | EventKind::Restart
            | EventKind::Retry { .. }
            | EventKind::Spent { .. } => {}
        }
    }
    steps
}

/// Every step that differs, in order. Where the recording was left unfinished, the replay may go further.
pub fn divergences(recorded: &[Event], replayed: &[Event]) -> Vec<Divergence> {
    let (before, after) = (steps(recorded), steps(replayed));
    let is_finished = before.contains_key(&(u32::MAX, 0, 0, 0));
    let places: std::collections::BTreeSet<&Place> = before
        .keys()
        .chain(after.keys().filter(|_| is_finished))
        .collect();
    let differing = places.into_iter().filter_map(|place| {
        let (old, new) = (before.get(place), after.get(place));
        let (_, event, _) = old.or(new)?;
        let [old_text, new_text] =
            [old, new].map(|step| step.map_or("(nothing)", |(.., content)| content));
        let same = old_text
            .chars()
            .zip(new_text.chars())
            .take_while(|(a, b)| a == b)
            .count();
        let from_difference = |text: &str| {
            clip(
                &text
                    .chars()
                    .skip(same.saturating_sub(40))
                    .collect::<String>(),
                200,
            )
            .into_owned()
        };
        (old_text != new_text).then(|| Divergence {
            seq: old.map(|(seq, ..)| *seq),
            turn: place.0.min(recorded.last().map_or(0, |event| event.turn)),
            event: event.clone(),
            recorded: from_difference(old_text),
            replayed: from_difference(new_text),
            is_request: event.starts_with("request"),
        })
    });
    differing.collect()
}
