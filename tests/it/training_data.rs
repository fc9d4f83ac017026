//! `export --format chat`.

use crate::support::chat::*;
use crate::support::*;

const RUN: &str = "run set.toml --model vllm/m --judge vllm/judge0 --trials 1 --out run";
const FILE: &str = "data/1-vllm-m.jsonl";

fn export(sandbox: &Sandbox, options: &str) -> Output {
    sandbox.run(&format!("export run --format chat --out data {options}"))
}

fn examples(sandbox: &Sandbox) -> Vec<Value> {
    let lines = sandbox.read(FILE);
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// An example's messages before its last reply, without their weights.
fn seen(example: &Value) -> Vec<Value> {
    let mut messages = example["messages"].as_array().unwrap().clone();
    assert_eq!(messages.pop().unwrap()["role"], "assistant");
    for message in &mut messages {
        message.as_object_mut().unwrap().shift_remove("weight");
    }
    messages
}

fn weights(example: &Value) -> Value {
    let messages = example["messages"].as_array().unwrap().iter();
    let replies = messages.filter(|message| message["role"] == "assistant");
    replies
        .map(|reply| reply.get("weight").cloned().unwrap_or(json!(1)))
        .collect()
}

#[test]
fn an_example_is_the_models_last_request_and_its_reply() {
    let server = serving(researcher);
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("corpus/acme.htm", FILING)
        .questions(["Net sales?"])
        .run(&format!("{RUN} --corpus corpus"))
        .exits(0);
    export(&sandbox, "")
        .exits(0)
        .says("Wrote 1 example from 1 episode, in 1 file, to data");

    let last = server
        .requests()
        .into_iter()
        .rfind(Request::has_tools)
        .unwrap();
    let example = &examples(&sandbox)[0];
    assert_eq!(seen(example), last.messages());
    assert_eq!(example["tools"], last.body["tools"]);
    assert_eq!(example.as_object().unwrap().len(), 2);
    let reply = example["messages"].as_array().unwrap().last().unwrap();
    assert_eq!(
        reply["tool_calls"][0]["function"]["name"],
        "submit_final_result"
    );
    assert_eq!(weights(example), json!([1, 1, 1, 1]));
}

#[test]
fn an_overflow_starts_another_example_and_no_reply_is_learnt_twice_or_repaired() {
    let server = serving(
        |request| match (request.turn(), request.said("user").len()) {
            (1, 1) => call(&[("invented", json!({}))]),
            (2, 1) => call(&[("calculator", json!("not JSON"))]),
            (3, 1) => calculate("3+3"),
            (_, 1) => error(400, "context_length_exceeded"),
            _ => submit("6"),
        },
    );
    let sandbox = Sandbox::with(&server);
    sandbox.questions(["Q"]).run(RUN).exits(0);
    export(&sandbox, "")
        .exits(0)
        .says("2 examples from 1 episode");

    let requests = server.requests();
    let examples = examples(&sandbox);
    assert_eq!(seen(&examples[0]), requests[2].messages());
    assert_eq!(weights(&examples[0]), json!([0, 0, 1]));
    assert_eq!(seen(&examples[1]), requests[4].messages());
    assert_eq!(weights(&examples[1]), json!([0, 0, 1]));
}

#[test]
fn what_is_left_out_is_counted_and_an_earlier_file_does_not_linger() {
    let server = serving(|request| match request.question() {
        "Silent" => say("Hm."),
        question => submit(question),
    });
    let sandbox = Sandbox::with(&server);
    sandbox
        .questions(["Right", "Wrong [FFF]", "Unclear [???]", "Silent"])
        .run(&format!("{RUN} --agent 'outside=echo Done'"))
        .exits(1);
    export(&sandbox, "--min-score 80%")
        .says("Left out 4 episodes played outside Tickmark")
        .says("Left out 1 episode without an answer")
        .says("Left out 1 episode without a score")
        .says("Left out 1 episode below --min-score");
    assert_eq!(
        each(&json!(examples(&sandbox)), "messages")[0][1]["content"],
        "Right"
    );
    assert_eq!(examples(&sandbox).len(), 1);
    sandbox
        .run("export run --format atif --min-score 1 --out logs")
        .exits(2);

    std::fs::remove_dir_all(sandbox.path("run")).unwrap();
    let marked = format!("do_not_train = true\n{}", sandbox.read("set.toml"));
    sandbox
        .write("set.toml", marked)
        .run(&format!("{RUN} --limit 1"))
        .exits(0);
    export(&sandbox, "")
        .exits(0)
        .says("1 episode of questions that are marked as not for training");
    assert_eq!(sandbox.files("data"), [] as [std::path::PathBuf; 0]);
}
