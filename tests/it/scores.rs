//! Scores against values worked out by hand.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::chat::*;
use crate::support::*;

/// Runs one question whose checks are `(votes, severity, dealbreaker)`, and gives the exit status and the model's report.
fn scored(checks: &[(&str, f64, bool)]) -> (i32, Value) {
    let sandbox = Sandbox::with(&serving(|_| submit("An answer")));
    let rows: String = checks
        .iter()
        .enumerate()
        .map(|(index, (votes, severity, dealbreaker))| {
            format!("Q,Check {index} [{votes}],{severity},{dealbreaker}\n")
        })
        .collect();
    let output = sandbox
        .write(
            "set.csv",
            format!("question,check,severity,dealbreaker\n{rows}"),
        )
        .run(&format!(
            "run set.csv --model vllm/a {JURY} --trials 1 --out run"
        ));
    (output.code, sandbox.model("run"))
}

fn both(model: &Value) -> Value {
    json!([
        model["episodes"][0]["partial_credit"],
        model["episodes"][0]["all_pass"],
        model["complete"]
    ])
}

#[test]
fn a_failed_dealbreaker_scores_zero_even_with_a_check_ungraded() {
    let (code, model) = scored(&[("FFP", 1.0, true), ("PPP", 9.0, false), ("P?F", 1.0, false)]);
    assert_eq!((code, both(&model)), (0, json!([0.0, false, true])));
}

#[test]
fn severities_weigh_checks_and_two_votes_of_three_decide() {
    let (code, model) = scored(&[("PFP", 3.0, true), ("FPF", 4.5, false), ("PPP", 0.5, false)]);
    assert_eq!((code, both(&model)), (0, json!([3.5 / 8.0, false, true])));
    assert_eq!(model["partial_credit"]["sem"], Value::Null);
}

#[test]
fn a_dead_judge_changes_nothing_while_the_others_agree() {
    assert_eq!(
        both(&scored(&[("PP?", 1.0, true), ("?PP", 1.0, false)]).1),
        json!([1.0, true, true])
    );
}

#[test]
fn without_a_majority_a_check_is_ungraded_and_the_bounds_are_given() {
    let (code, model) = scored(&[("PPP", 2.0, true), ("P?F", 1.0, false), ("FFF", 1.0, false)]);
    assert_eq!((code, both(&model)), (1, json!([null, false, false])));
    assert_eq!(
        model["partial_credit"],
        json!({"mean": null, "sem": null, "ci95": null, "lowest": 0.5, "highest": 0.75})
    );
}

#[test]
fn a_limit_scores_zero_without_the_jury_and_an_outside_error_is_unscored() {
    let server = serving(|request| match request.question() {
        "good" => submit("An answer"),
        "slow" => calculate("1+1"),
        _ => error(500, "server_error"),
    });
    let sandbox = Sandbox::with(&server);
    let run = sandbox.questions(["good", "slow", "down"]).run(&format!(
        "run set.toml --model vllm/a {JURY} --trials 1 --max-turns 2 --retries 1 --out run"
    ));
    run.exits(1)
        .says("incomplete")
        .says("Partial Credit 33.3% to 66.7%")
        .says("tickmark resume run");
    let model = sandbox.model("run");
    assert_eq!(
        each(&model["episodes"], "status"),
        json!(["answered", "limit", "error"])
    );
    assert_eq!(
        each(&model["episodes"], "partial_credit"),
        json!([1.0, 0.0, null])
    );
    assert_eq!(
        (&model["partial_credit"]["mean"], &model["all_pass"]["mean"]),
        (&json!(0.5), &json!(0.5))
    );
    assert_eq!(
        server
            .requests()
            .iter()
            .filter(|request| request.seat().is_some())
            .count(),
        3
    );
    sandbox
        .run("report run --csv")
        .exits(1)
        .says("false,0.3333");
    sandbox
        .run("show run q003")
        .exits(0)
        .says("server error")
        .says("incomplete");
}

#[test]
fn the_score_is_the_mean_of_the_trials_with_its_standard_error() {
    let asked = AtomicUsize::new(0);
    let sandbox = Sandbox::with(&serving(move |_| {
        submit(
            ["[PPP]", "[PPP]", "[PPP]", "[FFF]", "[FFF]", "[FFF]"]
                [asked.fetch_add(1, Ordering::SeqCst)],
        )
    }));
    sandbox.write(
        "set.csv",
        "question,category,check\nOne,A,Is right\nTwo,B,Is right\n",
    );
    sandbox.write(
        "tickmark.toml",
        "prices.'vllm/a' = { input = 10, output = 100 }",
    );
    sandbox
        .run(&format!(
            "run set.csv --model vllm/a {JURY} --parallelism 1 --out run"
        ))
        .exits(0)
        .says("50.0% ± 28.9");
    let model = sandbox.model("run");
    // The trials score 1, 0.5 and 0.
    assert_close(&model["partial_credit"]["sem"], 0.5 / 3_f64.sqrt());
    assert_close(
        &model["categories"]["A"]["partial_credit"]["mean"],
        2.0 / 3.0,
    );
    assert_close(&model["categories"]["B"]["all_pass"]["sem"], 1.0 / 3.0);
    assert_eq!(
        (
            &model["tokens"]["input"],
            &model["tokens"]["output"],
            &model["judge_cost_usd"]
        ),
        (&json!(600), &json!(60), &Value::Null)
    );
    assert_close(&model["cost_usd"], 6.0 * 0.002);
    sandbox.run("report run --fail-under 50%").exits(0);
    sandbox
        .run("report run --markdown --fail-under 0.51")
        .exits(1)
        .says("| vllm/a | 50.0% ± 28.9 |");
}

#[test]
fn a_run_without_rubrics_is_complete_once_it_ends_and_has_no_scores() {
    let sandbox = Sandbox::with(&serving(|_| submit("An answer")));
    sandbox.run("run --questions 'What?' 'Why?' --model vllm/a --log-dir logs --max-tokens 9 --temperature 0 --tools calculator").exits(0);
    let model = sandbox.model(
        &sandbox.files("logs")[0]
            .parent()
            .unwrap()
            .display()
            .to_string(),
    );
    assert_eq!(
        (
            each(&model["episodes"], "question"),
            both(&model),
            &model["cost_usd"]
        ),
        (
            json!(["q001", "q002"]),
            json!([null, null, true]),
            &Value::Null
        )
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_vals_questions_run_to_a_scoreboard() {
    let sandbox = Sandbox::with(&serving(|_| submit("An answer")));
    let set = shared("data/questions/finance-agent-v2-public.csv");
    sandbox
        .run(&format!("questions {set}"))
        .exits(0)
        .says("27 questions, 239 checks, 79 dealbreakers");
    sandbox
        .run(&format!("run {set} --model vllm/a {JURY} --out run"))
        .exits(0)
        .says("100.0% ± 0.0")
        .says("81/81");
    assert_eq!(
        sandbox.model("run")["categories"]
            .as_object()
            .unwrap()
            .len(),
        9
    );
    assert_eq!(sandbox.events("run")[0]["as_of"], "2026-03-01");
}
