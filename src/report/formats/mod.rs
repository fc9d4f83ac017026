//! Other harnesses' logs, in and out, training data, and answers produced anywhere.

pub mod answers;
mod atif;
mod attempts;
mod chat;
mod doubts;
mod foreign;
mod import;
mod inspect;
mod logs;
mod matching;
mod vals;

use std::path::Path;

use serde_json::{Value, json};

use crate::base::chat::ToolCall;
use crate::base::error::{Fault, InputError};
use crate::base::text::decode::read_text;
use crate::grading::Results;
use crate::grading::scoreboard::Report;
use crate::store::files::{Keep, write_whole};
pub use chat::export_chat;
pub use import::Import;
pub use logs::{Logs, read_logs};

/// Returns how many files it wrote.
pub fn export_atif(results: &Results, out: &Path) -> anyhow::Result<usize> {
    let mut files = 0;
    for episode in &results.episodes {
        let trajectory = results.run.trajectory(episode.id)?;
        let has_started = trajectory.attempt > 0;
        if has_started {
            let stem = results.run.episode_stem(episode.id).replace('/', "_");
            let log = atif::write(results, episode, &trajectory);
            write_json(&out.join(format!("{stem}.json")), &log)?;
            files += 1;
        }
    }
    Ok(files)
}

/// Returns how many files it wrote.
pub fn export_inspect(results: &Results, out: &Path) -> anyhow::Result<usize> {
    let report = Report::of(std::slice::from_ref(results));
    for (agent, model) in report.models.iter().enumerate() {
        let log = inspect::write(results, agent, model)?;
        write_json(&out.join(inspect::file_name(&results.run, agent)), &log)?;
    }
    Ok(report.models.len())
}

fn write_json(path: &Path, log: &Value) -> Result<(), Fault> {
    write_whole(path, &[format!("{log:#}\n").as_bytes()], Keep::Loosely)
        .map_err(|error| Fault::storage(path, error))
}

fn read_json(path: &Path) -> Result<Value, InputError> {
    serde_json::from_str(&read_text(path)?).map_err(|error| {
        InputError::in_file(
            path,
            format!("it is not valid JSON ({error}). Repair it, or move it away"),
        )
    })
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A string, or the text of a list of content parts.
fn text(content: &Value) -> String {
    if let Some(text) = content.as_str() {
        return text.to_owned();
    }
    let parts: Vec<&str> = items(content)
        .filter_map(|part| part["text"].as_str())
        .collect();
    parts.join("\n")
}

/// An object without its null fields.
fn compact(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    value
}

/// Both formats need an object, so arguments that are not one go inside one.
fn arguments(call: &ToolCall) -> Value {
    call.parsed_arguments()
        .unwrap_or_else(|_| json!({"raw_arguments": call.arguments}))
}
