//! Outside agents, and the tools over MCP.

use crate::support::chat::*;
use crate::support::*;

/// Runs a shell script as the agent.
fn scripted(script: &str, options: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::with(&serving(|_| Response::Reset));
    sandbox
        .write("agent.sh", script)
        .questions(["What is $(touch pwned); `id` \"worth\"?"]);
    sandbox
        .run(&format!(
            "run set.toml --agent 'mine=sh agent.sh' {JURY} --trials 1 --out run {options}"
        ))
        .exits(0);
    let model = sandbox.model("run");
    (sandbox, model)
}

#[test]
fn the_question_arrives_as_data_without_its_rubric_and_the_output_is_the_answer() {
    let (sandbox, model) = scripted("env > seen; cat; echo; echo \"$TICKMARK_QUESTION\"", "");
    let question = "What is $(touch pwned); `id` \"worth\"?";
    assert_eq!(
        sandbox.events("run").last().unwrap()["answer"],
        format!("{question}\n{question}")
    );
    assert!(!sandbox.path("pwned").exists() && !sandbox.read("seen").contains("Is right"));
    assert_eq!(
        json!([
            model["partial_credit"]["mean"],
            model["cost_usd"],
            model["tokens"]["input"]
        ]),
        json!([1.0, null, null])
    );
    sandbox.run("replay run").exits(0).says("only copied");
}

#[test]
fn an_agent_can_report_what_it_used() {
    let (_, model) = scripted(
        r#"echo '{"input_tokens": 70, "output_tokens": 5, "cost_usd": 0.25}' > "$TICKMARK_USAGE_FILE"; echo Done"#,
        "",
    );
    assert_eq!(
        json!([
            model["tokens"]["input"],
            model["tokens"]["output"],
            model["cost_usd"]
        ]),
        json!([70, 5, 0.25])
    );
}

#[test]
fn a_crash_scores_zero_and_keeps_its_standard_error() {
    let episode =
        scripted("echo partial; echo 'KeyError: oops' >&2; exit 3", "").1["episodes"][0].take();
    assert!(
        episode["reason"] == "crashed"
            && episode["partial_credit"] == 0.0
            && episode["detail"]
                .as_str()
                .unwrap()
                .contains("KeyError: oops")
    );
    Sandbox::new()
        .run("run --questions Q --agent mine=no-such-program")
        .exits(2)
        .says("was not found");
}

#[test]
fn the_time_limit_ends_the_whole_process_group() {
    let (sandbox, model) = scripted("mkfifo alive; sleep 900 3<>alive & wait", "--max-time 2");
    assert_eq!(model["episodes"][0]["reason"], "time");
    until(|| has_died(&sandbox));
}

#[test]
fn an_agent_does_not_outlive_a_killed_run() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "agent.sh",
        "mkfifo alive; exec 3<>alive; sleep 900 & sleep 1; touch started; wait",
    );
    let mut run = sandbox.spawn("run --questions Q --agent 'mine=sh agent.sh' --out run");
    until(|| sandbox.path("started").exists());
    assert!(!has_died(&sandbox));
    run.signal(rustix::process::Signal::KILL);
    until(|| has_died(&sandbox));
}

/// Opening a pipe to write, without blocking, fails once nobody has it open to read.
fn has_died(sandbox: &Sandbox) -> bool {
    let flags = rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::NONBLOCK;
    rustix::fs::open(sandbox.path("alive"), flags, rustix::fs::Mode::empty()).err()
        == Some(rustix::io::Errno::NXIO)
}

#[test]
#[ignore = "needs Python"]
fn the_official_client_calls_every_tool_over_both_transports_and_generations() {
    let sandbox = Sandbox::new();
    let corpus = project("questions/starter/corpus").display().to_string();
    let mut server = sandbox.spawn(&format!(
        "mcp --http 0 --corpus {corpus} --as-of 2025-01-01"
    ));
    let url = server.first_line();
    sandbox
        .python("mcp_client.py", &[&url, &corpus])
        .says("4 clients passed");
    let address = url.trim_start_matches("http://").trim_end_matches("/mcp");
    assert!(get(address, "/mcp", "evil.example").starts_with("HTTP/1.1 403"));
}

#[test]
#[ignore = "needs Python"]
fn the_example_agent_completes_a_graded_run() {
    let sandbox = Sandbox::with(&serving(|request| {
        let calls = match request.turn() {
            1 => vec![
                (
                    "parse_html_page",
                    json!({"url": "corpus://acme.htm", "key": "a"}),
                ),
                (
                    "retrieve_information",
                    json!({"prompt": "Net sales? {{a}}"}),
                ),
            ],
            _ => vec![(
                "submit_final_result",
                json!({"final_result": "Net sales were $48,213 million."}),
            )],
        };
        let calls: Value = calls.iter().map(|(name, arguments)| json!({"id": name, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}})).collect();
        Response::json(
            200,
            json!({"choices": [{"message": {"role": "assistant", "tool_calls": calls}}], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}),
        )
    }));
    let agent = format!(
        "mine={} {} any-model",
        python(),
        project("examples/agent.py").display()
    );
    sandbox
        .write("c/acme.htm", FILING)
        .questions(["Net sales?"])
        .run(&format!(
            "run set.toml --agent '{agent}' {JURY} --corpus c --trials 2 --out run"
        ))
        .exits(0);
    let model = sandbox.model("run");
    assert_eq!(
        json!([
            model["partial_credit"]["mean"],
            model["tokens"]["input"],
            model["audit"]["grounded"]
        ]),
        json!([1.0, 400, 1.0]),
        "{model}"
    );
    assert_eq!(
        model["tool_calls"],
        json!({"parse_html_page": 2, "retrieve_information": 2, "submit_final_result": 2})
    );
}
