//! What models cost: a deployment's price, and prices that have grown old.

use chrono::{Days, Utc};

use crate::support::chat::*;
use crate::support::*;

const RUN: &str = "run set.toml --model vllm/a --judge vllm/judge0 --trials 1 --out run";

#[test]
fn price_as_prices_agents_and_judges_and_may_be_added_before_a_resume() {
    let server = serving(|_| submit("Done"));
    let sandbox = Sandbox::with(&server);
    sandbox.questions(["Q"]).run(RUN).exits(0);
    let deployments = "models.'vllm/a'.price_as = 'anthropic/claude-opus-5-5'\n\
                       judges.'vllm/judge0'.price_as = 'openai/gpt-6.1-sol'";
    sandbox.write("tickmark.toml", deployments);
    sandbox.run("resume run").exits(0);

    sandbox
        .run(&format!("{RUN}2 --max-cost 1 --no-cache"))
        .exits(0);
    let model = sandbox.model("run2");
    assert_close(&model["cost_usd"], 0.0006);
    assert_close(&model["judge_cost_usd"], 0.0003);
    sandbox.run("resume run2").exits(0);
    let requests = server.requests();
    assert!(
        requests
            .iter()
            .all(|request| request.body["price_as"].is_null())
    );
}

#[test]
fn a_report_names_the_prices_that_were_over_90_days_old_when_the_run_began() {
    let sandbox = Sandbox::with(&serving(|_| submit("Done")));
    let prices = "[prices]\n\
                  a = { input = 1, output = 1, checked = 2020-01-01 }\n\
                  judge0 = { input = 1, output = 1, checked = '2020-02-01' }";
    sandbox.questions(["Q"]).write("tickmark.toml", prices);
    let both = "over 90 days old: vllm/a (checked 2020-01-01), vllm/judge0 (checked 2020-02-01)";
    sandbox.run(&format!("{RUN} --dry-run")).says(both);
    sandbox.run(RUN).exits(0);
    sandbox.run("report run").says(both);

    for (began, stale) in [
        ("2020-03-31", json!(["vllm/judge0"])),
        ("2020-04-01", json!(["vllm/a", "vllm/judge0"])),
    ] {
        sandbox.edit_json("run/run.json", |run| {
            run["created"] = json!(format!("{began}T12:00:00Z"));
        });
        let report = sandbox.run("report run --json").json();
        assert_eq!(each(&report["runs"][0]["stale_prices"], "model"), stale);
    }

    let lately = Utc::now().date_naive() - Days::new(80);
    let prices = format!("prices.a = {{ input = 1, output = 1, checked = {lately} }}");
    let output = sandbox
        .write("tickmark.toml", prices)
        .run(&format!("{RUN}2"));
    assert!(!output.exits(0).out.contains("days old"));
}
