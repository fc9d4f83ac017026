//! Partial Credit corrected for the jury's error, from the labels on a random sample.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::sample;
use crate::base::inference::ppi::{Correction, Episode, Score};
use crate::grading::jury::score;
use crate::grading::{Judged, Results, Scored, Status};

/// What Partial Credit, or a difference in it, would be if people had ruled on every episode.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Corrected {
    /// The estimate, by PPI++.
    pub mean: f64,
    /// Its 95% interval, which may pass the ends of the scale. It needs labels on two questions.
    pub ci95: Option<[f64; 2]>,
    /// How many episodes of the sample have a label on every check.
    pub episodes: usize,
}

impl From<Correction> for Corrected {
    fn from(correction: Correction) -> Self {
        Self {
            mean: correction.mean,
            ci95: correction.interval(),
            episodes: correction.labelled,
        }
    }
}

pub fn of_model(results: &Results, agent: usize) -> Option<Corrected> {
    if results.draws.is_empty() {
        return None;
    }
    correct(scores(results, agent).values()).map(Corrected::from)
}

/// `a` minus `b`, over the questions that both have.
pub fn of_difference<Question: Ord>(
    a: &BTreeMap<Question, Vec<Score>>,
    b: &BTreeMap<Question, Vec<Score>>,
) -> Option<Corrected> {
    let shared = || a.keys().filter(|question| b.contains_key(question));
    let ours = correct(shared().map(|question| &a[question]))?;
    let theirs = correct(shared().map(|question| &b[question]))?;
    Some(ours.minus(&theirs).into())
}

fn correct<'a>(by_question: impl Iterator<Item = &'a Vec<Score>>) -> Option<Correction> {
    let mut episodes = Vec::new();
    for (question, trials) in by_question.enumerate() {
        episodes.extend(trials.iter().map(|&score| Episode { question, score }));
    }
    Correction::of(&episodes)
}

/// A model's trials, by the position of their question. Overrules play no part: they were not made
/// at random, and would make the jury look better in some episodes than in others.
pub fn scores(results: &Results, agent: usize) -> BTreeMap<usize, Vec<Score>> {
    let drawn = sample::drawn(results, agent);
    let drawn = BTreeSet::from_iter(drawn.iter().map(|episode| episode.id));
    let mut scores = BTreeMap::<usize, Vec<Score>>::new();
    for episode in results.of_agent(agent) {
        // Counting an episode as soon as a dealbreaker fails would favour failures.
        let is_labelled = episode
            .checks
            .iter()
            .all(|judged| !judged.labels.is_empty() || !judged.check.kind.needs_judge());
        let score = match episode.status() {
            _ if episode.score.is_none() => continue,
            Status::Limit => Score::Unanswered,
            Status::Answered if is_labelled && drawn.contains(&episode.id) => Score::Labelled {
                people: credit(episode, by_people),
                jury: credit(episode, Judged::by_jury),
            },
            Status::Answered => Score::Unlabelled {
                jury: credit(episode, Judged::by_jury),
            },
            Status::Error | Status::Pending => continue,
        };
        scores.entry(episode.id.question).or_default().push(score);
    }
    scores
}

/// People are not asked about a check that a rule decides.
fn by_people(judged: &Judged) -> Option<bool> {
    if judged.check.kind.needs_judge() {
        judged.by_reviewers()
    } else {
        judged.by_jury()
    }
}

/// Where some checks are undecided, it is midway between what passing and failing them would give.
fn credit(episode: &Scored, ruling: fn(&Judged) -> Option<bool>) -> f64 {
    let rubric = Vec::from_iter(episode.checks.iter().map(|judged| judged.check.clone()));
    let rulings = Vec::from_iter(episode.checks.iter().map(ruling));
    let bounds = score::Score::of(&rubric, &rulings).partial_credit;
    bounds.low.midpoint(bounds.high)
}
