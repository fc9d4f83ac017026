//! The viewer, and hostile text in every kind of output.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::chat::*;
use crate::support::*;

const HOSTILE: &str = "</script><img src=x onerror=\"window.hacked=1\"><!--<script>window.hacked=1</script> \u{1b}[2J 😀 {{data}} [x](javascript:alert(1))";
const HOSTILE_MARKDOWN: &str = "<iframe src=\"https://example.com/frame\"></iframe>\n\n\
    <style>*{display:none}</style>\n\n\
    ![pixel](https://example.com/pixel.png) [a](JaVa&#x53;cript:alert()) [b](data:text/html,x) \
    <javascript:alert()> [c](/api/overview) [d][ref] <svg onload=\"window.hacked=true\">\n\n\
    [ref]: vbscript:x";

/// Two models, with hostile text wherever a model, a page, a judge or a question set can put it.
fn hostile_run(options: &str) -> (Sandbox, Server, String) {
    let server = Server::start(|request| match (request.seat(), request.turn()) {
        (Some(seat), _) => say(
            &json!({"reason": HOSTILE, "pass": seat != 1 && !request.question().contains("Hard")})
                .to_string(),
        ),
        (_, 1) => call(&[
            (
                "parse_html_page",
                json!({"url": "corpus://acme.htm", "key": "a"}),
            ),
            (HOSTILE, json!({"x": HOSTILE})),
        ]),
        (_, 2) => say(HOSTILE),
        _ => submit(&format!(
            "{HOSTILE}\n\n{HOSTILE_MARKDOWN}\n\n### Sales\n\n| Item | Amount |\n|---|---|\n\
             | Net sales | **$48,213 million** |\n\nRent was $1,234 million. https://example.com/a"
        )),
    });
    let sandbox = Sandbox::with(&server);
    let set = json!([{"id": "=cmd()", "question": format!("Easy {HOSTILE}"), "category": HOSTILE, "answer": HOSTILE}, {"id": "two", "question": "Hard", "category": "@Plain", "answer": "$7,342 million"}]);
    sandbox.write("set.json", set.to_string()).write(
        "c/acme.htm",
        FILING.replace(
            "Net sales",
            "Net sales &lt;img src=x onerror=window.hacked=1&gt;",
        ),
    );
    (
        sandbox,
        server,
        format!(
            "run set.json --model vllm/a --model 'vllm/<b>b' {JURY} --corpus c --out run {options}"
        ),
    )
}

#[test]
fn hostile_text_stays_text_in_the_terminal_markdown_and_csv() {
    let (sandbox, _server, run) = hostile_run("--trials 1");
    for command in [
        &run,
        "report run",
        "show run 1 --full",
        "audit run",
        "compare run",
        "report run --csv",
        "questions set.json",
    ] {
        let output = sandbox.run(command).exits(0);
        assert!(
            !output.out.contains('\u{1b}') && !output.err.contains('\u{1b}'),
            "{command}"
        );
    }
    sandbox
        .run("report run --csv")
        .says(",'=cmd(),")
        .says(",'@Plain,");
    assert!(
        !regex::Regex::new(r"[^\\][<\[]")
            .unwrap()
            .is_match(&sandbox.run("report run --markdown").out)
    );
    sandbox
        .run("show run two")
        .says("Timeline")
        .says("vllm/judge1: fail.")
        .says("not_retrieved");
}

#[test]
fn the_server_answers_only_loopback_names_and_serves_no_files() {
    let (sandbox, _server, run) = hostile_run("--trials 1");
    sandbox.run(&run).exits(0);
    let mut viewer = sandbox.spawn("view run --port 0");
    let address = viewer
        .first_line()
        .trim_start_matches("http://")
        .trim_end_matches('/')
        .to_owned();
    let status = |path, host| get(&address, path, host)[9..12].to_owned();
    assert_eq!(
        ["/", "/api/overview", "/api/episode/1/1"].map(|path| status(path, &address)),
        ["200"; 3]
    );
    assert_eq!(
        [
            "evil.example",
            "localhost.evil.example",
            "127.0.0.1@evil.example"
        ]
        .map(|host| status("/api/overview", host)),
        ["403"; 3]
    );
    assert_eq!(
        [
            "/run.json",
            "/../set.json",
            "/%2e%2e/set.json",
            "/api/episode/9/0"
        ]
        .map(|path| status(path, "localhost")),
        ["404"; 4]
    );
}

#[test]
#[ignore = "needs Python and Chromium"]
fn every_view_works_in_a_browser_served_or_as_one_file() {
    let (sandbox, _server, run) = hostile_run("");
    sandbox.run(&run).exits(0);
    sandbox.run("report run --html report.html").exits(0);
    let mut viewer = sandbox.spawn("view run --port 0");
    for url in [
        viewer.first_line(),
        format!("file://{}", sandbox.path("report.html").display()),
    ] {
        sandbox.python("browser.py", &["tour", &url]).says("passed");
    }
}

#[test]
#[ignore = "needs Python and Chromium"]
fn the_viewer_follows_a_run_in_progress() {
    let sandbox = Sandbox::new();
    let go = sandbox.path("go");
    let asked = AtomicUsize::new(0);
    let server = serving(move |_| match asked.fetch_add(1, Ordering::SeqCst) {
        0 => submit(&"A long answer. ".repeat(400)),
        1 => error(401, "invalid_api_key"),
        _ => {
            until(|| go.exists());
            submit("Done")
        }
    });
    let sandbox = sandbox.env("VLLM_BASE_URL", &server.url);
    sandbox
        .questions(["A", "B", "C"])
        .run(&format!(
            "run set.toml --model vllm/a {JURY} --trials 1 --parallelism 1 --out run"
        ))
        .exits(1);
    let mut viewer = sandbox.spawn("view run --port 0");
    let process = viewer.child().id().to_string();
    sandbox
        .python("browser.py", &["follow", &viewer.first_line(), &process])
        .says("passed");
}

/// The overview, the failures or an episode, as `report --html` carries it.
fn embedded(sandbox: &Sandbox, runs: &str, id: &str) -> Value {
    sandbox
        .run(&format!("report {runs} --html report.html"))
        .exits(0);
    let page = sandbox.read("report.html");
    let (_, rest) = page.split_once(&format!("id=\"{id}\">")).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_verdict_the_trend_and_the_failures_are_those_of_the_commands() {
    let sandbox = Sandbox::new();
    let rows: String = (0..12).map(|row| format!("Question {row},$5\n")).collect();
    let set = format!("question,answer\n{rows}");
    sandbox
        .graded("one", &set, &[("a", 1, "RRRRRRRRRRRR")])
        .exits(0);
    sandbox
        .graded("two", &set, &[("a", 1, "RWWWWWWWWWWW")])
        .exits(0);

    let overview = embedded(&sandbox, "one two", "overview");
    let shown = &overview["pairs"][0];
    let compared = &sandbox.run("compare one two --json").json()["pairs"][0];
    assert_eq!(shown["conclusion"], "a (one) is better.");
    assert_eq!(shown["ci95"], compared["ci95"]);
    assert_eq!(
        overview["trend"],
        sandbox.run("trend one two --json").json()
    );
    let failures = embedded(&sandbox, "one two", "failures");
    assert_eq!(each(&failures["runs"], "points_lost"), json!([0.0, 11.0]));
}

#[test]
fn a_finben_episode_has_its_expected_and_parsed_labels() {
    let sandbox = Sandbox::with(&Server::start(|request| {
        say(if request.question().contains("Odd") {
            "Who knows?"
        } else {
            "I would say **Neutral**."
        })
    }));
    let row = |id, answer| json!({"id": id, "query": format!("{id}\nAnswer:"), "answer": answer, "text": id});
    let rows = [
        row("Flat", "neutral"),
        row("Up", "positive"),
        row("Odd", "negative"),
    ];
    sandbox
        .write("fpb.jsonl", rows.map(|row| format!("{row}\n")).concat())
        .run("finben run fpb --data fpb.jsonl --model vllm/a --out run")
        .exits(0);
    let result = |index| {
        let episode = embedded(&sandbox, "run", &format!("episode-0-{index}"));
        episode["own_result"]["scores"]["tables"][0]["rows"][0].clone()
    };
    assert_eq!(result(0), json!(["neutral", "neutral", "right"]));
    assert_eq!(result(1), json!(["positive", "neutral", "wrong"]));
    assert_eq!(result(2), json!(["negative", "(unparsed)", "unparsed"]));
}

#[test]
fn a_trading_episode_has_each_decision_and_its_return() {
    let reply = json!({"decision": "sell", "reason": "It is dear."});
    let sandbox = Sandbox::with(&Server::start(move |_| say(&reply.to_string())));
    sandbox
        .write(
            "ACME.csv",
            "date,close\n2024-01-02,100\n2024-01-03,110\n2024-01-04,99\n",
        )
        .run("finben trade --prices ACME.csv --warm-up 0 --model vllm/a --out run")
        .exits(0);
    let result = &embedded(&sandbox, "run", "episode-0-0")["own_result"];
    assert_eq!(result["outcome"]["text"], "return +1.01%");
    assert_eq!(
        result["scores"]["tables"][1]["rows"],
        json!([
            ["2024-01-02", "sell", "100.00", "-9.53%", "-9.53%"],
            ["2024-01-03", "sell", "110.00", "+10.54%", "+1.01%"]
        ])
    );
}

#[test]
fn a_result_that_is_cut_in_the_file_says_so() {
    let sandbox = Sandbox::with(&serving(|request| match request.turn() {
        1 => calculate("1 + 1"),
        _ => submit("Done"),
    }));
    sandbox
        .questions(["A"])
        .run(&format!(
            "run set.toml --model vllm/a {JURY} --trials 1 --out run"
        ))
        .exits(0);
    sandbox.edit_events("run", |event| {
        if event["type"] == "tool_result" && event["turn"] == 1 {
            event["text"] = json!("é".repeat(7_000));
        }
    });
    let steps = &embedded(&sandbox, "run", "episode-0-0")["steps"];
    assert_eq!(
        steps[0]["calls"][0]["result"]["cut"],
        json!({"to": 6_000, "from": 7_000})
    );
    assert_eq!(steps[1]["calls"][0]["result"]["cut"], Value::Null);
}
