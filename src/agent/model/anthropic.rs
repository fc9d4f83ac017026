//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::Request;
use super::claude::Claude;
use super::endpoint::Endpoint;
use super::json::{append, count, has_words, items, merge, set_fields, string};
use super::protocol::{
    Assembler, Broken, CUT, Codec, EMPTY_REPLY, Outgoing, accept_unknown_finish, arguments_object,
};
use crate::base::chat::{Message, Reply, Stop, ToolCall, ToolResult, ToolSpec, Usage};
use crate::base::config::ModelSettings;
use crate::data::net::under;

pub const CODEC: Codec = Codec {
    check: |endpoint, settings| Claude::named(&endpoint.model).check(settings),
    outgoing,
    assembler: || Box::<Events>::default(),
    has_output,
};

fn outgoing(endpoint: &Endpoint, settings: &ModelSettings, request: &Request) -> Outgoing {
    let path = if endpoint.base.path().trim_end_matches('/').ends_with("/v1") {
        "messages"
    } else {
        "v1/messages"
    };
    Outgoing {
        url: under(&endpoint.base, path),
        headers: headers(settings),
        body: body(endpoint, settings, request),
    }
}

fn headers(settings: &ModelSettings) -> Vec<(&'static str, String)> {
    // The current version refuses sampling settings on every model.
    let version = if settings.temperature.or(settings.top_p).is_some() {
        "2023-06-01"
    } else {
        "2026-10-21"
    };
    vec![("anthropic-version", version.to_owned())]
}

fn body(endpoint: &Endpoint, settings: &ModelSettings, request: &Request) -> Value {
    let tools: Vec<Value> = request.tools.iter().map(tool).collect();
    let claude = Claude::named(&endpoint.model);
    let mut body = json!({
        "model": endpoint.model,
        "stream": true,
        "max_tokens": claude.max_tokens(settings),
        "system": (!request.system.is_empty()).then_some(request.system),
        "tools": (!tools.is_empty()).then_some(tools),
        // Writing the cache costs extra, so only a conversation that will go on asks for it.
        "cache_control": (!request.tools.is_empty()).then(|| json!({"type": "ephemeral"})),
        "thinking": claude.thinking(settings, request.wants_summary),
        "temperature": settings.temperature,
        "top_p": settings.top_p,
    });
    body["messages"] = messages(request, &claude).into();
    if let Some(effort) = claude.effort(settings) {
        body["output_config"]["effort"] = effort.into();
    }
    if let Some(schema) = request.schema {
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
    }
    body
}

fn tool(spec: &ToolSpec) -> Value {
    json!({"name": spec.name, "description": spec.description, "input_schema": spec.parameters})
}

/// The conversation, with neighbouring messages of one role joined.
fn messages(request: &Request, claude: &Claude) -> Vec<Value> {
    // Older models do not bind thinking to what came before it, and want it back beside their calls.
    let before_cut = if claude.takes_only_a_budget() {
        0
    } else {
        request.before_cut
    };
    let mut messages: Vec<Value> = Vec::new();
    for (index, message) in request.messages.iter().enumerate() {
        let (role, blocks) = match message {
            Message::User(text) => ("user", vec![json!({"type": "text", "text": text})]),
            Message::Assistant(reply) => ("assistant", assistant(reply, index < before_cut)),
            Message::Results(results) => ("user", results.iter().map(tool_result).collect()),
        };
        if let Some(last) = messages.last_mut()
            && last["role"] == role
            && let Some(content) = last["content"].as_array_mut()
        {
            content.extend(blocks);
        } else {
            messages.push(json!({"role": role, "content": blocks}));
        }
    }
    messages
}

fn tool_result(result: &ToolResult) -> Value {
    json!({
        "type": "tool_result",
        "tool_use_id": result.id,
        "content": result.text,
        "is_error": result.is_error,
    })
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
    if reply.raw.is_null() {
        blocks = rebuilt(reply);
    }
    if blocks.last().is_none_or(is_thinking) {
        blocks.push(json!({"type": "text", "text": EMPTY_REPLY}));
    }
    blocks
}

/// The blocks of a reply that another model gave.
fn rebuilt(reply: &Reply) -> Vec<Value> {
    let mut blocks = Vec::new();
    if !reply.text.trim().is_empty() {
        blocks.push(json!({"type": "text", "text": reply.text}));
    }
    for call in &reply.calls {
        let input = arguments_object(call);
        blocks.push(json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input}));
    }
    blocks
}

fn has_output(event: &Value) -> bool {
    has_words(
        &event["delta"],
        &["text", "thinking", "signature", "partial_json"],
    ) || has_words(&event["content_block"], &["text", "data", "name"])
}

#[derive(Default)]
struct Events {
    blocks: Vec<Block>,
    usage: Value,
    stop: String,
}

/// A content block as its fragments arrive.
struct Block {
    index: u64,
    json: Value,
    /// A call's input, which is JSON only once it is complete.
    input: String,
}

impl Block {
    fn new(index: u64, json: Value) -> Self {
        Self {
            index,
            json,
            input: String::new(),
        }
    }

    fn add_delta(&mut self, delta: &Value) {
        for field in ["text", "thinking", "signature"] {
            append(&mut self.json, field, &delta[field]);
        }
        self.input += delta["partial_json"].as_str().unwrap_or("");
    }

    fn tool_call(&self) -> ToolCall {
        let arguments = if self.input.is_empty() {
            self.json["input"].to_string()
        } else {
            self.input.clone()
        };
        ToolCall {
            id: string(&self.json["id"]),
            name: string(&self.json["name"]),
            arguments,
        }
    }
}

impl Events {
    fn stop(&self, calls: &[ToolCall]) -> Result<Stop, Broken> {
        match self.stop.as_str() {
            "model_context_window_exceeded" => Err(Broken::Overflow),
            "schema_enforcement_failed" => Err(Broken::OffSchema),
            "max_tokens" => Ok(Stop::CutOff),
            "refusal" => Ok(Stop::Refused),
            // Some compatible servers name no reason.
            "end_turn" | "tool_use" | "stop_sequence" | "" => Ok(Stop::Finished),
            reason => accept_unknown_finish(reason, calls).map(|()| Stop::Finished),
        }
    }

    fn note_usage(&mut self, usage: &Value) {
        // Later counts are totals, but may leave out what has not changed.
        for (name, value) in set_fields(usage) {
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
                    .push(Block::new(index, event["content_block"].take()));
            }
            Some("content_block_delta") => {
                if let Some(block) = self.blocks.iter_mut().rfind(|block| block.index == index) {
                    block.add_delta(&event["delta"]);
                }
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
            .map(|block| Block::new(0, block.clone()))
            .collect();
        self.note_usage(&message["usage"]);
        self.stop = string(&message["stop_reason"]);
        Ok(message["content"].is_array())
    }

    fn usage(&self) -> Option<Usage> {
        let usage = &self.usage;
        let cache_read = count(&usage["cache_read_input_tokens"]);
        let cache_write = count(&usage["cache_creation_input_tokens"]);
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
        if !ended {
            return Err(CUT);
        }
        let uses = self
            .blocks
            .iter()
            .filter(|block| block.json["type"] == "tool_use");
        let calls: Vec<ToolCall> = uses.map(Block::tool_call).collect();
        let mut reply = Reply {
            stop: self.stop(&calls)?,
            calls,
            usage: self.usage(),
            ..Reply::default()
        };
        let mut raw = Vec::new();
        for mut block in self.blocks {
            reply.text.push_str(&string(&block.json["text"]));
            reply.reasoning.push_str(&string(&block.json["thinking"]));
            if block.json["type"] == "tool_use" {
                let call = block.tool_call();
                block.json["input"] = call.parsed_arguments().unwrap_or_else(|_| json!({}));
            }
            // Thinking that was cut off before its signature cannot be sent back.
            if reply.stop != Stop::CutOff || block.json["signature"] != "" {
                raw.push(block.json);
            }
        }
        Ok(Reply {
            raw: raw.into(),
            ..reply
        })
    }
}
