//! Finds the logs in a folder, and reads the episodes in them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::foreign::Foreign;
use super::{atif, read_json, vals};
use crate::base::error::InputError;

pub struct Logs {
    pub episodes: Vec<Foreign>,
    /// Why each file that was left out could not be read.
    pub unread: Vec<InputError>,
}

/// Every episode in the ATIF files and Vals log folders at or under `path`.
pub fn read_logs(path: &Path) -> Result<Logs, InputError> {
    let mut files = json_files(path)
        .map_err(|error| InputError::in_file(path, format!("cannot be read: {error}")))?;
    // The Vals harness keeps its agent's state there, which is large and is no log.
    files.retain(|file| !file.ends_with("state.json"));

    let mut readable = Vec::new();
    let mut unread = Vec::new();
    let mut parts_of_others = HashSet::new();
    for file in files {
        match read_json(&file) {
            Ok(log) => {
                parts_of_others.extend(atif::continuation(&file, &log));
                parts_of_others.extend(atif::subagent_logs(&file, &log));
                readable.push(file);
            }
            Err(error) => unread.push(error),
        }
    }

    let vals::Found {
        mut episodes,
        other_files,
    } = vals::read(&readable)?;
    for file in other_files {
        if file
            .canonicalize()
            .is_ok_and(|file| parts_of_others.contains(&file))
        {
            continue;
        }
        match with_continuations(file).and_then(|log| atif::read(file, &log)) {
            Ok(episode) => episodes.extend(episode),
            Err(error) => unread.push(error),
        }
    }
    if episodes.is_empty() {
        return Err(unread.into_iter().next().unwrap_or_else(|| no_logs(path)));
    }
    tell_harnesses_apart(&mut episodes);
    Ok(Logs { episodes, unread })
}

fn no_logs(path: &Path) -> InputError {
    InputError(format!(
        "{} holds no ATIF files and no Vals logs. Name the folder that has them",
        path.display()
    ))
}

/// One model under two harnesses is two agents, not two trials.
fn tell_harnesses_apart(episodes: &mut [Foreign]) {
    let mut harnesses_by_model: HashMap<String, HashSet<String>> = HashMap::new();
    for episode in episodes
        .iter()
        .filter(|episode| !episode.harness.is_empty())
    {
        let harnesses = harnesses_by_model.entry(episode.model.clone()).or_default();
        harnesses.insert(episode.harness.clone());
    }
    for episode in episodes {
        if !episode.harness.is_empty() && harnesses_by_model[&episode.model].len() > 1 {
            episode.model = format!("{} ({})", episode.model, episode.harness);
        }
    }
}

fn with_continuations(file: &Path) -> Result<Value, InputError> {
    let mut log = read_json(file)?;
    let mut next = atif::continuation(file, &log);
    let mut seen = HashSet::new();
    while let Some(file) = next
        && seen.insert(file.clone())
    {
        let part = read_json(&file)?;
        atif::join(&mut log, &part);
        next = atif::continuation(&file, &part);
    }
    Ok(log)
}

/// The file at `path`, or the JSON files under that folder in order. Hidden entries are skipped,
/// and links to folders are not followed.
fn json_files(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.metadata()?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_visible = |entry: &DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(path).min_depth(1).into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(is_visible) {
        let file = entry
            .map_err(|error| error.into_io_error().expect("no loop without links"))?
            .into_path();
        let is_json = file
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
        if is_json && file.is_file() {
            files.push(file);
        }
    }
    files.sort();
    Ok(files)
}
