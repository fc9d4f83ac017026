//! Tables of checks and answers, with the vote that each must get.

mod guessing;

use super::*;
use Vote::{Abstain, Fail, Pass};

fn judge(case: Case) -> Verdict {
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    runtime
        .unwrap()
        .block_on(NumericJudge::default().vote(case))
}

fn vote(check: &Check, answer: &str) -> Vote {
    judge(Case {
        question: "What was it?",
        answer,
        check,
        steps: None,
    })
    .vote
}

/// Each case is a check's criteria, an answer and the vote.
fn assert_votes(cases: &[(&str, &str, Vote)]) {
    for (criteria, answer, expected) in cases.iter().copied() {
        assert_eq!(
            vote(&Check::new(criteria), answer),
            expected,
            "{criteria} / {answer}"
        );
    }
}

#[test]
fn a_questions_scale_is_not_that_of_a_multiple_or_of_days() {
    for figure in ["1.25x", "45.2 days"] {
        let verdict = judge(Case {
            question: "What was it? State amounts in millions.",
            answer: &format!("The filing is in thousands. It was {figure}."),
            check: &Check::new(format!("It was {figure}")),
            steps: None,
        });
        assert_eq!(verdict.vote, Pass, "{figure}");
    }
}

#[test]
fn a_rank_is_no_rate_and_a_filings_own_label_names_its_line() {
    let check = Check {
        tolerance: Some("0.06".into()),
        ..Check::new("Acme's growth: 2.02%")
    };
    let verdict = judge(Case {
        question: "Rank their growth, as a percentage.",
        answer: "| Company | Rank | Growth |\n|---|---|---|\n| Acme | 2 | 3.50% |",
        check: &check,
        steps: None,
    });
    assert_eq!(verdict.vote, Fail);
    assert_votes(&[(
        "Capital expenditure: $3,236 million",
        "Purchases of equipment and intangible assets: $3,236 million",
        Pass,
    )]);
}

#[test]
fn a_figure_passes_at_the_checks_precision_in_any_notation() {
    let cases = [
        ("Revenue was $1.2bn", "Revenue: 1,200 million", Pass),
        ("Revenue was $1.2bn", "Revenue: $1.2 million", Fail),
        ("Revenue was $1.2bn", "Revenue: $1.2", Abstain),
        ("Revenue was $1.2bn", "(in millions) Revenue: 1,249", Pass),
        ("Margin is 12.3%", "12.34%", Pass),
        ("Margin is 12.3%", "12.4%", Fail),
        ("Margin is 12.3%", "12%", Fail),
        ("Margin is 12.5%", "0.125", Pass),
        ("Spread of 1,715 bps", "17.15 percentage points", Pass),
        ("Rose 2 percentage points", "It rose 2%", Fail),
        ("Growth was (3.47%)", "Sales fell 3.47%", Pass),
        ("Growth was -3.47%", "Growth was 3.47%", Fail),
        ("Growth was 3.47%", "Growth was -3.47%", Fail),
        ("Sales decreased by 5.5%", "Sales increased by 5.5%", Fail),
        ("Cash flow was negative $781", "$(781)", Pass),
        ("Leverage is 6.49x", "6.49 times", Pass),
        ("Margin is 12.3%", "It is 11.9%, 12.3% or 12.8%.", Fail),
        ("Margin is 12.3%", "Between 12.3% and 14%", Fail),
        ("Margin is 12.3%", "Margin rose from 11.9% to 12.3%", Pass),
        ("Margin rose from 11.9% to 12.3%", "12.3%", Abstain),
        ("Names the auditor", "EY", Abstain),
        ("Margin is above 12.3%", "15%", Abstain),
        ("It has 3 segments", "Three.", Abstain),
    ];
    assert_votes(&cases);
}

#[test]
fn a_figure_of_another_subject_sign_or_currency_does_not_pass() {
    let cases = [
        (
            "Net income was $2,746 million",
            "A net loss of $2,746 million",
            Abstain,
        ),
        (
            "Net income was $2,746 million",
            "It was not $2,746 million but $2,855 million",
            Fail,
        ),
        (
            "The change is +$1,022 million",
            "It decreased by $1,022 million",
            Fail,
        ),
        (
            "Revenue was $1.2 billion",
            "Revenue was €1.2 billion",
            Abstain,
        ),
        (
            "2022 EBITDA is $4.42 billion",
            "2021 EBITDA: $4.42 billion\n2022 EBITDA: $4.06 billion",
            Abstain,
        ),
        (
            "HD days of inventory are 77.60",
            "HD DIO: 111.89. LOW DIO: 77.60.",
            Abstain,
        ),
        ("Margin is 12.3%", "Margin is 12.3% to 15.0%.", Fail),
        (
            "Names Microsoft 365 as the driver",
            "Microsoft 365 was not it",
            Abstain,
        ),
        ("Members are over 53% of stays", "54%", Abstain),
    ];
    assert_votes(&cases);
    assert_eq!(
        vote(&Check::agreeing_with("0.75"), "The ratio is 0.75%."),
        Fail
    );
}

#[test]
fn arithmetic_comparisons_and_sign_conventions_do_not_fail_a_right_figure() {
    let cases = [
        (
            "1-Calendar Day change is equal to (2.79%)",
            "The 1-day change was -2.79%",
            Pass,
        ),
        (
            "Capex is $594 million",
            "FCF = $1,996M - $594M (capex) = $1,402M",
            Pass,
        ),
        (
            "The multiple is 11.47x",
            "11.47x versus 7.03x, which may be due to margins",
            Pass,
        ),
        (
            "EBITDA is $4.06 billion",
            "| $ millions | EBITDA |\n| A | 4,061 |",
            Pass,
        ),
        ("Margin is 27.88%", "| Margin (%) |\n| 27.88 |", Abstain),
        (
            "Capex was $1,577 million",
            "Capex was -$1,577 million",
            Abstain,
        ),
        (
            "Provision for/(benefit from) taxes was $(1,890) million",
            "A tax benefit of $1,890 million",
            Abstain,
        ),
    ];
    assert_votes(&cases);
}

#[test]
fn a_calculation_may_leave_out_the_unit_that_was_asked_for() {
    let check = Check {
        kind: CheckKind::Calculation,
        ..Check::agreeing_with("12.34%")
    };
    let vote = |answer| {
        judge(Case {
            question: "The yield? Answer as a percentage.",
            answer,
            check: &check,
            steps: None,
        })
        .vote
    };
    assert_eq!(
        [
            vote("12.34"),
            vote("It is 12.34%. So you gain 2.34%."),
            vote("Use (1+r)^n.")
        ],
        [Pass, Abstain, Abstain]
    );
}

#[test]
fn a_tolerance_replaces_the_precision() {
    let within = |tolerance: &str, answer| {
        vote(
            &Check {
                tolerance: Some(tolerance.into()),
                ..Check::new("Value is $200 million")
            },
            answer,
        )
    };
    assert_eq!(
        [
            within("2%", "$204m"),
            within("2%", "$204.1m"),
            within("0.1", "$0.2001 billion"),
            within("0.1", "$200.2m")
        ],
        [Pass, Fail, Pass, Fail]
    );
}

#[test]
fn a_reference_answer_must_be_the_result() {
    let check = Check::agreeing_with("0.042");
    assert_eq!(
        vote(
            &check,
            "167 / 3,991 = 4.19%. Therefore the margin is 4.19%."
        ),
        Pass
    );
    assert_eq!(
        vote(
            &check,
            "One ratio is 4.2%. Adding 1.1% to it, the answer is 5.3%.\nTherefore it is 5.3%."
        ),
        Fail
    );
    assert_eq!(vote(&check, "I cannot find it."), Fail);
}

#[test]
fn declining_a_calculation_is_told_apart_from_getting_it_wrong() {
    let check = Check {
        kind: CheckKind::Calculation,
        ..Check::agreeing_with("$1,157.63")
    };
    let verdict = |answer| {
        judge(Case {
            question: "What is $1,000 at 5%?",
            answer,
            check: &check,
            steps: None,
        })
    };
    assert!(verdict("I cannot work out $1,000 at that rate.").declined);
    assert_eq!(
        [verdict("$1,157.63").vote, verdict("$1,150.00").vote],
        [Pass, Fail]
    );
}

#[test]
fn a_figure_passes_only_for_its_own_subject_and_period() {
    let check = "Retail rent was $2M in 2024";
    let cases = [
        ("Retail rent was $2M in 2024.", Pass),
        ("In 2023, retail rent was $2M.", Abstain),
        ("Retail rent rose from $2M in 2023 to $3M in 2024.", Abstain),
        ("Retail rent rose from $1M in 2023 to $2M in 2024.", Pass),
        ("## 2023\n- Retail rent: $2M", Abstain),
        ("Wholesale rent was $2M in 2024.", Abstain),
        ("Legal fees were $2M.", Abstain),
        ("|Retail|2023|2024|\n|-|-|-|\n|Rent|$2M|$3M|", Abstain),
        ("|Retail|2023|2024|\n|-|-|-|\n|Rent|$1M|$2M|", Pass),
        ("|2024|Retail|Online|\n|-|-|-|\n|Rent|$5M|$2M|", Abstain),
    ];
    assert_votes(&cases.map(|(answer, vote)| (check, answer, vote)));
    assert_votes(&[
        ("Net income was $2,746M", "Revenue was $2,746M.", Abstain),
        ("Revenue was $2,746M", "Net sales were $2,746M.", Pass),
        (
            "Retail revenue was $4,086M",
            "Online revenue was $4,086M.",
            Abstain,
        ),
        (
            "Lowe's ratio is 2.95x",
            "Lowe's: 2.47x\nHome Depot: 2.95x",
            Abstain,
        ),
        (
            "FY2025 capex was $7,723M",
            "Capex was $7,723M in Q1 2025.",
            Abstain,
        ),
    ]);
}

#[test]
fn one_figure_does_not_pass_a_check_of_several_claims() {
    let answer = "Margin was 12.3%.";
    assert_votes(&[
        ("Margin was 12.3% because prices rose", answer, Abstain),
        (
            "Margin was 12.3% and the auditor resigned in May",
            answer,
            Abstain,
        ),
        ("Margin was 12.3%; guidance was withdrawn", answer, Abstain),
        ("Margin on goods and services was 12.3%", answer, Pass),
    ]);
}

#[test]
fn zeros_counts_and_ranges_are_not_matched_by_chance() {
    assert_votes(&[
        ("The charge was $0M", "The charge was $5,118.", Fail),
        ("The charge was $0M", "The charge was $0.", Pass),
        (
            "Lists the 5 prerequisites",
            "Consent, a vote, and 2 filings.",
            Abstain,
        ),
        (
            "The deal has 5 prerequisites",
            "The deal has 5 lenders.",
            Abstain,
        ),
        (
            "A share carries 1 vote",
            "A share carries 93.6% of the vote.",
            Fail,
        ),
        ("A share carries 10 votes", "Each share has 10 votes.", Pass),
        ("Terms are 1–14 years", "Terms are 1 to 3 years.", Abstain),
        (
            "EPS was $2.10",
            "EPS of $2.10 and $4.5 billion of sales",
            Pass,
        ),
    ]);
}

#[test]
fn other_notations_are_read_or_left_undecided() {
    let cases = [
        ("$7,250", r"\boxed{\$7\,250}", Pass),
        ("250", r"\boxed{7\,250}", Fail),
        ("250", "It is 7 250.", Abstain),
        ("7,250", "It is 7 250.", Abstain),
        ("€7,250", "It is €7.250.", Abstain),
        ("5%", "It is 12,5%.", Fail),
        ("4.375%", "The coupon is 4 3/8%.", Pass),
        ("8%", "The coupon is 4 3/8%.", Fail),
        ("8", "It is 3/8.", Abstain),
        ("0.375", "It is 3/8.", Abstain),
        ("RMB 58.3 billion", "Revenue was RMB58.3 billion.", Pass),
        ("RMB 58.3 billion", "Revenue was US$58.3 billion.", Abstain),
        ("₹85 crore", "Profit was ₹85 lakh.", Fail),
        ("₹620 crore", "Revenue was ₹6.2 billion.", Pass),
        ("37", "The answer is [37].", Abstain),
    ];
    for (gold, answer, expected) in cases {
        assert_eq!(
            vote(&Check::agreeing_with(gold), answer),
            expected,
            "{gold} / {answer}"
        );
    }
}

#[test]
fn a_plain_check_is_decided_against_a_worked_answer() {
    let question = "What was Apple's operating margin in fiscal 2024?";
    let workings = [
        "Operating income was $123,216 million and sales were $391,035 million.\n\
         123,216 / 391,035 = RESULT",
        "From the 10-K:\n- Operating income: $123,216M (2023: $114,301M)\n- Net sales: $391,035M\n\n\
         **Operating margin: RESULT**",
        "It was 29.8% in 2023, so the margin rose to RESULT.",
        "|AAPL|FY2023|FY2024|\n|-|-|-|\n|Margin|29.8%|RESULT|",
        "The answer is RESULT, up from fiscal 2023.",
    ];
    let checks = [
        Check::new("Apple's operating margin in fiscal 2024 was 31.5%"),
        Check::new("The margin was 31.5%"),
        Check::agreeing_with("31.5%"),
    ];
    for check in &checks {
        for working in workings {
            for (result, expected) in [("31.51%", Pass), ("33.2%", Fail)] {
                let answer = &working.replace("RESULT", result);
                let verdict = judge(Case {
                    question,
                    answer,
                    check,
                    steps: None,
                });
                assert_eq!(verdict.vote, expected, "{} / {answer}", check.criteria);
            }
        }
    }
}

#[test]
fn a_report_needs_more_words_in_common_and_may_round() {
    let filler = "Another item was 777 units.\n".repeat(30);
    let cases = [
        (
            "Retail margin was 15.98%",
            "Retail margin was 16.0%.",
            Abstain,
        ),
        ("Retail margin was 15.98%", "Retail margin was 17.0%.", Fail),
        (
            "Retail margin was 15.98%",
            "Retail margin was 15.98%.",
            Pass,
        ),
        ("Office rent was $2M", "It came to $2M.", Abstain),
        ("Office rent was $2M", "Office rent was $2.4M.", Abstain),
    ];
    for (criteria, line, expected) in cases {
        let report = format!("{filler}{line}");
        assert_eq!(vote(&Check::new(criteria), &report), expected, "{line}");
    }
}

proptest::proptest! {
    #![proptest_config(crate::base::testing::seeded(200))]
    #[test]
    fn an_answer_without_a_figure_like_the_checks_never_passes(
        answer in r"([0-6]{1,4}|[-–(),.$€%|#*'’ é\n/\[\]]|FY|Q1|20|Rent|in |\\,){0,40}",
    ) {
        let check = Check::new("Rent was $9.87 in FY2024");
        proptest::prop_assert_ne!(vote(&check, &answer), Pass);
        // Whatever stands round the right figure, the judge reads it without failing to run.
        let holding = format!("{answer} $9.87 {answer}");
        proptest::prop_assert!([Pass, Fail, Abstain].contains(&vote(&check, &holding)));
    }
}
