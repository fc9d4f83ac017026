//! `tickmark read`, on real documents above all.

use crate::support::chat::FILING;
use crate::support::*;

#[test]
fn a_document_is_printed_searched_or_refused_with_a_reason() {
    let sandbox = Sandbox::new();
    let text = sandbox
        .write("acme.htm", FILING)
        .run("read acme.htm")
        .exits(0)
        .says("|Purchases of property and equipment|(912)|(874)|")
        .out;
    let found = sandbox
        .run("read acme.htm --find capex --json")
        .exits(0)
        .json();
    assert_eq!(
        found,
        json!([{"text": text.trim_end(), "start": 0, "end": text.trim_end().chars().count(), "section": "Item 8. Financial Statements", "page": null}])
    );
    sandbox
        .write("bad.pdf", "%PDF-1.7 and nothing else")
        .run("read bad.pdf")
        .exits(2)
        .says("bad.pdf");
    sandbox.run("read missing.htm").exits(2).says("missing.htm");
}

#[test]
#[ignore = "needs ../shared and Python"]
fn tables_agree_with_the_filings_own_tags() {
    let sandbox = Sandbox::new();
    for name in [
        "aapl-10k-2024-11-01",
        "riot-10k-period-2023-12-31",
        "orcl-10q-2024-09-10",
    ] {
        let filing = shared(&format!("data/filings/{name}.htm"));
        sandbox.write(
            "text.md",
            sandbox.run(&format!("read {filing}")).exits(0).out,
        );
        let counts = Output::of(sandbox.program(python()).args([
            &shared("tools/check_tables.py"),
            &filing,
            "text.md",
        ]))
        .exits(0)
        .json();
        for (measure, least) in [
            ("intact", 0.999),
            ("in_row", 0.995),
            ("under_year", 0.995),
            ("sign", 0.995),
            ("words", 0.97),
        ] {
            assert!(
                counts[measure][0].as_f64().unwrap()
                    >= least * counts[measure][1].as_f64().unwrap(),
                "{name}: {counts}"
            );
        }
        assert_eq!(counts["hidden"], 0);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_filings_have_their_sections_and_pdfs_their_pages() {
    let sandbox = Sandbox::new();
    let outline = sandbox
        .run(&format!(
            "read {} --outline",
            shared("data/filings/aapl-10k-2024-11-01.htm")
        ))
        .exits(0);
    outline
        .says("Item 1A. Risk Factors")
        .says("CONSOLIDATED BALANCE SHEETS")
        .says("Note 7");
    let submission = sandbox
        .run(&format!(
            "read {}",
            shared("data/filings/adbe-8k-2023-03-15-full-submission.txt")
        ))
        .exits(0)
        .says("|Total revenue|4,655|4,262|");
    assert!(!submission.out.contains("begin 644"));
    sandbox
        .run(&format!(
            "read {}",
            shared("data/filings/aapl-10q-2000-05-11.txt")
        ))
        .exits(0)
        .says("|Net sales|$1,945|$1,530|");
    let found = sandbox
        .run(&format!(
            "read {} --find 'FY2022 quick ratio' --top 2 --json",
            shared("data/pdf/ADOBE_2022_10K.pdf")
        ))
        .exits(0)
        .json();
    assert!(
        found[0]["text"]
            .as_str()
            .unwrap()
            .contains("|Total current liabilities|8,128|6,932|")
            && found[0]["page"] == 53,
        "{found}"
    );
}
