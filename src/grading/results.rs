//! A run's episodes with their votes and scores. Scores are derived here each time, never stored.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::Serialize;

use super::audit::{self, Findings};
use super::rulings::ruled_check;
use super::status::Status;
use crate::base::chat::Spend;
use crate::base::error::{InputError, bad_input};
use crate::base::stats::group;
use crate::base::text::{clip, folded, nearest, printable};
use crate::grading::jury::score::{Score, decide};
use crate::questions::Check;
use crate::store::{
    Draw, EpisodeId, Grading, Label, Outcome, Overrule, RunFolder, Summary, Verdict, Vote, Votes,
    answer_hash,
};

pub struct Results {
    pub run: RunFolder,
    pub grading: Option<Grading>,
    pub episodes: Vec<Scored>,
    /// By the name of the agent that was judged.
    pub judging: HashMap<String, Spend>,
    /// What the judges of every grading used.
    pub all_judging: Spend,
    /// Requests to the judges of every grading that were given up before their reply came.
    pub abandoned_votes: usize,
    /// The samples that were drawn for review, oldest first.
    pub draws: Vec<Draw>,
    /// People's rulings that the scores leave out, and why.
    pub warnings: Vec<String>,
}

pub struct Scored {
    pub id: EpisodeId,
    pub summary: Summary,
    /// Empty unless it was answered and has a rubric.
    pub checks: Vec<Judged>,
    /// `None` where the run or the question is not graded at all.
    pub score: Option<Score>,
    /// As kept when the episode ended.
    pub audit: Option<Findings>,
}

#[derive(Serialize)]
pub struct Judged {
    #[serde(flatten)]
    pub check: Check,
    /// One for each seat; null where it has not voted.
    pub votes: Vec<Option<Verdict>>,
    pub overrule: Option<Overrule>,
    /// Null where it is ungraded.
    pub passed: Option<bool>,
    /// Each reviewer's latest.
    #[serde(skip)]
    pub labels: Vec<Label>,
}

impl Judged {
    /// A person's ruling stands over the majority of the votes.
    fn new(check: &Check, votes: Vec<Option<Verdict>>, overrule: Option<Overrule>) -> Self {
        let passed = match &overrule {
            Some(overrule) => Some(overrule.pass),
            None => majority(&votes),
        };
        Self {
            check: check.clone(),
            votes,
            overrule,
            passed,
            labels: Vec::new(),
        }
    }

    /// What the jury decided, whatever people have said since.
    pub fn by_jury(&self) -> Option<bool> {
        majority(&self.votes)
    }

    /// What most reviewers said. `None` if there are none, or they are tied.
    pub fn by_reviewers(&self) -> Option<bool> {
        let passes = self.labels.iter().filter(|label| label.pass).count();
        (2 * passes != self.labels.len()).then_some(2 * passes > self.labels.len())
    }

    pub fn label_by(&self, reviewer: &str) -> Option<&Label> {
        let reviewer = folded(reviewer);
        self.labels
            .iter()
            .find(|label| folded(&label.by) == reviewer)
    }

    /// Those whose vote is missing, or failed.
    pub fn seats_to_ask(&self) -> impl Iterator<Item = usize> {
        (0..self.votes.len()).filter(|seat| {
            let verdict = self.votes[*seat].as_ref();
            verdict.is_none_or(|verdict| verdict.vote == Vote::Error)
        })
    }

    /// Whether the judges disagree. A person's ruling settles that.
    pub fn is_split(&self) -> bool {
        let has = |passes| {
            let mut verdicts = self.votes.iter().flatten();
            verdicts.any(|verdict| verdict.vote.passes() == Some(passes))
        };
        self.overrule.is_none() && has(true) && has(false)
    }

    fn passed_by_declining(&self) -> bool {
        let passes = || {
            self.votes
                .iter()
                .flatten()
                .filter(|verdict| verdict.vote == Vote::Pass)
        };
        let declined = passes().filter(|verdict| verdict.declined).count();
        self.passed == Some(true) && self.overrule.is_none() && 2 * declined >= passes().count()
    }
}

fn majority(votes: &[Option<Verdict>]) -> Option<bool> {
    let cast = votes.iter().map(|verdict| Some(verdict.as_ref()?.vote));
    decide(&Vec::from_iter(cast))
}

impl Scored {
    pub fn status(&self) -> Status {
        match self.summary.outcome {
            Some(Outcome::Answered { .. }) => Status::Answered,
            Some(Outcome::Limit { .. }) => Status::Limit,
            Some(Outcome::Error { .. }) => Status::Error,
            None => Status::Pending,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.summary.is_final() && self.score.is_none_or(|score| score.is_decided())
    }

    /// Whether it was answered and every seat has voted, so that asking again would change nothing.
    pub fn has_every_vote(&self) -> bool {
        let mut missing = self.checks.iter().flat_map(Judged::seats_to_ask);
        self.status() == Status::Answered && missing.next().is_none()
    }

    pub fn partial_credit(&self) -> Option<f64> {
        self.score?.partial_credit.value()
    }

    /// Whether the judges who passed it did so because it declined to answer.
    pub fn declined(&self) -> bool {
        self.checks.iter().any(Judged::passed_by_declining)
    }
}

impl Results {
    /// Under the grading called `grading`, or else the latest.
    pub fn open(path: &Path, grading: Option<&str>) -> Result<Self, InputError> {
        let run = RunFolder::open(path)?;
        let grading = run.grading(grading)?;
        let mut record = Record::read(&run, grading.as_ref())?;
        let mut warnings = run.cut_off_overrules()?;
        let mut audits = audit::kept(&run).current(&run);
        let mut episodes = Vec::new();
        for (id, summary) in run.summaries()? {
            let rubric: &[Check] = match &grading {
                Some(grading) => &grading.rubrics[id.question],
                None => &[],
            };
            let checks = match summary.answer() {
                Some(answer) => record.judge(&run, id, answer, rubric),
                None => Vec::new(),
            };
            let score = score(&summary, rubric, &checks);
            episodes.push(Scored {
                id,
                summary,
                checks,
                score,
                audit: audits.remove(&id),
            });
        }
        warnings.append(&mut record.warnings);
        for warning in &warnings {
            tracing::warn!("{}", printable(warning));
        }
        Ok(Self {
            all_judging: record.spend_of_all(grading.as_ref()),
            abandoned_votes: record
                .gradings
                .iter()
                .map(Grading::abandoned_requests)
                .sum(),
            judging: record.votes.spend,
            draws: run.draws()?,
            run,
            grading,
            episodes,
            warnings,
        })
    }

    pub fn of_agent(&self, agent: usize) -> Vec<&Scored> {
        self.episodes
            .iter()
            .filter(|episode| episode.id.agent == agent)
            .collect()
    }

    /// The episodes of a question, given by its id or its number, narrowed to a model and a trial
    /// where those are named.
    pub fn select(
        &self,
        question: &str,
        model: Option<&str>,
        trial: Option<u32>,
    ) -> Result<Vec<&Scored>, InputError> {
        let index = self.question_index(question)?;
        let manifest = &self.run.manifest;
        let agent = model.map(|name| self.agent_index(name)).transpose()?;
        if let Some(trial) = trial
            && !(1..=manifest.trials).contains(&trial)
        {
            bad_input!(
                "the run has no trial {trial}. Use one from 1 to {}",
                manifest.trials
            );
        }
        let is_wanted = |episode: &&Scored| {
            episode.id.question == index
                && agent.is_none_or(|agent| agent == episode.id.agent)
                && trial.is_none_or(|trial| trial == episode.id.trial)
        };
        let found: Vec<&Scored> = self.episodes.iter().filter(is_wanted).collect();
        if found.is_empty() {
            bad_input!(
                "the run has no such episode of \"{question}\". `tickmark report --csv` lists those it has"
            );
        }
        Ok(found)
    }

    /// The position of the model with this name.
    pub fn agent_index(&self, wanted: &str) -> Result<usize, InputError> {
        let agents = self.run.manifest.agents.iter();
        let names: Vec<&str> = agents.map(|agent| agent.name.as_str()).collect();
        match names.iter().position(|name| *name == wanted) {
            Some(index) => Ok(index),
            None => bad_input!(
                "the run has no model \"{wanted}\". It has: {}",
                names.join(", ")
            ),
        }
    }

    /// The position of the question with this id, or else with this number.
    fn question_index(&self, wanted: &str) -> Result<usize, InputError> {
        const LONGEST_HINT: usize = 300;

        let questions = &self.run.set.questions;
        let ids = || questions.iter().map(|question| question.id.as_str());
        if let Some(index) = ids().position(|id| id == wanted) {
            return Ok(index);
        }
        if let Ok(number) = wanted.parse::<usize>()
            && (1..=questions.len()).contains(&number)
        {
            return Ok(number - 1);
        }
        let hint = match nearest(wanted, ids()) {
            Some(id) => id.to_owned(),
            None => ids().collect::<Vec<_>>().join(", "),
        };
        bad_input!(
            "the run has no question \"{wanted}\". Try: {}",
            clip(&hint, LONGEST_HINT)
        )
    }
}

/// What judges and people have said of a run's answers.
struct Record {
    gradings: Vec<Grading>,
    /// Of the grading that is being read.
    votes: Votes,
    overrules: Vec<Overrule>,
    /// By the model, the question and the trial.
    labels: BTreeMap<(String, String, u32), Vec<Label>>,
    warnings: Vec<String>,
}

impl Record {
    fn read(run: &RunFolder, grading: Option<&Grading>) -> Result<Self, InputError> {
        Ok(Self {
            gradings: run.gradings()?,
            votes: grading.map(Grading::votes).transpose()?.unwrap_or_default(),
            overrules: run.overrules()?,
            labels: group(run.labels()?, |Label { item, .. }| {
                (item.model.clone(), item.question.clone(), item.trial)
            }),
            warnings: Vec::new(),
        })
    }

    /// Each check of an episode, with the votes and the latest ruling on this very answer.
    fn judge(
        &mut self,
        run: &RunFolder,
        id: EpisodeId,
        answer: &str,
        rubric: &[Check],
    ) -> Vec<Judged> {
        let hash = answer_hash(answer);
        let mut checks = Vec::new();
        for (index, check) in rubric.iter().enumerate() {
            let item = run.item(id, index);
            let is_on_check = |overrule: &&Overrule| {
                overrule.item.model == item.model
                    && overrule.item.question == item.question
                    && overrule.item.trial == item.trial
                    && ruled_check(overrule, id.question, rubric, &self.gradings) == Some(index)
            };
            let on_check = || self.overrules.iter().filter(is_on_check);
            let overrule = on_check().rfind(|overrule| overrule.holds_for(&hash));
            if overrule.is_none()
                && let Some(lapsed) = on_check().next_back()
            {
                self.warnings.push(format!(
                    "{}'s ruling on check {} of {} ({}, trial {}) no longer counts, since it was \
                     on an earlier answer. Use `tickmark overrule` to rule on this one",
                    lapsed.by,
                    index + 1,
                    item.question,
                    item.model,
                    item.trial
                ));
            }
            checks.push(Judged::new(
                check,
                self.votes.on(&item, &hash),
                overrule.cloned(),
            ));
        }
        self.add_labels(run, id, &hash, rubric, &mut checks);
        checks
    }

    /// Gives each check every reviewer's latest label on the answer with this hash.
    fn add_labels(
        &self,
        run: &RunFolder,
        id: EpisodeId,
        hash: &str,
        rubric: &[Check],
        checks: &mut [Judged],
    ) {
        let item = run.item(id, 0);
        let labels = self.labels.get(&(item.model, item.question, item.trial));
        for label in labels.into_iter().flatten().rev() {
            if label.holds_for(hash)
                && let Some(index) = ruled_check(label, id.question, rubric, &self.gradings)
                && checks[index].label_by(&label.by).is_none()
            {
                checks[index].labels.push(label.clone());
            }
        }
    }

    /// Damage to a grading that is not being read leaves its cost unknown, and the scores readable.
    fn spend_of_all(&self, read: Option<&Grading>) -> Spend {
        let mut spend = Spend::default();
        for grading in &self.gradings {
            spend += if Some(grading) == read {
                self.votes.total_spend()
            } else {
                let votes = grading.votes();
                votes.map_or(Spend::of(None, None), |votes| votes.total_spend())
            };
        }
        spend
    }
}

/// An episode that reached a limit fails every check. One that has not ended leaves them ungraded.
fn score(summary: &Summary, rubric: &[Check], checks: &[Judged]) -> Option<Score> {
    if rubric.is_empty() {
        return None;
    }
    let rulings = match summary.outcome {
        Some(Outcome::Answered { .. }) => checks.iter().map(|judged| judged.passed).collect(),
        Some(Outcome::Limit { .. }) => vec![Some(false); rubric.len()],
        Some(Outcome::Error { .. }) | None => vec![None; rubric.len()],
    };
    Some(Score::of(rubric, &rulings))
}
