//! `tickmark compare`, as text.

use super::words::{dollars, duration, estimate, or_dash, percent, yes_or_no};
use super::{Page, Style};
use crate::base::inference::FEW_QUESTIONS;
use crate::base::text::counted;
use crate::grading::compare::{Comparison, Conclusion, Method, Pair, Test};

pub const GRADE_ALIKE: &str =
    "Grade both runs by one set of rubrics, with `tickmark grade RUN --questions FILE`.";

pub fn write(comparison: &Comparison, notes: &[String], style: Style) -> String {
    let mut page = Page::new(style);
    standings(&mut page, comparison);
    for pair in &comparison.pairs {
        page.heading(&format!("{} against {}", pair.a, pair.b));
        let mut conclusion = conclusion(pair);
        if comparison.pairs.len() > 1 && pair.p_holm.is_some() {
            conclusion += &format!(" Holm-corrected p: {}.", probability(pair.p_holm));
        }
        page.indented(1, conclusion);
        if let Some(sentence) = corrected(pair) {
            page.indented(1, sentence);
        }
        tests(&mut page, pair);
        differences(&mut page, pair);
    }
    page.paragraphs(notes);
    page.finish()
}

fn standings(page: &mut Page, comparison: &Comparison) {
    let rows = comparison.models.iter().map(|standing| {
        let mark = if standing.complete {
            ""
        } else {
            " (incomplete)"
        };
        vec![
            format!("{}{mark}", standing.model),
            estimate(standing.partial_credit),
            dollars(standing.cost_per_episode_usd),
            or_dash(standing.on_cost_front, yes_or_no),
            or_dash(standing.episode_latency_ms, duration),
            or_dash(standing.on_latency_front, yes_or_no),
        ]
    });
    let header = [
        "Model",
        "Partial Credit",
        "Cost/episode",
        "Pareto on cost",
        "Time/episode",
        "Pareto on latency",
    ];
    page.table("", header, rows);
}

pub(super) fn conclusion(pair: &Pair) -> String {
    let Pair { a, b, test, .. } = pair;
    let threshold = pair.threshold.unwrap_or(1.0) * 100.0;
    match pair.verdict {
        Conclusion::ABetter => format!("{a} is better."),
        Conclusion::BBetter => format!("{b} is better."),
        Conclusion::DifferentRubrics => {
            format!("No winner is named, because their rubrics differ. {GRADE_ALIKE}")
        }
        Conclusion::NotShown if pair.largest_differences.is_empty() => format!(
            "They score the same on every question. \
             On others they could differ by about {threshold:.1} points."
        ),
        Conclusion::NotShown => format!(
            "No difference is shown. \
             The set is too small to tell apart models within about {threshold:.1} points."
        ),
        Conclusion::TooFewQuestions => format!(
            "The set is too small to tell: {} scored for both, \
             and a conclusion needs {FEW_QUESTIONS}.",
            counted(test.questions, "question")
        ),
    }
}

/// What the difference becomes by people's labels, which may not bear out the jury's verdict.
pub(super) fn corrected(pair: &Pair) -> Option<String> {
    let corrected = pair.corrected?;
    let mut sentence = format!(
        "Corrected for the jury's error by {}, {} minus {} is {} points",
        counted(corrected.episodes, "labelled episode"),
        pair.a,
        pair.b,
        points(Some(corrected.mean))
    );
    let Some([low, high]) = corrected.ci95 else {
        return Some(sentence + ".");
    };
    sentence += &format!(" (95%: {} to {}).", points(Some(low)), points(Some(high)));
    if (pair.verdict == Conclusion::ABetter && low <= 0.0)
        || (pair.verdict == Conclusion::BBetter && high >= 0.0)
    {
        sentence += " That does not confirm the jury's verdict.";
    }
    Some(sentence)
}

fn tests(page: &mut Page, pair: &Pair) {
    let mut rows = vec![test_row("All", &pair.test)];
    if pair.categories.len() > 1 {
        for (category, test) in &pair.categories {
            rows.push(test_row(category, test));
        }
    }
    page.table(
        "",
        [
            "",
            "Questions",
            "Difference (points)",
            "95% interval",
            "p",
            "Test",
        ],
        rows,
    );
}

fn test_row(name: &str, test: &Test) -> Vec<String> {
    vec![
        name.to_owned(),
        test.questions.to_string(),
        points(test.difference),
        interval(test),
        probability(test.p_value),
        or_dash(test.method, |method| match method {
            Method::TTest => "t-test".to_owned(),
            Method::Permutation => "exact".to_owned(),
        }),
    ]
}

fn differences(page: &mut Page, pair: &Pair) {
    let questions = pair.largest_differences.iter().map(|difference| {
        vec![
            difference.question.clone(),
            percent(Some(difference.a)),
            percent(Some(difference.b)),
        ]
    });
    page.table("", ["Differ most", &pair.a, &pair.b], questions);
    let settings = pair
        .settings_that_differ
        .iter()
        .map(|setting| vec![setting.clone()]);
    page.table("", ["Settings that differ"], settings);
}

pub(super) fn interval(test: &Test) -> String {
    let [low, high] = test.ci95;
    or_dash(low, |_| format!("{} to {}", points(low), points(high)))
}

pub(super) fn points(difference: Option<f64>) -> String {
    or_dash(difference, |difference| {
        format!("{:+.1}", difference * 100.0)
    })
}

fn probability(p: Option<f64>) -> String {
    match p {
        Some(p) if p < 0.001 => "<0.001".to_owned(),
        _ => or_dash(p, |p| format!("{p:.3}")),
    }
}
