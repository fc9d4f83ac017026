//! How often `builtin/numeric` agrees with the labels of real answers.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use crate::support::{Sandbox, shared};

/// Checks in all, those decided, false passes and false fails.
fn calibrate(sandbox: &Sandbox, file: &str) -> [u64; 4] {
    let scores = sandbox
        .run(&format!("calibrate {file} --judge builtin/numeric --json"))
        .exits(0)
        .json();
    ["items", "decided", "false_passes", "false_fails"]
        .map(|field| scores["judges"][0][field].as_u64().unwrap())
}

fn records(file: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(shared(file)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn it_agrees_with_peoples_labels_on_financebench() {
    let file = shared("data/judged/financebench-answers.jsonl");
    let counts = calibrate(&Sandbox::new(), &file);
    println!("financebench: {counts:?}");
    let [items, decided, false_passes, false_fails] = counts;
    assert!(
        items == 1040 && decided >= 459 && false_passes + false_fails <= 3,
        "{counts:?}"
    );
}

/// The rules were developed on the first, third, fifth question and so on. The rest are held out.
#[test]
#[ignore = "needs ../shared"]
fn it_agrees_with_a_models_verdicts_on_both_halves_of_the_ipo_questions() {
    let answers = records("data/ipo/answers.jsonl");
    let key = |id: &Value, model: &Value| format!("{id} {model}");
    let by_key: HashMap<_, _> = answers
        .iter()
        .map(|it| (key(&it["id"], &it["model"]), it))
        .collect();
    let ids: BTreeSet<_> = answers.iter().map(|it| it["id"].as_str()).collect();
    let mut halves = [String::new(), String::new()];
    for verdict in records("data/ipo/judge-verdicts.jsonl") {
        let answer = by_key[&key(&verdict["question"], &verdict["model"])];
        let row = json!({
            "question": answer["question"],
            "answer": answer["answer"],
            "criteria": verdict["check"],
            "label": verdict["met"],
        });
        let position = ids.range(..answer["id"].as_str()).count();
        halves[position % 2] += &format!("{row}\n");
    }
    for (name, rows) in ["developed", "held-out"].into_iter().zip(halves) {
        let sandbox = Sandbox::new();
        sandbox.write("labels.jsonl", &rows);
        let counts = calibrate(&sandbox, "labels.jsonl");
        println!("{name}: {counts:?}");
        let [items, decided, false_passes, false_fails] = counts.map(|count| count as f64);
        assert!(
            decided / items >= 0.3
                && (false_passes + false_fails) / decided <= 0.05
                && false_passes / decided <= 0.015,
            "{name}: {counts:?}"
        );
    }
}
