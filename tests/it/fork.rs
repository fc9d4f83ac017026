//! A fork keeps an episode's first turns, and plays on from there as a run of its own.

use crate::resume::{RUN, research};
use crate::stored::{copy_format_1, going_on_from_format_1};
use crate::support::chat::*;
use crate::support::vendors::{VENDORS, any_vendor, reaching};
use crate::support::*;

/// A finished run of two questions, and how many requests it made.
fn finished(server: &Server) -> (Sandbox, usize) {
    let sandbox = research(server, 2);
    sandbox.run(&format!("{RUN} --out run")).exits(0);
    (sandbox, server.count())
}

#[test]
fn a_fork_at_any_turn_is_asked_what_the_origin_was_and_pays_only_for_the_rest() {
    let server = serving(researcher);
    let (sandbox, _) = finished(&server);
    let original = server.requests();
    let before = sandbox.run("report run --json").out;
    for (turn, replies) in [(1, 5), (2, 4), (3, 2), (4, 1)] {
        let from = server.count();
        sandbox
            .run(&format!("fork run q002 --turn {turn} --out fork{turn}"))
            .exits(0)
            .says(&format!(
                "a fork of q002 (vllm/a, trial 1) in run, played on from turn {turn}"
            ));
        let requests = server.requests().split_off(from);
        assert_eq!((requests[0].turn(), requests.len()), (turn, replies + 3));
        for request in requests {
            assert!(original.iter().any(|earlier| earlier.body == request.body));
        }
        let model = sandbox.model(&format!("fork{turn}"));
        assert_eq!(each(&model["episodes"], "turns"), json!([4]));
        assert_eq!(model["tokens"]["input"], 100 * replies);
        sandbox.run(&format!("replay fork{turn}")).exits(0);
    }
    assert_eq!(sandbox.run("report run --json").out, before);
}

#[test]
fn a_replaced_result_reaches_the_model_the_jury_and_the_audit() {
    let server = serving(researcher);
    let (sandbox, from) = finished(&server);
    sandbox
        .write("told.txt", "\u{feff}Net sales:\r\n$51,007 million [PPP]")
        .run("fork run q002 --turn 3 --tool-result told.txt --call 1 --out fork")
        .exits(0);
    assert_eq!(
        server.requests()[from].said("tool")[2],
        "Net sales:\n$51,007 million [PPP]"
    );
    assert_eq!(sandbox.model("run")["episodes"][1]["partial_credit"], 0.0);
    assert_eq!(sandbox.model("fork")["partial_credit"]["mean"], 1.0);
    sandbox.run("audit fork --json").says("fork:tool-result");
    sandbox
        .run("fork run q002 --turn 3 --tool-result told.txt --out last")
        .says("another result for call 2");

    // A fork needs nothing of its origin, and can be forked in turn.
    std::fs::remove_dir_all(sandbox.path("run")).unwrap();
    sandbox.run("replay fork").exits(0);
    sandbox.run("replay fork --rerun-tools").exits(0);
    sandbox
        .run("fork fork 1 --turn 4 --model vllm/b --out again")
        .exits(0);
    assert_eq!(sandbox.model("again")["partial_credit"]["mean"], 1.0);
    sandbox.run("replay again").exits(0);
    sandbox
        .run("export again --format atif --out logs")
        .exits(0);
}

#[test]
fn a_killed_fork_resumes_from_its_kept_turns() {
    let stalled = std::sync::atomic::AtomicBool::new(false);
    let server = serving(move |request| {
        if request.body["model"] == "b" && !stalled.swap(true, std::sync::atomic::Ordering::SeqCst)
        {
            return Response::Silence;
        }
        researcher(request)
    });
    let (sandbox, from) = finished(&server);
    let process = sandbox.spawn("fork run 1 --turn 4 --model vllm/b --out fork");
    until(|| server.count() > from);
    drop(process);
    sandbox.run("resume fork").exits(0);
    assert_eq!(server.requests()[from + 1].turn(), 4);
    assert_eq!(sandbox.model("fork")["model"], "vllm/b");
    sandbox.run("replay fork").exits(0);
}

#[test]
fn the_kept_turns_count_against_the_episodes_limits() {
    let server = serving(|_| calculate("1+1"));
    let sandbox = Sandbox::with(&server);
    sandbox
        .run("run --questions Q --model vllm/a --max-episode-tokens 400 --out run")
        .exits(0);
    sandbox.run("fork run 1 --turn 3 --out fork").exits(0);
    let episode = &sandbox.model("fork")["episodes"][0];
    assert_eq!(
        (&episode["turns"], &episode["reason"]),
        (&json!(4), &json!("budget"))
    );
    sandbox.run("replay fork").exits(0);
}

#[test]
fn each_protocol_goes_on_from_each_other_without_its_reasoning() {
    let server = Server::start(any_vendor);
    let mut sandbox = Sandbox::new();
    for (model, ..) in VENDORS {
        sandbox = reaching(sandbox, model, &server);
    }
    let models = VENDORS.map(|(model, ..)| model);
    let run = format!(
        "run --questions Q --tools calculator --model {}",
        models.join(" --model ")
    );
    sandbox.run(&format!("{run} --out run")).exits(0);
    for (number, (from, to)) in models
        .iter()
        .flat_map(|from| models.map(|to| (*from, to)))
        .enumerate()
    {
        let first = server.count();
        let out = format!("fork{number}");
        sandbox
            .run(&format!(
                "fork run 1 --from {from} --turn 3 --model {to} --out {out}"
            ))
            .exits(0);
        let sent = server.requests()[first].body.to_string();
        let has_state = ["sealed", "signed", "c2lnbmVk", "\"hm\""]
            .iter()
            .any(|state| sent.contains(state));
        assert_eq!(has_state, from == to, "{from} to {to}: {sent}");
        assert_eq!(sent.matches("6*7").count(), 3, "{from} to {to}: {sent}");
        assert_eq!(sandbox.model(&out)["episodes"][0]["status"], "answered");
        sandbox.run(&format!("replay {out}")).exits(0);
    }
}

#[test]
fn a_fork_that_cannot_be_made_says_why_and_leaves_no_folder() {
    let server = serving(researcher);
    let sandbox = research(&server, 1);
    sandbox
        .write("told.txt", "5")
        .write("empty.txt", "\n")
        .run(&format!("{RUN} --model vllm/b --agent own=true --out run"))
        .exits(0);
    let from = server.count();
    sandbox
        .run("fork run 1 --turn 2 --out fork")
        .exits(2)
        .says("--from: vllm/a, vllm/b");
    sandbox
        .run("fork run 1 --from own --turn 1 --out fork")
        .exits(2)
        .says("Tickmark's loop");
    for (options, cause) in [
        ("--turn 5", "from 1 to 4"),
        ("--turn 2 --trial 2", "no trial 2"),
        ("--turn 1 --tool-result told.txt", "none before turn 1"),
        ("--turn 4 --tool-result told.txt", "none before turn 4"),
        ("--turn 2 --tool-result told.txt --call 3", "has 2 calls"),
        ("--turn 2 --tool-result empty.txt", "it is empty"),
        ("--turn 2 --model openai/gpt-5.5", "OPENAI_API_KEY"),
    ] {
        let fork = format!("fork run 1 --from vllm/a --out fork {options}");
        sandbox.run(&fork).exits(2).says(cause);
    }
    assert!(!sandbox.path("fork").exists());
    assert_eq!(server.count(), from);
    let fork = "fork run 1 --from vllm/a --turn 4 --out fork";
    sandbox.run(fork).exits(0);
    sandbox.run(fork).exits(2).says("already holds a run");
    sandbox
        .run("extend fork --trials 2")
        .exits(2)
        .says("is a fork");
}

#[test]
fn an_episode_of_format_1_is_forked_without_its_votes_and_rulings() {
    let server = going_on_from_format_1("It was $1 million.");
    let sandbox = Sandbox::with(&server);
    copy_format_1(&sandbox);
    sandbox
        .run("fork run q002 --turn 2 --model vllm/b --out fork")
        .exits(0);
    assert!(server.requests()[1].question().contains("48,213"));
    assert_eq!(sandbox.model("fork")["partial_credit"]["mean"], 0.0);
    sandbox.run("show fork q002").says("a fork of q002");
    sandbox.run("replay fork").exits(0);
}
