//! A run's episodes with their votes and scores. Scores are derived here each time, never stored.

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;

use super::audit::{self, Findings};
use super::status::Status;
use crate::base::chat::Spend;
use crate::base::error::{InputError, bad_input};
use crate::base::text::nearest;
use crate::grading::jury::score::{Score, decide};
use crate::questions::Check;
use crate::store::{
    EpisodeId, Grading, Outcome, Overrule, RunFolder, Summary, Verdict, Vote, Votes,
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

    /// Whether it was answered and every seat has had its say, so that asking again would change nothing.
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
        let declined = |judged: &Judged| {
            let passes: Vec<&Verdict> = judged
                .votes
                .iter()
                .flatten()
                .filter(|verdict| verdict.vote.passes() == Some(true))
                .collect();
            judged.passed == Some(true)
                && judged.overrule.is_none()
                && 2 * passes.iter().filter(|verdict| verdict.declined).count() >= passes.len()
        };
        self.checks.iter().any(declined)
    }
}

impl Results {
    /// Under the grading called `grading`, or else the latest.
    pub fn open(path: &Path, grading: Option<&str>) -> Result<Self, InputError> {
        let run = RunFolder::open(path)?;
        let grading = run.grading(grading)?;
        let Votes { mut seats, spend } = grading
            .as_ref()
            .map(Grading::votes)
            .transpose()?
            .unwrap_or_default();
        let (overrules, mut audits) = (run.overrules()?, audit::kept(&run).current(&run));
        let mut episodes = Vec::new();
        for (id, summary) in run.summaries()? {
            let (rubric, judges) = grading.as_ref().map_or((&[][..], 0), |it| {
                (&it.rubrics[id.question], it.judges.len())
            });
            let judged = rubric
                .iter()
                .enumerate()
                .filter(|_| summary.answer().is_some())
                .map(|(index, check)| {
                    let item = run.item(id, index);
                    let votes = seats.remove(&item).unwrap_or_else(|| vec![None; judges]);
                    let applies = |it: &&Overrule| {
                        (
                            &it.item.model,
                            &it.item.question,
                            it.item.trial,
                            &it.criteria,
                        ) == (&item.model, &item.question, item.trial, &check.criteria)
                    };
                    let overrule = overrules.iter().rfind(applies).cloned();
                    let majority = decide(
                        &votes
                            .iter()
                            .map(|verdict| Some(verdict.as_ref()?.vote))
                            .collect::<Vec<_>>(),
                    );
                    Judged {
                        check: check.clone(),
                        passed: overrule.as_ref().map(|it| it.pass).or(majority),
                        votes,
                        overrule,
                    }
                });
            let checks: Vec<Judged> = judged.collect();
            let rulings = match summary.outcome {
                Some(Outcome::Answered { .. }) => {
                    checks.iter().map(|judged| judged.passed).collect()
                }
                Some(Outcome::Limit { .. }) => vec![Some(false); rubric.len()],
                Some(Outcome::Error { .. }) | None => vec![None; rubric.len()],
            };
            let score = (!rubric.is_empty()).then(|| Score::of(rubric, &rulings));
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
            judging: spend,
        })
    }

    pub fn of_agent(&self, agent: usize) -> Vec<&Scored> {
        self.episodes
            .iter()
            .filter(|episode| episode.id.agent == agent)
            .collect()
    }

    /// The episodes of a question, given by its id or its number, narrowed to a model and a trial where those are named.
    pub fn select(
        &self,
        question: &str,
        model: Option<&str>,
        trial: Option<u32>,
    ) -> Result<Vec<&Scored>, InputError> {
        let (questions, manifest) = (&self.run.set.questions, &self.run.manifest);
        let by_number = || {
            question
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|index| *index < questions.len())
        };
        let Some(index) = questions
            .iter()
            .position(|it| it.id == question)
            .or_else(by_number)
        else {
            let ids = || questions.iter().map(|it| it.id.as_str());
            let hint = nearest(question, ids())
                .map_or_else(|| ids().collect::<Vec<_>>().join(", "), str::to_owned);
            bad_input!(
                "the run has no question \"{question}\". Try: {}",
                crate::base::text::clip(&hint, 300)
            );
        };
        if let Some(model) =
            model.filter(|model| manifest.agents.iter().all(|agent| agent.name != *model))
        {
            bad_input!(
                "the run has no model \"{model}\". It has: {}",
                manifest
                    .agents
                    .iter()
                    .map(|it| it.name.as_str())
                    .collect::<Vec<_>>()
                    .join(", ")
            );
        }
        if let Some(trial) = trial.filter(|trial| !(1..=manifest.trials).contains(trial)) {
            bad_input!(
                "the run has no trial {trial}. Use one from 1 to {}",
                manifest.trials
            );
        }
        let is_wanted = |id: EpisodeId| {
            id.question == index
                && model.is_none_or(|it| it == self.run.agent(id).name)
                && trial.is_none_or(|it| it == id.trial)
        };
        match self
            .episodes
            .iter()
            .filter(|episode| is_wanted(episode.id))
            .collect::<Vec<_>>()
        {
            none if none.is_empty() => {
                bad_input!(
                    "the run has no such episode of \"{question}\". `tickmark report --csv` lists those it has"
                )
            }
            found => Ok(found),
        }
    }
}
