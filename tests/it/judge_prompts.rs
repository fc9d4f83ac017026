//! What users can change in what the judges read.

use crate::support::chat::*;
use crate::support::*;

const RUN: &str = "run set.toml --model vllm/a --judge vllm/judge0 --trials 1 --no-cache --out run";

/// All that the latest request said.
fn last_read(server: &Server) -> String {
    let request = server.requests().pop().unwrap();
    [request.said("system"), request.said("user")]
        .concat()
        .join("\n")
}

#[test]
fn a_users_instructions_last_until_they_are_replaced() {
    let server = serving(|_| submit("An answer"));
    let sandbox = Sandbox::with(&server);
    sandbox
        .questions(["Q"])
        .write("strict.txt", "\u{feff}Be strict.\r\n")
        .run(&format!("{RUN} --judge-prompt strict.txt"))
        .exits(0);
    let read = last_read(&server);
    assert!(read.starts_with("Be strict.\n") && read.contains("Two figures are equal"));

    std::fs::remove_file(sandbox.path("strict.txt")).unwrap();
    sandbox.run("grade run --judge vllm/judge1").exits(0);
    assert_eq!(last_read(&server), read);
    sandbox.run("grade run --judge-prompt default").exits(0);
    assert!(last_read(&server).starts_with("You grade one answer"));
}

#[test]
fn a_template_or_a_part_replaces_the_shipped_one() {
    let server = serving(|_| submit("An {{criteria}}"));
    let sandbox = Sandbox::with(&server);
    sandbox
        .questions(["Q"])
        .write("own.md", "Said: {{answer}}\n{{ criteria }}")
        .run(&format!("{RUN} --judge-prompt own.md"))
        .exits(0);
    let start = "Said: An {{criteria}}\nCheck, which passes if the answer says or does this:\n\
        Is right\n\nReply with one JSON object";
    let read = last_read(&server);
    assert!(read.starts_with(start), "{read}");

    sandbox
        .write("own.toml", "numbers = 'Round freely.'\nkinds.meets = 'So?'")
        .write(
            "labels.csv",
            "question,criteria,answer,label\nQ,Is 5,5,correct\n",
        )
        .run("calibrate labels.csv --judge vllm/judge0 --judge-prompt own.toml")
        .exits(0);
    let read = last_read(&server);
    for words in ["You grade one answer", "Round freely.", "So?\nIs 5"] {
        assert!(read.contains(words), "{read}");
    }
}

#[test]
fn a_prompt_that_no_judge_could_vote_from_is_refused() {
    let server = serving(|_| submit("An answer"));
    let sandbox = Sandbox::with(&server);
    sandbox.questions(["Q"]);
    for (name, text, cause) in [
        ("a.txt", " \n", "is empty"),
        ("a.txt", "Is {{answer}} right?", "Add {{criteria}}"),
        (
            "a.txt",
            "{{anwser}} {{criteria}}",
            "{{anwser}} is not a placeholder",
        ),
        ("a.txt", "Grade {answer}", "Write {{answer}}"),
        ("a.toml", "sytem = 'x'", "no part called `sytem`"),
        ("a.toml", "system = 3", "must be text"),
        ("a.toml", "system = '{{answer}}'", "Move it to `request`"),
    ] {
        sandbox
            .write(name, text)
            .run(&format!("{RUN} --judge-prompt {name}"))
            .exits(2)
            .says(cause);
    }
    assert_eq!(server.count(), 0);
}

#[test]
fn judges_see_the_steps_only_when_asked_to() {
    let server = serving(|request| match request.turn() {
        1 => calculate(&format!("6*7{}", "+0".repeat(1000))),
        _ => submit("An answer"),
    });
    let sandbox = Sandbox::with(&server);
    sandbox.questions(["Q"]).run(RUN).exits(0);
    let plain = last_read(&server);
    assert!(!plain.contains("6*7"));

    sandbox.run("grade run --judge-trajectory").exits(0);
    let read = last_read(&server);
    assert!(
        read.contains("Called calculator: {\"expression\":\"6*7+0"),
        "{read}"
    );
    assert!(read.contains("…\nResult: 42"), "{read}");
    assert!(!read.contains(&"+0".repeat(750)) && !read.contains("vllm/a"));
    sandbox.run("grade run").exits(0);
    assert_eq!(last_read(&server), read);
    sandbox.run("grade run --no-judge-trajectory").exits(0);
    assert_eq!(last_read(&server), plain);

    sandbox
        .write("own.txt", "First {{answer}} {{criteria}} {{trajectory}}")
        .run("grade run --judge-prompt own.txt")
        .exits(0);
    let read = last_read(&server);
    assert!(
        read.starts_with("First") && read.matches("6*7").count() == 1,
        "{read}"
    );
}
