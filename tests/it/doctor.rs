//! `doctor`, against servers that fail at each of a run's requests.

use crate::support::chat::*;
use crate::support::vendors::{KEY, VENDORS};
use crate::support::*;

const CHECK: &str = "doctor --model vllm/a --models-only";

fn capable(request: &Request) -> Response {
    match request.turn() {
        _ if !request.has_tools() => verdict(true),
        1 => calculate("48213-45107"),
        _ => submit("3106"),
    }
}

/// Answers with `response` where `applies`, and otherwise as it should.
fn except(applies: fn(&Request) -> bool, response: fn() -> Response) -> Server {
    Server::start(move |request| {
        if applies(request) {
            response()
        } else {
            capable(request)
        }
    })
}

fn has_schema(request: &Request) -> bool {
    request.body["response_format"]["type"] == "json_schema"
}

fn finding(findings: &Value, what: &str) -> Value {
    let mut findings = findings.as_array().unwrap().iter();
    findings.find(|row| row["what"] == what).unwrap().clone()
}

#[test]
fn a_model_uses_a_tool_and_gives_a_verdict_with_the_settings_of_each_role() {
    let server = Server::start(capable);
    let settings = "models.'vllm/a'.temperature = 0.5\njudges.'vllm/a'.temperature = 0.25";
    let output = Sandbox::with(&server)
        .write("tickmark.toml", settings)
        .run("doctor --models-only --json")
        .exits(0)
        .says("used a tool and gave a structured verdict; its cost is unknown");
    assert_eq!(each(&output.json(), "what"), json!(["vllm/a", "cache"]));
    let [call, result, vote] = &server.requests()[..] else {
        panic!("{} requests", server.count());
    };
    assert!(call.body["tools"].to_string().contains("edgar_search"));
    assert!(result.said("tool")[0].contains("106"));
    assert!(has_schema(vote));
    assert_eq!(result.body["temperature"], 0.5);
    assert_eq!(vote.body["temperature"], 0.25);
}

#[test]
fn each_protocol_passes_its_vendors_rules() {
    for (model, respond, _) in VENDORS {
        let server = Server::start(respond);
        let provider = model.split('/').next().unwrap().to_uppercase();
        let output = Sandbox::new()
            .env(&format!("{provider}_BASE_URL"), &server.url)
            .env(&format!("{provider}_API_KEY"), KEY)
            .run("doctor --models-only")
            .exits(0)
            .says("used a tool and gave a");
        assert!(!output.out.contains("unknown"), "{}", output.out);
    }
}

#[test]
fn the_request_that_fails_is_named_with_its_fix() {
    let refuse = || error(400, "not_allowed");
    let cases = [
        (
            except(Request::has_tools, refuse),
            "a request with tools was refused",
            "--tool-call-parser",
        ),
        (
            except(Request::has_tools, || say("3106")),
            "made no tool call",
            "--jinja",
        ),
        (
            except(Request::has_tools, || ending("So", "length")),
            "cut off",
            "max_tokens under [models]",
        ),
        (
            except(|request| request.turn() == 2, refuse),
            "the second turn",
            "chat template",
        ),
        (
            except(|request| !request.has_tools(), || say("Yes.")),
            "no readable verdict",
            "another judge",
        ),
    ];
    for (server, cause, fix) in cases {
        let output = Sandbox::with(&server).run(CHECK).exits(1);
        output.says(cause).says(fix).says("otherwise it");
    }
}

#[test]
fn a_judge_needs_neither_tools_nor_schemas() {
    let server = except(
        |request| request.has_tools() || has_schema(request),
        || error(400, "not_allowed"),
    );
    let sandbox = Sandbox::with(&server);
    sandbox.write("tickmark.toml", "jury = ['vllm/a', 'builtin/numeric']");
    for line in [
        "doctor --models-only",
        "doctor --judge vllm/b --models-only",
    ] {
        let output = sandbox.run(line).exits(0);
        output.says("in plain text").says("not allowed");
    }
    assert!(!server.requests().iter().any(Request::has_tools));
}

#[test]
fn a_bad_key_is_tried_once_and_what_is_missing_is_named() {
    let server = Server::start(|_| error(401, "invalid_api_key"));
    Sandbox::new()
        .env("XAI_BASE_URL", &server.url)
        .env("XAI_API_KEY", KEY)
        .run("doctor")
        .exits(1)
        .says("XAI_API_KEY")
        .says("SEC_USER_AGENT")
        .says("TAVILY_API_KEY")
        .says("TIINGO_API_KEY");
    assert_eq!(server.count(), 1);
}

#[test]
fn fred_works_only_if_it_sends_a_series() {
    let cases: [(fn() -> Response, bool); 4] = [
        (
            || Response::ok("observation_date,DGS10\n2024-01-02,3.95\n2024-01-03,3.91\n"),
            true,
        ),
        (|| Response::ok("Access denied"), false),
        (|| Response::status(403, "Access denied"), false),
        (|| Response::Reset, false),
    ];
    for (respond, works) in cases {
        let server = Server::start(move |_| respond());
        let sandbox = Sandbox::new().env("FRED_BASE_URL", &server.url);
        let fred = finding(&sandbox.run("doctor --json").json(), "FRED");
        assert_eq!(fred["works"], works, "{fred}");
        assert_eq!(fred.to_string().contains("TICKMARK_USER_AGENT"), !works);
        assert_eq!(server.requests()[0].query("id"), "DGS10");
    }
}

#[test]
fn a_filing_is_opened_as_well_as_searched_for() {
    let sec = Server::start(|request| {
        if request.path.starts_with("/submissions/") {
            let recent = json!({
                "accessionNumber": ["0000320193-23-000106"],
                "filingDate": ["2023-11-03"],
                "form": ["10-K"],
                "primaryDocument": ["aapl-20230930.htm"],
            });
            Response::json(200, json!({"filings": {"recent": recent, "files": []}}))
        } else if request.path.starts_with("/Archives/") {
            Response::ok(FILING)
        } else {
            Response::status(503, "down")
        }
    });
    let findings = Sandbox::new()
        .env("SEC_BASE_URL", &sec.url)
        .env("SEC_USER_AGENT", "A Tester tester@example.com")
        .run("doctor --json")
        .json();
    assert_eq!(
        finding(&findings, "parse_html_page")["works"],
        true,
        "{findings}"
    );
    assert_eq!(finding(&findings, "edgar_search")["works"], false);
}
