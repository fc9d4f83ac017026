//! The suspect checks of a report.

use crate::support::chat::*;
use crate::support::*;

fn suspects(sandbox: &Sandbox, runs: &str) -> Value {
    sandbox.run(&format!("report {runs} --json")).json()["suspect_checks"].take()
}

#[test]
fn checks_that_every_model_fails_come_first_where_the_answers_agree() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "set.csv",
        "id,question,check\n\
         hard,What was the fee?,The fee was $30 million\n\
         fair,What was the margin?,The margin was 12.3%\n\
         typo,What was the price?,The price was $57.15\n",
    );
    for (model, fee, margin) in [("a", 41, 12.3), ("b", 52, 14.0)] {
        let answers = format!(
            "id,model,answer\n\
             hard,{model},The fee was ${fee} million\n\
             fair,{model},The margin was {margin}%\n\
             typo,{model},The shares closed at $40.10. Holders got $51.75.\n"
        );
        sandbox
            .write("answers.csv", answers)
            .run(&format!(
                "grade --questions set.csv --answers answers.csv --judge builtin/numeric --out {model}"
            ))
            .exits(0);
    }
    assert_eq!(suspects(&sandbox, "a"), json!([]));
    let pooled = suspects(&sandbox, "a b");
    assert_eq!(each(&pooled, "question"), json!(["typo", "hard"]));
    assert_eq!(each(&pooled, "reason"), json!(["other_figure", "all_fail"]));
    assert_eq!(
        pooled[0]["agreed"],
        json!({"figure": "$51.75", "answers": 2})
    );
    sandbox
        .run("report a b")
        .says("Suspect checks: 2")
        .says("answers say $51.75 (2 of 2)");
}

#[test]
fn a_check_that_splits_the_jury_is_suspect_until_a_person_rules() {
    let server = serving(|_| submit("An answer"));
    let sandbox = Sandbox::with(&server);
    sandbox
        .write(
            "set.csv",
            "id,question,check\nq,Why?,Clear [PPP]\nq,,Vague [PFP]\n",
        )
        .run(&format!(
            "run set.csv --model vllm/a {JURY} --trials 1 --out run"
        ))
        .exits(0);
    let found = suspects(&sandbox, "run");
    assert_eq!(each(&found, "check"), json!([2]));
    assert_eq!(found[0]["reason"], "split_jury");
    sandbox
        .run("overrule run q --model vllm/a --check 2 --pass --by ana --reason Fine")
        .exits(0);
    assert_eq!(suspects(&sandbox, "run"), json!([]));
}
