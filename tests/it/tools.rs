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

/// What `retrieve_information` gives for two stored documents, with a model that repeats its prompt.
fn retrieve(arguments: Value, options: &str) -> String {
    let server = serving(move |request| match request.turn() {
        _ if !request.has_tools() => say(request.question()),
        1 => call(&[
            (
                "parse_html_page",
                json!({"url": "corpus://a.txt", "key": "a"}),
            ),
            (
                "parse_html_page",
                json!({"url": "corpus://b.txt", "key": "b"}),
            ),
            ("retrieve_information", arguments.clone()),
        ]),
        _ => submit("Done"),
    });
    let properties = json!({"prompt": {"type": "string"}, "input_character_ranges": {}});
    let vals =
        json!({"description": "Reads", "parameters": {"type": "object", "properties": properties}});
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("c/a.txt", "Sales were 48,213 million.")
        .write(
            "c/b.txt",
            format!(
                "Costs were 7,342 million.\n\n{}",
                "Costs rose.\n\n".repeat(5000)
            ),
        )
        .write(
            "vals.json",
            json!({"retrieve_information": vals}).to_string(),
        )
        .run(&format!(
            "run --questions Why? --model vllm/a --corpus c --out run {options}"
        ))
        .exits(0);
    sandbox.run("replay run").exits(0);
    server.requests().pop().unwrap().said("tool")[2].to_owned()
}

fn range(key: &str, start: usize, end: usize) -> Value {
    json!({"key": key, "start": start, "end": end})
}

#[test]
fn inserted_documents_are_whole_and_labelled_except_under_the_vals_schema() {
    let ranges = [range("a", 0, 15), range("b", 13, 16)];
    let arguments = json!({"prompt": "<{{a}}{{b}}>", "input_character_ranges": ranges});
    assert_eq!(
        retrieve(arguments.clone(), ""),
        "<\n[Start of a: corpus://a.txt]\nSales were 48,213\n[End of a]\n\
         \n[Start of b: corpus://b.txt]\n7,342\n[End of b]\n>"
    );
    assert_eq!(
        retrieve(arguments, "--tool-descriptions vals.json"),
        "<Sales were 48,2342>"
    );
}

#[test]
fn a_range_comes_verbatim_as_far_as_it_fits() {
    let ranges = [range("a", 12, 15)];
    assert_eq!(
        retrieve(
            json!({"verbatim": true, "input_character_ranges": ranges}),
            ""
        ),
        "[a, characters 11 to 17]\n48,213"
    );
    let long = retrieve(json!({"prompt": "{{b}} {{a}}", "verbatim": true}), "");
    assert!(
        long.starts_with("[b, characters 0 to 40000]\nCosts were"),
        "{}",
        &long[..60]
    );
    assert!(long.contains("rose.\n\n[b: characters 40000 to "));
    assert!(long.ends_with("did not fit. Ask for them in another call.]"));
}

#[test]
fn a_query_returns_as_many_passages_as_it_asks_for() {
    for (most, expected) in [(json!(null), 5), (json!(1), 1), (json!(99), 10)] {
        let found = retrieve(
            json!({"prompt": "{{b}}", "query": "costs", "max_passages": most}),
            "",
        );
        assert_eq!(found.matches("[b, characters").count(), expected);
    }
}

#[test]
fn every_skipped_file_is_named_before_anything_is_spent() {
    let server = serving(|_| submit("Done"));
    let sandbox = research(&server, 1);
    sandbox
        .write("corpus/.draft.txt", "Sales rose.")
        .write("corpus/.DS_Store", "x")
        .write("corpus/README.md", "Our filings.")
        .write("corpus/broken.pdf", "%PDF-1.7\nnothing more")
        .write("corpus/empty.htm", "")
        .write("corpus/q1/chart.png", "x");
    let names = [
        ".draft.txt",
        "README.md",
        "broken.pdf",
        "empty.htm",
        "q1/chart.png",
    ];

    let plan = sandbox
        .run(&format!("{RUN} --dry-run --json"))
        .exits(0)
        .json();
    let paths = names.map(|name| sandbox.path("corpus").canonicalize().unwrap().join(name));
    assert_eq!(each(&plan["skipped_files"], "file"), json!(paths));
    assert_eq!(server.count(), 0);
    for line in [&format!("{RUN} --dry-run"), RUN, "corpus list corpus"] {
        let mut output = sandbox.run(line).exits(0);
        for name in names {
            output = output.says(&format!("{name} is skipped: "));
        }
        output.says("empty.htm is skipped: the document has no text");
    }
    sandbox
        .run("corpus list corpus/q1")
        .exits(2)
        .says("chart.png is skipped");
}

fn search(arguments: Value) -> Output {
    let manifest = "file,company,ticker,form,filed,period\n\
        a.txt,Acme Inc.,ACME,10-Q,2025-05-08,2025-03-31\n\
        b.txt,Acme Inc.,ACME,10-Q,2025-08-06,2025-06-30\n\
        c.txt,Bolt Inc.,BOLT,10-Q,2025-08-07,2025-06-30\n\
        d.txt,Later Inc.,LATE,10-K,2026-02-01,2025-12-31\n";
    Sandbox::new()
        .write("c/manifest.csv", manifest)
        .write("c/a.txt", "Revenue rose in 2025, and we expect more in Q2.")
        .write("c/b.txt", "Subscription revenue rose.")
        .write("c/c.txt", "Freight revenue fell.")
        .write("c/d.txt", "Revenue from zebras rose.")
        .tool("edgar_search", arguments, "--corpus c --as-of 2025-12-01")
        .exits(0)
}

#[test]
fn a_filing_is_found_by_what_an_analyst_calls_it() {
    for (query, missing) in [
        ("Acme Q2 2025 10-Q", json!(null)),
        ("acme second quarter FY25 10Q", json!(null)),
        ("Acme subscription churn", json!(["churn"])),
    ] {
        let best = &search(json!({"search_query": query})).json()[0];
        assert_eq!(best["filingUrl"], "corpus://b.txt", "{query}");
        assert_eq!(best["missingWords"], missing, "{query}");
    }
}

#[test]
fn whole_matches_quotes_and_exclusions_keep_partial_matches_out() {
    for query in [
        "freight revenue",
        "\"revenue fell\" churn",
        "revenue churn NOT Acme",
    ] {
        let found = search(json!({"search_query": query})).json();
        assert_eq!(
            each(&found, "filingUrl"),
            json!(["corpus://c.txt"]),
            "{query}"
        );
    }
}

#[test]
fn an_empty_search_says_what_to_change_and_nothing_of_later_documents() {
    for (arguments, advice) in [
        (
            json!({"search_query": "zebras"}),
            "leave search_query empty to get 3 results",
        ),
        (
            json!({"ciks": ["LATE"]}),
            "Leave out ciks to get 3 results. Its companies: ACME, BOLT.",
        ),
        (json!({"form_types": ["10-K"]}), "Leave out form_types"),
        (
            json!({"end_date": "2025-03-31"}),
            "Leave out start_date and end_date",
        ),
        (json!({"ciks": ["X"], "form_types": ["4"]}), "no filters"),
        (json!({"page": 2}), "Ask for page 1"),
    ] {
        let output = search(arguments).says(advice);
        assert!(output.out.starts_with("[]\n") && !output.out.contains("LATE"));
    }
}
