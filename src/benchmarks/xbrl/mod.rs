//! Writes research questions with exact rubrics from the SEC's company facts, with no model.

mod calendar;
mod candidate;
mod catalogue;
mod company;
mod history;
mod problem;
#[cfg(test)]
mod tests;
mod unit;
mod working;

use std::collections::{HashSet, VecDeque};

use chrono::NaiveDate;

use crate::base::error::{InputError, bad_input};
use crate::base::text::counted;
use crate::grading::jury::{Case, NumericJudge};
use crate::questions::QuestionSet;
use crate::store::Vote;
use candidate::{Candidate, draw};
pub use catalogue::Difficulty;
use catalogue::{KINDS, Kind};
pub use company::Company;
pub use problem::Problem;

/// Which questions to write.
pub struct Selection {
    pub count: usize,
    pub seed: u64,
    pub as_of: NaiveDate,
    /// Every question needs a figure that was first filed after this day.
    pub filed_after: Option<NaiveDate>,
    /// Empty for all.
    pub kinds: Vec<String>,
    /// Empty for all.
    pub difficulties: Vec<Difficulty>,
}

pub fn kind_names() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|kind| kind.name.as_str())
}

/// Whether every question of a set has the id of a generated one.
pub fn is_generated(set: &QuestionSet) -> bool {
    set.questions.iter().all(|question| {
        let kind = question.id.split_once('-').map(|(kind, _)| kind);
        kind_names().any(|name| Some(name) == kind)
    })
}

impl Selection {
    /// It is an error if the facts do not support `count` questions.
    pub async fn generate(&self, companies: Vec<Company>) -> Result<Vec<Problem>, InputError> {
        let problems = self.at_most_count(companies).await;
        let advice = "Add companies, or allow more dates or kinds";
        match problems.len() {
            0 => bad_input!(
                "the facts filed by {} support no such question. {advice}",
                self.as_of
            ),
            found if found < self.count => bad_input!(
                "the facts filed by {} support only {}. {advice}, or pass --count {found}",
                self.as_of,
                counted(found, "such question")
            ),
            _ => Ok(problems),
        }
    }

    /// The kinds take turns, so that a set is as varied as its size allows.
    async fn at_most_count(&self, mut companies: Vec<Company>) -> Vec<Problem> {
        companies.sort_by_key(|company| company.cik);
        companies.dedup_by_key(|company| company.cik);
        let mut kinds: Vec<&Kind> = KINDS.iter().filter(|kind| self.allows(kind)).collect();
        kinds.sort_by_cached_key(|kind| draw(self.seed, &kind.name));
        let candidates = |kind| Candidate::all(kind, &companies, self.seed).into_iter();
        let mut turns: VecDeque<_> = kinds.into_iter().map(candidates).collect();

        let judge = NumericJudge::default();
        let mut problems = Vec::new();
        let mut asked = HashSet::new();
        while problems.len() < self.count
            && let Some(mut candidates) = turns.pop_front()
        {
            while let Some(candidate) = candidates.next() {
                if let Some(problem) = self.write(&candidate)
                    && asked.insert(problem.question.clone())
                    && is_gradable(&problem, &judge).await
                {
                    problems.push(problem);
                    turns.push_back(candidates);
                    break;
                }
            }
        }
        problems
    }

    fn allows(&self, kind: &Kind) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&kind.name))
            && (self.difficulties.is_empty() || self.difficulties.contains(&kind.difficulty))
    }

    fn write(&self, candidate: &Candidate) -> Option<Problem> {
        let solution = candidate.solve()?;
        if solution.working.first_answerable() <= self.filed_after {
            return None;
        }
        Problem::new(
            candidate,
            &solution,
            candidate.wording(self.seed, self.as_of),
        )
    }
}

/// Whether the numeric judge passes the worked answer, and fails it with a wrong result. It does
/// not where, say, an input is so near the result that quoting it would pass.
async fn is_gradable(problem: &Problem, judge: &NumericJudge) -> bool {
    let right = problem
        .checks
        .iter()
        .map(|check| (check, &problem.answer, Vote::Pass));
    let wrong = problem
        .wrong_answers
        .iter()
        .map(|it| (&problem.checks[0], it, Vote::Fail));
    for (check, answer, expected) in wrong.chain(right) {
        let question = &problem.question;
        let verdict = judge
            .vote(Case {
                question,
                answer,
                check,
                steps: None,
            })
            .await;
        if verdict.vote != expected {
            tracing::debug!(
                "{} is left out, for \"{}\": {}",
                problem.id,
                check.criteria,
                verdict.reason
            );
            return false;
        }
    }
    true
}
