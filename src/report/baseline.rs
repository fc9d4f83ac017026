//! `tickmark compare --baseline`: one row for each other model.

use super::comparison::{GRADE_ALIKE, corrected, interval, points};
use super::words::{dollars, duration, or_dash, percent};
use super::{Page, Style};
use crate::base::inference::FEW_QUESTIONS;
use crate::base::text::{counted, thousands};
use crate::grading::compare::{Change, Comparison, Conclusion, Pair};

pub fn write(comparison: &Comparison, baseline: &str, notes: &[String], style: Style) -> String {
    let mut page = Page::new(style);
    let mut models = comparison.models.iter();
    if let Some(standing) = models.find(|standing| standing.model == baseline) {
        page.line(format!(
            "Against {baseline}: Partial Credit {}, cost/episode {}, time/episode {}",
            percent(standing.partial_credit.mean),
            dollars(standing.cost_per_episode_usd),
            or_dash(standing.episode_latency_ms, duration)
        ));
    }
    let header = [
        "Model",
        "Points",
        "95% interval",
        "Cost/episode",
        "Time/episode",
        "Verdict",
    ];
    page.table("", header, comparison.pairs.iter().map(row));
    page.paragraphs(&Vec::from_iter(
        comparison.pairs.iter().filter_map(corrected),
    ));
    page.paragraphs(&[explanations(&comparison.pairs), notes.to_vec()].concat());
    page.finish()
}

fn row(pair: &Pair) -> Vec<String> {
    vec![
        pair.a.clone(),
        points(pair.test.difference),
        interval(&pair.test),
        with_change(
            dollars(pair.cost_per_episode_usd.a),
            pair.cost_per_episode_usd,
        ),
        with_change(
            or_dash(pair.episode_latency_ms.a, duration),
            pair.episode_latency_ms,
        ),
        verdict(pair),
    ]
}

fn with_change(figure: String, change: Change) -> String {
    match change.difference.zip(change.b.filter(|base| *base > 0.0)) {
        Some((difference, base)) => {
            // Adding zero turns -0 into 0.
            let percent = (difference / base * 100.0).round() + 0.0;
            format!("{figure} ({percent:+}%)")
        }
        None => figure,
    }
}

fn verdict(pair: &Pair) -> String {
    match (pair.verdict, pair.more_questions) {
        (Conclusion::ABetter, _) => "better".to_owned(),
        (Conclusion::BBetter, _) => "worse".to_owned(),
        (Conclusion::DifferentRubrics, _) => "other rubrics".to_owned(),
        (_, Some(1)) => "undecided: about 1 more question".to_owned(),
        (_, Some(more)) => format!("undecided: about {} more questions", thousands(more)),
        (_, None) => "undecided".to_owned(),
    }
}

fn explanations(pairs: &[Pair]) -> Vec<String> {
    let has = |verdict| pairs.iter().any(|pair| pair.verdict == verdict);
    let mut lines = Vec::new();
    let counts = || pairs.iter().map(|pair| pair.test.questions);
    let most = counts().max().unwrap_or(0);
    let mut line = format!(
        "Points are the difference in Partial Credit over {}",
        counted(most, "question")
    );
    line += &match counts().min().filter(|fewest| *fewest < most) {
        Some(fewest) => format!(", or for some as few as {fewest}."),
        None => ".".to_owned(),
    };
    lines.push(line);
    if pairs.len() > 1 {
        lines.push(format!(
            "The verdicts allow for there being {} comparisons, and the intervals do not.",
            pairs.len()
        ));
    }
    if has(Conclusion::TooFewQuestions) {
        lines.push(format!(
            "A verdict needs at least {FEW_QUESTIONS} questions."
        ));
    }
    if pairs.iter().any(|pair| pair.more_questions.is_some()) {
        lines.push(
            "That many more questions would probably settle it, if the difference is as large as it looks."
                .to_owned(),
        );
    }
    if has(Conclusion::DifferentRubrics) {
        lines.push(GRADE_ALIKE.to_owned());
    }
    lines
}
