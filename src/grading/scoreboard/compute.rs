//! Working out a report from runs' results.

use std::collections::BTreeMap;
use std::path::Path;

use super::consistency::Consistency;
use super::{
    Category, EpisodeReport, Estimate, ModelReport, Reasoning, Report, RunReport, Served, Tokens,
    category_of,
};
use crate::base::chat::Spend;
use crate::base::error::InputError;
use crate::base::inference::score_interval;
use crate::base::stats::{Spread, group, mean, means, share, standard_error};
use crate::grading::audit::{Grounding, has_no_steps};
use crate::grading::health::JuryHealth;
use crate::grading::jury::score::{Bounds, Score};
use crate::grading::review::{correction, sample};
use crate::grading::spending::Spending;
use crate::grading::transcript::Trajectory;
use crate::grading::{Results, Scored, suspects};
use crate::questions::CheckKind;
use crate::store::{self, AgentKind, EpisodeId, Outcome, StalePrice, Summary};

impl EpisodeReport {
    /// Reads the episode's turns from the run folder.
    pub fn trajectory(&self) -> Result<Trajectory, InputError> {
        Ok(Trajectory::of(&store::Trajectory::read(&self.journal)?))
    }
}

impl Report {
    /// The results of a run, under its latest grading.
    pub fn read(folder: impl AsRef<Path>) -> Result<Self, InputError> {
        Ok(Self::of(&[Results::open(folder.as_ref(), None)?]))
    }

    pub(crate) fn of(runs: &[Results]) -> Self {
        let mut models = Vec::new();
        for (run, results) in runs.iter().enumerate() {
            for agent in 0..results.run.manifest.agents.len() {
                models.push(model_report(runs, run, agent));
            }
        }
        Self {
            complete: models.iter().all(|model| model.complete),
            stopped: None,
            runs: runs.iter().map(run_report).collect(),
            models,
            suspect_checks: suspects::find(runs),
        }
    }
}

fn run_report(results: &Results) -> RunReport {
    let run = &results.run;
    let grading = results.grading.as_ref();
    let has_agent = |kind| run.manifest.agents.iter().any(|agent| agent.kind == kind);
    let rubrics = grading.map_or(&[][..], |grading| &grading.rubrics);
    let sources = &run.manifest.settings.sources;
    RunReport {
        run: run.name(),
        path: run.path.display().to_string(),
        set: run.set.name.clone(),
        questions: run.set.questions.len(),
        trials: run.manifest.trials,
        fingerprint: run.manifest.fingerprint.clone(),
        grading: grading.map(|grading| grading.name.clone()),
        grading_fingerprint: grading.map(|grading| grading.fingerprint.clone()),
        recorded: has_agent(AgentKind::Recorded),
        imported: has_agent(AgentKind::Imported),
        served: run.manifest.is_served().then(|| Served {
            rollouts: results.episodes.len(),
            questions: group(&results.episodes, |episode| episode.id.question).len(),
        }),
        questions_without_rubric: rubrics.iter().filter(|checks| checks.is_empty()).count(),
        tools_without_source: sources
            .iter()
            .filter(|(_, source)| source.is_none())
            .map(|(tool, _)| tool.clone())
            .collect(),
        tools_without_as_of: run.manifest.server_tool_names(),
        jury: JuryHealth::of(results),
        spending: Spending::of(results),
        stale_prices: stale_prices(results),
        extensions: run.manifest.extensions.clone(),
        origin: run.manifest.origin.clone(),
    }
}

fn stale_prices(results: &Results) -> Vec<StalePrice> {
    let manifest = &results.run.manifest;
    let mut models = Vec::new();
    for (index, agent) in manifest.agents.iter().enumerate() {
        models.push((agent, manifest.joined(index)));
    }
    if let Some(grading) = &results.grading {
        for judge in &grading.judges {
            models.push((judge, grading.created));
        }
    }
    StalePrice::among(models)
}

/// The name of an agent of `runs[run]`, made distinct among `runs`.
fn label(runs: &[Results], run: usize, name: &str) -> String {
    let has_agent = |results: &&Results| {
        let agents = &results.run.manifest.agents;
        agents.iter().any(|agent| agent.name == name)
    };
    let runs_with_agent = || runs.iter().filter(has_agent);
    if runs_with_agent().count() == 1 {
        return name.to_owned();
    }
    let folder = runs[run].run.name();
    let named_alike = runs_with_agent().filter(|other| other.run.name() == folder);
    if named_alike.count() == 1 {
        format!("{name} ({folder})")
    } else {
        format!("{name} (run {})", run + 1)
    }
}

fn model_report(runs: &[Results], run: usize, agent: usize) -> ModelReport {
    let results = &runs[run];
    let name = &results.run.manifest.agents[agent].name;
    let episodes = results.of_agent(agent);
    let summaries = || episodes.iter().map(|episode| &episode.summary);
    let ended = || summaries().filter(|summary| summary.is_final());
    let timings = || summaries().flat_map(|summary| &summary.timings);
    let spend: Spend = summaries().map(|summary| summary.spend).sum();
    let costs: Option<Vec<f64>> = ended().map(|summary| summary.spend.cost_usd()).collect();
    let overall = scores(&episodes);
    let consistency = Consistency::of(&episodes, results.run.manifest.trials);
    let tools = ToolMix::of(&episodes);
    ModelReport {
        model: name.clone(),
        label: label(runs, run, name),
        run,
        complete: episodes.iter().all(|episode| episode.is_complete()),
        partial_credit: overall.partial_credit,
        corrected: correction::of_model(results, agent),
        has_outdated_sample: sample::is_outdated(results, agent),
        all_pass: overall.all_pass,
        pass_at_k: consistency.pass_at_k,
        pass_all_k: consistency.pass_all_k,
        categories: categories(results, &episodes),
        reasoning: reasoning(results, &episodes, overall.all_pass.mean),
        turns: Spread::of(ended().filter_map(known_turns).map(|turns| turns as f64)),
        tool_calls: tools.calls,
        tool_errors: tools.errors,
        tokens: tokens(spend),
        cost_usd: spend.cost_usd(),
        cost_per_episode_usd: costs.and_then(|costs| mean(&costs)),
        judge_cost_usd: results.judging.get(name).and_then(Spend::cost_usd),
        turn_latency_ms: Spread::of(timings().map(|timing| timing.worked_ms())),
        model_latency_ms: Spread::of(timings().map(|timing| timing.model_ms)),
        tool_latency_ms: Spread::of(timings().filter_map(|timing| timing.tools_ms)),
        wait_ms: Spread::of(timings().map(|timing| timing.wait_ms)),
        episode_latency_ms: Spread::of(ended().filter_map(|summary| summary.worked_ms)),
        latency_by_tool_ms: tools.latency_ms,
        retries: summaries().map(|summary| summary.retries).sum(),
        truncations: summaries().map(|summary| summary.truncations).sum(),
        audit: Grounding::of(&episodes),
        episodes: episodes
            .iter()
            .map(|episode| episode_report(results, episode))
            .collect(),
    }
}

/// A model's calls, by the name of the tool.
#[derive(Default)]
struct ToolMix {
    calls: BTreeMap<String, usize>,
    errors: BTreeMap<String, usize>,
    latency_ms: BTreeMap<String, Spread>,
}

impl ToolMix {
    fn of(episodes: &[&Scored]) -> Self {
        let all_calls = episodes.iter().flat_map(|episode| &episode.summary.calls);
        let mut mix = Self::default();
        for (tool, calls) in group(all_calls, |call| call.tool.clone()) {
            mix.calls.insert(tool.clone(), calls.len());
            let errors = calls.iter().filter(|call| call.is_error).count();
            if errors > 0 {
                mix.errors.insert(tool.clone(), errors);
            }
            let latency = Spread::of(calls.iter().filter_map(|call| call.ms));
            mix.latency_ms.insert(tool, latency);
        }
        mix
    }
}

fn categories(results: &Results, episodes: &[&Scored]) -> BTreeMap<String, Category> {
    let graded = episodes
        .iter()
        .copied()
        .filter(|episode| episode.score.is_some());
    group(graded, |episode| {
        category_of(results.run.question(episode.id))
    })
    .into_iter()
    .map(|(category, episodes)| (category, scores(&episodes)))
    .collect()
}

pub fn episode_report(results: &Results, episode: &Scored) -> EpisodeReport {
    let question = results.run.question(episode.id);
    let summary = &episode.summary;
    let (reason, detail) = match summary.outcome.clone() {
        Some(Outcome::Limit { reason, detail }) => (Some(reason), Some(detail)),
        Some(Outcome::Error { message }) => (None, Some(message)),
        Some(Outcome::Answered { .. }) | None => (None, None),
    };
    EpisodeReport {
        question: question.id.clone(),
        trial: episode.id.trial,
        category: question.category.clone(),
        status: episode.status(),
        reason,
        detail,
        partial_credit: episode.partial_credit(),
        all_pass: episode
            .score
            .and_then(|score| score.all_pass.value())
            .map(|passed| passed == 1.0),
        complete: episode.is_complete(),
        failed_dealbreaker: episode
            .checks
            .iter()
            .any(|judged| judged.check.dealbreaker && judged.passed == Some(false)),
        ungraded_checks: episode
            .checks
            .iter()
            .filter(|judged| judged.passed.is_none())
            .count(),
        turns: summary.turns,
        known_turns: known_turns(summary),
        tool_calls: (!has_no_steps(summary)).then_some(summary.calls.len()),
        tokens: tokens(summary.spend),
        cost_usd: summary.spend.cost_usd(),
        latency_ms: summary.worked_ms,
        answer: summary.answer().map(str::to_owned),
        journal: results.run.journal_path(episode.id),
    }
}

fn known_turns(summary: &Summary) -> Option<usize> {
    (!has_no_steps(summary)).then_some(summary.turns)
}

fn tokens(spend: Spend) -> Tokens {
    let usage = spend.usage();
    Tokens {
        input: usage.map(|usage| usage.input),
        output: usage.map(|usage| usage.output),
        cache_read: usage.map(|usage| usage.cache_read),
        reasoning: usage.map(|usage| usage.reasoning),
    }
}

pub(super) fn scores(episodes: &[&Scored]) -> Category {
    Category {
        partial_credit: estimate(episodes, |score| score.partial_credit),
        all_pass: estimate(episodes, |score| score.all_pass),
    }
}

fn estimate(episodes: &[&Scored], measure: fn(Score) -> Bounds) -> Estimate {
    let graded = || {
        episodes
            .iter()
            .filter_map(|episode| Some((episode.id, measure(episode.score?))))
    };
    let scored: Vec<(EpisodeId, f64)> = graded()
        .filter_map(|(id, bounds)| Some((id, bounds.value()?)))
        .collect();
    let questions = means(scored.iter().map(|(id, score)| (id.question, *score)));
    // Where every trial has every question, the two orders differ only in the last digit, and a
    // stored run keeps the one that it had.
    let trials = group(graded(), |(id, _)| id.trial);
    let is_even = trials
        .values()
        .all(|trial| trial.len() * trials.len() == graded().count());
    let first_by = |id: EpisodeId| {
        if is_even {
            id.trial as usize
        } else {
            id.question
        }
    };
    let lowest = mean(&means(
        graded().map(|(id, bounds)| (first_by(id), bounds.low)),
    ));
    let highest = mean(&means(
        graded().map(|(id, bounds)| (first_by(id), bounds.high)),
    ));
    Estimate {
        // A trial that has barely begun must not weigh as much as a whole one.
        mean: if lowest == highest {
            lowest
        } else {
            mean(&questions)
        },
        sem: error_over_trials(&scored),
        ci95: score_interval(&questions),
        lowest,
        highest,
    }
}

/// Over the questions that every trial has scored, so that it measures reruns and not the choice of
/// questions. `None` if those are fewer than half.
fn error_over_trials(scored: &[(EpisodeId, f64)]) -> Option<f64> {
    let trials = group(scored, |(id, _)| id.trial).len();
    let by_question = group(scored, |(id, _)| id.question);
    let in_every_trial: Vec<_> = by_question
        .values()
        .filter(|episodes| episodes.len() == trials)
        .collect();
    if 2 * in_every_trial.len() < by_question.len() {
        return None;
    }
    let scores = in_every_trial.into_iter().flatten();
    standard_error(&means(scores.map(|(id, score)| (id.trial, *score))))
}

/// `None` unless the grading has calculations, which may be declined.
fn reasoning(results: &Results, episodes: &[&Scored], accuracy: Option<f64>) -> Option<Reasoning> {
    let mut checks = results.grading.as_ref()?.rubrics.iter().flatten();
    if !checks.any(|check| check.kind == CheckKind::Calculation) {
        return None;
    }
    let scored: Vec<_> = episodes
        .iter()
        .filter(|episode| episode.partial_credit().is_some())
        .collect();
    let declined = scored.iter().filter(|episode| episode.declined()).count();
    let right = scored
        .iter()
        .filter(|episode| episode.partial_credit() == Some(1.0) && !episode.declined())
        .count();
    Some(Reasoning {
        accuracy,
        abstention_rate: share(declined, scored.len()),
        attempted_accuracy: share(right, scored.len() - declined),
    })
}
