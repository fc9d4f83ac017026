//! What reports need from an episode, kept beside the journals so that a large run opens quickly.

use serde::{Deserialize, Serialize};

use super::events::Outcome;
use super::trajectory::Trajectory;
use crate::base::chat::{Spend, Stop};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// `None` while it is pending.
    pub outcome: Option<Outcome>,
    pub spend: Spend,
    pub turns: usize,
    /// For each turn: the model's work, the tools' work (null without calls), and waiting. Empty where not measured.
    pub timings: Vec<(f64, Option<f64>, f64)>,
    /// For each call: the tool, its work (null where not measured), and whether it failed.
    pub calls: Vec<(String, Option<f64>, bool)>,
    /// The agent's working time, where it was measured.
    pub worked_ms: Option<f64>,
    /// Replies that reached the limit on output tokens.
    pub cut_off: usize,
    pub retries: usize,
    pub truncations: usize,
}

impl Summary {
    pub fn of(trajectory: &Trajectory) -> Self {
        let timed = !trajectory.start.untimed;
        let timings = trajectory.turns.iter().filter(|_| timed).map(|turn| {
            let tools = turn.tools();
            (
                turn.model.ms,
                turn.results().next().map(|_| tools.ms),
                turn.model.wait_ms + tools.wait_ms,
            )
        });
        Self {
            outcome: trajectory.outcome.clone(),
            spend: trajectory.spend,
            turns: trajectory.turns.len(),
            timings: timings.collect(),
            calls: trajectory
                .results()
                .map(|(call, result)| {
                    (
                        call.name.clone(),
                        timed.then_some(result.ms),
                        result.is_error,
                    )
                })
                .collect(),
            worked_ms: (timed && trajectory.attempt > 0).then(|| trajectory.worked_ms()),
            cut_off: trajectory
                .turns
                .iter()
                .filter(|turn| turn.reply.stop == Stop::CutOff)
                .count(),
            retries: trajectory.retries.len(),
            truncations: trajectory.cuts.len(),
        }
    }

    pub fn is_final(&self) -> bool {
        self.outcome.as_ref().is_some_and(Outcome::is_final)
    }

    pub fn answer(&self) -> Option<&str> {
        self.outcome.as_ref()?.answer()
    }
}
