//! `tickmark generate`, from its flags to a graded set.

use std::io::Write;

use crate::data::sec;
use crate::support::*;

const NUMBER: &str = "0000000042-25-000007";

/// Two years of a company's income, in one 10-K.
fn facts() -> String {
    let years = |earlier: f64, later: f64| {
        let fact = |year: i32, millions: f64| json!({"start": format!("{year}-01-01"), "end": format!("{year}-12-31"), "val": millions * 1e6, "accn": NUMBER, "form": "10-K", "filed": "2025-02-14"});
        json!({"label": null, "units": {"USD": [fact(2023, earlier), fact(2024, later)]}})
    };
    let tags =
        json!({"Revenues": years(800.0, 1000.0), "OperatingIncomeLoss": years(120.0, 210.0)});
    json!({"cik": "0000000042", "entityName": "Acme Inc.", "facts": {"us-gaap": tags}}).to_string()
}

fn acme() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("acme.json", facts());
    sandbox
}

/// The numeric judge's scores for an answer to each question, by the answering model's name.
fn grade(sandbox: &Sandbox, set: &str, answers: &[Value]) -> Value {
    let lines: String = answers.iter().map(|row| format!("{row}\n")).collect();
    sandbox
        .write("answers.jsonl", lines)
        .run(&format!(
            "grade --questions {set} --answers answers.jsonl --judge builtin/numeric --out graded"
        ))
        .exits(0);
    let report = sandbox.run("report graded --json").json();
    let models = report["models"].as_array().unwrap().iter();
    let score = |it: &Value| {
        (
            it["model"].as_str().unwrap().to_owned(),
            it["partial_credit"]["mean"].clone(),
        )
    };
    Value::Object(models.map(score).collect())
}

#[test]
fn a_generated_set_is_graded_without_a_jury() {
    let sandbox = acme();
    let problems = sandbox
        .run("generate --facts acme.json --kind incremental_margin --count 1 --as-of 2025-06-30 --out set.csv --json")
        .exits(0)
        .json();
    let problem = &problems[0];
    assert_close(&problem["value"], 45.0);
    assert_eq!(
        each(&problem["facts"], "value"),
        json!([210e6, 120e6, 1000e6, 800e6])
    );
    assert_eq!(
        sandbox.run("questions set.csv --json").json()[0]["as_of"],
        "2025-06-30"
    );

    let answer =
        |model: &str, text: &str| json!({"id": problem["id"], "model": model, "answer": text});
    let reference = problem["answer"].as_str().unwrap();
    let answers = [
        answer("reference", reference),
        answer("bare", "It was 45.0%."),
        answer("wrong", &reference.replace("45.00%", "47.25%")),
    ];
    assert_eq!(
        grade(&sandbox, "set.csv", &answers),
        json!({"reference": 1.0, "bare": 0.5, "wrong": 0.0})
    );
}

#[test]
fn the_seed_alone_decides_the_set_however_the_facts_were_saved() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(format!("\u{feff}{}\r\n", facts()).as_bytes())
        .unwrap();
    let sandbox = acme();
    sandbox.write("acme.gz", gzip.finish().unwrap());
    let set = |options: &str| {
        sandbox
            .run(&format!(
                "generate {options} --count 4 --as-of 2025-06-30 --out set.toml"
            ))
            .exits(0);
        sandbox.read("set.toml")
    };
    let first = set("--facts acme.json --seed 1");
    assert_eq!(first, set("--facts acme.gz --facts acme.json --seed 1"));
    assert_ne!(first, set("--facts acme.json --seed 2"));
}

#[test]
fn bad_input_is_refused_with_its_fix_and_nothing_is_written() {
    let sandbox = acme();
    sandbox
        .write("cut.json", &facts()[..200])
        .write("mine.csv", "question\nWhy?\n");
    let cases = [
        (
            "--facts cut.json --out set.toml",
            "cut.json: cannot be read as company facts",
        ),
        (
            "--facts acme.json --count 500 --out set.toml",
            "or pass --count",
        ),
        (
            "--facts acme.json --as-of 2025-02-13 --out set.toml",
            "support no such question",
        ),
        (
            "--facts acme.json --filed-after 2025-02-14 --out set.toml",
            "support no such question",
        ),
        (
            "--facts acme.json --as-of 2025-01-01 --filed-after 2025-06-30 --out set.toml",
            "earlier than --as-of",
        ),
        ("--facts acme.json --kind dupond --out set.toml", "dupont"),
        (
            "--facts acme.json --out set.xlsx",
            "End its name with .toml",
        ),
        (
            "--facts acme.json --count 1 --out mine.csv",
            "is not a generated set",
        ),
        ("--company ACME --out set.toml", "set SEC_USER_AGENT"),
    ];
    for (options, message) in cases {
        sandbox
            .run(&format!("generate {options}"))
            .exits(2)
            .says(message);
    }
    assert!(!sandbox.path("set.toml").exists());
    assert_eq!(sandbox.read("mine.csv"), "question\nWhy?\n");
}

fn acme_at_the_sec(listed: &'static str) -> (Sandbox, Server) {
    sec(move |request| match request.path.as_str() {
        "/files/company_tickers.json" => Response::json(
            200,
            json!({"0": {"cik_str": 42, "ticker": "ACME", "title": "Acme Inc."}}),
        ),
        "/api/xbrl/companyfacts/CIK0000000042.json" => Response::ok(facts()),
        "/submissions/CIK0000000042.json" => {
            let recent = json!({"accessionNumber": ["0000000042-25-000009", listed], "form": ["8-K", "10-K"], "filingDate": ["2025-03-01", "2025-02-14"], "primaryDocument": ["news.htm", "annual.htm"]});
            Response::json(
                200,
                json!({"name": "Acme Inc.", "tickers": ["ACME"], "filings": {"recent": recent}}),
            )
        }
        path if path.ends_with("/annual.htm") => Response::ok("<p>Revenue was $1,000 million.</p>"),
        _ => Response::status(404, "<Error><Code>NoSuchKey</Code></Error>"),
    })
}

#[test]
fn facts_are_fetched_by_ticker_and_the_filings_needed_go_into_a_corpus() {
    let command =
        "generate --company acme --count 5 --as-of 2025-06-30 --out set.toml --corpus filings";
    let (sandbox, _server) = acme_at_the_sec(NUMBER);
    sandbox.run(command).exits(0).says("Wrote 5 questions");
    sandbox.run(command).exits(0).says("already there");
    let corpus = sandbox.run("corpus list filings --json").json();
    assert_eq!(each(&corpus["documents"], "filed"), json!(["2025-02-14"]));
    sandbox
        .run("generate --company 43 --json")
        .exits(2)
        .says("no company facts for the CIK 43");

    let (sandbox, _server) = acme_at_the_sec("0000000042-25-000001");
    sandbox
        .run(command)
        .exits(1)
        .says(&format!("the corpus lacks the filing {NUMBER}"));
    assert!(sandbox.path("set.toml").exists());
}

/// `answer` with its last figure times `factor`.
fn with_result_off(answer: &str, factor: f64) -> String {
    let number = regex::Regex::new(r"[0-9][0-9,]*(\.[0-9]+)?").unwrap();
    let last = number.find_iter(answer).last().unwrap();
    let value: f64 = last.as_str().replace(',', "").parse().unwrap();
    format!(
        "{}{:.4}{}",
        &answer[..last.start()],
        value * factor,
        &answer[last.end()..]
    )
}

#[test]
#[ignore = "needs ../shared and Python"]
fn a_thousand_questions_from_real_facts_are_recomputed_and_graded() {
    let as_of = "2025-12-31";
    let sandbox = Sandbox::new();
    let files = sandbox.files(&shared("data/companyfacts"));
    let files: Vec<&str> = files.iter().map(|path| path.to_str().unwrap()).collect();
    let facts = shlex::try_join(files.iter().copied()).unwrap();
    let output = sandbox
        .run(&format!(
            "generate --facts {facts} --count 1000 --seed 1 --as-of {as_of} --out set.toml --json"
        ))
        .exits(0);
    sandbox
        .write("problems.json", &output.out)
        .python("xbrl_oracle.py", &[&[as_of], &files[..]].concat())
        .says("1000 distinct questions of 32 kinds match");

    let mut labels = String::new();
    let questions = sandbox.run("questions set.toml --json").json();
    for question in questions.as_array().unwrap() {
        let answer = question["answer"].as_str().unwrap();
        for check in question["checks"].as_array().unwrap() {
            let mut answers = vec![(answer.to_owned(), true)];
            if check["dealbreaker"] == true {
                answers.extend([0.95, 1.05].map(|factor| (with_result_off(answer, factor), false)));
            }
            for (answer, label) in answers {
                let row = json!({"question": question["question"], "answer": answer, "criteria": check["criteria"], "tolerance": check["tolerance"], "label": label});
                labels += &format!("{row}\n");
            }
        }
    }
    let scores = sandbox
        .write("labels.jsonl", &labels)
        .run("calibrate labels.jsonl --judge builtin/numeric --json")
        .exits(0)
        .json();
    let counts =
        ["decided", "false_passes", "false_fails"].map(|field| &scores["judges"][0][field]);
    assert_eq!(json!(counts), json!([labels.lines().count(), 0, 0]));
}
