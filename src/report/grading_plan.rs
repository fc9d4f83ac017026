//! `grade --dry-run`: what a grading would do.

use serde_json::{Value, json};

use super::plan::{MODEL_COLUMNS, model_json, model_row};
use super::{Page, Style};
use crate::base::text::{counted, thousands};
use crate::grading::Results;
use crate::grading::jury::NUMERIC;
use crate::store::NewGrading;

pub fn write(results: &Results, grading: &NewGrading, notes: &[String]) -> String {
    let counts = Counts::of(results, grading);
    let mut page = Page::new(Style::Terminal);
    page.line(format!(
        "Plan for grading {}: {} of {}",
        results.run.set.name,
        counted(counts.checks, "check"),
        counted(counts.answers, "answer")
    ));
    page.line(format!(
        "Judge calls: up to {}. A verdict that is in the cache is not paid for again.",
        thousands(counts.judge_calls)
    ));
    let rows = grading.judges.iter().map(|judge| model_row("judge", judge));
    page.table("", MODEL_COLUMNS, rows);
    page.paragraphs(notes);
    page.finish()
}

pub fn to_json(results: &Results, grading: &NewGrading, notes: &[String]) -> Value {
    let counts = Counts::of(results, grading);
    json!({
        "set": results.run.set.name,
        "answers": counts.answers,
        "checks": counts.checks,
        "judge_calls": counts.judge_calls,
        "judges": Vec::from_iter(grading.judges.iter().map(model_json)),
        "notes": notes,
    })
}

struct Counts {
    answers: usize,
    checks: usize,
    judge_calls: usize,
}

impl Counts {
    fn of(results: &Results, grading: &NewGrading) -> Self {
        let mut answers = 0;
        let mut checks = 0;
        for episode in &results.episodes {
            let rubric = &grading.rubrics[episode.id.question];
            if episode.summary.answer().is_some() && !rubric.is_empty() {
                answers += 1;
                checks += rubric.len();
            }
        }
        let paid = grading.judges.iter().filter(|judge| judge.name != NUMERIC);
        Self {
            answers,
            checks,
            judge_calls: checks * paid.count(),
        }
    }
}
