//! Publishers' scores that are a mean, over questions, of what the jury's verdicts give each answer.

use serde::Serialize;
use serde_json::json;

use super::benchmark::OwnScores;
use super::tables::{ScoreTable, ScoreTables};
use crate::base::inference::score_interval;
use crate::base::stats::{mean, means};
use crate::base::text::{counted, or_dash};
use crate::grading::{Judged, Results, Status};
use crate::questions::Check;

pub struct Metric {
    /// Its name in JSON.
    pub key: &'static str,
    pub title: &'static str,
    /// An answer's value, at most 1, from its rubric and verdicts. An episode that ended without an
    /// answer has no verdicts. `None` while a check that matters is ungraded.
    pub value: fn(&[Check], &[Judged]) -> Option<f64>,
    /// The lowest value that a rubric allows. A mean below 0 is reported as 0.
    pub least: fn(&[Check]) -> f64,
}

#[derive(Serialize)]
struct Measured {
    mean: Option<f64>,
    ci95: Option<[f64; 2]>,
    /// Episodes that the mean leaves out.
    unscored: usize,
}

impl Metric {
    fn measure(&self, results: &Results, agent: usize) -> Measured {
        let mut values = Vec::new();
        let mut least = 0.0_f64;
        let mut unscored = 0;
        for episode in results.of_agent(agent) {
            let question = episode.id.question;
            let grading = results.grading.as_ref();
            let rubric = grading.map_or(&[][..], |grading| &grading.rubrics[question]);
            if rubric.is_empty() {
                continue;
            }
            least = least.min((self.least)(rubric));
            let has_ended = matches!(episode.status(), Status::Answered | Status::Limit);
            match (self.value)(rubric, &episode.checks).filter(|_| has_ended) {
                Some(value) => values.push((question, value)),
                None => unscored += 1,
            }
        }
        let by_question = means(values);
        // The interval is for scores from 0 to 1.
        let width = 1.0 - least;
        let scaled = Vec::from_iter(by_question.iter().map(|value| (value - least) / width));
        let unscaled = |end: f64| at_least_zero(least + end * width);
        Measured {
            mean: mean(&by_question).map(at_least_zero),
            ci95: score_interval(&scaled).map(|ends| ends.map(unscaled)),
            unscored,
        }
    }
}

/// Unlike `max`, it never gives -0, which an empty sum is.
fn at_least_zero(value: f64) -> f64 {
    if value > 0.0 { value } else { 0.0 }
}

impl Measured {
    /// The mean and its interval.
    fn cells(&self) -> [String; 2] {
        let percent = |share: f64| format!("{:.1}%", share * 100.0);
        let range = |[low, high]: [f64; 2]| format!("{:.1}–{}", low * 100.0, percent(high));
        [or_dash(self.mean, percent), or_dash(self.ci95, range)]
    }
}

/// Each agent's scores in `metrics`, under the benchmark's `title`.
pub fn scores(results: &Results, title: &str, metrics: &[Metric]) -> OwnScores {
    let mut table = ScoreTable {
        title: format!("{title}, scored as its publisher does"),
        header: vec!["Model".to_owned()],
        rows: Vec::new(),
    };
    for metric in metrics {
        table
            .header
            .extend([metric.title, "95% interval"].map(str::to_owned));
    }
    let mut models = Vec::new();
    let mut notes = Vec::new();
    for (index, agent) in results.run.manifest.agents.iter().enumerate() {
        let mut model = json!({"model": agent.name});
        let mut row = vec![agent.name.clone()];
        for metric in metrics {
            let measured = metric.measure(results, index);
            if measured.unscored > 0 {
                notes.push(format!(
                    "{}: {} is incomplete, with {} unscored.",
                    agent.name,
                    metric.title,
                    counted(measured.unscored, "episode")
                ));
            }
            row.extend(measured.cells());
            model[metric.key] = json!(measured);
        }
        models.push(model);
        table.rows.push(row);
    }
    OwnScores {
        json: json!({"models": models}),
        tables: ScoreTables {
            tables: vec![table],
            curves: Vec::new(),
            notes,
        },
    }
}
