//! The Agent Trajectory Interchange Format. It allows no unknown keys, so all that is ours goes under `extra`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::foreign::{Foreign, ForeignTurn};
use super::{arguments, compact, items};
use crate::agent::tools;
use crate::base::chat::{Reply, ToolCall, Usage};
use crate::base::error::InputError;
use crate::base::meter::Timing;
use crate::grading::scoreboard::episode_report;
use crate::grading::{Results, Scored};
use crate::questions::Question;
use crate::store::{CallResult, Limit, Outcome, Trajectory, Turn};

pub fn write(results: &Results, episode: &Scored, trajectory: &Trajectory) -> Value {
    let (run, id, start) = (&results.run, episode.id, &trajectory.start);
    let mut steps = Vec::from_iter(
        (!start.system.is_empty()).then(|| json!({"source": "system", "message": start.system})),
    );
    steps.push(json!({"source": "user", "message": start.user}));
    for (number, turn) in (1..).zip(&trajectory.turns) {
        steps.push(agent_step(turn, trajectory));
        steps.extend(
            trajectory
                .notices
                .iter()
                .filter(|(after, _)| *after == number)
                .map(|(_, text)| json!({"source": "user", "message": text})),
        );
        steps.extend(
            trajectory
                .cuts
                .iter()
                .filter(|cut| cut.after == number)
                .map(|cut| json!({"source": "system", "message": cut.notice})),
        );
    }
    (1..)
        .zip(&mut steps)
        .for_each(|(number, step)| step["step_id"] = json!(number));
    let (usage, report) = (trajectory.spend.usage(), episode_report(results, episode));
    let tools: Vec<Value> = run
        .manifest
        .settings
        .tools
        .iter()
        .map(|tool| json!({"type": "function", "function": tool}))
        .collect();
    let checks = results
        .grading
        .as_ref()
        .map_or(&run.question(id).checks, |grading| {
            &grading.rubrics[id.question]
        })
        .clone();
    json!({
        "schema_version": "ATIF-v1.8",
        "session_id": format!("{}-{}", run.name(), run.manifest.created.timestamp()),
        "trajectory_id": run.episode_stem(id),
        "agent": {"name": "tickmark", "version": run.manifest.tickmark, "model_name": start.model, "tool_definitions": tools},
        "notes": "The totals include the model calls that tools made, which are under each result's extra.model_calls.",
        "final_metrics": compact(json!({
            "total_prompt_tokens": usage.map(|it| it.input),
            "total_completion_tokens": usage.map(|it| it.output),
            "total_cached_tokens": usage.map(|it| it.cache_read),
            "total_cost_usd": trajectory.spend.cost_usd(),
            "total_steps": steps.len(),
        })),
        "steps": steps,
        "extra": {
            "question": Question { checks, as_of: Some(start.as_of), ..run.question(id).clone() },
            "trial": id.trial,
            "outcome": trajectory.outcome.as_ref().map_or(json!({"status": "pending"}), |outcome| json!(outcome)),
            "scores": {"partial_credit": report.partial_credit, "all_pass": report.all_pass, "checks": episode.checks},
        },
    })
}

fn agent_step(turn: &Turn, trajectory: &Trajectory) -> Value {
    let (reply, timed) = (&turn.reply, !trajectory.start.untimed);
    let calls: Vec<Value> = reply
        .calls
        .iter()
        .map(|call| json!({"tool_call_id": call.id, "function_name": call.name, "arguments": arguments(call)}))
        .collect();
    let results = reply.calls.iter().zip(&turn.calls).filter_map(|(call, state)| {
        let result = state.result.as_ref()?;
        let asked: Vec<Reply> = state.asks.iter().filter_map(|ask| Some(Reply { raw: Value::Null, ..ask.reply.clone()?.0 })).collect();
        let extra = json!({"is_error": result.is_error, "ms": result.ms, "wait_ms": result.wait_ms, "after_ms": result.after_ms, "model_calls": asked});
        Some(json!({"source_call_id": call.id, "content": result.text, "extra": extra}))
    });
    let metrics = reply.usage.map(|usage| {
        let extra = json!({"reasoning_tokens": usage.reasoning, "cache_write_tokens": usage.cache_write});
        compact(json!({"prompt_tokens": usage.input, "completion_tokens": usage.output, "cached_tokens": usage.cache_read, "cost_usd": reply.cost_usd, "extra": extra}))
    });
    compact(json!({
        "source": "agent",
        "message": reply.text,
        "reasoning_content": Some(&reply.reasoning).filter(|text| !text.is_empty()),
        "observation": (!calls.is_empty()).then(|| json!({"results": results.collect::<Vec<_>>()})),
        "tool_calls": Some(calls).filter(|calls| !calls.is_empty()),
        "metrics": metrics,
        "extra": timed.then(|| json!({"ms": turn.model.ms, "wait_ms": turn.model.wait_ms})),
    }))
}

/// The files that a log names as parts of itself: its continuation, and the logs of the agents that it called.
pub fn parts(path: &Path, log: &Value) -> (Option<PathBuf>, Vec<PathBuf>) {
    let beside = |name: &Value| path.parent()?.join(name.as_str()?).canonicalize().ok();
    let results = items(&log["steps"]).flat_map(|step| items(&step["observation"]["results"]));
    let called = results.flat_map(|result| items(&result["subagent_trajectory_ref"]));
    (
        beside(&log["continued_trajectory_ref"]),
        called
            .filter_map(|it| beside(&it["trajectory_path"]))
            .collect(),
    )
}

/// Adds a log's continuation to it. Its opening repeats what went before, and neither part's totals are the whole's.
pub fn join(log: &mut Value, next: &Value) {
    let new = items(&next["steps"])
        .filter(|step| step["is_copied_context"] != true)
        .skip_while(|step| step["source"] != "agent");
    log["steps"] = items(&log["steps"]).chain(new).cloned().collect();
    log["final_metrics"] = Value::Null;
}

/// `None` for JSON that is something else.
pub fn read(path: &Path, log: &Value) -> Result<Option<Foreign>, InputError> {
    if !log["schema_version"].as_str().map_or(
        log["steps"].is_array() && log["agent"].is_object(),
        |version| version.starts_with("ATIF"),
    ) {
        return Ok(None);
    }
    if items(&log["steps"]).next().is_none() {
        return Err(InputError::in_file(
            path,
            "it is an ATIF file without steps. Repair it, or move it away",
        ));
    }
    let (extra, totals) = (&log["extra"], &log["final_metrics"]);
    let mut episode = Foreign {
        origin: path.display().to_string(),
        model: [&log["agent"]["model_name"]]
            .into_iter()
            .chain(items(&log["steps"]).map(|step| &step["model_name"]))
            .chain([&log["agent"]["name"]])
            .find_map(Value::as_str)
            .unwrap_or("imported")
            .to_owned(),
        harness: text(&log["agent"]["name"]),
        question: serde_json::from_value(extra["question"].clone()).unwrap_or_default(),
        trial: extra["trial"]
            .as_u64()
            .filter(|trial| (1..=1000).contains(trial))
            .map(|trial| trial as u32),
        total: (usage(totals, "total_"), totals["total_cost_usd"].as_f64()),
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
        Err(_) => Some(outcome(&episode.turns, log)),
    };
    Ok(Some(episode))
}

/// The answer in a call to one of our tools that ends an episode. MCP clients put a prefix before a tool's name.
fn submitted_answer(call: &ToolCall) -> Option<String> {
    let tool = tools::built_in()
        .into_iter()
        .find(|tool| call.name.ends_with(&tool.spec().name))?;
    let arguments = call.parsed_arguments().ok()?;
    tool.properties().answer_in(&arguments).map(str::to_owned)
}

/// The submitted answer, or else the last words after the last use of a tool.
fn outcome(turns: &[ForeignTurn], log: &Value) -> Outcome {
    let calls = turns.iter().rev().flat_map(|turn| &turn.reply.calls);
    let submitted = calls.filter_map(submitted_answer);
    let only_ends = |call: &ToolCall| {
        crate::base::text::pattern!(r"(?i)(^|_)(complete|finish|done)$").is_match(&call.name)
    };
    let closing = turns
        .iter()
        .rev()
        .take_while(|turn| turn.reply.calls.iter().all(only_ends));
    let said = closing.map(|turn| turn.reply.text.clone());
    let last = items(&log["steps"]).last().unwrap_or(&Value::Null);
    match submitted
        .chain(said)
        .find(|answer| !answer.trim().is_empty())
    {
        Some(answer) => Outcome::Answered { answer },
        None if !last["extra"]["error_type"].is_null() => Outcome::Error {
            message: text(&last["message"]),
        },
        None => Outcome::limit(Limit::Turns, "the log ends without an answer"),
    }
}

fn read_turn(step: &Value) -> ForeignTurn {
    let call = |call: &Value| {
        let written = call["arguments"]["raw_arguments"]
            .as_str()
            .map_or_else(|| call["arguments"].to_string(), str::to_owned);
        ToolCall {
            id: text(&call["tool_call_id"]),
            name: text(&call["function_name"]),
            arguments: written,
        }
    };
    let (metrics, number) = (&step["metrics"], |value: &Value| {
        value.as_f64().unwrap_or(0.0)
    });
    let reply = Reply {
        reasoning: text(&step["reasoning_content"]),
        calls: items(&step["tool_calls"]).map(call).collect(),
        usage: usage(metrics, "").or((step["llm_call_count"] == 0).then(Usage::default)),
        cost_usd: metrics["cost_usd"].as_f64(),
        ..Reply::saying(text(&step["message"]))
    };
    let mut turn = ForeignTurn {
        timing: step["extra"]["ms"].as_f64().map(|ms| Timing {
            ms,
            wait_ms: number(&step["extra"]["wait_ms"]),
        }),
        reply,
        ..ForeignTurn::default()
    };
    for result in items(&step["observation"]["results"]) {
        let (extra, content) = (&result["extra"], text(&result["content"]));
        let is_its = |index: &usize| {
            !turn.results.contains_key(index)
                && result["source_call_id"]
                    .as_str()
                    .is_none_or(|id| id == turn.reply.calls[*index].id)
        };
        let Some(index) = (0..turn.reply.calls.len()).find(is_its) else {
            turn.notices.push(content);
            continue;
        };
        let (ms, wait_ms, after_ms) = (
            number(&extra["ms"]),
            number(&extra["wait_ms"]),
            number(&extra["after_ms"]),
        );
        let result = CallResult {
            text: content,
            is_error: extra["is_error"] == true,
            ms,
            wait_ms,
            after_ms,
            ..CallResult::default()
        };
        turn.results.insert(
            index,
            (
                result,
                serde_json::from_value(extra["model_calls"].clone()).unwrap_or_default(),
            ),
        );
    }
    turn
}

fn usage(metrics: &Value, prefix: &str) -> Option<Usage> {
    let (count, extra) = (
        |name: &str| metrics[format!("{prefix}{name}_tokens")].as_u64(),
        |name: &str| metrics["extra"][name].as_u64().unwrap_or(0),
    );
    Some(Usage {
        input: count("prompt")?,
        output: count("completion")?,
        cache_read: count("cached").unwrap_or(0),
        cache_write: extra("cache_write_tokens"),
        reasoning: extra("reasoning_tokens"),
    })
}

/// A string, or the text of a list of content parts.
pub fn text(content: &Value) -> String {
    content.as_str().map_or_else(
        || {
            items(content)
                .filter_map(|part| part["text"].as_str())
                .collect::<Vec<_>>()
                .join("\n")
        },
        str::to_owned,
    )
}
