//! Inspect AI's JSON logs, version 2.

use serde_json::{Value, json};

use super::{arguments, compact};
use crate::base::chat::Spend;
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
    let (run, episodes) = (&results.run, results.of_agent(agent));
    let samples = episodes
        .iter()
        .zip(&report.episodes)
        .map(|(episode, row)| Ok(sample(results, episode, row, &run.trajectory(episode.id)?)));
    let score = |name: &str, estimate: Estimate| {
        let metric = |name: &str, value: Option<f64>| {
            value.map(|value| json!({"name": name, "value": value}))
        };
        estimate.mean.map(|_| json!({"name": name, "scorer": name, "metrics": compact(json!({"mean": metric("mean", estimate.mean), "stderr": metric("stderr", estimate.sem)}))}))
    };
    let scores: Vec<Value> = [
        score("partial_credit", report.partial_credit),
        score("all_pass", report.all_pass),
    ]
    .into_iter()
    .flatten()
    .collect();
    let (created, id) = (
        run.manifest
            .created
            .to_rfc3339_opts(chrono::SecondsFormat::Secs, false),
        format!("{}-{}", &run.manifest.fingerprint, agent + 1),
    );
    Ok(json!({
        "version": 2,
        "status": if report.complete { "success" } else { "cancelled" },
        "eval": {
            "created": created, "task": run.set.name, "task_id": id, "run_id": run.name(), "model": report.model,
            "dataset": {"name": run.set.name, "samples": run.set.questions.len()},
            "config": {"epochs": run.manifest.trials},
            "metadata": {"harness": "tickmark", "complete": report.complete, "partial_credit": report.partial_credit, "all_pass": report.all_pass},
        },
        "results": {"total_samples": episodes.len(), "completed_samples": episodes.iter().filter(|episode| episode.is_complete()).count(), "scores": scores},
        "stats": {"started_at": created, "model_usage": usage(&report.model, episodes.iter().map(|episode| episode.summary.spend).sum())},
        "samples": samples.collect::<Result<Vec<_>, InputError>>()?,
    }))
}

fn sample(
    results: &Results,
    episode: &Scored,
    row: &EpisodeReport,
    trajectory: &Trajectory,
) -> Value {
    let (question, model, answer) = (
        results.run.question(episode.id),
        &results.run.agent(episode.id).name,
        episode.summary.answer(),
    );
    let rulings = episode.checks.iter().map(|judged| {
        format!(
            "{}: {}",
            judged
                .passed
                .map_or("ungraded", |passed| if passed { "pass" } else { "fail" }),
            judged.check.criteria
        )
    });
    let explanation = row
        .detail
        .clone()
        .unwrap_or_else(|| rulings.collect::<Vec<_>>().join("\n"));
    let score = |value: Option<f64>| {
        value.map(|value| json!({"value": value, "answer": answer, "explanation": explanation}))
    };
    let choices = Vec::from_iter(
        answer.map(|answer| json!({"message": {"role": "assistant", "content": answer}, "stop_reason": "stop"})),
    );
    compact(json!({
        "id": question.id,
        "epoch": row.trial,
        "input": question.question,
        "target": question.answer.as_ref().map_or_else(|| json!(question.checks.iter().map(|check| &check.criteria).collect::<Vec<_>>()), |answer| json!(answer)),
        "messages": messages(trajectory),
        "output": {"model": model, "choices": choices},
        "scores": compact(json!({"partial_credit": score(row.partial_credit), "all_pass": score(row.all_pass.map(f64::from))})),
        "metadata": {"category": question.category, "status": row.status, "reason": row.reason, "checks": episode.checks},
        "model_usage": usage(model, trajectory.spend),
        "working_time": row.latency_ms.map(|ms| ms / 1e3),
        "error": matches!(trajectory.outcome, Some(Outcome::Error { .. })).then(|| json!({"message": row.detail, "traceback": "", "traceback_ansi": ""})),
    }))
}

fn messages(trajectory: &Trajectory) -> Vec<Value> {
    let said = |role: &str, text: &str| json!({"role": role, "content": text});
    let mut messages: Vec<Value> = [
        ("system", &trajectory.start.system),
        ("user", &trajectory.start.user),
    ]
    .iter()
    .filter(|(_, text)| !text.is_empty())
    .map(|(role, text)| said(role, text))
    .collect();
    for (number, turn) in (1..).zip(&trajectory.turns) {
        let reply = &turn.reply;
        let calls: Vec<Value> = reply
            .calls
            .iter()
            .map(|call| json!({"id": call.id, "function": call.name, "arguments": arguments(call)}))
            .collect();
        let content = if reply.reasoning.is_empty() {
            json!(reply.text)
        } else {
            json!([{"type": "reasoning", "reasoning": reply.reasoning}, {"type": "text", "text": reply.text}])
        };
        messages.push(json!({"role": "assistant", "content": content, "tool_calls": calls}));
        messages.extend(turn.results().map(|(call, result)| {
            let error = result.is_error.then(|| json!({"type": "unknown", "message": result.text}));
            compact(json!({"role": "tool", "tool_call_id": call.id, "function": call.name, "content": result.text, "error": error}))
        }));
        messages.extend(
            trajectory
                .notices
                .iter()
                .filter(|(after, _)| *after == number)
                .map(|(_, text)| said("user", text)),
        );
    }
    messages
}

/// Inspect's `input_tokens` leaves out the cache.
fn usage(model: &str, spend: Spend) -> Value {
    let Some(usage) = spend.usage() else {
        return json!({});
    };
    json!({model: compact(json!({
        "input_tokens": usage.input.saturating_sub(usage.cache_read).saturating_sub(usage.cache_write),
        "input_tokens_cache_read": usage.cache_read,
        "input_tokens_cache_write": usage.cache_write,
        "output_tokens": usage.output,
        "reasoning_tokens": usage.reasoning,
        "total_tokens": usage.input.saturating_add(usage.output),
        "total_cost": spend.cost_usd(),
    }))})
}
