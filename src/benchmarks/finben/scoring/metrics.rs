//! The metrics, as scikit-learn and seqeval define them.

use std::collections::{BTreeMap, HashSet};

use super::{Metrics, Reading, Scorer, Scoring};
use crate::base::stats::{mean, share};

pub fn of(scorer: Scorer, scoring: Scoring, readings: &[&Reading]) -> Metrics {
    let (mut labels, mut groups) = (Tally::default(), BTreeMap::<&str, Tally>::new());
    let (mut errors, mut unread_errors, mut rouges) =
        (Vec::new(), Vec::new(), [const { Vec::new() }; 3]);
    let (mut gold_items, mut predicted_items, mut right) = (HashSet::new(), HashSet::new(), 0);
    // The reference pools every row's triples, so that one row's can earn credit for another's.
    let is_pooled = scorer == Scorer::Relations && scoring == Scoring::Reference;
    for (index, reading) in readings.iter().enumerate() {
        match reading {
            Reading::Label {
                gold,
                predicted,
                group,
            } => [&mut labels, groups.entry(group).or_default()]
                .into_iter()
                .for_each(|tally| tally.add(gold, predicted.as_deref())),
            Reading::Value { gold, predicted } => (if predicted.is_some() {
                &mut errors
            } else {
                &mut unread_errors
            })
            .push((gold - predicted.unwrap_or(0.0)).powi(2)),
            Reading::Items {
                gold,
                predicted,
                tokens,
                ..
            } => {
                let row = if is_pooled { 0 } else { index };
                gold_items.extend(gold.iter().map(|item| (row, item)));
                predicted_items.extend(predicted.iter().map(|item| (row, item)));
                tokens
                    .iter()
                    .for_each(|(gold, predicted)| labels.add(gold, predicted.as_deref()));
            }
            Reading::Match { is_right, .. } => right += usize::from(*is_right),
            Reading::Summary { rouge, .. } => rouges
                .iter_mut()
                .zip(rouge)
                .for_each(|(all, one)| all.push(*one)),
        }
    }
    let missing = (
        "missing",
        share(
            readings.iter().filter(|reading| !reading.is_read()).count(),
            readings.len(),
        ),
    );
    let common = gold_items.intersection(&predicted_items).count();
    let or_zero = |part, whole| (!readings.is_empty()).then(|| share(part, whole).unwrap_or(0.0));
    let item_f1 = or_zero(2 * common, gold_items.len() + predicted_items.len());
    let named = match scorer {
        Scorer::Choice | Scorer::Decision | Scorer::Headlines | Scorer::Trading => {
            let by_group = (scorer == Scorer::Headlines).then(|| {
                (
                    "avg_f1",
                    mean(
                        &groups
                            .values()
                            .filter_map(Tally::weighted_f1)
                            .collect::<Vec<_>>(),
                    ),
                )
            });
            let own = [
                ("acc", share(labels.right(), labels.count)),
                missing,
                ("f1", labels.weighted_f1()),
                ("macro_f1", labels.macro_f1()),
                ("micro_f1", labels.micro_f1()),
                ("mcc", labels.mcc()),
            ];
            own.into_iter().chain(by_group).collect()
        }
        Scorer::Regression => {
            let all = (
                "rmse_unparsed_as_zero",
                mean(&[&errors[..], &unread_errors].concat()).map(f64::sqrt),
            );
            vec![
                ("mse", mean(&errors)),
                ("rmse", mean(&errors).map(f64::sqrt)),
                missing,
                all,
            ]
        }
        Scorer::Entities => vec![("entity_f1", item_f1)],
        Scorer::Tokens => vec![("entity_f1", item_f1), ("f1", labels.weighted_f1())],
        Scorer::Relations => vec![
            ("precision", or_zero(common, predicted_items.len())),
            ("recall", or_zero(common, gold_items.len())),
            ("f1", item_f1),
        ],
        Scorer::Answer => vec![("acc", share(right, readings.len()))],
        Scorer::Extractive | Scorer::Abstractive => ["rouge1", "rouge2", "rougeL"]
            .into_iter()
            .zip(rouges.map(|all| mean(&all)))
            .collect(),
    };
    named
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}

/// For each label: how often it is gold, predicted, and both.
#[derive(Default)]
struct Tally<'a> {
    labels: BTreeMap<&'a str, [usize; 3]>,
    count: usize,
}

impl<'a> Tally<'a> {
    fn add(&mut self, gold: &'a str, predicted: Option<&'a str>) {
        self.count += 1;
        let own = self.labels.entry(gold).or_default();
        (own[0], own[2]) = (own[0] + 1, own[2] + usize::from(predicted == Some(gold)));
        predicted
            .into_iter()
            .for_each(|label| self.labels.entry(label).or_default()[1] += 1);
    }

    /// Only the labels that are ever gold count as classes.
    fn classes(&self) -> impl Iterator<Item = [f64; 3]> {
        self.labels
            .values()
            .filter(|[gold, ..]| *gold > 0)
            .map(|counts| counts.map(|count| count as f64))
    }

    fn right(&self) -> usize {
        self.labels.values().map(|[.., both]| both).sum()
    }

    fn weighted_f1(&self) -> Option<f64> {
        (self.count > 0).then(|| {
            self.classes()
                .map(|[gold, predicted, both]| gold * 2.0 * both / (gold + predicted))
                .sum::<f64>()
                / self.count as f64
        })
    }

    fn macro_f1(&self) -> Option<f64> {
        mean(
            &self
                .classes()
                .map(|[gold, predicted, both]| 2.0 * both / (gold + predicted))
                .collect::<Vec<_>>(),
        )
    }

    fn micro_f1(&self) -> Option<f64> {
        share(
            2 * self.right(),
            self.count
                + self
                    .classes()
                    .map(|[_, predicted, _]| predicted as usize)
                    .sum::<usize>(),
        )
    }

    /// Every other prediction, and none, are one extra class.
    fn mcc(&self) -> Option<f64> {
        let (count, total) = (self.count as f64, |term: fn([f64; 3]) -> f64| {
            self.classes().map(term).sum::<f64>()
        });
        let others = count - total(|[_, predicted, _]| predicted);
        let spread =
            (count * count - total(|[_, predicted, _]| predicted * predicted) - others * others)
                * (count * count - total(|[gold, ..]| gold * gold));
        (self.count > 0).then(|| {
            if spread > 0.0 {
                (self.right() as f64 * count - total(|[gold, predicted, _]| gold * predicted))
                    / spread.sqrt()
            } else {
                0.0
            }
        })
    }
}
