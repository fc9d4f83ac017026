//! What is not the agent's doing never scores 0: stalls, a context that is too small, and our own
//! lack of resources.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::support::chat::*;
use crate::support::*;

/// A server that answers as `broken` until the flag is set, and as `sound` after that.
fn mendable(
    broken: impl Fn(&Request) -> Response + Send + Sync + 'static,
    sound: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> (Server, Arc<AtomicBool>) {
    let mended = Arc::new(AtomicBool::new(false));
    let flag = mended.clone();
    let server = Server::start(move |request| {
        if flag.load(Ordering::SeqCst) {
            sound(request)
        } else {
            broken(request)
        }
    });
    (server, mended)
}

fn statuses(sandbox: &Sandbox) -> Value {
    each(&sandbox.model("run")["episodes"], "status")
}

/// An agent that opens its question as a page, and submits what it was told.
fn reader(request: &Request) -> Response {
    match request.turn() {
        1 => call(&[(
            "parse_html_page",
            json!({"url": request.question(), "key": "k"}),
        )]),
        _ => submit(request.said("tool")[0]),
    }
}

#[test]
fn a_server_without_output_at_the_time_limit_leaves_the_episode_to_resume() {
    let stalling = |request: &Request| match request.question() {
        "silent" => Response::Silence,
        "comments" => Response::Comments,
        "pings" => Response::Drip("data: {\"type\": \"ping\"}\n\n".into()),
        "empty" => endless(json!({"role": "assistant", "content": ""})),
        "blank" => endless(json!({"content": " \n"})),
        "spaces" => Response::Drip(" ".into()),
        _ if request.turn() == 1 => calculate("1"),
        _ => Response::Silence,
    };
    let (server, mended) = mendable(stalling, |_| submit("Done"));
    let sandbox = Sandbox::with(&server);
    sandbox
        .run("run --questions silent comments pings empty blank spaces later --model vllm/a --max-time 2 --out run")
        .exits(1)
        .says("vllm/a had stalled");
    assert_eq!(statuses(&sandbox), json!(vec!["error"; 7]));
    sandbox.run("replay run").exits(0);
    mended.store(true, Ordering::SeqCst);
    sandbox.run("resume run").exits(0);
    assert_eq!(statuses(&sandbox), json!(vec!["answered"; 7]));
}

#[test]
fn a_healthy_request_that_began_just_before_the_limit_is_the_agents_time() {
    let sandbox = Sandbox::with(&serving(|request| {
        std::thread::sleep(Duration::from_millis(600));
        match request.turn() {
            1 => calculate("1"),
            _ => submit("Too late"),
        }
    }));
    sandbox
        .run("run --questions Q --model vllm/a --max-time 1 --out run")
        .exits(0);
    assert_eq!(sandbox.model("run")["episodes"][0]["reason"], "time");
    sandbox.run("replay run").exits(0);
}

#[test]
fn a_page_that_drips_or_hangs_at_the_time_limit_leaves_the_episode_to_resume() {
    let stalling = |request: &Request| match request.path.as_str() {
        "/drips" => Response::Drip("word ".into()),
        _ => Response::Silence,
    };
    let (site, mended) = mendable(stalling, |_| Response::ok(FILING));
    let sandbox = Sandbox::with(&serving(reader));
    let Server { url, address, .. } = &site;
    sandbox
        .run(&format!("run --questions {url}/drips {url}/hangs --model vllm/a --allow-host {address} --max-time 2 --out run"))
        .exits(1)
        .says("127.0.0.1 had stalled");
    assert_eq!(statuses(&sandbox), json!(["error", "error"]));
    mended.store(true, Ordering::SeqCst);
    sandbox.run("resume run").exits(0).says("Acme 10-K");
    assert_eq!(statuses(&sandbox), json!(["answered", "answered"]));
    sandbox.run("replay run").exits(0);
}

#[test]
fn with_time_to_spare_a_page_that_drips_is_given_up_and_the_agent_goes_on() {
    let site = Server::start(|_| Response::Drip("word ".into()));
    let Server { url, address, .. } = &site;
    Sandbox::with(&serving(reader))
        .run(&format!("run --questions {url}/a --model vllm/a --allow-host {address} --request-timeout 1 --retries 0"))
        .exits(0)
        .says("bytes came in");
}

#[test]
fn hidden_reasoning_may_outlast_the_request_timeout_behind_pings() {
    let server = serving(|_| submit("Done").after("data: {\"type\": \"ping\"}\n\n", 25));
    Sandbox::with(&server)
        .run("run --questions Q --model vllm/a --request-timeout 1 --retries 0")
        .exits(0)
        .says("Done");
}

#[test]
fn a_request_may_queue_past_the_request_timeout_behind_comments() {
    let server = serving(|_| submit("Done").after(": keep-alive\n\n", 25));
    Sandbox::with(&server)
        .run("run --questions Q --model vllm/a --request-timeout 1 --retries 0")
        .exits(0)
        .says("Done");
}

#[test]
fn a_dead_stream_of_comments_is_given_up_in_time_to_be_sent_again() {
    let was_asked = AtomicBool::new(false);
    let server = serving(move |_| {
        if was_asked.swap(true, Ordering::SeqCst) {
            submit("Done")
        } else {
            Response::Comments
        }
    });
    Sandbox::with(&server)
        .run("run --questions Q --model vllm/a --request-timeout 0.4")
        .exits(0)
        .says("Done");
    assert_eq!(server.count(), 2);
}

#[test]
fn each_protocol_tells_output_from_keep_alives() {
    let server = Server::start(|request| {
        let text = if request.body.to_string().contains("WRITES") {
            "more"
        } else {
            " "
        };
        let event = match request.path.as_str() {
            "/v1/responses" => json!({"type": "response.output_text.delta", "delta": text}),
            "/v1/messages" => json!({"type": "content_block_delta", "delta": {"thinking": text}}),
            _ => json!({"candidates": [{"content": {"parts": [{"text": text}]}}]}),
        };
        Response::Drip(format!("data: {event}\n\n"))
    });
    let sandbox = Sandbox::new()
        .env("OPENAI_BASE_URL", &server.url)
        .env("ANTHROPIC_BASE_URL", &server.url)
        .env("GOOGLE_BASE_URL", &server.url);
    let models = "--model openai/a --model anthropic/a --model google/a";
    sandbox
        .run(&format!(
            "run --questions WRITES IDLES {models} --max-time 1 --out run"
        ))
        .exits(1);
    let report = sandbox.run("report run --json").json();
    for model in 0..3 {
        let statuses = each(&report["models"][model]["episodes"], "status");
        assert_eq!(statuses, json!(["limit", "error"]), "{model}");
    }
}

#[test]
fn a_judge_that_only_pings_is_given_up() {
    let broken = |request: &Request| match request.seat() {
        Some(_) => endless(json!({})),
        None => submit("Done"),
    };
    let (server, mended) = mendable(broken, |_| verdict(true));
    let sandbox = Sandbox::with(&server);
    sandbox
        .questions(["Q"])
        .run("run set.toml --model vllm/a --judge vllm/judge0 --trials 1 --request-timeout 1 --max-wait 2 --out run")
        .exits(1)
        .says("no output for 2 s");
    mended.store(true, Ordering::SeqCst);
    sandbox.run("resume run").exits(0);
    assert_close(&sandbox.model("run")["partial_credit"]["mean"], 1.0);
}

#[test]
fn a_first_request_that_does_not_fit_stops_the_model() {
    let (server, mended) = mendable(
        |_| error(400, "context_length_exceeded"),
        |_| submit("Done"),
    );
    let sandbox = Sandbox::with(&server);
    sandbox
        .run("run --questions A B C --model vllm/a --max-tokens 64000 --parallelism 1 --out run")
        .exits(1)
        .says("--max-tokens")
        .says("HTTP 400: context length exceeded");
    assert_eq!(server.count(), 1);
    assert_eq!(statuses(&sandbox), json!(["error", "pending", "pending"]));
    mended.store(true, Ordering::SeqCst);
    sandbox.run("resume run").exits(0);
}

#[test]
fn a_first_request_that_was_recorded_as_a_limit_replays_as_one() {
    let sandbox = Sandbox::with(&serving(|_| error(400, "context_length_exceeded")));
    sandbox
        .run("run --questions Q --model vllm/a --out run")
        .exits(1);
    sandbox.edit_events("run", |event| {
        if event["type"] == "end" {
            event["status"] = json!("limit");
            event["reason"] = json!("context");
            event["detail"] = json!("the context overflowed with nothing left to drop");
        }
    });
    sandbox.run("replay run --out again").exits(0);
    assert_eq!(sandbox.model("again")["episodes"][0]["reason"], "context");
}

#[test]
fn a_lack_of_open_files_is_never_shown_to_the_model() {
    let site = Server::start(|_| {
        std::thread::sleep(Duration::from_millis(100));
        Response::ok(FILING)
    });
    let (model, mended) = mendable(|_| error(401, "invalid_api_key"), reader);
    let sandbox = Sandbox::with(&model);
    let limited = |line: &str| {
        let script = format!("ulimit -n 256; exec \"$TICKMARK\" {line}");
        Output::of(sandbox.program("sh").args(["-c", &script]))
    };
    sandbox.questions((0..130).map(|page| format!("{}/{page}", site.url)));
    let options = "--model vllm/a --no-grade --trials 1 --parallelism 128 --retries 0";
    limited(&format!(
        "run set.toml {options} --allow-host {} --out run",
        site.address
    ))
    .exits(1)
    .says("--parallelism is lowered to 32");
    mended.store(true, Ordering::SeqCst);
    limited("resume run --parallelism 128");
    limited("resume run --parallelism 32").exits(0);
    let events = sandbox.events("run");
    let results = events.iter().filter(|event| event["type"] == "tool_result");
    let stored = results.filter(|result| result["stored"]["title"] == "Acme 10-K");
    assert_eq!(stored.count(), 130);
}

#[test]
fn a_corpus_file_that_cannot_be_opened_is_not_left_out_of_a_search() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("acme.htm");
    std::fs::write(&file, FILING).unwrap();
    let removed = file.clone();
    let sandbox = Sandbox::with(&serving(move |request| match request.turn() {
        1 => {
            std::fs::remove_file(&removed).unwrap();
            call(&[("web_search", json!({"search_query": "net sales"}))])
        }
        _ => submit(request.said("tool")[0]),
    }));
    let corpus = folder.path().display();
    sandbox
        .run(&format!(
            "run --questions Q --model vllm/a --corpus {corpus} --out run"
        ))
        .exits(1);
    std::fs::write(&file, FILING).unwrap();
    sandbox.run("resume run").exits(0).says("acme.htm");
}
