//! What work will cost before it is done: a new run, the rest of a run, or a grading.

mod episodes;
mod extension;
mod votes;

use std::collections::BTreeMap;

use serde::Serialize;

use super::plan::Plan;
use crate::agent::model::expected_cost;
use crate::base::chat::{Spend, Usage};
use crate::base::error::{InputError, bad_input};
use crate::base::inference::projection::Range;
use crate::base::stats::mean;
use crate::base::text::squeeze;
use crate::grading::jury::Jury;
use crate::grading::{Results, Scored};
use crate::questions::Question;
use crate::store::{Agent, NewGrading};
use episodes::{Basis, Played};
use votes::Ballots;

/// A figure is null where that of any part is unknown.
#[derive(Serialize)]
pub struct CostEstimate {
    pub cost_usd: Option<Range>,
    /// For the episodes, at the run's parallelism and without waits for rate limits.
    pub time_seconds: Option<Range>,
    pub parts: Vec<Part>,
    /// What the estimate had to assume, and why a part is unknown.
    pub notes: Vec<String>,
}

/// One agent's episodes, or one judge's votes.
#[derive(Serialize)]
pub struct Part {
    pub name: String,
    pub role: Role,
    /// The episodes or votes that are to be paid for.
    pub count: usize,
    /// The recorded ones from which it is worked out.
    pub based_on: usize,
    pub cost_usd: Option<Range>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Agent,
    Judge,
}

/// A run that has stopped short.
#[derive(Serialize)]
pub struct Projection {
    /// Of the whole run.
    pub cost_usd: Option<Range>,
    /// What counts against its `--max-cost` so far.
    pub spent_usd: f64,
    pub remaining: CostEstimate,
}

impl CostEstimate {
    fn new(parts: Vec<Part>, time_seconds: Option<Range>, notes: Vec<String>) -> Self {
        Self {
            cost_usd: parts.iter().map(|part| part.cost_usd).sum(),
            time_seconds,
            parts,
            notes,
        }
    }

    /// Of a new run, from what the run `like` used, at the plan's prices.
    pub fn of_plan(plan: &Plan, like: &Results) -> Result<Self, InputError> {
        if !like.episodes.iter().any(|it| it.summary.is_final()) {
            bad_input!(
                "--like: no episode of {} has ended, so there is nothing to estimate from. Resume \
                 it, or use --pilot",
                like.run.path.display()
            );
        }
        let manifest = &plan.manifest;
        let questions = &plan.set.questions;
        let mut wanted = BTreeMap::new();
        for question in questions {
            *wanted.entry(words(question)).or_default() += f64::from(manifest.trials);
        }
        let mut notes = Vec::new();
        let mut played = Vec::new();
        for agent in &manifest.agents {
            let basis = Basis::closest(agent, manifest, like, &mut notes);
            played.push(basis.project(agent, &wanted, &mut notes)?);
        }
        let time = episodes::elapsed(&played, manifest.operation.parallelism);
        let mut parts: Vec<Part> = played.into_iter().map(|played| played.part).collect();
        if let Some(grading) = &plan.grading {
            let mut ballots = Ballots::new(&grading.judges, &grading.prompts, like);
            let episodes = manifest.trials as usize * manifest.agents.len();
            for (question, rubric) in questions.iter().zip(&grading.rubrics) {
                ballots.add_unplayed(question, rubric, episodes);
            }
            parts.extend(ballots.project(&mut notes)?);
        }
        Ok(Self::new(parts, time, notes))
    }

    /// Of a further grading of a run. The verdicts that `jury` has in its cache are free.
    pub fn of_grading(
        results: &Results,
        grading: &NewGrading,
        jury: Option<&Jury>,
    ) -> Result<Self, InputError> {
        let mut ballots = Ballots::new(&grading.judges, &grading.prompts, results);
        for episode in &results.episodes {
            let question = results.run.question(episode.id);
            if let Some(answer) = episode.summary.answer() {
                for check in &grading.rubrics[episode.id.question] {
                    let seats = 0..grading.judges.len();
                    ballots.add_answered(question, answer, check, seats, jury);
                }
            }
        }
        let mut notes = Vec::new();
        let parts = ballots.project(&mut notes)?;
        Ok(Self::new(parts, None, notes))
    }
}

impl Projection {
    /// From the episodes and votes that the run has so far.
    pub fn of(results: &Results) -> Result<Self, InputError> {
        let manifest = &results.run.manifest;
        let mut notes = Vec::new();
        let mut played = Vec::new();
        for index in 0..manifest.agents.len() {
            played.extend(rest_of_agent(results, index, &mut notes)?);
        }
        let time = episodes::elapsed(&played, manifest.operation.parallelism);
        let mut parts: Vec<Part> = played.into_iter().map(|played| played.part).collect();
        parts.extend(missing_votes(results, &mut notes)?);

        let of_agents = results.episodes.iter().map(|episode| episode.summary.spend);
        let spent: Spend = of_agents.chain(results.judging.values().copied()).sum();
        let remaining = CostEstimate::new(parts, time, notes);
        let whole = spent.cost_usd().zip(remaining.cost_usd);
        Ok(Self {
            cost_usd: whole.map(|(spent, rest)| rest.map(|rest| spent + rest)),
            spent_usd: spent.known_cost,
            remaining,
        })
    }
}

fn is_to_be_played(results: &Results, episode: &Scored) -> bool {
    !episode.summary.is_final() && results.run.agent(episode.id).kind.is_playable()
}

/// `None` for an agent with nothing left to play.
fn rest_of_agent(
    results: &Results,
    index: usize,
    notes: &mut Vec<String>,
) -> Result<Option<Played>, InputError> {
    let mut unfinished = results.of_agent(index);
    unfinished.retain(|episode| is_to_be_played(results, episode));
    if unfinished.is_empty() {
        return Ok(None);
    }
    let mut wanted = BTreeMap::new();
    for episode in &unfinished {
        let question = results.run.question(episode.id);
        *wanted.entry(words(question)).or_default() += 1.0;
    }
    let manifest = &results.run.manifest;
    let agent = &manifest.agents[index];
    let basis = Basis::own(index, results)
        .unwrap_or_else(|| Basis::closest(agent, manifest, results, notes));
    let mut played = basis.project(agent, &wanted, notes)?;
    let mut paid = Vec::from_iter(unfinished.iter().map(|it| it.summary.spend.known_cost));
    paid.retain(|cost| *cost > 0.0);
    let unbegun = unfinished.len() - paid.len();
    if let Some(cost) = &mut played.part.cost_usd {
        *cost = cost.map(|whole| (whole - paid.iter().sum::<f64>()).max(0.0));
    } else if let Some(each) = mean(&paid).filter(|_| unbegun > 0) {
        notes.push(format!(
            "Going by the episodes that it has begun, {} needs at least ${:.2} more.",
            agent.name,
            each * unbegun as f64
        ));
    }
    Ok(Some(played))
}

fn missing_votes(results: &Results, notes: &mut Vec<String>) -> Result<Vec<Part>, InputError> {
    let Some(grading) = &results.grading else {
        return Ok(Vec::new());
    };
    let mut ballots = Ballots::new(&grading.judges, &grading.prompts, results);
    for episode in &results.episodes {
        let question = results.run.question(episode.id);
        if let Some(answer) = episode.summary.answer() {
            for judged in &episode.checks {
                let seats = judged.seats_to_ask();
                ballots.add_answered(question, answer, &judged.check, seats, None);
            }
        } else if is_to_be_played(results, episode) {
            ballots.add_unplayed(question, &grading.rubrics[episode.id.question], 1);
        }
    }
    let mut parts = ballots.project(notes)?;
    parts.retain(|part| part.count > 0);
    Ok(parts)
}

/// Questions are matched between runs by their words, since ids may be mere positions.
fn words(question: &Question) -> String {
    squeeze(&question.question)
}

/// What `agent` would pay for `usage`, taken as one request.
fn cost_of(usage: Usage, agent: &Agent) -> Option<f64> {
    expected_cost(usage, agent.price, &agent.settings)
}

fn unpriced_note(agent: &Agent) -> String {
    format!(
        "The price of {} is unknown. Give it under [prices] in tickmark.toml.",
        agent.model()
    )
}
