//! The four wire protocols, against servers that refuse what the real ones would.

use crate::support::chat::*;
use crate::support::vendors::*;
use crate::support::*;

fn graded_episode((model, respond, _): Vendor) -> (Sandbox, Server) {
    let server = Server::start(respond);
    let sandbox = reaching(Sandbox::new(), model, &server);
    sandbox
        .questions(["Q"])
        .run(&format!(
            "run set.toml --model {model} --judge {model} --reasoning-effort high --trials 1 --retries 0 --out run"
        ))
        .exits(0);
    (sandbox, server)
}

#[test]
fn each_protocol_carries_calls_reasoning_a_cut_history_and_a_verdict() {
    for vendor @ (name, _, cost) in VENDORS {
        let (sandbox, server) = graded_episode(vendor);
        let model = sandbox.model("run");
        assert_eq!(
            model["tokens"],
            json!({"input": 400, "output": 40, "cache_read": 240, "reasoning": 16}),
            "{name}"
        );
        assert_eq!(
            (
                &model["partial_credit"]["mean"],
                &model["tool_calls"]["calculator"],
                &model["truncations"]
            ),
            (&json!(1.0), &json!(4), &json!(1)),
            "{name}"
        );
        assert_close(&model["cost_usd"], 4.0 * cost / 1e6);
        assert!(
            server.requests()[0]
                .body
                .to_string()
                .to_lowercase()
                .contains("\"high\""),
            "{name}"
        );
        sandbox.run("replay run").exits(0);
    }
}

#[test]
fn the_requests_of_each_protocol_match_their_snapshot() {
    for (model, respond, _) in VENDORS {
        let server = Server::start(respond);
        let sandbox = reaching(Sandbox::new(), model, &server);
        let conditions =
            "--as-of 2025-06-30 --tools calculator --reasoning-effort high --trials 1 --retries 0";
        sandbox
            .questions(["Q"])
            .run(&format!(
                "run set.toml --model {model} --judge {model} {conditions}"
            ))
            .exits(0);
        let mut sent = String::new();
        for request in server.requests() {
            let mut headers: Vec<_> = request.headers.iter().collect();
            headers.retain(|(name, _)| !["host", "user-agent"].contains(&name.as_str()));
            headers.sort();
            sent += &format!("POST {}\n{headers:?}\n{:#}\n\n", request.path, request.body);
        }
        insta::assert_snapshot!(model.split('/').next().unwrap(), sent);
    }
}

#[test]
#[ignore = "needs Python"]
fn request_bodies_fit_the_vendors_own_types() {
    for vendor in VENDORS {
        let (sandbox, server) = graded_episode(vendor);
        sandbox.write(
            "bodies.json",
            json!(
                server
                    .requests()
                    .iter()
                    .map(|request| &request.body)
                    .collect::<Vec<_>>()
            )
            .to_string(),
        );
        sandbox
            .python(
                "vendor_types.py",
                &[vendor.0.split('/').next().unwrap(), "bodies.json"],
            )
            .says("valid");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_server_calls_tools_over_all_three_of_its_protocols() {
    let (_model, url) = local_model();
    for (provider, base) in [("llamacpp", "/v1"), ("openai", "/v1"), ("anthropic", "")] {
        let sandbox = Sandbox::new().env(
            &format!("{}_BASE_URL", provider.to_uppercase()),
            &format!("{url}{base}"),
        );
        // Anthropic's current version takes no temperature, so it is set where no check of ours looks.
        sandbox.write(
            "tickmark.toml",
            format!("models.'{provider}/smollm2'.extra.temperature = 0"),
        );
        // So small a model can be put off by any change to the usual prompt, even that of its date.
        sandbox.write("prompt.txt", "Call the calculator tool for every sum.\n");
        sandbox.run(&format!("run --questions 'Use the calculator to work out 17 * 23.' --model {provider}/smollm2 --system-prompt prompt.txt --tools calculator --max-turns 2 --max-tokens 100 --out run")).exits(0);
        let model = sandbox.model("run");
        let events = sandbox.events("run");
        assert!(
            events
                .iter()
                .any(|event| event["type"] == "tool_result" && event["text"] == "391"),
            "{provider}: {events:?}"
        );
        assert!(
            model["episodes"][0]["turns"] == 2 && model["tokens"]["input"].as_u64() > Some(500),
            "{provider}: {model}"
        );
    }
}

#[test]
fn errors_that_no_retry_can_cure_are_met_once_and_the_others_again() {
    let quota = |id: &str| json!({"error": {"code": 429, "message": "You exceeded your current quota", "details": [{"violations": [{"quotaId": id}]}, {"retryDelay": "0s"}]}});
    let cases = [
        (
            "openai/m",
            401,
            json!({"error": {"message": "Incorrect API key"}}),
            1,
        ),
        (
            "openai/m",
            429,
            json!({"error": {"message": "No", "code": "credit_balance_exhausted"}}),
            1,
        ),
        (
            "openai/m",
            404,
            json!({"error": {"message": "The model does not exist", "code": "model_not_found"}}),
            1,
        ),
        (
            "anthropic/m",
            402,
            json!({"type": "error", "error": {"type": "billing_error", "message": "No"}}),
            1,
        ),
        (
            "anthropic/m",
            400,
            json!({"type": "error", "error": {"type": "invalid_request_error", "message": "Your credit balance is too low"}}),
            1,
        ),
        (
            "google/m",
            429,
            quota("GenerateRequestsPerDayPerProject"),
            1,
        ),
        (
            "anthropic/m",
            529,
            json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
            3,
        ),
        (
            "openrouter/m",
            200,
            json!({"error": {"code": 502, "message": "Upstream"}}),
            3,
        ),
        ("google/m", 429, quota("GenerateRequestsPerMinute"), 3),
    ];
    for (model, status, body, least) in cases {
        let shown = body.to_string();
        let server = Server::start(move |_| Response::json(status, body.clone()));
        reaching(Sandbox::new(), model, &server)
            .run(&format!("run --questions A B --model {model} --parallelism 1 --retries 1 --max-wait 0.5 --out run"))
            .exits(1);
        assert!(
            if least == 1 {
                server.count() == 1
            } else {
                server.count() >= least
            },
            "{shown}: {}",
            server.count()
        );
    }
}

#[test]
fn no_key_reaches_a_file_a_message_or_another_host() {
    let elsewhere = Server::start(|_| Response::ok(format!("<p>The key is {KEY}</p>")));
    let page = format!("{}/page", elsewhere.url);
    let server = Server::start(move |request| match (request.question(), request.turn()) {
        ("echo", _) => Response::json(
            400,
            json!({"error": {"message": format!("Bad {}", request.header("authorization"))}}),
        ),
        ("moved", _) => Response::status(307, "").header("location", &page),
        (_, 1) => call(&[
            ("parse_html_page", json!({"url": page, "key": "k"})),
            (
                "retrieve_information",
                json!({"prompt": "{{k}}", "query": "key"}),
            ),
        ]),
        _ => submit("Done"),
    });
    let sandbox = Sandbox::with(&server);
    let output = sandbox.write(".env", format!("VLLM_API_KEY={KEY}\n")).run(&format!(
        "run -v --questions echo moved fetch --model vllm/a --retries 0 --allow-host {} --out run",
        elsewhere.address
    ));
    assert!(
        !output.out.contains(KEY)
            && !output.err.contains(KEY)
            && server.requests()[0].header("authorization").contains(KEY)
    );
    assert!(elsewhere.count() == 1 && !format!("{:?}", elsewhere.requests()).contains(KEY));
    sandbox.assert_stores_none("run", &[KEY]);
    sandbox.assert_stores_none("cache", &[KEY]);
}

#[test]
fn the_default_jury_comes_from_different_providers_and_is_named() {
    Sandbox::with(&serving(|_| submit("Done")))
        .questions(["Q"])
        .run("run set.toml --model vllm/a")
        .exits(2)
        .says("there is no jury");
    let servers = VENDORS.map(|(_, respond, _)| Server::start(respond));
    let sandbox = VENDORS.iter().zip(&servers).fold(
        Sandbox::with(&serving(|_| submit("Done"))),
        |sandbox, ((model, ..), server)| reaching(sandbox, model, server),
    );
    sandbox
        .questions(["Q"])
        .run("run set.toml --model vllm/a --trials 1")
        .exits(0)
        .says("the jury is openai/gpt-6.1-sol, anthropic/claude-sonnet-5-5, google/gemini-3.1-pro-preview");
    assert_eq!(servers.map(|server| server.count()), [1, 1, 1, 0]);
}
