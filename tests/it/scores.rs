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

/// Grades a file of answers to `count` questions in two categories, each of whose answer is $5.
/// Each of `models` has a name, a trial, and `R` or `W` for each question that it answers.
fn grade_answers(sandbox: &Sandbox, out: &str, count: usize, models: &[(&str, u32, &str)]) {
    let mut set = String::from("question,category,answer\n");
    for question in 0..count {
        set += &format!("Q{question},Cat{},$5\n", question % 2);
    }
    sandbox.graded(out, &set, models);
}

#[test]
fn consistency_is_the_mean_of_each_questions_unbiased_estimate() {
    let sandbox = Sandbox::new();
    // The first question passes in 3 trials of 10, and the second in all.
    let trials = (1..=10).map(|trial| ("a", trial, if trial <= 3 { "RR" } else { "WR" }));
    grade_answers(&sandbox, "run", 2, &Vec::from_iter(trials));
    let model = sandbox.model("run");
    for (k, any, all) in [(1, 0.3, 0.3), (2, 8.0 / 15.0, 1.0 / 15.0), (10, 1.0, 0.0)] {
        assert_close(&model["pass_at_k"][k - 1], (any + 1.0) / 2.0);
        assert_close(&model["pass_all_k"][k - 1], (all + 1.0) / 2.0);
    }
    assert_eq!(model["pass_at_k"].as_array().unwrap().len(), 10);
}

#[test]
fn consistency_is_unknown_for_a_trial_that_has_barely_begun() {
    let sandbox = Sandbox::new();
    grade_answers(&sandbox, "run", 4, &[("a", 1, "RRRW"), ("a", 2, "R")]);
    assert_eq!(sandbox.model("run")["pass_all_k"], json!([0.75, null]));
}

#[test]
fn a_clean_sweep_has_an_interval_with_width() {
    let sandbox = Sandbox::new();
    let models = [("all", 1, "RRRRRRRRRRRR"), ("none", 1, "WWWWWWWWWWWW")];
    grade_answers(&sandbox, "run", 12, &models);
    sandbox
        .run("report run")
        .says("73.5–100.0%")
        .says("0.0–26.5%");
    let category = &sandbox.model("run")["categories"]["Cat0"];
    assert_close(&category["all_pass"]["ci95"][0], 0.025_f64.powf(1.0 / 6.0));
    let pair = &sandbox.run("compare run --json").json()["pairs"][0];
    assert_close(&pair["p_value"], 2.0 / 4096.0);
    assert_close(&pair["categories"]["Cat0"]["p_value"], 2.0 / 64.0);
    assert_close(&pair["ci95"][0], 2.0 * 0.025_f64.powf(1.0 / 12.0) - 1.0);
}

#[test]
fn two_lost_questions_do_not_fail_the_gate_and_six_do() {
    for (count, code) in [(2, 0), (5, 0), (6, 1)] {
        let sandbox = Sandbox::new();
        let wrong = "W".repeat(count);
        let right = "R".repeat(count);
        grade_answers(
            &sandbox,
            "run",
            count,
            &[("new", 1, &wrong), ("old", 1, &right)],
        );
        let output = sandbox
            .run("compare run --fail-if-worse --json")
            .exits(code);
        let pair = &output.json()["pairs"][0];
        assert_close(&pair["p_value"], 2.0 / 2_f64.powi(count as i32));
        assert_eq!(pair["method"], "permutation");
    }
}

#[test]
fn a_trial_that_has_barely_begun_does_not_weigh_as_a_whole_one() {
    let sandbox = Sandbox::new();
    grade_answers(
        &sandbox,
        "run",
        10,
        &[("a", 1, "WRRRRRRRRW"), ("a", 2, "W")],
    );
    let score = &sandbox.model("run")["partial_credit"];
    assert_close(&score["mean"], 0.8);
    assert_eq!(score["sem"], Value::Null);
    sandbox.run("report run").exits(1).says("44.4–97.5%");
}

#[test]
fn one_lucky_episode_does_not_put_a_model_first() {
    let sandbox = Sandbox::new();
    grade_answers(
        &sandbox,
        "run",
        10,
        &[("lucky", 1, "R"), ("steady", 1, "RRRRRRWWWW")],
    );
    let report = sandbox
        .run("report run --markdown")
        .says("ranked by the lowest")
        .out;
    assert!(report.find("| steady |").unwrap() < report.find("| lucky |").unwrap());
}

#[test]
fn an_incomplete_model_pushes_no_other_off_a_front() {
    let server = serving(
        |request| match (request.body["model"].as_str(), request.question()) {
            (Some("lucky"), "One") | (Some("steady"), "One" | "Two") => submit("$5"),
            (Some("steady"), _) => submit("$9"),
            _ => error(500, "server_error"),
        },
    );
    let sandbox = Sandbox::with(&server);
    let prices = "[prices]\nlucky = { input = 1, output = 0 }\nsteady = { input = 2, output = 0 }";
    sandbox
        .write("tickmark.toml", prices)
        .write("set.csv", "question,answer\nOne,$5\nTwo,$5\nThree,$5\n")
        .run("run set.csv --model vllm/lucky --model vllm/steady --judge builtin/numeric --trials 1 --retries 1 --out run")
        .exits(1);
    let models = &sandbox.run("compare run --json").json()["models"];
    assert_eq!(each(models, "on_cost_front"), json!([true, true]));
}

#[test]
fn the_threshold_allows_for_holms_correction() {
    let sandbox = Sandbox::new();
    let models = [
        ("a", 1, "RRRRRRRRRWWRRRRRWWWW"),
        ("b", 1, "WWWWWWWWWRRRRRRRWWWW"),
        ("c", 1, "RRRRWWWWWRWRRRRRWWWW"),
    ];
    grade_answers(&sandbox, "run", 20, &models);
    let pair = &sandbox.run("compare run --json").json()["pairs"][0];
    assert!(pair["p_value"].as_f64() < Some(0.05));
    assert_eq!(pair["verdict"], "not_shown");
    assert_close(&pair["difference"], 0.35);
    // The standard error of 15 points, times Student's t for 19 degrees at 0.05 / 3.
    sandbox.run("compare run").says("within about 39.4 points");
}

#[test]
fn no_winner_is_named_across_different_rubrics() {
    let sandbox = Sandbox::new();
    grade_answers(&sandbox, "new", 12, &[("a", 1, "RRRRRRRRRRRR")]);
    grade_answers(&sandbox, "old", 14, &[("a", 1, "WWWWWWWWWWWWWW")]);
    // More questions are not other rubrics.
    sandbox
        .run("compare new old --fail-if-worse")
        .exits(0)
        .says("a (new) is better");
    sandbox
        .write(
            "set.csv",
            sandbox.read("set.csv").replace("Q3,Cat1,$5", "Q3,Cat1,$6"),
        )
        .run("grade old --questions set.csv")
        .exits(0);
    sandbox
        .run("compare new old")
        .exits(0)
        .says("No winner is named")
        .says("rubrics: not the same for 1 question (q004)");
    let gated = sandbox
        .run("compare new old --fail-if-worse --json")
        .exits(1)
        .says("different rubrics");
    assert_eq!(gated.json()["pairs"][0]["verdict"], "different_rubrics");
}

#[test]
fn tools_that_differ_are_named() {
    let sandbox = Sandbox::with(&serving(|_| submit("$5")));
    sandbox.write("set.csv", "question,answer\nQ,$5\n");
    for (out, tools) in [("one", "calculator"), ("two", "parse_html_page")] {
        sandbox
            .run(&format!(
                "run set.csv --model vllm/a --judge builtin/numeric --tools {tools} --out {out}"
            ))
            .exits(0);
    }
    sandbox
        .run("compare one two")
        .says("tools: only vllm/a (one) has calculator")
        .says("tools: only vllm/a (two) has parse_html_page");
}

#[test]
fn answers_from_a_file_have_unknown_turns_and_grounding() {
    let sandbox = Sandbox::new();
    grade_answers(&sandbox, "run", 2, &[("a", 1, "RW")]);
    sandbox
        .run("audit run")
        .exits(0)
        .says("grounding unknown")
        .says("cause unknown");
    let model = sandbox.model("run");
    assert_eq!(each(&model["episodes"], "turns"), json!([null, null]));
    assert_eq!(model["turns"]["mean"], Value::Null);
    assert_eq!(model["audit"]["grounded"], Value::Null);
    assert_eq!(model["audit"]["causes"], json!({}));
    sandbox
        .run("report run --markdown --full")
        .says("| a | unknown |");
    sandbox.run("report run --csv").says("answered,,1,true,,,");
    sandbox.run("show run q001").says("turns unknown");
}
