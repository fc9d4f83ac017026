//! An episode as an ATIF log.

use serde_json::{Value, json};

use crate::base::chat::{Reply, ToolCall};
use crate::grading::scoreboard::episode_report;
use crate::grading::{Results, Scored};
use crate::report::formats::{arguments, compact};
use crate::store::{Call, Trajectory, Turn};

const NOTE_ON_TOTALS: &str = "The totals include the model calls that tools made, \
    which are under each result's extra.model_calls.";

pub fn write(results: &Results, episode: &Scored, trajectory: &Trajectory) -> Value {
    let run = &results.run;
    let steps = steps(trajectory);
    let usage = trajectory.spend.usage();
    let mut tools = Vec::new();
    for tool in run.manifest.conditions_of(run.agent(episode.id)).tools {
        tools.push(json!({"type": "function", "function": tool}));
    }
    json!({
        "schema_version": "ATIF-v1.8",
        "session_id": format!("{}-{}", run.name(), run.manifest.created.timestamp()),
        "trajectory_id": run.episode_stem(episode.id),
        "agent": {
            "name": "tickmark",
            "version": run.manifest.tickmark,
            "model_name": trajectory.start.model,
            "tool_definitions": tools,
        },
        "notes": NOTE_ON_TOTALS,
        "final_metrics": compact(json!({
            "total_prompt_tokens": usage.map(|usage| usage.input),
            "total_completion_tokens": usage.map(|usage| usage.output),
            "total_cached_tokens": usage.map(|usage| usage.cache_read),
            "total_cost_usd": trajectory.spend.cost_usd(),
            "total_steps": steps.len(),
        })),
        "steps": steps,
        "extra": episode_extra(results, episode, trajectory),
    })
}

fn episode_extra(results: &Results, episode: &Scored, trajectory: &Trajectory) -> Value {
    let mut question = results.run.question(episode.id).clone();
    question.as_of = Some(trajectory.start.as_of);
    if let Some(grading) = &results.grading {
        question.checks = grading.rubrics[episode.id.question].clone();
    }
    let outcome = match &trajectory.outcome {
        Some(outcome) => json!(outcome),
        None => json!({"status": "pending"}),
    };
    let report = episode_report(results, episode);
    json!({
        "question": question,
        "trial": episode.id.trial,
        "outcome": outcome,
        "scores": {
            "partial_credit": report.partial_credit,
            "all_pass": report.all_pass,
            "checks": episode.checks,
        },
    })
}

fn steps(trajectory: &Trajectory) -> Vec<Value> {
    let said = |source: &str, message: &str| json!({"source": source, "message": message});
    let start = &trajectory.start;
    let mut steps = Vec::new();
    if !start.system.is_empty() {
        steps.push(said("system", &start.system));
    }
    steps.push(said("user", &start.first_message()));
    for (number, turn) in (1..).zip(&trajectory.turns) {
        steps.push(agent_step(turn, !start.untimed));
        for (after, notice) in &trajectory.notices {
            if *after == number {
                steps.push(said("user", notice));
            }
        }
        for cut in &trajectory.cuts {
            if cut.after == number {
                steps.push(said("system", &cut.notice));
            }
        }
    }
    for (index, step) in steps.iter_mut().enumerate() {
        step["step_id"] = json!(index + 1);
    }
    steps
}

fn agent_step(turn: &Turn, is_timed: bool) -> Value {
    let reply = &turn.reply;
    let mut step = json!({"source": "agent", "message": reply.text});
    if !reply.reasoning.is_empty() {
        step["reasoning_content"] = json!(reply.reasoning);
    }
    if !reply.calls.is_empty() {
        let results: Vec<Value> = reply
            .calls
            .iter()
            .zip(&turn.calls)
            .filter_map(|(call, state)| write_result(call, state))
            .collect();
        step["observation"] = json!({"results": results});
        step["tool_calls"] = reply.calls.iter().map(write_call).collect();
    }
    if let Some(usage) = reply.usage {
        step["metrics"] = compact(json!({
            "prompt_tokens": usage.input,
            "completion_tokens": usage.output,
            "cached_tokens": usage.cache_read,
            "cost_usd": reply.cost_usd,
            "extra": {"reasoning_tokens": usage.reasoning, "cache_write_tokens": usage.cache_write},
        }));
    }
    if is_timed {
        step["extra"] = json!({"ms": turn.model.ms, "wait_ms": turn.model.wait_ms});
    }
    step
}

fn write_call(call: &ToolCall) -> Value {
    json!({"tool_call_id": call.id, "function_name": call.name, "arguments": arguments(call)})
}

fn write_result(call: &ToolCall, state: &Call) -> Option<Value> {
    let result = state.result.as_ref()?;
    let mut model_calls = Vec::new();
    for ask in &state.asks {
        if let Some((reply, _)) = &ask.reply {
            model_calls.push(Reply {
                raw: Value::Null,
                ..reply.clone()
            });
        }
    }
    Some(json!({
        "source_call_id": call.id,
        "content": result.text,
        "extra": {
            "is_error": result.is_error,
            "ms": result.ms,
            "wait_ms": result.wait_ms,
            "after_ms": result.after_ms,
            "model_calls": model_calls,
        },
    }))
}
