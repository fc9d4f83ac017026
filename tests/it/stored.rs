//! Runs that a released Tickmark stored. `tests/fixtures` has one in each format.

use crate::resume::{RUN, research};
use crate::support::chat::*;
use crate::support::*;

/// The one document of the stored run's corpus.
const STORED_FILING: &str = "<html><body><p>(In millions)</p><table><tr><td></td><td>2024</td><td>2023</td></tr>\
<tr><td>Net sales</td><td>$48,213</td><td>$45,107</td></tr></table></body></html>";

/// Copies the stored run of format 1 to `run`, with its corpus beside it.
pub fn copy_format_1(sandbox: &Sandbox) {
    let fixture = project("tests/fixtures/format-1");
    for file in sandbox.files(fixture.to_str().unwrap()) {
        let name = file.strip_prefix(&fixture).unwrap().display();
        sandbox.write(&format!("run/{name}"), std::fs::read(&file).unwrap());
    }
    sandbox.write("corpus/acme.htm", STORED_FILING);
}

/// A model that goes on from the stored first turn: it retrieves `report`, and submits that.
pub fn going_on_from_format_1(report: &'static str) -> Server {
    serving(move |request| match request.turn() {
        _ if !request.has_tools() => say(report),
        2 => call(&[(
            "retrieve_information",
            json!({"prompt": "Net sales? {{a}}"}),
        )]),
        _ => submit(request.said("tool")[1]),
    })
}

/// Leaves the first episode as a kill after its first turn would have.
fn interrupt_first_episode(sandbox: &Sandbox) {
    let journal = "run/episodes/1-vllm-scripted/1-q001.t1.jsonl";
    let first_turn: String = sandbox
        .read(journal)
        .split_inclusive('\n')
        .take(5)
        .collect();
    let votes = "run/gradings/001-grading-1/votes.jsonl";
    let other_votes: String = sandbox
        .read(votes)
        .split_inclusive('\n')
        .filter(|vote| vote.contains("q002"))
        .collect();
    sandbox.write(journal, first_turn).write(votes, other_votes);
}

#[test]
fn a_run_in_each_released_format_opens_whole() {
    for version in project("tests/fixtures").read_dir().unwrap() {
        let sandbox = Sandbox::new();
        let run = version.unwrap().path().display().to_string();
        let model = sandbox.model(&run);
        assert_eq!(
            (
                each(&model["episodes"], "partial_credit"),
                &model["tokens"]["input"]
            ),
            (json!([1.0, 1.0]), &json!(1000))
        );
        sandbox
            .run(&format!("show {run} q002"))
            .exits(0)
            .says("overruled by")
            .says("corpus://acme.htm");
        let newer = std::fs::read_to_string(format!("{run}/run.json"))
            .unwrap()
            .replacen("\"format\": ", "\"format\": 99", 1);
        sandbox
            .write("newer/run.json", newer)
            .run("report newer")
            .exits(2)
            .says("Upgrade Tickmark");
    }
}

#[test]
fn a_run_of_format_1_replays_and_audits_as_it_was_recorded() {
    let sandbox = Sandbox::new();
    copy_format_1(&sandbox);
    sandbox
        .run("replay run")
        .exits(0)
        .says("Replayed 2 episodes: all are the same");
    sandbox.run("replay run --rerun-tools").exits(0);
    insta::assert_snapshot!("audit", sandbox.run("audit run --json").exits(0).out);
}

#[test]
fn a_run_worded_as_an_earlier_release_resumes_and_replays_in_its_own_words() {
    let server = serving(researcher);
    let sandbox = research(&server, 2);
    sandbox
        .write("prompt.md", "An earlier prompt")
        .write("tools.json", r#"{"calculator": "An earlier description"}"#)
        .run(&format!("{RUN} --system-prompt prompt.md --tool-descriptions tools.json --no-grade --out run").replace(JURY, ""))
        .exits(0);
    sandbox.edit_json("run/run.json", |manifest| {
        manifest["settings"]["own_system_prompt"] = json!(false);
        manifest["settings"]["own_tool_descriptions"] = json!(false);
    });
    std::fs::remove_file(&sandbox.files("run/episodes")[0]).unwrap();

    let note = "Today's differ in the system prompt, the description of calculator.";
    sandbox.run("resume run").exits(0).says(note);
    let resumed = server.requests().pop().unwrap();
    assert_eq!(resumed.said("system"), ["An earlier prompt"]);
    assert!(
        resumed.body["tools"]
            .to_string()
            .contains("An earlier description")
    );
    sandbox
        .run("replay run")
        .exits(0)
        .says("all are the same")
        .says(note);
}

#[test]
fn results_without_evidence_are_audited_as_those_with_it() {
    let sandbox = Sandbox::new();
    sandbox.run("demo --out run").exits(0);
    let with_evidence = sandbox.run("audit run --json").exits(0).json();
    assert!(
        sandbox
            .events("run")
            .iter()
            .any(|event| event["evidence"][0]["kind"] == "rows")
    );
    sandbox.edit_events("run", |event| {
        event.as_object_mut().unwrap().remove("evidence");
    });
    assert_eq!(
        sandbox.run("audit run --json").exits(0).json(),
        with_evidence
    );
}

#[test]
fn a_run_of_format_1_resumes_from_its_last_event() {
    let server = going_on_from_format_1("Net sales were $48,213 million.");
    let sandbox = Sandbox::with(&server);
    copy_format_1(&sandbox);
    interrupt_first_episode(&sandbox);
    sandbox.run("resume run").exits(0);

    let requests = server.requests();
    assert_eq!(requests.len(), 3);
    assert!(requests[0].said("tool")[0].starts_with("Stored as {{a}}"));
    assert!(requests[1].question().contains("48,213"));
    assert_eq!(
        each(&sandbox.model("run")["episodes"], "partial_credit"),
        json!([1.0, 1.0])
    );
    sandbox.run("replay run").exits(0);
}
