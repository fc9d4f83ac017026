//! What models cost: a deployment's price, and prices that have grown old.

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
