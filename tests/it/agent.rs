//! The loop and its tools, as a model meets them.

use crate::support::chat::*;
use crate::support::*;

/// Runs one episode over a corpus with one filing.
fn episode(
    options: &str,
    agent: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> (Sandbox, Vec<Request>, Value) {
    let server = serving(agent);
    let sandbox = Sandbox::with(&server);
    let long = (0..400)
        .map(|number| {
            format!(
                "<p>Paragraph {number} is about nothing much. {}</p>",
                "More words. ".repeat(20)
            )
        })
        .collect::<String>();
    sandbox.write("corpus/acme.htm", FILING).write(
        "corpus/long.htm",
        format!("<html><body>{long}<p>Goodwill was impaired by $77 million.</p></body></html>"),
    );
    sandbox.write("corpus/braces.txt", "Braces {{acme}} stay.");
    sandbox
        .run(&format!(
            "run --questions Q --model vllm/a --corpus corpus --out run {options}"
        ))
        .exits(0);
    let model = sandbox.model("run");
    (sandbox, server.requests(), model)
}

fn ending_of(model: &Value) -> Value {
    json!([
        model["episodes"][0]["status"],
        model["episodes"][0]["reason"],
        model["episodes"][0]["turns"]
    ])
}

fn parse(file: &str, key: &str) -> (&'static str, Value) {
    (
        "parse_html_page",
        json!({"url": format!("corpus://{file}"), "key": key}),
    )
}

/// The results of one turn's calls, with the model behind `retrieve_information` repeating its prompt.
fn results(options: &str, calls: Vec<(&'static str, Value)>) -> (Vec<String>, Value) {
    let (_, requests, model) = episode(options, move |request| match request.turn() {
        _ if !request.has_tools() => say(request.question()),
        1 => call(&calls),
        _ => submit("Done"),
    });
    (
        requests
            .last()
            .unwrap()
            .said("tool")
            .into_iter()
            .map(str::to_owned)
            .collect(),
        model,
    )
}

#[test]
fn a_turns_calls_give_what_running_them_in_order_would() {
    let ask = || ("retrieve_information", json!({"prompt": "<{{doc}}>"}));
    let (results, model) = results(
        "",
        vec![
            ask(),
            parse("acme.htm", "doc"),
            ask(),
            parse("braces.txt", "doc"),
            parse("acme.htm", "acme"),
            ask(),
        ],
    );
    assert!(results[0].starts_with("Error: no document is stored as \"doc\""));
    assert!(
        results[1].contains("Title: Acme 10-K\nDate: unknown")
            && results[1].ends_with("Stored keys: doc")
    );
    assert!(results[2].contains("|Net sales|$48,213|$45,107|"));
    assert!(results[3].contains("overwrote") && results[4].ends_with("Stored keys: acme, doc"));
    assert_eq!(results[5], "<Braces {{acme}} stay.>");
    assert_eq!(
        (&model["tokens"]["input"], &model["tool_errors"]),
        (&json!(400), &json!({"retrieve_information": 1}))
    );
}

#[test]
fn ranges_count_characters_and_one_past_the_end_gives_the_length() {
    let range = |start, end| {
        (
            "retrieve_information",
            json!({"prompt": "{{b}}", "input_character_ranges": [{"key": "b", "start": start, "end": end}]}),
        )
    };
    let (results, _) = results(
        "",
        vec![
            parse("braces.txt", "b"),
            range(1, 6),
            range(21, 30),
            range(16, 99),
            range(5, 5),
        ],
    );
    assert_eq!(results[1], "Braces");
    assert!(results[2].starts_with("Error") && results[2].contains("length is 21"));
    assert!(
        results[3].starts_with("stay.\n\n[The range ran past the end")
            && results[4].starts_with("Error")
    );
}

#[test]
fn a_long_text_is_replaced_by_its_best_passages_unless_retrieval_is_full() {
    let calls = || {
        vec![
            parse("long.htm", "doc"),
            (
                "retrieve_information",
                json!({"prompt": "Goodwill impairment? {{doc}}"}),
            ),
            (
                "retrieve_information",
                json!({"prompt": "{{doc}}", "query": "goodwill"}),
            ),
        ]
    };
    let (auto, model) = results("--retrieval-budget 20000", calls());
    assert!(
        auto[1].len() < 11_000
            && auto[1].contains("$77 million")
            && auto[1].contains("too long to send whole")
    );
    assert!(auto[2].starts_with("[doc, characters ") && auto[2].contains("$77 million"));
    assert_eq!(model["tokens"]["input"], 300);
    assert!(results("--retrieval-budget 20000 --retrieval full", calls()).0[1].len() > 100_000);
}

#[test]
fn the_models_mistakes_go_back_to_it() {
    let calls = vec![
        ("browse", json!({})),
        ("calculator", json!("{\"expression\":")),
        ("calculator", json!("")),
        ("calculator", json!("{\"expression\":\"2^3\"}\"\"")),
        ("submit_final_result", json!({"final_result": " "})),
    ];
    let (results, model) = results("", calls);
    for (result, expected) in results.iter().zip([
        "Error: there is no tool called \"browse\"",
        "Error: the arguments are not valid JSON",
        "Error: missing parameter `expression`",
        "8",
        "Error: final_result is empty",
    ]) {
        assert!(result.starts_with(expected), "{result}");
    }
    assert_eq!(ending_of(&model), json!(["answered", null, 2]));
}

#[test]
fn calls_after_a_submission_are_skipped() {
    let answer = |text| ("submit_final_result", json!({"final_result": text}));
    let (sandbox, _, model) = episode("", move |_| {
        call(&[
            ("calculator", json!({"expression": "1"})),
            answer("First"),
            answer("Second"),
            parse("acme.htm", "a"),
        ])
    });
    assert_eq!(
        model["tool_calls"],
        json!({"calculator": 1, "submit_final_result": 1})
    );
    assert_eq!(sandbox.events("run").last().unwrap()["answer"], "First");
}

#[test]
fn replies_without_a_call_get_reminders_until_five_in_a_row() {
    let (_, requests, model) = episode("", |request| {
        if request.turn() == 3 {
            calculate("1")
        } else {
            say("Hmm.")
        }
    });
    assert_eq!(ending_of(&model), json!(["limit", "no_tool_calls", 8]));
    assert!(requests[1].said("user")[1].contains("submit_final_result"));
}

#[test]
fn each_limit_ends_the_episode_with_its_reason() {
    assert_eq!(
        ending_of(&episode("", |_| calculate("1")).2),
        json!(["limit", "turns", 50])
    );
    assert_eq!(
        ending_of(&episode("--max-episode-tokens 200", |_| calculate("1")).2),
        json!(["limit", "budget", 2])
    );
    assert_eq!(
        ending_of(&episode("--max-time 0.3", |_| endless(json!({"content": "more "}))).2),
        json!(["limit", "time", 0])
    );
    assert_eq!(
        ending_of(&episode("", |_| ending("", "content_filter")).2),
        json!(["limit", "refused", 1])
    );
    let answers_once = |request: &Request| match request.messages().len() {
        2 => calculate("1"),
        _ => error(400, "context_length_exceeded"),
    };
    assert_eq!(
        ending_of(&episode("", answers_once).2),
        json!(["limit", "context", 1])
    );
    let circling = |request: &Request| {
        if request.turn() > 1 {
            error(400, "context_length_exceeded")
        } else {
            calculate("1")
        }
    };
    assert_eq!(
        ending_of(&episode("", circling).2),
        json!(["limit", "context", 4])
    );
}

#[test]
fn on_overflow_the_oldest_exchanges_go_and_the_model_is_told() {
    let (sandbox, requests, _) = episode("", |request| match request.turn() {
        _ if request.said("user").concat().contains("were removed") => submit("Done"),
        1 => call(&[parse("acme.htm", "acme")]),
        4 => error(400, "context_length_exceeded"),
        turn => calculate(&turn.to_string()),
    });
    let last = requests.last().unwrap();
    assert!(
        last.question().starts_with('Q')
            && last.said("user").concat().contains("still stored: acme")
    );
    assert_eq!(last.said("tool"), ["2", "3"]);
    assert_eq!(
        sandbox
            .events("run")
            .iter()
            .filter(|event| event["type"] == "truncate")
            .count(),
        1
    );
    sandbox.run("replay run").exits(0);
}

#[test]
fn a_users_own_prompts_are_sent_and_change_the_fingerprint() {
    let server = serving(|_| submit("Done"));
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("system.txt", "It is {{date}}.")
        .write("tools.json", r#"{"calculator": "Does sums."}"#);
    let fingerprint = |options: &str, out: &str| {
        sandbox
            .run(&format!(
                "run --questions Q --model vllm/a --as-of 2025-01-02 --tools calculator --json --out {out} {options}"
            ))
            .exits(0)
            .json()["runs"][0]["fingerprint"]
            .take()
    };
    assert_eq!(
        fingerprint("", "one"),
        fingerprint("--parallelism 2", "two")
    );
    assert_ne!(
        fingerprint("", "three"),
        fingerprint(
            "--system-prompt system.txt --tool-descriptions tools.json",
            "own"
        )
    );
    let request = server.requests().pop().unwrap();
    assert_eq!(
        (
            request.said("system"),
            &request.body["tools"][0]["function"]["description"]
        ),
        (vec!["It is 2025-01-02."], &json!("Does sums."))
    );
    sandbox.run("replay own").exits(0);
}

#[test]
fn a_dry_run_prints_the_plan_and_calls_nothing() {
    let server = serving(|_| submit("Done"));
    let sandbox = Sandbox::with(&server);
    let plan = sandbox
        .run(&format!(
            "run starter --model vllm/a {JURY} --dry-run --out run"
        ))
        .exits(0);
    plan.says("27 episodes")
        .says("Judge calls: up to 324")
        .says("corpus")
        .says("unknown");
    sandbox
        .run("run --questions Q --model vllm/a --dry-run")
        .says("web_search has no source");
    assert!(server.count() == 0 && !sandbox.path("run").exists());
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_model_goes_through_agent_tools_and_jury_over_real_filings() {
    let (_model, url) = local_model();
    let sandbox = Sandbox::new().env("LLAMACPP_BASE_URL", &format!("{url}/v1"));
    sandbox.write(
        "set.csv",
        "question,answer\nWhat were Apple's net sales in 2024?,\"$391,035 million\"\n",
    );
    sandbox.write(
        "tickmark.toml",
        "judges.'llamacpp/smollm2' = { max_tokens = 200, temperature = 0 }",
    );
    // Under the usual prompt, whether so small a model calls a tool turns on the processor's rounding.
    sandbox.write(
        "prompt.txt",
        "Call the edgar_search tool for every search.\n",
    );
    let options = format!(
        "--corpus {} --as-of 2026-12-30 --system-prompt prompt.txt --tools edgar_search \
         --max-turns 2 --max-tokens 60 --temperature 0",
        shared("data/filings")
    );
    let question = r#"Use edgar_search to search for "Apple net sales"."#;
    sandbox
        .run(&format!(
            "run --questions '{question}' --model llamacpp/smollm2 {options} --out run"
        ))
        .exits(0);
    assert!(sandbox.model("run")["tool_calls"]["edgar_search"].as_u64() > Some(0));
    // The model is too weak to be sure of submitting, so the jury gets an answer of ours.
    let graded = sandbox
        .write("answers.csv", "id,answer\nq001,$391 billion\n")
        .run("grade --questions set.csv --answers answers.csv --judge llamacpp/smollm2 --out graded --json");
    assert!(graded.exits(0).json()["models"][0]["partial_credit"]["mean"].is_number());
}
