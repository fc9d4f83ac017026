//! Headings, and the outline that is made of them.

use super::*;

const PROSE: &str = "<p>The company sells its products in many countries, and the results that \
                     it reports depend on the demand for them in each.</p>";

/// A filing in which `*` marks a bold line, `~` a paragraph and `=` the title in a table.
fn filing(pages: &[&[&str]]) -> Document {
    let mut html = String::from("<html><body>");
    for page in pages {
        html += "<hr style='page-break-after:always'>";
        for line in *page {
            html += &match line.split_at(1) {
                ("*", text) => format!("<p><b>{text}</b></p>"),
                ("~", _) => PROSE.to_owned(),
                ("=", title) => format!(
                    "<table><tr><td colspan=2>{title}</td></tr><tr><td></td><td>2025</td></tr>{}</table>",
                    "<tr><td>Sales</td><td>1,204</td></tr>".repeat(9)
                ),
                _ => format!("<p>{line}</p>"),
            };
        }
    }
    Document::new(text(html))
}

fn titles(document: &Document) -> Vec<String> {
    let outline = document.outline();
    let entries = outline.lines().filter_map(|line| line.split_once(": "));
    entries.map(|(_, title)| title.to_owned()).collect()
}

#[test]
fn headers_that_change_with_the_section_are_no_headings() {
    let document = filing(&[
        &[
            "*PART I",
            "*ITEM 1. BUSINESS",
            "~",
            "*Item 1. Business",
            "~",
        ],
        &["*PART I", "*ITEM 1. BUSINESS", "~"],
        &["*PART I", "Item 2", "~", "*Item 2. Properties", "~"],
        &[
            "*PART II",
            "*Item 7. Discussion and Analysis of Results",
            "~",
        ],
        &["*PART II", "*ITEM 7. DISCUSSION AND ANALYSIS", "~"],
    ]);
    let expected = [
        "PART I",
        "Item 1. Business",
        "Item 2. Properties",
        "PART II",
        "Item 7. Discussion and Analysis of Results",
    ];
    assert_eq!(titles(&document), expected);
}

#[test]
fn statements_and_notes_have_their_titles() {
    let document = filing(&[
        &[
            "*Item 8. Financial Statements",
            "=Consolidated Balance Sheets",
        ],
        &["*Notes to Financial Statements", "*NOTE 1", "*Leases", "~"],
        &[
            "*Notes to Financial Statements",
            "=Consolidated Statements of Income",
        ],
        &["*NOTE 2", "~", "Interest Rate Swaps", "~"],
    ]);
    let expected = [
        "Item 8. Financial Statements",
        "Consolidated Balance Sheets",
        "Notes to Financial Statements",
        "NOTE 1 Leases",
        "NOTE 2",
        "Interest Rate Swaps",
    ];
    assert_eq!(titles(&document), expected);
}

#[test]
fn contents_and_references_are_no_headings() {
    let document = filing(&[
        &["PART I", "Item 1. Business 3", "Item 2. Properties 9"],
        &[
            "*PART I",
            "*Item 1. Business",
            "Our sites are described in",
            "Item 2. Properties",
            "~",
        ],
    ]);
    assert_eq!(titles(&document), ["PART I", "Item 1. Business"]);
}

#[test]
fn a_long_outline_is_thinned_throughout() {
    let mut text = String::new();
    for section in 100..500 {
        text += &format!("## Section {section}\n\nText.\n\n#### Aside {section}\n\nText.\n\n");
    }
    let document = Document::new(text + "### Balance Sheets\n\nText.");
    let titles = titles(&document);
    assert_eq!(titles.last().unwrap(), "Balance Sheets");
    for tens in 10..50 {
        let start = format!("Section {tens}");
        assert!(
            titles.iter().any(|title| title.starts_with(&start)),
            "{start}"
        );
    }
    assert!(
        document
            .outline()
            .ends_with("(701 lesser headings left out)")
    );
}

#[test]
fn a_passage_is_named_only_by_sections_that_hold_it() {
    let document = Document::new(
        "## Item 6. [Reserved]\n\n## Item 7. Discussion\n\nalpha\n\n## Item 16. Summary\n\nNone.\n\n\
         ### Balance Sheets\n\n|beta|1|\n\n#### Other Data\n\ngamma\n\n\
         ### Note 1. Debt\n\n#### Bonds\n\nNone.\n\n#### Loans\n\ndelta"
            .into(),
    );
    for (word, section) in [
        ("alpha", "Item 7. Discussion"),
        ("beta", "Balance Sheets"),
        ("gamma", "Other Data"),
        ("delta", "Note 1. Debt"),
    ] {
        let passage = document.find(word, 1, &[]).unwrap().remove(0);
        assert_eq!(passage.section.as_deref(), Some(section));
        assert!(passage.text.lines().next().unwrap().ends_with(section));
    }
}
