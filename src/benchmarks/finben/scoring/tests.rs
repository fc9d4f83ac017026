//! Examples of how replies are read under each scoring.

use super::*;
use crate::benchmarks::finben::datasets::find;

fn metric(name: &str, scoring: Scoring, row: &Row, reply: &str, metric: &str) -> Option<f64> {
    score(find(name).unwrap(), scoring, &[Answered { row, reply }]).metrics[metric]
}

fn strings(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

#[test]
fn a_choice_is_what_the_reply_states_and_not_a_substring() {
    let cases = [
        ("ma", "The deal is incomplete.", None, Some("complete")),
        (
            "ma",
            "It was completed.",
            Some("complete"),
            Some("complete"),
        ),
        ("ma", "A rumor", Some("rumour"), None),
        ("sc", "This is not causal.", Some("noise"), Some("causal")),
        ("polish", "I cannot say; I have no data.", None, Some("no")),
        (
            "acl18",
            "The enterprise will fall.",
            Some("fall"),
            Some("rise"),
        ),
        (
            "acl18",
            "I cannot predict whether it will rise.",
            None,
            Some("rise"),
        ),
        ("acl18", "It is unlikely to rise.", None, Some("rise")),
        (
            "acl18",
            "<think>Rise?</think>Fall",
            Some("fall"),
            Some("rise"),
        ),
        ("headlines", "No it does not.", Some("no"), Some("no")),
        ("acl18", "Sorry.", None, Some("fall")),
        ("finarg_arc", "No relation", Some("norelation"), None),
        (
            "fpb",
            "Negative. Nothing here is positive.",
            Some("negative"),
            Some("positive"),
        ),
        (
            "fpb",
            "It has positive and negative parts.\n**Answer:** neutral",
            Some("neutral"),
            Some("positive"),
        ),
        (
            "fpb",
            "Positive or negative, it is hard to say.",
            None,
            Some("positive"),
        ),
        (
            "ccfraud",
            "I can't provide a 'good' or 'bad' label.",
            None,
            Some("good"),
        ),
        (
            "mlesg",
            "Water Stress\nRationale: the Board will pay.",
            Some("water stress"),
            Some("pay"),
        ),
        (
            "mlesg",
            "Firms pay their board members well",
            None,
            Some("pay"),
        ),
        (
            "multifin",
            "tax and accounting",
            Some("tax & accounting"),
            None,
        ),
        (
            "fpb",
            "Not negative; I classify this one as neutral, if positive in tone",
            Some("neutral"),
            Some("positive"),
        ),
        (
            "sc",
            "It isn't really causal.",
            Some("noise"),
            Some("causal"),
        ),
        ("headlines", "yes.", Some("yes"), Some("no")),
    ];
    for (name, reply, sound, reference) in cases {
        let dataset = find(name).unwrap();
        let row = Row {
            choices: dataset.labels.clone(),
            ..Row::default()
        };
        let read = |scoring| {
            if let Reading::Label { predicted, .. } = Reading::of(dataset, scoring, &row, reply) {
                predicted
            } else {
                unreachable!()
            }
        };
        assert_eq!(
            (
                read(Scoring::Sound).as_deref(),
                read(Scoring::Reference).as_deref()
            ),
            (sound, reference),
            "{reply}"
        );
    }
}

#[test]
fn an_answer_is_its_final_number_at_a_fair_rounding() {
    let cases = [
        ("0.935", "93.5%", true),
        ("688.0", "688", true),
        ("0.21651", "In 2019 it was 21.7%.", true),
        ("0.24", "0.2", false),
        ("0.02439", "2.4%", true),
        ("5.2", "The answer is 5.2 (= 10.4 / 2)", true),
        ("5.2", "The answer is 10.4 / 2 = 5.2", true),
        ("3", "3 years", true),
        ("-12.5", "It increased by 12.5, after a loss", false),
        ("-4.0", "It decreased by $4 million", true),
        ("-4.0", "4", false),
        ("12122", "$12,122 thousand", true),
        ("$36.5 million", "$36.5 billion", false),
        ("$36.5 million", "36,500,000", true),
        ("35.8", "60.94 - 25.14 = 35.8", true),
        ("35.8", "Not 35.8. The answer is 40, up from 35.8", false),
        ("2018", "In 2018.", true),
        ("2018", "2019", false),
        ("2018\n2017", "2017 and 2018", true),
        ("yes", "Yes, it did.", true),
        ("the U.S. dollar", "U.S. Dollar.", true),
        ("0.935", "93.5", false),
        ("2000.0", "2000", true),
    ];
    for (gold, reply, is_right) in cases {
        let row = Row {
            answer: gold.into(),
            ..Row::default()
        };
        assert_eq!(
            metric("finqa", Scoring::Sound, &row, reply, "acc"),
            Some(f64::from(is_right)),
            "{gold} / {reply}"
        );
    }
}

#[test]
fn each_fault_of_the_reference_costs_only_under_its_own_scoring() {
    let tagged = Row {
        token: strings("At 9:30 Acme Corp rose"),
        label: strings("O O B-ORG I-ORG O"),
        ..Row::default()
    };
    let named = Row {
        text: "Ann met Acme Corp".into(),
        label: strings("B-PER O B-ORG I-ORG"),
        ..Row::default()
    };
    let cases = [
        (
            "tsa",
            Row {
                answer: "-0.5".into(),
                ..Row::default()
            },
            "From -1 (bearish) to 1 (bullish): -0.5",
            "rmse",
            0.0,
            1.5,
        ),
        (
            "finer_ord",
            tagged,
            "Here you go\nAt:O\n9:30:O\nAcme: B-ORG\nCorp:I-ORG\nrose:O",
            "f1",
            1.0,
            0.0,
        ),
        (
            "ner",
            named.clone(),
            "Ann, PER\nAcme Corp, ORG",
            "entity_f1",
            1.0,
            2.0 / 3.0,
        ),
        (
            "ner",
            named,
            "Ann, PER; Acme Corp, ORG",
            "entity_f1",
            1.0,
            0.0,
        ),
        (
            "finred",
            Row {
                label: vec!["Acme ; Ann ; founded_by".into()],
                ..Row::default()
            },
            "\n- acme;Ann; founded by",
            "f1",
            1.0,
            0.0,
        ),
        (
            "ectsum",
            Row {
                text: "Sales rose\nGood day".into(),
                label: strings("1 0"),
                ..Row::default()
            },
            "1. 1\n2. 0",
            "rouge2",
            1.0,
            0.0,
        ),
    ];
    for (name, row, reply, measure, sound, reference) in cases {
        assert_eq!(
            [Scoring::Sound, Scoring::Reference]
                .map(|scoring| metric(name, scoring, &row, reply, measure)),
            [Some(sound), Some(reference)],
            "{name}"
        );
    }
}

#[test]
fn a_mark_may_stand_at_either_end_of_its_line() {
    let row = Row {
        text: "Sales rose\nGood day".into(),
        label: strings("1 0"),
        ..Row::default()
    };
    for reply in [
        "[1, 0]",
        "1) 1\n2)0",
        "Sales rose (1)\nGood day: 0",
        "1 - Sales\n0: Good",
    ] {
        let rouge = metric("ectsum", Scoring::Sound, &row, reply, "rouge1");
        assert_eq!(rouge, Some(1.0), "{reply}");
    }
}

#[test]
fn an_entity_may_be_listed_in_several_ways() {
    let row = Row {
        text: "Acme Corp rose".into(),
        label: strings("B-ORG I-ORG O"),
        ..Row::default()
    };
    for reply in [
        "- Acme Corp (ORG)",
        "1. Acme Corp: organization",
        "Answer: Acme Corp, 'ORG'",
    ] {
        let f1 = metric("ner", Scoring::Sound, &row, reply, "entity_f1");
        assert_eq!(f1, Some(1.0), "{reply}");
    }
}
