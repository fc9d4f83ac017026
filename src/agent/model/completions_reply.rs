//! A Chat Completions reply, put together from its stream.

use serde_json::{Value, json};

use super::billing::{Billing, stated_cost};
use super::json::{append, count, has_words, items, merge, set_fields, string};
use super::protocol::{Assembler, Broken, CUT, accept_unknown_finish};
use crate::base::chat::{Reply, Stop, ToolCall, Usage};

pub fn has_output(chunk: &Value) -> bool {
    let choice = &chunk["choices"][0];
    let delta = choice.get("delta").unwrap_or(&choice["message"]);
    let mut parts = items(&delta["content"]).chain(items(&delta["reasoning_details"]));
    has_words(
        delta,
        &["content", "refusal", "reasoning_content", "reasoning"],
    ) || parts.any(|part| {
        has_words(part, &["text", "summary", "data"])
            || items(&part["thinking"]).any(|thought| has_words(thought, &["text"]))
    }) || items(&delta["tool_calls"]).any(|call| {
        let function = &call["function"];
        has_words(function, &["arguments"]) || function["arguments"].is_object()
    })
}

pub struct Chunks {
    message: Value,
    calls: Vec<PartialCall>,
    details: Vec<Value>,
    /// The content as parts of text and of thinking, which is how Mistral's reasoning models send it.
    parts: Vec<Value>,
    finish: Option<String>,
    usage: Value,
    service_tier: String,
    has_choice: bool,
}

impl Default for Chunks {
    fn default() -> Self {
        let message = json!({"role": "assistant"});
        Self {
            message,
            calls: Vec::new(),
            details: Vec::new(),
            parts: Vec::new(),
            finish: None,
            usage: Value::Null,
            service_tier: String::new(),
            has_choice: false,
        }
    }
}

/// A tool call as its fragments arrive.
struct PartialCall {
    /// The index that the stream gave it.
    index: Option<u64>,
    json: Value,
}

/// What a fragment says about the call that it belongs to.
struct CallLabel<'a> {
    index: Option<u64>,
    id: Option<&'a str>,
    name: Option<&'a str>,
}

impl<'a> CallLabel<'a> {
    fn of(fragment: &'a Value) -> Self {
        Self {
            index: fragment["index"].as_u64(),
            id: non_empty(&fragment["id"]),
            name: non_empty(&fragment["function"]["name"]),
        }
    }

    /// Some servers number every call 0, or none at all: a new id, or else a second name, starts a
    /// new call.
    fn continues(&self, call: &Value) -> bool {
        let function = &call["function"];
        match (self.id, self.name) {
            (Some(id), _) if call["id"] == id => self.index.is_some() || self.name.is_none(),
            (None, Some(name)) if function["name"] == name && self.index.is_some() => {
                serde_json::from_str::<Value>(&string(&function["arguments"])).is_err()
            }
            (_, Some(_)) => function["name"].is_null(),
            (_, None) => true,
        }
    }
}

fn non_empty(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// Joins `text` to the last of `parts`, or starts a part after one of another type.
fn add_text(parts: &mut Vec<Value>, text: &Value) {
    if non_empty(text).is_none() {
        return;
    }
    match parts.last_mut() {
        Some(last) if last["type"] == "text" => append(last, "text", text),
        _ => parts.push(json!({"type": "text", "text": text})),
    }
}

impl Chunks {
    fn add_delta(&mut self, delta: &Value) {
        for field in ["refusal", "reasoning_content", "reasoning"] {
            append(&mut self.message, field, &delta[field]);
        }
        add_text(&mut self.parts, &delta["content"]);
        for part in items(&delta["content"]) {
            if part["type"] == "thinking" {
                self.add_thinking(part);
            } else {
                add_text(&mut self.parts, &part["text"]);
            }
        }
        for fragment in items(&delta["tool_calls"]) {
            self.add_call_fragment(fragment);
        }
        for detail in items(&delta["reasoning_details"]).filter(|detail| detail.is_object()) {
            self.add_reasoning_detail(detail);
        }
    }

    /// A signature covers the thinking before it, so any that follows is a part of its own.
    fn add_thinking(&mut self, fragment: &Value) {
        let signature = &fragment["signature"];
        if items(&fragment["thinking"]).next().is_none() && non_empty(signature).is_none() {
            return;
        }
        let mut part = self
            .parts
            .pop_if(|last| {
                last["type"] == "thinking"
                    && (last["signature"].is_null() || last["signature"] == *signature)
            })
            .unwrap_or_else(|| json!({"type": "thinking", "thinking": []}));
        if let Some(thoughts) = part["thinking"].as_array_mut() {
            for thought in items(&fragment["thinking"]) {
                match thought.get("text") {
                    Some(text) => add_text(thoughts, text),
                    None => thoughts.push(thought.clone()),
                }
            }
        }
        if non_empty(signature).is_some() {
            part["signature"] = signature.clone();
        }
        self.parts.push(part);
    }

    /// The reasoning in the first form that has any, since servers send it in several at once.
    fn reasoning(&self) -> String {
        let thoughts = self.parts.iter().flat_map(|part| items(&part["thinking"]));
        let details = self.details.iter();
        let forms = [
            string(&self.message["reasoning_content"]),
            string(&self.message["reasoning"]),
            thoughts.map(|thought| string(&thought["text"])).collect(),
            details
                .map(|detail| string(&detail["text"]) + &string(&detail["summary"]))
                .collect(),
        ];
        let shown = forms.into_iter().find(|form| !form.trim().is_empty());
        shown.unwrap_or_default()
    }

    fn add_reasoning_detail(&mut self, detail: &Value) {
        let continued = self.details.last_mut().filter(|last| {
            last["type"] == detail["type"]
                && last["index"] == detail["index"]
                && detail["data"].is_null()
        });
        let Some(last) = continued else {
            self.details.push(detail.clone());
            return;
        };
        for (field, value) in set_fields(detail).filter(|(_, value)| *value != "") {
            if field == "text" || field == "summary" {
                append(last, field, value);
            } else {
                last[field] = value.clone();
            }
        }
    }

    fn add_call_fragment(&mut self, fragment: &Value) {
        let label = CallLabel::of(fragment);
        let latest = self
            .calls
            .iter()
            .rposition(|call| call.index == label.index || label.index.is_none());
        let position = match latest {
            Some(position) if label.continues(&self.calls[position].json) => position,
            _ => {
                self.calls.push(PartialCall {
                    index: label.index,
                    json: json!({"id": label.id, "type": "function", "function": {}}),
                });
                self.calls.len() - 1
            }
        };
        let call = &mut self.calls[position].json;
        if let Some(name) = label.name {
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

    /// Compatible servers pass on the finish reasons of the models behind them.
    fn stop(&self, calls: &[ToolCall]) -> Result<Stop, Broken> {
        let reason = self.finish.as_deref().unwrap_or("stop");
        match reason.to_lowercase().as_str() {
            "error" | "abort" | "network_error" | "insufficient_system_resource" => {
                Err(Broken::Incomplete("the server gave up on the reply"))
            }
            "model_context_window_exceeded" => Err(Broken::Overflow),
            "length" | "model_length" | "max_tokens" => Ok(Stop::CutOff),
            "content_filter" | "content_filtered" | "guardrail_intervened" => Ok(Stop::Refused),
            "refusal" | "safety" | "sensitive" => Ok(Stop::Refused),
            _ if non_empty(&self.message["refusal"]).is_some() => Ok(Stop::Refused),
            "stop" | "stop_sequence" | "end_turn" | "eos" | "eos_token" | "complete" => {
                Ok(Stop::Finished)
            }
            "tool_calls" | "tool_call" | "tool_use" | "function_call" => Ok(Stop::Finished),
            _ => accept_unknown_finish(reason, calls).map(|()| Stop::Finished),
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
        self.add_delta(choice.get("delta").unwrap_or(&choice["message"]));
        if let Some(reason) = non_empty(&choice["finish_reason"]) {
            self.finish = Some(reason.to_owned());
        }
        if let Some(tier) = non_empty(&chunk["service_tier"]) {
            self.service_tier = tier.to_owned();
        }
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

    fn billing(&self) -> Billing {
        Billing {
            stated_cost: stated_cost(&self.usage),
            tier: self.service_tier.clone(),
        }
    }

    fn finish(self: Box<Self>, ended: bool) -> Result<Reply, Broken> {
        if !self.has_choice || !(ended || self.finish.is_some()) {
            return Err(CUT);
        }
        let calls: Vec<_> = self
            .calls
            .iter()
            .map(|call| read_call(&call.json))
            .collect();
        let stop = self.stop(&calls)?;
        let reasoning = self.reasoning();
        let text: String = self
            .parts
            .iter()
            .map(|part| string(&part["text"]))
            .collect();
        let mut message = self.message;
        if self.parts.iter().any(|part| part["type"] == "thinking") {
            message["content"] = self.parts.into();
        } else if !text.is_empty() {
            message["content"] = text.as_str().into();
        }
        if !self.calls.is_empty() {
            message["tool_calls"] = self.calls.into_iter().map(|call| call.json).collect();
        }
        if !self.details.is_empty() {
            message["reasoning_details"] = self.details.into();
        }
        Ok(Reply {
            text: text + &string(&message["refusal"]),
            reasoning,
            calls,
            stop,
            usage: read_usage(&self.usage),
            raw: message,
            ..Reply::default()
        })
    }
}

fn read_call(call: &Value) -> ToolCall {
    ToolCall {
        id: string(&call["id"]),
        name: string(&call["function"]["name"]),
        arguments: string(&call["function"]["arguments"]),
    }
}

fn read_usage(usage: &Value) -> Option<Usage> {
    let input = usage["prompt_tokens"].as_u64()?;
    let output = count(&usage["completion_tokens"]);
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
