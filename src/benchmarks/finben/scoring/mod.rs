//! From replies to metrics, in two ways: soundly, or as FinBen's reference code does with its
//! quirks.

mod align;
mod answers;
mod choices;
mod marking;
mod metrics;
mod run_on;
mod spans;
mod summaries;
mod tally;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::datasets::{Dataset, Scorer};
use super::rows::Row;
use crate::base::stats::{mean, percentile};
use crate::base::text::without_thinking;
pub use marking::mark;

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
        tokens: Vec<TokenLabels>,
        is_read: bool,
    },
    Match {
        is_right: bool,
        predicted: Option<String>,
    },
    Summary {
        gold: String,
        predicted: String,
        /// ROUGE-1, ROUGE-2 and ROUGE-L.
        rouge: [f64; 3],
        is_read: bool,
    },
}

pub struct TokenLabels {
    gold: String,
    predicted: Option<String>,
}

/// A gold summary and the predicted one. A run keeps neural scores under the fingerprint of these.
pub type SummaryPair = (String, String);

pub type Metrics = BTreeMap<String, Option<f64>>;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Score {
    pub n: usize,
    pub metrics: Metrics,
    /// The metric to look at first, and its 95% bootstrap interval over independent rows.
    pub lead: &'static str,
    pub ci95: Option<[f64; 2]>,
    /// Replies that a person could not read as an answer. The reference turns some of them into
    /// labels.
    pub unparsed: usize,
    /// The metrics of always giving the commonest label, or the mean value.
    pub baseline: Option<Metrics>,
    /// For the neural metrics.
    #[serde(skip)]
    pub summaries: Vec<SummaryPair>,
}

impl Reading {
    fn of(dataset: &Dataset, scoring: Scoring, row: &Row, reply: &str) -> Self {
        let reply = if scoring == Scoring::Sound {
            without_thinking(reply)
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

    fn summary_pair(&self) -> Option<SummaryPair> {
        match self {
            Self::Summary {
                gold, predicted, ..
            } => Some((gold.clone(), predicted.clone())),
            _ => None,
        }
    }

    fn is_read(&self) -> bool {
        match self {
            Self::Label { predicted, .. } | Self::Match { predicted, .. } => predicted.is_some(),
            Self::Value { predicted, .. } => predicted.is_some(),
            Self::Items { is_read, .. } | Self::Summary { is_read, .. } => *is_read,
        }
    }
}

/// A row with a model's reply to it.
pub struct Answered<'a> {
    pub row: &'a Row,
    pub reply: &'a str,
}

impl Answered<'_> {
    fn scored_text(&self, dataset: &Dataset, scoring: Scoring) -> &str {
        match scoring {
            Scoring::Sound => self.own_part(dataset),
            Scoring::Reference => self.reply,
        }
    }

    /// The reply without any made-up example that it runs on into.
    fn own_part(&self, dataset: &Dataset) -> &str {
        let is_answer = |text: &str| Reading::of(dataset, Scoring::Sound, self.row, text).is_read();
        run_on::own_part(&self.row.query, without_thinking(self.reply), is_answer)
    }
}

pub fn score(dataset: &Dataset, scoring: Scoring, replies: &[Answered]) -> Score {
    let texts = Vec::from_iter(replies.iter().map(|it| it.scored_text(dataset, scoring)));
    let read = |scoring| -> Vec<Reading> {
        replies
            .iter()
            .zip(&texts)
            .map(|(answered, text)| Reading::of(dataset, scoring, answered.row, text))
            .collect()
    };
    let measure = |readings: &[&Reading]| metrics::of(dataset.scorer, scoring, readings);
    let readings = read(scoring);
    let lead = lead(dataset);
    let unparsed = match scoring {
        Scoring::Sound => count_unread(&readings),
        Scoring::Reference => count_unread(&read(Scoring::Sound)),
    };
    Score {
        n: replies.len(),
        metrics: measure(&Vec::from_iter(&readings)),
        lead,
        ci95: bootstrap(replies, &readings, |sample| measure(sample)[lead]),
        unparsed,
        baseline: baseline(&readings).map(|guesses| measure(&Vec::from_iter(&guesses))),
        summaries: readings.iter().filter_map(Reading::summary_pair).collect(),
    }
}

fn count_unread<'a>(readings: impl IntoIterator<Item = &'a Reading>) -> usize {
    readings
        .into_iter()
        .filter(|reading| !reading.is_read())
        .count()
}

/// The 95% interval of `statistic`, from resampling whole clusters of rows.
fn bootstrap(
    replies: &[Answered],
    readings: &[Reading],
    statistic: impl Fn(&[&Reading]) -> Option<f64>,
) -> Option<[f64; 2]> {
    let mut clusters = BTreeMap::<&str, Vec<&Reading>>::new();
    for (answered, reading) in replies.iter().zip(readings) {
        clusters
            .entry(answered.row.cluster())
            .or_default()
            .push(reading);
    }
    let clusters: Vec<Vec<&Reading>> = clusters.into_values().collect();
    if clusters.len() < 2 {
        return None;
    }
    let mut random = fastrand::Rng::with_seed(0);
    let mut values = Vec::new();
    for _ in 0..RESAMPLES {
        let mut sample = Vec::new();
        for _ in 0..clusters.len() {
            sample.extend_from_slice(&clusters[random.usize(..clusters.len())]);
        }
        values.extend(statistic(&sample));
    }
    values.sort_by(f64::total_cmp);
    Some([percentile(&values, 0.025)?, percentile(&values, 0.975)?])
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
    let commonest = commonest_labels(readings);
    let average = mean_gold_value(readings);
    let guess = |reading: &Reading| match reading {
        Reading::Label { gold, group, .. } => Some(Reading::Label {
            gold: gold.clone(),
            predicted: Some(commonest[group.as_str()].to_owned()),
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
                .map(|token| TokenLabels {
                    gold: token.gold.clone(),
                    predicted: Some(spans::OUTSIDE.into()),
                })
                .collect(),
            is_read: true,
        }),
        _ => None,
    };
    let guesses: Vec<Reading> = readings.iter().filter_map(guess).collect();
    (!guesses.is_empty()).then_some(guesses)
}

/// Each group's commonest gold label. A tie goes to the last in alphabetical order.
fn commonest_labels(readings: &[Reading]) -> BTreeMap<&str, &str> {
    let mut counts = BTreeMap::<&str, BTreeMap<&str, usize>>::new();
    for reading in readings {
        if let Reading::Label { gold, group, .. } = reading {
            *counts.entry(group).or_default().entry(gold).or_default() += 1;
        }
    }
    let mut commonest = BTreeMap::new();
    for (group, labels) in counts {
        if let Some((label, _)) = labels.into_iter().max_by_key(|(_, count)| *count) {
            commonest.insert(group, label);
        }
    }
    commonest
}

/// Over the rows whose replies were read.
fn mean_gold_value(readings: &[Reading]) -> Option<f64> {
    let mut values = Vec::new();
    for reading in readings {
        if let Reading::Value { gold, predicted } = reading
            && predicted.is_some()
        {
            values.push(*gold);
        }
    }
    mean(&values)
}
