//! One reply's reading, in words.

use super::{Answered, Dataset, Reading, Scoring};
use crate::benchmarks::tables::Outcome;

pub struct Marked {
    pub expected: String,
    /// `None` where the reply could not be read as an answer.
    pub parsed: Option<String>,
    pub outcome: Outcome,
}

/// Reads a reply just as [`super::score`] does.
pub fn mark(dataset: &Dataset, scoring: Scoring, answered: &Answered) -> Marked {
    let text = answered.scored_text(dataset, scoring);
    let reading = Reading::of(dataset, scoring, answered.row, text);
    let outcome = outcome(&reading);
    let is_read = reading.is_read();
    let (expected, parsed) = match reading {
        Reading::Label {
            gold, predicted, ..
        } => (gold, predicted),
        Reading::Value { gold, predicted } => {
            (gold.to_string(), predicted.map(|value| value.to_string()))
        }
        Reading::Items {
            gold, predicted, ..
        } => (listed(&gold), is_read.then(|| listed(&predicted))),
        Reading::Match { predicted, .. } => (answered.row.answer.clone(), predicted),
        Reading::Summary {
            gold, predicted, ..
        } => (gold, is_read.then_some(predicted)),
    };
    Marked {
        expected,
        parsed,
        outcome,
    }
}

fn listed(items: &[String]) -> String {
    if items.is_empty() {
        "(none)".to_owned()
    } else {
        items.join("\n")
    }
}

fn outcome(reading: &Reading) -> Outcome {
    let either = |is_right: bool| {
        let text = if is_right { "right" } else { "wrong" };
        (text.to_owned(), Some(is_right))
    };
    let (text, is_right) = match reading {
        Reading::Label {
            gold,
            predicted: Some(predicted),
            ..
        } => either(gold == predicted),
        Reading::Value {
            gold,
            predicted: Some(predicted),
        } => (format!("off by {:.3}", (predicted - gold).abs()), None),
        Reading::Items {
            gold,
            predicted,
            is_read: true,
            ..
        } => {
            let found = gold.iter().filter(|it| predicted.contains(it)).count();
            let extra = predicted.iter().filter(|it| !gold.contains(it)).count();
            let text = format!("{found} of {} found, {extra} extra", gold.len());
            (text, Some(found == gold.len() && extra == 0))
        }
        Reading::Match {
            is_right,
            predicted: Some(_),
        } => either(*is_right),
        Reading::Summary {
            rouge,
            is_read: true,
            ..
        } => (format!("ROUGE-1 {:.3}", rouge[0]), None),
        _ => ("unparsed".to_owned(), Some(false)),
    };
    Outcome { text, is_right }
}
