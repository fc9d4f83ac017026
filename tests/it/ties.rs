//! A vote or a ruling counts only for the answer and the check that it was about.

use std::sync::{Arc, Mutex};

use crate::support::chat::*;
use crate::support::*;

const JOURNAL: &str = "run/episodes/1-vllm-a/1-q001.t1.jsonl";
const RIGHT: &str = "It is $5 million";
/// As long as the right one.
const WRONG: &str = "It is $7 million";

/// A finished run with the right answer and two gradings, and what its agent answers from now on.
fn graded_twice() -> (Sandbox, Arc<Mutex<&'static str>>) {
    let answer = Arc::new(Mutex::new(RIGHT));
    let next = answer.clone();
    let sandbox = Sandbox::with(&serving(move |_| submit(&next.lock().unwrap())));
    sandbox
        .write("set.csv", "question,answer\nSales?,$5 million\n")
        .run("run set.csv --model vllm/a --judge builtin/numeric --trials 1 --out run")
        .exits(0);
    sandbox.run("grade run").exits(0);
    (sandbox, answer)
}

fn credit(sandbox: &Sandbox, run: &str) -> Value {
    sandbox.model(run)["episodes"][0]["partial_credit"].take()
}

fn answer_in(sandbox: &Sandbox, run: &str) -> String {
    let report = tickmark::Report::read(sandbox.path(run)).unwrap();
    report.models[0].episodes[0].answer.clone().unwrap()
}

fn overrule(sandbox: &Sandbox, ruling: &str) -> Output {
    sandbox
        .run(&format!("overrule run q001 {ruling} --reason Why --by ana"))
        .exits(0)
}

fn keep_lines(sandbox: &Sandbox, file: &str, lines: usize) {
    let text = sandbox.read(file);
    sandbox.write(
        file,
        text.split_inclusive('\n').take(lines).collect::<String>(),
    );
}

/// Leaves the run as release 0.1.0 would have written it.
fn make_old(sandbox: &Sandbox) {
    std::fs::rename(
        sandbox.path("run/derived/summaries-2.jsonl"),
        sandbox.path("run/derived/summaries-1.jsonl"),
    )
    .unwrap();
    let newer = regex::Regex::new(r#""(answer_hash|last_line|kind)":"\w+","#).unwrap();
    for file in sandbox.files("run") {
        if file.extension().is_some_and(|ending| ending == "jsonl") && !file.ends_with(JOURNAL) {
            let text = std::fs::read_to_string(&file).unwrap();
            std::fs::write(&file, &*newer.replace_all(&text, "")).unwrap();
        }
    }
}

#[test]
fn a_new_answer_inherits_no_vote_and_no_ruling() {
    for is_old in [false, true] {
        for damage in ["deleted", "cut", "deleted with derived"] {
            let (sandbox, answer) = graded_twice();
            overrule(&sandbox, "--check 1 --pass");
            if is_old {
                make_old(&sandbox);
            }
            assert_eq!(credit(&sandbox, "run"), 1.0);
            if damage == "cut" {
                keep_lines(&sandbox, JOURNAL, 2);
            } else {
                std::fs::remove_file(sandbox.path(JOURNAL)).unwrap();
            }
            if damage == "deleted with derived" {
                std::fs::remove_dir_all(sandbox.path("run/derived")).unwrap();
            }
            *answer.lock().unwrap() = WRONG;
            sandbox
                .run("resume run")
                .exits(0)
                .says("ana's ruling on check 1 of q001 (vllm/a, trial 1) no longer counts");
            sandbox.run("replay run --out again").exits(0);
            for run in ["run", "again"] {
                assert_eq!(credit(&sandbox, run), 0.0, "{damage}, old: {is_old}");
                assert_eq!(
                    credit(&sandbox, &format!("{run} --grading grading-1")),
                    Value::Null
                );
            }
            overrule(&sandbox, "--check 1 --pass");
            assert_eq!(credit(&sandbox, "run"), 1.0);
        }
    }
}

#[test]
fn the_same_answer_keeps_its_votes_and_its_ruling() {
    for is_old in [false, true] {
        let (sandbox, _) = graded_twice();
        overrule(&sandbox, "--check 1 --fail");
        if is_old {
            make_old(&sandbox);
        }
        sandbox.run("replay run --out again").exits(0);
        assert_eq!(credit(&sandbox, "again"), 0.0);
        std::fs::remove_file(sandbox.path(JOURNAL)).unwrap();
        sandbox.run("resume run").exits(0);
        assert_eq!(credit(&sandbox, "run"), 0.0);
        let votes = sandbox.read("run/gradings/002-grading-2/votes.jsonl");
        assert_eq!(votes.lines().count(), 1);
    }
}

#[test]
fn a_replay_that_ends_otherwise_takes_over_no_old_vote() {
    let (sandbox, _) = graded_twice();
    make_old(&sandbox);
    sandbox.edit_events("run", |event| {
        if event["type"] == "reply" {
            *event = serde_json::from_str(&event.to_string().replace(RIGHT, WRONG)).unwrap();
        }
    });
    sandbox.run("replay run --out again").exits(1);
    assert_eq!(answer_in(&sandbox, "again"), WRONG);
    assert_eq!(credit(&sandbox, "again"), Value::Null);
}

#[test]
fn what_was_derived_from_a_journal_does_not_pass_for_another_as_long() {
    let (sandbox, _) = graded_twice();
    assert_eq!(sandbox.model("run")["audit"]["episodes"], 1);
    sandbox.write(JOURNAL, sandbox.read(JOURNAL).replace(RIGHT, WRONG));
    let model = sandbox.model("run");
    assert_eq!(answer_in(&sandbox, "run"), WRONG);
    assert_eq!(model["episodes"][0]["partial_credit"], Value::Null);
    assert_eq!(model["audit"]["episodes"], 0);
}

/// A set whose checks, each a kind and a weight, have the same words and fail.
fn twin_checks(checks: [(&str, u32); 2]) -> String {
    let mut set = "[[question]]\nquestion = 'Q'\nchecks = [\n".to_owned();
    for (kind, weight) in checks {
        set += &format!("{{ criteria = 'Same [FFF]', kind = '{kind}', severity = {weight} }},\n");
    }
    set + "]"
}

fn twins() -> Sandbox {
    let sandbox = Sandbox::with(&serving(|_| submit("An answer")));
    sandbox
        .write(
            "set.toml",
            twin_checks([("agrees", 1), ("no_contradiction", 3)]),
        )
        .run("run set.toml --model vllm/a --judge vllm/judge0 --trials 1 --out run")
        .exits(0);
    sandbox
}

#[test]
fn a_ruling_hits_one_twin_and_follows_it() {
    for is_old in [false, true] {
        let sandbox = twins();
        overrule(&sandbox, "--check 1 --pass");
        if is_old {
            make_old(&sandbox);
        }
        assert_eq!(credit(&sandbox, "run"), 0.25);
        let swapped = twin_checks([("no_contradiction", 3), ("agrees", 2)]);
        sandbox
            .write("swapped.toml", swapped)
            .run("grade run --questions swapped.toml")
            .exits(0);
        assert_eq!(credit(&sandbox, "run"), 0.4);
        overrule(&sandbox, "--check 1 --pass");
        overrule(&sandbox, "--check 2 --fail");
        assert_eq!(credit(&sandbox, "run"), 0.6);
        assert_eq!(credit(&sandbox, "run --grading grading-1"), 0.75);
    }
}

#[test]
fn a_ruling_that_was_cut_off_is_reported_and_outlasts_the_next() {
    let sandbox = twins();
    overrule(&sandbox, "--check 1 --pass");
    let whole = sandbox.read("run/overrules.jsonl");
    sandbox.write("run/overrules.jsonl", &whole[..whole.len() - 20]);
    for command in ["report run", "show run q001", "resume run"] {
        sandbox
            .run(command)
            .says("overrules.jsonl holds a ruling that was cut off");
    }
    overrule(&sandbox, "--check 2 --pass");
    assert_eq!(credit(&sandbox, "run"), 0.75);
    let aside: String = serde_json::from_str(&sandbox.read("run/overrules.cut-off.jsonl")).unwrap();
    assert_eq!(aside, whole[..whole.len() - 20]);
    let report = sandbox.run("report run --json").json();
    let warning = report["runs"][0]["jury"]["warnings"][0].as_str().unwrap();
    assert!(warning.contains("overrules.cut-off.jsonl holds a ruling"));

    std::fs::remove_file(sandbox.path("run/overrules.cut-off.jsonl")).unwrap();
    assert_eq!(sandbox.run("report run").err, "");
}
