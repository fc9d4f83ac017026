//! A FinBen run's scores: for programs as JSON, and for people as tables.

use serde::Serialize;

use super::datasets::{ALL, Dataset};
use super::item::Item;
use super::neural::Neural;
use super::scoring::{Score, Scoring, score};
use crate::base::error::InputError;
use crate::base::stats::{group, mean, standard_error};
use crate::grading::{Results, Scored};

#[derive(Serialize)]
pub struct Scores {
    pub scoring: Scoring,
    pub results: Vec<DatasetScore>,
    pub notes: Vec<String>,
}

/// One model on one dataset. The metrics, the interval and the counts of replies are means over trials.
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
        let items: Vec<Item> = results
            .run
            .set
            .questions
            .iter()
            .map(Item::of)
            .collect::<Result<_, _>>()?;
        let place = |episode: &Scored| {
            ALL.iter()
                .position(|dataset| dataset.name == items[episode.id.question].dataset)
        };
        let mut scores = Vec::new();
        for ((dataset, agent), episodes) in group(&results.episodes, |episode| {
            (place(episode), episode.id.agent)
        }) {
            let Some(dataset) = dataset.map(|index| &ALL[index]) else {
                continue;
            };
            let mut trials = Vec::new();
            for episodes in group(
                episodes.iter().filter(|episode| episode.summary.is_final()),
                |episode| episode.id.trial,
            )
            .into_values()
            {
                // A row that the model had no reply for, as after an overflow, counts as an empty reply.
                let replies = episodes.iter().flat_map(|episode| {
                    let item = &items[episode.id.question];
                    item.rows.iter().zip(
                        episode
                            .summary
                            .answer()
                            .map(|answer| item.replies(answer))
                            .into_iter()
                            .flatten()
                            .chain(std::iter::repeat(String::new())),
                    )
                });
                let replies: Vec<_> = replies.collect();
                trials.push(
                    neural.add_to(score(
                        dataset,
                        scoring,
                        &replies
                            .iter()
                            .map(|(row, reply)| (*row, reply.as_str()))
                            .collect::<Vec<_>>(),
                    ))?,
                );
            }
            let (complete, cut_off) = (
                episodes.iter().all(|episode| episode.summary.is_final()),
                episodes.iter().map(|episode| episode.summary.cut_off).sum(),
            );
            scores.push(DatasetScore::over_trials(
                dataset,
                &results.run.manifest.agents[agent].name,
                &trials,
                complete,
                cut_off,
            ));
        }
        Ok(Self::new(scoring, scores, neural))
    }

    pub fn new(scoring: Scoring, results: Vec<DatasetScore>, neural: &Neural) -> Self {
        let own = ALL
            .iter()
            .filter(|dataset| results.iter().any(|it| it.dataset == dataset.name))
            .filter_map(|it| Some(format!("{}: {}", it.title, it.note.as_ref()?)));
        let quirks = (scoring == Scoring::Reference).then(|| {
            "Scored as the reference code does, faults included. Use it only to compare with the paper.".to_owned()
        });
        let incomplete = results
            .iter()
            .any(|it| !it.complete)
            .then(|| "The result is incomplete: rows without a reply are left out.".to_owned());
        Self {
            scoring,
            notes: incomplete
                .into_iter()
                .chain(quirks)
                .chain(own)
                .chain(neural.notes())
                .collect(),
            results,
        }
    }
}

impl DatasetScore {
    pub fn over_trials(
        dataset: &'static Dataset,
        model: &str,
        trials: &[Score],
        complete: bool,
        cut_off: usize,
    ) -> Self {
        let first = trials.first().cloned().unwrap_or_default();
        let values = |name: &str| {
            trials
                .iter()
                .filter_map(|trial| *trial.metrics.get(name)?)
                .collect::<Vec<_>>()
        };
        let end = |side: usize| {
            mean(
                &trials
                    .iter()
                    .filter_map(|trial| Some(trial.ci95?[side]))
                    .collect::<Vec<_>>(),
            )
        };
        let each = |total: usize| total.div_ceil(trials.len().max(1));
        let score = Score {
            metrics: first
                .metrics
                .keys()
                .map(|name| (name.clone(), mean(&values(name))))
                .collect(),
            ci95: end(0).zip(end(1)).map(Into::into),
            unparsed: each(trials.iter().map(|trial| trial.unparsed).sum()),
            ..first
        };
        Self {
            dataset: &dataset.name,
            model: model.to_owned(),
            complete,
            sem: standard_error(&values(score.lead)),
            score,
            cut_off: each(cut_off),
        }
    }
}
