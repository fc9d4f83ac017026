//! Inspect AI's JSON logs, version 2.

use chrono::SecondsFormat;
use serde_json::{Value, json};

use super::{arguments, compact};
use crate::base::chat::{Reply, Spend};
use crate::base::error::InputError;
use crate::base::text::slug;
use crate::grading::scoreboard::{EpisodeReport, Estimate, ModelReport};
use crate::grading::{Results, Scored};
use crate::store::{Outcome, RunFolder, Trajectory};

/// Inspect lists a JSON log only if its name starts with a time.
pub fn file_name(run: &RunFolder, agent: usize) -> String {
    format!(
        "{}_{}_{}-{}.json",
        run.manifest.created.format("%Y-%m-%dT%H-%M-%S"),
        slug(&run.set.name),
        agent + 1,
        slug(&run.manifest.agents[agent].name)
    )
}

pub fn write(results: &Results, agent: usize, report: &ModelReport) -> Result<Value, InputError> {
    let run = &results.run;
    let episodes = results.of_agent(agent);
    let mut samples = Vec::new();
    for (episode, row) in episodes.iter().zip(&report.episodes) {
        samples.push(sample(results, episode, row, &run.trajectory(episode.id)?));
    }
    let scores = [
        score("partial_credit", report.partial_credit),
        score("all_pass", report.all_pass),
    ];
    let created = run
        .manifest
        .created
        .to_rfc3339_opts(SecondsFormat::Secs, false);
    let spend: Spend = episodes.iter().map(|episode| episode.summary.spend).sum();
    Ok(json!({
        "version": 2,
        "status": if report.complete { "success" } else { "cancelled" },
        "eval": {
            "created": created,
            "task": run.set.name,
            "task_id": format!("{}-{}", run.manifest.fingerprint, agent + 1),
            "run_id": run.name(),
            "model": report.model,
            "dataset": {"name": run.set.name, "samples": run.set.questions.len()},
            "config": {"epochs": run.manifest.trials},
            "metadata": {
                "harness": "tickmark",
                "complete": report.complete,
                "partial_credit": report.partial_credit,
                "all_pass": report.all_pass,
            },
        },
        "results": {
            "total_samples": episodes.len(),
            "completed_samples": episodes.iter().filter(|episode| episode.is_complete()).count(),
            "scores": scores.iter().flatten().collect::<Vec<_>>(),
        },
        "stats": {"started_at": created, "model_usage": usage(&report.model, spend)},
        "samples": samples,
    }))
}

fn score(name: &str, estimate: Estimate) -> Option<Value> {
    let mean = estimate.mean?;
    let mut metrics = json!({"mean": {"name": "mean", "value": mean}});
    if let Some(sem) = estimate.sem {
        metrics["stderr"] = json!({"name": "stderr", "value": sem});
    }
    Some(json!({"name": name, "scorer": name, "metrics": metrics}))
}

fn sample(
    results: &Results,
    episode: &Scored,
    row: &EpisodeReport,
    trajectory: &Trajectory,
) -> Value {
    let question = results.run.question(episode.id);
    let model = &results.run.agent(episode.id).name;
    let target = match &question.answer {
        Some(answer) => json!(answer),
        None => question
            .checks
            .iter()
            .map(|check| json!(check.criteria))
            .collect(),
    };
    let choices = match episode.summary.answer() {
        Some(answer) => json!([{"message": said("assistant", answer), "stop_reason": "stop"}]),
        None => json!([]),
    };
    let error = match trajectory.outcome {
        Some(Outcome::Error { .. }) => {
            json!({"message": row.detail, "traceback": "", "traceback_ansi": ""})
        }
        _ => Value::Null,
    };
    compact(json!({
        "id": question.id,
        "epoch": row.trial,
        "input": question.question,
        "target": target,
        "messages": messages(trajectory),
        "output": {"model": model, "choices": choices},
        "scores": sample_scores(episode, row),
        "metadata": {
            "category": question.category,
            "status": row.status,
            "reason": row.reason,
            "checks": episode.checks,
        },
        "model_usage": usage(model, trajectory.spend),
        "working_time": row.latency_ms.map(|ms| ms / 1e3),
        "error": error,
    }))
}

fn sample_scores(episode: &Scored, row: &EpisodeReport) -> Value {
    let answer = episode.summary.answer();
    let explanation = row.detail.clone().unwrap_or_else(|| rulings(episode));
    let score = |value: f64| json!({"value": value, "answer": answer, "explanation": explanation});
    compact(json!({
        "partial_credit": row.partial_credit.map(score),
        "all_pass": row.all_pass.map(f64::from).map(score),
    }))
}

fn rulings(episode: &Scored) -> String {
    let mut lines = Vec::new();
    for judged in &episode.checks {
        let ruling = match judged.passed {
            Some(true) => "pass",
            Some(false) => "fail",
            None => "ungraded",
        };
        lines.push(format!("{ruling}: {}", judged.check.criteria));
    }
    lines.join("\n")
}

fn messages(trajectory: &Trajectory) -> Vec<Value> {
    let start = &trajectory.start;
    let mut messages = Vec::new();
    if !start.system.is_empty() {
        messages.push(said("system", &start.system));
    }
    if !start.user.is_empty() {
        messages.push(said("user", &start.first_message()));
    }
    for (number, turn) in (1..).zip(&trajectory.turns) {
        messages.push(assistant_message(&turn.reply));
        for (call, result) in turn.results() {
            let mut message = json!({
                "role": "tool",
                "tool_call_id": call.id,
                "function": call.name,
                "content": result.text,
            });
            if result.is_error {
                message["error"] = json!({"type": "unknown", "message": result.text});
            }
            messages.push(message);
        }
        for (after, notice) in &trajectory.notices {
            if *after == number {
                messages.push(said("user", notice));
            }
        }
    }
    messages
}

fn said(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

fn assistant_message(reply: &Reply) -> Value {
    let content = if reply.reasoning.is_empty() {
        json!(reply.text)
    } else {
        json!([
            {"type": "reasoning", "reasoning": reply.reasoning},
            {"type": "text", "text": reply.text},
        ])
    };
    let calls: Vec<Value> = reply
        .calls
        .iter()
        .map(|call| json!({"id": call.id, "function": call.name, "arguments": arguments(call)}))
        .collect();
    json!({"role": "assistant", "content": content, "tool_calls": calls})
}

/// Inspect's `input_tokens` leaves out the cache.
fn usage(model: &str, spend: Spend) -> Value {
    let Some(usage) = spend.usage() else {
        return json!({});
    };
    let uncached = usage
        .input
        .saturating_sub(usage.cache_read)
        .saturating_sub(usage.cache_write);
    json!({model: compact(json!({
        "input_tokens": uncached,
        "input_tokens_cache_read": usage.cache_read,
        "input_tokens_cache_write": usage.cache_write,
        "output_tokens": usage.output,
        "reasoning_tokens": usage.reasoning,
        "total_tokens": usage.input.saturating_add(usage.output),
        "total_cost": spend.cost_usd(),
    }))})
}
