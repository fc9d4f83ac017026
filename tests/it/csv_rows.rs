//! The tables of `report --csv --rows`.

use std::collections::HashMap;

use crate::support::chat::*;
use crate::support::*;

const ANSWER: &str = "=2, \"exactly\"\nor so";

/// A run in which one episode answers after a failed call, and the other reaches its limit.
fn two_episodes() -> Sandbox {
    let sandbox = Sandbox::with(&serving(|request| {
        match (request.question(), request.turn()) {
            ("One", 1) => calculate("1+"),
            ("One", _) => submit(ANSWER),
            _ => calculate("1+1"),
        }
    }));
    sandbox
        .write(
            "set.csv",
            "question,check,Status\nOne,A [PPF],Old\n,B [FFP],\nTwo,C,New\n",
        )
        .write("tickmark.toml", "prices.a = { input = 10, output = 100 }")
        .run(&format!(
            "run set.csv --model vllm/a {JURY} --trials 1 --max-turns 2 --out run"
        ))
        .exits(0);
    sandbox
}

/// Each column's cells, by its title.
fn columns(sandbox: &Sandbox, options: &str) -> HashMap<String, Vec<String>> {
    let text = sandbox
        .run(&format!("report run --csv {options}"))
        .exits(0)
        .out;
    let mut columns = HashMap::<_, Vec<_>>::new();
    for row in csv::Reader::from_reader(text.as_bytes()).deserialize::<HashMap<String, String>>() {
        for (title, cell) in row.unwrap() {
            columns.entry(title).or_default().push(cell);
        }
    }
    columns
}

#[test]
fn a_row_for_each_check_has_the_answer_and_every_vote() {
    let checks = columns(&two_episodes(), "--rows checks --by status");
    assert_eq!(checks["passed"], ["true", "false", "false"]);
    assert_eq!(checks["status"], ["answered", "answered", "limit"]);
    assert_eq!(checks["vote_3"], ["fail", "pass", ""]);
    assert_eq!(checks["reason_1"], ["It does.", "It does not.", ""]);
    assert_eq!(checks["answer"][0], format!("'{ANSWER}"));
    assert_eq!(checks["tag_Status"], ["Old", "Old", "New"]);
}

#[test]
fn turns_and_calls_add_up_to_the_report() {
    let sandbox = two_episodes();
    let sum = |cells: &[String]| cells.iter().map(|cell| cell.parse::<f64>().unwrap()).sum();
    let model = sandbox.model("run");
    let turns = columns(&sandbox, "--rows turns");
    assert_eq!(turns["turn"], ["1", "2", "1", "2"]);
    assert_close(&model["cost_usd"], sum(&turns["cost_usd"]));
    assert_close(&model["tokens"]["input"], sum(&turns["input_tokens"]));
    let calls = columns(&sandbox, "--rows calls");
    assert_close(&json!(calls["tool"].len()), sum(&turns["tool_calls"]));
    assert_eq!(calls["is_error"], ["true", "false", "false", "false"]);
    assert_eq!(calls["arguments"][0], r#"{"expression":"1+"}"#);
    assert!(
        calls["latency_ms"]
            .iter()
            .all(|cell| cell.parse::<u64>().is_ok())
    );
    sandbox
        .run("report run --rows calls")
        .exits(2)
        .says("--csv");
}
