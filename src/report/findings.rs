//! Audits, comparisons and calibrations, as text.

use super::words::{dollars, duration, estimate, name_of, or_dash, percent, range};
use super::{Page, Style};
use crate::base::text::{clip, counted, squeeze};
use crate::grading::Scored;
use crate::grading::audit::{Audit, Mark, Source, Traced};
use crate::grading::compare::{Comparison, Conclusion, FEW_QUESTIONS, Pair, Test};
use crate::grading::jury::calibration::{Agreement, Calibration};

const DISAGREEMENTS_SHOWN: usize = 25;

pub fn audit(page: &mut Page, heading: &str, audit: &Audit, episode: &Scored) {
    let grounded = audit
        .figures
        .iter()
        .filter(|figure| figure.status != Mark::Unsupported)
        .count();
    page.heading(&format!(
        "{heading}: {grounded} of {} grounded",
        counted(audit.figures.len(), "figure")
    ));
    let mut seen = std::collections::HashSet::new();
    for figure in audit
        .figures
        .iter()
        .filter(|figure| seen.insert((&figure.text, figure.status)))
    {
        let mark = if figure.status == Mark::Unsupported {
            "✗"
        } else {
            "✓"
        };
        page.indented(
            1,
            format!(
                "{mark} {:<18} {:<11} {}",
                figure.text,
                name_of(figure.status),
                squeeze(&source(figure))
            ),
        );
    }
    audit
        .unseen_citations
        .iter()
        .for_each(|url| page.indented(1, format!("cited but never fetched or seen: {url}")));
    audit
        .undated_pages
        .iter()
        .for_each(|url| page.indented(1, format!("page of unknown date: {url}")));
    for failed in audit.failed_checks(episode) {
        page.indented(
            1,
            format!(
                "failed, {}: {}",
                failed
                    .cause
                    .map_or("no single target figure".into(), name_of),
                clip(&squeeze(&failed.criteria), 140)
            ),
        );
    }
}

fn source(figure: &Traced) -> String {
    match &figure.source {
        None => String::new(),
        Some(Source::Text {
            url,
            section,
            row,
            column,
            ..
        }) => {
            let place: Vec<_> = [section, row, column]
                .into_iter()
                .flatten()
                .map(|part| clip(part, 50))
                .collect();
            format!("{} ({url})", place.join(" / "))
        }
        Some(Source::Calculation {
            expression, inputs, ..
        }) => {
            let invented: Vec<&str> = inputs
                .iter()
                .filter(|input| input.status == Mark::Unsupported)
                .map(|input| input.text.as_str())
                .collect();
            format!(
                "= {}{}",
                clip(expression, 90),
                if invented.is_empty() {
                    String::new()
                } else {
                    format!(", with no source for {}", invented.join(", "))
                }
            )
        }
    }
}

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

pub fn comparison(comparison: &Comparison, notes: &[String], style: Style) -> String {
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

pub fn calibration(calibration: &Calibration) -> String {
    let mut page = Page::new(Style::Terminal);
    let all = || calibration.judges.iter().chain(&calibration.jury);
    let row = |judge: &str, it: &Agreement| {
        let kappa = or_dash(it.kappa.zip(it.kappa_ci95), |(kappa, [low, high])| {
            format!("{kappa:.2} ({low:.2} to {high:.2})")
        });
        let with_range = |figure: String, ends| format!("{figure} ({})", range(ends));
        let mistakes = [
            with_range(it.false_passes.to_string(), it.false_pass_rate_ci95),
            with_range(it.false_fails.to_string(), it.false_fail_rate_ci95),
        ];
        [
            &[
                judge.to_owned(),
                format!("{}/{}", it.decided, it.items),
                with_range(percent(it.accuracy), it.accuracy_ci95),
                kappa,
            ][..],
            &mistakes,
        ]
        .concat()
    };
    let header = [
        "Judge",
        "Decided",
        "Accuracy",
        "Kappa",
        "False passes (interval of rate)",
        "False fails (interval of rate)",
    ];
    page.table(
        "Agreement with the labels (95% intervals)",
        header,
        all().map(|it| row(&it.judge, &it.all)),
    );
    page.table(
        "Without the refusals",
        header,
        all()
            .filter(|it| it.without_refusals.items < it.all.items)
            .map(|it| row(&it.judge, &it.without_refusals)),
    );
    for judge in &calibration.judges {
        let rows = judge
            .disagreements
            .iter()
            .take(DISAGREEMENTS_SHOWN)
            .map(|it| {
                vec![
                    it.row.to_string(),
                    if it.label { "false fail" } else { "false pass" }.into(),
                    clip(&it.criteria, 40).into_owned(),
                    clip(&it.reason, 100).into_owned(),
                ]
            });
        let rest = if judge.disagreements.len() > DISAGREEMENTS_SHOWN {
            " (--json lists all)"
        } else {
            ""
        };
        page.table(
            &format!(
                "{}: {}{rest}",
                judge.judge,
                counted(judge.disagreements.len(), "disagreement")
            ),
            ["Row", "", "Check", "The judge's reason"],
            rows,
        );
        page.paragraphs(&Vec::from_iter(judge.first_error.as_ref().map(|error| {
            format!(
                "{} failed to give {}: {error}",
                judge.judge,
                counted(judge.errors, "vote")
            )
        })));
    }
    page.paragraphs(&[format!("Cost: {}", dollars(calibration.cost_usd))]);
    page.finish()
}
