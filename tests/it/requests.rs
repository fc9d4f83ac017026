//! How a model's settings become a request: limits, efforts and reasoning summaries.

use crate::support::chat::*;
use crate::support::vendors::*;
use crate::support::*;

/// The body of the first request that `model` is sent.
fn first_body(model: &str, settings: &str) -> Value {
    let server = Server::start(|_| error(401, "invalid_api_key"));
    episode(model, &server, settings, "").1.exits(1);
    server.requests()[0].body.clone()
}

#[test]
fn chat_completions_is_sent_its_limit_under_the_name_that_the_model_takes() {
    let limit = "max_tokens = 99";
    let old_name = "max_tokens = 99\nmax_tokens_field = 'max_tokens'";
    let new_name = "max_tokens = 99\nmax_tokens_field = 'max_completion_tokens'";
    let in_extra = "extra.max_completion_tokens = 99";
    for (model, settings, max_tokens, max_completion_tokens) in [
        ("fireworks/m", "", Some(65_536), None),
        ("fireworks/m", limit, Some(99), None),
        ("fireworks/m", in_extra, None, Some(99)),
        ("together/m", "", None, None),
        ("gateway/gpt-5.5", limit, None, Some(99)),
        ("gateway/openai.gpt-6.1-sol", limit, None, Some(99)),
        ("gateway/openai/o4-mini", limit, None, Some(99)),
        ("gateway/gpt-4o", limit, Some(99), None),
        ("gateway/gpt-oss-120b", limit, Some(99), None),
        ("gateway/gpt-5.5", old_name, Some(99), None),
        ("gateway/analyst", new_name, None, Some(99)),
        ("ollama/gpt-5-distilled", limit, Some(99), None),
    ] {
        let body = first_body(model, settings);
        assert_eq!(
            ["max_tokens", "max_completion_tokens"].map(|field| body[field].as_u64()),
            [max_tokens, max_completion_tokens],
            "{model} with {settings}"
        );
    }
}

/// A Claude model and an effort, with the thinking, effort and `max_tokens` that it must be sent.
#[rustfmt::skip]
const EFFORTS: [(&str, &str, &str, Option<&str>, u64); 14] = [
    ("claude-sonnet-5", "none", "disabled", None, 32_000),
    ("claude-haiku-4-5", "none", "disabled", None, 32_000),
    ("claude-sonnet-5-5", "none", "between_tools", None, 32_000),
    ("global.anthropic.claude-sonnet-5-5", "none", "between_tools", None, 32_000),
    ("claude-opus-4-6", "high", "adaptive", Some("high"), 32_000),
    ("claude-opus-5-5", "xhigh", "adaptive", Some("xhigh"), 64_000),
    ("claude-fable-5-1", "max", "adaptive", Some("max"), 64_000),
    ("analyst", "low", "adaptive", Some("low"), 32_000),
    ("us.anthropic.claude-haiku-4-5-20251001-v1:0", "low", "4000", None, 32_000),
    ("claude-sonnet-4-5-20250929", "high", "16000", None, 32_000),
    ("claude-opus-4-5@20251101", "medium", "8000", Some("medium"), 32_000),
    ("claude-opus-4-5", "max", "48000", Some("high"), 64_000),
    ("claude-opus-4-20250514", "max", "24000", None, 32_000),
    ("claude-3-7-sonnet-20250219", "low", "4000", None, 32_000),
];

fn claude_body(model: &str, effort: &str) -> Value {
    let settings = format!("reasoning_effort = '{effort}'");
    first_body(&format!("anthropic/{model}"), &settings)
}

#[test]
fn each_claude_model_is_told_to_think_in_the_way_that_it_takes() {
    for (model, effort, thinking, effort_sent, max_tokens) in EFFORTS {
        let body = claude_body(model, effort);
        let budget = thinking.parse::<u64>().ok();
        assert_eq!(
            (
                body["thinking"]["type"].as_str(),
                body["thinking"]["budget_tokens"].as_u64(),
                body["output_config"]["effort"].as_str(),
                body["max_tokens"].as_u64(),
            ),
            (
                Some(budget.map_or(thinking, |_| "enabled")),
                budget,
                effort_sent,
                Some(max_tokens)
            ),
            "{model} at {effort}"
        );
    }
}

#[test]
#[ignore = "needs Python"]
fn each_way_of_thinking_fits_anthropics_own_types() {
    let bodies = EFFORTS.map(|(model, effort, ..)| claude_body(model, effort));
    Sandbox::new()
        .write("bodies.json", json!(bodies).to_string())
        .python("vendor_types.py", &["anthropic", "bodies.json"])
        .says("14 bodies valid");
}

#[test]
fn a_stored_run_that_asked_for_no_thinking_resumes_on_a_model_that_always_thinks() {
    let server = Server::start(|_| error(401, "invalid_api_key"));
    let (sandbox, _) = episode("anthropic/claude-opus-5-5", &server, "effort = 'low'", "");
    sandbox.edit_json("run/run.json", |run| {
        run["agents"][0]["settings"]["reasoning_effort"] = json!("none");
    });
    let config = sandbox.read("tickmark.toml").replace("low", "none");
    sandbox
        .write("tickmark.toml", config)
        .run("resume run")
        .exits(1);
    let resumed = &server.requests()[1].body;
    assert_eq!(resumed["thinking"], Value::Null);
    assert_eq!(resumed["output_config"], Value::Null);
}

#[test]
fn settings_that_claude_would_always_refuse_stop_the_command() {
    let server = Server::start(|_| error(500, "unexpected"));
    let cramped = "effort = 'low'\nmax_tokens = 1000";
    for (model, settings, cause) in [
        ("claude-opus-5-5", "effort = 'none'", "always thinks"),
        ("claude-fable-5-1", "effort = 'none'", "always thinks"),
        ("claude-opus-4-7", "thinking_budget = 2000", "takes no"),
        ("claude-haiku-4-5", "thinking_budget = 9", "at least 1024"),
        ("claude-haiku-4-5", "effort = 'minimal'", "no reasoning"),
        ("claude-haiku-4-5", cramped, "needs 1024 tokens"),
    ] {
        let (_, output) = episode(&format!("anthropic/{model}"), &server, settings, "");
        output.exits(2).says(cause);
    }
    assert_eq!(server.count(), 0);
}

const SUMMARY: &str = "Six sevens make 42.";

/// A model of each protocol that has summaries, and where its request asks for one.
const SUMMARISING: [(&str, &str); 3] = [
    ("openai/gpt-6.1-sol", "/reasoning/summary"),
    ("anthropic/claude-sonnet-5-5", "/thinking/display"),
    (
        "google/gemini-3.1-pro-preview",
        "/generationConfig/thinkingConfig/includeThoughts",
    ),
];

/// A reply that calculates on the first turn and submits on the next, reasoning as `summary` says.
fn reasoned(model: &str, request: &Request, summary: &str) -> Response {
    let (name, input) = if request.body.to_string().contains("6*7") {
        ("submit_final_result", json!({"final_result": "42"}))
    } else {
        ("calculator", json!({"expression": "6*7"}))
    };
    let body = match model.split('/').next().unwrap() {
        "openai" => json!({"status": "completed", "output": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": summary}]},
            {"type": "function_call", "call_id": name, "name": name, "arguments": input.to_string()},
        ]}),
        "anthropic" => json!({"stop_reason": "tool_use", "content": [
            {"type": "thinking", "thinking": summary, "signature": "signed"},
            {"type": "tool_use", "id": name, "name": name, "input": input},
        ]}),
        _ => json!({"candidates": [{"finishReason": "STOP", "content": {"parts": [
            {"text": summary, "thought": true},
            {"functionCall": {"name": name, "args": input}},
        ]}}]}),
    };
    Response::json(200, body)
}

/// Whether each request so far had the field `ask`.
fn asked(server: &Server, ask: &str) -> Vec<bool> {
    let requests = server.requests().into_iter();
    requests
        .map(|request| request.body.pointer(ask).is_some())
        .collect()
}

#[test]
fn summaries_are_asked_for_and_shown_in_the_terminal_and_the_viewer() {
    for (model, ask) in SUMMARISING {
        let server = Server::start(move |request| reasoned(model, request, SUMMARY));
        let (sandbox, output) = episode(model, &server, "", "");
        output.exits(0);
        assert_eq!(asked(&server, ask), [true, true], "{model}");
        sandbox
            .run("show run q001")
            .says(&format!("reasoning: {SUMMARY}"));
        let mut viewer = sandbox.spawn("view run --port 0");
        let address = viewer.first_line().replace("http://", "").replace('/', "");
        let page = get(&address, "/api/episode/0/0", "localhost");
        assert!(page.contains(&format!(r#""reasoning":"{SUMMARY}""#)));
        sandbox.run("replay run").exits(0);
    }
}

#[test]
fn a_model_that_refuses_summaries_loses_no_turn_and_is_asked_no_more() {
    let refusals = [
        "Your organization must be verified to generate reasoning summaries.",
        "thinking.adaptive.display: Extra inputs are not permitted",
        "Thinking is not enabled for this model.",
    ];
    for ((model, ask), refusal) in SUMMARISING.into_iter().zip(refusals) {
        let server = Server::start(move |request| match request.body.pointer(ask) {
            Some(_) => Response::json(400, json!({"error": {"message": refusal}})),
            None => reasoned(model, request, ""),
        });
        let (sandbox, output) = episode(model, &server, "", "--retries 0");
        output.exits(0).says("goes on without reasoning summaries");
        assert_eq!(asked(&server, ask), [true, false, false], "{model}");
        assert_eq!(sandbox.model("run")["episodes"][0]["status"], "answered");
    }
}

#[test]
fn a_rejection_after_summaries_were_accepted_is_not_blamed_on_them() {
    let (model, ask) = SUMMARISING[0];
    let server = Server::start(move |request| {
        if request.body.to_string().contains("6*7") {
            return error(400, "invalid_value");
        }
        reasoned(model, request, SUMMARY)
    });
    episode(model, &server, "", "").1.exits(1);
    assert_eq!(asked(&server, ask), [true, true]);
}

#[test]
fn summaries_can_be_turned_off_and_never_turn_thinking_on() {
    for (model, ask) in SUMMARISING {
        for settings in ["reasoning_summary = false", "reasoning_effort = 'none'"] {
            let body = first_body(model, settings);
            assert_eq!(body.pointer(ask), None, "{model} with {settings}");
        }
    }
    for model in ["claude-haiku-4-5", "claude-opus-4-7", "analyst"] {
        let body = first_body(&format!("anthropic/{model}"), "");
        assert_eq!(body.get("thinking"), None, "{model}");
    }
}
