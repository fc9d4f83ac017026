//! A FinBen run's scores: for programs as JSON, and for people as tables.

use serde::Serialize;
use serde_json::{Value, json};

use super::datasets::{ALL, Dataset};
use super::item::Item;
use super::neural::Neural;
use super::scoring::{Answered, Score, Scoring, score};
use crate::base::error::InputError;
use crate::base::stats::{group, mean, standard_error};
use crate::grading::{Results, Scored};

const INCOMPLETE_NOTE: &str = "The result is incomplete: rows without a reply are left out.";
const REFERENCE_NOTE: &str =
    "Scored as the reference code does, faults included. Use it only to compare with the paper.";

#[derive(Serialize)]
pub struct Scores {
    pub scoring: Scoring,
    pub results: Vec<DatasetScore>,
    pub notes: Vec<String>,
}

/// One model on one dataset. The metrics, the interval and the counts of replies are means over
/// trials.
#[derive(Serialize)]
pub struct DatasetScore {
    pub dataset: &'static str,
    pub model: String,
    pub complete: bool,
    #[serde(flatten)]
    pub score: Score,
    /// Of the leading metric, over trials.
    pub sem: Option<f64>,
    /// Replies that reached the limit on output tokens.
    pub cut_off: usize,
}

impl Scores {
    pub fn of_run(
        results: &Results,
        scoring: Scoring,
        neural: &mut Neural,
    ) -> Result<Self, InputError> {
        let questions = &results.run.set.questions;
        let items: Vec<Item> = questions.iter().map(Item::of).collect::<Result<_, _>>()?;
        let mut scores = Vec::new();
        for dataset in ALL.iter() {
            let episodes = results
                .episodes
                .iter()
                .filter(|episode| items[episode.id.question].dataset == dataset.name);
            for (agent, episodes) in group(episodes, |episode| episode.id.agent) {
                let finished = episodes
                    .iter()
                    .copied()
                    .filter(|episode| episode.summary.is_final());
                let mut trials = Vec::new();
                for trial in group(finished, |episode| episode.id.trial).values() {
                    trials.push(neural.add_to(score_trial(dataset, scoring, &items, trial))?);
                }
                let model = &results.run.manifest.agents[agent].name;
                let complete = episodes.iter().all(|episode| episode.summary.is_final());
                let cut_off = episodes.iter().map(|episode| episode.summary.cut_off).sum();
                scores.push(DatasetScore::over_trials(
                    dataset, model, &trials, complete, cut_off,
                ));
            }
        }
        Ok(Self::new(scoring, scores, neural))
    }

    pub fn new(scoring: Scoring, results: Vec<DatasetScore>, neural: &Neural) -> Self {
        let mut notes = Vec::new();
        if results.iter().any(|result| !result.complete) {
            notes.push(INCOMPLETE_NOTE.to_owned());
        }
        if scoring == Scoring::Reference {
            notes.push(REFERENCE_NOTE.to_owned());
        }
        for dataset in ALL.iter() {
            if let Some(note) = &dataset.note
                && results.iter().any(|result| result.dataset == dataset.name)
            {
                notes.push(format!("{}: {note}", dataset.title));
            }
        }
        notes.extend(neural.notes());
        Self {
            scoring,
            results,
            notes,
        }
    }

    /// For scores that have just one result: its fields, then the scoring and the notes.
    pub fn flat_json(&self) -> Value {
        let mut fields = json!(self.results[0]);
        fields["scoring"] = json!(self.scoring);
        fields["notes"] = json!(self.notes);
        fields
    }
}

fn score_trial(dataset: &Dataset, scoring: Scoring, items: &[Item], episodes: &[&Scored]) -> Score {
    let mut rows = Vec::new();
    let mut replies = Vec::new();
    for episode in episodes {
        let item = &items[episode.id.question];
        rows.extend(&item.rows);
        if let Some(answer) = episode.summary.answer() {
            replies.extend(item.replies(answer));
        }
        // A row that the model had no reply for, as after an overflow, counts as an empty reply.
        replies.resize(rows.len(), String::new());
    }
    let answered: Vec<Answered> = rows
        .into_iter()
        .zip(&replies)
        .map(|(row, reply)| Answered { row, reply })
        .collect();
    score(dataset, scoring, &answered)
}

impl DatasetScore {
    pub fn over_trials(
        dataset: &'static Dataset,
        model: &str,
        trials: &[Score],
        complete: bool,
        cut_off: usize,
    ) -> Self {
        let values = |metric: &str| -> Vec<f64> {
            trials
                .iter()
                .filter_map(|trial| *trial.metrics.get(metric)?)
                .collect()
        };
        let per_trial = |total: usize| total.div_ceil(trials.len().max(1));
        let mut score = trials.first().cloned().unwrap_or_default();
        for (metric, value) in &mut score.metrics {
            *value = mean(&values(metric));
        }
        score.ci95 = mean_interval(trials);
        score.unparsed = per_trial(trials.iter().map(|trial| trial.unparsed).sum());
        Self {
            dataset: &dataset.name,
            model: model.to_owned(),
            complete,
            sem: standard_error(&values(score.lead)),
            score,
            cut_off: per_trial(cut_off),
        }
    }
}

fn mean_interval(trials: &[Score]) -> Option<[f64; 2]> {
    let intervals = || trials.iter().filter_map(|trial| trial.ci95);
    let lows: Vec<f64> = intervals().map(|[low, _]| low).collect();
    let highs: Vec<f64> = intervals().map(|[_, high]| high).collect();
    Some([mean(&lows)?, mean(&highs)?])
}
