//! An episode's state: a pure fold over its events.

use std::collections::BTreeMap;
use std::path::Path;

use super::events::{CallResult, Event, EventKind, Outcome, Start, Stored, Supplied};
use super::requests::Requests;
use crate::base::chat::{Message, Reply, Spend, ToolCall, ToolResult};
use crate::base::error::InputError;
use crate::base::meter::Timing;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trajectory {
    pub start: Start,
    pub turns: Vec<Turn>,
    /// What was said to the model, each after so many turns.
    pub notices: Vec<(usize, String)>,
    pub cuts: Vec<Cut>,
    /// The failed attempts, each with its turn.
    pub retries: Vec<(u32, String)>,
    /// Tools' model calls included.
    pub spend: Spend,
    /// What the turns that a fork kept had used. Another run paid for it, so it is no part of `spend`.
    pub kept_spend: Spend,
    pub requests: Requests,
    /// An outside agent has said what it used.
    reported: bool,
    pub outcome: Option<Outcome>,
    pub supplied: Vec<Supplied>,
    /// That of the latest event; 0 before the first.
    pub attempt: u32,
    /// How many have been applied.
    pub events: u64,
}

/// One reply of the agent, and the calls that it made.
#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub reply: Reply,
    pub model: Timing,
    /// One for each of the reply's calls.
    pub calls: Vec<Call>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Call {
    /// `None` while it runs, and for ever if it came after a submission.
    pub result: Option<CallResult>,
    pub asks: Vec<Ask>,
}

/// A request that a tool made to the model.
#[derive(Debug, Clone, PartialEq)]
pub struct Ask {
    pub digest: String,
    pub prompt: Option<String>,
    pub reply: Option<(Reply, Timing)>,
}

/// An overflow of the context, after which the first `dropped` turns are no longer sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Cut {
    /// How many turns there were at the time.
    pub after: usize,
    pub dropped: usize,
    pub notice: String,
}

/// All that a model is sent for a turn.
pub struct Conversation {
    pub system: String,
    pub messages: Vec<Message>,
    /// How many of the messages were there at the last cut.
    pub before_cut: usize,
}

impl Turn {
    /// The results as the model is given them.
    pub fn results_as_sent(&self) -> Vec<ToolResult> {
        self.results()
            .map(|(call, result)| ToolResult {
                id: call.id.clone(),
                name: call.name.clone(),
                text: result.text.clone(),
                is_error: result.is_error,
            })
            .collect()
    }

    pub fn results(&self) -> impl Iterator<Item = (&ToolCall, &CallResult)> {
        self.reply
            .calls
            .iter()
            .zip(&self.calls)
            .filter_map(|(call, state)| Some((call, state.result.as_ref()?)))
    }

    /// Calls run side by side, so the tools take as long as their longest chain.
    pub fn tools(&self) -> Timing {
        let longest = |of: fn(&CallResult) -> f64| {
            self.results()
                .map(|(_, result)| of(result))
                .fold(0.0, f64::max)
        };
        let ms = longest(|result| result.after_ms + result.ms);
        Timing {
            ms,
            wait_ms: longest(|result| result.after_ms + result.ms + result.wait_ms) - ms,
        }
    }

    pub fn answer(&self) -> Option<&str> {
        self.results()
            .find_map(|(_, result)| result.answer.as_deref())
    }
}

impl Trajectory {
    /// The state of the episode whose journal is at `path`, which need not exist yet.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        super::lines::read::<Event>(path).map(Self::fold)
    }

    pub fn fold(events: impl IntoIterator<Item = Event>) -> Self {
        let mut trajectory = Self::default();
        for event in events {
            trajectory.apply(event);
        }
        trajectory
    }

    pub fn apply(&mut self, event: Event) {
        self.attempt = event.attempt;
        self.events = event.seq + 1;
        let turn = event.turn;
        self.requests.apply(turn, &event.kind);
        match event.kind {
            EventKind::Start(start) => {
                self.start = start;
                self.outcome = None;
            }
            EventKind::Resume => self.outcome = None,
            EventKind::Restart => self.turns.clear(),
            EventKind::Fork => self.kept_spend += std::mem::take(&mut self.spend),
            EventKind::Request {
                parent: Some(call),
                digest,
                prompt,
            } => {
                if let Some(call) = self.call_mut(turn, call) {
                    call.asks.push(Ask {
                        digest,
                        prompt,
                        reply: None,
                    });
                }
            }
            EventKind::Request { parent: None, .. } | EventKind::ToolCall { .. } => {}
            EventKind::Retry { message, .. } => self.retries.push((turn, message)),
            EventKind::Reply {
                parent,
                reply,
                ms,
                wait_ms,
            } => self.add_reply(turn, parent, reply, Timing { ms, wait_ms }),
            EventKind::ToolResult { call, result } => {
                if let Some(call) = self.call_mut(turn, call) {
                    call.result = Some(result);
                }
            }
            EventKind::Notice { text } => self.notices.push((self.turns.len(), text)),
            EventKind::Truncate { dropped, notice } => self.cuts.push(Cut {
                after: self.turns.len(),
                dropped,
                notice,
            }),
            EventKind::Spent { usage, cost_usd } => {
                self.spend += Spend::of(usage, cost_usd);
                self.reported = true;
            }
            EventKind::End(outcome) => self.end(outcome),
            EventKind::Documents { documents } => self.supplied = documents,
        }
    }

    fn end(&mut self, outcome: Outcome) {
        // An outside agent that never said what it used has an unknown cost, not none.
        if self.start.outside && !self.reported && outcome.is_final() {
            self.spend += Spend::of(None, None);
        }
        self.outcome = Some(outcome);
    }

    fn add_reply(&mut self, turn: u32, parent: Option<usize>, reply: Reply, timing: Timing) {
        if parent.is_some() || !self.start.outside {
            self.spend += reply.spend();
        }
        match parent {
            None => self.turns.push(Turn {
                calls: vec![Call::default(); reply.calls.len()],
                reply,
                model: timing,
            }),
            Some(call) => {
                if let Some(ask) = self
                    .call_mut(turn, call)
                    .and_then(|call| call.asks.last_mut())
                {
                    ask.reply = Some((reply, timing));
                }
            }
        }
    }

    fn call_mut(&mut self, turn: u32, call: usize) -> Option<&mut Call> {
        self.turns
            .get_mut((turn as usize).checked_sub(1)?)?
            .calls
            .get_mut(call)
    }

    pub fn turn(&self, turn: u32) -> Option<&Turn> {
        self.turns.get((turn as usize).checked_sub(1)?)
    }

    /// The answer that the latest turn submitted, whether or not the end is on record.
    pub fn submitted(&self) -> Option<&str> {
        self.turns.last()?.answer()
    }

    /// The time that counts against the agent's limit: the sum of recorded work.
    pub fn worked_ms(&self) -> f64 {
        self.turns
            .iter()
            .map(|turn| turn.model.ms + turn.tools().ms)
            .sum()
    }

    pub fn results(&self) -> impl Iterator<Item = (&ToolCall, &CallResult)> {
        self.turns.iter().flat_map(Turn::results)
    }

    /// The documents as call `call` of turn `turn` sees them: stored in call order, whenever each
    /// finished.
    pub fn documents_before(&self, turn: u32, call: usize) -> BTreeMap<String, Stored> {
        let mut documents = BTreeMap::new();
        for file in &self.start.files {
            documents.insert(file.key.clone(), file.clone());
        }
        for (number, earlier) in (1..).zip(&self.turns) {
            for (index, state) in earlier.calls.iter().enumerate() {
                if (number, index) < (turn, call)
                    && let Some(result) = &state.result
                    && let Some(document) = &result.stored
                {
                    documents.insert(document.key.clone(), document.clone());
                }
            }
        }
        documents
    }

    /// How many turns are no longer sent.
    pub fn dropped(&self) -> usize {
        self.cuts.last().map_or(0, |cut| cut.dropped)
    }

    /// The number of the latest turn; 0 before the first reply.
    pub fn latest_turn(&self) -> u32 {
        self.turns.len() as u32
    }

    /// What the model is sent next.
    pub fn conversation(&self) -> Conversation {
        let cut = self.cuts.last();
        let mut messages = Vec::new();
        for exchange in &self.start.history {
            messages.push(Message::User(exchange.prompt.clone()));
            messages.push(Message::Assistant(Reply::saying(&exchange.reply)));
        }
        messages.push(Message::User(self.start.prompt()));
        if let Some(cut) = cut {
            messages.push(Message::User(cut.notice.clone()));
        }
        let mut before_cut = 0;
        for (index, turn) in self.turns.iter().enumerate().skip(self.dropped()) {
            messages.push(Message::Assistant(turn.reply.clone()));
            if !turn.calls.is_empty() {
                messages.push(Message::Results(turn.results_as_sent()));
            }
            for text in self.notices_after(index + 1) {
                messages.push(Message::User(text.to_owned()));
            }
            if cut.is_some_and(|cut| index < cut.after) {
                before_cut = messages.len();
            }
        }
        Conversation {
            system: self.start.system.clone(),
            messages,
            before_cut,
        }
    }

    /// What was said to the model once it had taken so many turns.
    pub fn notices_after(&self, turns: usize) -> impl Iterator<Item = &str> {
        self.notices
            .iter()
            .filter(move |(after, _)| *after == turns)
            .map(|(_, text)| text.as_str())
    }
}
