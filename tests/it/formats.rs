//! Export and import.

use crate::resume::{RUN, outcome, research};
use crate::support::chat::*;
use crate::support::*;

/// A run with answers, a malformed call, a limit and an error.
fn exported(format: &str) -> Sandbox {
    let server = serving(|request| match request.question() {
        question if question.starts_with("Question 3") => call(&[("calculator", json!("{oops"))]),
        question if question.starts_with("Question 4") => error(500, "server_error"),
        _ => researcher(request),
    });
    let sandbox = research(&server, 5);
    sandbox
        .write(
            "tickmark.toml",
            "prices.'vllm/a' = { input = 1, output = 2 }",
        )
        .run(&format!("{RUN} --max-turns 4 --retries 0 --out run"))
        .exits(1);
    sandbox
        .run(&format!("export run --format {format} --out logs"))
        .exits(1)
        .says("Wrote");
    sandbox
}

#[test]
fn export_then_import_keeps_answers_calls_and_tokens() {
    let sandbox = exported("atif");
    for (options, out) in [("--questions set.toml", "matched"), ("", "alone")] {
        sandbox
            .run(&format!("import logs {options} --out {out}"))
            .exits(0)
            .says("Imported 5 episodes");
        sandbox.run(&format!("grade {out} {JURY}")).exits(1);
        let ours = outcome(&sandbox, "run");
        let theirs = outcome(&sandbox, out);
        assert_eq!(theirs, ours);
        let answers = |run| {
            sandbox
                .events(run)
                .into_iter()
                .filter(|event| event["type"] == "end")
                .map(|event| event["answer"].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(answers(out), answers("run"));
        assert_close(
            &sandbox.model(out)["cost_usd"],
            sandbox.model("run")["cost_usd"].as_f64().unwrap(),
        );
    }
    sandbox
        .questions(["Another"])
        .run("import logs --questions set.toml --out wrong")
        .exits(2)
        .says("has no question");
}

#[test]
fn other_harnesses_atif_files_keep_their_answers() {
    let step = |message: &str, tool: Option<&str>| {
        let calls =
            tool.map(|name| json!([{"tool_call_id": "1", "function_name": name, "arguments": {"final_result": "$5"}}]));
        json!({"source": "agent", "message": message, "tool_calls": calls})
    };
    let log = |harness: &str, question: &str, steps: &[Value]| {
        let steps = [&[json!({"source": "user", "message": question})], steps].concat();
        json!({"schema_version": "ATIF-v1.6", "agent": {"name": harness, "model_name": "m"}, "steps": steps})
    };
    let mut opening = log("alpha", "Two", &[step("Searching", Some("search"))]);
    opening["continued_trajectory_ref"] = "b-more.json".into();
    opening["steps"][1]["observation"] =
        json!({"results": [{"subagent_trajectory_ref": [{"trajectory_path": "called.json"}]}]});
    let logs = [
        (
            "a",
            log(
                "alpha",
                "One",
                &[step("", Some("mcp__tickmark__submit_final_result"))],
            ),
        ),
        ("b", opening),
        ("b-more", log("alpha", "A summary", &[step("$5", None)])),
        (
            "called",
            log("alpha", "Find the 10-K", &[step("Found", None)]),
        ),
        (
            "c",
            log(
                "beta",
                "One",
                &[step("$5", Some("mark_task_complete")), step("", None)],
            ),
        ),
        (
            "d",
            log("beta", "Two", &[step("$5 perhaps", Some("search"))]),
        ),
    ];
    let sandbox = Sandbox::new();
    logs.iter().for_each(|(name, log)| {
        sandbox.write(&format!("logs/{name}.json"), log.to_string());
    });
    sandbox
        .write("logs/cut.json", "{")
        .write("set.csv", "question,answer\nOne,$5\nTwo,$5\n");
    sandbox
        .run("import logs --questions set.csv --out run")
        .exits(1)
        .says("cut.json");
    let models = sandbox
        .run("grade run --judge builtin/numeric --json")
        .exits(0)
        .json()["models"]
        .take();
    assert_eq!(each(&models, "model"), json!(["m (alpha)", "m (beta)"]));
    assert_eq!(
        each(&each(&models, "partial_credit"), "mean"),
        json!([1.0, 0.5])
    );
}

#[test]
fn vals_logs_are_found_in_sibling_folders_and_their_pickles_left_alone() {
    let sandbox = Sandbox::new();
    let used = json!({"in_tokens": 40, "cache_read_tokens": 60, "out_tokens": 6, "reasoning_tokens": 4, "duration_seconds": 2.0, "cost": {"total": 0.5}});
    let calls = json!([{"success": true, "duration_seconds": 1.0, "metadata": used}, {"success": false, "duration_seconds": 0.5}]);
    let answered = json!({"final_answer": "$5 million", "stop_reason": "done_tool", "turns": [{"metadata": used, "tool_calls": calls}]});
    let failed = json!({"final_answer": "", "stop_reason": "error", "final_error": {"type": "RetryExhaustedError", "message": "503"}, "turns": []});
    let steps = json!([{"source": "user", "message": "Question:\nSales?"}, {"source": "agent", "message": "",
        "tool_calls": [{"tool_call_id": "a", "function_name": "retrieve_information", "arguments": {}}, {"tool_call_id": "b", "function_name": "calculator", "arguments": {}}],
        "observation": {"results": [{"source_call_id": "a", "content": "$5 million"}, {"source_call_id": "b", "content": "bad"}]}}]);
    let first = "logs/finance/openai_gpt-5.5/2026-01-01_00-00-00_aaaaaa";
    let second = "logs/finance/openai_gpt-5.5/2026-01-01_00-00-01_bbbbbb";
    sandbox.write(
        &format!("{first}/results.json"),
        json!([{"question": "Sales?", "result": answered}, {"question": "Debt?", "result": failed}]).to_string(),
    );
    sandbox
        .write(&format!("{first}/q001/result.json"), answered.to_string())
        .write(&format!("{second}/q002/result.json"), failed.to_string());
    sandbox.write(&format!("{first}/q001/trajectory_atif.json"), json!({"schema_version": "ATIF-v1.6", "agent": {"name": "finance", "model_name": "openai/gpt-5.5"}, "steps": steps}).to_string());
    sandbox
        .write(&format!("{first}/q001/turns/init/history.bin"), b"\x80\x04")
        .write(&format!("{first}/q001/turns/init/state.json"), "not read");
    sandbox
        .write("set.csv", "question,answer\nDebt?,$1\nSales?,$5m\n")
        .run("import logs --questions set.csv --out run")
        .exits(0);
    let report = sandbox
        .run("grade run --judge builtin/numeric --json")
        .exits(1)
        .json();
    let model = &report["models"][0];
    assert_eq!(
        (
            each(&report["models"], "model"),
            each(&model["episodes"], "status")
        ),
        (json!(["openai/gpt-5.5"]), json!(["error", "answered"]))
    );
    let episode = &model["episodes"][1];
    assert_eq!(
        json!([
            episode["partial_credit"],
            episode["tokens"]["input"],
            episode["tokens"]["output"],
            episode["cost_usd"],
            episode["latency_ms"]
        ]),
        json!([1.0, 200, 20, 1.0, 3500.0])
    );
    assert_eq!(model["tool_errors"], json!({"calculator": 1}));
}

#[test]
fn nothing_in_a_table_of_answers_is_passed_over_in_silence() {
    let set =
        "id,question,answer\na,Sales?,$5\nb,Debt?,$6\nc,Cash?,$7\nd,Why?,\ne,Tax?,$8\nf,Rent?,$9\n";
    let answers = ",id,question,answer,Run\n0,a,,$5,1\n1,,Sales?,$5,2\n2,a,Debt?,$6,1\n\
        3,,Net cash?,$7,1\n4,d,,So,1\n5,e,,,1\n";
    let command = "grade --questions set.csv --answers answers.csv --judge builtin/numeric --out";
    let sandbox = Sandbox::new();
    sandbox
        .write("set.csv", set)
        .write("answers.csv", answers)
        .run(&format!("{command} run"))
        .says("not used: Run.")
        .says("row 3: another row answers the same question")
        .says("row 4: the id is one question's and the words are another's")
        .says("row 5: the question has more words")
        .says("row 6: the question has neither checks nor a gold answer")
        .says("row 7: the answer is empty")
        .says("no row answers 1 question of set: f");
    sandbox
        .write("answers.csv", "id,answer\na,$5\nz,$5\n")
        .run(&format!("{command} other"))
        .exits(2)
        .says("row 3: set has no question \"z\"");
}

#[test]
#[ignore = "needs Python"]
fn harbor_accepts_every_atif_file() {
    let sandbox = exported("atif");
    assert_eq!(sandbox.files("logs").len(), 5);
    for file in sandbox.files("logs") {
        Output::of(
            sandbox
                .program(python())
                .args(["-m", "harbor.utils.trajectory_validator"])
                .arg(file),
        )
        .exits(0);
    }
}

#[test]
#[ignore = "needs Python"]
fn inspect_reads_the_export_with_the_same_scores() {
    let sandbox = exported("inspect");
    let read = sandbox.python("read_inspect_log.py", &["logs"]).json();
    let model = sandbox.model("run");
    assert_eq!(
        read,
        json!({"mean": model["partial_credit"]["mean"], "samples": each(&model["episodes"], "partial_credit")})
    );
}
