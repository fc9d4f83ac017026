//! What the default report shows, and in how much room.

use unicode_width::UnicodeWidthStr;

use crate::support::chat::*;
use crate::support::*;

#[track_caller]
fn assert_fits(report: &str) {
    assert!(report.lines().all(|line| line.width() <= 100), "{report}");
}

#[test]
fn ten_models_with_long_names_fit_100_columns() {
    let sandbox = Sandbox::with(&serving(|request| {
        let is_best = request.body["model"].as_str().unwrap().ends_with('7');
        match request.turn() {
            1 => calculate("1+1"),
            _ => submit(if is_best { "[PPF]" } else { "[FFP]" }),
        }
    }));
    let name =
        |number| format!("vllm/accounts/fireworks/models/llama-4-maverick-instruct-{number}");
    let models: String = (0..10)
        .map(|number| format!("--model {} ", name(number)))
        .collect();
    sandbox
        .write(
            "set.csv",
            "question,category,check\nOne,General Quantitative Analysis,A\nTwo,株式の評価,B\n",
        )
        .run(&format!("run set.csv {models} {JURY} --trials 2 --out run"))
        .exits(0);
    for command in ["report run", "report run --full"] {
        let report = sandbox.run(command).exits(0).out;
        assert_fits(&report);
        assert!(
            report.starts_with(&format!("{} ranks first", name(7))),
            "{report}"
        );
        assert!(
            (0..10).all(|number| report.contains(&name(number))),
            "{report}"
        );
    }
}

#[test]
fn what_is_unknown_is_left_to_the_full_report() {
    let sandbox = Sandbox::new();
    sandbox.graded(
        "run",
        "question,answer\nOne,$5\nTwo,$5\n",
        &[("a", 1, "RW")],
    );
    let short = sandbox.run("report run").exits(0).out;
    assert!(
        short.starts_with("a scores 50.0% on Partial Credit.\n"),
        "{short}"
    );
    let full = sandbox.run("report run --full").exits(0).out;
    for words in ["Cost", "Input tokens", "by each judge alone"] {
        assert!(!short.contains(words), "{short}");
        assert!(full.contains(words), "{full}");
    }
}

#[test]
fn the_headline_says_why_a_lead_may_mean_nothing() {
    let sandbox = Sandbox::new();
    sandbox.graded(
        "two",
        "question,answer\nOne,$5\nTwo,$5\n",
        &[("a", 1, "RW")],
    );
    sandbox.graded("one", "question,answer\nOne,$5\n", &[("b", 1, "R")]);
    sandbox
        .run("report two one")
        .says("b ranks first, with 100.0% on Partial Credit against 50.0% for a. The gap may be chance")
        .says("The runs differ in their questions");
}
