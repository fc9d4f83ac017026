//! Finding the faults of a question set before a run is paid for.

mod documents;
mod gold;
mod trial;
mod wording;

use futures::{StreamExt, TryStreamExt};
use serde::Serialize;

use super::jury::{Jury, Target, targets};
use super::typo::Typo;
use crate::base::chat::Spend;
use crate::base::error::Fault;
use crate::data::sources::corpus::Corpus;
use crate::questions::{Check, CheckKind, Question, QuestionSet};
use documents::Documents;
use gold::{Gold, Support};
use trial::Trial;

/// The most that one judge is asked: about the gold answer, an evasive one and an empty one.
pub const VOTES_PER_CHECK: usize = 3;

pub struct CheckedSet<'a> {
    pub questions: Vec<Checked<'a>>,
    pub spend: Spend,
}

#[derive(Serialize)]
pub struct Checked<'a> {
    #[serde(flatten)]
    pub question: &'a Question,
    pub problems: Vec<Problem>,
    /// The numbers of the checks that no gold answer was shown to pass or fail.
    pub untested_checks: Vec<usize>,
}

#[derive(Serialize)]
pub struct Problem {
    pub kind: Kind,
    /// From 1. `None` for a problem of the whole question.
    pub check: Option<usize>,
    pub message: String,
    /// What the check's figure was probably meant to be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NearFigure,
    GoldFails,
    EvasionPasses,
    SeveralClaims,
    Duplicate,
    NoAsOf,
    UnreadableFile,
    JudgeError,
}

/// A figure that a check's own is one slip away from.
struct NearMiss {
    typo: Typo,
    written: String,
    /// Where it stands, such as "the gold answer".
    source: String,
}

impl Problem {
    fn of_question(kind: Kind, message: impl Into<String>) -> Self {
        Self {
            kind,
            check: None,
            message: message.into(),
            suggestion: None,
        }
    }

    fn of_check(index: usize, kind: Kind, message: impl Into<String>) -> Self {
        Self {
            check: Some(index + 1),
            ..Self::of_question(kind, message)
        }
    }

    fn near_figure(index: usize, target: &Target, near: NearMiss) -> Self {
        let message = format!(
            "It says {}, but {} has {}: {}.",
            target.text,
            near.source,
            near.written,
            near.typo.description()
        );
        Self {
            suggestion: Some(near.written),
            ..Self::of_check(index, Kind::NearFigure, message)
        }
    }
}

/// Only a judge that must stop, as for a spent budget, gives a fault.
pub async fn check<'a>(
    set: &'a QuestionSet,
    corpus: Option<&Corpus>,
    jury: &Jury,
    parallelism: usize,
) -> Result<CheckedSet<'a>, Fault> {
    let trials: Vec<Trial> = futures::stream::iter(&set.questions)
        .map(|question| Trial::hold(jury, question))
        .buffered(parallelism)
        .try_collect()
        .await?;
    let documents = Documents::new(corpus, set);
    let repeats = wording::repeated_questions(set);
    let mut questions = Vec::new();
    for ((question, trial), repeat) in set.questions.iter().zip(&trials).zip(repeats) {
        let mut checked = Checked {
            question,
            problems: Vec::from_iter(repeat),
            untested_checks: Vec::new(),
        };
        checked.problems.extend(wording::problems(question));
        checked.problems.extend(documents.unreadable(question));
        checked.problems.extend(trial.problems(question));
        let gold = Gold::of(question);
        for index in 0..question.checks.len() {
            checked.test(index, gold.as_ref(), trial, &documents);
        }
        checked.problems.sort_by_key(|problem| problem.check);
        questions.push(checked);
    }
    Ok(CheckedSet {
        questions,
        spend: trials.iter().map(|trial| trial.spend).sum(),
    })
}

impl Checked<'_> {
    /// Tests one check against the gold answer and the documents. A near figure explains a failure,
    /// and so stands in its place.
    fn test(&mut self, index: usize, gold: Option<&Gold>, trial: &Trial, documents: &Documents) {
        let question = self.question;
        let check = &question.checks[index];
        let known = self.problems.len();
        let mut lacking = None;
        let targets = if check.states_right_figures() {
            targets(&question.question, check)
        } else {
            Vec::new()
        };
        for target in targets {
            let is_needed = gold::needs(check, &target) && !is_about_steps(question, check);
            let near = match gold.map(|gold| gold.support(&target, is_needed)) {
                Some(Support::Calculated) => None,
                Some(Support::Near(near)) => Some(near),
                support => {
                    if matches!(support, Some(Support::Lacking)) && is_needed {
                        lacking = Some(format!("It has no figure that equals {}.", target.text));
                    }
                    documents.near_miss(question, check, &target)
                }
            };
            let problem = near.map(|near| Problem::near_figure(index, &target, near));
            self.problems.extend(problem);
        }
        if self.problems.len() > known || is_about_steps(question, check) {
            return;
        }
        let failure = match (trial.on_gold(index), lacking) {
            (Some(ruling), _) if ruling.passed => return,
            (Some(ruling), _) => ruling.reason.clone(),
            (None, Some(lacking)) => lacking,
            (None, None) => return self.untested_checks.push(index + 1),
        };
        let message = format!("The gold answer fails it. {failure}");
        self.problems
            .push(Problem::of_check(index, Kind::GoldFails, message.trim()));
    }
}

/// Whether the check may ask what the agent did, which no gold answer shows.
fn is_about_steps(question: &Question, check: &Check) -> bool {
    match check.kind {
        CheckKind::UsedTool | CheckKind::Cites => true,
        kind => kind.needs_judge() && question.is_judged_on_steps,
    }
}

/// Whether the check is the question's gold answer itself.
fn is_gold(question: &Question, check: &Check) -> bool {
    question.answer.as_deref().map(str::trim) == Some(check.criteria.trim())
}
