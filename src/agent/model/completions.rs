//! Chat Completions, as OpenAI defined it and many others serve it.

use serde_json::{Value, json};

use super::Request;
use super::endpoint::Endpoint;
use super::json::{append, count, items, merge, string};
use super::protocol::{Assembler, Broken, CUT, Codec, EMPTY_REPLY, Outgoing};
use crate::base::chat::{Message, Reply, Stop, ToolCall, Usage};
use crate::base::config::ModelSettings;
use crate::data::net::under;

pub const CODEC: Codec = Codec {
    check: |_, _| Ok(()),
    outgoing,
    assembler: || Box::<Chunks>::default(),
};

fn outgoing(endpoint: &Endpoint, settings: &ModelSettings, request: &Request) -> Outgoing {
    let provider = endpoint.provider.as_str();
    let mut messages = Vec::new();
    if !request.system.is_empty() {
        messages.push(json!({"role": "system", "content": request.system}));
    }
    for (index, message) in request.messages.iter().enumerate() {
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
                messages.push(assistant(reply, provider, index < request.before_cut))
            }
            Message::Results(results) => {
                messages.extend(
                    results.iter().map(
                        |it| json!({"role": "tool", "tool_call_id": it.id, "content": it.text}),
                    ),
                );
            }
        }
    }
    let tools: Vec<_> = request
        .tools
        .iter()
        .map(|tool| json!({"type": "function", "function": tool}))
        .collect();
    let schema = request.schema.map(
        |schema| json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema, "strict": true}}),
    );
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
    body["messages"] = messages.into();
    body[if provider == "openai" {
        "max_completion_tokens"
    } else {
        "max_tokens"
    }] = json!(settings.max_tokens);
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
        headers: bearer(endpoint),
        body,
    }
}

pub fn bearer(endpoint: &Endpoint) -> Vec<(&'static str, String)> {
    endpoint
        .key
        .iter()
        .map(|key| ("authorization", format!("Bearer {key}")))
        .collect()
}

fn assistant(reply: &Reply, provider: &str, before_cut: bool) -> Value {
    let content = match (reply.text.as_str(), reply.calls.is_empty()) {
        ("", true) => json!(EMPTY_REPLY),
        ("", false) => Value::Null,
        (text, _) => json!(text),
    };
    let mut message = json!({"role": "assistant", "content": content});
    if !reply.calls.is_empty() {
        let calls = reply.calls.iter().enumerate().map(|(index, call)| {
            let mut sent = json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": valid_arguments(call)}});
            if let Some(extra) = reply.raw["tool_calls"][index].get("extra_content") {
                sent["extra_content"] = extra.clone();
            }
            sent
        });
        message["tool_calls"] = calls.collect();
        if provider == "deepseek" {
            message["reasoning_content"] = json!("");
        }
    }
    // Claude's thinking is bound to all that came before it, through OpenRouter too.
    let is_stale = before_cut
        && items(&reply.raw["reasoning_details"])
            .any(|it| string(&it["format"]).starts_with("anthropic"));
    for field in ["reasoning_content", "reasoning", "reasoning_details"]
        .into_iter()
        .filter(|_| !is_stale)
    {
        if let Some(state) = reply.raw.get(field) {
            message[field] = state.clone();
        }
    }
    message
}

/// Servers parse the arguments in a history, and refuse the whole request for the model's own malformed ones.
fn valid_arguments(call: &ToolCall) -> String {
    match serde_json::from_str::<Value>(&call.arguments) {
        Ok(Value::Object(_)) => call.arguments.clone(),
        _ => call
            .parsed_arguments()
            .unwrap_or_else(|_| json!({}))
            .to_string(),
    }
}

struct Chunks {
    message: Value,
    /// Each call with the index that the stream gave it.
    calls: Vec<(Option<u64>, Value)>,
    details: Vec<Value>,
    finish: Option<String>,
    usage: Value,
    has_choice: bool,
}

impl Default for Chunks {
    fn default() -> Self {
        let message = json!({"role": "assistant"});
        Self {
            message,
            calls: Vec::new(),
            details: Vec::new(),
            finish: None,
            usage: Value::Null,
            has_choice: false,
        }
    }
}

impl Chunks {
    fn delta(&mut self, delta: &Value) {
        for field in ["content", "refusal", "reasoning_content", "reasoning"] {
            append(&mut self.message, field, &delta[field]);
        }
        // Mistral's reasoning models send content as parts.
        items(&delta["content"])
            .for_each(|part| append(&mut self.message, "content", &part["text"]));
        items(&delta["tool_calls"]).for_each(|fragment| self.call(fragment));
        for detail in items(&delta["reasoning_details"]).filter(|detail| detail.is_object()) {
            let continues = |last: &&mut Value| {
                last["type"] == detail["type"]
                    && last["index"] == detail["index"]
                    && detail["data"].is_null()
            };
            let Some(last) = self.details.last_mut().filter(continues) else {
                self.details.push(detail.clone());
                continue;
            };
            for (field, value) in detail
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, value)| !value.is_null() && *value != "")
            {
                if field == "text" || field == "summary" {
                    append(last, field, value)
                } else {
                    last[field] = value.clone()
                }
            }
        }
    }

    fn call(&mut self, fragment: &Value) {
        let (index, id) = (
            fragment["index"].as_u64(),
            fragment["id"].as_str().filter(|id| !id.is_empty()),
        );
        let name = fragment["function"]["name"]
            .as_str()
            .filter(|name| !name.is_empty());
        // Some servers number every call 0, or none at all: a new id, or else a second name, starts a new call.
        let continues = |call: &Value| match (id, name) {
            (Some(id), _) if call["id"] == id => index.is_some() || name.is_none(),
            (None, Some(name)) if call["function"]["name"] == name && index.is_some() => {
                serde_json::from_str::<Value>(&string(&call["function"]["arguments"])).is_err()
            }
            (_, Some(_)) => call["function"]["name"].is_null(),
            (_, None) => true,
        };
        let known = self
            .calls
            .iter()
            .rposition(|(own, _)| *own == index || index.is_none());
        let at = known
            .filter(|at| continues(&self.calls[*at].1))
            .unwrap_or_else(|| {
                self.calls
                    .push((index, json!({"id": id, "type": "function", "function": {}})));
                self.calls.len() - 1
            });
        let call = &mut self.calls[at].1;
        if let Some(name) = name {
            call["function"]["name"] = name.into();
        }
        match &fragment["function"]["arguments"] {
            object @ Value::Object(_) => call["function"]["arguments"] = object.to_string().into(),
            text => append(&mut call["function"], "arguments", text),
        }
        if let Some(extra) = fragment.get("extra_content") {
            merge(&mut call["extra_content"], extra);
        }
    }
}

impl Assembler for Chunks {
    fn event(&mut self, mut chunk: Value) -> Result<bool, Broken> {
        let choice = &chunk["choices"][0];
        if !choice["error"].is_null() {
            return Err(Broken::Said(choice.clone()));
        }
        self.has_choice |= choice.is_object();
        self.delta(choice.get("delta").unwrap_or(&choice["message"]));
        self.finish = choice["finish_reason"]
            .as_str()
            .filter(|reason| !reason.is_empty())
            .map(str::to_owned)
            .or(self.finish.take());
        if chunk["usage"].is_object() {
            self.usage = chunk["usage"].take();
        }
        Ok(false)
    }

    fn ends_at_done(&self) -> bool {
        true
    }

    fn whole(&mut self, response: Value) -> Result<bool, Broken> {
        self.event(response).map(|_| true)
    }

    fn usage(&self) -> Option<Usage> {
        read_usage(&self.usage)
    }

    fn finish(self: Box<Self>, ended: bool) -> Result<Reply, Broken> {
        let Self {
            mut message,
            calls,
            details,
            finish,
            usage,
            has_choice,
        } = *self;
        if !has_choice || !(ended || finish.is_some()) {
            return Err(CUT);
        }
        let stop = match finish.as_deref() {
            Some("error" | "insufficient_system_resource") => {
                return Err(Broken::Incomplete("the server gave up on the reply"));
            }
            Some("length" | "model_length") => Stop::CutOff,
            Some("content_filter") => Stop::Refused,
            _ if !string(&message["refusal"]).is_empty() => Stop::Refused,
            _ => Stop::Finished,
        };
        let calls: Vec<Value> = calls.into_iter().map(|(_, call)| call).collect();
        let call = |it: &Value| ToolCall {
            id: string(&it["id"]),
            name: string(&it["function"]["name"]),
            arguments: string(&it["function"]["arguments"]),
        };
        let mut reply = Reply {
            text: string(&message["content"]) + &string(&message["refusal"]),
            reasoning: string(
                message
                    .get("reasoning_content")
                    .unwrap_or(&message["reasoning"]),
            ),
            calls: calls.iter().map(call).collect(),
            stop,
            usage: read_usage(&usage),
            cost_usd: usage["cost"].as_f64(),
            raw: Value::Null,
        };
        for (field, list) in [("tool_calls", calls), ("reasoning_details", details)]
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
        {
            message[field] = list.into();
        }
        reply.raw = message;
        Ok(reply)
    }
}

fn read_usage(usage: &Value) -> Option<Usage> {
    let (input, output) = (
        usage["prompt_tokens"].as_u64()?,
        count(&usage["completion_tokens"]),
    );
    let reasoning = count(&usage["completion_tokens_details"]["reasoning_tokens"]);
    // xAI leaves reasoning out of the completion's count, which its total shows.
    let is_apart = reasoning > 0
        && count(&usage["total_tokens"]).checked_sub(input) == output.checked_add(reasoning);
    Some(Usage {
        input,
        output: if is_apart {
            output.saturating_add(reasoning)
        } else {
            output
        },
        cache_read: count(&usage["prompt_tokens_details"]["cached_tokens"])
            .max(count(&usage["prompt_cache_hit_tokens"])),
        cache_write: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        reasoning,
    })
}
