//! Each model's results from run to run, and what changed besides the model: the JSON of
//! `tickmark trend`.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;

use super::Results;
use super::conditions::{QuestionKey, question_keys, rubric};
use super::scoreboard::{Estimate, ModelReport, Report};

#[derive(Debug, Serialize)]
pub struct Trend {
    pub complete: bool,
    /// Oldest first.
    pub runs: Vec<TrendRun>,
}

#[derive(Debug, Serialize)]
pub struct TrendRun {
    pub run: String,
    pub path: String,
    /// When the run was started, or imported.
    pub date: DateTime<Utc>,
    pub set: String,
    pub judges: Vec<String>,
    pub models: Vec<Point>,
}

/// One model in one run.
#[derive(Debug, Serialize)]
pub struct Point {
    pub model: String,
    pub complete: bool,
    pub questions: usize,
    pub partial_credit: Estimate,
    pub all_pass: Estimate,
    pub cost_usd: Option<f64>,
    pub cost_per_episode_usd: Option<f64>,
    /// The mean.
    pub episode_latency_ms: Option<f64>,
    /// Null in the first run.
    pub changes: Option<Changes>,
}

/// What makes a score unlike an earlier one.
#[derive(Debug, Default, Serialize)]
pub struct Changes {
    /// The position in `runs` of the model's last run or, for a new model, of the run before.
    pub since: usize,
    pub questions_added: usize,
    pub questions_removed: usize,
    /// Questions in both runs whose own as-of dates differ.
    pub questions_redated: usize,
    /// Questions in both runs whose checks differ.
    pub rubrics_changed: usize,
    /// The judges, their settings or their prompts.
    pub jury_changed: bool,
}

impl Changes {
    /// A word for each kind of change that there was.
    pub fn kinds(&self) -> Vec<&'static str> {
        let questions = self.questions_added + self.questions_removed + self.questions_redated;
        [
            ("questions", questions > 0),
            ("rubrics", self.rubrics_changed > 0),
            ("jury", self.jury_changed),
        ]
        .into_iter()
        .filter_map(|(kind, has_changed)| has_changed.then_some(kind))
        .collect()
    }
}

impl Trend {
    pub fn of(mut runs: Vec<Results>) -> Self {
        runs.sort_by_key(|results| results.run.manifest.created);
        let report = Report::of(&runs);
        let mut trend = Self {
            complete: report.complete,
            runs: runs.iter().map(TrendRun::without_models).collect(),
        };
        for model in &report.models {
            trend.runs[model.run].models.push(Point {
                model: model.model.clone(),
                complete: model.complete,
                questions: asked(&runs[model.run], &model.model).len(),
                partial_credit: model.partial_credit,
                all_pass: model.all_pass,
                cost_usd: model.cost_usd,
                cost_per_episode_usd: model.cost_per_episode_usd,
                episode_latency_ms: model.episode_latency_ms.mean,
                changes: changes(&runs, model),
            });
        }
        trend
    }

    /// The models' names, in the order in which they first appear.
    pub fn models(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let points = self.runs.iter().flat_map(|run| &run.models);
        points
            .map(|point| point.model.as_str())
            .filter(|name| seen.insert(*name))
            .collect()
    }
}

impl TrendRun {
    fn without_models(results: &Results) -> Self {
        let seats = results.grading.iter().flat_map(|grading| &grading.judges);
        Self {
            run: results.run.name(),
            path: results.run.path.display().to_string(),
            date: results.run.manifest.created,
            set: results.run.set.name.clone(),
            judges: seats.map(|judge| judge.name.clone()).collect(),
            models: Vec::new(),
        }
    }

    pub fn point(&self, model: &str) -> Option<&Point> {
        self.models.iter().find(|point| point.model == model)
    }
}

fn changes(runs: &[Results], model: &ModelReport) -> Option<Changes> {
    let name = &model.model;
    let own_last = runs[..model.run]
        .iter()
        .rposition(|results| agent_named(results, name).is_some());
    let since = own_last.or(model.run.checked_sub(1))?;
    let earlier = &runs[since];
    let later = &runs[model.run];
    let are_graded = earlier.grading.is_some() && later.grading.is_some();
    let mut changes = Changes {
        since,
        jury_changed: jury(earlier) != jury(later),
        ..Changes::default()
    };
    let mut before = asked(earlier, name);
    for (key, index) in asked(later, name) {
        let Some(old_index) = before.remove(&key) else {
            changes.questions_added += 1;
            continue;
        };
        if earlier.run.set.questions[old_index].as_of != later.run.set.questions[index].as_of {
            changes.questions_redated += 1;
        }
        if are_graded && rubric(earlier, old_index) != rubric(later, index) {
            changes.rubrics_changed += 1;
        }
    }
    changes.questions_removed = before.len();
    Some(changes)
}

fn agent_named(results: &Results, name: &str) -> Option<usize> {
    let agents = &results.run.manifest.agents;
    agents.iter().position(|agent| agent.name == name)
}

/// The questions that a model has episodes of, which in an imported run may be fewer than the set's.
/// In a run without that model, those that any model has.
fn asked(results: &Results, model: &str) -> BTreeMap<QuestionKey, usize> {
    let agent = agent_named(results, model);
    let met: BTreeSet<usize> = results
        .episodes
        .iter()
        .filter(|episode| agent.is_none_or(|agent| agent == episode.id.agent))
        .map(|episode| episode.id.question)
        .collect();
    let mut keys = question_keys(results);
    keys.retain(|_, index| met.contains(index));
    keys
}

/// All about a jury that affects verdicts, which the order of its seats does not.
fn jury(results: &Results) -> Vec<String> {
    let mut seats = Vec::new();
    if let Some(grading) = &results.grading {
        for judge in &grading.judges {
            seats.push(json!([judge.name, judge.settings, grading.prompts]).to_string());
        }
    }
    seats.sort();
    seats
}
