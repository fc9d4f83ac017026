//! `--accept-text`, for an agent behind a chat endpoint.

use crate::support::chat::*;
use crate::support::*;

const RUN: &str = "run set.toml --judge vllm/judge0 --trials 1 --out run";

#[test]
fn a_reply_without_a_call_is_the_answer_and_replays() {
    let server = serving(|request| match request.turn() {
        1 => calculate("2+3"),
        _ => say("<think>Add them.</think> It is 5."),
    });
    let sandbox = Sandbox::with(&server);
    sandbox
        .questions(["Q"])
        .run(&format!("{RUN} --model vllm/service --accept-text"))
        .exits(0);
    assert_eq!(sandbox.events("run").last().unwrap()["answer"], "It is 5.");
    assert_eq!(sandbox.model("run")["episodes"][0]["turns"], 2);
    sandbox.run("replay run").exits(0);
}

#[test]
fn a_variant_can_accept_text_alone_and_the_other_is_told_of_the_flag() {
    let sandbox = Sandbox::with(&serving(|_| say("It is 5.")));
    sandbox
        .questions(["Q"])
        .write(
            "tickmark.toml",
            "[variants.lenient]\nmodel = 'vllm/service'\naccept_text = true",
        )
        .run(&format!("{RUN} --model vllm/service --variant lenient"))
        .exits(0)
        .says("run it with --accept-text");
    let models = sandbox.run("report run --json").json()["models"].take();
    let scores = each(&each(&models, "partial_credit"), "mean");
    assert_eq!(scores, json!([0.0, 1.0]));
}
