//! The Vals harness's log folders. Only their JSON is read: `history.bin` is a pickle, and `state.json` is huge.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::atif::{self, text};
use super::foreign::{Foreign, ForeignTurn};
use super::{items, read_json};
use crate::base::chat::{Reply, ToolCall, Usage};
use crate::base::error::InputError;
use crate::base::meter::Timing;
use crate::store::{CallResult, Limit, Outcome};

/// The episodes among `files`, and the files that are not part of any.
pub fn read(files: &[PathBuf]) -> Result<(Vec<Foreign>, Vec<&PathBuf>), InputError> {
    let named = |name: &'static str| files.iter().filter(move |file| file.ends_with(name));
    // `results.json` is written into the first question's folder, and covers its siblings.
    let mut listed = Vec::new();
    for file in named("results.json") {
        listed.extend(
            items(&read_json(file)?)
                .filter(|entry| entry["question"].is_string())
                .map(|entry| (file, entry.clone())),
        );
    }
    let (mut episodes, mut folders) = (Vec::new(), Vec::new());
    for file in named("result.json").filter(|file| {
        !file
            .ancestors()
            .nth(2)
            .is_some_and(|it| it.ends_with("turns"))
    }) {
        let (result, folder) = (read_json(file)?, file.parent().unwrap_or(file));
        if result.get("final_answer").is_some() {
            let entry = listed
                .iter()
                .position(|(_, entry)| entry["result"] == result)
                .map(|at| listed.remove(at).1);
            episodes.push(episode(folder, &result, entry.as_ref(), files)?);
            folders.push(folder);
        }
    }
    for (file, entry) in listed {
        let is_known = |known: &Foreign| {
            known
                .origin
                .starts_with(&*file.ancestors().nth(2).unwrap_or(file).to_string_lossy())
                && known.question.question.contains(&text(&entry["question"]))
        };
        if !episodes.iter().any(is_known) {
            episodes.push(episode(file, &entry["result"], Some(&entry), &[])?);
        }
    }
    let is_other = |file: &&PathBuf| !folders.iter().any(|folder| file.starts_with(folder));
    Ok((episodes, files.iter().filter(is_other).collect()))
}

fn episode(
    folder: &Path,
    result: &Value,
    entry: Option<&Value>,
    files: &[PathBuf],
) -> Result<Foreign, InputError> {
    let export = folder.join("trajectory_atif.json");
    let exported = if files.contains(&export) {
        atif::read(&export, &read_json(&export)?)?
    } else {
        None
    };
    let absolute = std::path::absolute(folder).unwrap_or_default();
    let name = |up: usize| {
        absolute
            .ancestors()
            .nth(up)
            .and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy()
    };
    // A folder's name has lost the model's slashes, which another question's export still has.
    let is_sibling = |file: &&PathBuf| {
        file.ends_with("trajectory_atif.json") && file.ancestors().nth(2) == folder.parent()
    };
    let model = || {
        files
            .iter()
            .filter(is_sibling)
            .find_map(|file| Some(atif::read(file, &read_json(file).ok()?).ok()??.model))
    };
    let mut episode = exported.unwrap_or_else(|| Foreign {
        model: model().unwrap_or_else(|| name(2).replacen('_', "/", 1)),
        ..Foreign::default()
    });
    if episode.turns.is_empty() {
        for file in files
            .iter()
            .filter(|file| file.starts_with(folder.join("turns")) && file.ends_with("result.json"))
        {
            episode.turns.push(turn(&read_json(file)?));
        }
    }
    for (turn, summary) in episode
        .turns
        .iter_mut()
        .zip(items(&result["turns"]).filter(|turn| turn["error"].is_null()))
    {
        add_summary(turn, summary);
    }
    if let Some(entry) = entry {
        episode.question.question = text(&entry["question"]);
    }
    episode.question.id = Some(name(0).into_owned())
        .filter(|id| !id.ends_with(".json"))
        .unwrap_or_default();
    episode.is_numbered = true;
    episode.origin = folder.display().to_string();
    // Its totals leave out the model calls that tools made, so they are used only where the turns are missing.
    let totals = spent(&result["final_aggregated_metadata"]);
    episode.total = if episode.turns.is_empty()
        || episode.turns.iter().any(|turn| turn.reply.usage.is_none())
    {
        (totals.usage, totals.cost_usd)
    } else {
        (None, None)
    };
    let (answer, error) = (text(&result["final_answer"]), &result["final_error"]);
    let message = format!(
        "{}: {}",
        error["type"].as_str().unwrap_or("Error"),
        text(&error["message"])
    );
    episode.outcome = Some(match result["stop_reason"].as_str() {
        Some("max_turns") => Outcome::limit(Limit::Turns, "its turns ran out"),
        Some("max_time") => Outcome::limit(Limit::Time, "its time ran out"),
        _ if !answer.trim().is_empty() => Outcome::Answered { answer },
        _ if message.contains("ContextWindow") => Outcome::limit(Limit::Context, message),
        _ if !error.is_null() || result.is_null() => Outcome::Error { message },
        _ => Outcome::limit(Limit::NoToolCalls, "it stopped without an answer"),
    });
    Ok(episode)
}

/// A turn from its own `result.json`, for a folder without the ATIF export.
fn turn(log: &Value) -> ForeignTurn {
    let mut turn = ForeignTurn {
        reply: spent(&log["query_result"]["metadata"]),
        ..ForeignTurn::default()
    };
    (turn.reply.text, turn.reply.reasoning) = (
        text(&log["query_result"]["output_text"]),
        text(&log["query_result"]["reasoning"]),
    );
    for (index, record) in items(&log["tool_call_records"]).enumerate() {
        let (call, output) = (&record["tool_call"], &record["tool_output"]);
        let arguments = call["args"]
            .as_str()
            .map_or_else(|| call["args"].to_string(), str::to_owned);
        turn.reply.calls.push(ToolCall {
            id: text(&call["id"]),
            name: text(&call["name"]),
            arguments,
        });
        let result = CallResult {
            text: text(output.get("output").unwrap_or(output)),
            is_error: !record["error"].is_null(),
            ..CallResult::default()
        };
        turn.results.insert(index, (result, Vec::new()));
    }
    turn
}

/// Adds what only `result.json` has: timings, error flags, and the model calls of tools.
fn add_summary(turn: &mut ForeignTurn, summary: &Value) {
    let ms = |seconds: &Value| seconds.as_f64().map(|seconds| seconds * 1e3);
    let own = spent(&summary["metadata"]);
    (turn.reply.usage, turn.reply.cost_usd) = (
        own.usage.or(turn.reply.usage),
        own.cost_usd.or(turn.reply.cost_usd),
    );
    turn.timing =
        ms(&summary["metadata"]["duration_seconds"]).map(|ms| Timing { ms, wait_ms: 0.0 });
    let mut after_ms = 0.0;
    for ((result, asks), call) in turn.results.values_mut().zip(items(&summary["tool_calls"])) {
        result.is_error |= call["success"] == false;
        // Its calls run one after another.
        (result.ms, result.after_ms) = (ms(&call["duration_seconds"]).unwrap_or(0.0), after_ms);
        after_ms += result.ms;
        asks.extend(Some(spent(&call["metadata"])).filter(|reply| reply.usage.is_some()));
    }
}

/// An empty reply that used what `metadata` says. Its token buckets do not overlap, and ours do.
fn spent(metadata: &Value) -> Reply {
    let count = |name: &str| metadata[name].as_u64().unwrap_or(0);
    let (cache_read, cache_write, reasoning) = (
        count("cache_read_tokens"),
        count("cache_write_tokens"),
        count("reasoning_tokens"),
    );
    let input = metadata["in_tokens"]
        .as_u64()
        .map(|fresh| fresh.saturating_add(cache_read).saturating_add(cache_write));
    let usage = input.map(|input| Usage {
        input,
        output: count("out_tokens").saturating_add(reasoning),
        cache_read,
        cache_write,
        reasoning,
    });
    Reply {
        usage,
        cost_usd: metadata["cost"]["total"]
            .as_f64()
            .or(metadata["cost"].as_f64()),
        ..Reply::default()
    }
}
