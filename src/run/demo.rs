//! The demo's recordings in `transcripts/`. They are keyed by position, so they outlive changes to prompts and tool output.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::agent::model::{Model, Purpose, Request};
use crate::base::blob::hash;
use crate::base::chat::Reply;
use crate::base::error::{Fault, InputError};
use crate::store::RunFolder;

const PREFIX: &str = "recorded/";
pub const AGENTS: [&str; 2] = ["recorded/analyst", "recorded/smollm2"];
pub const JUDGES: [&str; 3] = ["recorded/judge-1", "recorded/judge-2", "recorded/judge-3"];
/// The weak agent can go round in circles for longer than was recorded.
pub const MAX_TURNS: u32 = 8;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
enum Key {
    Turn {
        model: String,
        question: String,
        trial: u32,
        turn: u32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        call: Option<usize>,
    },
    /// `answer` is a hash.
    Vote {
        judge: String,
        check: String,
        answer: String,
    },
}

#[derive(Serialize, Deserialize)]
struct RecordedReply {
    #[serde(flatten)]
    key: Key,
    reply: Reply,
}

static REPLIES: LazyLock<HashMap<Key, Reply>> = LazyLock::new(|| {
    let lines = include_str!("../../transcripts/demo.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).expect("a valid recording"));
    lines
        .map(|RecordedReply { key, reply }| (key, reply))
        .collect()
});

struct Recorded(String);

pub fn is_recorded(name: &str) -> bool {
    AGENTS.contains(&name) || JUDGES.contains(&name)
}

/// How many trials of an agent were recorded.
pub fn trials(name: &str) -> u32 {
    let trials = REPLIES.keys().filter_map(|key| {
        if let Key::Turn { model, trial, .. } = key {
            (model == name).then_some(*trial)
        } else {
            None
        }
    });
    trials.max().unwrap_or(0)
}

pub fn model(name: &str) -> Arc<dyn Model> {
    Arc::new(Recorded(name.to_owned()))
}

#[async_trait]
impl Model for Recorded {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let key = match request.purpose {
            Purpose::Episode {
                question,
                trial,
                turn,
                call,
            } => Some(Key::Turn {
                model: self.0.clone(),
                question: question.to_owned(),
                trial,
                turn,
                call,
            }),
            Purpose::Vote { criteria, answer } => Some(Key::Vote {
                judge: self.0.clone(),
                check: criteria.to_owned(),
                answer: hash(answer.as_bytes()),
            }),
            Purpose::Probe => None,
        };
        key.and_then(|key| REPLIES.get(&key).cloned())
            .ok_or_else(|| {
                Fault::rejected(format!(
                    "{} has no recorded reply to this. Name a live model",
                    self.0
                ))
            })
    }
}

/// The lines of `transcripts/demo.jsonl` for some live runs of the starter set. A model's trials are numbered on across the runs.
pub fn record(runs: &[RunFolder]) -> Result<String, InputError> {
    let renamed = |name: &str| format!("{PREFIX}{}", name.rsplit('/').next().unwrap_or(name));
    let (mut lines, mut trials_before) =
        (Vec::<RecordedReply>::new(), HashMap::<String, u32>::new());
    for run in runs {
        let grading = run.grading(None)?;
        let votes = grading
            .as_ref()
            .map(|grading| grading.votes())
            .transpose()?
            .unwrap_or_default();
        for id in run.episodes() {
            let (trajectory, model) = (run.trajectory(id)?, renamed(&run.agent(id).name));
            let (question, trial) = (
                &run.question(id).id,
                id.trial + trials_before.get(&model).unwrap_or(&0),
            );
            for (number, turn) in (1..).zip(&trajectory.turns) {
                let asked = turn.calls.iter().enumerate().filter_map(|(index, call)| {
                    Some((Some(index), &call.asks.last()?.reply.as_ref()?.0))
                });
                for (call, reply) in std::iter::once((None, &turn.reply)).chain(asked) {
                    let key = Key::Turn {
                        model: model.clone(),
                        question: question.clone(),
                        trial,
                        turn: number,
                        call,
                    };
                    lines.push(RecordedReply {
                        key,
                        reply: Reply {
                            raw: json!(null),
                            ..reply.clone()
                        },
                    });
                }
            }
            let Some((answer, grading)) = trajectory
                .outcome
                .as_ref()
                .and_then(|outcome| outcome.answer())
                .zip(grading.as_ref())
            else {
                continue;
            };
            for (index, check) in grading.rubrics[id.question].iter().enumerate() {
                for (judge, verdict) in grading
                    .judges
                    .iter()
                    .zip(votes.seats.get(&run.item(id, index)).into_iter().flatten())
                {
                    let key = Key::Vote {
                        judge: renamed(&judge.name),
                        check: check.criteria.clone(),
                        answer: hash(answer.as_bytes()),
                    };
                    let reply = verdict.as_ref().and_then(|it| {
                        Some(Reply::saying(
                            json!({"reason": it.reason, "pass": it.vote.passes()?}).to_string(),
                        ))
                    });
                    lines.extend(
                        reply
                            .filter(|_| lines.iter().all(|line| line.key != key))
                            .map(|reply| RecordedReply { key, reply }),
                    );
                }
            }
        }
        run.manifest.agents.iter().for_each(|agent| {
            *trials_before.entry(renamed(&agent.name)).or_default() += run.manifest.trials
        });
    }
    Ok(lines
        .iter()
        .map(|line| json!(line).to_string() + "\n")
        .collect())
}
