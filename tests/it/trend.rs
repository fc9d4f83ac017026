//! Results from run to run.

use crate::support::chat::*;
use crate::support::*;

#[test]
fn runs_are_in_order_of_date_and_each_change_is_marked() {
    let sandbox = Sandbox::with(&serving(|_| submit("An answer")));
    sandbox.write("tickmark.toml", "prices.a = { input = 10, output = 100 }");
    let one_judge = "--judge vllm/judge0";
    for (out, rows, jury) in [
        ("mon", "One,A\nTwo,B [FFF]", JURY),
        ("tue", "Two,B [FFF]\nOne,A", JURY),
        ("wed", "One,A\nTwo,B\nThree,C", JURY),
        ("thu", "One,A\nTwo,B\nThree,C", one_judge),
    ] {
        sandbox
            .write("set.csv", format!("question,check\n{rows}\n"))
            .run(&format!(
                "run set.csv --model vllm/a {jury} --trials 1 --out {out}"
            ))
            .exits(0);
    }
    let trend = sandbox.run("trend thu mon wed tue --json").exits(0).json();
    assert_eq!(
        each(&trend["runs"], "run"),
        json!(["mon", "tue", "wed", "thu"])
    );
    let monday = &trend["runs"][0]["models"][0];
    assert_close(&monday["partial_credit"]["mean"], 0.5);
    assert_close(&monday["cost_per_episode_usd"], 0.002);
    let text = sandbox
        .run("trend thu mon wed tue")
        .says("From tue to wed: 1 question added; 1 rubric changed.")
        .says("From wed to thu: the jury changed from vllm/judge0, vllm/judge1, vllm/judge2 to vllm/judge0.")
        .out;
    assert!(!text.contains("From mon"), "{text}");
}

#[test]
fn a_model_is_held_against_its_own_last_run() {
    let sandbox = Sandbox::new();
    let two = "question,answer\nOne,$5\nTwo,$5\n";
    sandbox.graded("mon", two, &[("a", 1, "RW")]);
    sandbox.graded("tue", "question,answer\nOne,$5\n", &[("b", 1, "R")]);
    sandbox.graded("wed", two, &[("a", 1, "RR")]);
    let text = sandbox
        .run("trend mon tue wed")
        .exits(0)
        .says("From mon to tue: 1 question removed.")
        .out;
    assert!(!text.contains("to wed"), "{text}");
}

#[test]
fn an_incomplete_run_is_marked_and_fails_the_command() {
    let sandbox = Sandbox::new();
    sandbox.graded("mon", "question,answer\nOne,$5\nTwo,$5\n", &[("a", 1, "R")]);
    assert!(sandbox.run("trend mon").exits(1).out.contains("incomplete"));
}
