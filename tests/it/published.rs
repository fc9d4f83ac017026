//! Big Finance, PRBench and FinanceQA: their layouts, how they are played, and their publishers' scores.

use crate::support::chat::*;
use crate::support::*;

/// The first model's scores in a run, under the benchmark's key.
fn published(sandbox: &Sandbox, benchmark: &str) -> Value {
    sandbox.run("report run --json").json()[benchmark][0]["models"][0].take()
}

const FINANCEQA: &str = "context,question,chain_of_thought,answer,file_link,file_name,company,question_type\n\
    \"Sales 9\nCosts 4\",Profit?,Subtract,5 [PPF],link,10K,Acme,basic\n\
    Sales 8,Profit?,Assume,3 [FFP],link,10K,Acme,assumption\n\
    ,Why?,Think,Because [PPP],,,,conceptual\n\
    ,Refuse this,Think,No [PPP],,,,conceptual\n";

#[test]
fn financeqa_gives_each_context_and_scores_the_share_that_is_right() {
    let server = serving(|request| match request.question() {
        "Refuse this" => ending("", "content_filter"),
        _ => say("<think>Perhaps 7</think>It is 5"),
    });
    let sandbox = Sandbox::with(&server);
    let output = sandbox
        .write("test.csv", FINANCEQA)
        .run(&format!(
            "run test.csv --model vllm/a {JURY} --trials 1 --out run"
        ))
        .exits(0)
        .says("FinanceQA, scored as its publisher does");
    assert!(!output.err.contains("not used"), "{}", output.err);
    assert_close(
        &published(&sandbox, "financeqa")["accuracy"]["mean"],
        2.0 / 4.0,
    );

    let mut asked = Vec::new();
    for request in server.requests() {
        let said = request.question();
        assert!(!request.has_tools());
        if request.seat().is_none() {
            asked.push(said.to_owned());
        } else {
            assert!(
                said.contains("It is 5") && !said.contains("Perhaps") && !said.contains("Sales")
            );
        }
    }
    asked.sort();
    assert_eq!(
        asked,
        [
            "Refuse this",
            "Sales 8\n\nProfit?",
            "Sales 9\nCosts 4\n\nProfit?",
            "Why?"
        ]
    );
}

#[test]
fn answers_from_elsewhere_get_the_publishers_score_with_the_unscored_counted() {
    let server = serving(|_| say("Unused"));
    let sandbox = Sandbox::with(&server);
    let output = sandbox
        .write("test.csv", FINANCEQA)
        .write("answers.csv", "id,answer\nq001,5\nq002,4\nq003,So\n")
        .run(&format!(
            "grade --questions test.csv --answers answers.csv {JURY} --out run --json"
        ))
        .exits(1);
    let accuracy = &output.json()["financeqa"][0]["models"][0]["accuracy"];
    assert_close(&accuracy["mean"], 2.0 / 3.0);
    assert_eq!(accuracy["unscored"], 1);
    sandbox
        .run("report run")
        .says("Accuracy is incomplete, with 1 episode unscored");
}

#[test]
#[ignore = "needs ../shared"]
fn financeqa_is_downloaded_whole_with_its_contexts() {
    let file = std::fs::read(shared("data/benchmarks/financeqa/test.csv")).unwrap();
    let server = Server::start(move |_| Response::ok(&file));
    let sandbox = Sandbox::new().env("GITHUB_RAW_BASE_URL", &server.url);
    let listed = sandbox.run("questions financeqa --json").exits(0).json();
    let questions = listed.as_array().unwrap();
    assert_eq!(questions.len(), 148);
    for question in questions {
        assert_eq!(
            question["context"].is_null(),
            question["category"] == "conceptual"
        );
    }
}

/// A row of PRBench, whose checks also carry a weight of another class.
fn prbench_row(task: &str, checks: &[(&str, i32)]) -> Value {
    let check = |(title, weight): &(&str, i32)| {
        let (class, name) = if *weight < 0 {
            ("critically detrimental", "critically_detrimental_weight")
        } else {
            ("slightly important", "slightly_important_weight")
        };
        let annotations = json!({"important_weight": 7, name: weight, "weight_class": class});
        json!({"id": "c", "title": title, "annotations": annotations})
    };
    json!({
        "task": task, "topic": "Risk", "scratchpad": "Private", "canary": "bird",
        "prompt_0": format!("Ask {task}"), "reference_texts_0": [], "prompt_1": null,
        "rubric": Vec::from_iter(checks.iter().map(check)),
    })
}

#[test]
fn prbench_clips_the_mean_and_not_each_question() {
    let server = serving(|_| say("An answer"));
    let sandbox = Sandbox::with(&server);
    // A mark says whether the criteria are met, which for a negative check means the fault is there.
    let good = prbench_row("a", &[("A [PPP]", 8), ("B [FFF]", 2), ("C [FFF]", -5)]);
    let bad = prbench_row("b", &[("A [PPP]", 2), ("B [FFF]", 2), ("C [PPP]", -3)]);
    let run = "run set.jsonl --model vllm/a --judge vllm/judge0 --trials 2 --out";
    sandbox
        .write("set.jsonl", format!("{good}\n{bad}\n"))
        .run(&format!("{run} run"))
        .exits(0);
    let scores = published(&sandbox, "prbench-finance");
    assert_close(&scores["clipped"]["mean"], (8.0 / 10.0 - 1.0 / 4.0) / 2.0);
    assert_close(
        &scores["normalised"]["mean"],
        (13.0 / 15.0 + 2.0 / 7.0) / 2.0,
    );
    assert_close(&sandbox.model("run")["partial_credit"]["mean"], 0.8 / 2.0);

    let output = sandbox
        .write("set.jsonl", bad.to_string())
        .run(&format!("{run} below-zero --json"));
    assert_eq!(
        output.json()["prbench-finance"][0]["models"][0]["clipped"]["mean"],
        0.0
    );
}

fn prbench_conversation() -> String {
    let mut row = prbench_row("a", &[("Is right", 1)]);
    row["reference_texts_0"] = json!(["Memo"]);
    row["response_0"] = json!("Earlier reply");
    row["prompt_1"] = json!("And then?");
    row.to_string()
}

#[test]
fn prbench_asks_the_last_turn_of_a_conversation_that_the_judge_sees_too() {
    let server = serving(|_| say("An answer"));
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("set.jsonl", prbench_conversation())
        .run("run set.jsonl --model vllm/a --judge vllm/judge0 --trials 1 --out run")
        .exits(0);
    let requests = server.requests();
    assert_eq!(
        requests[0].body["messages"],
        json!([
            {"role": "user", "content": "Reference text 1:\nMemo\n\nAsk a"},
            {"role": "assistant", "content": "Earlier reply"},
            {"role": "user", "content": "And then?"},
        ])
    );
    for words in ["Memo", "Earlier reply", "And then?", "An answer"] {
        assert!(requests[1].question().contains(words), "{words}");
    }
    sandbox.assert_stores_none("run", &["Private"]);
    sandbox.run("replay run").exits(0);
    sandbox.run("show run a").says("Assistant: Earlier reply");
    let listed = sandbox.run("questions set.jsonl --json").json();
    assert_eq!(
        json!([listed[0]["do_not_train"], listed[0]["canary"]]),
        json!([true, "bird"])
    );

    sandbox
        .run("run set.jsonl --agent echo=cat --no-grade --trials 1 --out outside")
        .exits(0);
    let echoed = sandbox.run("show outside a --json").json()[0]["answer"].to_string();
    assert!(echoed.contains("Earlier reply") && echoed.contains("And then?"));
}

#[test]
fn every_protocol_sends_the_earlier_replies() {
    for (model, _, _) in vendors::VENDORS {
        let server = Server::start(|_| error(400, "invalid_request_error"));
        vendors::reaching(Sandbox::new(), model, &server)
            .write("set.jsonl", prbench_conversation())
            .run(&format!(
                "run set.jsonl --model {model} --no-grade --trials 1 --retries 0"
            ));
        let sent = server.requests()[0].body.to_string();
        assert!(sent.contains("Earlier reply"), "{model}: {sent}");
    }
}

#[test]
fn a_prbench_check_without_the_weight_of_its_class_is_refused() {
    let mut row = prbench_row("a", &[("A", 1)]);
    row["rubric"][0]["annotations"]["weight_class"] = json!("detrimental");
    Sandbox::new()
        .write("set.jsonl", row.to_string())
        .run("questions set.jsonl")
        .exits(2)
        .says("check 1: its annotations have no \"detrimental_weight\"");
}

#[test]
fn prbench_is_fetched_from_hugging_face_at_its_commit() {
    let server = Server::start(|_| Response::ok("PAR1"));
    Sandbox::new()
        .env("HF_ENDPOINT", &server.url)
        .run("questions prbench-finance")
        .exits(2)
        .says("SHA-256");
    let path = &server.requests()[0].path;
    assert!(
        path.starts_with("/datasets/ScaleAI/PRBench/resolve/01947c6ef913"),
        "{path}"
    );
}

#[test]
#[ignore = "needs ../shared"]
fn prbenchs_parquet_is_read_with_the_weight_of_each_class() {
    let file = shared("data/benchmarks/prbench-layout.parquet");
    let listed = Sandbox::new()
        .run(&format!("questions {file} --json"))
        .exits(0)
        .json();
    let mut weights = Vec::new();
    for question in listed.as_array().unwrap() {
        let checks = question["checks"].as_array().unwrap();
        weights.extend(
            checks
                .iter()
                .map(|check| check["severity"].as_f64().unwrap()),
        );
    }
    // As pyarrow reads the file.
    let penalties = weights.iter().filter(|weight| **weight < 0.0).count();
    assert_eq!((weights.len(), penalties), (174, 27));
    assert_eq!(weights.iter().sum::<f64>(), 808.0);
}

fn big_finance() -> String {
    let first = json!({"id": "a", "query": "A?", "reference_answer": "1 [PFF]", "rubric": [
        {"text": "Finds it [PPP]", "points": 1},
        {"text": "Adds it [PFF]", "points": 4},
        {"text": "Says it [FFF]", "points": 5},
    ]});
    let second = json!({"id": "b", "query": "B?", "reference_answer": "2 [PPP]",
        "rubric": [{"text": "Finds it [PPP]", "points": 20}],
        "evaluation_only": true, "do_not_train": true, "benchmark_canary": "bird"});
    format!("{first}\n{second}\n")
}

#[test]
fn big_finance_averages_its_judges_who_see_the_steps() {
    let server = serving(|request| match request.turn() {
        1 => calculate("6*7"),
        _ => submit("An answer"),
    });
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("set.jsonl", big_finance())
        .run("questions set.jsonl")
        .says("2 questions, 4 checks")
        .says("Do not train on");
    // The two judges tie on a check, which leaves Partial Credit incomplete.
    sandbox
        .run("run set.jsonl --model vllm/a --judge vllm/judge0 --judge vllm/judge1 --out run")
        .exits(1);
    let scores = published(&sandbox, "big-finance");
    let by_judge = [(5.0 / 10.0 + 1.0) / 2.0, (1.0 / 10.0 + 1.0) / 2.0];
    assert_close(
        &scores["rubric_score"]["mean"],
        (by_judge[0] + by_judge[1]) / 2.0,
    );
    assert_close(&scores["final_answer_accuracy"]["mean"], (1.0 + 0.5) / 2.0);
    assert_eq!(scores["rubric_score"]["unscored"], 0);
    for request in server.requests() {
        assert!(request.seat().is_none() || request.question().contains("Result: 42"));
    }

    sandbox
        .write("set.jsonl", big_finance().replace("1 [PFF]", "1 [FFF]"))
        .run("grade run --questions set.jsonl --judge vllm/judge0")
        .exits(0);
    let scores = published(&sandbox, "big-finance");
    assert_close(&scores["rubric_score"]["mean"], by_judge[0]);
    assert_close(&scores["final_answer_accuracy"]["mean"], 0.5);
    assert_close(&sandbox.model("run")["partial_credit"]["mean"], by_judge[0]);
}

#[test]
fn an_ordinary_sheet_with_big_finances_titles_stays_ordinary() {
    let listed = Sandbox::new()
        .write("set.csv", "query,reference answer,rubric\nA?,1,Is 1\n")
        .run("questions set.csv --json")
        .json();
    assert_eq!(listed[0]["checks"][0]["criteria"], "Is 1");
    assert_eq!(listed[0]["do_not_train"], Value::Null);
}
