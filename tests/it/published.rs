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
