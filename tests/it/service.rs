//! An agent that answers over HTTP.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::mcp::call_tool;
use crate::support::*;

const SET: &str = "id,question,answer\nsum,What is $2 and $3?,$5\n";
const TOKEN: &str = "desk-token-0123456789";

fn run(sandbox: &Sandbox, service: &Server, options: &str) -> Output {
    sandbox.write("set.csv", SET).run(&format!(
        "run set.csv --agent my-desk={}/ask --judge builtin/numeric --trials 1 --out run {options}",
        service.url
    ))
}

fn answer(text: &str) -> Response {
    Response::json(200, json!({"answer": text}))
}

/// The status, reason and score of the one episode of a run against `respond`.
fn ending(respond: fn(&Request) -> Response, options: &str) -> Value {
    let sandbox = Sandbox::new();
    run(&sandbox, &Server::start(respond), options);
    let episode = &sandbox.model("run")["episodes"][0];
    json!([
        episode["status"],
        episode["reason"],
        episode["partial_credit"]
    ])
}

#[test]
fn a_service_gets_the_question_and_the_tools_and_its_headers_stay_secret() {
    let service = Server::start(|request| {
        let sum = call_tool(request, "calculator", json!({"expression": "2+3"}));
        let answer = format!("It is ${sum}. {}", request.header("authorization"));
        let usage = json!({"prompt_tokens": 70, "completion_tokens": 5, "cost_usd": 0.25});
        Response::json(200, json!({"answer": answer, "usage": usage}))
    });
    let headers = format!("Authorization: Bearer {TOKEN}\r\nX-Team: Equity Research\n");
    let sandbox = Sandbox::new().env("TICKMARK_AGENT_MY_DESK_HEADERS", &headers);
    run(&sandbox, &service, "--as-of 2025-03-01").exits(0);

    let request = &service.requests()[0];
    let asked = json!({
        "question": "What is $2 and $3?",
        "id": "sum",
        "trial": 1,
        "as_of": "2025-03-01",
        "mcp_url": request.body["mcp_url"],
    });
    assert_eq!(request.body, asked);
    assert_eq!(request.header("authorization"), format!("Bearer {TOKEN}"));
    assert_eq!(request.header("x-team"), "Equity Research");
    let model = sandbox.model("run");
    assert_eq!(model["partial_credit"]["mean"], 1.0);
    assert_eq!(model["tool_calls"], json!({"calculator": 1}));
    assert_eq!(
        json!([model["tokens"]["input"], model["cost_usd"]]),
        json!([70, 0.25])
    );
    sandbox.assert_stores_none("run", &[TOKEN]);
    sandbox.run("replay run").exits(0).says("only copied");
}

#[test]
fn an_outage_is_retried_and_only_the_last_attempts_calls_count() {
    let attempts = AtomicUsize::new(0);
    let service = Server::start(move |request| {
        call_tool(request, "calculator", json!({"expression": "2+3"}));
        match attempts.fetch_add(1, Ordering::Relaxed) {
            0 => Response::status(503, "down"),
            1 => Response::Reset,
            2 => Response::status(429, "slow down").header("retry-after", "0"),
            _ => answer("$5"),
        }
    });
    let sandbox = Sandbox::new();
    run(&sandbox, &service, "").exits(0);
    let model = sandbox.model("run");
    assert_eq!(
        json!([
            model["partial_credit"]["mean"],
            model["retries"],
            model["tool_calls"]
        ]),
        json!([1.0, 3, {"calculator": 1}])
    );
}

#[test]
fn a_lasting_outage_is_unscored_and_resumes_at_a_new_address() {
    let down = Server::start(|_| Response::status(503, "<h1>Back soon</h1>"));
    let sandbox = Sandbox::new();
    run(&sandbox, &down, "--retries 1")
        .exits(1)
        .says("HTTP 503: Back soon");
    assert_eq!(down.count(), 2);
    assert_eq!(sandbox.model("run")["partial_credit"]["mean"], Value::Null);

    let up = Server::start(|_| answer("$5"));
    sandbox
        .run(&format!("resume run --agent other={}", up.url))
        .exits(2)
        .says("other is no service of this run");
    sandbox
        .run(&format!("resume run --agent my-desk={}", up.url))
        .exits(0);
    assert_eq!(sandbox.model("run")["partial_credit"]["mean"], 1.0);
}

#[test]
fn only_the_agents_own_failures_score_zero() {
    let unscored = json!(["error", null, null]);
    let not_its_own: [fn(&Request) -> Response; 4] = [
        |_| Response::ok("<html>Sign in</html>"),
        |_| Response::json(200, json!({"result": "$5"})),
        |_| Response::json(200, json!({"answer": null, "error": "no quota"})),
        |_| Response::status(422, "no such field"),
    ];
    for respond in not_its_own {
        assert_eq!(ending(respond, ""), unscored);
    }
    assert_eq!(ending(|_| Response::Silence, "--max-time 0.2"), unscored);
    assert_eq!(
        ending(|_| answer(" "), ""),
        json!(["limit", "crashed", 0.0])
    );
    let slow = |request: &Request| {
        call_tool(request, "calculator", json!({"expression": "2+3"}));
        Response::Silence
    };
    assert_eq!(ending(slow, "--max-time 3"), json!(["limit", "time", 0.0]));
}

#[test]
fn an_answer_outlives_a_bad_usage_and_a_failure_after_its_submission() {
    let right = json!(["answered", null, 1.0]);
    let bad_usage = |_: &Request| Response::ok("\u{feff}{\"answer\": \"$5\", \"usage\": \"lots\"}");
    assert_eq!(ending(bad_usage, ""), right);
    let submits = |request: &Request| {
        call_tool(
            request,
            "submit_final_result",
            json!({"final_result": "$5"}),
        );
        Response::status(500, "oops")
    };
    assert_eq!(ending(submits, ""), right);
}

#[test]
fn a_refused_token_stops_the_agent_and_names_its_variable() {
    let service = Server::start(|_| Response::status(401, "who are you?"));
    Sandbox::new()
        .run(&format!(
            "run --questions A B C --agent desk={} --parallelism 1 --out run",
            service.url
        ))
        .exits(1)
        .says("Check TICKMARK_AGENT_DESK_HEADERS");
    assert_eq!(service.count(), 1);
}

#[test]
fn bad_addresses_and_headers_are_refused_before_the_run() {
    let service = Server::start(|_| answer("$5"));
    let line = format!(
        "run --questions Q --agent desk=http://me:pw@{}",
        service.address
    );
    Sandbox::new()
        .run(&line)
        .exits(2)
        .says("Send it in a header");
    let sandbox = Sandbox::new().env("TICKMARK_AGENT_MY_DESK_HEADERS", TOKEN);
    let refused = run(&sandbox, &service, "")
        .exits(2)
        .says("one header to a line");
    assert!(!refused.err.contains(TOKEN));
    let sandbox = Sandbox::new().env("TICKMARK_TOOLS_HOST", "everywhere");
    run(&sandbox, &service, "")
        .exits(2)
        .says("this machine's IP addresses");
    assert_eq!(service.count(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_tools_can_be_served_on_another_address_of_this_machine() {
    let service = Server::start(|request| {
        answer(&format!(
            "${}",
            call_tool(request, "calculator", json!({"expression": "2+3"}))
        ))
    });
    let sandbox = Sandbox::new().env("TICKMARK_TOOLS_HOST", "127.0.0.2");
    run(&sandbox, &service, "").exits(0);
    let url = service.requests()[0].body["mcp_url"].to_string();
    assert!(url.contains("http://127.0.0.2:"), "{url}");
    assert_eq!(sandbox.model("run")["partial_credit"]["mean"], 1.0);
}
