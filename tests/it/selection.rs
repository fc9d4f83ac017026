//! `run --failed-in`.

use crate::support::chat::*;
use crate::support::*;

const QUESTIONS: [&str; 4] = [
    "Right [PPP]",
    "Wrong [FFP]",
    "Undecided [???]",
    "Also wrong [FFF]",
];

fn run(options: &str) -> String {
    format!("run set.toml --model vllm/a --trials 1 {JURY} {options}")
}

#[test]
fn a_selection_has_the_questions_that_lost_points_and_says_so() {
    let server = serving(|request| submit(request.question()));
    let sandbox = Sandbox::with(&server);
    sandbox
        .questions(QUESTIONS)
        .run(&run("--out first"))
        .exits(1);
    let before = sandbox.run("report first --json").out;

    // The ids are positions, and have all changed.
    sandbox
        .questions(QUESTIONS.iter().rev())
        .run(&run("--failed-in first --out again"))
        .exits(0)
        .says("leaves out 1 question that first has not finished scoring");
    let report = sandbox.run("report again --json").json();
    assert_eq!(
        each(&report["models"][0]["episodes"], "question"),
        json!(["q001", "q003"])
    );
    assert_eq!(
        report["runs"][0]["origin"],
        json!({"kind": "selection", "run": "first"})
    );
    for command in [
        "report again",
        "report again --markdown",
        "compare again first",
    ] {
        sandbox
            .run(command)
            .says("a selection of the questions that lost points in first");
    }
    assert_eq!(sandbox.run("report first --json").out, before);
}

#[test]
fn a_selection_of_nothing_is_refused_and_a_partial_one_is_noted() {
    let server = serving(|request| submit(request.question()));
    let sandbox = Sandbox::with(&server);
    sandbox
        .questions(QUESTIONS)
        .run(&run("--out first"))
        .exits(1);
    sandbox.run(&run("--limit 1 --out perfect")).exits(0);
    sandbox
        .run("run set.toml --model vllm/a --no-grade --out ungraded")
        .exits(0);
    sandbox.questions(&QUESTIONS[..1]);
    for (earlier, cause) in [
        ("perfect", "no question has lost points"),
        ("ungraded", "tickmark grade"),
        ("first", "has none of the questions"),
    ] {
        sandbox
            .run(&run(&format!("--failed-in {earlier}")))
            .exits(2)
            .says(cause);
    }
    sandbox
        .questions(&QUESTIONS[..2])
        .run(&run("--failed-in first --dry-run"))
        .exits(0)
        .says("set lacks 1 question that lost points");
}
