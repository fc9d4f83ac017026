//! A run that grows ends as one that was made whole, and pays for nothing twice.

use crate::resume::{RUN, name, outcome, recorded, research};
use crate::stored::copy_format_1;
use crate::support::chat::*;
use crate::support::*;

/// Every model's scores, episodes and use, and the fingerprints.
fn results(sandbox: &Sandbox, run: &str) -> Value {
    let mut report = sandbox.run(&format!("report {run} --json")).json();
    let models = &report["models"];
    let fields = [
        "model",
        "partial_credit",
        "all_pass",
        "categories",
        "tokens",
        "tool_calls",
        "audit",
    ];
    let overall = fields.map(|field| each(models, field));
    let episodes: Vec<_> = (models.as_array().unwrap().iter())
        .map(|model| {
            ["question", "trial", "partial_credit"].map(|field| each(&model["episodes"], field))
        })
        .collect();
    let run = report["runs"][0].take();
    json!([
        overall,
        episodes,
        run["fingerprint"],
        run["grading_fingerprint"]
    ])
}

fn contents(sandbox: &Sandbox, folder: &str) -> Vec<Vec<u8>> {
    let files = sandbox.files(folder).into_iter();
    files.map(|file| std::fs::read(file).unwrap()).collect()
}

fn sorted_bodies(requests: &[Request]) -> Vec<String> {
    let mut bodies: Vec<_> = requests
        .iter()
        .map(|request| request.body.to_string())
        .collect();
    bodies.sort();
    bodies
}

#[test]
fn an_extended_run_scores_as_a_whole_one_and_makes_the_same_requests_once_each() {
    let server = serving(researcher);
    let sandbox = research(&server, 5);
    let whole = RUN.replace("--trials 1", "--trials 2 --model vllm/b");
    sandbox.run(&format!("{whole} --out whole")).exits(0);
    let of_whole = server.count();

    sandbox.run(&format!("{RUN} --limit 2 --out run")).exits(0);
    sandbox.run("extend run --trials 2").exits(0);
    sandbox
        .run("extend run --questions set.toml --model vllm/b")
        .exits(0)
        .says("gains 16 episodes and has 16 to play, of 20 in all")
        .says("began with 2 questions, 1 trial and 1 agent");
    sandbox
        .run("extend run --questions set.toml --model vllm/b --trials 2")
        .exits(0)
        .says("gains 0 episodes");

    assert_eq!(results(&sandbox, "run"), results(&sandbox, "whole"));
    let requests = server.requests();
    let (whole, extended) = requests.split_at(of_whole);
    assert_eq!(sorted_bodies(extended), sorted_bodies(whole));
    sandbox.run("replay run").exits(0).says("20 episodes");
}

#[test]
fn an_extension_killed_again_and_again_loses_and_repeats_nothing() {
    let server = serving(researcher);
    let sandbox = research(&server, 30);
    let mut random = fastrand::Rng::with_seed(3);
    sandbox.run(&format!("{RUN} --out whole")).exits(0);
    sandbox.run(&format!("{RUN} --limit 3 --out run")).exits(0);
    for kill in 0..=16 {
        let known = recorded(&sandbox);
        let from = server.count();
        let mut process = sandbox.spawn("extend run --questions set.toml --parallelism 2");
        if kill == 16 {
            process.wait().exits(0);
        } else {
            // The first kill comes as soon as the run's files begin to change.
            let requests = if kill == 0 { 0 } else { random.usize(..9) };
            until(|| {
                let manifest = sandbox.read("run/run.json");
                let has_begun =
                    manifest.contains("growing_from") || manifest.contains("extensions");
                (has_begun && server.count() >= from + requests) || process.has_ended()
            });
            drop(process);
        }
        let mut asked = server.requests().split_off(from).into_iter();
        assert!(
            asked.all(|request| !known.contains(&name(&request))),
            "after kill {kill}"
        );
        assert!(recorded(&sandbox).is_superset(&known));
        let scores = each(&sandbox.model("run")["episodes"], "partial_credit");
        assert_eq!(scores.as_array().unwrap()[..3], [1.0, 0.0, 1.0]);
    }
    assert_eq!(outcome(&sandbox, "run"), outcome(&sandbox, "whole"));
}

#[test]
fn a_second_sheet_is_numbered_on_and_brings_its_files() {
    let server = serving(|request| submit(request.question()));
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("a.txt", "Sales were 5.")
        .write("b.txt", "Sales were 7.")
        .write(
            "first.csv",
            "Question,Answer,Category,Files\nSales?,5,Ratios,a.txt\n",
        )
        .write(
            "more.csv",
            "Question,Answer,Category,Files\nSales?,7,ratios,b.txt\nDebt?,1,,\n",
        )
        .run("run first.csv --model vllm/a --judge vllm/judge0 --trials 1 --out run")
        .exits(0);
    let extend = "extend run --questions more.csv";
    sandbox
        .run(extend)
        .exits(0)
        .says("q001 is q002 in the run")
        .says("the set first+more");
    sandbox.run(extend).exits(0).says("gains 0 episodes");

    let episodes = &sandbox.model("run")["episodes"];
    assert_eq!(each(episodes, "question"), json!(["q001", "q002", "q003"]));
    assert_eq!(
        each(episodes, "category"),
        json!(["Ratios", "Ratios", null])
    );
    sandbox.run("show run q001").says("{{a.txt}}");
    sandbox.run("show run q002").says("{{b.txt}}");
    sandbox.run("replay run").exits(0);
}

#[test]
fn a_refusal_or_a_dry_run_leaves_the_run_as_it_was() {
    let server = serving(|_| submit("5"));
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("set.csv", "ID,Question,Answer\nsales,Sales?,5\n")
        .write("reworded.csv", "ID,Question,Answer\nsales,Net sales?,5\n")
        .write(
            "corrected.csv",
            "ID,Question,Answer\nsales,Sales?,6\ndebt,Debt?,5\n",
        )
        .write("hot.toml", "[models.'vllm/a']\ntemperature = 1.0")
        .run("run set.csv --model vllm/a --judge builtin/numeric --trials 2 --out run")
        .exits(0);
    let before = contents(&sandbox, "run");
    for (options, cause) in [
        ("", "--questions"),
        ("--trials 1", "already has 2 trials"),
        ("--questions reworded.csv", "another id"),
        ("--questions corrected.csv", "another rubric"),
        (
            "--questions financial-reasoning",
            "is a Financial Reasoning set",
        ),
        ("--model openai/gpt-5.5", "OPENAI_API_KEY"),
        ("--model recorded/smollm2", "recorded for only 1 trial"),
        ("--trials 3 --config hot.toml", "temperature"),
        ("--trials 3 --max-cost 1", "price of vllm/a is unknown"),
    ] {
        sandbox
            .run(&format!("extend run {options}"))
            .exits(2)
            .says(cause);
    }
    let plan = sandbox
        .run("extend run --trials 5 --dry-run --json")
        .exits(0)
        .json();
    assert_eq!(plan["episodes_to_play"], 3);
    assert!(contents(&sandbox, "run") == before);
    assert_eq!(server.count(), 2);

    sandbox.run("grade run --questions corrected.csv").exits(0);
    sandbox.run("extend run --questions corrected.csv").exits(0);
    let scores = each(&sandbox.model("run")["episodes"], "partial_credit");
    assert_eq!(scores, json!([0.0, 1.0, 0.0, 1.0]));
    sandbox
        .run("report run --grading grading-1")
        .says("2 with ungraded checks");
}

#[test]
fn answers_from_elsewhere_cannot_be_extended() {
    let sandbox = Sandbox::new();
    sandbox
        .write("set.csv", "Question,Answer\nSales?,5\n")
        .run("grade --questions set.csv --answers set.csv --judge builtin/numeric --out run")
        .exits(0);
    sandbox
        .run("extend run --trials 2")
        .exits(2)
        .says("played elsewhere");
}

#[test]
fn a_run_of_format_1_grows_and_keeps_its_journals_and_rulings() {
    let server = serving(|_| submit("Net sales were $48,213 million."));
    let sandbox = Sandbox::with(&server);
    copy_format_1(&sandbox);
    let journal = "run/episodes/1-vllm-scripted/2-q002.t1.jsonl";
    let before = sandbox.read(journal);
    sandbox
        .write(
            "more.csv",
            "Question,Answer\nAnd the year before?,\"$45,107 million\"\n",
        )
        .run("extend run --questions more.csv --trials 2 --model vllm/b")
        .exits(0);
    assert_eq!(server.count(), 3 * 2 * 2 - 2);
    assert_eq!(sandbox.read(journal), before);
    let scores = each(&sandbox.model("run")["episodes"], "partial_credit");
    assert_eq!(scores.as_array().unwrap()[..3], [1.0, 1.0, 0.0]);
    sandbox.run("show run q002 --trial 1").says("overruled by");
    sandbox.run("replay run").exits(0).says("12 episodes");
}

#[test]
fn a_dry_run_estimates_what_the_extension_then_costs() {
    let server = serving(researcher);
    let sandbox = research(&server, 4);
    let prices = ["a", "b", "judge0", "judge1", "judge2"]
        .map(|name| format!("'vllm/{name}' = {{ input = 1000, output = 0 }}\n"));
    sandbox.write("tickmark.toml", format!("[prices]\n{}", prices.concat()));
    sandbox.run(&format!("{RUN} --limit 2 --out run")).exits(0);
    let extend = "extend run --questions set.toml --trials 2 --model vllm/b";
    let plan = sandbox.run(&format!("{extend} --dry-run --json")).json();
    let from = server.count();
    sandbox.run(extend).exits(0);
    let spent = 0.1 * (server.count() - from) as f64;
    let cost = &plan["estimate"]["cost_usd"];
    assert!(
        (cost["expected"].as_f64().unwrap() / spent - 1.0).abs() < 0.02,
        "{cost} for {spent}"
    );
}
