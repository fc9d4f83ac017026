//! Why a run lost points. Each scored episode is worth one point, and loses what its Partial Credit
//! falls short of that.

mod cause;
mod conduct;
mod episode;
mod figure;
mod grouping;
mod points;
mod sources;
mod stated;
mod wanted;

use std::collections::{BTreeMap, HashSet};

use super::Results;
use crate::base::error::{InputError, bad_input};
use crate::store::EpisodeId;
pub use cause::Cause;
pub use grouping::group_reasons;
use sources::Opened;

/// Points lost on one check, or on a whole episode that gave no answer.
pub struct Loss {
    pub episode: EpisodeId,
    pub check: Option<String>,
    pub points: f64,
    pub cause: Cause,
    pub evidence: String,
}

#[derive(Default)]
pub struct Failures {
    pub scored: usize,
    pub unscored: usize,
    pub losses: Vec<Loss>,
    /// Episodes whose records could not be read, and why. Their points count as unexplained.
    pub unreadable: Vec<(EpisodeId, String)>,
}

/// The losses of one cause, the largest first.
pub struct Ranked<'a> {
    pub cause: &'a Cause,
    pub losses: Vec<&'a Loss>,
}

impl Ranked<'_> {
    pub fn points(&self) -> f64 {
        self.losses.iter().map(|loss| loss.points).sum()
    }

    pub fn episodes(&self) -> usize {
        let ids: HashSet<_> = self.losses.iter().map(|loss| loss.episode).collect();
        ids.len()
    }
}

impl Failures {
    /// Of all the run's models, or of the one at position `agent`.
    pub fn of(results: &Results, agent: Option<usize>) -> Result<Self, InputError> {
        if results.episodes.iter().all(|it| it.score.is_none()) {
            bad_input!(
                "the run has no rubric scores, so it has lost no points. If its questions have \
                 checks, grade it with `tickmark grade`"
            );
        }
        let mut failures = Self::default();
        let mut opened = Opened::default();
        let episodes = results.episodes.iter();
        for scored in episodes.filter(|it| agent.is_none_or(|agent| it.id.agent == agent)) {
            let Some(credit) = scored.partial_credit() else {
                failures.unscored += 1;
                continue;
            };
            failures.scored += 1;
            if credit < 1.0 {
                match episode::losses(results, scored, 1.0 - credit, &mut opened) {
                    Ok(losses) => failures.losses.extend(losses),
                    Err(error) => failures.add_unreadable(scored.id, 1.0 - credit, error.0),
                }
            }
        }
        Ok(failures)
    }

    fn add_unreadable(&mut self, episode: EpisodeId, points: f64, error: String) {
        self.losses.push(Loss {
            episode,
            check: None,
            points,
            cause: Cause::Unexplained,
            evidence: error.clone(),
        });
        self.unreadable.push((episode, error));
    }

    pub fn points_lost(&self) -> f64 {
        // An empty `sum` of floats is minus zero.
        self.losses.iter().fold(0.0, |sum, loss| sum + loss.points)
    }

    /// The costliest cause first.
    pub fn ranked(&self) -> Vec<Ranked<'_>> {
        let mut by_cause: BTreeMap<&Cause, Vec<&Loss>> = BTreeMap::new();
        for loss in &self.losses {
            by_cause.entry(&loss.cause).or_default().push(loss);
        }
        let mut ranked = Vec::new();
        for (cause, mut losses) in by_cause {
            losses.sort_by(|a, b| b.points.total_cmp(&a.points));
            ranked.push(Ranked { cause, losses });
        }
        ranked.sort_by(|a, b| b.points().total_cmp(&a.points()));
        ranked
    }
}
