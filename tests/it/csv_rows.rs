//! The tables of `report --rows`.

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

#[test]
fn a_table_in_json_keeps_its_types_and_its_text() {
    let sandbox = two_episodes();
    let column = |rows: &str, title: &str| -> Value {
        let table = sandbox
            .run(&format!("report run --json --rows {rows}"))
            .json();
        let titles = table["columns"].as_array().unwrap();
        let at = titles.iter().position(|other| other == title).unwrap();
        let rows = table["rows"].as_array().unwrap().iter();
        rows.map(|row| row[at].clone()).collect()
    };
    assert_eq!(column("episodes", "answer"), json!([ANSWER, null]));
    assert_eq!(column("episodes", "partial_credit"), json!([0.5, 0.0]));
    assert_eq!(column("checks", "passed"), json!([true, false, false]));
}

#[test]
fn a_row_for_each_figure_has_its_status_and_its_source() {
    let sandbox = Sandbox::with(&serving(researcher));
    sandbox
        .write("corpus/acme.htm", FILING)
        .questions(["Net sales?"])
        .run("run set.toml --model vllm/a --no-grade --trials 1 --corpus corpus --out run")
        .exits(0);
    let figures = columns(&sandbox, "--rows figures");
    let cells = ["text", "status", "url", "row", "column"].map(|title| figures[title].join("; "));
    assert_eq!(
        cells,
        [
            "$48,213 million",
            "sourced",
            "corpus://acme.htm",
            "Net sales",
            "2024"
        ]
    );
}
