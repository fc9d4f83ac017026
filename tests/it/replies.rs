//! What each protocol makes of a reply: why it ended, what it reasoned and what it cost.

use crate::support::chat::*;
use crate::support::vendors::*;
use crate::support::*;

/// A reply of text alone, in the protocol of `model`, that ends for `reason`.
fn ended(model: &str, reason: &str) -> Response {
    let body = match model {
        "openai/m" => json!({
            "status": "incomplete",
            "incomplete_details": {"reason": reason},
            "output": [{"type": "message", "content": [{"type": "output_text", "text": "So"}]}],
        }),
        "anthropic/m" => {
            json!({"content": [{"type": "text", "text": "So"}], "stop_reason": reason})
        }
        "google/m" => {
            json!({"candidates": [{"content": {"parts": [{"text": "So"}]}, "finishReason": reason}]})
        }
        _ => return ending("So", reason),
    };
    Response::json(200, body)
}

#[test]
fn a_reply_that_ends_for_an_unknown_reason_is_retried_and_never_scored() {
    for (model, reason) in [
        ("openai/m", "novel"),
        ("anthropic/m", "pause_turn"),
        ("google/m", "OTHER"),
        ("vllm/m", "novel"),
    ] {
        let server = Server::start(move |_| ended(model, reason));
        let (sandbox, output) = episode(model, &server, "", "--retries 1");
        output.exits(1);
        let episode = &sandbox.model("run")["episodes"][0];
        assert_eq!(episode["status"], "error", "{model}");
        assert!(episode["detail"].to_string().contains(reason), "{episode}");
        assert_eq!(server.count(), 2, "{model}");
    }
}

#[test]
fn calls_outlast_an_unknown_finish_reason_only_if_they_are_whole() {
    for (arguments, status) in [
        (r#"{"final_result": "42"}"#, "answered"),
        (r#"{"final_result": "4"#, "error"),
        ("", "error"),
    ] {
        let function = json!({"name": "submit_final_result", "arguments": arguments});
        let delta = json!({"tool_calls": [{"index": 0, "id": "1", "function": function}]});
        let server = Server::start(move |_| stream(vec![delta.clone()], "novel"));
        let (sandbox, _) = episode("vllm/m", &server, "", "--retries 0");
        let episode = &sandbox.model("run")["episodes"][0];
        assert_eq!(episode["status"], status, "{arguments}");
    }
}

#[test]
fn gemini_ends_a_reply_as_a_refusal_a_passing_fault_or_a_disabled_account() {
    for (reason, status, detail, requests) in [
        ("ESCALATION", "limit", "refused", 1),
        ("MODEL_ARMOR", "limit", "refused", 1),
        ("MALFORMED_RESPONSE", "error", "malformed", 2),
        ("PUP_LIMITED_DISABLED", "error", "Prohibited Use", 1),
    ] {
        let server = Server::start(move |_| ended("google/m", reason));
        let (sandbox, _) = episode("google/m", &server, "", "--retries 1");
        let episode = &sandbox.model("run")["episodes"][0];
        assert_eq!(episode["status"], status, "{reason}");
        assert!(episode["detail"].to_string().contains(detail), "{episode}");
        assert_eq!(server.count(), requests, "{reason}");
    }
}

#[test]
fn mistrals_thinking_is_recorded_and_sent_back_with_its_signature() {
    let thinking = |text| json!({"type": "thinking", "thinking": [{"type": "text", "text": text}]});
    let text = json!({"type": "text", "text": "Adding."});
    let mut whole = thinking("Six sevens.");
    whole["signature"] = json!("signed");
    let expected = json!([whole, text]);
    let deltas = vec![
        json!({"content": [thinking("Six ")]}),
        json!({"content": [thinking("sevens.")]}),
        json!({"content": [{"type": "thinking", "thinking": [], "signature": "signed"}]}),
        json!({"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Add"}]}),
        json!({"content": "ing."}),
    ];
    let server = Server::start(move |request| match request.turn() {
        1 => stream(deltas.clone(), "stop"),
        _ => submit("42"),
    });
    let (sandbox, output) = episode("mistral/m", &server, "", "");
    output.exits(0);
    assert_eq!(server.requests()[1].messages()[2]["content"], expected);
    sandbox.run("show run q001").says("reasoning: Six sevens.");
    sandbox.run("replay run").exits(0);
}

#[test]
fn reasoning_is_recorded_once_in_whichever_form_it_comes() {
    let details = json!([{"type": "reasoning.summary", "summary": "Six sevens."}]);
    for delta in [
        json!({"reasoning_content": "", "reasoning": "Six sevens."}),
        json!({"reasoning_details": details}),
        json!({"reasoning": "Six sevens.", "reasoning_details": details}),
    ] {
        let server = Server::start(move |request| match request.turn() {
            1 => stream(vec![delta.clone()], "stop"),
            _ => submit("42"),
        });
        let (sandbox, _) = episode("openrouter/m", &server, "", "");
        sandbox
            .run("show run q001")
            .says("reasoning: Six sevens.\n");
    }
}

#[test]
fn deepseek_alone_is_sent_reasoning_with_replies_that_had_none() {
    for (model, filler) in [("deepseek/m", json!(" ")), ("vllm/m", Value::Null)] {
        let server = Server::start(|request| match request.turn() {
            1 => say("Let me see."),
            2 => calculate("6*7"),
            _ => submit("42"),
        });
        episode(model, &server, "", "").1.exits(0);
        let last = &server.requests()[2];
        let replies = last.messages().iter().filter(|m| m["role"] == "assistant");
        let sent: Vec<_> = replies.map(|reply| &reply["reasoning_content"]).collect();
        assert_eq!(sent, [&filler; 2], "{model}");
    }
}

/// What an episode costs whose one reply is `body`, at a dollar for each input token.
fn cost(model: &str, settings: &str, body: Value) -> Option<f64> {
    let server = Server::start(move |_| Response::json(200, body.clone()));
    let settings = format!("{settings}\n[prices]\n'{model}' = {{input = 1e6, output = 0}}");
    let (sandbox, _) = episode(model, &server, &settings, "--max-turns 1 --retries 0");
    sandbox.model("run")["episodes"][0]["cost_usd"].as_f64()
}

/// A reply in Chat Completions to 8 input tokens, with the fields of `usage` too.
fn completion(finish: &str, mut usage: Value) -> Value {
    usage["prompt_tokens"] = json!(8);
    json!({"choices": [{"message": {"content": "So"}, "finish_reason": finish}], "usage": usage})
}

#[test]
fn a_cost_that_the_response_states_comes_before_the_price() {
    let upstream = json!({"upstream_inference_cost": 0.5});
    for (usage, expected) in [
        (json!({}), 8.0),
        (json!({"cost": 0.25, "cost_details": upstream}), 0.25),
        (
            json!({"cost": 0.25, "is_byok": true, "cost_details": upstream}),
            0.75,
        ),
        (json!({"cost": 0, "is_byok": true}), 8.0),
        (json!({"cost_in_usd_ticks": 1_250_000_000}), 0.125),
    ] {
        // A reply that fails is paid for too.
        for finish in ["stop", "error"] {
            let body = completion(finish, usage.clone());
            let cost = cost("openrouter/m", "", body);
            assert_eq!(cost, Some(expected), "{finish}: {usage}");
        }
    }
}

#[test]
fn a_reply_is_priced_by_the_tier_that_served_it() {
    let flex = "extra.service_tier = 'flex'";
    for (settings, tier, expected) in [
        (flex, "flex", Some(4.0)),
        (flex, "default", Some(8.0)),
        ("tier_factors.flex = 1", "flex", Some(8.0)),
        ("", "priority", None),
        ("tier_factors.priority = 2", "priority", Some(16.0)),
    ] {
        let response = json!({"output": [], "usage": {"input_tokens": 8}});
        let gemini = json!({
            "candidates": [{"finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": 8,
                "trafficType": format!("ON_DEMAND_{}", tier.to_uppercase()),
            },
        });
        assert_eq!(cost("google/m", settings, gemini), expected, "{tier}");
        let chat = completion("stop", json!({}));
        for (model, mut body) in [("openai/m", response), ("gateway/m", chat)] {
            body["service_tier"] = json!(tier);
            assert_eq!(cost(model, settings, body), expected, "{model} on {tier}");
        }
    }
}

#[test]
fn a_tier_factor_below_zero_is_refused() {
    let server = Server::start(|_| submit("42"));
    let (_, output) = episode("vllm/m", &server, "tier_factors.flex = -1", "");
    output.exits(2).says("the factor of the tier flex is -1");
}
