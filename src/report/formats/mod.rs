//! Other harnesses' logs, in and out, and answers produced anywhere.

pub mod answers;
mod atif;
mod foreign;
mod import;
mod inspect;
mod logs;
mod matching;
mod vals;

use std::path::Path;

use serde_json::Value;

use crate::base::blob::{Keep, write_whole};
use crate::base::error::{Fault, InputError};
use crate::base::text::decode::read_text;
use crate::grading::Results;
pub use foreign::Foreign;
pub use import::Import;
pub use logs::read_logs;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// One Agent Trajectory Interchange Format file for each episode
    Atif,
    /// One Inspect AI log for each model
    Inspect,
}

/// Writes a run's logs into `out`, and returns how many files that made.
pub fn export(results: &Results, format: Format, out: &Path) -> anyhow::Result<usize> {
    let write = |name: String, log: Value| {
        let path = out.join(name);
        write_whole(&path, &[format!("{log:#}\n").as_bytes()], Keep::Loosely)
            .map_err(|error| Fault::storage(&path, error))
    };
    let (run, mut files) = (&results.run, 0);
    match format {
        Format::Atif => {
            for episode in &results.episodes {
                let trajectory = run.trajectory(episode.id)?;
                if trajectory.attempt > 0 {
                    write(
                        format!("{}.json", run.episode_stem(episode.id).replace('/', "_")),
                        atif::write(results, episode, &trajectory),
                    )?;
                    files += 1;
                }
            }
        }
        Format::Inspect => {
            for (index, model) in
                crate::grading::scoreboard::Report::of(std::slice::from_ref(results))
                    .models
                    .iter()
                    .enumerate()
            {
                write(
                    inspect::file_name(run, index),
                    inspect::write(results, index, model)?,
                )?;
                files += 1;
            }
        }
    }
    Ok(files)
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

/// An object without its null fields.
fn compact(mut value: Value) -> Value {
    value
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    value
}

/// Both formats need an object, so arguments that are not one go inside one.
fn arguments(call: &crate::base::chat::ToolCall) -> Value {
    call.parsed_arguments()
        .unwrap_or_else(|_| serde_json::json!({"raw_arguments": call.arguments}))
}
