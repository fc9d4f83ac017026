//! How one FinBen episode did.

use super::datasets;
use super::item::Item;
use super::scoring::{Answered, Scoring, mark};
use crate::base::error::InputError;
use crate::benchmarks::tables::{Outcome, OwnResult, ScoreTable, ScoreTables};
use crate::questions::Question;

/// Each row's expected answer beside what its reply was read as.
pub fn of_rows(
    question: &Question,
    answer: &str,
    scoring: Scoring,
) -> Result<OwnResult, InputError> {
    let item = Item::of(question)?;
    let dataset = datasets::find(&item.dataset)?;
    let mut replies = item.replies(answer);
    replies.resize(item.rows.len(), String::new());
    let mut rows = Vec::new();
    let mut outcomes = Vec::new();
    for (row, reply) in item.rows.iter().zip(&replies) {
        let marked = mark(dataset, scoring, &Answered { row, reply });
        let parsed = marked.parsed.unwrap_or_else(|| "(unparsed)".to_owned());
        rows.push(vec![marked.expected, parsed, marked.outcome.text.clone()]);
        outcomes.push(marked.outcome);
    }
    let table = ScoreTable {
        title: "Result".to_owned(),
        header: ["Expected", "Parsed", "Result"].map(str::to_owned).into(),
        rows,
    };
    Ok(OwnResult {
        outcome: overall(outcomes),
        replies,
        scores: ScoreTables {
            tables: vec![table],
            curves: Vec::new(),
            notes: Vec::new(),
        },
    })
}

fn overall(mut outcomes: Vec<Outcome>) -> Outcome {
    if outcomes.len() == 1 {
        return outcomes.remove(0);
    }
    let is_right = |outcome: &&Outcome| outcome.is_right == Some(true);
    let right = outcomes.iter().filter(is_right).count();
    Outcome {
        text: format!("{right} of {} right", outcomes.len()),
        is_right: Some(right == outcomes.len()),
    }
}
