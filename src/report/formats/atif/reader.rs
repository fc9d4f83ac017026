//! The episode in an ATIF log, whichever harness wrote it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agent::tools;
use crate::base::chat::{Reply, ToolCall, Usage};
use crate::base::error::InputError;
use crate::base::meter::Timing;
use crate::base::text::pattern;
use crate::report::formats::foreign::{Foreign, ForeignResult, ForeignTurn, MAX_TRIAL, Total};
use crate::report::formats::{items, text};
use crate::store::{CallResult, Limit, Outcome};

/// The file in which the log at `path` goes on.
pub fn continuation(path: &Path, log: &Value) -> Option<PathBuf> {
    beside(path, &log["continued_trajectory_ref"])
}

/// The logs of the agents that the one at `path` called.
pub fn subagent_logs(path: &Path, log: &Value) -> Vec<PathBuf> {
    items(&log["steps"])
        .flat_map(|step| items(&step["observation"]["results"]))
        .flat_map(|result| items(&result["subagent_trajectory_ref"]))
        .filter_map(|subagent| beside(path, &subagent["trajectory_path"]))
        .collect()
}

fn beside(path: &Path, name: &Value) -> Option<PathBuf> {
    path.parent()?.join(name.as_str()?).canonicalize().ok()
}

/// Adds a log's continuation to it. Its opening repeats what went before, and neither part's totals
/// are the whole's.
pub fn join(log: &mut Value, next: &Value) {
    let new = items(&next["steps"])
        .filter(|step| step["is_copied_context"] != true)
        .skip_while(|step| step["source"] != "agent");
    log["steps"] = items(&log["steps"]).chain(new).cloned().collect();
    log["final_metrics"] = Value::Null;
}

/// `None` for JSON that is something else.
pub fn read(path: &Path, log: &Value) -> Result<Option<Foreign>, InputError> {
    if !is_atif(log) {
        return Ok(None);
    }
    if items(&log["steps"]).next().is_none() {
        return Err(InputError::in_file(
            path,
            "it is an ATIF file without steps. Repair it, or move it away",
        ));
    }
    let extra = &log["extra"];
    let totals = &log["final_metrics"];
    let mut episode = Foreign {
        origin: path.display().to_string(),
        model: model_name(log).to_owned(),
        harness: text(&log["agent"]["name"]),
        question: serde_json::from_value(extra["question"].clone()).unwrap_or_default(),
        trial: extra["trial"]
            .as_u64()
            .and_then(|trial| u32::try_from(trial).ok())
            .filter(|trial| (1..=MAX_TRIAL).contains(trial)),
        total: Total {
            usage: read_usage(totals, "total_"),
            cost_usd: totals["total_cost_usd"].as_f64(),
        },
        ..Foreign::default()
    };
    let mut asked = Vec::new();
    for step in items(&log["steps"]) {
        match (step["source"].as_str(), episode.turns.last_mut()) {
            (Some("agent"), _) => episode.turns.push(read_turn(step)),
            (Some("user"), None) => asked.push(text(&step["message"])),
            (_, Some(turn)) => turn.notices.push(text(&step["message"])),
            (_, None) => episode.system += &text(&step["message"]),
        }
    }
    if episode.question.question.is_empty() {
        episode.question.question = asked.join("\n\n").trim().to_owned();
    }
    episode.outcome = match serde_json::from_value(extra["outcome"].clone()) {
        Ok(outcome) => Some(outcome),
        Err(_) if extra["outcome"]["status"] == "pending" => None,
        Err(_) => Some(infer_outcome(&episode.turns, log)),
    };
    Ok(Some(episode))
}

fn is_atif(log: &Value) -> bool {
    match log["schema_version"].as_str() {
        Some(version) => version.starts_with("ATIF"),
        None => log["steps"].is_array() && log["agent"].is_object(),
    }
}

fn model_name(log: &Value) -> &str {
    log["agent"]["model_name"]
        .as_str()
        .or_else(|| items(&log["steps"]).find_map(|step| step["model_name"].as_str()))
        .or(log["agent"]["name"].as_str())
        .unwrap_or("imported")
}

fn infer_outcome(turns: &[ForeignTurn], log: &Value) -> Outcome {
    if let Some(answer) = final_answer(turns) {
        return Outcome::Answered { answer };
    }
    match items(&log["steps"]).last() {
        Some(step) if !step["extra"]["error_type"].is_null() => Outcome::Error {
            message: text(&step["message"]),
        },
        _ => Outcome::limit(Limit::Turns, "the log ends without an answer"),
    }
}

/// The submitted answer, or else the last words after the last use of a tool.
fn final_answer(turns: &[ForeignTurn]) -> Option<String> {
    let calls = turns.iter().rev().flat_map(|turn| &turn.reply.calls);
    let submitted = calls.filter_map(submitted_answer);
    let last_words = turns
        .iter()
        .rev()
        .take_while(|turn| turn.reply.calls.iter().all(only_ends_episode))
        .map(|turn| turn.reply.text.clone());
    submitted
        .chain(last_words)
        .find(|answer| !answer.trim().is_empty())
}

/// The answer in a call to one of our tools that ends an episode. MCP clients put a prefix before a
/// tool's name.
fn submitted_answer(call: &ToolCall) -> Option<String> {
    let tool = tools::built_in()
        .into_iter()
        .find(|tool| call.name.ends_with(&tool.spec().name))?;
    let arguments = call.parsed_arguments().ok()?;
    tool.properties().answer_in(&arguments).map(str::to_owned)
}

/// Whether this is another harness's way to say that the work is done.
fn only_ends_episode(call: &ToolCall) -> bool {
    pattern!(r"(?i)(^|_)(complete|finish|done)$").is_match(&call.name)
}

fn read_turn(step: &Value) -> ForeignTurn {
    let metrics = &step["metrics"];
    let mut usage = read_usage(metrics, "");
    if usage.is_none() && step["llm_call_count"] == 0 {
        usage = Some(Usage::default());
    }
    let mut turn = ForeignTurn {
        reply: Reply {
            reasoning: text(&step["reasoning_content"]),
            calls: items(&step["tool_calls"]).map(read_call).collect(),
            usage,
            cost_usd: metrics["cost_usd"].as_f64(),
            ..Reply::saying(text(&step["message"]))
        },
        timing: step["extra"]["ms"].as_f64().map(|ms| Timing {
            ms,
            wait_ms: step["extra"]["wait_ms"].as_f64().unwrap_or(0.0),
        }),
        ..ForeignTurn::default()
    };
    for result in items(&step["observation"]["results"]) {
        if let Some(index) = open_call(&turn, result["source_call_id"].as_str()) {
            turn.results.insert(index, read_result(result));
        } else {
            turn.notices.push(text(&result["content"]));
        }
    }
    turn
}

/// The first call that has no result yet, and has `id` if one is given.
fn open_call(turn: &ForeignTurn, id: Option<&str>) -> Option<usize> {
    let calls = &turn.reply.calls;
    (0..calls.len()).find(|index| {
        !turn.results.contains_key(index) && id.is_none_or(|id| id == calls[*index].id)
    })
}

fn read_call(call: &Value) -> ToolCall {
    let arguments = match call["arguments"]["raw_arguments"].as_str() {
        Some(raw) => raw.to_owned(),
        None => call["arguments"].to_string(),
    };
    ToolCall {
        id: text(&call["tool_call_id"]),
        name: text(&call["function_name"]),
        arguments,
    }
}

fn read_result(result: &Value) -> ForeignResult {
    let extra = &result["extra"];
    let time = |name: &str| extra[name].as_f64().unwrap_or(0.0);
    ForeignResult {
        result: CallResult {
            text: text(&result["content"]),
            is_error: extra["is_error"] == true,
            ms: time("ms"),
            wait_ms: time("wait_ms"),
            after_ms: time("after_ms"),
            ..CallResult::default()
        },
        asks: serde_json::from_value(extra["model_calls"].clone()).unwrap_or_default(),
    }
}

fn read_usage(metrics: &Value, prefix: &str) -> Option<Usage> {
    let count = |name: &str| metrics[format!("{prefix}{name}_tokens")].as_u64();
    let extra = |name: &str| metrics["extra"][name].as_u64().unwrap_or(0);
    Some(Usage {
        input: count("prompt")?,
        output: count("completion")?,
        cache_read: count("cached").unwrap_or(0),
        cache_write: extra("cache_write_tokens"),
        reasoning: extra("reasoning_tokens"),
    })
}
