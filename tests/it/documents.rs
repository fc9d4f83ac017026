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

#[test]
#[ignore = "needs ../shared"]
fn outlines_of_real_reports_name_the_statements_and_no_running_header() {
    let mut reports = Vec::new();
    for folder in ["data/filings", "data/pdf"] {
        for file in std::fs::read_dir(shared(folder)).unwrap() {
            let path = file.unwrap().path();
            let name = path.file_name().unwrap().to_string_lossy().to_lowercase();
            if name.contains("10k") || name.contains("10q") {
                reports.push(path.display().to_string());
            }
        }
    }
    assert!(!reports.is_empty());
    std::thread::scope(|scope| {
        for share in reports.chunks(reports.len().div_ceil(8)) {
            scope.spawn(move || {
                for report in share {
                    check_outline(report);
                }
            });
        }
    });
}

fn check_outline(report: &str) {
    let sandbox = Sandbox::new();
    let outline = sandbox
        .run(&format!("read {report} --outline"))
        .exits(0)
        .out;
    // A PDF may have a space inside a word.
    let letters = outline.to_lowercase().replace(' ', "");
    let entries = letters.lines().zip(outline.lines());
    let sections: Vec<&str> = entries
        .filter(|(_, line)| !line.starts_with(' '))
        .filter_map(|(line, _)| Some(line.split_once(':')?.1))
        .collect();
    for statement in [
        "balancesheet|statements?offinancialposition",
        "incomestatement|statements?of(consolidated)?(income|operations|earnings)",
        "cashflows?statement|statements?of(consolidated)?cashflow",
    ] {
        let title =
            regex::Regex::new(&format!("^(condensed)?(consolidated)?({statement})")).unwrap();
        let is_named = sections.iter().any(|section| title.is_match(section));
        assert!(is_named, "{report} lacks {statement}:\n{outline}");
    }
    let header =
        regex::Regex::new(r"(?m):(tableofcontents|item\d+[a-c]?|note\d+|.*continued\)?)$").unwrap();
    assert!(!header.is_match(&letters), "{report}:\n{outline}");
    for section in &sections {
        // Contents may list a Part, and an auditor may report on the statements and on controls.
        let most = if section.starts_with("report") { 4 } else { 2 };
        let count = sections.iter().filter(|other| *other == section).count();
        assert!(count <= most, "{report} repeats {section}:\n{outline}");
    }
}
