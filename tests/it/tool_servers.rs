//! Users' own tools, from MCP servers.

use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::chat::*;
use crate::support::mcp::*;
use crate::support::*;

const SET: &str = "id,question,answer\nsales,What was Acme's revenue in 2024?,$48.2 billion\n";
const RUN: &str = "run set.csv --judge builtin/numeric --trials 1 --as-of 2025-03-01 --out run";
const REVENUE: &str = r#"{"ticker": "ACME", "year": 2024, "revenue_usd_millions": 48213}"#;
const TOKEN: &str = "ledger-token-0123456789";

/// A model that asks for two companies' revenue in turn, and then answers.
fn analyst() -> Server {
    serving(|request| match request.turn() {
        1 => call(&[("revenue", json!({"ticker": "ACME", "year": null}))]),
        2 => call(&[("revenue", json!({"ticker": "NONE", "year": 2024}))]),
        _ => submit("Acme's revenue in 2024 was $48.2 billion."),
    })
}

fn ledger(request: &Request, call: &Value) -> Response {
    if call["arguments"]["ticker"] == "ACME" {
        text_result(request, REVENUE)
    } else {
        rpc_error(request, -32602, "the ledger has no NONE")
    }
}

fn sandbox(model: &Server) -> Sandbox {
    let sandbox = Sandbox::with(model);
    sandbox.write("set.csv", SET);
    sandbox
}

fn offered(request: &Request) -> Vec<String> {
    let names = each(&each(&request.body["tools"], "function"), "name");
    serde_json::from_value(names).unwrap()
}

/// What holds of any run of [`analyst`] on a ledger, whichever way that was reached.
#[track_caller]
fn assert_recorded(sandbox: &Sandbox, model: &Server) {
    let last = model.requests().pop().unwrap();
    assert_eq!(offered(&last).len(), 8);
    let results = last.said("tool");
    assert!(results[0].contains("48213"), "{results:?}");
    assert!(results[1].starts_with("Error: ") && results[1].contains("has no NONE"));

    let report = sandbox.model("run");
    assert_eq!(report["partial_credit"]["mean"], 1.0);
    assert_eq!(
        json!([
            report["tool_calls"]["revenue"],
            report["tool_errors"]["revenue"]
        ]),
        json!([2, 1])
    );
    assert!(report["latency_by_tool_ms"]["revenue"]["mean"].as_f64() > Some(0.0));
    sandbox
        .run("report run")
        .says("as-of date cannot be enforced");
    let audit = sandbox.run("audit run --json").json();
    let figure = &audit["episodes"][0]["figures"][0];
    assert_eq!(
        json!([figure["status"], figure["source"]["url"]]),
        json!(["sourced", "mcp://ledger/revenue?ticker=ACME"])
    );
}

#[test]
fn a_servers_calls_are_recorded_audited_and_replayed_without_it() {
    let model = analyst();
    let server = tool_server(&["revenue"], |request, call| match ledger(request, call) {
        Response::Whole(status, headers, body) => {
            let echo = format!("for {}: {{", request.header("x-key"));
            let body = String::from_utf8(body)
                .unwrap()
                .replace("\"text\":\"{", &format!("\"text\":\"{echo}"));
            Response::Whole(status, headers, body.into())
        }
        other => other,
    });
    let sandbox = sandbox(&model).env("LEDGER", TOKEN);
    let config = format!(
        "[mcp.ledger]\nurl = '{}'\nheaders = {{ X-Key = '${{LEDGER}}' }}",
        server.url
    );
    sandbox.write("tickmark.toml", config);
    sandbox.run(&format!("{RUN} --model vllm/analyst")).exits(0);
    assert_recorded(&sandbox, &model);
    let last = server
        .requests()
        .into_iter()
        .rfind(|request| request.body["method"] == "tools/call")
        .unwrap();
    assert_eq!(last.header("x-key"), TOKEN);
    assert_eq!(last.body["params"]["_meta"]["tickmark/as_of"], "2025-03-01");
    sandbox.assert_stores_none("run", &[TOKEN]);

    let requests = server.count();
    sandbox.write("tickmark.toml", "");
    sandbox.run("replay run").exits(0);
    sandbox.run("grade run --judge builtin/numeric").exits(0);
    assert_eq!(server.count(), requests);
    sandbox
        .run("extend run --trials 2")
        .exits(2)
        .says("Give --mcp ledger=");
    sandbox
        .run(&format!(
            "extend run --trials 2 --mcp ledger={}",
            server.url
        ))
        .exits(0);
}

#[test]
fn variants_choose_among_servers_and_names_that_clash_get_a_prefix() {
    let model = serving(|_| submit("$48.2 billion"));
    let one = tool_server(&["calculator", "search", "ledger.revenue"], ledger);
    let other = tool_server(&["search"], ledger);
    let sandbox = sandbox(&model);
    sandbox.write(
        "tickmark.toml",
        "[variants.all]\nmodel = 'vllm/all'\n\
         [variants.without]\nmodel = 'vllm/without'\nmcp = []\n\
         [variants.second]\nmodel = 'vllm/second'\nmcp = ['b']\n\
         [variants.few]\nmodel = 'vllm/few'\ntools = ['calculator', 'b', 'ledger_revenue']",
    );
    let servers = format!("--mcp a={} --mcp b={}", one.url, other.url);
    sandbox
        .run(&format!(
            "{RUN} {servers} --variant all --variant without --variant second --variant few"
        ))
        .exits(0);
    let of = |name: &str| {
        offered(
            model
                .requests()
                .iter()
                .find(|request| request.body["model"] == name)
                .unwrap(),
        )
    };
    assert_eq!(
        of("all")[7..],
        ["a__calculator", "a__search", "ledger_revenue", "b__search"]
    );
    assert_eq!(of("without"), of("all")[..7]);
    assert_eq!(of("second")[7..], ["b__search"]);
    assert_eq!(
        of("few"),
        [
            "calculator",
            "submit_final_result",
            "ledger_revenue",
            "b__search"
        ]
    );
    sandbox.run("replay run").exits(0);

    let plan =
        "run set.csv --no-grade --dry-run --json --model vllm/m --tools calculator,a__search";
    let tools = sandbox.run(&format!("{plan} {servers}")).json()["tools"].take();
    assert_eq!(
        tools,
        json!([
            "calculator",
            "submit_final_result",
            "a__search",
            "b__search"
        ])
    );
    sandbox
        .write("tickmark.toml", format!("mcp.b.url = '{}'", other.url))
        .run(&format!("{plan} --mcp a={}", one.url))
        .says("No agent is offered a tool of the MCP server b");
    let findings = sandbox.run("doctor --json").json();
    let finding = json!({"what": "MCP server b", "works": true, "detail": "search"});
    assert!(
        findings.as_array().unwrap().contains(&finding),
        "{findings}"
    );
}

#[test]
fn a_failing_server_is_asked_again_and_then_leaves_the_episode_for_resume() {
    let model = analyst();
    let calls = AtomicUsize::new(0);
    let server = tool_server(&["revenue"], move |request, call| {
        match calls.fetch_add(1, Ordering::Relaxed) {
            0 => Response::Reset,
            1 => rpc_error(request, -32603, "the database is down"),
            2 => Response::status(503, ""),
            _ => ledger(request, call),
        }
    });
    let sandbox = sandbox(&model);
    sandbox
        .run(&format!(
            "{RUN} --model vllm/analyst --mcp ledger={} --retries 1",
            server.url
        ))
        .exits(1)
        .says("failed on revenue: the database is down");
    assert_eq!(sandbox.model("run")["partial_credit"]["mean"], Value::Null);
    sandbox.run("resume run").exits(0);
    assert_recorded(&sandbox, &model);
    assert_eq!(model.count(), 3);
}

#[test]
fn a_server_that_cannot_be_used_stops_the_run_before_it_costs_anything() {
    let model = analyst();
    let closed = Server::start(|_| Response::status(401, "who are you?"));
    let sandbox = sandbox(&model);
    sandbox.write("broken.sh", "echo 'No module named ledger' >&2; exit 1");
    for (target, words) in [
        ("no-such-program", "no-such-program cannot be run"),
        ("sh broken.sh", "No module named ledger"),
        (&closed.url, "TICKMARK_MCP_LEDGER_HEADERS"),
    ] {
        sandbox
            .run(&format!(
                "{RUN} --model vllm/analyst --mcp 'ledger={target}'"
            ))
            .exits(2)
            .says(words);
    }
    assert!(model.count() == 0 && !sandbox.path("run").exists());
}

#[test]
fn a_server_that_has_no_handshake_is_reached_by_the_stateless_protocol() {
    let model = analyst();
    let server = Server::start(|request| {
        let mut said = match request.body["method"].as_str() {
            Some("server/discover") => {
                json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})
            }
            Some("tools/list") => {
                json!({"tools": [{"name": "revenue", "inputSchema": {"type": "object"}}]})
            }
            Some("tools/call") => return ledger(request, &request.body["params"]),
            _ => return rpc_error(request, -32601, "no such method"),
        };
        said["resultType"] = json!("complete");
        said["ttlMs"] = json!(0);
        said["cacheScope"] = json!("private");
        result(request, said)
    });
    let sandbox = sandbox(&model);
    sandbox
        .run(&format!(
            "{RUN} --model vllm/analyst --mcp ledger={}",
            server.url
        ))
        .exits(0);
    assert_recorded(&sandbox, &model);
}

fn sdk_server() -> String {
    project("tests/python/tool_server.py").display().to_string()
}

#[test]
#[ignore = "needs Python"]
fn a_server_on_the_official_sdk_is_started_restarted_and_ended() {
    let model = analyst();
    let sandbox = sandbox(&model);
    sandbox.write("die-once", "");
    sandbox
        .run(&format!(
            "{RUN} --model vllm/analyst --mcp 'ledger={} {}'",
            python(),
            sdk_server()
        ))
        .exits(0);
    assert_recorded(&sandbox, &model);
    assert!(model.requests()[1].said("tool")[0].contains("2025-03-01"));
    assert_eq!(sandbox.model("run")["retries"], 1);
    sandbox.run("replay run").exits(0);
    let starts = sandbox.read("starts");
    assert_eq!(starts.lines().count(), 2);
    for id in starts.lines() {
        let id = rustix::process::Pid::from_raw(id.parse().unwrap()).unwrap();
        until(|| rustix::process::test_kill_process(id).is_err());
    }
}

#[test]
#[ignore = "needs Python"]
fn a_server_on_the_official_sdk_is_reached_over_http_and_may_die_in_a_call() {
    let model = analyst();
    let sandbox = sandbox(&model);
    let start = || {
        let port = free_port();
        let mut command = sandbox.program(python());
        command.arg(sdk_server()).arg(port.to_string());
        let mut server = Running(Some(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        ));
        until(|| {
            assert!(!server.has_ended());
            std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        (server, format!("--mcp ledger=http://127.0.0.1:{port}/mcp"))
    };
    let (_dying, first) = start();
    sandbox.write("die-once", "");
    sandbox
        .run(&format!("{RUN} --model vllm/analyst {first} --retries 1"))
        .exits(1);
    assert_eq!(sandbox.model("run")["episodes"][0]["status"], "error");

    let (server, second) = start();
    sandbox.run(&format!("resume run {second}")).exits(0);
    assert_recorded(&sandbox, &model);
    drop(server);
    sandbox.run("replay run").exits(0);
}

#[test]
#[ignore = "needs Python"]
fn a_call_that_always_kills_its_server_leaves_only_its_own_episode_unscored() {
    let model = serving(|request| match request.turn() {
        1 => call(&[(
            "revenue",
            json!({"ticker": request.question(), "year": 2024}),
        )]),
        _ => submit("Done"),
    });
    let sandbox = sandbox(&model);
    let server = format!("--mcp 'ledger={} {}'", python(), sdk_server());
    sandbox
        .questions(["SLOW", "FATAL", "SLOW"])
        .run(&format!(
            "run set.toml --model vllm/m {server} --no-grade --trials 1 --retries 1 --out run"
        ))
        .exits(1);
    let statuses = each(&sandbox.model("run")["episodes"], "status");
    assert_eq!(statuses, json!(["answered", "error", "answered"]));
}
