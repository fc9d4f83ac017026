//! `tickmark compare`, as text.

use super::words::{dollars, duration, estimate, or_dash, percent};
use super::{Page, Style};
use crate::base::text::counted;
use crate::grading::compare::{Comparison, Conclusion, FEW_QUESTIONS, Pair, Test};

fn points(difference: Option<f64>) -> String {
    or_dash(difference, |difference| {
        format!("{:+.1}", difference * 100.0)
    })
}

fn probability(p: Option<f64>) -> String {
    or_dash(p, |p| {
        if p < 0.001 {
            "<0.001".into()
        } else {
            format!("{p:.3}")
        }
    })
}

fn test_cells(test: &Test) -> Vec<String> {
    vec![
        test.questions.to_string(),
        points(test.difference),
        or_dash(test.ci95[0], |low| {
            format!(
                "{} to {}",
                points(Some(low.max(-1.0))),
                points(test.ci95[1].map(|high| high.min(1.0)))
            )
        }),
        probability(test.p_value),
    ]
}

pub fn write(comparison: &Comparison, notes: &[String], style: Style) -> String {
    let mut page = Page::new(style);
    let front = |on: Option<bool>| or_dash(on, |on| if on { "yes" } else { "no" }.to_owned());
    let standings = comparison.models.iter().map(|it| {
        vec![
            it.model.clone(),
            estimate(it.partial_credit),
            dollars(it.cost_per_episode_usd),
            front(it.on_cost_front),
            or_dash(it.episode_latency_ms, duration),
            front(it.on_latency_front),
        ]
    });
    page.table(
        "",
        [
            "Model",
            "Partial Credit",
            "Cost/episode",
            "Pareto on cost",
            "Time/episode",
            "Pareto on latency",
        ],
        standings,
    );
    comparison
        .pairs
        .iter()
        .for_each(|it| pair(&mut page, it, comparison.pairs.len() > 1));
    page.paragraphs(notes);
    page.finish()
}

fn pair(page: &mut Page, pair: &Pair, is_one_of_several: bool) {
    let Pair { a, b, test, .. } = pair;
    page.heading(&format!("{a} against {b}"));
    let margin = test.ci95[1]
        .zip(test.difference)
        .map_or(0.0, |(high, difference)| (high - difference) * 100.0);
    let conclusion = match pair.verdict {
        Conclusion::ABetter => format!("{a} is better."),
        Conclusion::BBetter => format!("{b} is better."),
        Conclusion::NotShown if margin < 0.05 => "They score the same.".to_owned(),
        Conclusion::NotShown => format!(
            "No difference is shown. The set is too small to tell apart models within about {margin:.1} points."
        ),
        Conclusion::TooFewQuestions => {
            format!(
                "The set is too small to tell: {} scored for both, and a conclusion needs {FEW_QUESTIONS}.",
                counted(test.questions, "question")
            )
        }
    };
    page.indented(
        1,
        conclusion
            + &if is_one_of_several {
                format!(" Holm-corrected p: {}.", probability(pair.p_holm))
            } else {
                String::new()
            },
    );
    let categories = pair
        .categories
        .iter()
        .filter(|_| pair.categories.len() > 1)
        .map(|(name, test)| (name.as_str(), test));
    let rows = std::iter::once(("All", test))
        .chain(categories)
        .map(|(name, test)| [vec![name.to_owned()], test_cells(test)].concat());
    page.table(
        "",
        ["", "Questions", "Difference (points)", "95% interval", "p"],
        rows,
    );
    page.table(
        "",
        ["Differ most", a, b],
        pair.largest_differences.iter().map(|it| {
            vec![
                it.question.clone(),
                percent(Some(it.a)),
                percent(Some(it.b)),
            ]
        }),
    );
    page.table(
        "",
        ["Settings that differ"],
        pair.settings_that_differ
            .iter()
            .map(|setting| vec![setting.clone()]),
    );
}
