//! Prediction-powered inference (PPI++, by Angelopoulos, Duchi and Zrnic): the mean score that
//! people would give, from the jury's scores of all episodes and people's of a random few.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::{NEGLIGIBLE, SIGNIFICANCE_LEVEL, bounded_interval, quantile};
use crate::base::stats::{deviation, group, mean};

#[derive(Debug, Clone, Copy)]
pub struct Episode {
    /// Episodes that share it are trials of one question.
    pub question: usize,
    pub score: Score,
}

#[derive(Debug, Clone, Copy)]
pub enum Score {
    /// Both people and the jury scored it.
    Labelled { people: f64, jury: f64 },
    /// Only the jury did.
    Unlabelled { jury: f64 },
    /// It scores 0 whoever judges, and so was not among those to draw from.
    Unanswered,
}

/// An estimate of a mean over questions, or of the difference of two.
pub struct Correction {
    pub mean: f64,
    /// How many episodes people scored.
    pub labelled: usize,
    /// Each question's part in the estimate's error. Its trials are summed, as they may be alike.
    errors: BTreeMap<usize, f64>,
    labelled_questions: usize,
    has_trials: bool,
    /// For a sample with no spread, whose normal interval would have no width.
    interval_without_spread: [f64; 2],
}

/// One episode's value in a mean, with the weight that makes every question count the same.
struct Term {
    question: usize,
    weight: f64,
    value: f64,
}

impl Correction {
    /// `None` if people scored no episode.
    pub fn of(episodes: &[Episode]) -> Option<Self> {
        let lambda = lambda(episodes).unwrap_or(0.0);
        let trials = group(episodes, |episode| episode.question);
        let mut labels = Vec::new();
        let mut residuals = Vec::new();
        let mut predictions = Vec::new();
        let mut answered = Vec::new();
        for episode in episodes {
            let term = |value| Term {
                question: episode.question,
                weight: 1.0 / trials[&episode.question].len() as f64,
                value,
            };
            match episode.score {
                Score::Labelled { people, jury } => {
                    labels.push(people);
                    residuals.push(term(people - lambda * jury));
                }
                Score::Unlabelled { jury } => predictions.push(term(lambda * jury)),
                Score::Unanswered => {}
            }
            answered.push(term(f64::from(!matches!(episode.score, Score::Unanswered))));
        }
        let of_answered = weighted_mean(&residuals)? + weighted_mean(&predictions).unwrap_or(0.0);
        let share_answered = weighted_mean(&answered)?;
        let mut errors = BTreeMap::new();
        add_errors(&mut errors, &residuals, share_answered);
        add_errors(&mut errors, &predictions, share_answered);
        add_errors(&mut errors, &answered, of_answered);
        let labelled_questions = BTreeSet::from_iter(residuals.iter().map(|term| term.question));
        Some(Self {
            mean: share_answered * of_answered,
            labelled: labels.len(),
            errors,
            labelled_questions: labelled_questions.len(),
            has_trials: trials.len() < episodes.len(),
            interval_without_spread: bounded_interval(&labels, SIGNIFICANCE_LEVEL)
                .map(|end| share_answered * end),
        })
    }

    /// The difference from `other`, whose questions must be numbered alike.
    pub fn minus(mut self, other: &Self) -> Self {
        for (question, error) in &other.errors {
            *self.errors.entry(*question).or_default() -= error;
        }
        let [low, high] = self.interval_without_spread;
        let [other_low, other_high] = other.interval_without_spread;
        Self {
            mean: self.mean - other.mean,
            labelled: self.labelled + other.labelled,
            errors: self.errors,
            labelled_questions: self.labelled_questions.min(other.labelled_questions),
            has_trials: self.has_trials || other.has_trials,
            interval_without_spread: [low - other_high, high - other_low],
        }
    }

    /// The 95% interval, which needs labels on two questions. With one trial it is PPI++'s own.
    /// With more it is cluster-robust, with the usual allowance for few clusters.
    pub fn interval(&self) -> Option<[f64; 2]> {
        let questions = self.labelled_questions as f64;
        let students_t = StudentsT::new(0.0, 1.0, questions - 1.0).ok()?;
        let variance: f64 = self.errors.values().map(|error| error * error).sum();
        if variance.sqrt() < NEGLIGIBLE {
            return Some(self.interval_without_spread);
        }
        let share = 1.0 - SIGNIFICANCE_LEVEL / 2.0;
        let z = Normal::standard().inverse_cdf(share);
        let margin = if self.has_trials {
            let t = quantile(&students_t, share, z, [0.0, 100.0]);
            t * (variance * questions / (questions - 1.0)).sqrt()
        } else {
            z * variance.sqrt()
        };
        Some([self.mean - margin, self.mean + margin])
    }
}

/// How far to rely on the jury, from 0 to 1. `None` where its scores can add nothing.
fn lambda(episodes: &[Episode]) -> Option<f64> {
    let mut labels = Vec::new();
    let mut on_labelled = Vec::new();
    let mut on_others = Vec::new();
    for episode in episodes {
        match episode.score {
            Score::Labelled { people, jury } => {
                labels.push(people);
                on_labelled.push(jury);
            }
            Score::Unlabelled { jury } => on_others.push(jury),
            Score::Unanswered => {}
        }
    }
    let centre = mean(&labels)?;
    let pairs = labels.iter().zip(&on_labelled);
    let products = Vec::from_iter(pairs.map(|(people, jury)| (people - centre) * jury));
    let covariance = mean(&products)?;
    let ratio = labels.len() as f64 / on_others.len() as f64;
    let variance = deviation(&[on_labelled, on_others].concat())?.powi(2);
    (variance > 0.0).then(|| (covariance / ((1.0 + ratio) * variance)).clamp(0.0, 1.0))
}

fn total_weight(terms: &[Term]) -> f64 {
    terms.iter().map(|term| term.weight).sum()
}

fn weighted_mean(terms: &[Term]) -> Option<f64> {
    let total: f64 = terms.iter().map(|term| term.weight * term.value).sum();
    (!terms.is_empty()).then(|| total / total_weight(terms))
}

/// Adds each question's part in the error of `scale` times the mean of `terms`.
fn add_errors(errors: &mut BTreeMap<usize, f64>, terms: &[Term], scale: f64) {
    let centre = weighted_mean(terms).unwrap_or(0.0);
    let total = total_weight(terms);
    for term in terms {
        *errors.entry(term.question).or_default() +=
            scale * term.weight * (term.value - centre) / total;
    }
}
