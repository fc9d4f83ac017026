//! Finds the logs in a folder, and reads the episodes in them.

use std::collections::{BTreeSet, HashMap, HashSet};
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

    let mut unread = Vec::new();
    let mut episodes = vals::read(&mut files, &mut unread);
    episodes.extend(read_atif_files(&files, &mut unread));
    if episodes.is_empty() {
        return Err(unread.into_iter().next().unwrap_or_else(|| no_logs(path)));
    }
    tell_harnesses_apart(&mut episodes);
    Ok(Logs { episodes, unread })
}

/// A file that continues another, or is the log of an agent that another called, is no episode.
fn read_atif_files(files: &BTreeSet<PathBuf>, unread: &mut Vec<InputError>) -> Vec<Foreign> {
    let mut parts_of_others = HashSet::new();
    let mut read = Vec::new();
    for file in files {
        match read_json(file) {
            Ok(log) => {
                parts_of_others.extend(atif::continuation(file, &log));
                parts_of_others.extend(atif::subagent_logs(file, &log));
                let whole = with_continuations(file, log);
                read.push((file, whole.and_then(|log| atif::read(file, &log))));
            }
            Err(error) => unread.push(error),
        }
    }
    let mut episodes = Vec::new();
    for (file, episode) in read {
        if file
            .canonicalize()
            .is_ok_and(|file| parts_of_others.contains(&file))
        {
            continue;
        }
        match episode {
            Ok(episode) => episodes.extend(episode),
            Err(error) => unread.push(error),
        }
    }
    episodes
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

fn with_continuations(file: &Path, mut log: Value) -> Result<Value, InputError> {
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
fn json_files(path: &Path) -> std::io::Result<BTreeSet<PathBuf>> {
    if !path.metadata()?.is_dir() {
        return Ok(BTreeSet::from([path.to_owned()]));
    }
    let is_visible = |entry: &DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(path).min_depth(1).into_iter();
    let mut files = BTreeSet::new();
    for entry in entries.filter_entry(is_visible) {
        let file = entry
            .map_err(|error| error.into_io_error().expect("no loop without links"))?
            .into_path();
        let is_json = file
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
        if is_json && file.is_file() {
            files.insert(file);
        }
    }
    Ok(files)
}
