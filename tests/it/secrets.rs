//! No key reaches the run folder or the cache.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::chat::*;
use crate::support::*;

const KEY: &str = "sk-test-0123456789abcdef";

fn assert_nowhere(sandbox: &Sandbox, key: &str) {
    for file in [sandbox.files("run"), sandbox.files("cache")].concat() {
        let bytes = std::fs::read(&file).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(key), "{file:?}");
    }
}

/// One delta for every four characters of `text`.
fn in_pieces(text: &str, delta: impl Fn(&str) -> Value) -> Vec<Value> {
    let pieces = text.as_bytes().chunks(4);
    pieces
        .map(|piece| delta(str::from_utf8(piece).unwrap()))
        .collect()
}

#[test]
fn a_key_that_streams_in_pieces_is_not_stored() {
    let server = Server::start(|request| {
        if request.seat().is_some() {
            let verdict = json!({"reason": KEY, "pass": true}).to_string();
            return stream(
                in_pieces(&verdict, |piece| json!({"content": piece})),
                "stop",
            );
        }
        let call = |function: Value| json!({"tool_calls": [{"index": 0, "function": function}]});
        let arguments = json!({"final_result": format!("It is {KEY}.")}).to_string();
        let deltas = [
            in_pieces(KEY, |piece| json!({"reasoning_content": piece})),
            in_pieces(KEY, |piece| json!({"content": piece})),
            vec![call(json!({"name": "submit_final_result"}))],
            in_pieces(&arguments, |piece| call(json!({"arguments": piece}))),
        ];
        stream(deltas.concat(), "tool_calls")
    });
    let sandbox = Sandbox::with(&server).env("VLLM_API_KEY", KEY);
    sandbox
        .questions(["Q"])
        .run("run set.toml --model vllm/a --judge vllm/judge0 --trials 1 --out run")
        .exits(0);
    assert_eq!(
        sandbox.events("run").last().unwrap()["answer"],
        "It is [hidden]."
    );
    assert_nowhere(&sandbox, KEY);
    sandbox.run("replay run").exits(0);
}

#[test]
fn a_key_in_extra_is_sent_but_not_stored_and_the_run_resumes() {
    const OTHER: &str = "gateway-9876543210";
    let has_failed = AtomicBool::new(false);
    let server = serving(move |_| {
        if has_failed.swap(true, Ordering::SeqCst) {
            submit("Done")
        } else {
            error(400, "bad_request")
        }
    });
    let sandbox = Sandbox::with(&server).env("VLLM_API_KEY", KEY);
    let config = format!(
        "[models.'vllm/a']\nextra = {{ user = 'of {KEY}', eos_token = '<|endoftext|>' }}\n\
         [judges.'vllm/judge0']\nextra = {{ headers = {{ Authorization = 'Bearer {OTHER}' }} }}"
    );
    sandbox.write("own.toml", &config).questions(["Q"]);
    let run =
        "run set.toml --model vllm/a --judge vllm/judge0 --trials 1 --config own.toml --out run";
    let plan = sandbox
        .run(&format!("{run} --dry-run"))
        .exits(0)
        .says("<|endoftext|>");
    assert!(!plan.out.contains(KEY) && !plan.out.contains(OTHER));
    sandbox.run(run).exits(1);

    std::fs::remove_file(sandbox.path("own.toml")).unwrap();
    sandbox.run("resume run").exits(2).says("Give --config");
    sandbox
        .write("own.toml", &config)
        .run("resume run")
        .exits(0);
    let requests = server.requests();
    assert_eq!(requests[1].body["user"], format!("of {KEY}"));
    assert_eq!(
        requests[2].body["headers"]["Authorization"],
        format!("Bearer {OTHER}")
    );
    sandbox.run("grade run").exits(0);
    sandbox.run("replay run").exits(0);
    assert_nowhere(&sandbox, KEY);
    assert_nowhere(&sandbox, OTHER);
}
