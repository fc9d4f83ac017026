//! The hash by which a replay knows that a request is the one that was recorded.
//!
//! Stored runs hold these hashes, so what is hashed may never change. The types here repeat the
//! fields that a message had in run folder format 1, and a field added since is left out.

use serde::Serialize;
use serde_json::Value;

use crate::base::blob::fingerprint;
use crate::base::chat::{Message, Reply, Stop, ToolCall, ToolResult, ToolSpec, Usage};

pub fn digest(system: &str, messages: &[Message], tools: &[ToolSpec]) -> String {
    let messages: Vec<HashedMessage> = messages.iter().map(HashedMessage::of).collect();
    fingerprint(&(system, messages, tools))
}

#[derive(Serialize)]
enum HashedMessage<'a> {
    User(&'a str),
    Assistant(HashedReply<'a>),
    Results(Vec<HashedResult<'a>>),
}

#[derive(Serialize)]
struct HashedReply<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    text: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    reasoning: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    calls: &'a [ToolCall],
    stop: Stop,
    usage: Option<Usage>,
    cost_usd: Option<f64>,
    #[serde(skip_serializing_if = "Value::is_null")]
    raw: &'a Value,
}

#[derive(Serialize)]
struct HashedResult<'a> {
    id: &'a str,
    name: &'a str,
    text: &'a str,
    is_error: bool,
}

impl<'a> HashedMessage<'a> {
    fn of(message: &'a Message) -> Self {
        match message {
            Message::User(text) => Self::User(text),
            Message::Assistant(reply) => Self::Assistant(HashedReply::of(reply)),
            Message::Results(results) => {
                Self::Results(results.iter().map(HashedResult::of).collect())
            }
        }
    }
}

impl<'a> HashedReply<'a> {
    fn of(reply: &'a Reply) -> Self {
        Self {
            text: &reply.text,
            reasoning: &reply.reasoning,
            calls: &reply.calls,
            stop: reply.stop,
            usage: reply.usage,
            cost_usd: reply.cost_usd,
            raw: &reply.raw,
        }
    }
}

impl<'a> HashedResult<'a> {
    fn of(result: &'a ToolResult) -> Self {
        Self {
            id: &result.id,
            name: &result.name,
            text: &result.text,
            is_error: result.is_error,
        }
    }
}
