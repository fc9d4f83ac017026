//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::Request;
use super::endpoint::Endpoint;
use super::json::{append, count, items, merge, string};
use super::protocol::{Assembler, Broken, CUT, Codec, EMPTY_REPLY, Outgoing};
use crate::base::chat::{Message, Reply, Stop, ToolCall, ToolSpec, Usage};
use crate::base::config::ModelSettings;
use crate::base::error::{InputError, bad_input};
use crate::data::net::under;

pub const CODEC: Codec = Codec {
    check,
    outgoing,
    assembler: || Box::<Events>::default(),
};

/// The API demands a limit.
const MAX_TOKENS: u32 = 32_000;

fn check(endpoint: &Endpoint, settings: &ModelSettings) -> Result<(), InputError> {
    let most = settings.max_tokens.unwrap_or(MAX_TOKENS);
    if settings
        .thinking_budget
        .is_some_and(|budget| !(1024..most).contains(&budget))
    {
        bad_input!(
            "the thinking_budget of {} must be at least 1024 and below its max_tokens, {most}",
            endpoint.model
        );
    }
    Ok(())
}

fn outgoing(endpoint: &Endpoint, settings: &ModelSettings, request: &Request) -> Outgoing {
    let mut messages: Vec<Value> = Vec::new();
    for (index, message) in request.messages.iter().enumerate() {
        let (role, blocks) = match message {
            Message::User(text) => ("user", vec![json!({"type": "text", "text": text})]),
            Message::Assistant(reply) => {
                ("assistant", assistant(reply, index < request.before_cut))
            }
            Message::Results(results) => {
                let block = |it: &crate::base::chat::ToolResult| json!({"type": "tool_result", "tool_use_id": it.id, "content": it.text, "is_error": it.is_error});
                ("user", results.iter().map(block).collect())
            }
        };
        match messages
            .last_mut()
            .filter(|last| last["role"] == role)
            .and_then(|last| last["content"].as_array_mut())
        {
            Some(content) => content.extend(blocks),
            None => messages.push(json!({"role": role, "content": blocks})),
        }
    }
    let tool = |it: &ToolSpec| json!({"name": it.name, "description": it.description, "input_schema": it.parameters});
    let effort = settings
        .reasoning_effort
        .as_deref()
        .filter(|effort| *effort != "none");
    let mut body = json!({
        "model": endpoint.model,
        "stream": true,
        "max_tokens": settings.max_tokens.unwrap_or(MAX_TOKENS),
        "system": (!request.system.is_empty()).then_some(request.system),
        "tools": (!request.tools.is_empty()).then(|| request.tools.iter().map(tool).collect::<Vec<_>>()),
        // Writing the cache costs extra, so only a conversation that will go on asks for it.
        "cache_control": (!request.tools.is_empty()).then(|| json!({"type": "ephemeral"})),
        "thinking": match settings.thinking_budget {
            Some(budget) => Some(json!({"type": "enabled", "budget_tokens": budget})),
            None => effort.map(|_| json!({"type": "adaptive"})),
        },
        "temperature": settings.temperature,
        "top_p": settings.top_p,
    });
    body["messages"] = messages.into();
    if let Some(effort) = effort {
        body["output_config"]["effort"] = effort.into();
    }
    if let Some(schema) = request.schema {
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
    }
    // The current version refuses sampling settings on every model.
    let version = if settings.temperature.or(settings.top_p).is_some() {
        "2023-06-01"
    } else {
        "2026-10-21"
    };
    let mut headers = vec![("anthropic-version", version.to_owned())];
    headers.extend(endpoint.key.clone().map(|key| ("x-api-key", key)));
    let path = if endpoint.base.path().trim_end_matches('/').ends_with("/v1") {
        "messages"
    } else {
        "v1/messages"
    };
    Outgoing {
        url: under(&endpoint.base, path),
        headers,
        body,
    }
}

fn assistant(reply: &Reply, before_cut: bool) -> Vec<Value> {
    let is_thinking =
        |block: &Value| block["type"] == "thinking" || block["type"] == "redacted_thinking";
    let keep = |block: &&Value| match block["type"].as_str() {
        Some("text") => !string(&block["text"]).trim().is_empty(),
        // Thinking is bound to all that came before it, and is signed only once it is complete.
        Some("thinking") => !before_cut && block["signature"].is_string(),
        _ => !(before_cut && is_thinking(block)),
    };
    let mut blocks: Vec<Value> = items(&reply.raw).filter(keep).cloned().collect();
    if blocks.last().is_none_or(is_thinking) {
        blocks.push(json!({"type": "text", "text": EMPTY_REPLY}));
    }
    blocks
}

#[derive(Default)]
struct Events {
    /// Each block with its index, and the JSON of a call's input as it arrives.
    blocks: Vec<(u64, Value, String)>,
    usage: Value,
    stop: String,
}

impl Events {
    fn note_usage(&mut self, usage: &Value) {
        // Later counts are totals, but may leave out what has not changed.
        for (name, value) in usage
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
        {
            merge(&mut self.usage[name], value);
        }
    }
}

impl Assembler for Events {
    fn event(&mut self, mut event: Value) -> Result<bool, Broken> {
        let index = count(&event["index"]);
        match event["type"].as_str() {
            Some("message_start") => self.note_usage(&event["message"]["usage"]),
            Some("content_block_start") if event["content_block"].is_object() => {
                self.blocks
                    .push((index, event["content_block"].take(), String::new()));
            }
            Some("content_block_delta") => {
                let Some((_, block, input)) =
                    self.blocks.iter_mut().rfind(|block| block.0 == index)
                else {
                    return Ok(false);
                };
                ["text", "thinking", "signature"]
                    .iter()
                    .for_each(|field| append(block, field, &event["delta"][field]));
                input.push_str(event["delta"]["partial_json"].as_str().unwrap_or(""));
            }
            Some("message_delta") => {
                self.note_usage(&event["usage"]);
                self.stop = string(&event["delta"]["stop_reason"]);
            }
            Some("message_stop") => return Ok(true),
            _ => {}
        }
        Ok(false)
    }

    fn whole(&mut self, message: Value) -> Result<bool, Broken> {
        self.blocks = items(&message["content"])
            .filter(|block| block.is_object())
            .map(|block| (0, block.clone(), String::new()))
            .collect();
        self.note_usage(&message["usage"]);
        self.stop = string(&message["stop_reason"]);
        Ok(message["content"].is_array())
    }

    fn usage(&self) -> Option<Usage> {
        let usage = &self.usage;
        let (cache_read, cache_write) = (
            count(&usage["cache_read_input_tokens"]),
            count(&usage["cache_creation_input_tokens"]),
        );
        usage["input_tokens"].as_u64().map(|uncached| Usage {
            input: uncached
                .saturating_add(cache_read)
                .saturating_add(cache_write),
            output: count(&usage["output_tokens"]),
            cache_read,
            cache_write,
            reasoning: count(&usage["output_tokens_details"]["thinking_tokens"]),
        })
    }

    fn finish(self: Box<Self>, ended: bool) -> Result<Reply, Broken> {
        let (usage, Self { blocks, stop, .. }) = (self.usage(), *self);
        let stop = match stop.as_str() {
            _ if !ended => return Err(CUT),
            "model_context_window_exceeded" => return Err(Broken::Overflow),
            "schema_enforcement_failed" => return Err(Broken::OffSchema),
            "max_tokens" => Stop::CutOff,
            "refusal" => Stop::Refused,
            _ => Stop::Finished,
        };
        let mut reply = Reply {
            stop,
            usage,
            ..Reply::default()
        };
        let mut raw = Vec::new();
        for (_, mut block, input) in blocks {
            reply.text.push_str(&string(&block["text"]));
            reply.reasoning.push_str(&string(&block["thinking"]));
            if block["type"] == "tool_use" {
                let arguments = if input.is_empty() {
                    block["input"].to_string()
                } else {
                    input
                };
                let call = ToolCall {
                    id: string(&block["id"]),
                    name: string(&block["name"]),
                    arguments,
                };
                block["input"] = call.parsed_arguments().unwrap_or_else(|_| json!({}));
                reply.calls.push(call);
            }
            // Thinking that was cut off before its signature cannot be sent back.
            if reply.stop != Stop::CutOff || block["signature"] != "" {
                raw.push(block);
            }
        }
        Ok(Reply {
            raw: raw.into(),
            ..reply
        })
    }
}
