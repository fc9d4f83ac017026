//! The Vals harness's log folders. Only their JSON is read: `history.bin` is a pickle, and
//! `state.json` is huge.

mod names;
mod turns;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::foreign::{Foreign, Total};
use super::{atif, items, read_json, text};
use crate::base::chat::{Reply, Usage};
use crate::base::error::InputError;
use crate::store::{Limit, Outcome};
use names::{Clues, name_agents};
use turns::{add_summary, read_turn, spent};

const ATIF_EXPORT: &str = "trajectory_atif.json";
const CONFIG: &str = "turns/init/config.json";
const RESULT: &str = "result.json";
/// It heads the question in the prompt, and so in an export, but not in `results.json`.
const QUESTION_LABEL: &str = "Question:";

/// The harness's own words in an error that is really a limit, and which limit that is.
const LIMITS_BY_ERROR_WORDING: [(&str, Limit); 1] = [("ContextWindow", Limit::Context)];

/// An entry of `results.json`. That file is written into the first question's folder, and covers
/// the folder's siblings too.
struct Listed {
    file: PathBuf,
    question: String,
    result: Value,
}

/// Reads each file at most once, and only if it is needed.
struct Reader<'a> {
    /// Those that are not yet known to be part of a Vals log.
    files: &'a mut BTreeSet<PathBuf>,
    unread: &'a mut Vec<InputError>,
}

/// The episodes of the Vals logs among `files`, from which their files are taken. Those that are
/// broken are added to `unread`.
pub fn read(files: &mut BTreeSet<PathBuf>, unread: &mut Vec<InputError>) -> Vec<Foreign> {
    let folders: BTreeSet<PathBuf> = files
        .iter()
        .filter_map(|file| question_folder(file))
        .map(Path::to_owned)
        .collect();
    let mut reader = Reader { files, unread };
    let mut listed = reader.read_lists();
    let mut logs = Vec::new();
    for folder in folders {
        logs.extend(reader.read_folder(&folder, &mut listed));
    }
    for entry in listed {
        if !logs.iter().any(|(episode, _)| entry.describes(episode)) {
            let mut episode = Foreign {
                origin: entry.file.display().to_string(),
                ..Foreign::default()
            };
            add_result(&mut episode, &entry.result);
            episode.question.question = entry.question;
            logs.push((episode, Clues::new(&entry.file, &Value::Null)));
        }
    }
    name_agents(logs)
}

/// The question's folder that `file` may be a part of. Each turn has a `result.json` too.
fn question_folder(file: &Path) -> Option<&Path> {
    let is_of_turn = grandparent(file).is_some_and(|folder| folder.ends_with("turns"));
    if is_of_turn && (file.ends_with(CONFIG) || file.ends_with(RESULT)) {
        file.ancestors().nth(3)
    } else {
        file.parent().filter(|_| file.ends_with(RESULT))
    }
}

fn grandparent(path: &Path) -> Option<&Path> {
    path.parent()?.parent()
}

impl Reader<'_> {
    /// `None` for a file that is absent or broken.
    fn json(&mut self, file: &Path) -> Option<Value> {
        if !self.files.contains(file) {
            return None;
        }
        let read = read_json(file).map_err(|error| {
            self.files.remove(file);
            self.unread.push(error);
        });
        read.ok()
    }

    fn files_under(&self, folder: &Path) -> Vec<PathBuf> {
        let from_folder = self.files.range(folder.to_owned()..);
        let under = from_folder.take_while(|file| file.starts_with(folder));
        under.cloned().collect()
    }

    fn read_lists(&mut self) -> Vec<Listed> {
        let is_list = |file: &&PathBuf| file.ends_with("results.json");
        let files: Vec<PathBuf> = self.files.iter().filter(is_list).cloned().collect();
        let mut listed = Vec::new();
        for file in files {
            let list = self.json(&file).unwrap_or_default();
            for entry in items(&list) {
                if let Some(question) = entry["question"].as_str() {
                    listed.push(Listed {
                        file: file.clone(),
                        question: question.to_owned(),
                        result: entry["result"].clone(),
                    });
                }
            }
        }
        listed
    }

    /// `None` for a folder whose `result.json` is another program's.
    fn read_folder(&mut self, folder: &Path, listed: &mut Vec<Listed>) -> Option<(Foreign, Clues)> {
        let result = self.json(&folder.join(RESULT));
        let result = result.filter(|result| result.get("final_answer").is_some());
        if result.is_none() && self.files_under(&folder.join("turns")).is_empty() {
            return None;
        }
        let mut episode = self.read_steps(folder);
        let absolute = std::path::absolute(folder).unwrap_or_default();
        let name = absolute.file_name().unwrap_or_default();
        episode.question.id = name.to_string_lossy().into_owned();
        episode.is_numbered = true;
        episode.origin = folder.display().to_string();
        if let Some(result) = &result {
            add_result(&mut episode, result);
            if let Some(index) = listed.iter().position(|entry| entry.result == *result) {
                episode.question.question = listed.remove(index).question;
            }
        } else {
            mark_cut_off(&mut episode);
        }
        let config = self.json(&folder.join(CONFIG)).unwrap_or_default();
        for file in self.files_under(folder) {
            self.files.remove(&file);
        }
        Some((episode, Clues::new(folder, &config)))
    }

    /// From the ATIF export, or else from each turn's own `result.json`.
    fn read_steps(&mut self, folder: &Path) -> Foreign {
        let export = folder.join(ATIF_EXPORT);
        let mut episode = Foreign::default();
        if let Some(log) = self.json(&export) {
            match atif::read(&export, &log) {
                Ok(exported) => episode = exported.unwrap_or_default(),
                Err(error) => self.unread.push(error),
            }
        }
        if let Some(words) = episode.question.question.strip_prefix(QUESTION_LABEL) {
            episode.question.question = words.trim_start().to_owned();
        }
        if episode.turns.is_empty() {
            for file in self.files_under(&folder.join("turns")) {
                if file.ends_with(RESULT)
                    && let Some(log) = self.json(&file)
                {
                    episode.turns.push(read_turn(&log));
                }
            }
        }
        episode
    }
}

impl Listed {
    fn describes(&self, episode: &Foreign) -> bool {
        let run_folder = grandparent(&self.file).unwrap_or(&self.file);
        episode.origin.starts_with(&*run_folder.to_string_lossy())
            && episode.question.question.contains(&self.question)
    }
}

/// Adds what a question's `result.json` says.
fn add_result(episode: &mut Foreign, result: &Value) {
    let summaries = items(&result["turns"]).filter(|summary| summary["error"].is_null());
    for (turn, summary) in episode.turns.iter_mut().zip(summaries) {
        add_summary(turn, summary);
    }
    // The totals leave out tools' model calls, so they are used only where turns are missing.
    episode.total = if episode.has_usage_by_turn() {
        Total::default()
    } else {
        let Reply {
            usage, cost_usd, ..
        } = spent(&result["final_aggregated_metadata"]);
        Total { usage, cost_usd }
    };
    episode.outcome = Some(outcome(result));
}

/// For a log without a result, as when the harness was killed. An answer in its export stands.
fn mark_cut_off(episode: &mut Foreign) {
    episode.is_cut_off = true;
    if episode.turns.is_empty() {
        episode.total.usage = Some(Usage::default());
    }
    if !matches!(episode.outcome, Some(Outcome::Answered { .. })) {
        let message = "the log was cut off before the episode ended".to_owned();
        episode.outcome = Some(Outcome::Error { message });
    }
}

fn outcome(result: &Value) -> Outcome {
    match result["stop_reason"].as_str() {
        Some("max_turns") => return Outcome::limit(Limit::Turns, "its turns ran out"),
        Some("max_time") => return Outcome::limit(Limit::Time, "its time ran out"),
        _ => {}
    }
    let answer = text(&result["final_answer"]);
    if !answer.trim().is_empty() {
        return Outcome::Answered { answer };
    }
    let error = &result["final_error"];
    if error.is_null() && !result.is_null() {
        return Outcome::limit(Limit::NoToolCalls, "it stopped without an answer");
    }
    let kind = error["type"].as_str().unwrap_or("Error");
    let message = format!("{kind}: {}", text(&error["message"]));
    for (wording, limit) in LIMITS_BY_ERROR_WORDING {
        if message.contains(wording) {
            return Outcome::limit(limit, message);
        }
    }
    Outcome::Error { message }
}
