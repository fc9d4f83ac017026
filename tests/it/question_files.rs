//! Documents that come with a question.

use crate::support::chat::*;
use crate::support::*;
use crate::tools::marks;

const RUN: &str = "run set/q.csv --model vllm/a --no-grade --trials 1";

/// Reads all that is stored, and answers from it.
fn reader(request: &Request) -> Response {
    match request.turn() {
        1 => call(&[
            (
                "retrieve_information",
                json!({"prompt": "", "query": "sales"}),
            ),
            (
                "parse_html_page",
                json!({"url": "file:///memo.txt", "key": "again"}),
            ),
        ]),
        _ if request.said("tool")[0].contains("48,213") => submit("Sales were $48,213 million."),
        _ => submit("Unknown"),
    }
}

fn write_set(sandbox: &Sandbox) {
    sandbox
        .write(
            "set/q.csv",
            "question,files\nWhat were sales?,docs\\acme.htm; memo.txt\n",
        )
        .write("set/docs/acme.htm", FILING)
        .write("set/memo.txt", "The plan was for sales of $50,100 million.");
}

#[test]
fn a_run_resumes_replays_and_audits_with_the_originals_gone() {
    let server = serving(reader);
    let sandbox = Sandbox::with(&server);
    write_set(&sandbox);
    sandbox.run(&format!("{RUN} --out run")).exits(0);
    let last = server.requests().pop().unwrap();
    assert!(
        last.question()
            .starts_with("What were sales?\n\nThese files")
    );
    assert!(last.question().contains("{{acme.htm}}") && last.question().contains("{{memo.txt}}"));
    assert!(last.said("tool")[1].starts_with("Stored as {{again}}"));

    std::fs::remove_dir_all(sandbox.path("set")).unwrap();
    std::fs::remove_file(&sandbox.files("run/episodes")[0]).unwrap();
    sandbox.run("resume run").exits(0);
    assert_eq!(server.requests().pop().unwrap().messages(), last.messages());
    sandbox.run("replay run --out again").exits(0);
    std::fs::remove_dir_all(sandbox.path("run")).unwrap();
    assert_eq!(marks(&sandbox, "again"), ["sourced"]);
    sandbox.run("audit again --json").says("file:///acme.htm");
}

#[test]
fn every_format_names_files_and_each_question_has_only_its_own() {
    let sandbox = Sandbox::with(&serving(reader));
    write_set(&sandbox);
    sandbox.write("set/docs/memo.txt", "Another memo.");
    for (name, set) in [
        (
            "q.csv",
            "question,Files,check\nWhy?,memo.txt,A\n,docs/memo.txt,B\nWhy?,docs/acme.htm,C\nHow?,,D",
        ),
        (
            "q.json",
            r#"[{"question": "Why?", "files": ["memo.txt", "docs/memo.txt"]},
                {"question": "Why?", "files": "docs/acme.htm"}, {"question": "How?", "files": []}]"#,
        ),
        (
            "q.toml",
            "[[question]]\nquestion = 'Why?'\nfiles = ['memo.txt', 'docs/memo.txt']\n\
             [[question]]\nquestion = 'Why?'\nfiles = 'docs/acme.htm'\n[[question]]\nquestion = 'How?'",
        ),
    ] {
        let plan = sandbox
            .write(&format!("set/{name}"), set)
            .run(&format!("{} --dry-run --json", RUN.replace("q.csv", name)));
        assert_eq!(
            plan.json()["question_files"],
            json!({"q001": ["memo.txt", "2-memo.txt"], "q002": ["acme.htm"]}),
            "{name}"
        );
    }
}

#[test]
fn the_fingerprint_covers_what_the_files_hold_and_not_where_they_are() {
    let server = serving(reader);
    let fingerprint = |memo: &str| {
        let sandbox = Sandbox::with(&server);
        write_set(&sandbox);
        let run = format!("{RUN} --as-of 2025-01-01 --out run");
        sandbox.write("set/memo.txt", memo).run(&run).exits(0);
        serde_json::from_str::<Value>(&sandbox.read("run/run.json")).unwrap()["fingerprint"].take()
    };
    assert_eq!(fingerprint("Up 5%."), fingerprint("Up 5%."));
    assert_ne!(fingerprint("Up 5%."), fingerprint("Up 6%."));
}

#[test]
fn a_file_that_cannot_be_given_stops_the_run_before_it_spends() {
    let server = serving(reader);
    let key = "sk-test-0123456789abcdefghij";
    let sandbox = Sandbox::with(&server).env("OPENAI_API_KEY", key);
    write_set(&sandbox);
    sandbox
        .run(&format!("{RUN} --tools calculator"))
        .exits(2)
        .says("Add it to --tools");
    sandbox
        .write(
            "tickmark.toml",
            "[variants.bare]\nmodel = \"vllm/a\"\ntools = [\"calculator\"]",
        )
        .run(&format!("{RUN} --variant bare"))
        .exits(2)
        .says("the tools of the variant bare");
    sandbox.write("set/empty.txt", "").write("set/key.txt", key);
    for (name, cause) in [
        ("gone.pdf", "gone.pdf: no such file"),
        ("empty.txt", "has no text"),
        ("key.txt", "one of your keys"),
    ] {
        sandbox.write("set/q.csv", format!("question,files\nWhy?,{name}\n"));
        sandbox.run("questions set/q.csv").exits(0);
        for options in ["--dry-run", "--out run"] {
            sandbox
                .run(&format!("{RUN} {options}"))
                .exits(2)
                .says("\"q001\"")
                .says(cause);
        }
    }
    assert!(server.count() == 0 && !sandbox.path("run").exists());
}

#[test]
fn a_files_column_of_notes_is_not_used() {
    let server = serving(|_| submit("Done"));
    Sandbox::with(&server)
        .write("set/q.csv", "question,files\nWhy?,\"10-K, 10-Q\"\nHow?,3\n")
        .run(RUN)
        .exits(0)
        .says("these columns are not used: files");
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.question().len() == 4)
    );
}

#[test]
#[ignore = "needs Python"]
fn an_outside_agent_is_told_of_the_files_and_reads_them_over_mcp() {
    let sandbox = Sandbox::new();
    write_set(&sandbox);
    let agent = r#"
import json, os, re, sys, urllib.request
headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
def send(method, params, **more):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more})
    reply = urllib.request.urlopen(urllib.request.Request(os.environ["TICKMARK_MCP_URL"], body.encode(), headers))
    if session := reply.headers["Mcp-Session-Id"]:
        headers["Mcp-Session-Id"] = session
    return reply.read().decode()
send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}, id=1)
send("notifications/initialized", {})
key = re.search(r"\{\{.*?\}\}", sys.stdin.read())[0]
text = send("tools/call", {"name": "retrieve_information", "arguments": {"prompt": key, "verbatim": True}}, id=2)
print("Net sales were $%s million." % re.search(r"Net sales\|\$?([0-9,]+)", text)[1])
"#;
    let command = format!("--agent 'mine={} agent.py' --out run", python());
    sandbox
        .write("agent.py", agent)
        .run(&RUN.replace("--model vllm/a", &command))
        .exits(0);
    assert_eq!(marks(&sandbox, "run"), ["sourced"]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_gets_the_files_from_the_submitter() {
    let nats = nats::Nats::start(&[]);
    let server = serving(reader);
    let elsewhere = Sandbox::with(&server);
    let _worker = elsewhere.spawn(&format!("worker {}", nats.flag()));
    let sandbox = Sandbox::new();
    write_set(&sandbox);
    sandbox
        .run(&format!("{RUN} {} --out run", nats.flag()))
        .exits(0);
    assert_eq!(marks(&sandbox, "run"), ["sourced"]);
    sandbox.run("replay run").exits(0);
}
