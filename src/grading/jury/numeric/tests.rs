//! Tables of checks and answers, with the vote that each must get.

use super::*;
use crate::questions::Check;
use Vote::{Abstain, Fail, Pass};

fn vote(check: &Check, answer: &str) -> Vote {
    judge(Case {
        question: "What was it?",
        answer,
        check,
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
        })
    };
    assert!(verdict("I cannot work out $1,000 at that rate.").declined);
    assert_eq!(
        [verdict("$1,157.63").vote, verdict("$1,150.00").vote],
        [Pass, Fail]
    );
}
