//! An episode's trajectory, as the library gives it.

use crate::base::chat::{Reply, ToolResult};
use crate::store;

/// All that was said in one episode.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Trajectory {
    /// The system prompt; empty for none.
    pub system: String,
    /// The question, in the words that the agent was given.
    pub question: String,
    /// Every turn, those dropped after an overflow included.
    pub turns: Vec<Turn>,
}

/// One reply of the agent, and what came of it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Turn {
    /// What the agent said, and the calls that it made.
    pub reply: Reply,
    /// The results of those of its calls that were run, in call order.
    pub results: Vec<ToolResult>,
    /// What the harness then said to the agent, such as a reminder to call a tool.
    pub notices: Vec<String>,
    /// The model's working time. `None` for an imported log without timings.
    pub model_ms: Option<f64>,
    /// The same for the tools, which run side by side.
    pub tools_ms: Option<f64>,
}

impl Trajectory {
    pub(super) fn of(recorded: &store::Trajectory) -> Self {
        let is_timed = !recorded.start.untimed;
        let mut turns = Vec::new();
        for (number, turn) in (1..).zip(&recorded.turns) {
            turns.push(Turn {
                reply: turn.reply.clone(),
                results: turn.results_as_sent(),
                notices: recorded.notices_after(number).map(str::to_owned).collect(),
                model_ms: is_timed.then_some(turn.model.ms),
                tools_ms: is_timed.then(|| turn.tools().ms),
            });
        }
        Self {
            system: recorded.start.system.clone(),
            question: recorded.start.user.clone(),
            turns,
        }
    }
}
