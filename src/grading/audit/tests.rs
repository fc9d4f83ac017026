//! Answers about two invented companies, and what the audit makes of each figure.

mod slips;
mod terse;

use super::*;

const ACME: &str = "Acme Corp.
(Exact name of registrant as specified in its charter)

For the fiscal year ended December 31, 2024

# Results

(In millions, except per share data)

||2024|2023|
|---|---|---|
|Net sales|$48,213|$45,107|
|Cost of sales|30,502|28,914|
|Research and development|2,474|2,891|
|Marketing|7,895|6,321|
|Operating income|7,342|6,981|
|Net income (loss)|5,711|(1,368)|
|Basic earnings per share|$4.63|$(1.12)|
|Diluted earnings per share|$4.57|$(1.12)|

Freight costs increased by $140 million. The backlog was $29.6 billion.

# Exhibits

|Exhibit|Description|
|---|---|
|10.40|Credit agreement|
";

const BOLT: &str = "Bolt Inc.
(Exact name of registrant as specified in its charter)

For the quarterly period ended June 30, 2024

# Results

(In millions)

||Three Months Ended June 30, 2024|Three Months Ended June 30, 2023|Six Months Ended June 30, 2024|Six Months Ended June 30, 2023|
|---|---|---|---|---|
|Net sales|$15,711|$14,208|$31,094|$28,633|
|Marketing|2,474|2,120|4,806|4,377|
|Operating income|1,983|1,764|3,859|3,415|
";

fn audit(answer: &str, expressions: &[&str]) -> Vec<Traced> {
    let documents = [("corpus://acme.htm", ACME), ("corpus://bolt.htm", BOLT)];
    let material = Material::of_reading(&documents, expressions);
    let index = Index::of(&material);
    Tracer::new(&index, "How are they doing?", answer).figures()
}

fn last(answer: &str, expressions: &[&str]) -> Traced {
    audit(answer, expressions).pop().unwrap()
}

/// A figure's address or its formula.
fn origin(figure: &Traced) -> &str {
    match &figure.source {
        Some(Source::Text { url, .. }) => url,
        Some(Source::Calculation { expression, .. } | Source::Derivation { expression, .. }) => {
            expression
        }
        None => "",
    }
}

#[test]
fn ranks_list_numbers_and_lengths_of_time_are_no_figures() {
    let answers = [
        "1. Acme; 2. Bolt",
        "| Rank | Company |\n|---|---|\n| 1 | Acme |\n| 2 | Bolt |",
        "The quarter had 91 days, and Acme has 3 segments.",
    ];
    for answer in answers {
        assert_eq!(audit(answer, &[]).len(), 0, "{answer}");
    }
}

#[test]
fn signed_figures_in_a_list_are_found() {
    let figures = audit("- Price: +180\n- Volume: +30\n- Mix: −12", &[]);
    let digits: Vec<_> = figures
        .iter()
        .map(|it| it.text.trim_start_matches('+'))
        .collect();
    assert_eq!(digits, ["180", "30", "−12"]);
}

#[test]
fn a_short_form_is_sourced() {
    let answers = [
        "Bolt's quarterly sales were $15.7 billion.",
        "Acme's sales were $48,213 million. At $48.2B, it leads.",
        "Acme sold nearly $50 billion, with net sales of about $48B.",
    ];
    for answer in answers {
        assert_eq!(last(answer, &[]).status, Mark::Sourced, "{answer}");
    }
}

#[test]
fn a_source_is_of_the_company_that_the_answer_names() {
    let answer = "Acme's research cost $2,474 million. Bolt's marketing cost $2,474 million.";
    let figures = audit(answer, &[]);
    let origins: Vec<_> = figures.iter().map(origin).collect();
    assert_eq!(origins, ["corpus://acme.htm", "corpus://bolt.htm"]);
}

#[test]
fn the_same_digits_in_another_unit_or_an_exhibits_number_are_no_source() {
    for answer in [
        "Acme's backlog margin moved −30 basis points.",
        "Acme's credit agreement costs 10.40% a year.",
    ] {
        let figure = last(answer, &[]);
        assert_eq!((figure.status, origin(&figure)), (Mark::Unsupported, ""));
    }
}

#[test]
fn a_figure_that_was_read_is_not_put_down_to_a_calculation() {
    let figure = last("Acme's research cost $2,474 million.", &["2891 - 417"]);
    assert_eq!(origin(&figure), "corpus://acme.htm");
}

#[test]
fn a_short_amount_that_the_agent_was_never_shown_has_no_source() {
    let answer = "Acme's backlog was $29.6 billion.";
    let cases = [
        (
            "Freight costs increased by $140 million. The back",
            Mark::Unsupported,
        ),
        ("log was $29.6 billion.", Mark::Sourced),
    ];
    for (passage, status) in cases {
        let mut material = Material::of_reading(&[("corpus://acme.htm", ACME)], &[]);
        material.passages = passage.to_owned();
        material.edges = vec![passage.to_owned()];
        let index = Index::of(&material);
        assert_eq!(Tracer::new(&index, "", answer).figures()[0].status, status);
    }
}

#[test]
fn a_misquotation_comes_with_what_the_source_says() {
    use MistakeKind::*;
    let cases = [
        ("Acme's 2024 sales were $45,107 million.", Period, "$48,213"),
        (
            "Bolt's operating income in the second quarter of 2024 was $3,859 million.",
            Period,
            "1,983",
        ),
        ("Acme's sales were $48.2 million.", Scale, "$48,213 million"),
        ("Acme's freight costs: −$140 million.", Sign, "an increase"),
        (
            "Acme's 2023 net income was $1,368 million.",
            Sign,
            "(1,368)",
        ),
        ("Acme's diluted EPS was $4.63 in 2024.", Label, "$4.57"),
        (
            "| Acme | 2024 |\n|---|---|\n| Net sales | 30,502 |",
            Label,
            "$48,213",
        ),
        (
            "Acme's 2024 net income was −$5,711 million.",
            Sign,
            "positive",
        ),
        ("Bolt's net sales were $48,213 million.", Company, "another"),
        ("Acme's 2024 marketing was $7,985 million.", Digits, "7,895"),
    ];
    for (answer, kind, says) in cases {
        let figure = last(answer, &[]);
        assert_eq!(figure.status, Mark::Misquoted, "{answer}");
        let mistake = figure.mistake.unwrap();
        assert_eq!(mistake.kind, kind, "{answer}");
        assert!(mistake.says.contains(says), "{answer}: {}", mistake.says);
    }
}

#[test]
fn last_years_figure_may_be_given_for_comparison() {
    let answers = [
        "Acme's 2024 sales were $48,213 million, up from $45,107 million.",
        "Acme's sales rose from $45,107 million to $48,213 million, a gain on what it had sold in 2023.",
        "Acme's sales were $48,213 million (a record; fiscal 2023 $45,107 million).",
    ];
    for answer in answers {
        let figures = audit(answer, &[]);
        assert!(
            figures.iter().all(|it| it.status == Mark::Sourced),
            "{answer}"
        );
    }
}

const CHANGES: &str = "| Acme, $ millions | 2023 | 2024 | Change |\n|---|---|---|---|\n";

#[test]
fn mental_arithmetic_is_derived_from_its_row_column_or_sentence() {
    let cases = [
        (
            format!("{CHANGES}| Research | 2,891 | 2,474 | −417 |"),
            "2,891 - 2,474",
        ),
        (
            format!("{CHANGES}| Research | 2,891 |\n| Marketing | 6,321 |\n| Total | 9,212 |"),
            "6,321 + 2,891",
        ),
        (
            "Acme earned $7,342 million on sales of $48,213 million, a margin of 15.2%.".to_owned(),
            "$7,342 million / $48,213 million",
        ),
        (
            "Acme's net sales grew 6.9%.".to_owned(),
            "$48,213 / $45,107 - 1",
        ),
    ];
    for (answer, formula) in cases {
        let figure = last(&answer, &[]);
        assert_eq!((figure.status, origin(&figure)), (Mark::Derived, formula));
        assert!(figure.inputs().iter().all(|it| it.status == Mark::Sourced));
    }
}

#[test]
fn a_sum_of_unrelated_figures_explains_nothing() {
    // 30,502 + 1,764, from two companies and two years.
    let answer = "Acme's cost of sales was $30,502 million.\n\n\
        Bolt's operating income was $1,764 million a year ago.\n\nGoodwill is $32,266 million.";
    assert_eq!(last(answer, &[]).status, Mark::Unsupported);
}

#[test]
fn wrong_arithmetic_is_flagged_with_the_right_result() {
    let cases = [
        (
            format!("{CHANGES}| Research | 2,891 | 2,474 | −471 |"),
            "417",
        ),
        (
            "Acme's margin is 7,342 / 48,213 = 16.2%.".to_owned(),
            "15.23%",
        ),
    ];
    for (answer, result) in cases {
        let figure = last(&answer, &[]);
        assert!(figure.status.is_flag(), "{answer}");
        let mistake = figure.mistake.unwrap();
        assert_eq!(mistake.kind, MistakeKind::Arithmetic);
        assert!(mistake.says.ends_with(result), "{}", mistake.says);
    }
}

#[test]
fn a_term_of_a_formula_is_not_derived_from_its_result() {
    let figures = audit(
        "Acme's share: 3,333 / 48,213 = 6.91%.",
        &["3333 / 48213 * 100"],
    );
    assert_eq!(
        (figures[0].status, origin(&figures[0])),
        (Mark::Unsupported, "")
    );
}

#[test]
fn a_change_in_the_wrong_direction_is_misquoted() {
    let figure = last(
        &format!("{CHANGES}| Research | 2,891 | 2,474 | +417 |"),
        &[],
    );
    assert_eq!(figure.mistake.unwrap().kind, MistakeKind::Sign);
}

#[test]
fn a_calculation_may_take_a_mental_subtotal_or_a_day_count() {
    let cases = [
        (
            "10369 / 48213 * 100",
            "Acme's overheads took 21.5% of sales.",
        ),
        ("15711 / 91", "Bolt sold $172.6 million a day."),
    ];
    for (expression, answer) in cases {
        assert_eq!(last(answer, &[expression]).status, Mark::Calculated);
    }
    let invented = last(
        "Acme's overheads took 21.7% of sales.",
        &["10469 / 48213 * 100"],
    );
    assert_eq!(invented.status, Mark::Unsupported);
}

#[test]
fn a_calculation_from_another_years_column_is_misquoted() {
    let margins = ["7342 / 48213 * 100", "6981 / 45107 * 100"];
    let wrong = last("Acme's 2024 margin was 15.5%.", &margins[1..]);
    assert_eq!(wrong.mistake.unwrap().kind, MistakeKind::Period);
    let compared = last("Acme's 2024 margin was 15.2%. It had been 15.5%.", &margins);
    assert_eq!(compared.status, Mark::Calculated);
}

#[test]
fn a_chain_of_calculations_is_followed_to_its_documents() {
    let figure = last("Acme grew 6.89%.", &["48213 - 45107", "3106 / 45107 * 100"]);
    let chain: Vec<_> = figure.chain().into_iter().map(origin).collect();
    let acme = "corpus://acme.htm";
    assert_eq!(chain, ["48213 - 45107", acme, acme, acme]);
}

#[test]
fn no_part_of_an_answer_makes_the_audit_panic() {
    let answer = format!(
        "## Acme — 2024\n{CHANGES}| R&D | (2,891) | 2,474 | −417 (−14.4%) | 0 |\n|\n|5\n\
         - ≈ €1.2bn × 3 = ½ of 7,342 / (48,213 − 0) ^ 2 = 0% respectively, vs. Bolt’s 1e9x"
    );
    for (at, _) in answer.char_indices() {
        for part in [&answer[..at], &answer[at..]] {
            let length = part.chars().count();
            assert!(audit(part, &[]).iter().all(|it| it.end <= length));
        }
    }
}
