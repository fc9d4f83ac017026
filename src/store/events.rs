//! The lines of a trajectory.

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use crate::base::chat::{Reply, Usage};
use crate::questions::conversation::{Exchange, as_one_text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// The line's position in its journal, from 0.
    pub seq: u64,
    /// 1, and one more for each time that the episode was resumed.
    pub attempt: u32,
    pub at: DateTime<Utc>,
    /// From 1; 0 before the first request.
    pub turn: u32,
    #[serde(flatten)]
    pub kind: EventKind,
}

/// `parent` is the index of the tool call that made a model request; an agent's own requests have
/// none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventKind {
    Start(Start),
    Resume,
    /// An outside agent cannot be continued, so it begins again.
    Restart,
    /// The events before this one were copied from an episode of another run.
    Fork,
    Request {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent: Option<usize>,
        /// A hash of everything that was sent.
        digest: String,
        /// The body that holds a tool's prompt. An agent's history is in the events before.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        prompt: Option<String>,
    },
    Retry {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent: Option<usize>,
        message: String,
        pause_ms: f64,
    },
    Reply {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent: Option<usize>,
        reply: Reply,
        ms: f64,
        wait_ms: f64,
    },
    ToolCall {
        call: usize,
        name: String,
    },
    ToolResult {
        call: usize,
        #[serde(flatten)]
        result: CallResult,
    },
    /// Something said to the model as the user.
    Notice {
        text: String,
    },
    /// The context overflowed, and the first `dropped` turns are no longer sent.
    Truncate {
        dropped: usize,
        notice: String,
    },
    /// What an agent that we did not drive says that it used.
    Spent {
        usage: Option<Usage>,
        cost_usd: Option<f64>,
    },
    End(Outcome),
    /// Documents that the user supplied for the audit of an imported episode, in place of any
    /// earlier ones.
    Documents {
        documents: Vec<Supplied>,
    },
}

/// A document of a corpus that stands for one that an imported episode read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Supplied {
    /// As the agent wrote it, where it did.
    pub url: String,
    /// The body that holds its text.
    pub body: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub model: String,
    pub question: String,
    pub trial: u32,
    pub as_of: NaiveDate,
    pub system: String,
    /// The turns that came before `user`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Exchange>,
    pub user: String,
    /// The documents that came with the question, which are stored from the start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Stored>,
    /// What the agent is told of them. It is kept apart, since its numbers are not the question's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files_notice: Option<String>,
    /// The agent ran elsewhere, so its turns are its tool calls as we saw them, with no replies of
    /// their own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outside: bool,
    /// It was recorded without timings.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untimed: bool,
}

impl Start {
    /// All that the agent is asked, earlier turns included, as one message.
    pub fn first_message(&self) -> String {
        as_one_text(&self.history, &self.prompt())
    }

    /// The question, and what the agent is told of its files.
    pub fn prompt(&self) -> String {
        match &self.files_notice {
            Some(notice) => format!("{}\n\n{notice}", self.user),
            None => self.user.clone(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CallResult {
    /// Exactly what the model was given.
    pub text: String,
    pub is_error: bool,
    pub ms: f64,
    pub wait_ms: f64,
    /// The work of the turn's earlier calls that this one had to follow.
    pub after_ms: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored: Option<Stored>,
    /// The final answer, where the call submitted one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// `None` where the tool declared none, as in imported logs and the runs of release 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Vec<Evidence>>,
}

/// A document that an episode keeps under a key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    pub key: String,
    pub url: String,
    pub title: Option<String>,
    /// Null where it is unknown, so that the as-of date could not be checked.
    pub date: Option<NaiveDate>,
    pub characters: usize,
    /// The bodies that hold its text, and its bytes as they came.
    pub text: String,
    pub bytes: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Outcome {
    Answered {
        answer: String,
    },
    /// The agent's own failure, which scores 0.
    Limit {
        reason: Limit,
        detail: String,
    },
    /// Not the agent's doing: unscored, and continued on resume.
    Error {
        message: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Turns,
    Time,
    Budget,
    Refused,
    Crashed,
    NoToolCalls,
    Context,
}

impl Outcome {
    pub fn limit(reason: Limit, detail: impl Into<String>) -> Self {
        Self::Limit {
            reason,
            detail: detail.into(),
        }
    }

    /// Whether `resume` leaves the episode alone.
    pub fn is_final(&self) -> bool {
        !matches!(self, Self::Error { .. })
    }

    pub fn answer(&self) -> Option<&str> {
        match self {
            Self::Answered { answer } => Some(answer),
            Self::Limit { .. } | Self::Error { .. } => None,
        }
    }
}

impl Event {
    /// The bodies that it names.
    pub fn bodies(&self) -> Vec<&str> {
        match &self.kind {
            EventKind::Request { prompt, .. } => Vec::from_iter(prompt.as_deref()),
            EventKind::ToolResult { result, .. } => result
                .stored
                .iter()
                .flat_map(|stored| [stored.text.as_str(), &stored.bytes])
                .collect(),
            _ => Vec::new(),
        }
    }
}
