//! Working out a report from runs' results.

use std::path::Path;

use super::{
    Category, EpisodeReport, Estimate, ModelReport, NO_CATEGORY, Reasoning, Report, RunReport,
    Tokens,
};
use crate::base::chat::Spend;
use crate::base::error::InputError;
use crate::base::stats::{Spread, group, interval, mean, means, share, standard_error};
use crate::grading::audit::Grounding;
use crate::grading::health::JuryHealth;
use crate::grading::jury::score::{Bounds, Score};
use crate::grading::transcript::Trajectory;
use crate::grading::{Results, Scored};
use crate::questions::CheckKind;
use crate::store::{self, AgentKind, Outcome};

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
        let agents = runs.iter().enumerate().flat_map(|(run, results)| {
            (0..results.run.manifest.agents.len()).map(move |agent| (run, agent))
        });
        let models: Vec<ModelReport> = agents
            .map(|(run, agent)| model_report(runs, run, agent))
            .collect();
        Self {
            complete: models.iter().all(|model| model.complete),
            stopped: None,
            runs: runs.iter().map(run_report).collect(),
            models,
        }
    }
}

fn run_report(results: &Results) -> RunReport {
    let (run, grading) = (&results.run, results.grading.as_ref());
    RunReport {
        run: run.name(),
        path: run.path.display().to_string(),
        set: run.set.name.clone(),
        questions: run.set.questions.len(),
        trials: run.manifest.trials,
        fingerprint: run.manifest.fingerprint.clone(),
        grading: grading.map(|it| it.name.clone()),
        grading_fingerprint: grading.map(|it| it.fingerprint.clone()),
        recorded: run
            .manifest
            .agents
            .iter()
            .any(|agent| agent.kind == AgentKind::Recorded),
        imported: run
            .manifest
            .agents
            .iter()
            .any(|agent| agent.kind == AgentKind::Imported),
        questions_without_rubric: results
            .grading
            .iter()
            .flat_map(|it| &it.rubrics)
            .filter(|checks| checks.is_empty())
            .count(),
        tools_without_source: run
            .manifest
            .settings
            .sources
            .iter()
            .filter(|(_, source)| source.is_none())
            .map(|(tool, _)| tool.clone())
            .collect(),
        jury: JuryHealth::of(results),
    }
}

/// An agent's name, made distinct among `runs`.
pub fn label(runs: &[Results], run: usize, agent: usize) -> String {
    let (own, name) = (&runs[run].run, &runs[run].run.manifest.agents[agent].name);
    let namesakes: Vec<_> = runs
        .iter()
        .filter(|other| other.run.manifest.agents.iter().any(|it| it.name == *name))
        .collect();
    match namesakes
        .iter()
        .filter(|other| other.run.name() == own.name())
        .count()
    {
        _ if namesakes.len() == 1 => name.clone(),
        1 => format!("{name} ({})", own.name()),
        _ => format!("{name} (run {})", run + 1),
    }
}

fn model_report(runs: &[Results], run: usize, agent: usize) -> ModelReport {
    let results = &runs[run];
    let (name, episodes) = (
        &results.run.manifest.agents[agent].name,
        results.of_agent(agent),
    );
    let summaries = || episodes.iter().map(|episode| &episode.summary);
    let ended = || summaries().filter(|summary| summary.is_final());
    let timings = || summaries().flat_map(|summary| &summary.timings);
    let calls = group(
        summaries().flat_map(|summary| &summary.calls),
        |(tool, ..)| tool.clone(),
    );
    let graded = episodes
        .iter()
        .copied()
        .filter(|episode| episode.score.is_some());
    let categories = group(graded, |episode| {
        results
            .run
            .question(episode.id)
            .category
            .clone()
            .unwrap_or(NO_CATEGORY.into())
    });
    let spend: Spend = summaries().map(|summary| summary.spend).sum();
    let Category {
        partial_credit,
        all_pass,
    } = scores(&episodes);
    ModelReport {
        model: name.clone(),
        label: label(runs, run, agent),
        run,
        complete: episodes.iter().all(|episode| episode.is_complete()),
        partial_credit,
        all_pass,
        categories: categories
            .into_iter()
            .map(|(category, episodes)| (category, scores(&episodes)))
            .collect(),
        reasoning: reasoning(results, &episodes, all_pass.mean),
        turns: Spread::of(ended().map(|summary| summary.turns as f64)),
        tool_calls: calls
            .iter()
            .map(|(tool, calls)| (tool.clone(), calls.len()))
            .collect(),
        tool_errors: calls
            .iter()
            .map(|(tool, calls)| {
                (
                    tool.clone(),
                    calls.iter().filter(|(.., failed)| *failed).count(),
                )
            })
            .filter(|(_, count)| *count > 0)
            .collect(),
        tokens: tokens(spend),
        cost_usd: spend.cost_usd(),
        cost_per_episode_usd: ended()
            .map(|summary| summary.spend.cost_usd())
            .collect::<Option<Vec<_>>>()
            .and_then(|costs| mean(&costs)),
        judge_cost_usd: results.judging.get(name).and_then(Spend::cost_usd),
        turn_latency_ms: Spread::of(
            timings().map(|(model, tools, _)| model + tools.unwrap_or(0.0)),
        ),
        model_latency_ms: Spread::of(timings().map(|(model, ..)| *model)),
        tool_latency_ms: Spread::of(timings().filter_map(|(_, tools, _)| *tools)),
        wait_ms: Spread::of(timings().map(|(.., wait)| *wait)),
        episode_latency_ms: Spread::of(ended().filter_map(|summary| summary.worked_ms)),
        latency_by_tool_ms: calls
            .iter()
            .map(|(tool, calls)| {
                (
                    tool.clone(),
                    Spread::of(calls.iter().filter_map(|(_, ms, _)| *ms)),
                )
            })
            .collect(),
        retries: summaries().map(|summary| summary.retries).sum(),
        truncations: summaries().map(|summary| summary.truncations).sum(),
        audit: Grounding::of(&episodes),
        episodes: episodes
            .iter()
            .map(|episode| episode_report(results, episode))
            .collect(),
    }
}

pub fn episode_report(results: &Results, episode: &Scored) -> EpisodeReport {
    let (question, summary) = (results.run.question(episode.id), &episode.summary);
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
        tool_calls: summary.calls.len(),
        tokens: tokens(summary.spend),
        cost_usd: summary.spend.cost_usd(),
        latency_ms: summary.worked_ms,
        answer: summary.answer().map(str::to_owned),
        journal: results.run.journal_path(episode.id),
    }
}

fn tokens(spend: Spend) -> Tokens {
    let usage = spend.usage();
    Tokens {
        input: usage.map(|it| it.input),
        output: usage.map(|it| it.output),
        cache_read: usage.map(|it| it.cache_read),
        reasoning: usage.map(|it| it.reasoning),
    }
}

fn scores(episodes: &[&Scored]) -> Category {
    let estimate = |pick: fn(Score) -> Bounds| {
        let bounds = || {
            episodes
                .iter()
                .filter_map(|episode| Some((episode.id, pick(episode.score?))))
        };
        let by_trial = |value: fn(Bounds) -> Option<f64>| {
            means(bounds().filter_map(|(id, bounds)| Some((id.trial, value(bounds)?))))
        };
        let (trials, questions) = (
            by_trial(Bounds::value),
            means(bounds().filter_map(|(id, bounds)| Some((id.question, bounds.value()?)))),
        );
        Estimate {
            mean: mean(&trials),
            sem: standard_error(&trials),
            ci95: interval(&questions).map(|ends| ends.map(|end| end.clamp(0.0, 1.0))),
            lowest: mean(&by_trial(|bounds| Some(bounds.low))),
            highest: mean(&by_trial(|bounds| Some(bounds.high))),
        }
    };
    Category {
        partial_credit: estimate(|score| score.partial_credit),
        all_pass: estimate(|score| score.all_pass),
    }
}

fn reasoning(results: &Results, episodes: &[&Scored], accuracy: Option<f64>) -> Option<Reasoning> {
    results
        .grading
        .as_ref()?
        .rubrics
        .iter()
        .flatten()
        .find(|check| check.kind == CheckKind::Calculation)?;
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
