//! Blind review: sheets, the correction, calibration, and the page that writes.

use std::io::{Read, Write};

use crate::support::chat::*;
use crate::support::*;

const QUESTIONS: usize = 12;

/// Two models on questions of two checks. The jury passes every check of an even question, and
/// fails every check of an odd one. It is split on the first three. `vllm/hasty`'s answers say
/// "wrong" where the question's number divides by 4, and `vllm/careful`'s never do.
fn judged_run() -> (Sandbox, Server) {
    let server = serving(|request| {
        let number = regex::Regex::new(r"Question (\d+)").unwrap();
        let number: usize = number.captures(request.question()).unwrap()[1]
            .parse()
            .unwrap();
        let is_wrong = request.body.to_string().contains("hasty") && number.is_multiple_of(4);
        let quality = if is_wrong { "wrong" } else { "sound" };
        submit(&format!(
            "=A {quality} answer, “café”\n\n| Year | Sales |\n|---|---|\n| 2024 | **$5** |\n\n\
             <img src=x onerror=\"window.hacked=1\">"
        ))
    });
    let question = |number: usize| {
        let votes = ["PPF", "FFP", "PPF"].get(number);
        let votes = votes.unwrap_or(&["PPP", "FFF"][number % 2]);
        json!({
            "id": format!("q{number}"),
            "question": format!("Question {number} [{votes}]"),
            "checks": [{"criteria": "Gives sales", "dealbreaker": number == 2}, {"criteria": "Names the year"}],
        })
    };
    let sandbox = Sandbox::with(&server);
    sandbox
        .write(
            "set.json",
            Value::from_iter((0..QUESTIONS).map(question)).to_string(),
        )
        .run(&format!(
            "run set.json --model vllm/careful --model vllm/hasty {JURY} --trials 1 --out run"
        ))
        .exits(0);
    (sandbox, server)
}

/// A CSV sheet's rows, with the header first.
fn rows(sandbox: &Sandbox, name: &str) -> Vec<Vec<String>> {
    let text = sandbox.read(name);
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

fn save(sandbox: &Sandbox, name: &str, rows: &[Vec<String>], delimiter: u8) {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(delimiter)
        .from_path(sandbox.path(name))
        .unwrap();
    for row in rows {
        writer.write_record(row).unwrap();
    }
}

/// Draws a sample and labels it in `sheet.csv`: a check passes on a sound answer.
fn filled_sheet(sandbox: &Sandbox, size: usize) -> Vec<Vec<String>> {
    sandbox
        .run(&format!("review run --sample {size} --sheet blank.csv"))
        .exits(0);
    let mut rows = rows(sandbox, "blank.csv");
    for row in &mut rows[1..] {
        row[4] = if row[2].contains("sound") {
            "Pass "
        } else {
            "FAIL"
        }
        .into();
    }
    save(sandbox, "sheet.csv", &rows, b',');
    rows
}

fn labelled_run(size: usize) -> (Sandbox, Server) {
    let (sandbox, server) = judged_run();
    filled_sheet(&sandbox, size);
    sandbox.run("review run --from sheet.csv --by Ana").exits(0);
    (sandbox, server)
}

fn corrected(sandbox: &Sandbox) -> Value {
    each(
        &sandbox.run("report run --json").json()["models"],
        "corrected",
    )
}

#[test]
fn a_sheet_is_blind_and_its_sample_follows_the_seed() {
    let (sandbox, _server) = judged_run();
    let sheet = |options: &str| {
        sandbox
            .run(&format!("review run {options} --sheet a.csv"))
            .exits(0);
        rows(&sandbox, "a.csv")
    };
    sandbox
        .run("review run --sheet a.csv")
        .exits(2)
        .says("Add --sample N");
    let first = sheet("--sample 5");
    assert_eq!(
        first[0],
        ["item", "question", "answer", "check", "verdict", "comment"]
    );
    assert_eq!(first.len(), 1 + 2 * 5 * 2);
    assert!(first[1][2].starts_with("'=A") && first[1][3] == "Gives sales");
    for telling in ["vllm", "careful", "hasty", "judge", "It does"] {
        assert!(!sandbox.read("a.csv").contains(telling), "{telling}");
    }
    assert_eq!(sheet(""), first);
    assert_ne!(sheet("--sample 5 --seed 1"), first);
    assert_eq!(sheet("--sample 7")[..first.len()], first);
    assert_eq!(sheet("--sample 99").len(), 1 + 2 * QUESTIONS * 2);
    filled_sheet(&sandbox, 2);
    for (file, cause) in [("sheet.csv", "someone's work"), ("a.pdf", ".xlsx or .csv")] {
        sandbox
            .run(&format!("review run --sheet {file}"))
            .exits(2)
            .says(cause);
    }
}

#[test]
fn a_sheet_is_read_however_it_was_sorted_or_saved() {
    let (sandbox, _server) = judged_run();
    let mut rows = filled_sheet(&sandbox, QUESTIONS);
    let read = |file: &str| {
        sandbox
            .run(&format!("review run --from {file} --by ana"))
            .exits(0)
    };
    read("sheet.csv").says("Read 48 verdicts by ana: 48 new");

    // The header is sorted to the foot, and the columns are in another order.
    rows.sort_by_key(|row| row[4].clone());
    for row in &mut rows {
        row.reverse();
    }
    save(&sandbox, "sorted.csv", &rows, b';');
    let windows = sandbox.read("sorted.csv").replace('\n', "\r\n");
    sandbox.write("legacy.csv", encoding_rs::WINDOWS_1252.encode(&windows).0);
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook
        .add_worksheet()
        .write_row_matrix(2, 1, &rows)
        .unwrap();
    workbook.save(sandbox.path("saved.xlsx")).unwrap();
    for file in ["sorted.csv", "legacy.csv", "saved.xlsx"] {
        read(file).says("Read 48 verdicts by ana: 0 new");
    }
    sandbox.run("review run --sheet blank.xlsx").exits(0);
    read("blank.xlsx").says("0 new or changed. 48 rows left");
}

#[test]
fn a_bad_row_is_named_and_nothing_is_saved() {
    let (sandbox, _server) = judged_run();
    let rows = filled_sheet(&sandbox, 2);
    let other_verdict = if rows[1][4] == "FAIL" { "pass" } else { "fail" };
    for (item, verdict, cause) in [
        (rows[1][0].as_str(), "x", "is not a verdict"),
        (
            rows[1][0].as_str(),
            other_verdict,
            "row 2 gives this item the other verdict",
        ),
        ("r0-0", "pass", "no item \"r0-0\""),
    ] {
        let extra = [item, "", "", "", verdict, ""].map(String::from).to_vec();
        save(&sandbox, "bad.csv", &[&rows[..], &[extra]].concat(), b',');
        sandbox
            .run("review run --from bad.csv --by Ana")
            .exits(2)
            .says("row 10")
            .says(cause);
    }
    sandbox.run("review run --from sheet.csv --by ' '").exits(2);
    sandbox.run("calibrate run").exits(2).says("has no labels");
}

#[test]
fn only_episodes_with_every_label_are_counted() {
    let (sandbox, _server) = judged_run();
    let mut rows = filled_sheet(&sandbox, 6);
    // Three questions of two models, and one check more.
    for row in &mut rows[1 + 3 * 4 + 1..] {
        row[4].clear();
    }
    save(&sandbox, "half.csv", &rows, b',');
    sandbox
        .run("review run --from half.csv --by Ana")
        .exits(0)
        .says("11 rows left");
    assert_eq!(each(&corrected(&sandbox), "episodes"), json!([3, 3]));
    sandbox
        .run("review run --from sheet.csv --by Ana")
        .says("11 new");
    assert_eq!(each(&corrected(&sandbox), "episodes"), json!([6, 6]));
}

#[test]
fn labels_correct_reports_and_comparisons_and_change_no_score() {
    let (sandbox, _server) = labelled_run(QUESTIONS);
    let hasty = sandbox.run("report run --json").json()["models"][1].take();
    assert_close(&hasty["partial_credit"]["mean"], 0.5);
    assert_close(&hasty["corrected"]["mean"], 0.75);
    assert_close(
        &hasty["corrected"]["ci95"][0],
        0.75 - 1.959_963_984_540_054 / 8.0,
    );
    sandbox
        .run("report run")
        .says("corrected for the jury's error")
        .says("50.5–99.5%");
    let pair = sandbox.run("compare run --json").json()["pairs"][0].take();
    assert_close(&pair["difference"], 0.0);
    assert_close(&pair["corrected"]["mean"], 0.25);
    sandbox
        .run("compare run")
        .says("is +25.0 points (95%: +0.5 to +49.5)");
    sandbox
        .run("compare run --baseline vllm/careful")
        .says("is -25.0 points");
}

#[test]
fn overrules_stay_out_of_the_correction() {
    let (sandbox, _server) = labelled_run(7);
    let before = corrected(&sandbox);
    assert_eq!(each(&before, "episodes"), json!([7, 7]));
    for number in 0..QUESTIONS / 2 {
        let ruling = "--model vllm/hasty --check 1 --fail --reason No";
        sandbox
            .run(&format!("overrule run q{number} {ruling}"))
            .exits(0);
    }
    assert_eq!(corrected(&sandbox), before);
}

#[test]
fn labels_outlast_a_new_jury_but_a_sample_does_not_outlast_new_episodes() {
    let (sandbox, _server) = labelled_run(QUESTIONS);
    let before = corrected(&sandbox);
    sandbox.run("grade run --judge vllm/judge2").exits(0);
    assert_eq!(corrected(&sandbox), before);
    sandbox.run("extend run --trials 2").exits(0);
    assert_eq!(corrected(&sandbox), json!([null, null]));
    sandbox
        .run("report run")
        .says("changed since its sample was drawn");
    sandbox
        .run("review run --sample 24 --sheet more.csv")
        .exits(0);
    assert_eq!(each(&corrected(&sandbox), "episodes"), json!([12, 12]));
}

#[test]
fn calibrate_holds_a_runs_votes_against_its_reviewers() {
    let (sandbox, _server) = labelled_run(QUESTIONS);
    let alone = sandbox.run("calibrate run --json").exits(0).json();
    assert_eq!(each(&alone["judges"], "false_fails"), json!([24, 24, 26]));
    assert_eq!(alone["jury"]["items"], 48);
    assert_eq!(alone["jury"]["false_passes"], 6);
    assert_eq!(alone["reviewers"], json!([]));
    let fresh = sandbox
        .run("calibrate run --judge vllm/judge0 --json")
        .json();
    assert_eq!(fresh["judges"][0], alone["judges"][0]);

    let mut rows = rows(&sandbox, "sheet.csv");
    for row in &mut rows[1..] {
        row[4] = "pass".into();
    }
    save(&sandbox, "ben.csv", &rows, b',');
    sandbox.run("review run --from ben.csv --by Ben").exits(0);
    let both = sandbox.run("calibrate run --json").json();
    assert_close(&both["reviewers"][0]["agreement"], 42.0 / 48.0);
    assert_eq!(both["jury"]["items"], 42);
    assert_close(&corrected(&sandbox)[1]["mean"], 0.875);
    sandbox
        .run("calibrate run")
        .says("Ana and Ben")
        .says("q1 · vllm/careful · trial 1");
}

/// The status and the body of the answer to a request with these headers.
fn send(address: &str, route: &str, headers: &str, body: &Value) -> (u16, String) {
    let body = body.to_string();
    let mut stream = std::net::TcpStream::connect(address).unwrap();
    let request = format!(
        "{route} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n{headers}\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.to_owned())
}

#[test]
fn only_the_reviews_own_page_can_write_and_the_sample_shows_no_votes() {
    let (sandbox, _server) = judged_run();
    let mut review = sandbox.spawn("review run --sample 99 --port 0");
    let url = review.first_line();
    let (address, token) = url["http://".len()..].split_once("/?token=").unwrap();
    let token = format!("Authorization: Bearer {token}\r\n");
    let origin = format!("Origin: http://{address}\r\n");
    let queues = |headers| send(address, "GET /api/queues?by=Ana", headers, &json!({}));
    assert_eq!(queues("").0, 403);
    let (_, text) = queues(&token);
    for telling in ["vllm", "careful", "hasty", "vote", "It does"] {
        assert!(!text.contains(telling), "{telling}");
    }
    let item = &serde_json::from_str::<Value>(&text).unwrap()["sample"][0]["checks"][0]["item"];
    let rule = |address: &str, queue: &str, headers: &str| {
        let ruling = json!({"queue": queue, "item": item, "by": "Ana", "pass": true});
        send(address, "POST /api/rulings", headers, &ruling).0
    };
    for headers in [
        origin.clone(),
        token.clone(),
        format!("{origin}Authorization: Bearer guess\r\n"),
        format!("{token}Origin: http://elsewhere.example\r\n"),
        format!("{token}Origin: null\r\n"),
    ] {
        assert_eq!(rule(address, "sample", &headers), 403, "{headers}");
    }
    let own = format!("{token}{origin}");
    assert_eq!(rule(address, "disputes", &own), 400);
    let mut viewer = sandbox.spawn("view run --port 0");
    let viewer_url = viewer.first_line();
    assert_eq!(
        rule(
            viewer_url["http://".len()..].trim_end_matches('/'),
            "sample",
            &own
        ),
        404
    );
    assert!(!sandbox.path("run/labels.jsonl").exists());
    assert_eq!(rule(address, "sample", &own), 200);
    assert_eq!(sandbox.read("run/labels.jsonl").lines().count(), 1);
    assert!(!sandbox.path("run/overrules.jsonl").exists());
}

#[test]
#[ignore = "needs Python and Chromium"]
fn a_whole_review_is_done_by_keyboard_in_a_browser() {
    let (sandbox, _server) = judged_run();
    sandbox
        .python("review_browser.py", &["whole"])
        .says("passed");
    assert_eq!(each(&corrected(&sandbox), "mean"), json!([1.0, 0.75]));
    assert!(
        sandbox
            .read("run/labels.jsonl")
            .contains(r#""by":"Ana","reason":"perfectly fine""#)
    );
    let overrule: Value = serde_json::from_str(&sandbox.read("run/overrules.jsonl")).unwrap();
    assert_eq!(
        json!([overrule["question"], overrule["check"], overrule["pass"]]),
        json!(["q2", 0, false])
    );
}

#[test]
#[ignore = "needs Python and Chromium"]
fn a_review_that_is_killed_goes_on_where_it_stopped() {
    let (sandbox, _server) = judged_run();
    sandbox
        .python("review_browser.py", &["restart"])
        .says("passed");
    assert_eq!(sandbox.read("run/labels.jsonl").lines().count(), 8);
    assert_eq!(each(&corrected(&sandbox), "episodes"), json!([2, 2]));
}

#[test]
fn a_penalty_is_put_as_a_fault_to_avoid_and_a_rule_is_not_reviewed() {
    let server = serving(|_| submit("Sales were $5."));
    let sandbox = Sandbox::with(&server);
    let set = "question,check,kind,severity\nWhy?,Gives sales,meets,2\n\
               Why?,Guesses,meets,-1\nWhy?,Sales,matches,2\n";
    sandbox
        .write("set.csv", set)
        .run(&format!(
            "run set.csv --model vllm/a {JURY} --trials 1 --out run"
        ))
        .exits(0);
    sandbox.run("review run --sample 1 --sheet s.csv").exits(0);
    let sheet = sandbox.read("s.csv");
    assert_eq!(sheet.lines().count(), 3);
    assert!(sheet.contains("Avoids this fault: Guesses"));

    let filled = regex::Regex::new(r"(?m),,(\r?)$")
        .unwrap()
        .replace_all(&sheet, ",pass,$1");
    sandbox.write("s.csv", filled.as_bytes());
    sandbox.run("review run --from s.csv --by ana").exits(0);
    let model = sandbox.model("run");
    assert_close(&model["partial_credit"]["mean"], 0.75);
    assert_close(&model["corrected"]["mean"], 1.0);
}
