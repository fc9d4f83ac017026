//! Google's generateContent API.

use serde_json::{Value, json};

use super::Request;
use super::billing::Billing;
use super::endpoint::Endpoint;
use super::json::{append, count, drop_nulls, has_words, items, string};
use super::protocol::{
    Assembler, Broken, CUT, Codec, EMPTY_REPLY, Outgoing, accept_unknown_finish, arguments_object,
};
use crate::base::chat::{Message, Reply, Stop, ToolCall, ToolResult, ToolSpec, Usage};
use crate::base::config::ModelSettings;
use crate::base::error::FaultKind;
use crate::base::text::pattern;
use crate::data::net::under;

/// What Google takes in place of a signature, on a call that Gemini did not make.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub const CODEC: Codec = Codec {
    check: |_, _| Ok(()),
    outgoing,
    assembler: || Box::<Chunks>::default(),
    has_output,
};

fn outgoing(endpoint: &Endpoint, settings: &ModelSettings, request: &Request) -> Outgoing {
    Outgoing {
        url: url(endpoint),
        headers: Vec::new(),
        body: body(settings, request),
    }
}

fn url(endpoint: &Endpoint) -> url::Url {
    let has_version = pattern!(r"/v1(alpha|beta)?/?$").is_match(endpoint.base.path());
    let version = if has_version { "" } else { "v1beta/" };
    let model = endpoint.model.trim_start_matches("models/");
    let path = format!("{version}models/{model}:streamGenerateContent");
    let mut url = under(&endpoint.base, &path);
    url.query_pairs_mut().append_pair("alt", "sse");
    url
}

fn body(settings: &ModelSettings, request: &Request) -> Value {
    let system = json!({"parts": [{"text": request.system}]});
    let tools: Vec<Value> = request.tools.iter().map(tool).collect();
    let thinking = match (settings.thinking_budget, &settings.reasoning_effort) {
        (Some(budget), _) => Some(json!({"thinkingBudget": budget})),
        (None, effort) => effort
            .as_ref()
            .map(|effort| json!({"thinkingLevel": effort.to_uppercase()})),
    };
    let mut body = json!({
        "systemInstruction": (!request.system.is_empty()).then_some(system),
        "tools": (!tools.is_empty()).then(|| json!([{"functionDeclarations": tools}])),
        "generationConfig": {
            "maxOutputTokens": settings.max_tokens,
            "temperature": settings.temperature,
            "topP": settings.top_p,
            "thinkingConfig": thinking,
            "responseMimeType": request.schema.map(|_| "application/json"),
            "responseJsonSchema": request.schema,
        },
    });
    if request.wants_summary {
        body["generationConfig"]["thinkingConfig"]["includeThoughts"] = json!(true);
    }
    drop_nulls(&mut body["generationConfig"]);
    body["contents"] = contents(request.messages).into();
    body
}

fn tool(spec: &ToolSpec) -> Value {
    json!({
        "name": spec.name,
        "description": spec.description,
        "parametersJsonSchema": spec.parameters,
    })
}

fn contents(messages: &[Message]) -> Vec<Value> {
    let mut contents = Vec::new();
    let mut last_parts = &Value::Null;
    for message in messages {
        match message {
            Message::User(text) => {
                contents.push(json!({"role": "user", "parts": [{"text": text}]}))
            }
            Message::Assistant(reply) => {
                last_parts = &reply.raw;
                contents.push(json!({"role": "model", "parts": parts(reply)}));
            }
            Message::Results(results) => {
                let parts: Value = results
                    .iter()
                    .map(|result| tool_result(result, last_parts))
                    .collect();
                contents.push(json!({"role": "user", "parts": parts}));
            }
        }
    }
    contents
}

fn parts(reply: &Reply) -> Vec<Value> {
    let mut parts: Vec<Value> = items(&reply.raw).cloned().collect();
    if reply.raw.is_null() {
        parts = rebuilt(reply);
    }
    if parts.is_empty() {
        parts.push(json!({"text": EMPTY_REPLY}));
    }
    parts
}

/// The parts of a reply that another model gave.
fn rebuilt(reply: &Reply) -> Vec<Value> {
    let mut parts = Vec::new();
    if !reply.text.is_empty() {
        parts.push(json!({"text": reply.text}));
    }
    for (index, call) in reply.calls.iter().enumerate() {
        let mut part = json!({"functionCall": {"name": call.name, "args": arguments_object(call)}});
        if index == 0 {
            part["thoughtSignature"] = NO_SIGNATURE.into();
        }
        parts.push(part);
    }
    parts
}

fn tool_result(result: &ToolResult, calls: &Value) -> Value {
    let field = if result.is_error { "error" } else { "output" };
    let mut response = json!({"name": result.name, "response": {field: result.text}});
    // An id of our own making would be unknown to the server.
    if items(calls).any(|part| part["functionCall"]["id"] == result.id.as_str()) {
        response["id"] = result.id.as_str().into();
    }
    json!({"functionResponse": response})
}

fn has_output(chunk: &Value) -> bool {
    items(&chunk["candidates"][0]["content"]["parts"]).any(|part| {
        has_words(part, &["text", "thoughtSignature"]) || part["functionCall"].is_object()
    })
}

#[derive(Default)]
struct Chunks {
    parts: Vec<Value>,
    service_tier: String,
    finish: Option<String>,
    /// Why the prompt was turned away.
    block_reason: Option<String>,
    continuation: Value,
    /// Of the request under way. Only its last count can be trusted.
    usage: Option<Usage>,
    /// Of the requests that this one continues.
    earlier_usage: Usage,
}

impl Chunks {
    /// Joins plain text to the text before it. A part with a signature stays exactly as it came.
    fn add_part(&mut self, part: &Value) {
        if !is_plain_text(part) {
            self.parts.push(part.clone());
        } else if let Some(last) = self.parts.last_mut()
            && is_plain_text(last)
            && last["thought"] == part["thought"]
        {
            append(last, "text", &part["text"]);
        } else if !string(&part["text"]).is_empty() {
            self.parts.push(part.clone());
        }
    }

    fn stop(&self, calls: &[ToolCall]) -> Result<Stop, Broken> {
        let reason = self.block_reason.as_ref().or(self.finish.as_ref());
        match reason.ok_or(CUT)?.as_str() {
            "STOP" => Ok(Stop::Finished),
            "MAX_TOKENS" | "CONTINUATION" => Ok(Stop::CutOff),
            "SAFETY" | "RECITATION" | "PROHIBITED_CONTENT" | "BLOCKLIST" | "SPII" => {
                Ok(Stop::Refused)
            }
            "ESCALATION" | "MODEL_ARMOR" | "JAILBREAK" => Ok(Stop::Refused),
            "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" => Err(Broken::Incomplete(
                "the model wrote a malformed function call",
            )),
            "MALFORMED_RESPONSE" => Err(Broken::Incomplete("the reply was malformed")),
            "MISSING_THOUGHT_SIGNATURE" => Err(Broken::Said(
                json!({"code": 400, "message": "a thought signature is missing"}),
            )),
            "PUP_LIMITED_DISABLED" => {
                let cause = "the account is limited or disabled under Google's Prohibited Use \
                             Policy. Have it restored, or use another key, then resume";
                Err(Broken::Ended(FaultKind::Fatal, cause.to_owned()))
            }
            reason => accept_unknown_finish(reason, calls).map(|()| Stop::Finished),
        }
    }
}

fn is_plain_text(part: &Value) -> bool {
    part.as_object()
        .is_some_and(|fields| fields.keys().all(|key| key == "text" || key == "thought"))
}

fn read_usage(usage: &Value) -> Option<Usage> {
    let reasoning = count(&usage["thoughtsTokenCount"]);
    Some(Usage {
        input: usage["promptTokenCount"].as_u64()?,
        output: count(&usage["candidatesTokenCount"]).saturating_add(reasoning),
        cache_read: count(&usage["cachedContentTokenCount"]),
        cache_write: 0,
        reasoning,
    })
}

/// Vertex names the tier as a kind of traffic, such as `ON_DEMAND_FLEX`.
fn read_tier(usage: &Value) -> Option<String> {
    let tier = usage["serviceTier"]
        .as_str()
        .or(usage["trafficType"].as_str())?;
    Some(tier.trim_start_matches("ON_DEMAND_").to_lowercase())
}

impl Assembler for Chunks {
    fn event(&mut self, chunk: Value) -> Result<bool, Broken> {
        let candidate = &chunk["candidates"][0];
        for part in items(&candidate["content"]["parts"]) {
            self.add_part(part);
        }
        if let Some(reason) = candidate["finishReason"].as_str() {
            self.finish = Some(reason.to_owned());
            self.continuation = candidate["continuationToken"].clone();
        }
        if let Some(tier) = read_tier(&chunk["usageMetadata"]) {
            self.service_tier = tier;
        }
        if let Some(reason) = chunk["promptFeedback"]["blockReason"].as_str() {
            self.block_reason = Some(reason.to_owned());
        }
        self.usage = read_usage(&chunk["usageMetadata"]).or(self.usage);
        Ok(false)
    }

    fn whole(&mut self, response: Value) -> Result<bool, Broken> {
        let Value::Array(chunks) = response else {
            return self.event(response);
        };
        for chunk in chunks {
            self.event(chunk)?;
        }
        Ok(false)
    }

    fn continuation(&mut self) -> Option<Value> {
        if self.finish.as_deref() != Some("CONTINUATION") || self.continuation.is_null() {
            return None;
        }
        self.finish = None;
        self.earlier_usage += self.usage.take().unwrap_or_default();
        Some(json!({"continuationToken": self.continuation.take()}))
    }

    fn usage(&self) -> Option<Usage> {
        self.usage.map(|mut usage| {
            usage += self.earlier_usage;
            usage
        })
    }

    fn billing(&self) -> Billing {
        Billing {
            stated_cost: None,
            tier: self.service_tier.clone(),
        }
    }

    /// The stream has no last event: its finish reason shows that the reply is complete.
    fn finish(self: Box<Self>, _: bool) -> Result<Reply, Broken> {
        let mut reply = Reply {
            usage: self.usage(),
            ..Reply::default()
        };
        for part in &self.parts {
            if part["thought"] == true {
                reply.reasoning += &string(&part["text"]);
            } else {
                reply.text += &string(&part["text"]);
            }
            if let Some(call) = part.get("functionCall") {
                reply.calls.push(ToolCall {
                    id: string(&call["id"]),
                    name: string(&call["name"]),
                    arguments: call["args"].to_string(),
                });
            }
        }
        reply.stop = self.stop(&reply.calls)?;
        reply.raw = self.parts.into();
        Ok(reply)
    }
}
