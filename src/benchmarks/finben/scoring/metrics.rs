//! The metrics, as scikit-learn and seqeval define them.

use std::collections::{BTreeMap, HashSet};

use super::tally::Tally;
use super::{Metrics, Reading, Scorer, Scoring, count_unread};
use crate::base::stats::{mean, share};

pub fn of(scorer: Scorer, scoring: Scoring, readings: &[&Reading]) -> Metrics {
    match scorer {
        Scorer::Choice | Scorer::Decision | Scorer::Trading => classification(readings),
        Scorer::Headlines => {
            let mut metrics = classification(readings);
            metrics.insert("avg_f1".to_owned(), mean_f1_of_groups(readings));
            metrics
        }
        Scorer::Regression => regression(readings),
        Scorer::Entities => named([("entity_f1", Overlap::of(readings, false).f1)]),
        Scorer::Tokens => named([
            ("entity_f1", Overlap::of(readings, false).f1),
            ("f1", tally(readings).weighted_f1()),
        ]),
        Scorer::Relations => {
            // The reference pools every row's triples, so that one row's can earn credit for
            // another's.
            let overlap = Overlap::of(readings, scoring == Scoring::Reference);
            named([
                ("precision", overlap.precision),
                ("recall", overlap.recall),
                ("f1", overlap.f1),
            ])
        }
        Scorer::Answer => named([("acc", share_of_matches(readings))]),
        Scorer::Extractive | Scorer::Abstractive => mean_rouge(readings),
    }
}

fn named<const N: usize>(values: [(&str, Option<f64>); N]) -> Metrics {
    Metrics::from(values.map(|(name, value)| (name.to_owned(), value)))
}

fn share_unread(readings: &[&Reading]) -> Option<f64> {
    share(count_unread(readings.iter().copied()), readings.len())
}

/// The labels of whole rows, or of their tokens.
fn tally<'a>(readings: &[&'a Reading]) -> Tally<'a> {
    let mut tally = Tally::default();
    for reading in readings {
        match reading {
            Reading::Label {
                gold, predicted, ..
            } => tally.add(gold, predicted.as_deref()),
            Reading::Items { tokens, .. } => {
                for token in tokens {
                    tally.add(&token.gold, token.predicted.as_deref());
                }
            }
            _ => {}
        }
    }
    tally
}

fn classification(readings: &[&Reading]) -> Metrics {
    let labels = tally(readings);
    named([
        ("acc", labels.accuracy()),
        ("missing", share_unread(readings)),
        ("f1", labels.weighted_f1()),
        ("macro_f1", labels.macro_f1()),
        ("micro_f1", labels.micro_f1()),
        ("mcc", labels.mcc()),
    ])
}

fn mean_f1_of_groups(readings: &[&Reading]) -> Option<f64> {
    let mut groups = BTreeMap::<&str, Tally>::new();
    for reading in readings {
        if let Reading::Label {
            gold,
            predicted,
            group,
        } = reading
        {
            groups
                .entry(group)
                .or_default()
                .add(gold, predicted.as_deref());
        }
    }
    let scores: Vec<f64> = groups.values().filter_map(Tally::weighted_f1).collect();
    mean(&scores)
}

fn regression(readings: &[&Reading]) -> Metrics {
    let mut squared_errors = Vec::new();
    let mut unread_as_zero = Vec::new();
    for reading in readings {
        if let Reading::Value { gold, predicted } = reading {
            match predicted {
                Some(predicted) => squared_errors.push((gold - predicted).powi(2)),
                None => unread_as_zero.push(gold.powi(2)),
            }
        }
    }
    let mse = mean(&squared_errors);
    let mse_of_all = mean(&[squared_errors, unread_as_zero].concat());
    named([
        ("mse", mse),
        ("rmse", mse.map(f64::sqrt)),
        ("missing", share_unread(readings)),
        ("rmse_unparsed_as_zero", mse_of_all.map(f64::sqrt)),
    ])
}

/// How well the predicted entities, spans or triples agree with the gold ones.
struct Overlap {
    precision: Option<f64>,
    recall: Option<f64>,
    f1: Option<f64>,
}

impl Overlap {
    /// With `is_pooled`, an item may match one of any row.
    fn of(readings: &[&Reading], is_pooled: bool) -> Self {
        let mut gold_items = HashSet::new();
        let mut predicted_items = HashSet::new();
        for (index, reading) in readings.iter().enumerate() {
            if let Reading::Items {
                gold, predicted, ..
            } = reading
            {
                let row = if is_pooled { 0 } else { index };
                gold_items.extend(gold.iter().map(|item| (row, item)));
                predicted_items.extend(predicted.iter().map(|item| (row, item)));
            }
        }
        let common = gold_items.intersection(&predicted_items).count();
        let share_or_zero =
            |part, whole| (!readings.is_empty()).then(|| share(part, whole).unwrap_or(0.0));
        Self {
            precision: share_or_zero(common, predicted_items.len()),
            recall: share_or_zero(common, gold_items.len()),
            f1: share_or_zero(2 * common, gold_items.len() + predicted_items.len()),
        }
    }
}

fn share_of_matches(readings: &[&Reading]) -> Option<f64> {
    let right = readings
        .iter()
        .filter(|reading| matches!(reading, Reading::Match { is_right: true, .. }));
    share(right.count(), readings.len())
}

fn mean_rouge(readings: &[&Reading]) -> Metrics {
    let mean_of = |variant: usize| {
        let mut scores = Vec::new();
        for reading in readings {
            if let Reading::Summary { rouge, .. } = reading {
                scores.push(rouge[variant]);
            }
        }
        mean(&scores)
    };
    named([
        ("rouge1", mean_of(0)),
        ("rouge2", mean_of(1)),
        ("rougeL", mean_of(2)),
    ])
}
