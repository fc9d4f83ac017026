//! Question sets as people save them.

use tickmark::{Check, CheckKind, Question, QuestionSet};

use crate::support::*;

const CLEAN: &str = "id,question,category,check,severity,dealbreaker\na,Café’s margin?,Ratios,Is 5%,1.5,yes\na,Café’s margin?,Ratios,\"Cites it, with a page\",1,no\nb,Debt?,Credit,Is nil,2,\n";

fn read(name: &str, content: impl AsRef<[u8]>) -> Output {
    Sandbox::new()
        .write(name, content)
        .run(&format!("questions {name} --json"))
}

#[test]
fn a_sheet_means_the_same_however_it_was_saved() {
    let clean = read("set.csv", CLEAN).exits(0).json();
    assert_eq!(
        clean[0]["checks"][0],
        json!({"criteria": "Is 5%", "severity": 1.5, "dealbreaker": true, "kind": "meets"})
    );
    assert_eq!(
        (each(&clean, "id"), &clean[0]["checks"][1]["criteria"]),
        (json!(["a", "b"]), &json!("Cites it, with a page"))
    );
    let european = "My questions;;;;;\r\n;;;;;\r\nID;Question;CATEGORY;Check;Severity;Deal-breaker\r\na;Café’s margin?;Ratios;Is 5%;1,5;x\r\n;;;Cites it, with a page;1;\r\n\r\nb;Debt?;Credit;Is nil;2;FALSE\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{}", european.replace(';', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, line) in (0..).zip(european.replace("1,5", "1.5").lines()) {
        for (column, cell) in (0..).zip(line.split(';')) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number),
                Err(_) => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
    let toml = "[[question]]\nid='a'\nquestion='Café’s margin?'\ncategory='Ratios'\nchecks=[{criteria='Is 5%',severity=1.5,dealbreaker=true},'Cites it, with a page']\n\
        [[question]]\nid='b'\nquestion='Debt?'\ncategory='Credit'\nchecks=[{criteria='Is nil',severity=2}]";
    let forms = [
        ("set.csv", format!("\u{feff}{CLEAN}").into_bytes()),
        (
            "set.csv",
            encoding_rs::WINDOWS_1252.encode(european).0.into_owned(),
        ),
        ("set.txt", utf16),
        ("set.xlsx", workbook.save_to_buffer().unwrap()),
        ("set.toml", toml.into()),
        ("set.json", clean.to_string().into()),
    ];
    for (name, content) in forms {
        assert_eq!(read(name, content).exits(0).json(), clean, "{name}");
    }
}

#[test]
fn a_shift_jis_sheet_is_read() {
    let sheet = "question,answer\r\nトヨタの売上高はいくらですか？,45兆円\r\n";
    let bytes = encoding_rs::SHIFT_JIS.encode(sheet).0;
    let told = "was read as Shift_JIS";
    read("set.txt", &bytes[17..]).exits(0).says(told);
    let questions = read("set.csv", bytes).exits(0).says(told).json();
    assert_eq!(questions[0]["question"], "トヨタの売上高はいくらですか？");
    assert_eq!(questions[0]["answer"], "45兆円");
}

#[test]
fn utf16_without_a_mark_is_refused() {
    let bytes: Vec<u8> = "question,answer\nQ,5\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    read("set.csv", bytes).exits(2).says("Save it as UTF-8");
}

#[test]
fn a_tolerance_and_a_date_are_found_under_their_usual_names() {
    for (titles, cell, tolerance) in [
        ("Allowed error,Question date", "2%", "2%"),
        ("Margin of error,As at", "0.5", "0.5"),
        ("Tolerance (%),Date asked", "2", "2%"),
        ("Tolerance (% or amount),as_of", "2", "2"),
    ] {
        let sheet = format!(
            "id,question,check,weight,dealbreaker,{titles}\na,Q,Is 5,1,yes,{cell},2024-03-01\n"
        );
        let output = read("set.csv", sheet).exits(0);
        assert_eq!(output.err, "");
        assert_eq!(output.json()[0]["as_of"], "2024-03-01");
        assert_eq!(output.json()[0]["checks"][0]["tolerance"], tolerance);
    }
    let listed = r#"{"question": "Q", "tolerance": "1%", "rubric": [{"text": "A"}, {"criteria": "B", "tolerance": 2}]}"#;
    let checks = read("set.jsonl", listed).exits(0).json()[0]["checks"].take();
    assert_eq!(each(&checks, "tolerance"), json!(["1%", "2"]));
}

#[test]
fn whatever_a_sheet_holds_in_vain_is_named() {
    for (sheet, warning) in [
        (
            "question,check,weight,dealbreaker,Slack\nQ,A,1,yes,2%\n",
            "not used: Slack",
        ),
        (
            "question,answer,Question note\nQ,5,hard\n",
            "not used: Question note",
        ),
        ("question,answer,company\nQ,5,Acme\n", "not used: company"),
        (
            "question,,answer\nQ,2%,5\n",
            "not used: one without a title",
        ),
        (
            "question,check,tolerance\nQ,,2%\n,A,\n",
            "row 2: its tolerance is not used",
        ),
        (
            "question,answer,kind\nQ,5,meets\n",
            "row 2: its kind is not used",
        ),
    ] {
        read("set.csv", sheet).exits(0).says(warning);
    }
}

#[test]
fn extra_columns_are_named_and_kept_as_tags() {
    let sheet = "id,question,check,Sector,Source\na,Q,A,Banks,p. 1\na,,B,,p. 2\nb,R,C,,\n";
    let output = read("set.csv", sheet)
        .exits(0)
        .says("not used: Sector, Source");
    let tags = json!([{"Sector": "Banks", "Source": "(mixed)"}, null]);
    assert_eq!(each(&output.json(), "tags"), tags);
    assert_eq!(
        each(&read("set.json", &output.out).exits(0).json(), "tags"),
        tags
    );
    let toml = "[[question]]\nquestion = 'Q'\ntags = { Year = 2024 }";
    assert_eq!(
        read("set.toml", toml).json()[0]["tags"],
        json!({"Year": "2024"})
    );
}

#[test]
#[ignore = "needs ../shared"]
fn published_sets_load_without_a_warning() {
    for file in [
        "questions/finance-agent-v1-public.csv",
        "questions/finance-agent-v2-public.csv",
        "questions/financebench_open_source.jsonl",
        "ipo/questions.csv",
    ] {
        let command = format!("questions {}", shared(&format!("data/{file}")));
        assert_eq!(Sandbox::new().run(&command).exits(0).err, "");
    }
}

#[test]
fn an_index_column_changes_nothing() {
    let plain = read("set.csv", "question,answer\nQuery,5\n").json();
    for sheet in [
        ",question,answer\n0,Query,5\n1,,\n",
        ",Unnamed: 0,question,answer\n0,7,Query,5\n",
        "\"\",\"question\",\"answer\"\n\"1\",\"Query\",5\n",
    ] {
        let output = read("set.csv", sheet).exits(0);
        assert_eq!((output.json(), output.err.as_str()), (plain.clone(), ""));
    }
    let labelled = ",question,gold,answer,allowed error,label\n0,Q,100,101,2%,correct\n1,Q,100,150,2%,incorrect\n";
    let scores = Sandbox::new()
        .write("labels.csv", labelled)
        .run("calibrate labels.csv --judge builtin/numeric --json")
        .exits(0)
        .json();
    assert_eq!(scores["judges"][0]["decided"], 2);
    assert_eq!(scores["judges"][0]["accuracy"], 1.0);
}

#[test]
fn text_in_any_script_is_read_or_refused_without_a_panic() {
    read("set.csv", "question,as of\nQ,4５３６６\n")
        .exits(2)
        .says("is not a date");
    let pieces: Vec<&str> =
        "4|20|2024|５|٣|४|½|é|İ|ſ|K|円|−|\u{a0}|\u{feff}|.|,|/|-|:|%|(|)| |T|th|Mar|\"|[|\n"
            .split('|')
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let sandbox = Sandbox::new();
    for column in [
        "as of",
        "severity",
        "tolerance",
        "dealbreaker",
        "kind",
        "id",
    ] {
        for _ in 0..150 {
            let cell: String = (0..random.usize(1..7))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let quoted = cell.replace('"', "\"\"");
            sandbox.write(
                "set.csv",
                format!("question,check,{column}\nQ,A,\"{quoted}\"\n"),
            );
            if let Err(refusal) = QuestionSet::read(sandbox.path("set.csv")) {
                assert!(refusal.to_string().contains("row 2"), "{refusal}");
            }
        }
    }
}

#[test]
fn rows_without_ids_join_the_question_with_their_text_and_date() {
    let sheet = "question,as of,check\nQ,2024-01-01,A\nQ,2025-01-01,B\nQ,2024-01-01,C\nQ,,D\n";
    let questions = read("set.csv", sheet).exits(0).json();
    assert_eq!(each(&questions[0]["checks"], "criteria"), json!(["A", "C"]));
    assert_eq!(each(&questions[1]["checks"], "criteria"), json!(["B", "D"]));
    read("set.csv", format!("{sheet}Q,,b\n"))
        .exits(2)
        .says("would count twice");
}

#[test]
fn case_spacing_and_accents_do_not_split_a_question_or_a_category() {
    let set = "question,category,check\nCafé’s margin?,Crédit,Is 5%\ncafe\u{301}’s  margin?,CRÉDIT,Cites it\nDebt?,cre\u{301}dit,Is nil\n";
    let questions = read("set.csv", set).exits(0).json();
    assert_eq!(each(&questions, "category"), json!(["Crédit", "Crédit"]));
    assert_eq!(
        each(&questions[0]["checks"], "criteria"),
        json!(["Is 5%", "Cites it"])
    );
}

#[test]
fn a_rubric_is_found_under_other_names_and_what_is_unused_is_named() {
    let expected =
        json!([{"criteria": "A", "severity": 3.0, "dealbreaker": true, "kind": "meets"}]);
    for (name, content) in [
        (
            "set.csv",
            "Question,Rubric Criteria,Severity weight,Dealbreaker flag\nQ,A,3,yes\n",
        ),
        (
            "set.txt",
            "Question Text\tCriteria\tWeighting\tDealbreaker?\nQ\tA\t3\tyes\n",
        ),
        (
            "set.jsonl",
            r#"{"question": "Q", "checks": [{"criteria": "A", "weight": 3, "must_pass": true}]}"#,
        ),
    ] {
        assert_eq!(
            read(name, content).exits(0).json()[0]["checks"],
            expected,
            "{content}"
        );
    }
    read("set.csv", "question,check,showstopper\nQ,A,yes\n")
        .exits(0)
        .says("not used: showstopper");
    read("set.csv", "id,question,check\nc1,Q,A\nc2,Q,B\n")
        .exits(0)
        .says("row 3: it repeats the question");
    read("set.csv", "question,chek\nQ,A\n")
        .exits(2)
        .says("misspelt");
}

#[test]
fn a_workbooks_percent_cell_stays_a_percentage() {
    let (mut workbook, percent) = (
        rust_xlsxwriter::Workbook::new(),
        rust_xlsxwriter::Format::new().set_num_format_index(9),
    );
    let sheet = workbook.add_worksheet();
    sheet
        .write_row(2, 1, ["question", "answer", "tolerance"])
        .unwrap()
        .write(3, 1, "Margin?")
        .unwrap();
    sheet
        .write_row_with_format(3, 2, [0.315, 0.07], &percent)
        .unwrap();
    let check = read("set.xlsx", workbook.save_to_buffer().unwrap())
        .exits(0)
        .json()[0]["checks"][0]
        .take();
    assert_eq!(
        (&check["criteria"], &check["tolerance"]),
        (&json!("31.5%"), &json!("7%"))
    );
}

#[test]
fn lines_are_ungraded_questions_and_a_gold_answer_is_one_dealbreaker() {
    let lines = read("set.txt", "What, exactly?\r\n\r\nWhy?\r\n").json();
    assert_eq!(
        (each(&lines, "id"), each(&lines, "checks")),
        (json!(["q001", "q002"]), json!([[], []]))
    );
    let gold = read(
        "set.jsonl",
        r#"{"financebench_id": "f1", "question": "Q", "answer": 1577}"#,
    )
    .json();
    assert_eq!(
        gold[0]["checks"],
        json!([{"criteria": "1577", "severity": 1.0, "dealbreaker": true, "kind": "agrees"}])
    );
}

#[test]
fn a_broken_set_is_refused_by_file_row_and_cause_before_any_call() {
    let server = Server::start(|_| Response::Reset);
    let cases = [
        (
            CLEAN.replace("1.5", "high"),
            "set.csv, row 2",
            "not a number",
        ),
        (
            CLEAN.replace(",no", ",maybe"),
            "set.csv, row 3",
            "neither yes nor no",
        ),
        (
            CLEAN.replace("Is nil,2", "Is nil,-2"),
            "set.csv, row 4",
            "above 0",
        ),
        (CLEAN.replace("severity", "severety"), "set.csv", "misspelt"),
        (
            CLEAN.replace("b,Debt", "a,Debt"),
            "set.csv, row 4",
            "its own id",
        ),
        (
            "Question,Rubric\nQ,\"[{\"\"criteria\"\": \"\n".into(),
            "set.csv, row 2",
            "JSON",
        ),
        (String::new(), "set.csv", "empty"),
    ];
    for (content, place, cause) in cases {
        let sandbox = Sandbox::with(&server);
        sandbox
            .write("set.csv", content)
            .run("run set.csv --model vllm/a --no-grade --out run")
            .exits(2)
            .says(place)
            .says(cause);
        assert!(!sandbox.path("run").exists());
    }
    assert_eq!(server.count(), 0);
}

#[test]
fn a_set_built_in_code_is_the_same_as_one_from_a_file() {
    let sheet = "id,question,category,as of,answer,check,severity,dealbreaker,kind,tolerance\n\
        a,Margin?,Ratios,2024-03-01,,Is 5%,2,yes,calculation,2%\n\
        ,Debt?,ratios,,$5 million,,,,,\n";
    let check = Check::new("Is 5%")
        .with_severity(2.0)
        .dealbreaker()
        .with_kind(CheckKind::Calculation)
        .with_tolerance("± 2 %");
    let questions = [
        Question::new(" Margin? ")
            .with_id("a")
            .with_category("Ratios")
            .with_as_of("2024-03-01".parse().unwrap())
            .with_check(check),
        Question::new("Debt?")
            .with_category("ratios")
            .with_answer("$5 million"),
    ];
    let built = QuestionSet::new("set", questions).unwrap();
    assert_eq!(
        json!(built.questions),
        read("set.csv", sheet).exits(0).json()
    );
}

#[test]
fn a_broken_set_built_in_code_is_refused() {
    let checked = |check| vec![Question::new("Q").with_check(check)];
    let check = || Check::new("A");
    for (questions, cause) in [
        (vec![], "set: there are no questions"),
        (vec![Question::new(" ")], "set, question 1: it is empty"),
        (vec![Question::new("Q").with_id("a"); 2], "the id \"a\""),
        (checked(Check::new("")), "check 1: it has no criteria"),
        (checked(check().with_severity(0.0)), "above 0"),
        (checked(check().with_severity(f64::NAN)), "above 0"),
        (checked(check().with_tolerance("near")), "not a tolerance"),
    ] {
        let refusal = QuestionSet::new("set", questions).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_download_with_the_wrong_checksum_is_refused() {
    let server = Server::start(|_| Response::ok("Question\nWhat?\n"));
    Sandbox::new()
        .env("GITHUB_RAW_BASE_URL", &server.url)
        .run("questions financebench")
        .exits(2)
        .says("SHA-256");
    assert!(
        server.requests()[0]
            .path
            .starts_with("/patronus-ai/financebench/cc39aeb4afdf")
    );
}

#[test]
#[ignore = "needs ../shared"]
fn published_sets_are_downloaded_once_and_verified() {
    let server = Server::start(|request| {
        let version = if request.path.contains("finance-agent-v2") {
            2
        } else {
            1
        };
        Response::ok(
            std::fs::read(shared(&format!(
                "data/questions/finance-agent-v{version}-public.csv"
            )))
            .unwrap(),
        )
    });
    let sandbox = Sandbox::new().env("GITHUB_RAW_BASE_URL", &server.url);
    for _ in 0..2 {
        sandbox
            .run("questions finance-agent-v2")
            .exits(0)
            .says("27 questions, 239 checks, 79 dealbreakers");
        sandbox
            .run("questions finance-agent-v1")
            .exits(0)
            .says("50 questions, 250 checks");
    }
    assert_eq!(server.count(), 2);
    sandbox
        .run(&format!(
            "questions {}",
            shared("data/questions/financebench_open_source.jsonl")
        ))
        .exits(0)
        .says("65 questions, 65 checks, 65 dealbreakers");
    sandbox
        .run(&format!(
            "questions {}",
            shared("data/questions/finance-agent-v2-public.txt")
        ))
        .exits(0)
        .says("27 questions, 0 checks");
}

#[test]
fn a_set_that_must_not_be_trained_on_says_so_wherever_it_is_written_out() {
    let server = chat::serving(|_| chat::submit("A"));
    let sandbox = Sandbox::with(&server);
    sandbox
        .write(
            "set.toml",
            "do_not_train = true\n[[question]]\nquestion = 'Q'",
        )
        .run("questions set.toml")
        .says("Do not train on set");
    sandbox
        .run("run set.toml --model vllm/a --trials 1 --out run")
        .exits(0);
    sandbox
        .run("export run --format atif --out logs")
        .says("Do not train on set");
    let log = std::fs::read_to_string(&sandbox.files("logs")[0]).unwrap();
    assert!(log.contains(r#""do_not_train": true"#));
}
