//! From replies to metrics, in two ways: soundly, or as FinBen's reference code does with its quirks.

mod answers;
mod choices;
mod metrics;
mod spans;
mod summaries;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::datasets::{Dataset, Scorer};
use super::rows::Row;
use crate::base::stats::{group, mean, percentile};

const RESAMPLES: usize = 200;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Scoring {
    /// Read replies as a person would
    #[default]
    Sound,
    /// Reproduce the reference code, faults included, for comparison with the paper
    Reference,
}

/// One row's gold answer beside what its reply was read as.
pub enum Reading {
    /// A headline's group is its question.
    Label {
        gold: String,
        predicted: Option<String>,
        group: String,
    },
    Value {
        gold: f64,
        predicted: Option<f64>,
    },
    /// Entities, spans or triples; and for tagging, each token's gold and predicted label.
    Items {
        gold: Vec<String>,
        predicted: Vec<String>,
        tokens: Vec<(String, Option<String>)>,
        is_read: bool,
    },
    Match {
        is_right: bool,
        is_read: bool,
    },
    Summary {
        gold: String,
        predicted: String,
        rouge: [f64; 3],
        is_read: bool,
    },
}

pub type Metrics = BTreeMap<String, Option<f64>>;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Score {
    pub n: usize,
    pub metrics: Metrics,
    /// The metric to look at first, and its 95% bootstrap interval over independent rows.
    pub lead: &'static str,
    pub ci95: Option<[f64; 2]>,
    /// Replies that a person could not read as an answer. The reference turns some of them into labels.
    pub unparsed: usize,
    /// The metrics of always giving the commonest label, or the mean value.
    pub baseline: Option<Metrics>,
    /// Gold and predicted, for the neural metrics.
    #[serde(skip)]
    pub summaries: Vec<(String, String)>,
}

impl Reading {
    fn of(dataset: &Dataset, scoring: Scoring, row: &Row, reply: &str) -> Self {
        let reply = if scoring == Scoring::Sound {
            crate::base::text::without_thinking(reply)
        } else {
            reply
        };
        match dataset.scorer {
            Scorer::Choice | Scorer::Decision | Scorer::Headlines | Scorer::Trading => {
                choices::read(dataset.scorer, scoring, row, reply)
            }
            Scorer::Regression => answers::value(scoring, row, reply),
            Scorer::Answer => answers::exact(scoring, row, reply),
            Scorer::Entities => spans::entities(scoring, row, reply),
            Scorer::Tokens => spans::tokens(dataset, scoring, row, reply),
            Scorer::Relations => spans::relations(scoring, row, reply),
            Scorer::Extractive => summaries::extractive(scoring, row, reply),
            Scorer::Abstractive => summaries::abstractive(scoring, row, reply),
        }
    }

    fn is_read(&self) -> bool {
        match self {
            Self::Label { predicted, .. } => predicted.is_some(),
            Self::Value { predicted, .. } => predicted.is_some(),
            Self::Items { is_read, .. }
            | Self::Match { is_read, .. }
            | Self::Summary { is_read, .. } => *is_read,
        }
    }
}

pub fn score(dataset: &Dataset, scoring: Scoring, replies: &[(&Row, &str)]) -> Score {
    let read = |scoring| {
        replies
            .iter()
            .map(|(row, reply)| Reading::of(dataset, scoring, row, reply))
            .collect::<Vec<_>>()
    };
    let (readings, measure) = (read(scoring), |readings: &[&Reading]| {
        metrics::of(dataset.scorer, scoring, readings)
    });
    let sound = (scoring == Scoring::Reference).then(|| read(Scoring::Sound));
    let (all, lead) = (Vec::from_iter(&readings), lead(dataset));
    let clusters: Vec<_> = group(replies.iter().zip(&readings), |((row, _), _)| row.cluster())
        .into_values()
        .collect();
    let mut random = fastrand::Rng::with_seed(0);
    let resample = || {
        measure(
            &(0..clusters.len())
                .flat_map(|_| &clusters[random.usize(..clusters.len())])
                .map(|(_, reading)| *reading)
                .collect::<Vec<_>>(),
        )[lead]
    };
    let mut leads: Vec<f64> = std::iter::repeat_with(resample)
        .take(if clusters.len() > 1 { RESAMPLES } else { 0 })
        .flatten()
        .collect();
    leads.sort_by(f64::total_cmp);
    Score {
        n: replies.len(),
        metrics: measure(&all),
        lead,
        ci95: percentile(&leads, 0.025)
            .zip(percentile(&leads, 0.975))
            .map(Into::into),
        unparsed: sound
            .as_ref()
            .unwrap_or(&readings)
            .iter()
            .filter(|reading| !reading.is_read())
            .count(),
        baseline: baseline(&readings).map(|guesses| measure(&Vec::from_iter(&guesses))),
        summaries: readings
            .iter()
            .filter_map(|it| {
                if let Reading::Summary {
                    gold, predicted, ..
                } = it
                {
                    Some((gold.clone(), predicted.clone()))
                } else {
                    None
                }
            })
            .collect(),
    }
}

fn lead(dataset: &Dataset) -> &'static str {
    match dataset.scorer {
        // Weighted F1 rewards always naming the common class, and these sets are lopsided.
        Scorer::Choice | Scorer::Decision if dataset.ability == "forecasting" => "mcc",
        Scorer::Choice | Scorer::Decision | Scorer::Relations | Scorer::Trading => "f1",
        Scorer::Headlines => "avg_f1",
        Scorer::Regression => "rmse",
        Scorer::Entities | Scorer::Tokens => "entity_f1",
        Scorer::Answer => "acc",
        Scorer::Extractive | Scorer::Abstractive => "rouge1",
    }
}

/// The readings of a model that knows only which answers are common.
fn baseline(readings: &[Reading]) -> Option<Vec<Reading>> {
    let labels = readings.iter().filter_map(|it| {
        if let Reading::Label { gold, group, .. } = it {
            Some((group, gold))
        } else {
            None
        }
    });
    let mut counted: Vec<_> = group(labels, |pair| *pair).into_iter().collect();
    counted.sort_by_key(|(_, rows)| rows.len());
    let commonest: BTreeMap<&String, &String> = counted.into_iter().map(|(pair, _)| pair).collect();
    let average = mean(
        &readings
            .iter()
            .filter_map(|it| {
                if let Reading::Value {
                    gold,
                    predicted: Some(_),
                } = it
                {
                    Some(*gold)
                } else {
                    None
                }
            })
            .collect::<Vec<_>>(),
    );
    let guess = |reading: &Reading| match reading {
        Reading::Label { gold, group, .. } => Some(Reading::Label {
            gold: gold.clone(),
            predicted: Some(commonest[group].clone()),
            group: group.clone(),
        }),
        // The error is over the replies that were read, so the baseline must be over the same rows.
        Reading::Value { gold, predicted } => Some(Reading::Value {
            gold: *gold,
            predicted: predicted.and(average),
        }),
        Reading::Items { gold, tokens, .. } if !tokens.is_empty() => Some(Reading::Items {
            gold: gold.clone(),
            predicted: Vec::new(),
            tokens: tokens
                .iter()
                .map(|(gold, _)| (gold.clone(), Some("O".into())))
                .collect(),
            is_read: true,
        }),
        _ => None,
    };
    Some(readings.iter().filter_map(guess).collect::<Vec<_>>())
        .filter(|guesses| !guesses.is_empty())
}

/// The longest run of items that `one` and `other` have in the same order, as pairs of positions.
fn align<T: PartialEq>(one: &[T], other: &[T]) -> Vec<(usize, usize)> {
    // A runaway reply must not take memory without bound.
    let other = &other[..other.len().min(20_000_000 / one.len().max(1))];
    let mut longest = vec![vec![0_u32; other.len() + 1]; one.len() + 1];
    for (a, b) in (0..one.len())
        .rev()
        .flat_map(|a| (0..other.len()).rev().map(move |b| (a, b)))
    {
        longest[a][b] = if one[a] == other[b] {
            longest[a + 1][b + 1] + 1
        } else {
            longest[a + 1][b].max(longest[a][b + 1])
        };
    }
    let (mut a, mut b, mut pairs) = (0, 0, Vec::new());
    while a < one.len() && b < other.len() {
        let (is_pair, skips_one) = (one[a] == other[b], longest[a + 1][b] >= longest[a][b + 1]);
        pairs.extend(is_pair.then_some((a, b)));
        (a, b) = (
            a + usize::from(is_pair || skips_one),
            b + usize::from(is_pair || !skips_one),
        );
    }
    pairs
}
