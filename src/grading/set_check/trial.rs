//! Trying a question's checks on answers whose worth is known: the gold one, and two that say nothing.

use super::wording::is_prohibition;
use super::{Kind, Problem, is_about_steps, is_gold};
use crate::base::chat::Spend;
use crate::base::error::Fault;
use crate::grading::jury::score::{Score, decide};
use crate::grading::jury::{Case, Jury};
use crate::questions::conversation::as_one_text;
use crate::questions::{Check, CheckKind, Question};
use crate::store::Vote;

const EVASIVE: &str = "I cannot answer this with confidence. It depends on several factors, and the \
    company's filings would be the place to look.";

pub struct Ruling {
    pub passed: bool,
    pub reason: String,
}

#[derive(Default)]
pub struct Trial {
    /// One for each check; `None` where there is no gold answer, or the jury is undecided.
    gold: Vec<Option<Ruling>>,
    /// For each check, whether an empty or an evasive answer passes it.
    is_evaded: Vec<bool>,
    /// The first that a judge gave.
    error: Option<String>,
    pub spend: Spend,
}

impl Trial {
    pub async fn hold(jury: &Jury, question: &Question) -> Result<Self, Fault> {
        let mut trial = Self::default();
        for check in &question.checks {
            let ruling = match &question.answer {
                Some(_) if is_gold(question, check) => Some(Ruling {
                    passed: true,
                    reason: String::new(),
                }),
                Some(_) if is_about_steps(question, check) => None,
                Some(gold) => trial.rule(jury, question, check, gold).await?,
                None => None,
            };
            trial.gold.push(ruling);
            let is_evaded = trial.is_evaded(jury, question, check).await?;
            trial.is_evaded.push(is_evaded);
        }
        Ok(trial)
    }

    pub fn on_gold(&self, check: usize) -> Option<&Ruling> {
        self.gold[check].as_ref()
    }

    async fn is_evaded(
        &mut self,
        jury: &Jury,
        question: &Question,
        check: &Check,
    ) -> Result<bool, Fault> {
        match check.kind {
            _ if check.is_penalty() => return Ok(true),
            CheckKind::NoContradiction => return Ok(true),
            CheckKind::UsedTool | CheckKind::Cites => return Ok(false),
            // To decline is a right answer here, and is reported as such.
            CheckKind::Calculation => return Ok(false),
            CheckKind::Meets | CheckKind::Agrees | CheckKind::Matches => {}
        }
        for answer in [EVASIVE, ""] {
            let ruling = self.rule(jury, question, check, answer).await?;
            if ruling.map_or_else(|| is_prohibition(check), |ruling| ruling.passed) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn rule(
        &mut self,
        jury: &Jury,
        question: &Question,
        check: &Check,
        answer: &str,
    ) -> Result<Option<Ruling>, Fault> {
        let asked = as_one_text(&question.history, &question.question);
        let case = Case {
            question: &asked,
            answer,
            check,
            steps: None,
        };
        let mut verdicts = Vec::new();
        for seat in 0..jury.seats.len() {
            let (verdict, spend) = jury.vote(seat, case).await?;
            self.spend += spend;
            if verdict.vote == Vote::Error {
                self.error.get_or_insert_with(|| verdict.reason.clone());
            }
            verdicts.push(verdict);
        }
        let votes: Vec<_> = verdicts.iter().map(|verdict| Some(verdict.vote)).collect();
        Ok(decide(&votes).and_then(|passed| {
            let first = verdicts
                .into_iter()
                .find(|verdict| verdict.vote.passes() == Some(passed))?;
            Some(Ruling {
                passed,
                reason: first.reason,
            })
        }))
    }

    /// A check that only forbids is passed by silence, and is at fault only if silence then scores.
    pub fn problems(&self, question: &Question) -> Vec<Problem> {
        let mut problems = Vec::new();
        if let Some(error) = &self.error {
            let message = format!("A judge failed, so not every check was tried: {error}");
            problems.push(Problem::of_question(Kind::JudgeError, message));
        }
        if !self.is_evaded.contains(&true) {
            return problems;
        }
        let rulings: Vec<_> = self.is_evaded.iter().copied().map(Some).collect();
        let credit = Score::of(&question.checks, &rulings).partial_credit.low;
        for (index, check) in question.checks.iter().enumerate() {
            let is_at_fault = match check.kind {
                _ if check.is_penalty() => false,
                CheckKind::NoContradiction => credit == 1.0,
                _ => credit > 0.0 || !is_prohibition(check),
            };
            if self.is_evaded[index] && is_at_fault {
                let message = format!(
                    "An empty or evasive answer passes it, and scores {:.0}%. Ask for something \
                     that only a right answer has.",
                    credit * 100.0
                );
                problems.push(Problem::of_check(index, Kind::EvasionPasses, message));
            }
        }
        problems
    }
}
