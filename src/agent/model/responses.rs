//! OpenAI's Responses API, used without server-side state.

use serde_json::{Value, json};

use super::completions::bearer;
use super::endpoint::Endpoint;
use super::json::{count, items, string};
use super::protocol::{Assembler, Broken, CUT, Codec, Outgoing};
use super::{Purpose, Request};
use crate::base::blob::fingerprint;
use crate::base::chat::{Message, Reply, Stop, ToolCall, Usage};
use crate::base::config::ModelSettings;
use crate::data::net::under;

pub const CODEC: Codec = Codec {
    check: |_, _| Ok(()),
    outgoing,
    assembler: || Box::<Events>::default(),
};

fn outgoing(endpoint: &Endpoint, settings: &ModelSettings, request: &Request) -> Outgoing {
    let mut input = Vec::new();
    for message in request.messages {
        match message {
            Message::User(text) => input.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => {
                // A reply that was cut off can end in reasoning, which is refused without the item that it led to.
                let output: Vec<_> = items(&reply.raw).collect();
                let end = output
                    .iter()
                    .rposition(|item| item["type"] != "reasoning")
                    .map_or(0, |last| last + 1);
                input.extend(output[..end].iter().copied().cloned());
            }
            Message::Results(results) => {
                input.extend(
                    results
                        .iter()
                        .map(|it| json!({"type": "function_call_output", "call_id": it.id, "output": it.text})),
                );
            }
        }
    }
    // Without `strict: false`, optional parameters can become mandatory.
    let tool = |it: &crate::base::chat::ToolSpec| json!({"type": "function", "name": it.name, "description": it.description, "parameters": it.parameters, "strict": false});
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
        "tools": (!request.tools.is_empty()).then(|| request.tools.iter().map(tool).collect::<Vec<_>>()),
        "text": request.schema.map(|schema| json!({"format": {"type": "json_schema", "name": "reply", "schema": schema, "strict": true}})),
        "reasoning": settings.reasoning_effort.as_ref().map(|effort| json!({"effort": effort})),
        "max_output_tokens": settings.max_tokens,
        "temperature": settings.temperature,
        "top_p": settings.top_p,
        "prompt_cache_key": cache_key,
    });
    body["input"] = input.into();
    let path = if endpoint.base.path() == "/" {
        "v1/responses"
    } else {
        "responses"
    };
    Outgoing {
        url: under(&endpoint.base, path),
        headers: bearer(endpoint),
        body,
    }
}

#[derive(Default)]
struct Events {
    /// The finished items. Only these are sure to carry their encrypted reasoning.
    done: Vec<Value>,
    response: Value,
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

    fn finish(self: Box<Self>, ended: bool) -> Result<Reply, Broken> {
        if !ended {
            return Err(CUT);
        }
        let (usage, Self { done, response }) = (self.usage(), *self);
        let listed: Vec<Value> = items(&response["output"]).cloned().collect();
        let from_stream = |item: Value| {
            done.iter()
                .find(|it| !it["id"].is_null() && it["id"] == item["id"])
                .cloned()
                .unwrap_or(item)
        };
        let output = if listed.len() > done.len() {
            listed.into_iter().map(from_stream).collect()
        } else {
            done.clone()
        };
        let of_type = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
        let parts = || of_type("message").flat_map(|message| items(&message["content"]));
        let thoughts = of_type("reasoning")
            .flat_map(|item| items(&item["summary"]).chain(items(&item["content"])));
        let call = |item: &Value| ToolCall {
            id: string(&item["call_id"]),
            name: string(&item["name"]),
            arguments: string(&item["arguments"]),
        };
        Ok(Reply {
            text: parts()
                .map(|part| string(&part["text"]) + &string(&part["refusal"]))
                .collect(),
            reasoning: thoughts
                .map(|part| string(&part["text"]))
                .collect::<Vec<_>>()
                .join("\n"),
            calls: of_type("function_call").map(call).collect(),
            stop: match response["incomplete_details"]["reason"].as_str() {
                Some("content_filter") => Stop::Refused,
                _ if parts().any(|part| part["type"] == "refusal") => Stop::Refused,
                _ if response["status"] == "incomplete" => Stop::CutOff,
                _ => Stop::Finished,
            },
            usage,
            cost_usd: None,
            raw: output.clone().into(),
        })
    }
}
