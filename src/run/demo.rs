//! The demo's recordings in `transcripts/`. They are keyed by position, so they outlive changes to
//! prompts and tool output.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::agent::model::{Model, Purpose, Request};
use crate::base::blob::hash;
use crate::base::chat::Reply;
use crate::base::error::{Fault, InputError};
use crate::store::{EpisodeId, Grading, RunFolder, Trajectory, Verdict, Votes, answer_hash};

const PREFIX: &str = "recorded/";
pub const AGENTS: [&str; 3] = ["recorded/analyst", "recorded/hasty", "recorded/smollm2"];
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
    /// How long an agent's turn took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ms: Option<f64>,
}

static REPLIES: LazyLock<HashMap<Key, Reply>> = LazyLock::new(|| {
    let files = [
        include_str!("../../transcripts/earlier-votes.jsonl"),
        include_str!("../../transcripts/demo.jsonl"),
    ];
    let mut replies = HashMap::new();
    for line in files.into_iter().flat_map(str::lines) {
        let RecordedReply { key, mut reply, ms } =
            serde_json::from_str(line).expect("a valid recording");
        reply.recorded_ms = ms;
        replies.insert(key, reply);
    }
    replies
});

struct Recorded(String);

pub fn is_recorded(name: &str) -> bool {
    AGENTS.contains(&name) || JUDGES.contains(&name)
}

/// How many trials of an agent were recorded.
pub fn trials(name: &str) -> u32 {
    let trials = REPLIES.keys().filter_map(|key| match key {
        Key::Turn { model, trial, .. } if model == name => Some(*trial),
        _ => None,
    });
    trials.max().unwrap_or(0)
}

/// Whether an agent's turns were recorded without their timings.
pub fn is_untimed(name: &str) -> bool {
    REPLIES.iter().any(|(key, reply)| {
        matches!(key, Key::Turn { model, call: None, .. } if model == name)
            && reply.recorded_ms.is_none()
    })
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
            Purpose::Grouping | Purpose::Probe => None,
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

/// The lines of `transcripts/demo.jsonl` for some live runs of the starter set. A model's trials
/// are numbered on across the runs.
pub fn record(runs: &[RunFolder]) -> Result<String, InputError> {
    let mut recorder = Recorder::default();
    for run in runs {
        recorder.add_run(run)?;
    }
    let lines = recorder.replies.iter();
    Ok(lines.map(|line| json!(line).to_string() + "\n").collect())
}

#[derive(Default)]
struct Recorder {
    replies: Vec<RecordedReply>,
    /// By model: how many trials the runs so far had.
    earlier_trials: HashMap<String, u32>,
}

impl Recorder {
    fn add_run(&mut self, run: &RunFolder) -> Result<(), InputError> {
        let grading = run.grading(None)?;
        let votes = match &grading {
            Some(grading) => grading.votes()?,
            None => Votes::default(),
        };
        for id in run.episodes() {
            let trajectory = run.trajectory(id)?;
            self.add_turns(run, id, &trajectory);
            if let Some(grading) = &grading
                && let Some(outcome) = &trajectory.outcome
                && let Some(answer) = outcome.answer()
            {
                self.add_votes(run, id, answer, grading, &votes);
            }
        }
        for agent in &run.manifest.agents {
            let model = recorded_name(&agent.name);
            *self.earlier_trials.entry(model).or_default() += run.manifest.trials;
        }
        Ok(())
    }

    /// Adds the agent's replies, and those that its tools asked for.
    fn add_turns(&mut self, run: &RunFolder, id: EpisodeId, trajectory: &Trajectory) {
        let model = recorded_name(&run.agent(id).name);
        let trial = id.trial + self.earlier_trials.get(&model).unwrap_or(&0);
        let mut add = |turn: u32, call: Option<usize>, reply: &Reply, ms: Option<f64>| {
            let key = Key::Turn {
                model: model.clone(),
                question: run.question(id).id.clone(),
                trial,
                turn,
                call,
            };
            let reply = Reply {
                raw: json!(null),
                ..reply.clone()
            };
            self.replies.push(RecordedReply { key, reply, ms });
        };
        for (number, turn) in (1..).zip(&trajectory.turns) {
            add(number, None, &turn.reply, Some(turn.model.ms.round()));
            for (index, call) in turn.calls.iter().enumerate() {
                if let Some(ask) = call.asks.last()
                    && let Some((reply, _)) = &ask.reply
                {
                    add(number, Some(index), reply, None);
                }
            }
        }
    }

    /// Adds each judge's vote on each check, unless it has voted on the same answer before.
    fn add_votes(
        &mut self,
        run: &RunFolder,
        id: EpisodeId,
        answer: &str,
        grading: &Grading,
        votes: &Votes,
    ) {
        for (index, check) in grading.rubrics[id.question].iter().enumerate() {
            let verdicts = votes.on(&run.item(id, index), &answer_hash(answer));
            for (judge, verdict) in grading.judges.iter().zip(verdicts) {
                let key = Key::Vote {
                    judge: recorded_name(&judge.name),
                    check: check.criteria.clone(),
                    answer: hash(answer.as_bytes()),
                };
                if let Some(reply) = verdict.as_ref().and_then(as_reply)
                    && self.replies.iter().all(|earlier| earlier.key != key)
                {
                    self.replies.push(RecordedReply {
                        key,
                        reply,
                        ms: None,
                    });
                }
            }
        }
    }
}

fn recorded_name(live: &str) -> String {
    format!("{PREFIX}{}", live.rsplit('/').next().unwrap_or(live))
}

/// What a judge would reply to give this verdict.
fn as_reply(verdict: &Verdict) -> Option<Reply> {
    let vote = json!({"reason": verdict.reason, "pass": verdict.vote.passes()?});
    Some(Reply::saying(vote.to_string()))
}
