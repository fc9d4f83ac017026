//! Google's generateContent API.

use serde_json::{Value, json};

use super::Request;
use super::endpoint::Endpoint;
use super::json::{append, count, drop_nulls, items, string};
use super::protocol::{Assembler, Broken, CUT, Codec, EMPTY_REPLY, Outgoing};
use crate::base::chat::{Message, Reply, Stop, ToolCall, ToolResult, ToolSpec, Usage};
use crate::base::config::ModelSettings;
use crate::data::net::under;

pub const CODEC: Codec = Codec {
    check: |_, _| Ok(()),
    outgoing,
    assembler: || Box::<Chunks>::default(),
};

fn outgoing(endpoint: &Endpoint, settings: &ModelSettings, request: &Request) -> Outgoing {
    let mut contents = Vec::new();
    let mut last_parts = &Value::Null;
    for message in request.messages {
        contents.push(match message {
            Message::User(text) => json!({"role": "user", "parts": [{"text": text}]}),
            Message::Assistant(reply) => {
                last_parts = &reply.raw;
                let parts = if items(last_parts).next().is_some() {
                    last_parts.clone()
                } else {
                    json!([{"text": EMPTY_REPLY}])
                };
                json!({"role": "model", "parts": parts})
            }
            Message::Results(results) => {
                json!({"role": "user", "parts": results.iter().map(|it| result(it, last_parts)).collect::<Vec<_>>()})
            }
        });
    }
    let declaration = |it: &ToolSpec| json!({"name": it.name, "description": it.description, "parametersJsonSchema": it.parameters});
    let thinking = match (settings.thinking_budget, &settings.reasoning_effort) {
        (Some(budget), _) => Some(json!({"thinkingBudget": budget})),
        (None, effort) => effort
            .as_ref()
            .map(|effort| json!({"thinkingLevel": effort.to_uppercase()})),
    };
    let mut body = json!({
        "systemInstruction": (!request.system.is_empty()).then(|| json!({"parts": [{"text": request.system}]})),
        "tools": (!request.tools.is_empty()).then(|| json!([{"functionDeclarations": request.tools.iter().map(declaration).collect::<Vec<_>>()}])),
        "generationConfig": {
            "maxOutputTokens": settings.max_tokens,
            "temperature": settings.temperature,
            "topP": settings.top_p,
            "thinkingConfig": thinking,
            "responseMimeType": request.schema.map(|_| "application/json"),
            "responseJsonSchema": request.schema,
        },
    });
    drop_nulls(&mut body["generationConfig"]);
    body["contents"] = contents.into();
    let has_version =
        crate::base::text::pattern!(r"/v1(alpha|beta)?/?$").is_match(endpoint.base.path());
    let model = endpoint.model.trim_start_matches("models/");
    let mut url = under(
        &endpoint.base,
        &format!(
            "{}models/{model}:streamGenerateContent",
            if has_version { "" } else { "v1beta/" }
        ),
    );
    url.query_pairs_mut().append_pair("alt", "sse");
    Outgoing {
        url,
        headers: endpoint
            .key
            .iter()
            .map(|key| ("x-goog-api-key", key.clone()))
            .collect(),
        body,
    }
}

fn result(result: &ToolResult, calls: &Value) -> Value {
    let mut response = json!({"name": result.name, "response": {if result.is_error { "error" } else { "output" }: result.text}});
    // An id of our own making would be unknown to the server.
    if items(calls).any(|part| part["functionCall"]["id"] == result.id.as_str()) {
        response["id"] = result.id.as_str().into();
    }
    json!({"functionResponse": response})
}

#[derive(Default)]
struct Chunks {
    parts: Vec<Value>,
    finish: Option<String>,
    blocked: bool,
    continuation: Value,
    /// Of the request under way. Only its last count can be trusted.
    usage: Option<Usage>,
    /// Of the requests that this one continues.
    earlier_usage: Usage,
}

impl Assembler for Chunks {
    fn event(&mut self, chunk: Value) -> Result<bool, Broken> {
        let candidate = &chunk["candidates"][0];
        let is_plain = |part: &Value| {
            part.as_object()
                .is_some_and(|fields| fields.keys().all(|key| key == "text" || key == "thought"))
        };
        for part in items(&candidate["content"]["parts"]) {
            // A part with a signature stays exactly as it came.
            match self.parts.last_mut() {
                Some(last)
                    if is_plain(last) && is_plain(part) && last["thought"] == part["thought"] =>
                {
                    append(last, "text", &part["text"])
                }
                _ if is_plain(part) && string(&part["text"]).is_empty() => {}
                _ => self.parts.push(part.clone()),
            }
        }
        if let Some(reason) = candidate["finishReason"].as_str() {
            (self.finish, self.continuation) = (
                Some(reason.to_owned()),
                candidate["continuationToken"].clone(),
            );
        }
        self.blocked |= chunk["promptFeedback"]["blockReason"].is_string();
        let usage = &chunk["usageMetadata"];
        if let Some(input) = usage["promptTokenCount"].as_u64() {
            let reasoning = count(&usage["thoughtsTokenCount"]);
            let output = count(&usage["candidatesTokenCount"]).saturating_add(reasoning);
            self.usage = Some(Usage {
                input,
                output,
                cache_read: count(&usage["cachedContentTokenCount"]),
                cache_write: 0,
                reasoning,
            });
        }
        Ok(false)
    }

    fn whole(&mut self, response: Value) -> Result<bool, Broken> {
        match response {
            Value::Array(chunks) => chunks
                .into_iter()
                .try_fold(false, |_, chunk| self.event(chunk)),
            single => self.event(single),
        }
    }

    fn continuation(&mut self) -> Option<Value> {
        self.finish
            .take_if(|reason| reason == "CONTINUATION" && !self.continuation.is_null())?;
        self.earlier_usage += self.usage.take().unwrap_or_default();
        Some(json!({"continuationToken": self.continuation.take()}))
    }

    fn usage(&self) -> Option<Usage> {
        self.usage.map(|mut usage| {
            usage += self.earlier_usage;
            usage
        })
    }

    fn finish(self: Box<Self>, _: bool) -> Result<Reply, Broken> {
        let stop = match self.finish.as_deref() {
            _ if self.blocked => Stop::Refused,
            None => return Err(CUT),
            Some("MALFORMED_FUNCTION_CALL") => {
                return Err(Broken::Incomplete(
                    "the model wrote a malformed function call",
                ));
            }
            Some("MISSING_THOUGHT_SIGNATURE") => {
                return Err(Broken::Said(
                    json!({"code": 400, "message": "a thought signature is missing"}),
                ));
            }
            Some("MAX_TOKENS" | "CONTINUATION") => Stop::CutOff,
            Some("SAFETY" | "RECITATION" | "PROHIBITED_CONTENT" | "BLOCKLIST" | "SPII") => {
                Stop::Refused
            }
            Some(_) => Stop::Finished,
        };
        let text = |thought: bool| {
            self.parts
                .iter()
                .filter(|part| (part["thought"] == true) == thought)
                .map(|part| string(&part["text"]))
                .collect()
        };
        let call = |call: &Value| ToolCall {
            id: string(&call["id"]),
            name: string(&call["name"]),
            arguments: call["args"].to_string(),
        };
        Ok(Reply {
            text: text(false),
            reasoning: text(true),
            calls: self
                .parts
                .iter()
                .filter_map(|part| part.get("functionCall"))
                .map(call)
                .collect(),
            stop,
            usage: self.usage(),
            cost_usd: None,
            raw: self.parts.clone().into(),
        })
    }
}
