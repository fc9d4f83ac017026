//! Other harnesses' logs, in and out, and answers produced anywhere.

pub mod answers;
mod atif;
mod foreign;
mod inspect;
mod vals;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::blob::{Keep, write_whole};
use crate::base::error::{Fault, InputError};
use crate::base::text::decode::read_text;
use crate::grading::Results;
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

/// Every episode in the ATIF files and Vals log folders at or under `path`, and why any file was left out.
pub fn read_logs(path: &Path) -> Result<(Vec<Foreign>, Vec<InputError>), InputError> {
    let (mut files, mut unread) = (Vec::new(), Vec::new());
    json_files(path, &mut files)
        .map_err(|error| InputError::in_file(path, format!("cannot be read: {error}")))?;
    files.sort();
    // The Vals harness keeps its agent's state there, which is large and is no log.
    files.retain(|file| !file.ends_with("state.json"));
    let mut parts = HashSet::new();
    files.retain(|file| {
        let named = read_json(file).map(|log| atif::parts(file, &log));
        named
            .map(|(next, called)| parts.extend(next.into_iter().chain(called)))
            .map_err(|error| unread.push(error))
            .is_ok()
    });
    let (mut episodes, others) = vals::read(&files)?;
    for file in others
        .into_iter()
        .filter(|file| !file.canonicalize().is_ok_and(|file| parts.contains(&file)))
    {
        match with_continuations(file).and_then(|log| atif::read(file, &log)) {
            Ok(episode) => episodes.extend(episode),
            Err(error) => unread.push(error),
        }
    }
    if episodes.is_empty() {
        let none = || {
            InputError(format!(
                "{} holds no ATIF files and no Vals logs. Name the folder that has them",
                path.display()
            ))
        };
        return Err(unread.into_iter().next().unwrap_or_else(none));
    }
    // One model under two harnesses is two agents, not two trials.
    let pairs: HashSet<_> = episodes
        .iter()
        .filter(|it| !it.harness.is_empty())
        .map(|it| (it.model.clone(), it.harness.clone()))
        .collect();
    for episode in episodes.iter_mut().filter(|it| !it.harness.is_empty()) {
        if pairs
            .iter()
            .any(|(model, harness)| *model == episode.model && *harness != episode.harness)
        {
            episode.model = format!("{} ({})", episode.model, episode.harness);
        }
    }
    Ok((episodes, unread))
}

fn with_continuations(file: &Path) -> Result<Value, InputError> {
    let mut log = read_json(file)?;
    let (mut next, mut seen) = (atif::parts(file, &log).0, HashSet::new());
    while let Some(file) = next.filter(|file| seen.insert(file.clone())) {
        let part = read_json(&file)?;
        atif::join(&mut log, &part);
        next = atif::parts(&file, &part).0;
    }
    Ok(log)
}

fn json_files(path: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    if !path.metadata()?.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    for entry in path.read_dir()? {
        let entry = entry?;
        let is_json = entry
            .path()
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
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
