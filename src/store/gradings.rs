//! A run's gradings: who judged against which rubrics, every vote, and what people overruled.

use std::collections::HashMap;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::lines::{self, Appender};
use super::settings::Agent;
use super::{RunFolder, read_json, write_json};
use crate::base::blob::fingerprint;
use crate::base::chat::Spend;
use crate::base::error::{Fault, InputError, bad_input};
use crate::base::text::slug;
use crate::questions::Check;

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
    pub kinds: std::collections::BTreeMap<String, String>,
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
    /// So that it still applies when a later grading moves the check, and lapses when one rewrites it.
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
    pub fn votes(&self) -> Result<Votes, InputError> {
        let mut votes = Votes::default();
        for ballot in lines::read::<VoteRecord>(&self.folder.join("votes.jsonl"))? {
            *votes.spend.entry(ballot.item.model.clone()).or_default() += ballot.spend;
            let seats = votes
                .seats
                .entry(ballot.item)
                .or_insert_with(|| vec![None; self.judges.len()]);
            seats
                .get_mut(ballot.seat)
                .into_iter()
                .zip([ballot.verdict])
                .for_each(|(seat, verdict)| *seat = Some(verdict));
        }
        Ok(votes)
    }

    pub fn vote_log(&self) -> Result<Appender, Fault> {
        Appender::open(&self.folder.join("votes.jsonl"))
    }

    pub fn save(&self) -> Result<(), Fault> {
        write_json(&self.folder.join("grading.json"), self)
    }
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
    pub(super) fn save_as(self, run: &std::path::Path, number: usize) -> Result<Grading, Fault> {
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
        let folder = run.join(format!("gradings/{number:03}-{}", slug(&name)));
        let grading = Grading {
            name,
            created: Utc::now(),
            fingerprint,
            judges,
            prompts,
            rubrics,
            folder,
        };
        grading.save().map(|()| grading)
    }
}

impl RunFolder {
    /// Oldest first.
    pub fn gradings(&self) -> Result<Vec<Grading>, InputError> {
        let entries = self
            .path
            .join("gradings")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let mut folders: Vec<PathBuf> = entries
            .map(|entry| entry.path())
            .filter(|folder| folder.join("grading.json").exists())
            .collect();
        folders.sort_by_key(|folder| {
            folder
                .file_name()
                .and_then(|name| name.to_str()?.split('-').next()?.parse::<u32>().ok())
        });
        let read = |folder: PathBuf| {
            let file = folder.join("grading.json");
            let grading = Grading {
                folder,
                ..read_json(&file)?
            };
            let fits = grading.rubrics.len() == self.set.questions.len();
            if fits {
                Ok(grading)
            } else {
                Err(InputError::in_file(
                    &file,
                    "its rubrics are not for this run's questions. Restore the file",
                ))
            }
        };
        folders.into_iter().map(read).collect()
    }

    /// The grading called `name`, or else the latest, if there is any.
    pub fn grading(&self, name: Option<&str>) -> Result<Option<Grading>, InputError> {
        let mut gradings = self.gradings()?;
        let Some(name) = name else {
            return Ok(gradings.pop());
        };
        let names = gradings
            .iter()
            .map(|grading| grading.name.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        match gradings.into_iter().find(|grading| grading.name == name) {
            None => bad_input!(
                "{} has no grading called \"{name}\". It has: {names}",
                self.path.display()
            ),
            found => Ok(found),
        }
    }

    pub fn add_grading(&self, grading: NewGrading) -> anyhow::Result<Grading> {
        let earlier = self.gradings()?;
        if let Some(taken) = earlier
            .iter()
            .find(|earlier| Some(&earlier.name) == grading.name.as_ref())
        {
            bad_input!(
                "this run already has a grading called \"{}\". Choose another --name",
                taken.name
            );
        }
        let last = earlier.last().and_then(|last| {
            last.folder
                .file_name()?
                .to_str()?
                .split('-')
                .next()?
                .parse()
                .ok()
        });
        Ok(grading.save_as(&self.path, last.unwrap_or(0) + 1)?)
    }

    /// Oldest first. They belong to the run, so a new jury does not undo a person's ruling.
    pub fn overrules(&self) -> Result<Vec<Overrule>, InputError> {
        lines::read(&self.path.join("overrules.jsonl"))
    }

    pub fn add_overrule(&self, overrule: &Overrule) -> Result<(), Fault> {
        Appender::open(&self.path.join("overrules.jsonl"))?.append(overrule)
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
