//! An episode that happened elsewhere, and how it is written into a journal.

use std::collections::BTreeMap;

use crate::base::chat::{Reply, Spend, Usage};
use crate::base::error::Fault;
use crate::base::meter::Timing;
use crate::questions::Question;
use crate::store::{CallResult, EventKind, Journal, Outcome, Start};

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
    pub trial: Option<u32>,
    pub system: String,
    pub turns: Vec<ForeignTurn>,
    /// What the whole episode used, where that is stated apart from its turns.
    pub total: (Option<Usage>, Option<f64>),
    pub outcome: Option<Outcome>,
}

#[derive(Default)]
pub struct ForeignTurn {
    pub reply: Reply,
    pub timing: Option<Timing>,
    /// By call: its result, and the model replies that it asked for.
    pub results: BTreeMap<usize, (CallResult, Vec<Reply>)>,
    /// What the user said next.
    pub notices: Vec<String>,
}

impl Foreign {
    pub(super) fn record(self, journal: &Journal, start: Start) -> Result<(), Fault> {
        // Where a turn does not say what it used, the stated total stands for all of them.
        let by_total =
            self.turns.is_empty() || self.turns.iter().any(|turn| turn.reply.usage.is_none());
        let untimed = self.turns.is_empty() || self.turns.iter().any(|turn| turn.timing.is_none());
        journal.note(EventKind::Start(Start {
            system: self.system,
            outside: by_total,
            untimed,
            ..start
        }))?;
        let is_priced = self.turns.iter().all(|turn| turn.reply.cost_usd.is_some());
        let priced = |reply: Reply| Reply {
            cost_usd: if is_priced || self.total.1.is_none() {
                reply.cost_usd
            } else {
                Some(0.0)
            },
            ..reply
        };
        for (number, turn) in (1..).zip(self.turns) {
            let (Timing { ms, wait_ms }, calls) =
                (turn.timing.unwrap_or_default(), turn.reply.calls.clone());
            journal.record(
                number,
                EventKind::Reply {
                    parent: None,
                    reply: priced(turn.reply),
                    ms,
                    wait_ms,
                },
            )?;
            for (call, (result, asks)) in turn.results {
                journal.record(
                    number,
                    EventKind::ToolCall {
                        call,
                        name: calls[call].name.clone(),
                    },
                )?;
                for reply in asks {
                    journal.record(
                        number,
                        EventKind::Request {
                            parent: Some(call),
                            digest: String::new(),
                            prompt: None,
                        },
                    )?;
                    journal.record(
                        number,
                        EventKind::Reply {
                            parent: Some(call),
                            reply: priced(reply),
                            ms: 0.0,
                            wait_ms: 0.0,
                        },
                    )?;
                }
                journal.record(number, EventKind::ToolResult { call, result })?;
            }
            turn.notices
                .into_iter()
                .try_for_each(|text| journal.record(number, EventKind::Notice { text }))?;
        }
        let Spend {
            known_usage: counted,
            known_cost,
            ..
        } = journal.read(|state| state.spend);
        let rest = |total: Usage| Usage {
            input: total.input.saturating_sub(counted.input),
            output: total.output.saturating_sub(counted.output),
            cache_read: total.cache_read.saturating_sub(counted.cache_read),
            ..Usage::default()
        };
        let (usage, cost_usd) = (
            self.total.0.map(rest),
            self.total.1.map(|total| {
                Some(total - known_cost)
                    .filter(|rest| *rest > 1e-12)
                    .unwrap_or(0.0)
            }),
        );
        if by_total {
            journal.note(EventKind::Spent { usage, cost_usd })?;
        } else if usage.is_some_and(|it| it != Usage::default())
            || cost_usd.is_some_and(|it| it > 0.0)
        {
            journal.note(EventKind::Spent {
                usage: usage.or(Some(Usage::default())),
                cost_usd: cost_usd.or(Some(0.0)),
            })?;
        }
        self.outcome
            .map_or(Ok(()), |outcome| journal.note(EventKind::End(outcome)))
    }
}
