//! Logs as the Vals harness leaves them, and the audit of episodes that happened elsewhere.

use crate::support::*;

const FILING: &str = "https://www.sec.gov/Archives/edgar/data/1/acme-10k.htm";
const ANSWER: &str = "Net sales were $48,213 million, and total debt was $77,654 million.";

fn used() -> Value {
    json!({"in_tokens": 40, "out_tokens": 6, "duration_seconds": 2.0, "cost": {"total": 0.5}})
}

/// One question's folder.
struct Log<'a> {
    sandbox: &'a Sandbox,
    folder: String,
}

impl<'a> Log<'a> {
    /// A log that was cut off before its first reply.
    fn new(sandbox: &'a Sandbox, minute: u32, id: &str) -> Self {
        let folder = format!("logs/finance/argon-4/2026-01-01_00-{minute:02}-00_aaaaaa/{id}");
        Self { sandbox, folder }.registered_as("openai/gpt-4o")
    }

    fn write(self, name: &str, content: Value) -> Self {
        let file = format!("{}/{name}", self.folder);
        self.sandbox.write(&file, content.to_string());
        self
    }

    fn registered_as(self, key: &str) -> Self {
        let config = json!({"llm": {"model_name": "argon-4", "_registry_key": key}});
        self.write("turns/init/config.json", config)
    }

    fn with_turn(self, tool: &str) -> Self {
        let call = json!({"tool_call": {"id": "1", "name": tool, "args": "{}"}, "tool_output": {"output": "?"}});
        let turn = json!({"query_result": {"metadata": used()}, "tool_call_records": [call]});
        self.write("turns/turn_001/result.json", turn)
    }

    fn failed(self) -> Self {
        let result = json!({"final_answer": "", "final_error": {"type": "PermissionDeniedError", "message": "403"},
            "final_aggregated_metadata": {"in_tokens": 0, "out_tokens": 0, "cost": null}});
        self.write("result.json", result)
    }

    /// `calls` are each a tool, its arguments and its result.
    fn answered(self, question: &str, answer: &str, calls: &[(&str, Value, &str)]) -> Self {
        let made = calls
            .iter()
            .map(|call| json!({"function_name": call.0, "arguments": call.1}));
        let results = calls.iter().map(|call| json!({"content": call.2}));
        let steps = json!([{"source": "user", "message": question},
            {"source": "agent", "tool_calls": Value::from_iter(made), "observation": {"results": Value::from_iter(results)}}]);
        let export = json!({"agent": {"name": "finance", "model_name": "argon-4"}, "steps": steps});
        let result = json!({"final_answer": answer, "turns": [{"metadata": used()}]});
        self.write("trajectory_atif.json", export)
            .write("result.json", result)
    }
}

fn statuses(sandbox: &Sandbox, command: &str) -> Value {
    let audit = sandbox.run(&format!("{command} --json")).exits(0).json();
    each(&audit["episodes"][0]["figures"], "status")
}

fn write_corpus(sandbox: &Sandbox) {
    sandbox
        .write(
            "corpus/acme-10k.htm",
            "<p>Net sales were $48,213 million.</p>",
        )
        .write(
            "corpus/zenith.htm",
            "<p>Total debt was $77,654 million.</p>",
        )
        .write(
            "corpus/manifest.csv",
            "file,company\nacme-10k.htm,Acme Inc.\nzenith.htm,Zenith Corp\n",
        );
}

#[test]
fn failed_attempts_add_their_cost_and_no_trial() {
    let sandbox = Sandbox::new();
    Log::new(&sandbox, 1, "q001").failed();
    Log::new(&sandbox, 2, "q001")
        .with_turn("calculator")
        .failed();
    Log::new(&sandbox, 3, "q001").answered("Sales?", "$5", &[]);
    Log::new(&sandbox, 4, "q001").failed();
    sandbox
        .run("import logs --out run")
        .exits(0)
        .says("3 failed attempts")
        .says("Imported 1 episode.");
    let model = sandbox.model("run");
    assert_eq!(model["model"], "argon-4");
    assert_eq!(model["complete"], true);
    assert_eq!(model["cost_usd"], 1.0);
    assert_eq!(model["episodes"][0]["tokens"]["input"], 80);

    Log::new(&sandbox, 5, "q001").answered("Sales?", "$6", &[]);
    sandbox.run("import logs --out twice").exits(0);
    let episodes = &sandbox.model("twice")["episodes"];
    assert_eq!(each(episodes, "trial"), json!([1, 2]));
    assert_eq!(each(episodes, "cost_usd"), json!([1.0, 0.5]));
}

#[test]
fn a_log_that_is_cut_off_or_has_no_question_is_named_and_the_rest_imported() {
    let sandbox = Sandbox::new();
    Log::new(&sandbox, 1, "q002").answered("Sales?", "$5", &[]);
    Log::new(&sandbox, 2, "q007").with_turn("");
    Log::new(&sandbox, 3, "q001").failed();
    sandbox
        .write(
            "set.csv",
            "id,question,answer\nq002,Sales?,$5\nq007,Debt?,$6\n",
        )
        .run("import logs --questions set.csv --out run")
        .exits(1)
        .says("Cut off, and read as far as it goes")
        .says("has no question \"q001\"");
    let model = sandbox.model("run");
    assert_eq!(
        each(&model["episodes"], "status"),
        json!(["answered", "error"])
    );
    assert_eq!(model["cost_usd"], 1.0);
    assert_eq!(model["tool_calls"], json!({"(unnamed)": 1}));
    sandbox
        .run("import logs --out alone")
        .exits(1)
        .says("q001: it does not say what the question was")
        .says("Imported 1 episode.");
}

#[test]
fn a_question_is_the_same_in_an_export_and_in_the_list_of_results() {
    let sandbox = Sandbox::new();
    let result = json!({"final_answer": "", "final_error": {"type": "APIError", "message": "500"}});
    Log::new(&sandbox, 1, "q001")
        .write("result.json", result.clone())
        .write(
            "../results.json",
            json!([{"question": "Sales?", "result": result}]),
        );
    Log::new(&sandbox, 2, "q001").answered("\nQuestion:\nSales?\n", "$5", &[]);
    sandbox
        .run("import logs --out run")
        .exits(0)
        .says("Imported 1 episode.");
}

#[test]
fn settings_of_one_model_are_agents_of_their_own() {
    let sandbox = Sandbox::new();
    for (minute, key) in [(1, "google/argon-4-low"), (2, "google/argon-4-high")] {
        Log::new(&sandbox, minute, "q001")
            .registered_as(key)
            .answered("Sales?", "$5", &[]);
    }
    sandbox.run("import logs --out run").exits(0);
    let report = sandbox.run("report run --json").json();
    let mut names: Vec<String> = serde_json::from_value(each(&report["models"], "model")).unwrap();
    names.sort();
    assert_eq!(names, ["google/argon-4-high", "google/argon-4-low"]);
}

#[test]
fn many_incomplete_models_share_their_notes() {
    let sandbox = Sandbox::new();
    for minute in 1..=4 {
        Log::new(&sandbox, minute, "q001")
            .registered_as(&format!("argon-4-{minute}"))
            .failed();
    }
    sandbox
        .write("set.csv", "question,answer\nSales?,$5\n")
        .run("import logs --questions set.csv --out run")
        .exits(0);
    sandbox
        .run("report run")
        .says("incomplete for 4 models")
        .says("4 episodes met an error");
}

#[test]
fn a_known_cost_is_not_called_unknown_where_no_episode_ended() {
    let sandbox = Sandbox::new();
    Log::new(&sandbox, 1, "q001").with_turn("calculator");
    sandbox
        .write("set.csv", "question,answer\nSales?,$5\n")
        .run("import logs --questions set.csv --out run")
        .exits(1);
    let report = sandbox.run("report run");
    assert!(!report.says("$0.5000").out.contains("unknown"));
}

#[test]
fn figures_are_unchecked_until_the_fetched_documents_are_supplied() {
    let sandbox = Sandbox::new();
    write_corpus(&sandbox);
    let hits = r#"[{"url": "https://news.example/acme", "content": "Cash was $31,337 million."}]"#;
    let calls = [
        (
            "mcp__tools__parse_html_page",
            json!({"url": FILING}),
            "Saved",
        ),
        ("retrieve_information", json!({}), ANSWER),
        ("web_search", json!({}), hits),
    ];
    let answer = format!("{ANSWER} Cash was $31,337 million.");
    Log::new(&sandbox, 1, "q001").answered("How is Zenith doing?", &answer, &calls);
    sandbox.run("import logs --out run").exits(0);
    let audit = &sandbox.model("run")["audit"];
    assert_eq!(audit["figures"], json!({"sourced": 1, "unchecked": 2}));
    assert_eq!(audit["grounded"], 1.0);
    sandbox.run("report run").says("1 of 3 checked");
    sandbox
        .run("audit run")
        .says("1 of 1 figure grounded, and 2 unchecked");

    let checked = json!(["sourced", "unsupported", "sourced"]);
    assert_eq!(statuses(&sandbox, "audit run --corpus corpus"), checked);
    assert_close(&sandbox.model("run")["audit"]["grounded"], 2.0 / 3.0);
    sandbox
        .run("import logs --corpus corpus --out again")
        .exits(0);
    std::fs::remove_dir_all(sandbox.path("corpus")).unwrap();
    assert_eq!(statuses(&sandbox, "audit again"), checked);
}

#[test]
fn findings_that_the_first_release_kept_for_an_import_are_worked_out_again() {
    let sandbox = Sandbox::new();
    let calls = [("parse_html_page", json!({"url": FILING}), "Saved")];
    Log::new(&sandbox, 1, "q001").answered("How is Acme doing?", ANSWER, &calls);
    sandbox.run("import logs --out run").exits(0);
    sandbox.run("audit run").exits(0);
    let kept = sandbox.path("run/derived/audits-2.jsonl");
    let findings = std::fs::read_to_string(&kept).unwrap();
    std::fs::remove_file(kept).unwrap();
    sandbox.write(
        "run/derived/audits-1.jsonl",
        findings.replace("unchecked", "unsupported"),
    );
    let audit = &sandbox.model("run")["audit"];
    assert_eq!(audit["figures"], json!({"unchecked": 2}));
}

#[test]
fn one_missing_document_leaves_untraced_figures_unchecked() {
    let sandbox = Sandbox::new();
    write_corpus(&sandbox);
    let calls = [FILING, "https://news.example/debt"]
        .map(|url| ("parse_html_page", json!({"url": url}), "Saved"));
    Log::new(&sandbox, 1, "q001").answered("How is Acme doing?", ANSWER, &calls);
    sandbox
        .run("import logs --corpus corpus --out run")
        .says("It lacks 1 page that the agents fetched, such as https://news.example/debt");
    assert_eq!(
        statuses(&sandbox, "audit run"),
        json!(["sourced", "unchecked"])
    );
}

#[test]
fn answers_from_a_file_are_audited_against_the_company_that_the_question_names() {
    let sandbox = Sandbox::new();
    write_corpus(&sandbox);
    let grade = "grade --questions set.csv --answers answers.csv --judge builtin/numeric";
    sandbox
        .write(
            "set.csv",
            "id,question,answer\na,What were Acme's net sales and debt?,$1\n",
        )
        .write("answers.csv", format!("id,answer\na,\"{ANSWER}\"\n"))
        .run(&format!("{grade} --out run"));
    assert_eq!(
        statuses(&sandbox, "audit run"),
        json!(["unchecked", "unchecked"])
    );
    assert_eq!(
        statuses(&sandbox, "audit run --corpus corpus"),
        json!(["sourced", "unsupported"])
    );
    sandbox.run(&format!("{grade} --corpus corpus --out again"));
    assert_eq!(sandbox.model("again")["audit"]["grounded"], 0.5);
}
