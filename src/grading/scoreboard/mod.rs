//! Each model's scores, tool mix, spending and latency: the JSON of `tickmark report`.

mod compute;
mod consistency;
pub mod slices;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::Status;
use super::audit::Grounding;
use super::health::JuryHealth;
use super::review::correction::Corrected;
use super::spending::Spending;
use super::suspects::Suspect;
use crate::base::stats::Spread;
use crate::questions::Question;
use crate::store::{Extension, Limit, Origin, StalePrice};
pub use compute::episode_report;

/// The category under which a question is reported.
pub(super) fn category_of(question: &Question) -> String {
    question
        .category
        .as_deref()
        .unwrap_or("Uncategorised")
        .to_owned()
}

/// The results of one run or several.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether every episode has ended and, where there is a rubric, has its scores.
    pub complete: bool,
    /// Why the run stopped with work left, such as a spent budget or a bad key. Only the evaluation
    /// that stopped knows it, so a report that is [read](Self::read) later has `None`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    pub(crate) runs: Vec<RunReport>,
    /// One for each model of each run.
    pub models: Vec<ModelReport>,
    pub(crate) suspect_checks: Vec<Suspect>,
}

#[derive(Debug, Clone, Serialize)]
pub struct RunReport {
    pub run: String,
    pub path: String,
    pub set: String,
    pub questions: usize,
    pub trials: u32,
    pub fingerprint: String,
    pub grading: Option<String>,
    pub grading_fingerprint: Option<String>,
    /// Its replies and votes came from recordings.
    pub recorded: bool,
    /// Its episodes came from other logs, which hold no documents.
    pub imported: bool,
    /// Where its episodes are the rollouts of `tickmark serve`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served: Option<Served>,
    pub questions_without_rubric: usize,
    pub tools_without_source: Vec<String>,
    /// Those of MCP servers, on which the as-of date cannot be enforced.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools_without_as_of: Vec<String>,
    pub jury: Option<JuryHealth>,
    pub spending: Spending,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stale_prices: Vec<StalePrice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extensions: Vec<Extension>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Served {
    pub rollouts: usize,
    /// Those that have any.
    pub questions: usize,
}

/// One model's results in one run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ModelReport {
    /// The name that the model was run under.
    pub model: String,
    /// The model's name, with its run's where several runs have it.
    pub(crate) label: String,
    /// Its position in `runs`.
    pub(crate) run: usize,
    /// Whether each of its episodes has ended and, where there is a rubric, has its scores.
    pub complete: bool,
    /// The share of a rubric that was passed, by weight; 0 where a dealbreaker failed.
    pub partial_credit: Estimate,
    /// Partial Credit corrected for the jury's error, where people have labelled a random sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrected: Option<Corrected>,
    /// It has labels, but every sample was drawn from other episodes than it has now.
    #[serde(skip)]
    pub(crate) has_outdated_sample: bool,
    /// The share of episodes that passed every check.
    pub all_pass: Estimate,
    /// For k from 1 to the number of trials, the chance that at least one of k trials of a question
    /// passes every check. `None` where fewer than half of the scored questions have k scored trials.
    pub pass_at_k: Vec<Option<f64>>,
    /// Likewise, the chance that all k trials pass every check.
    pub pass_all_k: Vec<Option<f64>>,
    pub(crate) categories: BTreeMap<String, Category>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reasoning: Option<Reasoning>,
    pub(crate) turns: Spread,
    /// How often each tool was called, by its name.
    pub tool_calls: BTreeMap<String, usize>,
    /// How many of those calls failed, for each tool that had a failure.
    pub tool_errors: BTreeMap<String, usize>,
    pub(crate) tokens: Tokens,
    /// The agent's, its tools' model calls included. `None` if any reply's is unknown.
    pub cost_usd: Option<f64>,
    pub(crate) cost_per_episode_usd: Option<f64>,
    pub(crate) judge_cost_usd: Option<f64>,
    pub(crate) turn_latency_ms: Spread,
    pub(crate) model_latency_ms: Spread,
    pub(crate) tool_latency_ms: Spread,
    pub(crate) wait_ms: Spread,
    pub(crate) episode_latency_ms: Spread,
    pub(crate) latency_by_tool_ms: BTreeMap<String, Spread>,
    pub(crate) retries: usize,
    pub(crate) truncations: usize,
    pub(crate) audit: Grounding,
    /// By trial, and then in the order of the questions.
    pub episodes: Vec<EpisodeReport>,
}

/// A score from 0 to 1: the mean over questions, with each question's trials averaged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// Over the episodes that are scored; `None` if there are none.
    pub mean: Option<f64>,
    /// Its standard error over trials.
    pub sem: Option<f64>,
    /// Its 95% interval over questions, which says what other questions of the kind might give.
    pub ci95: Option<[f64; 2]>,
    /// The lowest that it can become once every episode is scored.
    pub lowest: Option<f64>,
    /// The highest that it can become once every episode is scored.
    pub highest: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Category {
    pub partial_credit: Estimate,
    pub all_pass: Estimate,
}

/// Financial Reasoning counts declining as correct, so its accuracy never stands alone.
#[derive(Debug, Clone, Serialize)]
pub struct Reasoning {
    pub accuracy: Option<f64>,
    pub abstention_rate: Option<f64>,
    pub attempted_accuracy: Option<f64>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Tokens {
    pub input: Option<u64>,
    pub output: Option<u64>,
    pub cache_read: Option<u64>,
    pub reasoning: Option<u64>,
}

/// One model on one question in one trial.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EpisodeReport {
    /// The question's id.
    pub question: String,
    /// From 1.
    pub trial: u32,
    /// The question's category, where it has one.
    pub category: Option<String>,
    /// How it ended, or that it has not.
    pub status: Status,
    pub(crate) reason: Option<Limit>,
    /// What ended an episode that has no answer.
    pub detail: Option<String>,
    /// From 0 to 1. `None` without a rubric, or while ungraded checks could still change it.
    pub partial_credit: Option<f64>,
    /// Whether every check passed. `None` without a rubric, or while that is undecided.
    pub all_pass: Option<bool>,
    pub(crate) complete: bool,
    pub(crate) failed_dealbreaker: bool,
    pub(crate) ungraded_checks: usize,
    /// How many of the agent's replies are on record.
    #[serde(skip)]
    pub turns: usize,
    /// How many replies the agent gave. `None` where none were recorded, as for an answer that was
    /// graded from a file.
    #[serde(rename = "turns")]
    pub known_turns: Option<usize>,
    pub(crate) tool_calls: Option<usize>,
    pub(crate) tokens: Tokens,
    /// The agent's, its tools' model calls included. `None` if any reply's is unknown.
    pub cost_usd: Option<f64>,
    pub(crate) latency_ms: Option<f64>,
    /// The final answer, where the episode has one.
    #[serde(skip)]
    pub answer: Option<String>,
    #[serde(skip)]
    journal: PathBuf,
}
