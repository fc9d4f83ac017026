//! A run's episodes with their votes and scores. Scores are derived here each time, never stored.

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;

use super::audit::{self, Findings};
use super::status::Status;
use crate::base::chat::Spend;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{clip, nearest};
use crate::grading::jury::score::{Score, decide};
use crate::questions::Check;
use crate::store::{
    EpisodeId, Grading, Item, Outcome, Overrule, RunFolder, Summary, Verdict, Vote, Votes,
};

pub struct Results {
    pub run: RunFolder,
    pub grading: Option<Grading>,
    pub episodes: Vec<Scored>,
    /// By the name of the agent that was judged.
    pub judging: HashMap<String, Spend>,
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
}

impl Judged {
    /// A person's latest ruling on the check stands over the majority of the votes.
    fn new(
        check: &Check,
        item: &Item,
        votes: Vec<Option<Verdict>>,
        overrules: &[Overrule],
    ) -> Self {
        let applies = |overrule: &&Overrule| {
            overrule.item.model == item.model
                && overrule.item.question == item.question
                && overrule.item.trial == item.trial
                && overrule.criteria == check.criteria
        };
        let overrule = overrules.iter().rfind(applies).cloned();
        let cast: Vec<Option<Vote>> = votes
            .iter()
            .map(|verdict| Some(verdict.as_ref()?.vote))
            .collect();
        let passed = match &overrule {
            Some(overrule) => Some(overrule.pass),
            None => decide(&cast),
        };
        Self {
            check: check.clone(),
            votes,
            overrule,
            passed,
        }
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
        let is_cast = |vote: &Option<Verdict>| {
            vote.as_ref()
                .is_some_and(|verdict| verdict.vote != Vote::Error)
        };
        self.status() == Status::Answered
            && self
                .checks
                .iter()
                .flat_map(|judged| &judged.votes)
                .all(is_cast)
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
        let mut votes = match &grading {
            Some(grading) => grading.votes()?,
            None => Votes::default(),
        };
        let seats = grading.as_ref().map_or(0, |grading| grading.judges.len());
        let overrules = run.overrules()?;
        let mut audits = audit::kept(&run).current(&run);
        let mut episodes = Vec::new();
        for (id, summary) in run.summaries()? {
            let rubric: &[Check] = match &grading {
                Some(grading) => &grading.rubrics[id.question],
                None => &[],
            };
            let mut checks = Vec::new();
            if summary.answer().is_some() {
                for (index, check) in rubric.iter().enumerate() {
                    let item = run.item(id, index);
                    let verdicts = votes
                        .seats
                        .remove(&item)
                        .unwrap_or_else(|| vec![None; seats]);
                    checks.push(Judged::new(check, &item, verdicts, &overrules));
                }
            }
            let score = score(&summary, rubric, &checks);
            episodes.push(Scored {
                id,
                summary,
                checks,
                score,
                audit: audits.remove(&id),
            });
        }
        Ok(Self {
            run,
            grading,
            episodes,
            judging: votes.spend,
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
        let models: Vec<&str> = manifest
            .agents
            .iter()
            .map(|agent| agent.name.as_str())
            .collect();
        if let Some(model) = model
            && !models.contains(&model)
        {
            bad_input!(
                "the run has no model \"{model}\". It has: {}",
                models.join(", ")
            );
        }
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
                && model.is_none_or(|model| model == self.run.agent(episode.id).name)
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
