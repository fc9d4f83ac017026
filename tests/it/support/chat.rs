//! Scripted agents and judges, in Chat Completions. Every reply uses 100 input and 10 output tokens.

use super::{Request, Response, Server, Value, json};

impl Request {
    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    /// What was said in `role`, in order.
    pub fn said(&self, role: &str) -> Vec<&str> {
        self.messages()
            .iter()
            .filter(|message| message["role"] == role)
            .map(|message| message["content"].as_str().unwrap_or(""))
            .collect()
    }

    pub fn question(&self) -> &str {
        self.said("user")[0]
    }

    /// From 1.
    pub fn turn(&self) -> usize {
        self.said("assistant").len() + 1
    }

    /// The number in `judge0`, `judge1`, …
    pub fn seat(&self) -> Option<usize> {
        self.body["model"]
            .as_str()?
            .strip_prefix("judge")?
            .parse()
            .ok()
    }

    pub fn has_tools(&self) -> bool {
        self.body["tools"].is_array()
    }
}

pub fn stream(deltas: Vec<Value>, finish: &str) -> Response {
    let chunks = deltas
        .into_iter()
        .map(|delta| json!({"choices": [{"delta": delta}]}).to_string());
    let end = [
        json!({"choices": [{"delta": {}, "finish_reason": finish}]}),
        json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}),
    ];
    Response::events(
        chunks
            .chain(end.map(|event| event.to_string()))
            .chain(["[DONE]".into()]),
    )
}

/// A reply that repeats `delta` and never ends.
pub fn endless(delta: Value) -> Response {
    Response::Drip(format!(
        "data: {}\n\n",
        json!({"choices": [{"delta": delta}]})
    ))
}

pub fn ending(text: &str, finish: &str) -> Response {
    stream(vec![json!({"content": text})], finish)
}

pub fn say(text: &str) -> Response {
    ending(text, "stop")
}

/// Arguments that are a string are sent as they stand. They arrive in two fragments.
pub fn call(calls: &[(&str, Value)]) -> Response {
    let deltas = calls.iter().enumerate().flat_map(|(index, (name, arguments))| {
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        let (first, rest) = arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
        [
            json!({"index": index, "id": format!("id{index}"), "function": {"name": name, "arguments": first}}),
            json!({"index": index, "function": {"arguments": rest}}),
        ]
    });
    stream(
        deltas.map(|call| json!({"tool_calls": [call]})).collect(),
        "tool_calls",
    )
}

pub fn calculate(expression: &str) -> Response {
    call(&[("calculator", json!({"expression": expression}))])
}

pub fn submit(answer: &str) -> Response {
    call(&[("submit_final_result", json!({"final_result": answer}))])
}

pub fn error(status: u16, code: &str) -> Response {
    Response::json(
        status,
        json!({"error": {"message": code.replace('_', " "), "type": code, "code": code}}),
    )
}

pub fn verdict(passes: bool) -> Response {
    say(
        &json!({"reason": if passes { "It does." } else { "It does not." }, "pass": passes})
            .to_string(),
    )
}

/// Votes as the last `[PF?]` in the request says for its seat: pass, fail or nonsense. Without one, it passes.
pub fn judge(request: &Request) -> Option<Response> {
    let seat = request.seat()?;
    let votes = regex::Regex::new(r"\[([PF?]{3})\]")
        .unwrap()
        .captures_iter(request.question())
        .last()
        .map(|found| found[1].as_bytes()[seat]);
    Some(if votes == Some(b'?') {
        say("Hard to say.")
    } else {
        verdict(votes != Some(b'F'))
    })
}

/// A server with the scripted judges, and `agent` for every other model.
pub fn serving(agent: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
    Server::start(move |request| judge(request).unwrap_or_else(|| agent(request)))
}

pub const FILING: &str = "<html><head><title>Acme 10-K</title></head><body><p><b>Item 8. Financial Statements</b></p><p>(In millions)</p><table>\
    <tr><td></td><td>2024</td><td>2023</td></tr><tr><td>Net sales</td><td>$48,213</td><td>$45,107</td></tr>\
    <tr><td>Operating income</td><td>7,342</td><td>6,981</td></tr><tr><td>Purchases of property and equipment</td><td>(912)</td><td>(874)</td></tr></table></body></html>";

/// An agent that stores `corpus://acme.htm`, asks about it, calculates, and submits its question as its answer.
pub fn researcher(request: &Request) -> Response {
    let asking = json!({"prompt": format!("{} {{{{acme}}}}", request.question())});
    match request.turn() {
        _ if !request.has_tools() => say("Net sales were $48,213 million."),
        1 => call(&[
            (
                "parse_html_page",
                json!({"url": "corpus://acme.htm", "key": "acme"}),
            ),
            ("calculator", json!({"expression": "1+1"})),
        ]),
        2 => call(&[
            ("retrieve_information", asking),
            ("calculator", json!({"expression": "48213/45107-1"})),
        ]),
        3 => say("Let me think."),
        _ => submit(&format!(
            "{} {}",
            request.question(),
            request.said("tool")[2]
        )),
    }
}
