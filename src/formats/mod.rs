//! Other harnesses' logs, in and out, and answers produced anywhere.

pub mod answers;
mod atif;
mod foreign;
mod inspect;
mod vals;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::analysis::Results;
use crate::blob::{Keep, write_whole};
use crate::error::{Fault, InputError, bad_input};
use crate::text::decode::read_text;
pub use foreign::{Foreign, Import};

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
                crate::analysis::scoreboard::Report::of(std::slice::from_ref(results)).models.iter().enumerate()
            {
                write(inspect::file_name(run, index), inspect::write(results, index, model)?)?;
                files += 1;
            }
        }
    }
    Ok(files)
}

/// Every episode in the ATIF files and Vals log folders at or under `path`.
pub fn read_logs(path: &Path) -> Result<Vec<Foreign>, InputError> {
    let mut files = Vec::new();
    json_files(path, &mut files).map_err(|error| InputError::in_file(path, format!("cannot be read: {error}")))?;
    files.sort();
    let (mut episodes, others) = vals::read(&files)?;
    for file in others {
        episodes.extend(atif::read(file, &read_json(file)?)?);
    }
    if episodes.is_empty() {
        bad_input!("{} holds no ATIF files and no Vals logs. Name the folder that has them", path.display());
    }
    Ok(episodes)
}

fn json_files(path: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    if !path.metadata()?.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    for entry in path.read_dir()? {
        let entry = entry?;
        let is_json = entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
        if !entry.file_name().to_string_lossy().starts_with('.')
            && (entry.file_type()?.is_dir() || (is_json && entry.path().is_file()))
        {
            json_files(&entry.path(), files)?;
        }
    }
    Ok(())
}

fn read_json(path: &Path) -> Result<Value, InputError> {
    serde_json::from_str(&read_text(path)?).map_err(|error| {
        InputError::in_file(path, format!("it is not valid JSON ({error}). Repair it, or move it away"))
    })
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// An object without its null fields.
fn compact(mut value: Value) -> Value {
    value.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    value
}

/// Both formats need an object, so arguments that are not one go inside one.
fn arguments(call: &crate::chat::ToolCall) -> Value {
    call.parsed_arguments().unwrap_or_else(|_| serde_json::json!({"raw_arguments": call.arguments}))
}
