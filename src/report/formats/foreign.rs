//! An episode that happened elsewhere, and how it is written into a journal.

use std::collections::BTreeMap;

use crate::base::chat::{Reply, Spend, Usage};
use crate::base::error::Fault;
use crate::base::meter::Timing;
use crate::questions::Question;
use crate::store::{CallResult, EventKind, Journal, Outcome, Start};

/// A higher trial number is taken for a mistake.
pub const MAX_TRIAL: u32 = 1000;
/// Dollars that are left over only because sums are rounded.
const ROUNDING_ERROR: f64 = 1e-12;
/// Stands for the name of a tool in a call to which the model gave none.
const UNNAMED_TOOL: &str = "(unnamed)";

#[derive(Default)]
pub struct Foreign {
    /// Its file, and row if it has one, for messages.
    pub origin: String,
    pub model: String,
    /// The program that drove the model, where the log names it.
    pub harness: String,
    /// Its id or its words may be empty.
    pub question: Question,
    /// Its id is its question's position in the set.
    pub is_numbered: bool,
    /// It is a row of a table of answers, and not a log.
    pub is_row: bool,
    pub trial: Option<u32>,
    pub system: String,
    pub turns: Vec<ForeignTurn>,
    pub total: Total,
    pub outcome: Option<Outcome>,
    /// Its harness stopped before it had written the whole log.
    pub is_cut_off: bool,
    /// Other attempts at the same episode.
    pub failed_attempts: Vec<Foreign>,
}

/// What a whole episode used, where that is stated apart from its turns.
#[derive(Clone, Copy, Default)]
pub struct Total {
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
}

#[derive(Default)]
pub struct ForeignTurn {
    pub reply: Reply,
    pub timing: Option<Timing>,
    /// By the call's position in the reply.
    pub results: BTreeMap<usize, ForeignResult>,
    /// What the user said next.
    pub notices: Vec<String>,
}

pub struct ForeignResult {
    pub result: CallResult,
    /// The model replies that the tool asked for.
    pub asks: Vec<Reply>,
}

impl Foreign {
    /// Whether there are turns, and each says what it used.
    pub fn has_usage_by_turn(&self) -> bool {
        !self.turns.is_empty() && self.turns.iter().all(|turn| turn.reply.usage.is_some())
    }

    /// Whether it came to an answer or a limit, and so has a score.
    pub fn is_final(&self) -> bool {
        self.outcome.as_ref().is_some_and(Outcome::is_final)
    }

    pub(super) fn record(mut self, journal: &Journal, start: Start) -> Result<(), Fault> {
        let failed_attempts = std::mem::take(&mut self.failed_attempts);
        let outcome = self.outcome.take();
        self.record_steps(journal, start)?;
        for attempt in failed_attempts {
            attempt.record_as_failure(journal)?;
        }
        if let Some(outcome) = outcome {
            journal.note(EventKind::End(outcome))?;
        }
        Ok(())
    }

    /// Adds why this attempt failed, and what it used, to the journal of the one that stands.
    fn record_as_failure(self, journal: &Journal) -> Result<(), Fault> {
        let cause = match &self.outcome {
            Some(Outcome::Error { message }) => message.as_str(),
            _ => "it did not end",
        };
        let retry = EventKind::Retry {
            parent: None,
            message: format!("another attempt at this episode failed: {cause}"),
            pause_ms: 0.0,
        };
        journal.record(1, retry)?;
        let own = Journal::scratch()?;
        self.record_steps(&own, Start::default())?;
        let spend = own.state().spend;
        journal.note(EventKind::Spent {
            usage: Some(spend.known_usage),
            cost_usd: Some(spend.known_cost),
        })?;
        if spend.cost_usd().is_none() {
            journal.note(EventKind::Spent {
                usage: spend.usage().map(|_| Usage::default()),
                cost_usd: None,
            })?;
        }
        Ok(())
    }

    fn record_steps(mut self, journal: &Journal, start: Start) -> Result<(), Fault> {
        // A request that was refused used no tokens, and its log gives no price for that.
        if self.turns.is_empty() && self.total.usage == Some(Usage::default()) {
            self.total.cost_usd.get_or_insert(0.0);
        }
        // Where a turn does not say what it used, the stated total stands for all of them.
        let by_total = !self.has_usage_by_turn();
        let untimed = self.turns.is_empty() || self.turns.iter().any(|turn| turn.timing.is_none());
        let is_priced = self.turns.iter().all(|turn| turn.reply.cost_usd.is_some());
        if !is_priced && self.total.cost_usd.is_some() {
            self.zero_reply_costs();
        }
        journal.note(EventKind::Start(Start {
            system: self.system,
            outside: by_total,
            untimed,
            ..start
        }))?;
        for (number, turn) in (1..).zip(self.turns) {
            turn.record(journal, number)?;
        }
        let recorded = journal.state().spend;
        let Total { usage, cost_usd } = self.total.beyond(recorded);
        if by_total {
            journal.note(EventKind::Spent { usage, cost_usd })?;
        } else if usage.unwrap_or_default() != Usage::default() || cost_usd.unwrap_or(0.0) > 0.0 {
            journal.note(EventKind::Spent {
                usage: Some(usage.unwrap_or_default()),
                cost_usd: Some(cost_usd.unwrap_or(0.0)),
            })?;
        }
        Ok(())
    }

    /// Leaves the whole cost to the stated total.
    fn zero_reply_costs(&mut self) {
        for turn in &mut self.turns {
            turn.reply.cost_usd = Some(0.0);
            for reply in turn.results.values_mut().flat_map(|call| &mut call.asks) {
                reply.cost_usd = Some(0.0);
            }
        }
    }
}

impl Total {
    /// The part that the `recorded` turns do not account for.
    fn beyond(self, recorded: Spend) -> Self {
        let counted = recorded.known_usage;
        let usage = self.usage.map(|total| Usage {
            input: total.input.saturating_sub(counted.input),
            output: total.output.saturating_sub(counted.output),
            cache_read: total.cache_read.saturating_sub(counted.cache_read),
            ..Usage::default()
        });
        let cost_usd = self.cost_usd.map(|total| {
            let rest = total - recorded.known_cost;
            if rest > ROUNDING_ERROR { rest } else { 0.0 }
        });
        Self { usage, cost_usd }
    }
}

impl ForeignTurn {
    fn record(mut self, journal: &Journal, number: u32) -> Result<(), Fault> {
        for call in &mut self.reply.calls {
            if call.name.trim().is_empty() {
                UNNAMED_TOOL.clone_into(&mut call.name);
            }
        }
        let record = |event| journal.record(number, event);
        let Timing { ms, wait_ms } = self.timing.unwrap_or_default();
        let calls = self.reply.calls.clone();
        record(EventKind::Reply {
            parent: None,
            reply: self.reply,
            ms,
            wait_ms,
        })?;
        for (call, ForeignResult { result, asks }) in self.results {
            let name = calls[call].name.clone();
            record(EventKind::ToolCall { call, name })?;
            for reply in asks {
                record(EventKind::Request {
                    parent: Some(call),
                    digest: String::new(),
                    prompt: None,
                })?;
                record(EventKind::Reply {
                    parent: Some(call),
                    reply,
                    ms: 0.0,
                    wait_ms: 0.0,
                })?;
            }
            record(EventKind::ToolResult { call, result })?;
        }
        for text in self.notices {
            record(EventKind::Notice { text })?;
        }
        Ok(())
    }
}
