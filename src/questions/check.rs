//! One line of a rubric, and its kinds.

use serde::{Deserialize, Serialize};

use super::rubric;

/// One line of a rubric.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// What a judge looks for in the answer.
    pub criteria: String,
    /// Its weight in the question's score. Below 0 it is a penalty: the criteria describe a fault,
    /// and an answer that has the fault fails the check and loses this much.
    pub severity: f64,
    /// Whether an answer that fails it scores nothing.
    pub dealbreaker: bool,
    /// How the answer must relate to the criteria.
    #[serde(default)]
    pub kind: CheckKind,
    /// How far a figure may be from the criteria's: `2%` of it, or an amount in its own units.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<String>,
}

/// How an answer must relate to a check's criteria.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CheckKind {
    /// The answer says or does what the criteria describe.
    #[default]
    Meets,
    /// The criteria are the reference answer, and the answer agrees with it.
    Agrees,
    /// Nothing in the answer contradicts the criteria.
    NoContradiction,
    /// The criteria are a calculation's result, and the answer either gives it or declines to give any.
    Calculation,
    /// The criteria are a regular expression that matches somewhere in the answer.
    Matches,
    /// The criteria are a tool's name, and the agent called it without an error.
    UsedTool,
    /// The criteria are part of an address, or `*` for any. The answer cites such an address, and
    /// the agent fetched it.
    Cites,
}

impl CheckKind {
    /// Whether it takes a judge to decide it. Code decides the others.
    pub(crate) fn needs_judge(self) -> bool {
        !matches!(self, Self::Matches | Self::UsedTool | Self::Cites)
    }
}

impl Check {
    /// A check of severity 1 that the answer meets `criteria`. It is no dealbreaker.
    pub fn new(criteria: impl AsRef<str>) -> Self {
        Self {
            criteria: criteria.as_ref().trim().to_owned(),
            severity: 1.0,
            dealbreaker: false,
            kind: CheckKind::Meets,
            tolerance: None,
        }
    }

    /// The same check with another weight. [`crate::QuestionSet::new`] refuses one of 0.
    pub fn with_severity(mut self, severity: f64) -> Self {
        self.severity = severity;
        self
    }

    /// The same check with a tolerance, such as `"2%"` or `"0.05"`. [`crate::QuestionSet::new`] refuses
    /// one that is neither a share nor an amount.
    pub fn with_tolerance(mut self, tolerance: impl Into<String>) -> Self {
        self.tolerance = Some(tolerance.into());
        self
    }

    /// The same check of another kind.
    pub fn with_kind(mut self, kind: CheckKind) -> Self {
        self.kind = kind;
        self
    }

    /// The same check as a dealbreaker: an answer that fails it scores nothing.
    pub fn dealbreaker(mut self) -> Self {
        self.dealbreaker = true;
        self
    }

    /// The one check of a question that has only a reference answer.
    pub(crate) fn agreeing_with(answer: &str) -> Self {
        Self::new(answer).with_kind(CheckKind::Agrees).dealbreaker()
    }

    /// Only the check of a final answer is.
    pub(crate) fn is_unweighted(&self) -> bool {
        self.severity == 0.0
    }

    /// A penalty's figures are wrong ones, and a pattern or an address has none.
    pub(crate) fn states_right_figures(&self) -> bool {
        self.kind.needs_judge() && !self.is_penalty()
    }

    pub(crate) fn is_penalty(&self) -> bool {
        self.severity < 0.0
    }

    pub(super) fn validate(&mut self) -> Result<(), String> {
        if self.criteria.trim().is_empty() {
            return Err("it has no criteria. Add them".into());
        }
        rubric::severity(self.severity)?;
        if let Some(tolerance) = &mut self.tolerance {
            *tolerance = rubric::tolerance(tolerance)?;
        }
        rubric::suits_kind(self)
    }
}
