//! What each command prints. After an intended change, run the tests with `INSTA_UPDATE=always` and review the diff.

use insta::assert_snapshot;
use regex::Regex;

use crate::support::chat::*;
use crate::support::*;

const MODEL_MS: f64 = 1200.0;
const TOOL_MS: f64 = 300.0;
const MOMENT: &str = "2025-07-01T12:00:00Z";

/// Each command line with its exit status and all that it printed.
fn session(sandbox: &Sandbox, lines: &[&str]) -> String {
    let mut text = String::new();
    for line in lines {
        let Output { code, out, err } = sandbox.run(line);
        text += &format!("$ tickmark {line}\n{out}{err}[exit {code}]\n\n");
    }
    // A slow machine prints more lines of progress before the last.
    let progress = Regex::new(r"(?m)(^[0-9/]+ episodes done, .*\n)+").unwrap();
    let text = progress.replace_all(&text, "$1");
    let today = chrono::Local::now().date_naive().to_string();
    text.replace(sandbox.path("").to_str().unwrap(), "")
        .replace(&today, "[today]")
}

/// For a command that measures its own work: no durations, no progress, and no column widths that follow from them.
fn without_timings(text: &str) -> String {
    let replacements = [
        (r"(?m)^.* episodes done, [1-9].*\n", ""),
        (r"[0-9][0-9.]* (ms|s|min)\b", "[time]"),
        (r" {2,}", "  "),
        (r"─{2,}", "──"),
        (r"-{3,}", "---"),
    ];
    let mut text = text.to_owned();
    for (pattern, replacement) in replacements {
        text = Regex::new(pattern)
            .unwrap()
            .replace_all(&text, replacement)
            .into_owned();
    }
    text
}

/// Gives a run's events fixed times, so that all which is derived from them can be compared to the letter.
fn fix_times(sandbox: &Sandbox, run: &str) {
    sandbox.edit_events(run, |event| {
        event["at"] = json!(MOMENT);
        if event["type"] == "reply" {
            event["ms"] = json!(MODEL_MS);
            event["wait_ms"] = json!(0.0);
        }
        if event["type"] == "tool_result" {
            event["ms"] = json!(TOOL_MS);
            event["wait_ms"] = json!(0.0);
            event["after_ms"] = json!(0.0);
        }
    });
    sandbox.edit_json(&format!("{run}/run.json"), |manifest| {
        manifest["created"] = json!(MOMENT)
    });
    std::fs::remove_dir_all(sandbox.path(&format!("{run}/derived"))).unwrap();
    sandbox.run(&format!("resume {run}")).exits(0);
}

fn demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("demo --out run").exits(0);
    fix_times(&sandbox, "run");
    sandbox
}

#[test]
fn the_demo_and_its_replay() {
    let printed = session(
        &Sandbox::new(),
        &["demo --out run", "replay run", "replay run --rerun-tools"],
    );
    assert_snapshot!("demo", without_timings(&printed));
}

#[test]
fn commands_on_the_demo() {
    let sandbox = demo();
    let commands: [(&str, &[&str]); 7] = [
        (
            "report",
            &[
                "report run",
                "report run --markdown --fail-under 50%",
                "report run --csv",
            ],
        ),
        ("report_json", &["report run --json"]),
        (
            "compare",
            &[
                "compare run",
                "compare run --json",
                "compare run --markdown --fail-if-worse",
            ],
        ),
        (
            "show",
            &[
                "show run retail-returns --trial 1",
                "show run services-mix --model recorded/analyst --trial 2 --json",
            ],
        ),
        ("audit", &["audit run"]),
        ("resume", &["resume run", "resume run --trials 2"]),
        (
            "overrule_and_grade",
            &[
                "overrule run state-aid --model recorded/analyst --trial 1 --check 1 --fail --reason No --by tests",
                "grade run --judge builtin/numeric --name numeric",
            ],
        ),
    ];
    for (name, lines) in commands {
        assert_snapshot!(name, session(&sandbox, lines));
    }
}

#[test]
fn exports_and_imports() {
    let sandbox = Sandbox::new();
    sandbox
        .run("run starter --only services-mix --model recorded/analyst --judge builtin/numeric --trials 1 --out run");
    sandbox.run("grade run --judge recorded/judge-1").exits(0);
    fix_times(&sandbox, "run");
    sandbox.write("answers.csv", "id,answer\ncapital-returns,No idea\n");
    let printed = session(
        &sandbox,
        &[
            "export run --format atif --out atif",
            "export run --format inspect --out inspect",
            "import atif --questions starter --out imported",
            "audit imported",
            "grade --questions starter --answers answers.csv --judge builtin/numeric --out answered",
        ],
    );
    assert_snapshot!("export_and_import", printed);
    for format in ["atif", "inspect"] {
        assert_snapshot!(
            format,
            std::fs::read_to_string(&sandbox.files(format)[0]).unwrap()
        );
    }
}

#[test]
fn question_sets_plans_and_calibration() {
    let sandbox = Sandbox::new();
    sandbox.write("labelled.csv", "question,gold answer,answer,label\nSales?,$5.2 million,$5.2 million,correct\nCosts?,$3.1 million,$9.4 million,incorrect\n");
    let printed = session(
        &sandbox,
        &[
            "questions starter",
            "questions financial-reasoning --count 4 --json",
            "questions nowhere",
            "questions starter --count 4",
            "run starter --model vllm/a --judge builtin/numeric --out run --dry-run",
            "run financial-reasoning --count 4 --model vllm/a --judge vllm/b --out run --dry-run",
            "run --questions Why? --model vllm/a --tools web_search,edgar_search,parse_html_page --out run --dry-run",
            "calibrate labelled.csv --judge builtin/numeric",
            "doctor",
        ],
    );
    assert_snapshot!("sets_and_plans", printed);
}

#[test]
fn tools_documents_and_corpora() {
    let corpus = project("questions/starter/corpus").display().to_string();
    let tool = |name: &str, arguments: Value| {
        format!("tool {name} '{arguments}' --corpus {corpus} --as-of 2025-06-30")
    };
    let prices = json!({"ticker": "HD", "start_date": "2020-01-01", "end_date": "2025-06-30", "asset_class": "equity"});
    let lines = [
        tool("calculator", json!({"expression": "8.5% * 1,250"})),
        tool(
            "edgar_search",
            json!({"search_query": "leases", "top_n_results": 2}),
        ),
        tool(
            "web_search",
            json!({"search_query": "Netflix free cash flow", "number_of_results": 1}),
        ),
        tool(
            "parse_html_page",
            json!({"url": "corpus://hd-10k-2024.htm", "key": "hd"}),
        ),
        tool(
            "retrieve_information",
            json!({"prompt": "{{hd}}", "query": "leases"}),
        ) + " --document hd=corpus://hd-10k-2024.htm",
        tool("price_history", prices),
        r#"tool web_search '{"search_query": "x"}'"#.to_owned(),
        format!("read {corpus}/aapl-10k-2024.htm"),
        format!("read {corpus}/aapl-10k-2024.htm --find buybacks --top 1 --json"),
        format!("corpus list {corpus}"),
        format!("corpus add own {corpus}/hd.csv {corpus}/sjm-10k-2024.htm"),
    ];
    let printed = session(&Sandbox::new(), &lines.each_ref().map(String::as_str));
    assert_snapshot!("tools_and_documents", printed.replace(&corpus, "corpus"));
}

#[test]
fn finben() {
    let server = serving(|request| match request.question().starts_with("Text") {
        true => say("Neutral."),
        false => say(r#"{"reason": "Momentum", "memory_ids": [], "decision": "buy"}"#),
    });
    let sandbox = Sandbox::with(&server);
    let prices: String = (1..=9)
        .map(|day| format!("2024-01-0{day},{}\n", 100 + day * 7 % 11))
        .collect();
    sandbox
        .write(
            "rows.csv",
            "id,query,answer\n1,Text 1,positive\n2,Text 2,neutral\n3,Text 3,neutral\n",
        )
        .write("replies.csv", "id,reply\n1,positive\n2,negative\n")
        .write("ACME.csv", format!("date,close\n{prices}"));
    let printed = session(
        &sandbox,
        &[
            "finben list",
            "finben run fpb --data rows.csv --model vllm/a --out rows",
            "finben report rows --scoring reference --json",
            "finben score fpb --data rows.csv --replies replies.csv",
            "finben trade --prices ACME.csv --policy always-short",
            "finben trade --prices ACME.csv --warm-up 3 --model vllm/a --out trades",
            "resume rows",
            "report rows",
            "compare rows trades",
            "replay trades",
        ],
    );
    assert_snapshot!("finben", without_timings(&printed));
}

#[test]
fn help() {
    let commands = "demo run resume grade overrule report compare trend show view replay audit calibrate questions read tool \
                    export import finben corpus mcp serve worker doctor completions";
    let mut lines = vec!["-h".to_owned()];
    lines.extend(commands.split(' ').map(|command| format!("{command} -h")));
    lines.extend(
        [
            "finben run -h",
            "finben score -h",
            "finben trade -h",
            "corpus add -h",
        ]
        .map(str::to_owned),
    );
    let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
    assert_snapshot!("help", session(&Sandbox::new(), &lines));
}
