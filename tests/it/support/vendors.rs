//! A scripted server for each wire protocol, which refuses what the real one would.

use super::chat::error;
use super::{Output, Request, Response, Sandbox, Server, Value, json};

pub const KEY: &str = "sk-test-0123456789";
const VERDICT: &str = r#"{"reason": "Fine.", "pass": true}"#;

fn items(list: &Value) -> Vec<&Value> {
    list.as_array().into_iter().flatten().collect()
}

/// Two parallel calls, then two single ones, an overflow, and after the cut a submission.
fn script(request: &Request, turns: usize) -> Option<Vec<(String, &'static str, Value)>> {
    let sum = |nth: usize| {
        (
            format!("call{turns}{nth}"),
            "calculator",
            json!({"expression": "6*7"}),
        )
    };
    match turns {
        _ if request.body.to_string().contains("were removed") => Some(vec![(
            "last".into(),
            "submit_final_result",
            json!({"final_result": "42"}),
        )]),
        0 => Some(vec![sum(0), sum(1)]),
        1 | 2 => Some(vec![sum(0)]),
        _ => None,
    }
}

/// How many turns a fork kept from another provider, which have no reasoning to send back.
fn foreign_turns(request: &Request) -> usize {
    let first_calls = regex::Regex::new(r#""id":"k[0-9]{5}000""#).unwrap();
    first_calls.find_iter(&request.body.to_string()).count()
}

fn refuse(rule: &str) -> Response {
    Response::json(
        400,
        json!({"error": {"message": rule, "type": "invalid_request_error"}}),
    )
}

fn responses(request: &Request) -> Response {
    let body = &request.body;
    let input = items(&request.body["input"]);
    let of = |kind: &str| {
        input
            .iter()
            .filter(|item| item["type"] == kind)
            .collect::<Vec<_>>()
    };
    let ids = |kind: &str| {
        of(kind)
            .iter()
            .map(|item| &item["call_id"])
            .collect::<Vec<_>>()
    };
    let is_sound = request.header("authorization") == format!("Bearer {KEY}")
        && body["store"] == false
        && items(&body["tools"])
            .iter()
            .all(|tool| tool["strict"] == false && tool["name"].is_string())
        && ids("function_call") == ids("function_call_output")
        && of("reasoning")
            .iter()
            .all(|item| item["encrypted_content"] == "sealed" && item["summary"] == json!([]))
        && input.last().unwrap()["type"] != "reasoning";
    let mut output = vec![
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}),
    ];
    let turns = input.windows(2).filter(|pair| {
        pair[0]["type"] == "function_call" && pair[1]["type"] == "function_call_output"
    });
    match script(request, turns.count()) {
        _ if !is_sound => return refuse("malformed"),
        _ if !request.has_tools() => output.push(json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": VERDICT}]})),
        Some(calls) => output.extend(calls.iter().map(|(id, name, arguments)| json!({"type": "function_call", "id": "fc_1", "call_id": id, "name": name, "arguments": arguments.to_string()}))),
        None => return error(400, "context_length_exceeded"),
    }
    let usage = json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 60}, "output_tokens": 10, "output_tokens_details": {"reasoning_tokens": 4}});
    let done = output
        .iter()
        .enumerate()
        .map(|(index, item)| json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    Response::events(done.chain([
        json!({"type": "response.novel"}),
        json!({"type": "response.completed", "response": {"status": "completed", "output": output, "usage": usage}}),
    ]))
}

fn anthropic(request: &Request) -> Response {
    let body = &request.body;
    let messages = items(&request.body["messages"]);
    let blocks = |kind: &str| {
        messages
            .iter()
            .flat_map(|message| items(&message["content"]))
            .filter(|block| block["type"] == kind)
            .collect::<Vec<_>>()
    };
    let turns = messages
        .iter()
        .filter(|message| message["role"] == "assistant")
        .count();
    let is_cut = body.to_string().contains("were removed");
    let is_sound = request.header("x-api-key") == KEY
        && request.header("anthropic-version").is_empty() == body["anthropic_version"].is_string()
        && body["max_tokens"].is_u64()
        && body["temperature"].is_null()
        && blocks("text").iter().all(|block| block["text"] != "")
        && blocks("tool_use")
            .iter()
            .map(|block| &block["id"])
            .eq(blocks("tool_result")
                .iter()
                .map(|block| &block["tool_use_id"]))
        && (is_cut
            || blocks("thinking")
                .iter()
                .filter(|block| block["signature"] == "signed")
                .count()
                == turns - foreign_turns(request))
        && (!request.has_tools() || body.to_string().contains("cache_control"));
    let mut content = vec![(
        json!({"type": "thinking", "thinking": "", "signature": ""}),
        json!({"type": "signature_delta", "signature": "signed"}),
    )];
    match script(request, turns) {
        _ if !is_sound => return refuse("malformed"),
        _ if is_cut && !blocks("thinking").is_empty() => {
            return refuse("thinking is bound to a different conversation");
        }
        _ if !request.has_tools() => content.push((
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": VERDICT}),
        )),
        Some(calls) => content.extend(calls.iter().map(|(id, name, arguments)| {
            (
                json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            )
        })),
        None => return refuse("prompt is too long: 9 tokens > 8 maximum"),
    }
    let start = json!({"type": "message_start", "message": {"usage": {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 1}}});
    let blocks = content
        .into_iter()
        .enumerate()
        .flat_map(|(index, (block, delta))| {
            [
                json!({"type": "content_block_start", "index": index, "content_block": block}),
                json!({"type": "content_block_delta", "index": index, "delta": delta}),
                json!({"type": "content_block_stop", "index": index}),
            ]
        });
    let end = json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 10, "output_tokens_details": {"thinking_tokens": 4}}});
    Response::events(
        [start, json!({"type": "ping"})]
            .into_iter()
            .chain(blocks)
            .chain([end, json!({"type": "message_stop"})]),
    )
}

fn gemini(request: &Request) -> Response {
    let contents = items(&request.body["contents"]);
    let having = |content: &Value, field: &str| {
        items(&content["parts"])
            .iter()
            .filter(|part| part[field].is_object())
            .count()
    };
    let replies: Vec<_> = contents
        .windows(2)
        .filter(|pair| pair[0]["role"] == "model")
        .collect();
    let is_answered = |pair: &&[&Value]| {
        having(pair[0], "functionCall") == having(pair[1], "functionResponse")
            && pair[1]["parts"][0]["functionResponse"]["response"].is_object()
    };
    let is_signed = |pair: &&[&Value]| {
        let signature = &items(&pair[0]["parts"])
            .into_iter()
            .find(|part| part["functionCall"].is_object())
            .unwrap()["thoughtSignature"];
        signature == "c2lnbmVk" || signature == "skip_thought_signature_validator"
    };
    let is_sound = request.header("x-goog-api-key") == KEY
        && request.path.ends_with(":streamGenerateContent?alt=sse")
        && replies.iter().all(is_answered)
        && replies.iter().all(is_signed);
    let mut parts: Vec<Value> = match script(request, replies.len()) {
        _ if !is_sound => return refuse("malformed"),
        _ if !request.has_tools() => vec![json!({"text": VERDICT})],
        Some(calls) => calls
            .iter()
            .map(|(_, name, arguments)| json!({"functionCall": {"name": name, "args": arguments}}))
            .collect(),
        None => {
            return refuse("The input token count exceeds the maximum number of tokens allowed");
        }
    };
    parts[0]["thoughtSignature"] = json!("c2lnbmVk");
    let usage = json!({"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 6, "thoughtsTokenCount": 4});
    Response::events([
        json!({"candidates": [{"content": {"role": "model", "parts": [{"text": "{\"pass\": false}", "thought": true}]}}], "usageMetadata": {"promptTokenCount": 7}}),
        json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}], "usageMetadata": usage}),
    ])
}

/// As DeepSeek, which wants its reasoning back and has no schemas.
fn completions(request: &Request) -> Response {
    let replies: Vec<_> = request
        .messages()
        .iter()
        .filter(|message| message["role"] == "assistant")
        .collect();
    let delta = match script(request, replies.len()) {
        _ if request.body["response_format"]["type"] == "json_schema" => {
            return refuse("This response_format type is unavailable now");
        }
        _ if replies
            .iter()
            .skip(foreign_turns(request))
            .any(|reply| reply["reasoning_content"] != "hm")
            || replies
                .iter()
                .any(|reply| !reply["reasoning_content"].is_string())
            || request.body["stream_options"]["include_usage"] != true =>
        {
            return refuse("malformed");
        }
        _ if !request.has_tools() => json!({"content": VERDICT}),
        Some(calls) => {
            let calls = calls.iter().enumerate().map(|(index, (id, name, arguments))| json!({"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}}));
            json!({"tool_calls": calls.collect::<Vec<_>>()})
        }
        None => return refuse("This model's maximum context length is 8 tokens"),
    };
    let usage = json!({"prompt_tokens": 100, "prompt_cache_hit_tokens": 60, "completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 4}});
    let events = [
        json!({"choices": [{"delta": {"reasoning_content": "hm"}}]}),
        json!({"choices": [{"delta": delta, "finish_reason": "stop"}]}),
        json!({"choices": [], "usage": usage}),
    ];
    Response::events(
        events
            .map(|event| event.to_string())
            .into_iter()
            .chain(["[DONE]".into()]),
    )
}

/// The vendor whose protocol the path names, as a cloud serves it. How the key came is left to the test.
pub fn any_vendor(request: &Request) -> Response {
    let mut request = request.clone();
    request.headers.extend([
        ("authorization".into(), format!("Bearer {KEY}")),
        ("x-api-key".into(), KEY.into()),
        ("x-goog-api-key".into(), KEY.into()),
    ]);
    match request.path.split('?').next().unwrap() {
        path if path.ends_with("/responses") => responses(&request),
        path if path.ends_with("/chat/completions") => completions(&request),
        path if path.ends_with(":streamGenerateContent") => gemini(&request),
        _ => anthropic(&request),
    }
}

pub type Vendor = (&'static str, fn(&Request) -> Response, f64);

/// With the cost of 40 fresh, 60 cached and 10 output tokens, in millionths of a dollar.
pub const VENDORS: [Vendor; 4] = [
    ("openai/gpt-6.1-sol", responses, 186.0),
    ("anthropic/claude-sonnet-5-5", anthropic, 186.0),
    ("google/gemini-3.1-pro-preview", gemini, 212.0),
    ("deepseek/deepseek-v4-pro", completions, 95.04),
];

/// `sandbox`, in which `server` is the provider of `model`.
pub fn reaching(sandbox: Sandbox, model: &str, server: &Server) -> Sandbox {
    let provider = model.split('/').next().unwrap().to_uppercase();
    sandbox
        .env(&format!("{provider}_BASE_URL"), &server.url)
        .env(&format!("{provider}_API_KEY"), KEY)
}

/// Plays one ungraded episode into `run`. `settings` is the model's table in tickmark.toml.
pub fn episode(model: &str, server: &Server, settings: &str, options: &str) -> (Sandbox, Output) {
    let sandbox = reaching(Sandbox::new(), model, server);
    sandbox.write("tickmark.toml", format!("[models.'{model}']\n{settings}"));
    let output = sandbox.run(&format!(
        "run --questions Q --model {model} --tools calculator --trials 1 --out run {options}"
    ));
    (sandbox, output)
}
