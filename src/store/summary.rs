//! What reports need from an episode, kept beside the journals so that a large run opens quickly.

use serde::{Deserialize, Serialize};

use super::events::Outcome;
use super::trajectory::{Trajectory, Turn};
use crate::base::chat::{Spend, Stop};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// `None` while it is pending.
    pub outcome: Option<Outcome>,
    pub spend: Spend,
    pub turns: usize,
    /// One for each turn; empty where they were not measured.
    pub timings: Vec<TurnTiming>,
    pub calls: Vec<CallSummary>,
    /// The agent's working time, where it was measured.
    pub worked_ms: Option<f64>,
    /// Replies that reached the limit on output tokens.
    pub cut_off: usize,
    pub retries: usize,
    pub truncations: usize,
    /// Requests to the model, its tools' included, that were given up before their reply came.
    #[serde(default)]
    pub abandoned_requests: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredTiming", into = "StoredTiming")]
pub struct TurnTiming {
    pub model_ms: f64,
    /// `None` for a turn without calls.
    pub tools_ms: Option<f64>,
    pub wait_ms: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredCall", into = "StoredCall")]
pub struct CallSummary {
    pub tool: String,
    /// `None` where it was not measured.
    pub ms: Option<f64>,
    pub is_error: bool,
}

impl TurnTiming {
    fn of(turn: &Turn) -> Self {
        let tools = turn.tools();
        let has_results = turn.results().next().is_some();
        Self {
            model_ms: turn.model.ms,
            tools_ms: has_results.then_some(tools.ms),
            wait_ms: turn.model.wait_ms + tools.wait_ms,
        }
    }

    /// The model's work and the tools' together.
    pub fn worked_ms(&self) -> f64 {
        self.model_ms + self.tools_ms.unwrap_or(0.0)
    }
}

impl Summary {
    pub fn of(trajectory: &Trajectory) -> Self {
        let is_timed = !trajectory.start.untimed;
        let timings = if is_timed {
            trajectory.turns.iter().map(TurnTiming::of).collect()
        } else {
            Vec::new()
        };
        let calls = trajectory.results().map(|(call, result)| CallSummary {
            tool: call.name.clone(),
            ms: is_timed.then_some(result.ms),
            is_error: result.is_error,
        });
        Self {
            outcome: trajectory.outcome.clone(),
            spend: trajectory.spend,
            turns: trajectory.turns.len(),
            timings,
            calls: calls.collect(),
            worked_ms: (is_timed && trajectory.attempt > 0).then(|| trajectory.worked_ms()),
            cut_off: trajectory
                .turns
                .iter()
                .filter(|turn| turn.reply.stop == Stop::CutOff)
                .count(),
            retries: trajectory.retries.len(),
            truncations: trajectory.cuts.len(),
            abandoned_requests: trajectory.requests.abandoned(),
        }
    }

    pub fn is_final(&self) -> bool {
        self.outcome.as_ref().is_some_and(Outcome::is_final)
    }

    pub fn answer(&self) -> Option<&str> {
        self.outcome.as_ref()?.answer()
    }
}

// A run has many turns and calls, so each is stored as an array, without its fields' names.
type StoredTiming = (f64, Option<f64>, f64);
type StoredCall = (String, Option<f64>, bool);

impl From<StoredTiming> for TurnTiming {
    fn from((model_ms, tools_ms, wait_ms): StoredTiming) -> Self {
        Self {
            model_ms,
            tools_ms,
            wait_ms,
        }
    }
}

impl From<TurnTiming> for StoredTiming {
    fn from(timing: TurnTiming) -> Self {
        (timing.model_ms, timing.tools_ms, timing.wait_ms)
    }
}

impl From<StoredCall> for CallSummary {
    fn from((tool, ms, is_error): StoredCall) -> Self {
        Self { tool, ms, is_error }
    }
}

impl From<CallSummary> for StoredCall {
    fn from(call: CallSummary) -> Self {
        (call.tool, call.ms, call.is_error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timings_and_calls_are_stored_as_arrays() {
        let stored = "[1.5,null,2.5]";
        let timing = TurnTiming {
            model_ms: 1.5,
            tools_ms: None,
            wait_ms: 2.5,
        };
        assert_eq!(serde_json::to_string(&timing).unwrap(), stored);
        assert_eq!(serde_json::from_str::<TurnTiming>(stored).unwrap(), timing);

        let stored = r#"["calculator",0.5,true]"#;
        let call = CallSummary {
            tool: "calculator".into(),
            ms: Some(0.5),
            is_error: true,
        };
        assert_eq!(serde_json::to_string(&call).unwrap(), stored);
        assert_eq!(serde_json::from_str::<CallSummary>(stored).unwrap(), call);
    }
}
