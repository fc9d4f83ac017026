//! Passages, and search over them.

use proptest::prelude::*;

use super::*;

#[test]
fn a_split_table_repeats_its_header_and_units() {
    let rows: String = (0..400)
        .map(|row| format!("\n|Product é{row}|1,{row:03}|"))
        .collect();
    let document = Document::new(format!(
        "### Note 2. Sales\n\n(In millions)\n\n|Line|2025|\n|---|---|{rows}"
    ));
    let passage = &document.find("é399", 1, &[]).unwrap()[0];
    let own = document.slice(passage.start..passage.end);
    assert_eq!(
        passage.text,
        format!("(In millions)\n\n|Line|2025|\n|---|---|\n{own}")
    );
    assert!(own.starts_with("|Product") && own.ends_with("|Product é399|1,399|"));
    assert_eq!(passage.section.as_deref(), Some("Note 2. Sales"));
}

#[test]
fn search_knows_an_analysts_words() {
    let document = Document::new(
        "## Item 1. Business\n\nWhat is the company? It is quick to please, and the ratio of praise is high.\n\n\
         ### Balance Sheets\n\n||2025|\n|---|---|\n|Total current liabilities|5|\n\n\
         ### Statements of Cash Flows\n\n||2025|\n|---|---|\n|Purchases of property and equipment|(7)|"
            .into(),
    );
    let best = |query| {
        document
            .find(query, 1, &[])
            .unwrap()
            .remove(0)
            .section
            .unwrap()
    };
    assert!(best("What is the company's FY25 capex? Please round.").ends_with("Cash Flows"));
    assert!(best("What is the quick ratio?").ends_with("Balance Sheets"));
}

#[test]
fn a_question_is_read_as_it_is_meant() {
    let document = Document::new(
        "ACME INC.\n\n(Exact name of registrant)\n\n\
         ## Business\n\nAcme sells Acme anvils in the U.S. and abroad.\n\n\
         ## Segments\n\nSales of each business segment rose, as did prices.\n\n\
         ## Accounts\n\n\
         ### Statements of Income\n\n|Net sales|5|\n\n\
         ### Statements of Cash Flows\n\n|Operating activities|7|"
            .into(),
    );
    for (question, section) in [
        ("What was the cashflow?", "Statements of Cash Flows"),
        ("What were sales?", "Statements of Income"),
        ("What were sales by segment?", "Segments"),
        ("What are Acme's prices?", "Segments"),
        ("What is there in the US?", "Business"),
    ] {
        let best = document.find(question, 1, &[]).unwrap().remove(0);
        assert!(best.section.unwrap().ends_with(section), "{question}");
    }
}

fn markdown() -> impl Strategy<Value = String> {
    let parts = [
        "\n\n",
        "\n",
        "# T\n\n",
        "#### m\n\n",
        "|a|b|\n",
        "|---|\n",
        "[Page 2]\n\n",
        "in millions",
        "é",
        ". ",
        "|",
    ];
    let part = (
        proptest::sample::select(parts.to_vec()),
        proptest::sample::select(vec![1, 1, 1, 30, 700, 2500]),
    );
    proptest::collection::vec(part, 0..20).prop_map(|parts| {
        parts
            .iter()
            // Each major heading makes a passage, and thousands of those only slow the test.
            .map(|&(part, times)| {
                part.repeat(if part == "# T\n\n" {
                    times.min(30)
                } else {
                    times
                })
            })
            .collect()
    })
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(200))]

    #[test]
    fn passages_are_short_and_leave_nothing_out(text in markdown()) {
        let document = Document::new(text);
        let excerpts = passages::split(document.text());
        let passages: Vec<_> = excerpts.iter().map(|excerpt| document.passage(excerpt)).collect();
        let mut covered = String::new();
        for passage in &passages {
            prop_assert!(passage.text.chars().count() <= 4_000);
            prop_assert!(passage.text.ends_with(document.slice(passage.start..passage.end)));
            covered.push_str(document.slice(passage.start..passage.end));
        }
        let ink = |text: &str| text.replace(char::is_whitespace, "");
        prop_assert_eq!(ink(&covered), ink(document.text()));
    }
}
