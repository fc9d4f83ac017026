//! Training data: episodes as their model saw them, in OpenAI's layout for fine-tuning.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::agent::model::portable_messages;
use crate::base::chat::{Message, Reply, Stop, ToolCall, ToolSpec};
use crate::base::error::Fault;
use crate::base::text::slug;
use crate::grading::jury::score::reaches;
use crate::grading::{Results, Scored};
use crate::store::{AgentKind, Trajectory};

#[derive(Default)]
pub struct TrainingData {
    pub files: usize,
    pub episodes: usize,
    pub examples: usize,
    /// How many episodes were left out, and why.
    pub left_out: BTreeMap<Omission, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    NotForTraining,
    NoConversation,
    NoAnswer,
    Unscored,
    LowScore,
}

impl Omission {
    pub fn reason(self) -> &'static str {
        match self {
            Self::NotForTraining => "of questions that are marked as not for training",
            Self::NoConversation => "played outside Tickmark, where what the model saw is unknown",
            Self::NoAnswer => "without an answer",
            Self::Unscored => "without a score",
            Self::LowScore => "below --min-score",
        }
    }
}

/// Writes a file for each agent that has examples, and removes an earlier one of any other agent.
pub fn export_chat(
    results: &Results,
    min_score: Option<f64>,
    out: &Path,
) -> anyhow::Result<TrainingData> {
    let mut data = TrainingData::default();
    for (index, agent) in results.run.manifest.agents.iter().enumerate() {
        let mut kept = Vec::new();
        for episode in results.of_agent(index) {
            match omission(results, episode, min_score) {
                Some(omission) => *data.left_out.entry(omission).or_default() += 1,
                None => kept.push(episode),
            }
        }
        let file = out.join(format!("{}-{}.jsonl", index + 1, slug(&agent.name)));
        if kept.is_empty() {
            match std::fs::remove_file(&file) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(Fault::storage(&file, error).into());
                }
                _ => continue,
            }
        }
        let tools = results.run.manifest.conditions_of(agent).tools;
        data.examples += write_examples(results, &kept, &tools, out, &file)?;
        data.episodes += kept.len();
        data.files += 1;
    }
    Ok(data)
}

fn omission(results: &Results, episode: &Scored, min_score: Option<f64>) -> Option<Omission> {
    let kind = results.run.agent(episode.id).kind;
    if results.run.question(episode.id).do_not_train {
        return Some(Omission::NotForTraining);
    }
    if !kind.is_driven() && kind != AgentKind::Policy {
        return Some(Omission::NoConversation);
    }
    if episode.summary.answer().is_none() {
        return Some(Omission::NoAnswer);
    }
    let least = min_score?;
    match episode.partial_credit() {
        Some(score) => (!reaches(score, least)).then_some(Omission::LowScore),
        None => Some(Omission::Unscored),
    }
}

/// Returns how many there were. A run may be larger than memory, so they go out one by one.
fn write_examples(
    results: &Results,
    episodes: &[&Scored],
    tools: &[ToolSpec],
    folder: &Path,
    file: &Path,
) -> anyhow::Result<usize> {
    let unwritable = |error: io::Error| Fault::storage(file, error);
    std::fs::create_dir_all(folder).map_err(unwritable)?;
    let unfinished = scopeguard::guard(file.with_extension("partial"), |path| {
        let _ = std::fs::remove_file(path);
    });
    let mut lines = BufWriter::new(File::create(&*unfinished).map_err(unwritable)?);
    let function = |tool| json!({"type": "function", "function": tool});
    let functions = Vec::from_iter(tools.iter().map(function));
    let mut count = 0;
    for episode in episodes {
        for messages in conversations(results.run.trajectory(episode.id)?, tools) {
            let mut example = json!({"messages": messages});
            // An empty list is refused.
            if !tools.is_empty() {
                example["tools"] = json!(functions);
            }
            writeln!(lines, "{example}").map_err(unwritable)?;
            count += 1;
        }
    }
    lines.flush().map_err(unwritable)?;
    drop(lines);
    std::fs::rename(&*unfinished, file).map_err(unwritable)?;
    Ok(count)
}

/// One for each stretch between overflows of the context, so that every reply follows just what the
/// model had before it.
fn conversations(mut trajectory: Trajectory, tools: &[ToolSpec]) -> Vec<Vec<Value>> {
    let start = &mut trajectory.start;
    if start.outside {
        start.user = start.first_message();
        start.history.clear();
        start.files_notice = None;
    }
    let mut stretches = Vec::new();
    loop {
        let earlier = trajectory.cuts.last().map_or(0, |cut| cut.after);
        if trajectory.turns.len() > earlier {
            stretches.push(messages(
                &trajectory,
                trajectory.turns.len() - earlier,
                tools,
            ));
        }
        if trajectory.cuts.pop().is_none() {
            stretches.reverse();
            return stretches;
        }
        trajectory.turns.truncate(earlier);
    }
}

/// The conversation up to the last reply. Only the last `learnt` replies were written in it, and any
/// others get no weight.
fn messages(trajectory: &Trajectory, learnt: usize, tools: &[ToolSpec]) -> Vec<Value> {
    let mut conversation = trajectory.conversation();
    let is_reply = |message: &Message| matches!(message, Message::Assistant(_));
    let last = conversation.messages.iter().rposition(is_reply);
    conversation
        .messages
        .truncate(last.map_or(0, |last| last + 1));

    let mut messages = portable_messages(&conversation.system, &conversation.messages);
    let mut turns = trajectory.turns.iter().rev().take(learnt);
    for message in messages.iter_mut().rev() {
        if message["role"] == "assistant"
            && turns
                .next()
                .is_none_or(|turn| is_botched(&turn.reply, tools))
        {
            message["weight"] = json!(0);
        }
    }
    messages
}

/// Whether a reply is unfinished or empty, or has a call that could not be made.
fn is_botched(reply: &Reply, tools: &[ToolSpec]) -> bool {
    let is_sound = |call: &ToolCall| {
        call.parsed_arguments().is_ok() && tools.iter().any(|tool| tool.name == call.name)
    };
    reply.stop == Stop::CutOff
        || (reply.text.is_empty() && reply.calls.is_empty())
        || !reply.calls.iter().all(is_sound)
}
