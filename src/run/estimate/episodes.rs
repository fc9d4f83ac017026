//! What an agent's episodes will take, from recorded ones.

use std::collections::BTreeMap;

use super::{Part, Role, cost_of, unpriced_note, words};
use crate::base::config::Price;
use crate::base::error::InputError;
use crate::base::inference::projection::{Range, project};
use crate::base::stats::mean;
use crate::grading::{Results, Scored};
use crate::store::{Agent, EventKind, Manifest};

/// The recorded episodes that stand for an agent's.
pub struct Basis<'a> {
    results: &'a Results,
    episodes: Vec<&'a Scored>,
    /// They are the agent's own, so what they cost is what it pays.
    is_own: bool,
}

/// An agent's part of an estimate.
pub struct Played {
    pub part: Part,
    /// If its episodes ran one after another.
    seconds: Option<Range>,
    longest_seconds: f64,
}

impl<'a> Basis<'a> {
    /// An agent's episodes so far; `None` if none has ended.
    pub fn own(agent: usize, results: &'a Results) -> Option<Self> {
        let mut episodes = results.of_agent(agent);
        let cost = |episode: &Scored| episode.summary.spend.known_cost;
        let ended = episodes.iter().filter(|episode| episode.summary.is_final());
        let usual = mean(&Vec::from_iter(ended.map(|episode| cost(episode))))?;
        // Cheap episodes end first, so a dear one that was stopped counts at what it has cost.
        episodes.retain(|episode| episode.summary.is_final() || cost(episode) > usual);
        Some(Self {
            results,
            episodes,
            is_own: true,
        })
    }

    /// The ended episodes of those agents of `like` that are most like `agent` of `manifest`.
    pub fn closest(
        agent: &Agent,
        manifest: &Manifest,
        like: &'a Results,
        notes: &mut Vec<String>,
    ) -> Self {
        let earlier = &like.run.manifest;
        let conditions = manifest.conditions_of(agent);
        let likeness = |other: &Agent| {
            let is_same_model = other.model() == agent.model();
            let is_set_alike =
                other.settings == agent.settings && earlier.conditions_of(other) == conditions;
            let is_namesake = other.name == agent.name;
            (
                is_same_model,
                is_same_model && is_set_alike,
                is_same_model && is_namesake,
            )
        };
        let by_agent: Vec<_> = earlier.agents.iter().map(likeness).collect();
        let mut episodes = Vec::from_iter(like.episodes.iter().filter(|it| it.summary.is_final()));
        let best = episodes.iter().map(|it| by_agent[it.id.agent]).max();
        episodes.retain(|episode| Some(by_agent[episode.id.agent]) == best);
        let name = &agent.name;
        notes.extend(match best {
            Some((false, ..)) => Some(format!(
                "{name} is estimated from other models' tokens. The range does not allow for it \
                 using more or fewer."
            )),
            Some((true, false, _)) => Some(format!(
                "{name} is estimated from its model's tokens under other conditions. The range \
                 does not allow for the change."
            )),
            _ => None,
        });
        Self {
            results: like,
            episodes,
            is_own: false,
        }
    }

    /// For so many `wanted` episodes of each question, by its words.
    pub fn project(
        &self,
        agent: &Agent,
        wanted: &BTreeMap<String, f64>,
        notes: &mut Vec<String>,
    ) -> Result<Played, InputError> {
        let mut costs = BTreeMap::<_, Vec<f64>>::new();
        let mut times = BTreeMap::<_, Vec<f64>>::new();
        for episode in &self.episodes {
            let question = words(self.results.run.question(episode.id));
            if let Some(cost) = self.cost(episode, agent)? {
                costs.entry(question.clone()).or_default().push(cost);
            }
            if let Some(ms) = episode.summary.worked_ms {
                times.entry(question).or_default().push(ms / 1e3);
            }
        }
        notes.extend(self.note(agent, !costs.is_empty()));
        Ok(Played {
            part: Part {
                name: agent.name.clone(),
                role: Role::Agent,
                count: wanted.values().sum::<f64>() as usize,
                based_on: costs.values().map(Vec::len).sum(),
                cost_usd: project(&costs, wanted),
            },
            seconds: project(&times, wanted),
            longest_seconds: times.values().flatten().copied().fold(0.0, f64::max),
        })
    }

    fn note(&self, agent: &Agent, has_costs: bool) -> Option<String> {
        let name = &agent.name;
        match (has_costs, agent.price) {
            _ if self.episodes.is_empty() => Some(format!(
                "No episode of {name} has ended, so what one costs is unknown."
            )),
            (false, None) => Some(unpriced_note(agent)),
            (false, Some(_)) => Some(format!(
                "The cost of {name} is unknown, because the episodes did not record their tokens \
                 or its service tier has no price."
            )),
            (true, None) if !self.is_own => Some(format!(
                "{name} has no price, so its estimate is from the costs that were recorded then."
            )),
            _ => None,
        }
    }

    /// What the episode would cost `agent`.
    fn cost(&self, episode: &Scored, agent: &Agent) -> Result<Option<f64>, InputError> {
        let spend = episode.summary.spend;
        let is_same_model = self.results.run.agent(episode.id).model() == agent.model();
        let recorded = spend.cost_usd().filter(|_| is_same_model);
        match (agent.price, spend.usage()) {
            _ if self.is_own && recorded.is_some() => Ok(recorded),
            (Some(price), Some(_)) if price.long.is_some() => {
                self.cost_by_request(episode, agent, price)
            }
            (Some(_), Some(usage)) => Ok(cost_of(usage, agent)),
            _ => Ok(recorded),
        }
    }

    /// Where long requests have higher rates, an episode's total cannot be priced.
    fn cost_by_request(
        &self,
        episode: &Scored,
        agent: &Agent,
        price: Price,
    ) -> Result<Option<f64>, InputError> {
        let at_usual_rates = Agent {
            price: Some(Price {
                long: None,
                ..price
            }),
            ..agent.clone()
        };
        let mut is_outside = false;
        let mut costs = Vec::new();
        for event in self.results.run.events(episode.id)? {
            match event.kind {
                EventKind::Start(start) => is_outside = start.outside,
                EventKind::Reply { parent, reply, .. } if parent.is_some() || !is_outside => {
                    costs.push(reply.usage.and_then(|usage| cost_of(usage, agent)));
                }
                // A sum of requests, whose lengths are unknown.
                EventKind::Spent { usage, .. } => {
                    costs.push(usage.and_then(|usage| cost_of(usage, &at_usual_rates)));
                }
                _ => {}
            }
        }
        Ok(costs.into_iter().sum())
    }
}

/// The seconds from the first episode's start to the last one's end.
pub fn elapsed(agents: &[Played], parallelism: usize) -> Option<Range> {
    let work: Option<Range> = agents.iter().map(|agent| agent.seconds).sum();
    let episodes: usize = agents.iter().map(|agent| agent.part.count).sum();
    let at_once = parallelism.min(episodes).max(1) as f64;
    let mut elapsed = work?.map(|seconds| seconds / at_once);
    // At worst, the longest episode starts last and runs alone.
    let longest = agents.iter().map(|agent| agent.longest_seconds);
    elapsed.high += longest.fold(0.0, f64::max) * (1.0 - 1.0 / at_once);
    Some(elapsed)
}
