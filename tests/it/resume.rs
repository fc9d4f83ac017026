//! Nothing that was paid for is lost or asked for again.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;

use crate::support::chat::*;
use crate::support::*;

pub const RUN: &str = "run set.toml --model vllm/a --judge vllm/judge0 --judge vllm/judge1 --judge vllm/judge2 --corpus corpus --trials 1 --no-cache";

pub fn research(server: &Server, questions: usize) -> Sandbox {
    let sandbox = Sandbox::with(server);
    sandbox.write("corpus/acme.htm", FILING).questions(
        (0..questions)
            .map(|number| format!("Question {number} [{}]", ["PPP", "FFP", "PFP"][number % 3])),
    );
    sandbox
}

/// All of a report that must not depend on how the run went.
pub fn outcome(sandbox: &Sandbox, run: &str) -> Value {
    let model = sandbox.model(run);
    json!([
        model["complete"],
        model["partial_credit"],
        model["tokens"],
        model["tool_calls"],
        model["tool_errors"],
        each(&model["episodes"], "partial_credit"),
        each(&model["episodes"], "turns")
    ])
}

/// Each request as its question's number, and its turn or seat.
pub fn name(request: &Request) -> String {
    let number: usize = request
        .question()
        .split("Question ")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    let what = request.seat().map_or_else(
        || {
            if request.has_tools() {
                format!("turn {}", request.turn())
            } else {
                "ask".into()
            }
        },
        |seat| format!("seat {seat}"),
    );
    format!("q{:03} {what}", number + 1)
}

/// The same names, for every reply and vote that is on disk.
pub fn recorded(sandbox: &Sandbox) -> HashSet<String> {
    let mut question = String::new();
    let mut names = HashSet::new();
    for event in sandbox.events("run") {
        match event["type"].as_str().unwrap() {
            "start" => question = event["question"].as_str().unwrap().to_owned(),
            "reply" if event["parent"].is_null() => {
                names.insert(format!("{question} turn {}", event["turn"]));
            }
            "reply" => drop(names.insert(format!("{question} ask"))),
            _ => {}
        }
    }
    let votes = std::fs::read_to_string(sandbox.path("run/gradings/001-grading-1/votes.jsonl"))
        .unwrap_or_default();
    names.extend(
        votes
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .map(|vote| {
                format!(
                    "{} seat {}",
                    vote["question"].as_str().unwrap(),
                    vote["seat"]
                )
            }),
    );
    names
}

#[test]
fn a_run_killed_at_fifty_points_ends_as_an_unbroken_one_and_repeats_nothing() {
    let server = serving(researcher);
    let sandbox = research(&server, 90);
    let mut random = fastrand::Rng::with_seed(5);
    sandbox.run(&format!("{RUN} --out unbroken")).exits(0);
    for kill in 0..=50 {
        let known = recorded(&sandbox);
        let from = server.count();
        let mut process = sandbox.spawn(&if kill == 0 {
            format!("{RUN} --parallelism 2 --out run")
        } else {
            "resume run".into()
        });
        if kill == 50 {
            assert!(
                known.len() > 50 && known.len() < 90 * 8,
                "{} replies before the last resume",
                known.len()
            );
            process.wait().exits(0);
        } else {
            // Some kills come before the first request, while the resume is still starting.
            let requests = random.usize(usize::from(kill == 0)..9);
            until(|| server.count() >= from + requests || process.has_ended());
            std::thread::sleep(std::time::Duration::from_micros(random.u64(..4_000)));
            drop(process);
        }
        let repeated: Vec<String> = server.requests()[from..]
            .iter()
            .map(name)
            .filter(|name| known.contains(name))
            .collect();
        assert_eq!(repeated, [""; 0], "after kill {kill}");
        assert!(recorded(&sandbox).is_superset(&known));
    }
    assert_eq!(outcome(&sandbox, "run"), outcome(&sandbox, "unbroken"));
    sandbox.run("replay run").exits(0);
}

/// A server that goes silent at turn 2 until it is released.
fn stuck() -> (Server, Arc<AtomicBool>) {
    let released = Arc::new(AtomicBool::new(false));
    let flag = released.clone();
    (
        serving(move |request| {
            if request.turn() == 2 && !flag.load(Ordering::SeqCst) {
                Response::Silence
            } else {
                researcher(request)
            }
        }),
        released,
    )
}

#[test]
fn ctrl_c_leaves_a_run_that_goes_on_elsewhere_with_its_documents_and_a_cut_line() {
    let (server, released) = stuck();
    let sandbox = research(&server, 1);
    let mut process = sandbox.spawn(&format!("{RUN} --out run"));
    until(|| server.count() == 2);
    sandbox.run("resume run").exits(2).says("in use by another");
    process.signal(Signal::INT);
    process.wait().exits(1).says("tickmark resume run");
    assert_eq!(sandbox.model("run")["episodes"][0]["status"], "pending");
    let journal = sandbox.files("run/episodes").remove(0);
    std::fs::write(
        &journal,
        std::fs::read_to_string(&journal).unwrap() + "{\"seq\":9,\"att",
    )
    .unwrap();
    std::fs::rename(sandbox.path("run"), sandbox.path("moved")).unwrap();
    released.store(true, Ordering::SeqCst);
    sandbox.run("resume moved").exits(0);
    assert!(
        server
            .requests()
            .iter()
            .any(|request| !request.has_tools()
                && request.question().contains("|Net sales|$48,213|"))
    );
    let events = sandbox.events("moved");
    assert_eq!(
        (
            each(&json!(events), "seq"),
            &events.last().unwrap()["attempt"]
        ),
        ((0..events.len()).collect(), &json!(2))
    );
    sandbox
        .run(&format!("{RUN} --out moved"))
        .exits(2)
        .says("never overwritten");
}

#[test]
fn a_run_whose_folder_is_renamed_stops_whole_and_leaves_the_old_name_alone() {
    // Each of these requests is under way at the rename: an agent's, a tool's and a judge's.
    for (held, is_name_reused) in [(1, false), (1, true), (2, false), (3, true), (6, false)] {
        let renamed = Arc::new(AtomicBool::new(false));
        let flag = renamed.clone();
        let count = std::sync::atomic::AtomicUsize::new(1);
        let server = Server::start(move |request| {
            if count.fetch_add(1, Ordering::SeqCst) >= held {
                until(|| flag.load(Ordering::SeqCst));
            }
            judge(request).unwrap_or_else(|| researcher(request))
        });
        let sandbox = research(&server, 2);
        let process = sandbox.spawn(&format!("{RUN} --parallelism 1 --out run"));
        until(|| server.count() >= held);
        std::fs::rename(sandbox.path("run"), sandbox.path("moved")).unwrap();
        if is_name_reused {
            std::fs::create_dir(sandbox.path("run")).unwrap();
        }
        renamed.store(true, Ordering::SeqCst);
        process
            .wait()
            .exits(1)
            .says("run was renamed, moved or deleted");
        let left = sandbox.path("run").read_dir().ok().map(Iterator::count);
        assert_eq!(left, is_name_reused.then_some(0));

        sandbox.run("resume moved").exits(0);
        assert_eq!(server.count(), 2 * 8, "request {held}");
        let episodes = &sandbox.model("moved")["episodes"];
        assert_eq!(each(episodes, "partial_credit"), json!([1.0, 0.0]));
    }
}

#[test]
fn a_judges_request_that_ctrl_c_abandons_stays_on_record() {
    let server = Server::start(|request| match request.seat() {
        Some(0) => Response::Silence,
        Some(_) => verdict(true),
        None => submit("An answer"),
    });
    let sandbox = research(&server, 1);
    let mut process = sandbox.spawn(&format!("{RUN} --out run"));
    let count = |stage| {
        let file = sandbox.path("run/gradings/001-grading-1/requests.jsonl");
        std::fs::read_to_string(file)
            .unwrap_or_default()
            .matches(stage)
            .count()
    };
    until(|| server.count() == 4 && count("settled") == 2);
    process.signal(Signal::INT);
    process.wait().exits(1);
    assert_eq!([count("sent"), count("settled")], [3, 2]);
}

#[test]
fn changes_that_would_affect_scores_are_refused_by_name() {
    let (server, _) = stuck();
    let sandbox = research(&server, 1);
    sandbox
        .write("tickmark.toml", "models.'vllm/a'.temperature = 0.2")
        .run(&format!("{RUN} --out run --request-timeout 1 --retries 0"))
        .exits(1);
    let before = server.count();
    sandbox
        .run("resume run --max-turns 3")
        .exits(2)
        .says("--max-turns is fixed");
    sandbox
        .write("tickmark.toml", "models.'vllm/a'.temperature = 0.9")
        .run("resume run")
        .exits(2)
        .says("vllm/a's temperature: 0.2 vs 0.9");
    sandbox
        .write("tickmark.toml", "models.'vllm/a'.temperature = 0.2")
        .write("corpus/new.txt", "More")
        .run("resume run")
        .exits(2)
        .says("the corpus");
    assert_eq!(server.count(), before);
}

#[test]
fn a_full_disk_gives_a_clear_error_and_loses_nothing() {
    let server = serving(researcher);
    let sandbox = research(&server, 40);
    sandbox.run(&format!("{RUN} --out unbroken")).exits(0);
    // With the signal ignored, a write past this size fails as on a full disk. The votes' file is the first to reach it.
    let limited = format!("trap '' XFSZ; ulimit -f 16; exec \"$TICKMARK\" {RUN} --out run");
    Output::of(sandbox.program("bash").args(["-c", &limited]))
        .exits(1)
        .says("cannot write")
        .says("tickmark resume run");
    assert_eq!(sandbox.model("run")["complete"], false);
    sandbox.run("resume run").exits(0);
    assert_eq!(outcome(&sandbox, "run"), outcome(&sandbox, "unbroken"));
}

#[test]
fn a_budget_stops_the_run_and_counts_what_was_spent_before_a_resume() {
    let server = serving(researcher);
    let sandbox = research(&server, 3);
    let run = "run set.toml --model vllm/a --no-grade --corpus corpus --trials 1 --parallelism 1 --out run --max-cost 0.65";
    sandbox.run(run).exits(2).says("price of vllm/a is unknown");
    sandbox
        .write(
            "tickmark.toml",
            "prices.'vllm/a' = { input = 1000, output = 0 }",
        )
        .run(run)
        .exits(1)
        .says("budget of $0.65 is spent");
    assert_eq!(
        (
            server.count(),
            each(&sandbox.model("run")["episodes"], "status")
        ),
        (7, json!(["answered", "pending", "pending"]))
    );
    sandbox.run("resume run").exits(1);
    assert_eq!(server.count(), 7);
    sandbox.run("resume run --max-cost 2").exits(0);
    assert_eq!(server.count(), 15);
}
