//! Providers that fail, stall or refuse.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use tickmark::{Evaluation, Fault, Model, QuestionSet, Reply, Status, ToolCall};

use crate::resume::{RUN, outcome, research};
use crate::support::chat::*;
use crate::support::*;

#[test]
fn with_thirty_percent_of_requests_failing_every_score_is_the_same() {
    let random = Mutex::new(fastrand::Rng::with_seed(3));
    let flaky = Server::start(move |request| {
        let reply = judge(request).unwrap_or_else(|| researcher(request));
        let roll = random.lock().unwrap().u8(..40);
        match roll {
            0..3 => error(429, "rate_limit_exceeded").header("retry-after-ms", "5"),
            3..6 => error(500, "server_error").header("retry-after-ms", "5"),
            6..9 => Response::Reset,
            9..12 => reply.cut(),
            _ => reply,
        }
    });
    let troubled = research(&flaky, 12);
    let calm = research(&serving(researcher), 12);
    troubled
        .run(&format!("{RUN} --retries 12 --out run"))
        .exits(0);
    calm.run(&format!("{RUN} --out run")).exits(0);
    assert_eq!(outcome(&troubled, "run"), outcome(&calm, "run"));
    assert!(troubled.model("run")["retries"].as_u64() > Some(10));
}

#[test]
fn waiting_is_recorded_apart_and_not_charged_to_the_time_limit() {
    let asked = AtomicUsize::new(0);
    let sandbox = Sandbox::with(&serving(move |_| {
        match asked.fetch_add(1, Ordering::SeqCst) {
            0 => error(429, "rate_limit_exceeded").header("retry-after", "3"),
            1 => Response::Silence,
            _ => submit("Done"),
        }
    }));
    sandbox
        .run("run --questions Q --model vllm/a --max-time 3 --request-timeout 1 --out run")
        .exits(0);
    let model = sandbox.model("run");
    assert_eq!(
        (&model["episodes"][0]["status"], &model["retries"]),
        (&json!("answered"), &json!(2))
    );
    assert!(model["wait_ms"]["mean"].as_f64() >= Some(4000.0));
}

#[test]
fn a_stream_of_comments_alone_has_stalled_and_is_not_the_agents_failure() {
    let sandbox = Sandbox::with(&serving(|_| Response::Comments));
    sandbox
        .run("run --questions Q --model vllm/a --request-timeout 0.5 --max-wait 1 --out run")
        .exits(1);
    assert_eq!(sandbox.model("run")["episodes"][0]["status"], "error");
}

#[test]
fn a_reply_that_is_billed_but_of_no_use_counts_in_the_cost() {
    let asked = AtomicUsize::new(0);
    let server = Server::start(move |request| match asked.fetch_add(1, Ordering::SeqCst) {
        0 | 2 => ending("", "error"),
        _ => judge(request).unwrap_or_else(|| submit("Done")),
    });
    let sandbox = Sandbox::with(&server);
    let price = json!({"input_cost_per_token": 0.01, "output_cost_per_token": 0.1});
    sandbox
        .write(
            "litellm.json",
            json!({"a": price, "judge0": price}).to_string(),
        )
        .write("tickmark.toml", "price_file = 'litellm.json'");
    sandbox
        .questions(["Q"])
        .run("run set.toml --model vllm/a --judge vllm/judge0 --trials 1 --out run")
        .exits(0);
    let model = sandbox.model("run");
    assert_eq!(model["tokens"]["input"], 200);
    assert_close(&model["cost_usd"], 4.0);
    assert_close(&model["judge_cost_usd"], 4.0);
    sandbox.run("replay run").exits(0);
}

#[test]
fn the_earlier_parts_of_a_continued_reply_are_charged_however_it_ends() {
    let part = || {
        Response::events([json!({
            "candidates": [{"finishReason": "CONTINUATION", "continuationToken": "more"}],
            "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10},
        })])
    };
    let endings: [(usize, fn() -> Response); 5] = [
        (2, || error(500, "server_error")),
        (2, || error(400, "content_filter")),
        (2, || Response::Reset),
        (2, || Response::Drip("data: {}\n\n".into())),
        (20, || panic!("a reply is continued too often")),
    ];
    for (parts, ending) in endings {
        let asked = AtomicUsize::new(0);
        let server = Server::start(move |_| {
            if asked.fetch_add(1, Ordering::SeqCst) < parts {
                part()
            } else {
                ending()
            }
        });
        let sandbox = Sandbox::new().env("GOOGLE_BASE_URL", &server.url);
        let prices = "[prices]\n'google/a' = { input = 1e4, output = 1e5 }";
        sandbox.write("tickmark.toml", prices).run(
            "run --questions Q --model google/a --retries 0 --request-timeout 2 --max-wait 2 --out run",
        );
        let model = sandbox.model("run");
        assert_eq!(model["tokens"]["input"], 100 * parts);
        assert_close(&model["cost_usd"], 2.0 * parts as f64);
    }
}

#[test]
fn a_stream_that_repeats_a_calls_name_or_ends_without_usage_is_whole() {
    let part = |arguments| json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"name": "submit_final_result", "arguments": arguments}}]}}]});
    let events = [
        part(r#"{"final_result":"#),
        part(r#""Done"}"#),
        json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}),
    ];
    let server = serving(move |_| Response::events(&events));
    Sandbox::with(&server)
        .run("run --questions Q --model vllm/a --max-turns 1")
        .exits(0)
        .says("q001:\nDone");
    assert_eq!(server.count(), 1);
}

#[test]
fn endless_throttling_ends_as_an_error_within_its_own_bound() {
    let sandbox = Sandbox::with(&serving(|_| {
        error(429, "rate_limit_exceeded").header("retry-after-ms", "100")
    }));
    sandbox
        .run("run --questions Q --model vllm/a --max-wait 0.5 --out run")
        .exits(1)
        .says("gave up");
    assert_eq!(sandbox.model("run")["episodes"][0]["status"], "error");
}

#[test]
fn a_spent_quota_stops_that_provider_at_once_and_the_run_resumes() {
    let asked = AtomicUsize::new(0);
    let broke = serving(move |_| {
        if asked.fetch_add(1, Ordering::SeqCst) == 0 {
            error(429, "insufficient_quota")
        } else {
            submit("Done")
        }
    });
    let sound = serving(|_| submit("Done"));
    let sandbox = Sandbox::with(&broke).env("OLLAMA_BASE_URL", &sound.url);
    let output = sandbox
        .run("run --questions A B C --model vllm/a --model ollama/b --parallelism 1 --out run")
        .exits(1);
    assert_eq!(
        (
            broke.count(),
            sound.count(),
            output.err.matches("error:").count()
        ),
        (1, 3, 1)
    );
    sandbox.run("resume run").exits(0);
    assert_eq!((broke.count(), sound.count()), (4, 3));
}

#[test]
fn an_error_stops_as_much_as_it_must_and_only_a_refusal_is_scored() {
    let too_large = "Request too large for a on tokens per min (TPM): Limit 30000, Requested 45000";
    let no_credit = "Your team has used all available credits";
    for (status, message, requests, statuses) in [
        (403, "Content violates usage guidelines", 2, ["limit"; 2]),
        (429, too_large, 2, ["error"; 2]),
        (418, "Something new", 2, ["error"; 2]),
        (429, no_credit, 1, ["error", "pending"]),
        (400, "a does not support tools", 1, ["error", "pending"]),
    ] {
        let server = serving(move |_| Response::json(status, json!({"error": message})));
        let sandbox = Sandbox::with(&server);
        let output = sandbox.run("run --questions A B --model vllm/a --parallelism 1 --out run");
        assert_eq!(server.count(), requests, "{message}");
        let episodes = &sandbox.model("run")["episodes"];
        assert_eq!(each(episodes, "status"), json!(statuses), "{message}");
        if statuses[0] == "error" {
            output.exits(1).says(message);
        }
    }
}

#[test]
fn an_unexplained_403_stops_only_a_model_that_has_never_answered() {
    let server = serving(|request| match request.question() {
        "blocked" => Response::status(403, "<html>Request blocked</html>"),
        _ => submit("Done"),
    });
    for (questions, statuses) in [
        ("A blocked B", ["answered", "error", "answered"]),
        ("blocked A B", ["error", "pending", "pending"]),
    ] {
        let sandbox = Sandbox::with(&server);
        let options = "--model vllm/a --parallelism 1 --out run";
        sandbox
            .run(&format!("run --questions {questions} {options}"))
            .exits(1);
        let episodes = &sandbox.model("run")["episodes"];
        assert_eq!(each(episodes, "status"), json!(statuses));
    }
}

#[test]
fn a_throttled_judge_keeps_its_schema() {
    let asked = AtomicUsize::new(0);
    let server = Server::start(move |request| match asked.fetch_add(1, Ordering::SeqCst) {
        1 => error(429, "too_many_schemas"),
        2 => error(400, "grammar_compilation_rate_limit_exceeded"),
        _ => judge(request).unwrap_or_else(|| submit("Done")),
    });
    Sandbox::with(&server)
        .questions(["Q"])
        .run("run set.toml --model vllm/a --judge vllm/judge0 --trials 1 --retries 0")
        .exits(0);
    assert_eq!(server.count(), 4);
    for request in &server.requests()[1..] {
        assert_eq!(request.body["response_format"]["type"], "json_schema");
    }
}

#[tokio::test]
async fn a_panic_costs_one_episode_and_a_library_run_resumes() {
    struct Fragile(bool);

    #[tickmark::async_trait]
    impl Model for Fragile {
        async fn complete(&self, request: &tickmark::Request<'_>) -> Result<Reply, Fault> {
            assert!(
                !self.0 || request.messages[0] != tickmark::Message::User("bad".into()),
                "a bug"
            );
            Ok(Reply::calling(vec![ToolCall {
                id: "1".into(),
                name: "submit_final_result".into(),
                arguments: r#"{"final_result": "Done"}"#.into(),
            }]))
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let evaluation = |breaks| {
        Evaluation::new(QuestionSet::from_texts(["good", "bad", "fine"]).unwrap())
            .register("mine", Fragile(breaks))
            .model("mine")
            .trials(1)
    };
    let report = evaluation(true).run(folder.path()).await.unwrap();
    assert_eq!(
        report.models[0]
            .episodes
            .iter()
            .map(|episode| episode.status)
            .collect::<Vec<_>>(),
        [Status::Answered, Status::Error, Status::Answered]
    );
    assert!(
        evaluation(false)
            .run(folder.path())
            .await
            .unwrap_err()
            .is::<tickmark::InputError>()
    );
    assert!(
        evaluation(false)
            .resume(folder.path())
            .await
            .unwrap()
            .complete
    );
}
