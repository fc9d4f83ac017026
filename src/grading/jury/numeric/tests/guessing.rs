//! Answers that hold the target without standing by it.

use super::*;

#[test]
fn running_through_values_earns_nothing() {
    let ladder = |line: fn(u32) -> String| String::from_iter((100..140).map(line));
    let labelled = ladder(|tenths| format!("Net margin: {}.{}%\n", tenths / 10, tenths % 10));
    let bare = ladder(|tenths| format!("{}.{}%, ", tenths / 10, tenths % 10));
    let check = "Net margin: 12.3%";
    assert_votes(&[
        (check, &labelled, Fail),
        (check, &bare, Fail),
        (
            check,
            "The margin was 11.0%. The margin was 12.3%. The margin was 14.0%.",
            Fail,
        ),
        (
            check,
            "It might be 11.0%. It could also be 12.3%. Or maybe it is 14.0%.",
            Fail,
        ),
        (
            "DSO: 29.4 days",
            "DSO is 20.0 days, 29.4 days or 40.0 days.",
            Fail,
        ),
        (
            check,
            "Net margin: 12.3%\nGross margin: 14.0%\nOperating margin: 13.1%",
            Pass,
        ),
        (
            check,
            "The net margin was 12.3%. It could be 14.0% of sales by 2030.",
            Pass,
        ),
    ]);
}

#[test]
fn the_figure_that_was_asked_for_must_not_be_given_up_at_the_end() {
    let check = Check {
        dealbreaker: true,
        tolerance: Some("0.5%".into()),
        ..Check::new("Net income: $93,736 million")
    };
    for (answer, expected) in [
        (
            "Net income was $93,736 million.\n\nFinal answer: $50,000 million",
            Fail,
        ),
        (
            "Net income is $93,736 million. Wait. The correct net income is $50,000 million.",
            Fail,
        ),
        (
            "Net income is $50,000 million. Wait. The correct net income is $93,736 million.",
            Pass,
        ),
        (
            "<think>Revenue: $391,035 million.</think><answer>$93,736 million</answer>",
            Pass,
        ),
        (
            "Net income was $93,736 million. The correct dividend is $15,234 million.",
            Pass,
        ),
        (
            "It was $60,000 million. Net income was $93,736 million. Answer: $33,736 million",
            Pass,
        ),
    ] {
        let verdict = judge(Case {
            question: "What was net income, and how did it change?",
            answer,
            check: &check,
            steps: None,
        });
        assert_eq!(verdict.vote, expected, "{answer}");
    }
}
