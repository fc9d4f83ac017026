//! Named lines, parts of documents and searches of a corpus, as an agent meets them.

use crate::resume::{RUN, research};
use crate::support::chat::*;
use crate::support::*;

fn store_acme() -> (&'static str, Value) {
    (
        "parse_html_page",
        json!({"url": "corpus://acme.htm", "key": "a"}),
    )
}

#[test]
fn the_audit_follows_named_lines_to_their_sources() {
    let lines = "new = 48213; old = 45107; rise = new - old; growth = rise / old * 100\n\
                 guess = 51777; gap = guess - new";
    let server = serving(move |request| match request.turn() {
        1 => call(&[store_acme(), ("calculator", json!({"expression": lines}))]),
        _ => submit("Sales rose $3,106 million, or 6.89%, and missed by $3,564 million."),
    });
    let sandbox = research(&server, 1);
    sandbox.run(&format!("{RUN} --out run")).exits(0);
    assert_eq!(
        marks(&sandbox, "run"),
        ["calculated", "calculated", "unsupported"]
    );
}

/// The audit's mark for each figure of a run's first answer.
pub fn marks(sandbox: &Sandbox, run: &str) -> Vec<String> {
    let audit = sandbox.run(&format!("audit {run} --json")).json();
    serde_json::from_value(each(&audit["episodes"][0]["figures"], "status")).unwrap()
}

#[test]
fn a_refusal_by_an_earlier_calculator_replays_as_it_was() {
    let server = serving(|request| match request.turn() {
        1 => calculate("x = 1/0"),
        _ => submit("Done"),
    });
    let sandbox = research(&server, 1);
    sandbox
        .write("tools.json", r#"{"calculator": "An earlier description"}"#)
        .run(&format!("{RUN} --tool-descriptions tools.json --out run"))
        .exits(0);
    // Without the last turn, whose request covers the refusal's words.
    let journal = sandbox.files("run/episodes").remove(0);
    let recorded = std::fs::read_to_string(&journal).unwrap();
    let first_turn: String = recorded.split_inclusive('\n').take(5).collect();
    assert!(first_turn.contains("division by zero"));
    std::fs::write(
        journal,
        first_turn.replace("division by zero", "not understood"),
    )
    .unwrap();
    sandbox.run("replay run").says("the same");
}
