//! Finds the logs in a folder, and reads the episodes in them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::foreign::Foreign;
use super::{atif, read_json, vals};
use crate::base::error::InputError;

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
