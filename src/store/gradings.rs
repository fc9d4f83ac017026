//! A run's gradings: who judged against which rubrics, every vote, and what people overruled.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::json::{read_json, write_json};
use super::lines::{self, Appender};
use super::settings::Agent;
use crate::base::blob::fingerprint;
use crate::base::chat::Spend;
use crate::base::error::{Fault, InputError};
use crate::base::text::slug;
use crate::questions::Check;

/// The folder of a run that holds a numbered folder for each grading.
pub(super) const GRADINGS: &str = "gradings";
const GRADING: &str = "grading.json";
const VOTES: &str = "votes.jsonl";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grading {
    pub name: String,
    pub created: DateTime<Utc>,
    /// Of the judges, their prompts and the rubrics: all that affects verdicts.
    pub fingerprint: String,
    /// One for each seat. A model may hold several.
    pub judges: Vec<Agent>,
    pub prompts: JudgePrompts,
    /// Each question's checks, in the run's order of questions.
    pub rubrics: Vec<Vec<Check>>,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JudgePrompts {
    pub system: String,
    pub numbers: String,
    pub request: String,
    /// What each kind of check asks, by the kind's name.
    pub kinds: BTreeMap<String, String>,
    pub tolerance: String,
    pub reply: String,
    pub reply_with_abstention: String,
    pub again: String,
}

/// One check of one episode.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Item {
    pub model: String,
    pub question: String,
    pub trial: u32,
    /// From 0.
    pub check: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Vote {
    Pass,
    Fail,
    Abstain,
    Error,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub vote: Vote,
    pub reason: String,
    /// The answer passed by declining to answer, as Financial Reasoning allows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub declined: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VoteRecord {
    #[serde(flatten)]
    pub item: Item,
    pub seat: usize,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub spend: Spend,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overrule {
    #[serde(flatten)]
    pub item: Item,
    /// So that it follows a check that a later grading moves, and lapses when one rewrites it.
    pub criteria: String,
    pub pass: bool,
    pub by: String,
    pub reason: String,
    pub at: DateTime<Utc>,
}

/// A grading's votes: for each check, each seat's latest.
#[derive(Debug, Default)]
pub struct Votes {
    pub seats: HashMap<Item, Vec<Option<Verdict>>>,
    /// What judging each model's answers used, votes that were later replaced included.
    pub spend: HashMap<String, Spend>,
}

impl Grading {
    /// The gradings of the run at `run`, oldest first. Each must have a rubric for every question.
    pub(super) fn read_all(run: &Path, questions: usize) -> Result<Vec<Self>, InputError> {
        let mut folders = folders(run);
        folders.retain(|folder| folder.join(GRADING).exists());
        folders.sort_by_key(|folder| folder_number(folder));
        let mut gradings = Vec::new();
        for folder in folders {
            let file = folder.join(GRADING);
            let grading = Self {
                folder,
                ..read_json(&file)?
            };
            if grading.rubrics.len() != questions {
                return Err(InputError::in_file(
                    &file,
                    "its rubrics are not for this run's questions. Restore the file",
                ));
            }
            gradings.push(grading);
        }
        Ok(gradings)
    }

    pub(super) fn number(&self) -> Option<usize> {
        folder_number(&self.folder)
    }

    pub fn votes(&self) -> Result<Votes, InputError> {
        let mut votes = Votes::default();
        for record in lines::read::<VoteRecord>(&self.folder.join(VOTES))? {
            *votes.spend.entry(record.item.model.clone()).or_default() += record.spend;
            let seats = votes
                .seats
                .entry(record.item)
                .or_insert_with(|| vec![None; self.judges.len()]);
            if let Some(seat) = seats.get_mut(record.seat) {
                *seat = Some(record.verdict);
            }
        }
        Ok(votes)
    }

    pub fn vote_log(&self) -> Result<Appender, Fault> {
        Appender::open(&self.folder.join(VOTES))
    }

    pub fn save(&self) -> Result<(), Fault> {
        write_json(&self.folder.join(GRADING), self)
    }
}

/// The files that the gradings of the run at `run` may have.
pub(super) fn files(run: &Path) -> Vec<PathBuf> {
    folders(run)
        .iter()
        .flat_map(|folder| [folder.join(GRADING), folder.join(VOTES)])
        .collect()
}

fn folders(run: &Path) -> Vec<PathBuf> {
    let Ok(entries) = run.join(GRADINGS).read_dir() else {
        return Vec::new();
    };
    entries.flatten().map(|entry| entry.path()).collect()
}

/// The 2 of `002-strict`.
fn folder_number(folder: &Path) -> Option<usize> {
    folder
        .file_name()?
        .to_str()?
        .split('-')
        .next()?
        .parse()
        .ok()
}

/// A grading that is not yet part of a run.
#[derive(Debug, Clone)]
pub struct NewGrading {
    pub name: Option<String>,
    pub judges: Vec<Agent>,
    pub prompts: JudgePrompts,
    pub rubrics: Vec<Vec<Check>>,
}

impl NewGrading {
    pub(super) fn save_as(self, run: &Path, number: usize) -> Result<Grading, Fault> {
        let Self {
            name,
            judges,
            prompts,
            rubrics,
        } = self;
        let name = name.unwrap_or_else(|| format!("grading-{number}"));
        let seats: Vec<_> = judges
            .iter()
            .map(|judge| (&judge.name, &judge.settings))
            .collect();
        let fingerprint = fingerprint(&(seats, &prompts, &rubrics));
        let folder = run.join(format!("{GRADINGS}/{number:03}-{}", slug(&name)));
        let grading = Grading {
            name,
            created: Utc::now(),
            fingerprint,
            judges,
            prompts,
            rubrics,
            folder,
        };
        grading.save()?;
        Ok(grading)
    }
}

impl Verdict {
    pub fn new(vote: Vote, reason: impl Into<String>) -> Self {
        Self {
            vote,
            reason: reason.into(),
            declined: false,
        }
    }
}

impl Vote {
    /// Whether the check passed, for a vote that says.
    pub fn passes(self) -> Option<bool> {
        match self {
            Self::Pass => Some(true),
            Self::Fail => Some(false),
            Self::Abstain | Self::Error => None,
        }
    }
}
