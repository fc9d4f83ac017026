//! A run's gradings: who judged against which rubrics, and every vote.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::agent::Agent;
use super::home::Home;
use super::json::read_json;
use super::ties::{self, EpisodeName, Judgement};
use crate::base::blob::fingerprint;
use crate::base::chat::Spend;
use crate::base::error::{Fault, InputError};
use crate::base::text::slug;
use crate::questions::Check;

/// The folder of a run that holds a numbered folder for each grading.
pub(super) const GRADINGS: &str = "gradings";
const GRADING: &str = "grading.json";
pub(super) const VOTES: &str = "votes.jsonl";
pub(super) const REQUESTS: &str = "requests.jsonl";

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
    /// What stands before a penalty. Empty where the rubrics have none.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub penalty: String,
    /// How the agent's steps are set before a judge. Empty where judges see only the answer.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub trajectory: String,
    /// The user wrote some of them, so a later grading keeps them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_own: bool,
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

impl Item {
    pub(super) fn episode(&self) -> EpisodeName {
        EpisodeName {
            model: self.model.clone(),
            question: self.question.clone(),
            trial: self.trial,
        }
    }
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
    /// Of the answer that was judged. Release 0.1.0 recorded none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer_hash: Option<String>,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub spend: Spend,
}

impl Judgement for VoteRecord {
    fn episode(&self) -> EpisodeName {
        self.item.episode()
    }

    fn answer_hash_mut(&mut self) -> &mut Option<String> {
        &mut self.answer_hash
    }
}

/// A grading's votes.
#[derive(Debug, Default)]
pub struct Votes {
    seats: usize,
    /// Oldest first.
    cast: HashMap<Item, Vec<CastVote>>,
    /// What judging each model's answers used, votes that were later replaced included.
    pub spend: HashMap<String, Spend>,
}

#[derive(Debug)]
struct CastVote {
    seat: usize,
    answer_hash: Option<String>,
    verdict: Verdict,
}

impl Votes {
    /// Each seat's latest vote on one check of the answer with this hash.
    pub fn on(&self, item: &Item, answer_hash: &str) -> Vec<Option<Verdict>> {
        let mut verdicts = vec![None; self.seats];
        for vote in self.cast.get(item).into_iter().flatten() {
            if ties::holds_for(vote.answer_hash.as_deref(), answer_hash)
                && let Some(seat) = verdicts.get_mut(vote.seat)
            {
                *seat = Some(vote.verdict.clone());
            }
        }
        verdicts
    }

    pub fn total_spend(&self) -> Spend {
        // In a fixed order, so that the sum is the same to its last digit each time.
        let by_model: BTreeMap<_, _> = self.spend.iter().collect();
        by_model.into_values().copied().sum()
    }
}

impl Grading {
    /// The gradings of the run at `run`, oldest first. Each must have a rubric for every question.
    /// While the run `is_growing`, any further rubrics are left out.
    pub(super) fn read_all(
        run: &Path,
        questions: usize,
        is_growing: bool,
    ) -> Result<Vec<Self>, InputError> {
        let mut folders = folders(run);
        folders.retain(|folder| folder.join(GRADING).exists());
        folders.sort_by_key(|folder| folder_number(folder));
        let mut gradings = Vec::new();
        for folder in folders {
            let file = folder.join(GRADING);
            let mut grading = Self {
                folder,
                ..read_json(&file)?
            };
            if is_growing && grading.rubrics.len() > questions {
                grading.rubrics.truncate(questions);
                grading.renew_fingerprint();
            }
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

    fn renew_fingerprint(&mut self) {
        let seats: Vec<_> = self
            .judges
            .iter()
            .map(|judge| (&judge.name, &judge.settings))
            .collect();
        self.fingerprint = fingerprint(&(seats, &self.prompts, &self.rubrics));
    }

    pub(super) fn save(&mut self, home: &Home) -> Result<(), Fault> {
        self.renew_fingerprint();
        home.write_json(&self.file(GRADING), self)
    }

    pub(super) fn number(&self) -> Option<usize> {
        folder_number(&self.folder)
    }

    /// Oldest first, with those that were later replaced.
    pub fn vote_records(&self) -> Result<Vec<VoteRecord>, InputError> {
        ties::read(&self.file(VOTES))
    }

    pub fn votes(&self) -> Result<Votes, InputError> {
        let mut votes = Votes {
            seats: self.judges.len(),
            ..Votes::default()
        };
        for record in self.vote_records()? {
            *votes.spend.entry(record.item.model.clone()).or_default() += record.spend;
            votes.cast.entry(record.item).or_default().push(CastVote {
                seat: record.seat,
                answer_hash: record.answer_hash,
                verdict: record.verdict,
            });
        }
        Ok(votes)
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }
}

/// The files that the gradings of the run at `run` may have.
pub(super) fn files(run: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for folder in folders(run) {
        files.extend([GRADING, VOTES, REQUESTS].map(|name| folder.join(name)));
        files.push(ties::beside(&folder.join(VOTES)));
    }
    files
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
    pub(super) fn save_as(self, home: &Home, number: usize) -> Result<Grading, Fault> {
        let Self {
            name,
            judges,
            prompts,
            rubrics,
        } = self;
        let name = name.unwrap_or_else(|| format!("grading-{number}"));
        let folder = home
            .path()
            .join(format!("{GRADINGS}/{number:03}-{}", slug(&name)));
        let mut grading = Grading {
            name,
            created: Utc::now(),
            fingerprint: String::new(),
            judges,
            prompts,
            rubrics,
            folder,
        };
        grading.save(home)?;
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

    /// Pass for fail, and fail for pass.
    pub fn opposite(self) -> Self {
        match self {
            Self::Pass => Self::Fail,
            Self::Fail => Self::Pass,
            Self::Abstain | Self::Error => self,
        }
    }
}
