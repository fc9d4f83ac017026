//! Variants: a model under conditions of its own, and the comparison with a baseline.

use crate::support::chat::*;
use crate::support::nats::Nats;
use crate::support::*;

const CONFIG: &str = r#"
[models."vllm/a"]
temperature = 0.5
extra = { seed = 7, user = "all" }

[variants.plain]
model = "vllm/a"

[variants.careful]
model = "vllm/a"
system_prompt = "careful.txt"
tools = ["calculator", "parse_html_page"]
reasoning_effort = "high"
extra = { user = "careful" }

[variants.hasty]
model = "vllm/b"
max_turns = 1

[prices]
"vllm/a" = { input = 1000, output = 0 }
"vllm/b" = { input = 500, output = 0 }
"vllm/judge0" = { input = 100, output = 0 }
"#;

/// The configuration is in a folder, so that its files are found from there.
const RUN: &str = "run set.toml --config own/tickmark.toml --corpus corpus --trials 1 \
    --variant plain --variant careful --variant hasty --judge vllm/judge0 --out run";

/// Calculates, and then answers rightly if it is careful or the question is the first.
fn server() -> Server {
    serving(|request| {
        let is_right = request.said("system")[0] == "Be careful." || request.question() == "Q0";
        match request.turn() {
            1 => calculate("1+1"),
            _ => submit(if is_right { "[PPP]" } else { "[FFF]" }),
        }
    })
}

fn sandbox(server: &Server, questions: usize) -> Sandbox {
    let sandbox = Sandbox::with(server);
    sandbox
        .write("own/tickmark.toml", CONFIG)
        .write("own/careful.txt", "Be careful.")
        .write("corpus/acme.htm", FILING)
        .questions((0..questions).map(|number| format!("Q{number}")));
    sandbox
}

fn edit_config(sandbox: &Sandbox, from: &str, to: &str) {
    assert!(CONFIG.contains(from));
    sandbox.write("own/tickmark.toml", CONFIG.replacen(from, to, 1));
}

/// What each variant sent in its first turn, where the run gave low effort and the calculator.
#[track_caller]
fn assert_each_kept_its_conditions(server: &Server) {
    let mut sent = Vec::new();
    for request in server.requests() {
        if request.seat().is_none() && request.turn() == 1 {
            let body = &request.body;
            let fields = ["model", "reasoning_effort", "temperature", "seed", "user"];
            let is_careful = request.said("system")[0] == "Be careful.";
            let tools = body["tools"].as_array().unwrap().len();
            sent.push(json!([fields.map(|name| &body[name]), is_careful, tools]).to_string());
        }
    }
    sent.sort();
    sent.dedup();
    let expected = [
        r#"[["a","high",0.5,7,"careful"],true,3]"#,
        r#"[["a","low",0.5,7,"all"],false,2]"#,
        r#"[["b","low",null,null,null],false,2]"#,
    ];
    assert_eq!(sent, expected);
}

const FLAGS: &str = "--reasoning-effort low --tools calculator";

#[test]
fn each_variant_plays_under_its_own_conditions_and_replays() {
    let server = server();
    let sandbox = sandbox(&server, 2);
    let plan = sandbox.run(&format!("{RUN} {FLAGS} --dry-run")).exits(0);
    plan.says("system_prompt, tools = [").says("max_turns = 1");
    let report = sandbox
        .run(&format!("{RUN} {FLAGS} --json"))
        .exits(0)
        .json();
    assert_each_kept_its_conditions(&server);
    let models = &report["models"];
    assert_eq!(each(models, "model"), json!(["plain", "careful", "hasty"]));
    assert_eq!(
        each(&each(models, "partial_credit"), "mean"),
        json!([0.5, 1.0, 0.0])
    );
    assert_close(&models[0]["cost_usd"], 0.4);
    assert_close(&models[2]["cost_usd"], 0.1);
    sandbox
        .run("compare run")
        .says("model: vllm/a vs vllm/b")
        .says("only careful has parse_html_page");

    let asked = server.count();
    std::fs::remove_dir_all(sandbox.path("own")).unwrap();
    sandbox.run("replay run").exits(0);
    assert_eq!(server.count(), asked);
}

#[test]
fn a_variants_effort_takes_the_place_of_its_models_thinking_budget() {
    let server = server();
    let sandbox = sandbox(&server, 1);
    edit_config(&sandbox, "temperature = 0.5", "thinking_budget = 2000");
    let plan = sandbox.run(&format!("{RUN} --dry-run")).exits(0).out;
    let rows = Vec::from_iter(plan.lines().filter(|row| row.contains("thinking_budget")));
    assert_eq!(rows.len(), 1, "{plan}");
    assert!(rows[0].trim().starts_with("plain"), "{plan}");
}

#[test]
fn a_resume_keeps_the_recorded_prompt_and_refuses_a_changed_setting() {
    let server = server();
    let sandbox = sandbox(&server, 3);
    sandbox.run(&format!("{RUN} {FLAGS} --pilot 1")).exits(0);
    for (from, to, named) in [
        ("\"high\"", "\"medium\"", "careful's reasoning_effort"),
        (
            "max_turns = 1",
            "max_turns = 2",
            "hasty's max_turns: 1 vs 2",
        ),
        ("model = \"vllm/b\"", "model = \"vllm/c\"", "hasty's model"),
        (", \"parse_html_page\"", "", "careful's tools"),
        ("0.5", "0.6", "plain's temperature"),
    ] {
        edit_config(&sandbox, from, to);
        sandbox.run("resume run").exits(2).says(named);
    }
    edit_config(&sandbox, "[variants.hasty]", "[variants.renamed]");
    sandbox.write("own/careful.txt", "Be quick.");
    let resumed = sandbox.run("resume run").exits(0);
    resumed.says("the files of the variant careful have changed");
    assert_each_kept_its_conditions(&server);
}

#[test]
#[ignore = "needs nats-server"]
fn workers_play_variants_without_their_configuration() {
    let server = server();
    let nats = Nats::start(&[]);
    let elsewhere = Sandbox::with(&server);
    elsewhere.write("corpus/acme.htm", FILING);
    let _worker = elsewhere.spawn(&format!("worker {} --corpus corpus", nats.flag()));
    let sandbox = sandbox(&server, 3);
    let pilot = format!("{RUN} {FLAGS} --pilot 1 {}", nats.flag());
    sandbox
        .run(&pilot)
        .exits(0)
        .says("The whole run would cost");
    sandbox.run("resume run").exits(0);
    assert_each_kept_its_conditions(&server);
    let by_agents = server
        .requests()
        .into_iter()
        .filter(|it| it.seat().is_none());
    assert_eq!(by_agents.count(), 3 * (2 + 2 + 1));
}

#[test]
fn a_variants_conditions_are_in_the_fingerprint_and_its_keys_are_not_stored() {
    const KEY: &str = "sk-variant-0123456789";
    let server = server();
    let sandbox = sandbox(&server, 1);
    edit_config(
        &sandbox,
        "user = \"careful\"",
        &format!("api_key = \"{KEY}\""),
    );
    let fingerprint = |out: &str| {
        sandbox.run(&format!("{RUN}{out}")).exits(0);
        let manifest = sandbox.read(&format!("run{out}/run.json"));
        serde_json::from_str::<Value>(&manifest).unwrap()["fingerprint"].take()
    };
    let first = fingerprint("1");
    assert_eq!(first, fingerprint("2"));
    sandbox.write("own/careful.txt", "Be very careful.");
    assert_ne!(first, fingerprint("3"));
    assert!(server.requests().iter().any(|it| it.body["api_key"] == KEY));
    sandbox.assert_stores_none("run1", &[KEY]);
}

#[test]
fn a_bad_variant_is_refused_before_anything_is_called() {
    let server = server();
    let sandbox = sandbox(&server, 1);
    for (from, to, cause) in [
        (
            "variants.plain",
            "variants.plane",
            "The variants are: careful, hasty, plane",
        ),
        (
            "variants.plain",
            "variants.\"vllm/a\"",
            "cannot name a variant",
        ),
        (
            "max_turns = 1",
            "max_turn = 1",
            "no setting called \"max_turn\"",
        ),
        ("max_turns = 1", "max_turns = 0", "nonzero"),
        (
            "max_turns = 1",
            "max_time = -1",
            "give max_time a number above 0",
        ),
        (
            "max_turns = 1",
            "price_as = \"vllm/a\"",
            "Put price_as under",
        ),
        ("model = \"vllm/b\"", "", "missing field `model`"),
        (
            "model = \"vllm/b\"",
            "model = \"vllm/c\"\nmax_episode_cost = 1",
            "price of vllm/c",
        ),
        ("careful.txt", "lost.txt", "lost.txt"),
        (
            "\"calculator\"",
            "\"abacus\"",
            "careful: there is no tool called \"abacus\"",
        ),
    ] {
        edit_config(&sandbox, from, to);
        sandbox.run(RUN).exits(2).says(cause);
    }
    sandbox.write("own/tickmark.toml", CONFIG);
    sandbox
        .run(&format!("{RUN} --variant plain"))
        .exits(2)
        .says("named twice");
    assert_eq!(server.count(), 0);
    assert!(!sandbox.path("run").exists());
}

#[test]
fn a_baseline_gives_one_row_and_one_verdict_for_each_other_variant() {
    let server = server();
    let sandbox = sandbox(&server, 12);
    sandbox.run(RUN).exits(0);
    let pairs = sandbox
        .run("compare run --baseline plain --json")
        .exits(0)
        .json()["pairs"]
        .take();
    assert_eq!(each(&pairs, "a"), json!(["careful", "hasty"]));
    assert_eq!(each(&pairs, "b"), json!(["plain", "plain"]));
    assert_eq!(each(&pairs, "verdict"), json!(["a_better", "not_shown"]));
    // For hasty, Cohen's d is 1/√12, which needs 97 questions in all.
    assert_eq!(each(&pairs, "more_questions"), json!([null, 85]));
    assert_close(&pairs[0]["difference"], 11.0 / 12.0);
    assert_close(&pairs[1]["cost_per_episode_usd"]["difference"], -0.15);
    assert!(pairs[1]["episode_latency_ms"]["difference"].is_f64());

    let text = sandbox
        .run("compare run --baseline plain --fail-if-worse")
        .exits(0);
    let text = text
        .says("$0.0500 (-75%)")
        .says("undecided: about 85 more questions");
    assert_eq!(text.out.matches("%)").count(), 4, "{}", text.out);
    let gate = sandbox.run("compare run --baseline careful --fail-if-worse");
    gate.exits(1).says("hasty is worse than careful");
    sandbox
        .run("compare run --baseline nobody")
        .exits(2)
        .says("\"plain\", \"careful\"");
    sandbox.run("replay run --out again").exits(0);
    sandbox
        .run("compare run again --baseline plain")
        .exits(2)
        .says("\"plain (again)\"");
    let across = sandbox.run("compare run again --baseline 'plain (again)' --json");
    assert_eq!(across.json()["pairs"].as_array().unwrap().len(), 5);
}

#[test]
fn a_fork_keeps_a_variants_conditions_whichever_model_plays_on() {
    let server = server();
    let sandbox = sandbox(&server, 2);
    sandbox.run(&format!("{RUN} {FLAGS}")).exits(0);
    sandbox.write("own/careful.txt", "Be quick.");
    for (out, options, name, settings) in [
        ("same", "", "careful", json!(["a", "high", 0.5, "careful"])),
        (
            "named",
            "--model vllm/a",
            "careful",
            json!(["a", "high", 0.5, "careful"]),
        ),
        (
            "other",
            "--model vllm/b",
            "vllm/b",
            json!(["b", "high", null, null]),
        ),
    ] {
        let from = server.count();
        let fork = format!("fork run q002 --from careful --turn 2 {options} --out {out}");
        sandbox.run(&fork).exits(0).says("(careful, trial 1)");
        let request = &server.requests()[from];
        let fields = ["model", "reasoning_effort", "temperature", "user"];
        assert_eq!(json!(fields.map(|name| &request.body[name])), settings);
        assert_eq!(request.said("system"), ["Be careful."]);
        assert_eq!(request.body["tools"].as_array().unwrap().len(), 3);
        assert_eq!(sandbox.model(out)["model"], name);
        sandbox.run(&format!("replay {out}")).exits(0);
    }
    assert_close(&sandbox.model("same")["cost_usd"], 0.1);
    sandbox
        .run("fork run 1 --from hasty --turn 1 --model vllm/a --out short")
        .exits(0);
    assert_eq!(sandbox.model("short")["episodes"][0]["reason"], "turns");
}

#[test]
fn a_variant_that_is_added_later_plays_and_scores_as_if_it_had_been_there() {
    let server = server();
    let sandbox = sandbox(&server, 2);
    let first = RUN.replace("--variant careful --variant hasty", "");
    sandbox.run(&format!("{first} {FLAGS}")).exits(0);
    let extend = "extend run --variant careful --variant hasty";
    sandbox.run(extend).exits(0).says("gains 4 episodes");
    sandbox.run(extend).exits(0).says("gains 0 episodes");
    assert_each_kept_its_conditions(&server);
    sandbox.run("replay run").exits(0);

    let mut reports = Vec::new();
    for command in ["report run".to_owned(), format!("{RUN}2 {FLAGS}")] {
        let report = sandbox.run(&format!("{command} --json")).json();
        let models = ["model", "partial_credit", "tokens"].map(|it| each(&report["models"], it));
        reports.push(json!([models, report["runs"][0]["fingerprint"]]));
    }
    assert_eq!(reports[0], reports[1]);

    sandbox
        .run("extend run --variant other")
        .exits(2)
        .says("no variant called");
    sandbox.write("own/careful.txt", "Be quick.");
    sandbox.run(extend).exits(2).says("another name");
    sandbox.run("extend run --trials 2").exits(0);
    assert_each_kept_its_conditions(&server);
}
