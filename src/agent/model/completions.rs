//! Chat Completions, as OpenAI defined it and many others serve it.

use serde_json::{Value, json};

use super::Request;
use super::completions_reply::{Chunks, has_output};
use super::endpoint::Endpoint;
use super::json::{items, string};
use super::protocol::{Codec, EMPTY_REPLY, Outgoing};
use crate::base::chat::{Message, Reply, ToolCall, ToolResult};
use crate::base::config::{LimitField, ModelSettings};
use crate::base::text::pattern;
use crate::data::net::under;

pub const CODEC: Codec = Codec {
    check: |_, _| Ok(()),
    outgoing,
    assembler: || Box::<Chunks>::default(),
    has_output,
};

/// Fireworks cuts replies short unless it is sent a limit, and lowers one that does not fit.
const FIREWORKS_MAX_TOKENS: u32 = 65_536;

fn outgoing(endpoint: &Endpoint, settings: &ModelSettings, request: &Request) -> Outgoing {
    let provider = endpoint.provider.as_str();
    let tools: Vec<_> = request
        .tools
        .iter()
        .map(|tool| json!({"type": "function", "function": tool}))
        .collect();
    let schema = request.schema.map(|schema| {
        json!({
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": schema, "strict": true},
        })
    });
    let mut body = json!({
        "model": endpoint.model,
        "stream": true,
        // Mistral always sends usage, and refuses the option.
        "stream_options": (provider != "mistral").then(|| json!({"include_usage": true})),
        "tools": (!tools.is_empty()).then_some(tools),
        "response_format": schema,
        "temperature": settings.temperature,
        "top_p": settings.top_p,
    });
    body["messages"] = messages(
        request.system,
        request.messages,
        request.before_cut,
        provider,
    )
    .into();
    body[limit_field(endpoint, settings).name()] = json!(limit(provider, settings));
    match &settings.reasoning_effort {
        Some(effort) if provider == "openrouter" => body["reasoning"] = json!({"effort": effort}),
        effort => body["reasoning_effort"] = json!(effort),
    }
    if provider == "openrouter"
        && endpoint.model.starts_with("anthropic/")
        && !request.tools.is_empty()
    {
        body["cache_control"] = json!({"type": "ephemeral"});
    }
    // A server's bare address means its /v1, except at DeepSeek, which serves both.
    let path = if endpoint.base.path() == "/" && provider != "deepseek" {
        "v1/chat/completions"
    } else {
        "chat/completions"
    };
    Outgoing {
        url: under(&endpoint.base, path),
        headers: Vec::new(),
        body,
    }
}

fn limit(provider: &str, settings: &ModelSettings) -> Option<u32> {
    let needs_one = provider == "fireworks"
        && !settings
            .extra
            .contains_key(LimitField::MaxCompletionTokens.name());
    settings
        .max_tokens
        .or(needs_one.then_some(FIREWORKS_MAX_TOKENS))
}

/// OpenAI's reasoning models refuse `max_tokens` wherever they are served, and many other servers
/// ignore its successor.
fn limit_field(endpoint: &Endpoint, settings: &ModelSettings) -> LimitField {
    let reasoning_model = pattern!(r"(?i)(^|[/.])o[134](-|$)|(^|[/._-])gpt-[5-9]");
    let takes_successor = match endpoint.provider.as_str() {
        "openai" => true,
        "openrouter" | "vllm" | "ollama" | "llamacpp" => false,
        _ => reasoning_model.is_match(&endpoint.model),
    };
    match settings.max_tokens_field {
        Some(field) => field,
        None if takes_successor => LimitField::MaxCompletionTokens,
        None => LimitField::MaxTokens,
    }
}

/// A conversation as OpenAI takes it, without what only its own provider can read.
pub fn portable_messages(system: &str, conversation: &[Message]) -> Vec<Value> {
    let mut conversation = conversation.to_vec();
    for message in &mut conversation {
        if let Message::Assistant(reply) = message {
            reply.raw = Value::Null;
        }
    }
    messages(system, &conversation, 0, "openai")
}

fn messages(
    system: &str,
    conversation: &[Message],
    before_cut: usize,
    provider: &str,
) -> Vec<Value> {
    let mut messages = Vec::new();
    if !system.is_empty() {
        messages.push(json!({"role": "system", "content": system}));
    }
    for (index, message) in conversation.iter().enumerate() {
        match message {
            Message::User(text) => {
                // Mistral refuses a user's message straight after a tool's.
                if provider == "mistral"
                    && messages.last().is_some_and(|last| last["role"] == "tool")
                {
                    messages.push(json!({"role": "assistant", "content": EMPTY_REPLY}));
                }
                messages.push(json!({"role": "user", "content": text}));
            }
            Message::Assistant(reply) => {
                messages.push(assistant(reply, provider, index < before_cut))
            }
            Message::Results(results) => messages.extend(results.iter().map(tool_result)),
        }
    }
    messages
}

fn tool_result(result: &ToolResult) -> Value {
    json!({"role": "tool", "tool_call_id": result.id, "content": result.text})
}

fn assistant(reply: &Reply, provider: &str, before_cut: bool) -> Value {
    let mut message = json!({"role": "assistant", "content": content(reply)});
    if !reply.calls.is_empty() {
        let calls = reply.calls.iter().enumerate();
        message["tool_calls"] = calls
            .map(|(index, call)| tool_call(call, &reply.raw["tool_calls"][index]))
            .collect();
    }
    // Claude's thinking is bound to all that came before it, through OpenRouter too.
    let is_stale = before_cut
        && items(&reply.raw["reasoning_details"])
            .any(|detail| string(&detail["format"]).starts_with("anthropic"));
    if is_stale {
        return message;
    }
    for field in ["reasoning_content", "reasoning", "reasoning_details"] {
        if let Some(state) = reply.raw.get(field) {
            message[field] = state.clone();
        }
    }
    // DeepSeek refuses a history in which any reply lacks reasoning. A space is the least it takes.
    if provider == "deepseek" && string(&message["reasoning_content"]).is_empty() {
        message["reasoning_content"] = json!(" ");
    }
    message
}

fn content(reply: &Reply) -> Value {
    let is_empty = reply.text.is_empty() && reply.calls.is_empty();
    // Only content with thinking in it is kept as parts.
    if let Some(parts) = reply.raw["content"].as_array() {
        let filler = is_empty.then(|| json!({"type": "text", "text": EMPTY_REPLY}));
        return parts.iter().cloned().chain(filler).collect();
    }
    match reply.text.as_str() {
        _ if is_empty => json!(EMPTY_REPLY),
        "" => Value::Null,
        text => json!(text),
    }
}

/// `raw` is the call as the server sent it.
fn tool_call(call: &ToolCall, raw: &Value) -> Value {
    let mut sent = json!({
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": valid_arguments(call)},
    });
    if let Some(extra) = raw.get("extra_content") {
        sent["extra_content"] = extra.clone();
    }
    sent
}

/// Servers parse the arguments in a history, and refuse the whole request for the model's own
/// malformed ones.
fn valid_arguments(call: &ToolCall) -> String {
    match serde_json::from_str::<Value>(&call.arguments) {
        Ok(Value::Object(_)) => call.arguments.clone(),
        _ => call
            .parsed_arguments()
            .unwrap_or_else(|_| json!({}))
            .to_string(),
    }
}
