//! OpenAI's Responses API, used without server-side state.

use serde_json::{Value, json};

use super::billing::{Billing, stated_cost};
use super::endpoint::Endpoint;
use super::json::{count, has_words, items, string};
use super::protocol::{
    Assembler, Broken, CUT, Codec, Outgoing, accept_unknown_finish, arguments_object,
};
use super::{Purpose, Request};
use crate::base::blob::fingerprint;
use crate::base::chat::{Message, Reply, Stop, ToolCall, ToolResult, ToolSpec, Usage};
use crate::base::config::ModelSettings;
use crate::data::net::under;

pub const CODEC: Codec = Codec {
    check: |_, _| Ok(()),
    outgoing,
    assembler: || Box::<Events>::default(),
    has_output,
};

fn outgoing(endpoint: &Endpoint, settings: &ModelSettings, request: &Request) -> Outgoing {
    let tools: Vec<Value> = request.tools.iter().map(tool).collect();
    let text = request.schema.map(|schema| {
        json!({
            "format": {"type": "json_schema", "name": "reply", "schema": schema, "strict": true},
        })
    });
    let cache_key = match request.purpose {
        Purpose::Episode {
            question,
            trial,
            call: None,
            ..
        } => Some(fingerprint(&(request.system, question, trial))),
        _ => None,
    };
    let mut body = json!({
        "model": endpoint.model,
        "stream": true,
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "instructions": (!request.system.is_empty()).then_some(request.system),
        "tools": (!tools.is_empty()).then_some(tools),
        "text": text,
        "max_output_tokens": settings.max_tokens,
        "temperature": settings.temperature,
        "top_p": settings.top_p,
        "prompt_cache_key": cache_key,
    });
    if let Some(effort) = &settings.reasoning_effort {
        body["reasoning"]["effort"] = json!(effort);
    }
    if request.wants_summary {
        body["reasoning"]["summary"] = json!("auto");
    }
    body["input"] = input(request.messages).into();
    let path = if endpoint.base.path() == "/" {
        "v1/responses"
    } else {
        "responses"
    };
    Outgoing {
        url: under(&endpoint.base, path),
        headers: Vec::new(),
        body,
    }
}

fn input(messages: &[Message]) -> Vec<Value> {
    let mut input = Vec::new();
    for message in messages {
        match message {
            Message::User(text) => input.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => input.extend(assistant(reply)),
            Message::Results(results) => input.extend(results.iter().map(tool_result)),
        }
    }
    input
}

fn assistant(reply: &Reply) -> Vec<Value> {
    if reply.raw.is_null() {
        return rebuilt(reply);
    }
    let mut output: Vec<Value> = items(&reply.raw).cloned().collect();
    // A reply that was cut off can end in reasoning, which is refused without the item that it
    // led to.
    while output
        .last()
        .is_some_and(|item| item["type"] == "reasoning")
    {
        output.pop();
    }
    output
}

/// The items of a reply that another model gave.
fn rebuilt(reply: &Reply) -> Vec<Value> {
    let mut output = Vec::new();
    if !reply.text.is_empty() {
        output.push(json!({"role": "assistant", "content": reply.text}));
    }
    for call in &reply.calls {
        output.push(json!({
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": arguments_object(call).to_string(),
        }));
    }
    output
}

fn tool_result(result: &ToolResult) -> Value {
    json!({"type": "function_call_output", "call_id": result.id, "output": result.text})
}

fn tool(spec: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "name": spec.name,
        "description": spec.description,
        "parameters": spec.parameters,
        // Without this, optional parameters can become mandatory.
        "strict": false,
    })
}

/// Without a summary, hidden reasoning shows only as items that end.
fn has_output(event: &Value) -> bool {
    has_words(event, &["delta"]) || event["type"] == "response.output_item.done"
}

#[derive(Default)]
struct Events {
    /// The finished items. Only these are sure to carry their encrypted reasoning.
    done: Vec<Value>,
    response: Value,
}

impl Events {
    fn stop(&self, calls: &[ToolCall]) -> Result<Stop, Broken> {
        let status = self.response["status"].as_str().unwrap_or("completed");
        let reason = self.response["incomplete_details"]["reason"].as_str();
        match reason.filter(|reason| !reason.is_empty()).unwrap_or(status) {
            "completed" => Ok(Stop::Finished),
            "max_output_tokens" | "max_tokens" => Ok(Stop::CutOff),
            "content_filter" => Ok(Stop::Refused),
            reason => accept_unknown_finish(reason, calls).map(|()| Stop::Finished),
        }
    }

    /// The reply's items: as they were streamed, and from the final list where the stream had fewer.
    fn output(&self) -> Vec<Value> {
        let listed = &self.response["output"];
        if items(listed).count() <= self.done.len() {
            return self.done.clone();
        }
        let mut output = Vec::new();
        for item in items(listed) {
            let id = &item["id"];
            let streamed = self
                .done
                .iter()
                .find(|done| !id.is_null() && done["id"] == *id);
            output.push(streamed.unwrap_or(item).clone());
        }
        output
    }
}

impl Assembler for Events {
    fn event(&mut self, mut event: Value) -> Result<bool, Broken> {
        match event["type"].as_str() {
            Some("response.output_item.done") => self.done.push(event["item"].take()),
            Some("response.completed" | "response.incomplete" | "response.failed") => {
                return self.whole(event["response"].take());
            }
            _ => {}
        }
        Ok(false)
    }

    fn whole(&mut self, response: Value) -> Result<bool, Broken> {
        if response["status"] == "failed" || !response["error"].is_null() {
            return Err(Broken::Said(
                json!({"error": response["error"], "message": "the response failed"}),
            ));
        }
        self.response = response;
        Ok(self.response["output"].is_array() || !self.done.is_empty())
    }

    fn usage(&self) -> Option<Usage> {
        let usage = &self.response["usage"];
        usage["input_tokens"].as_u64().map(|input| Usage {
            input,
            output: count(&usage["output_tokens"]),
            cache_read: count(&usage["input_tokens_details"]["cached_tokens"]),
            cache_write: count(&usage["input_tokens_details"]["cache_write_tokens"]),
            reasoning: count(&usage["output_tokens_details"]["reasoning_tokens"]),
        })
    }

    fn billing(&self) -> Billing {
        Billing {
            stated_cost: stated_cost(&self.response["usage"]),
            tier: string(&self.response["service_tier"]),
        }
    }

    fn finish(self: Box<Self>, ended: bool) -> Result<Reply, Broken> {
        if !ended {
            return Err(CUT);
        }
        let output = self.output();
        let mut reply = Reply {
            usage: self.usage(),
            ..Reply::default()
        };
        let mut thoughts = Vec::new();
        let mut has_refusal = false;
        for item in &output {
            match item["type"].as_str() {
                Some("message") => {
                    for part in items(&item["content"]) {
                        reply.text += &string(&part["text"]);
                        reply.text += &string(&part["refusal"]);
                        has_refusal |= part["type"] == "refusal";
                    }
                }
                Some("reasoning") => {
                    let parts = items(&item["summary"]).chain(items(&item["content"]));
                    thoughts.extend(parts.map(|part| string(&part["text"])));
                }
                Some("function_call") => reply.calls.push(ToolCall {
                    id: string(&item["call_id"]),
                    name: string(&item["name"]),
                    arguments: string(&item["arguments"]),
                }),
                _ => {}
            }
        }
        reply.stop = if has_refusal {
            Stop::Refused
        } else {
            self.stop(&reply.calls)?
        };
        reply.reasoning = thoughts.join("\n");
        reply.raw = output.into();
        Ok(reply)
    }
}
