//! A solved candidate in words: the question, its worked answer, its rubric and its facts.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use chrono::NaiveDate;
use serde::Serialize;

use super::calendar::{Span, day_in_words};
use super::candidate::{Candidate, Solution};
use super::catalogue::Difficulty;
use super::company::xbrl_unit;
use super::history::Report;
use super::unit::Unit;
use super::working::{Origin, Step};
use crate::questions::{Check, Question};

/// An answer that is off by this share must fail.
const CLEARLY_WRONG: f64 = 0.05;

/// A generated question, as `--json` prints it.
#[derive(Serialize)]
pub struct Problem {
    pub id: String,
    pub question: String,
    pub kind: &'static str,
    pub category: &'static str,
    pub difficulty: Difficulty,
    pub answer: String,
    /// In whole units of currency, or else in the unit that the question asks for.
    pub value: f64,
    pub formula: String,
    pub facts: Vec<Citation>,
    /// The dealbreaker is the first.
    #[serde(skip)]
    pub checks: Vec<Check>,
    /// The answer with only its final figure changed, once up and once down.
    #[serde(skip)]
    pub wrong_answers: [String; 2],
}

/// A fact, and a filing that holds it.
#[derive(Serialize)]
pub struct Citation {
    pub name: String,
    pub tag: &'static str,
    pub unit: String,
    pub start: Option<NaiveDate>,
    pub end: NaiveDate,
    pub value: f64,
    pub accession: String,
    pub cik: u64,
    pub form: String,
    pub filed: NaiveDate,
}

impl Problem {
    /// `None` if rounding could decide whether an answer is right.
    pub fn new(candidate: &Candidate, solution: &Solution, wording: String) -> Option<Self> {
        let result = &solution.result;
        let tolerance = result.unit.result_tolerance(result.value)?;
        if let Origin::Worked { from_rounded, .. } = result.origin
            && (from_rounded - result.unit.rounded(result.value)).abs() > tolerance
        {
            return None;
        }
        let facts = citations(&solution.working.steps);
        let lead = worked_answer_up_to_result(solution, &facts);
        let answer = |factor: f64| {
            let figure = result
                .unit
                .write(result.value * factor, &result.company.currency);
            format!("{lead}{figure}.")
        };
        Some(Self {
            id: candidate.id(),
            question: question(wording, solution),
            kind: &candidate.kind.name,
            category: &candidate.kind.category,
            difficulty: candidate.kind.difficulty,
            answer: answer(1.0),
            value: result.value,
            formula: result.formula.replace('^', "**"),
            checks: rubric(solution, tolerance),
            wrong_answers: [1.0 + CLEARLY_WRONG, 1.0 - CLEARLY_WRONG].map(answer),
            facts,
        })
    }

    pub fn to_question(&self, as_of: NaiveDate) -> Question {
        let mut question = Question::new(&self.question)
            .with_id(&self.id)
            .with_category(self.category)
            .with_as_of(as_of)
            .with_answer(&self.answer);
        question.checks.clone_from(&self.checks);
        question
    }
}

fn question(wording: String, solution: &Solution) -> String {
    let Solution {
        working, result, ..
    } = solution;
    let mut sentences = vec![wording];
    sentences.extend(working.definitions.iter().map(|it| it.to_string()));
    sentences.push("Use the consolidated figures as filed, not adjusted ones.".into());
    let has_steps = steps_before_result(solution).next().is_some();
    let reports = working.steps.iter().flat_map(Step::reports);
    if has_steps && reports.filter_map(Report::span).any(Span::has_extra_week) {
        sentences.push("Make no allowance for a period's extra weeks.".into());
    }
    if let Some(request) = result.unit.request(result.value) {
        sentences.push(format!("Give the result {request}."));
    }
    if has_steps {
        sentences.push("Show your inputs and steps, and round only at the end.".into());
    }
    let amounts = working.steps.iter().filter(|step| step.unit == Unit::Money);
    let currencies: BTreeSet<&str> = amounts.map(|it| it.company.currency.as_str()).collect();
    match Vec::from_iter(currencies)[..] {
        [] => {}
        ["USD"] => sentences.push("State amounts in millions of US dollars.".into()),
        [code] => sentences.push(format!("State amounts in millions of {code}.")),
        _ => sentences.push("State amounts in millions of each company's own currency.".into()),
    }
    sentences.join(" ")
}

fn steps_before_result<'s, 'a>(solution: &'s Solution<'a>) -> impl Iterator<Item = &'s Step<'a>> {
    let steps = solution.working.steps.iter();
    steps.filter(|step| step.formula != solution.result.formula)
}

/// The result weighs as much as all the inputs and steps together.
fn rubric(solution: &Solution, tolerance: f64) -> Vec<Check> {
    let check = |step: &Step, tolerance: f64| {
        Check::new(format!("{}: {}", capitalised(&step.label), step.write()))
            .with_tolerance(step.unit.write_tolerance(tolerance))
    };
    let mut checks: Vec<Check> = steps_before_result(solution)
        .filter(|step| !step.is_optional)
        .map(|step| check(step, step.unit.step_tolerance(step.value)))
        .collect();
    let result = check(&solution.result, tolerance).with_severity(checks.len().max(1) as f64);
    checks.insert(0, result.dealbreaker());
    checks
}

fn worked_answer_up_to_result(solution: &Solution, facts: &[Citation]) -> String {
    let up_to_figure = |step: &Step| match &step.origin {
        Origin::Filed { .. } => format!("{}: ", capitalised(&step.label)),
        Origin::Worked { arithmetic, .. } => {
            format!("{}: {arithmetic} = ", capitalised(&step.label))
        }
    };
    let filings: BTreeSet<_> = facts.iter().map(|it| (it.filed, &it.form)).collect();
    let filings: Vec<String> = filings
        .into_iter()
        .map(|(filed, form)| format!("the {form} filed {}", day_in_words(filed)))
        .collect();
    let mut lines = vec![format!("From {}.", filings.join(" and "))];
    lines.extend(
        steps_before_result(solution)
            .map(|step| format!("{}{}.", up_to_figure(step), step.write())),
    );
    if !solution.ranking.is_empty() {
        lines.push(format!(
            "Ranking, from the top: {}",
            solution.ranking.join("; ")
        ));
    }
    lines.push(up_to_figure(&solution.result));
    lines.join("\n")
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// Cites each fact from the filing that holds most of the others, so that few filings are needed.
fn citations(steps: &[Step]) -> Vec<Citation> {
    let facts_in_filing = |report: &Report| {
        let all = steps.iter().flat_map(Step::reports);
        all.filter(|it| it.fact.accession == report.fact.accession)
            .count()
    };
    let cite = |step: &Step| {
        let periodic = step.reports().iter().filter(|report| report.is_periodic());
        let Report { tag, fact } =
            periodic.min_by_key(|report| Reverse(facts_in_filing(report)))?;
        Some(Citation {
            name: step.formula.clone(),
            tag,
            unit: xbrl_unit(step.unit, &step.company.currency),
            start: fact.start,
            end: fact.end,
            value: fact.value,
            accession: fact.accession.clone(),
            cik: step.company.cik,
            form: fact.form.clone(),
            filed: fact.filed,
        })
    };
    steps.iter().filter_map(cite).collect()
}
