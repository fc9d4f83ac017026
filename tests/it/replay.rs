use crate::resume::{RUN, outcome, research};
use crate::support::chat::*;
use crate::support::*;

#[test]
fn a_replay_needs_nothing_but_the_run_and_gives_the_same_scores() {
    let sandbox = research(&serving(researcher), 3);
    let bare = Sandbox::new();
    sandbox.run(&format!("{RUN} --out run")).exits(0);
    std::fs::remove_dir_all(sandbox.path("corpus")).unwrap();
    bare.run(&format!(
        "replay {} --out again",
        sandbox.path("run").display()
    ))
    .exits(0)
    .says("Replayed 3 episodes: all are the same");
    assert_eq!(outcome(&bare, "again"), outcome(&sandbox, "run"));
    bare.run("audit again").exits(0).says("sourced");
}

#[test]
fn a_replay_names_the_first_event_that_diverged() {
    let sandbox = research(&serving(researcher), 1);
    sandbox.run(&format!("{RUN} --out run")).exits(0);
    let journal = sandbox.files("run/episodes").remove(0);
    let recorded = std::fs::read_to_string(&journal).unwrap();
    for (old, new, event) in [
        (
            "\"text\":\"2\"",
            "\"text\":\"3\"",
            "turn 1: tool_result of call 2 (calculator)",
        ),
        ("equity research", "bond", "event 0, turn 0: start"),
        ("Title: Acme", "Title: Other", "turn 2: request"),
    ] {
        std::fs::write(&journal, recorded.replace(old, new)).unwrap();
        sandbox.run("replay run").exits(1).says(event);
    }
}

#[test]
fn rerunning_the_tools_shows_what_changed() {
    let sandbox = research(&serving(researcher), 1);
    sandbox.run(&format!("{RUN} --out run")).exits(0);
    sandbox.run("replay run --rerun-tools").exits(0);
    sandbox
        .write("corpus/acme.htm", FILING.replace("48,213", "48,214"))
        .run("replay run --rerun-tools")
        .exits(1)
        .says("(parse_html_page)");
}

#[test]
fn limits_errors_and_overflowing_retrievals_replay_as_they_ended() {
    let sandbox = Sandbox::with(&serving(|request| {
        match (request.question(), request.turn()) {
            (prompt, _) if prompt.len() > 30_000 => error(400, "context_length_exceeded"),
            (prompt, _) if prompt.starts_with("hang ") => endless(json!({"content": "more "})),
            _ if !request.has_tools() => say("Short enough."),
            (question, 1) => call(&[
                (
                    "parse_html_page",
                    json!({"url": "corpus://long.txt", "key": "k"}),
                ),
                (
                    "retrieve_information",
                    json!({"prompt": format!("{question} words {{{{k}}}}")}),
                ),
            ]),
            ("slow", _) => endless(json!({"reasoning": "more "})),
            ("down", _) => error(500, "server_error"),
            _ => submit("Done"),
        }
    }));
    sandbox.write("c/long.txt", "Many words stand here.\n\n".repeat(2_000));
    sandbox
        .run("run --questions fine slow hang down --model vllm/a --corpus c --max-time 4 --retries 0 --out run")
        .exits(1);
    sandbox.run("replay run --out again").exits(0);
    for run in ["run", "again"] {
        assert_eq!(
            each(&sandbox.model(run)["episodes"], "status"),
            json!(["answered", "limit", "limit", "error"]),
            "{run}"
        );
    }
}
