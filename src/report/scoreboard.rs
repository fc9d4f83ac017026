//! `tickmark report`, as text.

use std::collections::BTreeSet;

use super::words::{dollars, duration, estimate, or_dash, percent, range, spread, tokens};
use super::{Page, Style, notes::notes};
use crate::agent::tools::research_tool_names;
use crate::base::text::{clip, counted};
use crate::grading::Status;
use crate::grading::audit::Cause;
use crate::grading::scoreboard::{ModelReport, Report, RunReport};

const SPLITS_SHOWN: usize = 10;

pub fn write(report: &Report, style: Style) -> String {
    let mut page = Page::new(style);
    for run in &report.runs {
        let judges = run.jury.as_ref().map(|jury| {
            jury.judges
                .iter()
                .map(|judge| judge.judge.as_str())
                .collect::<Vec<_>>()
                .join(", ")
        });
        let graded = judges.map_or_else(
            || "not graded".to_owned(),
            |judges| format!("judged by {judges}"),
        );
        page.line(format!(
            "{}: {} from the set {}, {}, {graded}",
            run.run,
            counted(run.questions, "question"),
            run.set,
            counted(run.trials as usize, "trial")
        ));
    }
    let mut models: Vec<&ModelReport> = report.models.iter().collect();
    models.sort_by(|a, b| {
        b.partial_credit
            .mean
            .unwrap_or(-1.0)
            .total_cmp(&a.partial_credit.mean.unwrap_or(-1.0))
    });
    scores(&mut page, &models);
    behaviour(&mut page, &models);
    report.runs.iter().for_each(|run| jury(&mut page, run));
    page.paragraphs(&notes(report));
    page.finish()
}

/// A row for each model for which `cells` has one.
fn rows(
    models: &[&ModelReport],
    cells: impl Fn(&ModelReport) -> Option<Vec<String>>,
) -> Vec<Vec<String>> {
    models
        .iter()
        .filter_map(|model| Some([vec![model.label.clone()], cells(model)?].concat()))
        .collect()
}

/// A row for each of `names`, and a column for each model.
fn by_model<'a>(
    page: &mut Page,
    heading: &str,
    models: &[&ModelReport],
    names: impl IntoIterator<Item = &'a str>,
    cell: impl Fn(&ModelReport, &str) -> String,
) {
    let header = std::iter::once("").chain(models.iter().map(|model| model.label.as_str()));
    page.table(
        heading,
        header,
        names.into_iter().map(|name| {
            std::iter::once(name.to_owned())
                .chain(models.iter().map(|model| cell(model, name)))
                .collect()
        }),
    );
}

fn scores(page: &mut Page, models: &[&ModelReport]) {
    let score = |model: &ModelReport| {
        let answered = model
            .episodes
            .iter()
            .filter(|episode| episode.status == Status::Answered)
            .count();
        let state = if model.complete { "" } else { "incomplete" };
        Some(vec![
            estimate(model.partial_credit),
            range(model.partial_credit.ci95),
            estimate(model.all_pass),
            format!("{answered}/{}", model.episodes.len()),
            dollars(model.cost_usd),
            state.into(),
        ])
    };
    page.table(
        "Scores (± standard error over trials)",
        [
            "Model",
            "Partial Credit",
            "95% over questions",
            "All-Pass",
            "Answered",
            "Cost",
            "",
        ],
        rows(models, score),
    );
    let reasoning = |model: &ModelReport| {
        model.reasoning.as_ref().map(|it| {
            [it.accuracy, it.abstention_rate, it.attempted_accuracy]
                .map(percent)
                .to_vec()
        })
    };
    page.table(
        "Financial Reasoning (accuracy counts abstaining as correct)",
        [
            "Model",
            "Accuracy",
            "Abstention rate",
            "Accuracy of attempted",
        ],
        rows(models, reasoning),
    );
    let categories: BTreeSet<&str> = models
        .iter()
        .flat_map(|model| model.categories.keys().map(String::as_str))
        .collect();
    if categories.len() > 1 {
        by_model(
            page,
            "Partial Credit by category",
            models,
            categories,
            |model, name| or_dash(model.categories.get(name), |it| estimate(it.partial_credit)),
        );
    }
}

fn behaviour(page: &mut Page, models: &[&ModelReport]) {
    let used: BTreeSet<&str> = models
        .iter()
        .flat_map(|model| model.tool_calls.keys().map(String::as_str))
        .collect();
    let mut tools = Vec::from_iter(used);
    let built_in = research_tool_names();
    tools.sort_by_key(|tool| {
        built_in
            .iter()
            .position(|name| name == tool)
            .unwrap_or(usize::MAX)
    });
    by_model(
        page,
        "Tool calls (share; errors)",
        models,
        tools,
        |model, tool| {
            let share = |calls: &usize| {
                100.0 * *calls as f64 / model.tool_calls.values().sum::<usize>() as f64
            };
            or_dash(model.tool_calls.get(tool), |calls| {
                format!(
                    "{calls} ({:.0}%; {})",
                    share(calls),
                    model.tool_errors.get(tool).unwrap_or(&0)
                )
            })
        },
    );
    let effort = |model: &ModelReport| {
        let judging = if model.partial_credit.highest.is_some() {
            dollars(model.judge_cost_usd)
        } else {
            "–".into()
        };
        Some(vec![
            or_dash(model.turns.mean, |turns| format!("{turns:.1}")),
            tokens(model.tokens.input),
            tokens(model.tokens.output),
            dollars(model.cost_per_episode_usd),
            judging,
            model.retries.to_string(),
        ])
    };
    page.table(
        "Effort",
        [
            "Model",
            "Turns/episode",
            "Input tokens",
            "Output tokens",
            "Cost/episode",
            "Judges' cost",
            "Retries",
        ],
        rows(models, effort),
    );
    let latency = |model: &ModelReport| {
        let per_turn = [
            model.turn_latency_ms,
            model.model_latency_ms,
            model.tool_latency_ms,
            model.wait_ms,
        ]
        .map(spread);
        model.turn_latency_ms.mean.map(|_| {
            [
                &per_turn[..],
                &[or_dash(model.episode_latency_ms.mean, duration)],
            ]
            .concat()
        })
    };
    page.table(
        "Latency per turn (p50 / p95; waiting is not part of a turn)",
        ["Model", "Turn", "Model", "Tools", "Waiting", "Mean episode"],
        rows(models, latency),
    );
    let audit = |model: &ModelReport| {
        let causes = [
            Cause::NeverReached,
            Cause::NotRetrieved,
            Cause::NotUsed,
            Cause::InAnswer,
        ]
        .map(|cause| model.audit.causes.get(&cause).unwrap_or(&0).to_string());
        let figures = [
            model.audit.figures.values().sum::<usize>().to_string(),
            percent(model.audit.grounded),
        ];
        (model.audit.episodes > 0 && !model.tool_calls.is_empty())
            .then(|| [&figures[..], &causes].concat())
    };
    page.table(
        "Audit (figures in answers; causes of failed checks)",
        [
            "Model",
            "Figures",
            "Grounded",
            "Never reached",
            "Not retrieved",
            "Not used",
            "In answer",
        ],
        rows(models, audit),
    );
}

fn jury(page: &mut Page, run: &RunReport) {
    let Some(jury) = run
        .jury
        .as_ref()
        .filter(|jury| jury.judges.iter().any(|judge| judge.votes > 0))
    else {
        return;
    };
    let agreement = jury.unanimous.map(|_| {
        format!(
            ": Fleiss' kappa {}, unanimous on {} of checks",
            or_dash(jury.fleiss_kappa, |kappa| format!("{kappa:.2}")),
            percent(jury.unanimous)
        )
    });
    let overruled = if jury.overruled > 0 {
        format!("; {} overruled", counted(jury.overruled, "check"))
    } else {
        String::new()
    };
    let alone = jury.judges[0]
        .partial_credit_alone
        .keys()
        .map(|model| format!("{model}, judged by it alone"));
    let header = ["Judge", "Passes", "Abstains", "No vote"]
        .map(str::to_owned)
        .into_iter()
        .chain(alone);
    let judges = jury.judges.iter().map(|judge| {
        let shares = [judge.pass_rate, judge.abstention_rate, judge.failure_rate]
            .into_iter()
            .chain(judge.partial_credit_alone.values().copied());
        std::iter::once(judge.judge.clone())
            .chain(shares.map(percent))
            .collect()
    });
    page.table(
        &format!(
            "Jury of {}{}{overruled}",
            run.run,
            agreement.unwrap_or_default()
        ),
        header,
        judges,
    );
    let splits = jury.split_dealbreakers.iter().take(SPLITS_SHOWN).map(|it| {
        vec![
            it.model.clone(),
            it.question.clone(),
            it.trial.to_string(),
            if it.passed { "passed" } else { "failed" }.into(),
            clip(&it.criteria, 70).into_owned(),
        ]
    });
    page.table(
        &format!(
            "Dealbreakers decided on a split vote: {}",
            jury.split_dealbreakers.len()
        ),
        ["Model", "Question", "Trial", "Ruling", "Check"],
        splits,
    );
}
