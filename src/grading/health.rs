//! How far a jury can be trusted: whether its judges agree, and what each would have said alone.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Judged, Results, Scored};
use crate::base::stats::{fleiss_kappa, mean, means, share};
use crate::grading::jury::score::Score;
use crate::store::Vote;

#[derive(Debug, Clone, Serialize)]
pub struct JuryHealth {
    /// Over the checks on which every seat voted pass or fail.
    pub fleiss_kappa: Option<f64>,
    pub unanimous: Option<f64>,
    pub judges: Vec<JudgeHealth>,
    /// Dealbreakers decided against a dissent: one vote from another score.
    pub split_dealbreakers: Vec<Split>,
    pub overruled: usize,
    /// People's rulings that the scores leave out, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct JudgeHealth {
    pub judge: String,
    pub votes: usize,
    /// Among its votes of pass or fail.
    pub pass_rate: Option<f64>,
    pub abstention_rate: Option<f64>,
    /// The share of its votes that it failed to give.
    pub failure_rate: Option<f64>,
    pub first_error: Option<String>,
    /// Each model's Partial Credit, were this judge the whole jury.
    pub partial_credit_alone: BTreeMap<String, Option<f64>>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Split {
    pub model: String,
    pub question: String,
    pub trial: u32,
    pub criteria: String,
    pub passed: bool,
}

impl JuryHealth {
    pub fn of(results: &Results) -> Option<Self> {
        let judges = &results.grading.as_ref()?.judges;
        let seats = judges.len();
        // Agreement means nothing for a single judge.
        let passes: Vec<usize> = if seats > 1 {
            put_to_judges(results)
                .filter_map(|judged| passes_of_full_jury(judged, seats))
                .collect()
        } else {
            Vec::new()
        };
        let unanimous = passes
            .iter()
            .filter(|count| **count == 0 || **count == seats)
            .count();
        Some(Self {
            fleiss_kappa: fleiss_kappa(&passes, seats),
            unanimous: share(unanimous, passes.len()),
            judges: judges
                .iter()
                .enumerate()
                .map(|(seat, judge)| judge_health(results, seat, &judge.name))
                .collect(),
            split_dealbreakers: split_dealbreakers(results, seats),
            overruled: all_checks(results)
                .filter(|judged| judged.overrule.is_some())
                .count(),
            warnings: results.warnings.clone(),
        })
    }
}

fn all_checks(results: &Results) -> impl Iterator<Item = &Judged> {
    results.episodes.iter().flat_map(|episode| &episode.checks)
}

/// Where code decides a check every seat has the same vote, which says nothing of the judges.
fn put_to_judges(results: &Results) -> impl Iterator<Item = &Judged> {
    all_checks(results).filter(|judged| judged.check.kind.needs_judge())
}

/// How many seats passed a check; `None` unless every one voted pass or fail.
fn passes_of_full_jury(judged: &Judged, seats: usize) -> Option<usize> {
    (0..seats)
        .map(|seat| ruling(judged, seat).map(usize::from))
        .sum()
}

fn split_dealbreakers(results: &Results, seats: usize) -> Vec<Split> {
    let mut splits = Vec::new();
    for episode in &results.episodes {
        for judged in &episode.checks {
            if judged.check.dealbreaker
                && judged.overrule.is_none()
                && let Some(passed) = judged.passed
                && (0..seats).any(|seat| ruling(judged, seat) == Some(!passed))
            {
                splits.push(Split {
                    model: results.run.agent(episode.id).name.clone(),
                    question: results.run.question(episode.id).id.clone(),
                    trial: episode.id.trial,
                    criteria: judged.check.criteria.clone(),
                    passed,
                });
            }
        }
    }
    splits
}

fn ruling(judged: &Judged, seat: usize) -> Option<bool> {
    judged.votes[seat].as_ref()?.vote.passes()
}

fn judge_health(results: &Results, seat: usize, name: &str) -> JudgeHealth {
    let verdicts: Vec<_> = put_to_judges(results)
        .filter_map(|judged| judged.votes[seat].as_ref())
        .collect();
    let count = |vote| {
        verdicts
            .iter()
            .filter(|verdict| verdict.vote == vote)
            .count()
    };
    JudgeHealth {
        judge: name.to_owned(),
        votes: verdicts.len(),
        pass_rate: share(count(Vote::Pass), count(Vote::Pass) + count(Vote::Fail)),
        abstention_rate: share(count(Vote::Abstain), verdicts.len()),
        failure_rate: share(count(Vote::Error), verdicts.len()),
        first_error: verdicts
            .iter()
            .find(|verdict| verdict.vote == Vote::Error)
            .map(|verdict| verdict.reason.clone()),
        partial_credit_alone: partial_credit_alone(results, seat),
    }
}

fn partial_credit_alone(results: &Results, seat: usize) -> BTreeMap<String, Option<f64>> {
    let mut by_model = BTreeMap::new();
    for (index, agent) in results.run.manifest.agents.iter().enumerate() {
        let credits = results
            .of_agent(index)
            .into_iter()
            .filter_map(|episode| Some((episode.id.question, credit_alone(episode, seat)?)));
        by_model.insert(agent.name.clone(), mean(&means(credits)));
    }
    by_model
}

/// An episode's Partial Credit by the votes of one seat.
fn credit_alone(episode: &Scored, seat: usize) -> Option<f64> {
    if episode.checks.is_empty() {
        return episode.partial_credit();
    }
    let (checks, rulings): (Vec<_>, Vec<_>) = episode
        .checks
        .iter()
        .map(|judged| (judged.check.clone(), ruling(judged, seat)))
        .unzip();
    Score::of(&checks, &rulings).partial_credit.value()
}
