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
        let checks = || {
            results.episodes.iter().flat_map(|episode| {
                episode
                    .checks
                    .iter()
                    .map(move |judged| (episode.id, judged))
            })
        };
        let yeses = checks().filter_map(|(_, judged)| {
            (0..judges.len())
                .map(|seat| ruling(judged, seat).map(usize::from))
                .sum::<Option<usize>>()
        });
        let yeses: Vec<usize> = yeses.filter(|_| judges.len() > 1).collect();
        let splits = checks()
            .filter(|(_, judged)| judged.check.dealbreaker && judged.overrule.is_none())
            .filter_map(|(id, judged)| {
                let passed = judged.passed.filter(|passed| {
                    (0..judges.len()).any(|seat| ruling(judged, seat) == Some(!passed))
                })?;
                let item = results.run.item(id, 0);
                Some(Split {
                    model: item.model,
                    question: item.question,
                    trial: id.trial,
                    criteria: judged.check.criteria.clone(),
                    passed,
                })
            });
        Some(Self {
            fleiss_kappa: fleiss_kappa(&yeses, judges.len()),
            unanimous: share(
                yeses.iter().filter(|yes| *yes % judges.len() == 0).count(),
                yeses.len(),
            ),
            judges: judges
                .iter()
                .enumerate()
                .map(|(seat, judge)| judge_health(results, seat, &judge.name))
                .collect(),
            split_dealbreakers: splits.collect(),
            overruled: checks()
                .filter(|(_, judged)| judged.overrule.is_some())
                .count(),
        })
    }
}

fn ruling(judged: &Judged, seat: usize) -> Option<bool> {
    judged.votes[seat].as_ref()?.vote.passes()
}

fn judge_health(results: &Results, seat: usize, name: &str) -> JudgeHealth {
    let verdicts: Vec<_> = results
        .episodes
        .iter()
        .flat_map(|episode| &episode.checks)
        .filter_map(|judged| judged.votes[seat].as_ref())
        .collect();
    let count = |vote| {
        verdicts
            .iter()
            .filter(|verdict| verdict.vote == vote)
            .count()
    };
    let alone = |episode: &Scored| {
        let (checks, rulings): (Vec<_>, Vec<_>) = episode
            .checks
            .iter()
            .map(|judged| (judged.check.clone(), ruling(judged, seat)))
            .unzip();
        let credit = if checks.is_empty() {
            episode.partial_credit()
        } else {
            Score::of(&checks, &rulings).partial_credit.value()
        };
        Some((episode.id.trial, credit?))
    };
    let agents = results.run.manifest.agents.iter().enumerate();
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
        partial_credit_alone: agents
            .map(|(index, agent)| {
                (
                    agent.name.clone(),
                    mean(&means(
                        results.of_agent(index).into_iter().filter_map(alone),
                    )),
                )
            })
            .collect(),
    }
}
