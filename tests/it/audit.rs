use crate::support::chat::*;
use crate::support::*;

#[test]
fn each_figure_gets_its_mark_and_each_failed_check_its_cause() {
    let answer = "1. In 2024 (10-K), net sales were $48.2 billion, up 6.89% against the 5% asked about.\nCapex was $912 million. Rent was $874 million.\n\
        Net sales were not $48,213 billion. Payroll was $3,141 million, a ratio of 6.51%. Interest was $2,718 million.\nSee https://example.com/never and corpus://acme.htm.";
    let sandbox = Sandbox::with(&serving(move |request| match request.turn() {
        _ if !request.has_tools() => {
            say("Net sales were 48,213 and 45,107. Interest was $2,718 million.")
        }
        1 => call(&[
            (
                "parse_html_page",
                json!({"url": "corpus://acme.htm", "key": "a"}),
            ),
            ("retrieve_information", json!({"prompt": "{{a}}"})),
        ]),
        2 => call(
            &["48213/45107", "(1.068859-1)*100", "3141/48213"]
                .map(|expression| ("calculator", json!({"expression": expression}))),
        ),
        _ => submit(answer),
    }));
    let checks = [
        "Goodwill was $5,555 million",
        "Operating income was $7,342 million",
        "Net sales in 2023 were $45,107 million",
        "Growth was 6.9%",
        "Is polite",
    ];
    let rows: String = checks
        .iter()
        .map(|check| format!("Did sales grow 5%?,\"{check} [FFF]\"\n"))
        .collect();
    sandbox
        .write("c/acme.htm", FILING)
        .write("set.csv", format!("question,check\n{rows}"))
        .run(&format!(
            "run set.csv --model vllm/a {JURY} --corpus c --trials 1 --out run"
        ))
        .exits(0);
    let audit = sandbox.run("audit run --json").exits(0).json()["episodes"][0].take();
    let marks: Vec<String> = audit["figures"]
        .as_array()
        .unwrap()
        .iter()
        .map(|figure| {
            format!(
                "{} {}",
                figure["text"].as_str().unwrap(),
                figure["status"].as_str().unwrap()
            )
        })
        .collect();
    let expected = [
        "$48.2 billion sourced",
        "6.89% calculated",
        "5% given",
        "$912 million sourced",
        "$874 million unsupported",
        "$48,213 billion misquoted",
        "$3,141 million unsupported",
        "6.51% unsupported",
        "$2,718 million unsupported",
    ];
    assert_eq!(marks, expected);
    let source = &audit["figures"][0]["source"];
    assert_eq!(
        json!([
            source["url"],
            source["section"],
            source["row"],
            source["column"]
        ]),
        json!([
            "corpus://acme.htm",
            "Item 8. Financial Statements",
            "Net sales",
            "2024"
        ])
    );
    assert_eq!(
        each(&audit["figures"][7]["source"]["inputs"], "status"),
        json!(["unsupported", "sourced"])
    );
    assert_eq!(
        each(&audit["failed_checks"], "cause"),
        json!([
            "never_reached",
            "not_retrieved",
            "not_used",
            "in_answer",
            null
        ])
    );
    assert_eq!(
        (&audit["unseen_citations"], &audit["undated_pages"]),
        (
            &json!(["https://example.com/never"]),
            &json!(["corpus://acme.htm"])
        )
    );
    std::fs::remove_dir_all(sandbox.path("run/bodies")).unwrap();
    let summed = sandbox.model("run")["audit"].take();
    assert_eq!(
        (&summed["grounded"], &summed["causes"]["not_used"]),
        (&json!(4.0 / 9.0), &json!(1))
    );
}

#[test]
fn a_result_or_a_table_at_the_wrong_scale_is_flagged() {
    let answer = "Sales rose $3.1 billion, **$3,106** million, $3.1 million or $3,106 billion: by 6.9%, 0.07% or $6.9 billion.\n\n\
        | $ in thousands | 2024 |\n|---|---|\n| Net sales | 48,213 |\n| Operating income | 7,342,000 |";
    let sandbox = Sandbox::with(&serving(move |request| match request.turn() {
        1 => call(&[(
            "parse_html_page",
            json!({"url": "corpus://acme.htm", "key": "a"}),
        )]),
        2 => call(
            &["48213-45107", "48213/45107-1"].map(|it| ("calculator", json!({"expression": it}))),
        ),
        _ => submit(answer),
    }));
    sandbox
        .write("c/acme.htm", FILING)
        .run("run --questions Growth? --model vllm/a --corpus c --out run")
        .exits(0);
    let figures = sandbox.run("audit run --json").json()["episodes"][0]["figures"].take();
    let right = "calculated";
    let wrong = "unsupported";
    assert_eq!(
        each(&figures, "status"),
        json!([
            right,
            right,
            wrong,
            wrong,
            right,
            wrong,
            wrong,
            "misquoted",
            "sourced"
        ])
    );
}

#[test]
fn the_terminal_gives_a_derivation_and_what_a_misquoted_source_says() {
    let answer = "Operating income rose $361 million to $7,342 million. Net sales in 2024 were $45,107 million.";
    let sandbox = Sandbox::with(&serving(move |request| match request.turn() {
        1 => call(&[(
            "parse_html_page",
            json!({"url": "corpus://acme.htm", "key": "a"}),
        )]),
        _ => submit(answer),
    }));
    sandbox
        .write("c/acme.htm", FILING)
        .run("run --questions Growth? --model vllm/a --corpus c --out run")
        .exits(0);
    sandbox
        .run("audit run")
        .says("2 of 3 figures grounded")
        .says("derived     = $7,342 million - 6,981 (corpus://acme.htm)")
        .says("misquoted   $45,107 is for 2023; the source has $48,213 for 2024");
    let figures = &sandbox.model("run")["audit"]["figures"];
    assert_eq!(
        *figures,
        json!({"sourced": 1, "derived": 1, "misquoted": 1})
    );
}
