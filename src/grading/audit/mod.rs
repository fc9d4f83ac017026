//! The audit: each figure of an answer traced to where it came from, with no model.

mod answer;
mod arithmetic;
mod cause;
mod evidence;
mod finding;
mod language;
mod quoting;
mod runaway;
mod supply;
#[cfg(test)]
mod tests;
mod trace;
mod unchecked;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Scored;
use crate::base::error::Fault;
use crate::base::stats::share;
use crate::questions::Check;
use crate::store::{Bodies, Derived, RunFolder, Summary, Trajectory};
use evidence::index::Index;
use evidence::material::Material;
pub use supply::Supply;
use trace::Tracer;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Sourced,
    Calculated,
    /// Worked out without the calculator, from figures that are traced.
    Derived,
    Given,
    /// Its source says something else.
    Misquoted,
    Unsupported,
    /// It may come from a document that the run does not hold, or its answer has too many to trace.
    Unchecked,
}

impl Mark {
    pub fn is_flag(self) -> bool {
        matches!(self, Self::Misquoted | Self::Unsupported)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MistakeKind {
    Period,
    Company,
    Label,
    Scale,
    Digits,
    Sign,
    Arithmetic,
}

#[derive(Debug, Clone, Serialize)]
pub struct Mistake {
    pub kind: MistakeKind,
    /// What the source has, or the right result.
    pub says: String,
}

/// How far the figure that a failed check wanted had got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    NeverReached,
    NotRetrieved,
    NotUsed,
    InAnswer,
}

#[derive(Debug, Clone, Serialize)]
pub struct Traced {
    pub text: String,
    /// In characters of the answer, or of the calculator's expression whose input it is. A cell
    /// that neither holds starts at 0.
    pub start: usize,
    pub end: usize,
    pub significant_digits: usize,
    pub status: Mark,
    /// An unsupported figure has one only if it was worked out wrongly, or from a flagged input.
    pub source: Option<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mistake: Option<Mistake>,
}

impl Traced {
    pub fn inputs(&self) -> &[Self] {
        match &self.source {
            Some(Source::Calculation { inputs, .. } | Source::Derivation { inputs, .. }) => inputs,
            _ => &[],
        }
    }

    /// Its inputs, each followed by its own.
    pub fn chain(&self) -> Vec<&Self> {
        let mut chain = Vec::new();
        for input in self.inputs() {
            chain.push(input);
            chain.extend(input.chain());
        }
        chain
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Source {
    Text {
        url: String,
        section: Option<String>,
        row: Option<String>,
        column: Option<String>,
        /// The figure as it stands there, and the lines round it.
        written: String,
        passage: String,
        /// The agent saw it, or a model's report of it.
        shown: bool,
    },
    Calculation {
        turn: usize,
        expression: String,
        result: String,
        inputs: Vec<Traced>,
    },
    Derivation {
        expression: String,
        result: String,
        inputs: Vec<Traced>,
    },
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Audit {
    pub figures: Vec<Traced>,
    /// Addresses that the answer cites, though no tool fetched or showed them.
    pub unseen_citations: Vec<String>,
    pub undated_pages: Vec<String>,
    /// For each check with a target figure, by its criteria: the cause, were it to fail.
    #[serde(skip)]
    pub causes: BTreeMap<String, Option<Cause>>,
}

#[derive(Debug, Clone, Serialize)]
pub struct FailedCheck {
    pub criteria: String,
    /// Null for a check without one target figure, and where the steps that would tell are unknown.
    pub cause: Option<Cause>,
}

/// Whether the episode came from a file that says how it ended, and nothing of how it got there.
pub fn has_no_steps(summary: &Summary) -> bool {
    summary.is_final() && summary.turns == 0 && summary.worked_ms.is_none()
}

impl Audit {
    pub fn of(trajectory: &Trajectory, bodies: &Bodies, checks: &[Check]) -> Result<Self, Fault> {
        let answer = trajectory
            .outcome
            .as_ref()
            .and_then(|outcome| outcome.answer())
            .unwrap_or("");
        let material = Material::gather(trajectory, bodies)?;
        let question = &trajectory.start.user;
        let index = Index::of(&material);
        let traceable = runaway::traceable(answer);
        let tracer = Tracer::new(&index, question, traceable);
        let cause = |check| cause::of(check, question, answer, &index, &tracer.calculations);
        let causes = checks
            .iter()
            .map(|check| (check.criteria.clone(), cause(check)))
            .collect();
        let mut audit = Self {
            figures: [
                tracer.figures(),
                runaway::unchecked(answer, traceable.len()),
            ]
            .concat(),
            causes,
            unseen_citations: material.unseen_addresses(answer, &trajectory.start.user),
            undated_pages: material.undated.clone(),
        };
        if has_no_steps(&Summary::of(trajectory)) {
            unchecked::without_steps(&mut audit, !trajectory.supplied.is_empty());
        } else if material.lacks_documents {
            unchecked::without_documents(&mut audit);
        }
        Ok(audit)
    }

    pub fn failed_checks(&self, episode: &Scored) -> Vec<FailedCheck> {
        failed_criteria(episode)
            .map(|criteria| FailedCheck {
                criteria: criteria.clone(),
                cause: known_cause(&self.causes, criteria, episode),
            })
            .collect()
    }

    pub fn findings(&self) -> Findings {
        let mut marks = BTreeMap::new();
        for figure in &self.figures {
            *marks.entry(figure.status).or_default() += 1;
        }
        Findings {
            marks,
            causes: self.causes.clone(),
        }
    }
}

/// Without an episode's steps, only its answer can show how far a figure got.
fn known_cause(
    causes: &BTreeMap<String, Option<Cause>>,
    criteria: &str,
    episode: &Scored,
) -> Option<Cause> {
    let cause = (*causes.get(criteria)?)?;
    (cause == Cause::InAnswer || !has_no_steps(&episode.summary)).then_some(cause)
}

fn failed_criteria(episode: &Scored) -> impl Iterator<Item = &String> {
    episode
        .checks
        .iter()
        .filter(|judged| judged.passed == Some(false))
        .map(|judged| &judged.check.criteria)
}

/// What reports need from an audit. It is kept when an episode ends, so that they load no
/// documents.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Findings {
    marks: BTreeMap<Mark, usize>,
    causes: BTreeMap<String, Option<Cause>>,
}

impl Findings {
    /// Keeps the causes of checks that only earlier gradings have.
    pub fn with_earlier(mut self, earlier: Option<&Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        for (criteria, cause) in &earlier.causes {
            self.causes.entry(criteria.clone()).or_insert(*cause);
        }
        self
    }

    pub fn covers(&self, checks: &[Check]) -> bool {
        checks
            .iter()
            .all(|check| self.causes.contains_key(&check.criteria))
    }
}

/// The findings that a run folder keeps.
pub fn kept(run: &RunFolder) -> Derived<Findings> {
    Derived::new(run, "audits-2")
}

/// One model's audits, summed.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Grounding {
    pub episodes: usize,
    pub figures: BTreeMap<Mark, usize>,
    /// The share of figures that are not flagged, among those that could be checked.
    pub grounded: Option<f64>,
    pub causes: BTreeMap<Cause, usize>,
}

impl Grounding {
    pub fn unchecked(&self) -> usize {
        self.figures.get(&Mark::Unchecked).copied().unwrap_or(0)
    }

    pub fn of(episodes: &[&Scored]) -> Self {
        let mut total = Self::default();
        for episode in episodes {
            let Some(findings) = &episode.audit else {
                continue;
            };
            total.episodes += 1;
            for (mark, count) in &findings.marks {
                *total.figures.entry(*mark).or_default() += count;
            }
            for criteria in failed_criteria(episode) {
                if let Some(cause) = known_cause(&findings.causes, criteria, episode) {
                    *total.causes.entry(cause).or_default() += 1;
                }
            }
        }
        let all = total.figures.values().sum::<usize>() - total.unchecked();
        let flags = total.figures.iter().filter(|(mark, _)| mark.is_flag());
        let flagged: usize = flags.map(|(_, count)| count).sum();
        total.grounded = share(all - flagged, all);
        total
    }
}
