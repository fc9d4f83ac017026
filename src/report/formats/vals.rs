//! The Vals harness's log folders. Only their JSON is read: `history.bin` is a pickle, and
//! `state.json` is huge.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::foreign::{Foreign, ForeignResult, ForeignTurn, Total};
use super::{atif, items, read_json, text};
use crate::base::chat::{Reply, ToolCall, Usage};
use crate::base::error::InputError;
use crate::base::meter::Timing;
use crate::store::{CallResult, Limit, Outcome};

const ATIF_EXPORT: &str = "trajectory_atif.json";

/// The harness's own words in an error that is really a limit, and which limit that is.
const LIMITS_BY_ERROR_WORDING: [(&str, Limit); 1] = [("ContextWindow", Limit::Context)];

pub struct Found<'a> {
    pub episodes: Vec<Foreign>,
    /// The files that are not part of any episode.
    pub other_files: Vec<&'a PathBuf>,
}

/// An entry of `results.json`. That file is written into the first question's folder, and covers
/// the folder's siblings too.
struct Listed<'a> {
    file: &'a Path,
    question: String,
    result: Value,
}

pub fn read(files: &[PathBuf]) -> Result<Found<'_>, InputError> {
    let mut listed = read_lists(files)?;
    let mut episodes = Vec::new();
    let mut folders = Vec::new();
    for file in files.iter().filter(|file| is_episode_result(file)) {
        let result = read_json(file)?;
        if result.get("final_answer").is_none() {
            continue;
        }
        let folder = file.parent().unwrap_or(file);
        let mut episode = read_episode(folder, &result, files)?;
        if let Some(index) = listed.iter().position(|entry| entry.result == result) {
            episode.question.question = listed.remove(index).question;
        }
        episodes.push(episode);
        folders.push(folder);
    }
    for entry in listed {
        if !episodes.iter().any(|episode| entry.describes(episode)) {
            let mut episode = read_episode(entry.file, &entry.result, &[])?;
            episode.question.question = entry.question;
            episodes.push(episode);
        }
    }
    let is_other = |file: &&PathBuf| !folders.iter().any(|folder| file.starts_with(folder));
    Ok(Found {
        episodes,
        other_files: files.iter().filter(is_other).collect(),
    })
}

fn read_lists(files: &[PathBuf]) -> Result<Vec<Listed<'_>>, InputError> {
    let mut listed = Vec::new();
    for file in files.iter().filter(|file| file.ends_with("results.json")) {
        for entry in items(&read_json(file)?) {
            if let Some(question) = entry["question"].as_str() {
                listed.push(Listed {
                    file,
                    question: question.to_owned(),
                    result: entry["result"].clone(),
                });
            }
        }
    }
    Ok(listed)
}

impl Listed<'_> {
    fn describes(&self, episode: &Foreign) -> bool {
        let run_folder = grandparent(self.file).unwrap_or(self.file);
        episode.origin.starts_with(&*run_folder.to_string_lossy())
            && episode.question.question.contains(&self.question)
    }
}

/// Each turn has a `result.json` too.
fn is_episode_result(file: &Path) -> bool {
    file.ends_with("result.json")
        && !grandparent(file).is_some_and(|folder| folder.ends_with("turns"))
}

fn grandparent(path: &Path) -> Option<&Path> {
    path.parent()?.parent()
}

/// The name of the folder that is `levels` above `path`.
fn ancestor_name(path: &Path, levels: usize) -> String {
    let absolute = std::path::absolute(path).unwrap_or_default();
    let name = absolute.ancestors().nth(levels).and_then(Path::file_name);
    name.unwrap_or_default().to_string_lossy().into_owned()
}

fn read_episode(folder: &Path, result: &Value, files: &[PathBuf]) -> Result<Foreign, InputError> {
    let export = folder.join(ATIF_EXPORT);
    let mut episode = if files.contains(&export)
        && let Some(exported) = atif::read(&export, &read_json(&export)?)?
    {
        exported
    } else {
        Foreign {
            model: model_name(folder, files),
            ..Foreign::default()
        }
    };
    if episode.turns.is_empty() {
        episode.turns = read_turns(&folder.join("turns"), files)?;
    }
    let summaries = items(&result["turns"]).filter(|summary| summary["error"].is_null());
    for (turn, summary) in episode.turns.iter_mut().zip(summaries) {
        add_summary(turn, summary);
    }
    // An episode that is known only from `results.json` has no folder to give it an id.
    let name = ancestor_name(folder, 0);
    episode.question.id = if name.ends_with(".json") {
        String::new()
    } else {
        name
    };
    episode.is_numbered = true;
    episode.origin = folder.display().to_string();
    // The totals leave out tools' model calls, so they are used only where turns are missing.
    episode.total = if episode.has_usage_by_turn() {
        Total::default()
    } else {
        let Reply {
            usage, cost_usd, ..
        } = spent(&result["final_aggregated_metadata"]);
        Total { usage, cost_usd }
    };
    episode.outcome = Some(outcome(result));
    Ok(episode)
}

/// A folder's name has lost the model's slashes, which another question's export still has.
fn model_name(folder: &Path, files: &[PathBuf]) -> String {
    for file in files {
        if file.ends_with(ATIF_EXPORT)
            && grandparent(file) == folder.parent()
            && let Ok(log) = read_json(file)
            && let Ok(Some(sibling)) = atif::read(file, &log)
        {
            return sibling.model;
        }
    }
    ancestor_name(folder, 2).replacen('_', "/", 1)
}

fn outcome(result: &Value) -> Outcome {
    match result["stop_reason"].as_str() {
        Some("max_turns") => return Outcome::limit(Limit::Turns, "its turns ran out"),
        Some("max_time") => return Outcome::limit(Limit::Time, "its time ran out"),
        _ => {}
    }
    let answer = text(&result["final_answer"]);
    if !answer.trim().is_empty() {
        return Outcome::Answered { answer };
    }
    let error = &result["final_error"];
    if error.is_null() && !result.is_null() {
        return Outcome::limit(Limit::NoToolCalls, "it stopped without an answer");
    }
    let kind = error["type"].as_str().unwrap_or("Error");
    let message = format!("{kind}: {}", text(&error["message"]));
    for (wording, limit) in LIMITS_BY_ERROR_WORDING {
        if message.contains(wording) {
            return Outcome::limit(limit, message);
        }
    }
    Outcome::Error { message }
}

/// Each turn from its own `result.json`, for an episode without the ATIF export.
fn read_turns(folder: &Path, files: &[PathBuf]) -> Result<Vec<ForeignTurn>, InputError> {
    let mut turns = Vec::new();
    for file in files {
        if file.starts_with(folder) && file.ends_with("result.json") {
            turns.push(read_turn(&read_json(file)?));
        }
    }
    Ok(turns)
}

fn read_turn(log: &Value) -> ForeignTurn {
    let query = &log["query_result"];
    let mut turn = ForeignTurn {
        reply: Reply {
            text: text(&query["output_text"]),
            reasoning: text(&query["reasoning"]),
            ..spent(&query["metadata"])
        },
        ..ForeignTurn::default()
    };
    for (index, record) in items(&log["tool_call_records"]).enumerate() {
        turn.reply.calls.push(read_call(&record["tool_call"]));
        let output = &record["tool_output"];
        let result = CallResult {
            text: text(output.get("output").unwrap_or(output)),
            is_error: !record["error"].is_null(),
            ..CallResult::default()
        };
        let asks = Vec::new();
        turn.results.insert(index, ForeignResult { result, asks });
    }
    turn
}

fn read_call(call: &Value) -> ToolCall {
    let arguments = match &call["args"] {
        Value::String(written) => written.clone(),
        parsed => parsed.to_string(),
    };
    ToolCall {
        id: text(&call["id"]),
        name: text(&call["name"]),
        arguments,
    }
}

/// Adds what only `result.json` has: timings, error flags, and the model calls of tools.
fn add_summary(turn: &mut ForeignTurn, summary: &Value) {
    let own = spent(&summary["metadata"]);
    turn.reply.usage = own.usage.or(turn.reply.usage);
    turn.reply.cost_usd = own.cost_usd.or(turn.reply.cost_usd);
    turn.timing = duration_ms(&summary["metadata"]).map(|ms| Timing { ms, wait_ms: 0.0 });
    // The harness runs its calls one after another.
    let mut after_ms = 0.0;
    let calls = turn.results.values_mut().zip(items(&summary["tool_calls"]));
    for (ForeignResult { result, asks }, call) in calls {
        result.is_error |= call["success"] == false;
        result.ms = duration_ms(call).unwrap_or(0.0);
        result.after_ms = after_ms;
        after_ms += result.ms;
        let asked = spent(&call["metadata"]);
        if asked.usage.is_some() {
            asks.push(asked);
        }
    }
}

fn duration_ms(timed: &Value) -> Option<f64> {
    Some(timed["duration_seconds"].as_f64()? * 1e3)
}

/// An empty reply that used what `metadata` says. Its token buckets do not overlap, and ours do.
fn spent(metadata: &Value) -> Reply {
    let count = |name: &str| metadata[name].as_u64().unwrap_or(0);
    let cache_read = count("cache_read_tokens");
    let cache_write = count("cache_write_tokens");
    let reasoning = count("reasoning_tokens");
    let usage = metadata["in_tokens"].as_u64().map(|fresh| Usage {
        input: fresh.saturating_add(cache_read).saturating_add(cache_write),
        output: count("out_tokens").saturating_add(reasoning),
        cache_read,
        cache_write,
        reasoning,
    });
    let cost = &metadata["cost"];
    Reply {
        usage,
        cost_usd: cost["total"].as_f64().or(cost.as_f64()),
        ..Reply::default()
    }
}
