//! What work will cost, said before it is spent.

use crate::support::chat::*;
use crate::support::*;

/// A reply costs 10 cents and a vote 1 cent, so an episode with its vote costs 21.
const PRICES: &str = r#"[prices]
"vllm/a" = { input = 1000, output = 0 }
"vllm/judge0" = { input = 100, output = 0 }
"vllm/judge1" = { input = 0, output = 3000 }
"#;
const RUN: &str = "run set.toml --model vllm/a --judge vllm/judge0 --tools calculator";

fn sandbox() -> (Server, Sandbox) {
    let server = serving(|request| match request.turn() {
        1 => calculate("1+1"),
        _ => submit("Two"),
    });
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("tickmark.toml", PRICES)
        .questions((0..6).map(|number| format!("Q{number}")));
    (server, sandbox)
}

fn holds(range: &Value, value: f64) -> bool {
    (range["low"].as_f64().unwrap()..=range["high"].as_f64().unwrap()).contains(&value)
}

#[track_caller]
fn assert_expects(estimate: &Value, cost: f64) {
    assert_close(&estimate["cost_usd"]["expected"], cost);
    assert!(holds(&estimate["cost_usd"], cost), "{estimate}");
}

#[test]
fn a_dry_run_prices_an_earlier_runs_use_at_todays_prices() {
    let (server, sandbox) = sandbox();
    sandbox
        .run(&format!("{RUN} --trials 1 --limit 3 --out first"))
        .exits(0);
    let asked = server.count();
    let like = format!("{RUN} --trials 2 --dry-run --like first --out second");
    let estimate = || sandbox.run(&format!("{like} --json")).exits(0).json()["estimate"].take();
    assert_expects(&estimate(), 12.0 * 0.21);
    assert_eq!(estimate()["notes"], json!([]));
    assert!(estimate()["time_seconds"]["expected"].as_f64().unwrap() > 0.0);
    let text = sandbox.run(&format!("{like} --max-cost 2"));
    text.says("The run would cost about $2.52")
        .says("The budget of $2 would stop it");

    // Each request is short, though an episode's two together are not.
    let long = "input = 2000, long = { above = 150, input = 9000, output = 0 }";
    sandbox.write("tickmark.toml", PRICES.replace("input = 1000", long));
    assert_expects(&estimate(), 12.0 * 0.41);
    let flex = "[models.\"vllm/a\"]\nextra = { service_tier = \"flex\" }";
    sandbox.write("tickmark.toml", format!("{PRICES}{flex}"));
    assert_expects(&estimate(), 12.0 * 0.11);
    assert_eq!(server.count(), asked);
    assert!(!sandbox.path("second").exists());
}

#[test]
fn an_estimate_says_what_it_assumes_and_never_takes_unknown_for_free() {
    let (_server, sandbox) = sandbox();
    sandbox
        .run(&format!("{RUN} --trials 1 --out first"))
        .exits(0);
    let like = format!("{RUN} --trials 1 --dry-run --like first");
    let unpriced = sandbox
        .run(&format!("{like} --model vllm/b --json"))
        .exits(0);
    let estimate = &unpriced.json()["estimate"];
    assert_eq!(estimate["cost_usd"], Value::Null);
    assert_expects(&estimate["parts"][0], 1.2);
    unpriced
        .says("price of vllm/b is unknown")
        .says("other models' tokens");
    sandbox
        .run(&format!("{like} --max-turns 9"))
        .says("under other conditions");
    sandbox
        .run(&format!("{RUN} --like first"))
        .exits(2)
        .says("--dry-run");

    let stopped = sandbox.run(&format!("{RUN} --max-cost 0.05 --parallelism 1 --out none"));
    stopped
        .exits(1)
        .says("No episode of vllm/a has ended")
        .says("at least $1.70 more");
    sandbox
        .run(&format!("{RUN} --dry-run --like none"))
        .exits(2)
        .says("nothing to estimate from");
}

#[test]
fn a_pilot_projects_the_whole_run_and_leaves_it_to_be_resumed() {
    let (server, sandbox) = sandbox();
    let pilot = format!("{RUN} --trials 2 --no-cache --pilot");
    let report = sandbox
        .run(&format!("{pilot} 2 --out run --json"))
        .exits(0)
        .json();
    assert_eq!(server.count(), 4 * 3);
    assert_eq!(report["complete"], false);
    assert_expects(&report["estimate"], 12.0 * 0.21);
    assert_expects(&report["estimate"]["remaining"], 8.0 * 0.21);
    sandbox.run("resume run").exits(0).says("$2.52 so far");
    assert_eq!(server.count(), 12 * 3);

    let text = sandbox.run(&format!("{pilot} 1 --out text")).exits(0);
    text.says("1 of 6 questions for $0.4200")
        .says("tickmark resume text");
    let capped = sandbox.run(&format!(
        "{pilot} 5 --max-cost 0.3 --parallelism 1 --out capped"
    ));
    capped.exits(1).says("only part of");
    sandbox
        .run(&format!("{pilot} 9 --out whole"))
        .exits(0)
        .says("it is the whole run");
}

#[test]
fn a_stop_at_the_budget_says_what_finishing_costs() {
    let (_server, sandbox) = sandbox();
    let line = "run set.toml --model vllm/a --no-grade --trials 2 --parallelism 1";
    // Two episodes and a half.
    let stopped = sandbox
        .run(&format!("{line} --max-cost 0.45 --out run"))
        .exits(1);
    let stopped = stopped.says("Finishing would cost about $1.90 more");
    let (_, command) = stopped.err.split_once("high end: tickmark ").unwrap();
    let finished = sandbox.run(command.lines().next().unwrap()).exits(0);
    assert!(!finished.says("$2.40 so far").err.contains("Finishing"));
}

#[test]
fn a_dry_grading_counts_the_votes_that_are_not_cached_and_changes_nothing() {
    let (server, sandbox) = sandbox();
    sandbox.run(&format!("{RUN} --trials 2 --out run")).exits(0);
    let asked = server.count();
    let files = sandbox.files("run");
    let estimate = |options: &str| {
        let plan = sandbox.run(&format!("grade {options} --dry-run --json"));
        plan.exits(0).json()["estimate"].take()
    };
    assert_expects(&estimate("run"), 0.0);
    // The two trials gave the same answer, which is judged once.
    assert_expects(&estimate("run --judge vllm/judge1"), 6.0 * 0.03);
    sandbox.write(
        "tickmark.toml",
        PRICES.replace("input = 100,", "input = 200,"),
    );
    assert_expects(&estimate("run --no-cache"), 12.0 * 0.02);
    sandbox
        .run("grade run --dry-run")
        .exits(0)
        .says("12 checks of 12 answers");
    sandbox
        .run("grade run --dry-run --name grading-1")
        .exits(2)
        .says("already has");
    let keyless = sandbox.run("grade run --dry-run --judge openai/gpt-5.5");
    keyless.exits(0).says("The grading would be refused");

    sandbox.write("answers.csv", "question,answer\nQ0,One\nQ1,Two\n");
    let answers = "--questions set.toml --answers answers.csv --judge vllm/judge1";
    assert_expects(&estimate(answers), 2.0 * 250.0 * 0.003);
    sandbox
        .run(&format!("grade {answers}"))
        .exits(2)
        .says("--out");
    assert_eq!(server.count(), asked);
    assert_eq!(sandbox.files("run"), files);
    sandbox
        .run("grade run --no-cache")
        .exits(0)
        .says("$0.24 so far");
}

/// The input and output tokens of each episode that `model` answered in the real logs.
fn real_tokens(model: &str) -> Vec<[f64; 2]> {
    let logs = shared(&format!("data/ipo/logs/finance/{model}"));
    let mut tokens = Vec::new();
    for file in Sandbox::new().files(&logs) {
        if file.ends_with("trajectory_atif.json") {
            let text = std::fs::read_to_string(file.with_file_name("result.json")).unwrap();
            let result: Value = serde_json::from_str(&text).unwrap();
            if result["success"] == true {
                let totals = &result["final_aggregated_metadata"];
                let kinds = ["total_input_tokens", "total_output_tokens"];
                tokens.push(kinds.map(|kind| totals[kind].as_f64().unwrap()));
            }
        }
    }
    tokens
}

/// Answers the question "N" with the Nth of `tokens`.
fn using(tokens: Vec<[f64; 2]>) -> Server {
    serving(move |request| {
        let [input, output] = tokens[request.question().parse::<usize>().unwrap()];
        let function =
            json!({"name": "submit_final_result", "arguments": r#"{"final_result": "Two"}"#});
        let delta = json!({"tool_calls": [{"index": 0, "id": "call", "function": function}]});
        let usage = json!({"prompt_tokens": input as u64, "completion_tokens": output as u64});
        let choice = json!({"delta": delta, "finish_reason": "tool_calls"});
        let chunk = json!({"choices": [choice], "usage": usage});
        Response::events([chunk.to_string(), "[DONE]".to_owned()])
    })
}

#[test]
#[ignore = "needs ../shared"]
fn half_of_a_real_run_gives_a_range_that_holds_the_other_halfs_cost() {
    const SPLITS: usize = 40;
    const RUN: &str = "run set.toml --model vllm/a --no-grade --trials 1 --tools calculator";

    let mut random = fastrand::Rng::with_seed(0);
    let mut held = 0;
    // The models that answered more than one question.
    let models = ["glm-5.2", "mimo-v2.5-pro", "qwen3.7-max"];
    for model in models {
        let tokens = real_tokens(model);
        assert!(tokens.len() > 10, "{model} has {}", tokens.len());
        let server = using(tokens.clone());
        let sandbox = Sandbox::with(&server);
        let prices = "[prices]\n\"vllm/a\" = { input = 2, output = 8 }";
        sandbox.write("tickmark.toml", prices);
        let cost = |at: &usize| (tokens[*at][0] * 2.0 + tokens[*at][1] * 8.0) / 1e6;
        let mut order = Vec::from_iter(0..tokens.len());
        sandbox.questions(order.iter().map(usize::to_string));
        sandbox.run(&format!("{RUN} --out all")).exits(0);
        for _ in 0..SPLITS {
            random.shuffle(&mut order);
            let (seen, other) = order.split_at(order.len() / 2);
            let id = |at| json!({"agent": 0, "question": at, "trial": 1});
            let hidden: Value = other.iter().map(id).collect();
            sandbox.edit_json("all/run.json", |manifest| manifest["absent"] = hidden);
            sandbox.questions(other.iter().map(usize::to_string));
            let plan = sandbox.run(&format!("{RUN} --dry-run --like all --json"));
            let estimate = plan.json()["estimate"].take();
            let mean = seen.iter().map(cost).sum::<f64>() / seen.len() as f64;
            assert_expects(&estimate, mean * other.len() as f64);
            held += usize::from(holds(&estimate["cost_usd"], other.iter().map(cost).sum()));
        }
    }
    println!("{held} of {} splits", SPLITS * models.len());
    assert!(held * 10 >= SPLITS * models.len() * 9, "{held}");
}
