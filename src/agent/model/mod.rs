//! The `Model` seam, and the providers behind it.

mod anthropic;
mod billing;
mod caller;
mod claude;
mod clouds;
mod completions;
mod completions_reply;
mod digest;
pub(crate) mod embeddings;
mod endpoint;
mod error_table;
mod errors;
mod gemini;
mod headers;
mod http;
mod json;
mod priced;
pub(crate) mod prices;
mod protocol;
mod provider_error;
pub(crate) mod providers;
mod response_body;
mod responses;
mod scrubbed;
mod sse;
mod summaries;

use async_trait::async_trait;
use serde_json::Value;

use crate::base::chat::{Message, Reply, ToolSpec};
use crate::base::error::Fault;
use crate::base::pulse::Pulse;
pub(crate) use billing::expected_cost;
pub(crate) use caller::{Budget, Caller};
pub(crate) use completions::portable_messages;
pub(crate) use headers::hide_secrets;
pub(crate) use priced::priced;
pub(crate) use scrubbed::scrubbed;

/// A language model. Retries, rate limits, timing and recording are done around it.
#[async_trait]
pub trait Model: Send + Sync {
    /// Makes one attempt at a reply.
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault>;
}

/// What a model is asked.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The system prompt, or empty for none.
    pub system: &'a str,
    /// The conversation so far, oldest first.
    pub messages: &'a [Message],
    /// The tools that the model may call.
    pub tools: &'a [ToolSpec],
    /// A JSON Schema that the reply's text should follow.
    pub schema: Option<&'a Value>,
    /// How many leading messages were written before older ones were dropped.
    pub(crate) before_cut: usize,
    pub(crate) purpose: Purpose<'a>,
    /// Whether to ask for a summary of hidden reasoning.
    pub(crate) wants_summary: bool,
    /// Told of each piece of output as it arrives.
    pub(crate) pulse: Option<&'a Pulse>,
}

/// Where a request stands in a run. Recorded models answer by it, never by the request's text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Purpose<'a> {
    /// An agent's turn, or with `call`, a request that one of the turn's tools makes.
    Episode {
        question: &'a str,
        trial: u32,
        turn: u32,
        call: Option<usize>,
    },
    Vote {
        criteria: &'a str,
        answer: &'a str,
    },
    /// A judge sorts the reasons for failed checks.
    Grouping,
    Probe,
}

impl<'a> Request<'a> {
    pub(crate) fn new(purpose: Purpose<'a>, messages: &'a [Message]) -> Self {
        Self {
            system: "",
            messages,
            tools: &[],
            schema: None,
            before_cut: 0,
            purpose,
            wants_summary: false,
            pulse: None,
        }
    }

    /// A hash of everything that the model is sent.
    pub(crate) fn digest(&self) -> String {
        digest::digest(self.system, self.messages, self.tools)
    }

    /// A rough count, at three and a half characters to a token.
    fn estimated_tokens(&self) -> u64 {
        let mut length = self.system.len();
        length += self.messages.iter().map(length_of).sum::<usize>();
        for tool in self.tools {
            length += tool.description.len() + tool.parameters.to_string().len();
        }
        length as u64 * 2 / 7
    }
}

fn length_of(message: &Message) -> usize {
    match message {
        Message::User(text) => text.len(),
        Message::Assistant(reply) => {
            let arguments: usize = reply.calls.iter().map(|call| call.arguments.len()).sum();
            reply.text.len() + arguments
        }
        Message::Results(results) => results.iter().map(|result| result.text.len()).sum(),
    }
}
