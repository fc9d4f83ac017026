//! `tickmark report`, as text.

use std::collections::BTreeSet;

use super::notes::notes;
use super::words::{dollars, duration, estimate, or_dash, percent, range, spread, tokens};
use super::{Page, Style};
use crate::agent::tools::research_tool_names;
use crate::base::text::{clip, counted};
use crate::grading::Status;
use crate::grading::audit::Cause;
use crate::grading::health::JuryHealth;
use crate::grading::scoreboard::{Estimate, ModelReport, Report, RunReport};

const SPLITS_SHOWN: usize = 10;

pub fn write(report: &Report, style: Style) -> String {
    let mut page = Page::new(style);
    for run in &report.runs {
        page.line(introduction(run));
    }
    let models = best_first(report);
    scores(&mut page, &models);
    reasoning(&mut page, &models);
    categories(&mut page, &models);
    tool_calls(&mut page, &models);
    effort(&mut page, &models);
    latency(&mut page, &models);
    audit(&mut page, &models);
    for run in &report.runs {
        if let Some(jury) = &run.jury
            && jury.judges.iter().any(|judge| judge.votes > 0)
        {
            judges(&mut page, &run.run, jury);
            split_dealbreakers(&mut page, jury);
        }
    }
    page.paragraphs(&notes(report));
    page.finish()
}

fn introduction(run: &RunReport) -> String {
    let graded = match &run.jury {
        Some(jury) => {
            let names: Vec<&str> = jury
                .judges
                .iter()
                .map(|judge| judge.judge.as_str())
                .collect();
            format!("judged by {}", names.join(", "))
        }
        None => "not graded".to_owned(),
    };
    format!(
        "{}: {} from the set {}, {}, {graded}",
        run.run,
        counted(run.questions, "question"),
        run.set,
        counted(run.trials as usize, "trial")
    )
}

/// By the score that each is sure of, so that a few lucky episodes put no model first. Models
/// without a score come last.
fn best_first(report: &Report) -> Vec<&ModelReport> {
    let score = |model: &ModelReport| {
        let Estimate { mean, lowest, .. } = model.partial_credit;
        mean.and(lowest).unwrap_or(-1.0)
    };
    let mut models: Vec<&ModelReport> = report.models.iter().collect();
    models.sort_by(|a, b| {
        score(b)
            .total_cmp(&score(a))
            .then(b.complete.cmp(&a.complete))
    });
    models
}

fn scores(page: &mut Page, models: &[&ModelReport]) {
    let mut rows = Vec::new();
    for model in models {
        let answered = model
            .episodes
            .iter()
            .filter(|episode| episode.status == Status::Answered)
            .count();
        rows.push(vec![
            model.label.clone(),
            estimate(model.partial_credit),
            range(model.partial_credit.ci95),
            estimate(model.all_pass),
            format!("{answered}/{}", model.episodes.len()),
            dollars(model.cost_usd),
            if model.complete { "" } else { "incomplete" }.to_owned(),
        ]);
    }
    let header = [
        "Model",
        "Partial Credit",
        "95% over questions",
        "All-Pass",
        "Answered",
        "Cost",
        "",
    ];
    page.table("Scores (± standard error over trials)", header, rows);
}

fn reasoning(page: &mut Page, models: &[&ModelReport]) {
    let mut rows = Vec::new();
    for model in models {
        if let Some(reasoning) = &model.reasoning {
            rows.push(vec![
                model.label.clone(),
                percent(reasoning.accuracy),
                percent(reasoning.abstention_rate),
                percent(reasoning.attempted_accuracy),
            ]);
        }
    }
    let header = [
        "Model",
        "Accuracy",
        "Abstention rate",
        "Accuracy of attempted",
    ];
    page.table(
        "Financial Reasoning (accuracy counts abstaining as correct)",
        header,
        rows,
    );
}

fn categories(page: &mut Page, models: &[&ModelReport]) {
    let names: BTreeSet<&str> = models
        .iter()
        .flat_map(|model| model.categories.keys().map(String::as_str))
        .collect();
    if names.len() > 1 {
        by_model(
            page,
            "Partial Credit by category",
            models,
            names,
            category_score,
        );
    }
}

fn category_score(model: &ModelReport, name: &str) -> String {
    or_dash(model.categories.get(name), |category| {
        estimate(category.partial_credit)
    })
}

/// Our tools come first, in their usual order.
fn tool_calls(page: &mut Page, models: &[&ModelReport]) {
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
    by_model(page, "Tool calls (share; errors)", models, tools, tool_use);
}

fn tool_use(model: &ModelReport, tool: &str) -> String {
    let all_calls: usize = model.tool_calls.values().sum();
    let errors = model.tool_errors.get(tool).unwrap_or(&0);
    or_dash(model.tool_calls.get(tool), |calls| {
        let share = 100.0 * *calls as f64 / all_calls as f64;
        format!("{calls} ({share:.0}%; {errors})")
    })
}

/// A row for each of `names`, and a column for each model.
fn by_model<'a>(
    page: &mut Page,
    heading: &str,
    models: &[&ModelReport],
    names: impl IntoIterator<Item = &'a str>,
    cell: fn(&ModelReport, &str) -> String,
) {
    let mut header = vec![""];
    header.extend(models.iter().map(|model| model.label.as_str()));
    let mut rows = Vec::new();
    for name in names {
        let mut row = vec![name.to_owned()];
        row.extend(models.iter().map(|model| cell(model, name)));
        rows.push(row);
    }
    page.table(heading, header, rows);
}

fn effort(page: &mut Page, models: &[&ModelReport]) {
    let mut rows = Vec::new();
    for model in models {
        let is_graded = model.partial_credit.highest.is_some();
        rows.push(vec![
            model.label.clone(),
            mean_turns(model),
            tokens(model.tokens.input),
            tokens(model.tokens.output),
            cost_per_episode(model),
            or_dash(is_graded.then_some(model.judge_cost_usd), dollars),
            model.retries.to_string(),
        ]);
    }
    let header = [
        "Model",
        "Turns/episode",
        "Input tokens",
        "Output tokens",
        "Cost/episode",
        "Judges' cost",
        "Retries",
    ];
    page.table("Effort", header, rows);
}

/// Where the total is known, the mean is lacking only because no episode has ended.
fn cost_per_episode(model: &ModelReport) -> String {
    match model.cost_usd {
        Some(_) => or_dash(model.cost_per_episode_usd, |cost| dollars(Some(cost))),
        None => dollars(model.cost_per_episode_usd),
    }
}

fn mean_turns(model: &ModelReport) -> String {
    let has_unknown = model
        .episodes
        .iter()
        .any(|episode| episode.known_turns.is_none());
    match model.turns.mean {
        None if has_unknown => "unknown".to_owned(),
        mean => or_dash(mean, |turns| format!("{turns:.1}")),
    }
}

fn latency(page: &mut Page, models: &[&ModelReport]) {
    let mut rows = Vec::new();
    for model in models {
        if model.turn_latency_ms.mean.is_some() {
            rows.push(vec![
                model.label.clone(),
                spread(model.turn_latency_ms),
                spread(model.model_latency_ms),
                spread(model.tool_latency_ms),
                spread(model.wait_ms),
                or_dash(model.episode_latency_ms.mean, duration),
            ]);
        }
    }
    let header = ["Model", "Turn", "Model", "Tools", "Waiting", "Mean episode"];
    page.table(
        "Latency per turn (p50 / p95; waiting is not part of a turn)",
        header,
        rows,
    );
}

fn audit(page: &mut Page, models: &[&ModelReport]) {
    let mut rows = Vec::new();
    for model in models {
        let audit = &model.audit;
        let is_checked_without_steps = model.turns.mean.is_none() && audit.grounded.is_some();
        if audit.episodes == 0 || (model.tool_calls.is_empty() && !is_checked_without_steps) {
            continue;
        }
        let failures = |cause: Cause| audit.causes.get(&cause).unwrap_or(&0).to_string();
        let all: usize = audit.figures.values().sum();
        let figures = match audit.unchecked() {
            0 => all.to_string(),
            unchecked => format!("{} of {all} checked", all - unchecked),
        };
        rows.push(vec![
            model.label.clone(),
            figures,
            percent(audit.grounded),
            failures(Cause::NeverReached),
            failures(Cause::NotRetrieved),
            failures(Cause::NotUsed),
            failures(Cause::InAnswer),
        ]);
    }
    let header = [
        "Model",
        "Figures",
        "Grounded",
        "Never reached",
        "Not retrieved",
        "Not used",
        "In answer",
    ];
    page.table(
        "Audit (figures in answers; causes of failed checks)",
        header,
        rows,
    );
}

fn judges(page: &mut Page, run: &str, jury: &JuryHealth) {
    let mut heading = format!("Jury of {run}");
    if jury.unanimous.is_some() {
        heading += &format!(
            ": Fleiss' kappa {}, unanimous on {} of checks",
            or_dash(jury.fleiss_kappa, |kappa| format!("{kappa:.2}")),
            percent(jury.unanimous)
        );
    }
    if jury.overruled > 0 {
        heading += &format!("; {} overruled", counted(jury.overruled, "check"));
    }
    let mut header = ["Judge", "Passes", "Abstains", "No vote"]
        .map(str::to_owned)
        .to_vec();
    for model in jury.judges[0].partial_credit_alone.keys() {
        header.push(format!("{model}, judged by it alone"));
    }
    let mut rows = Vec::new();
    for judge in &jury.judges {
        let mut row = vec![
            judge.judge.clone(),
            percent(judge.pass_rate),
            percent(judge.abstention_rate),
            percent(judge.failure_rate),
        ];
        row.extend(judge.partial_credit_alone.values().copied().map(percent));
        rows.push(row);
    }
    page.table(&heading, header, rows);
}

fn split_dealbreakers(page: &mut Page, jury: &JuryHealth) {
    let splits = &jury.split_dealbreakers;
    let rows = splits.iter().take(SPLITS_SHOWN).map(|split| {
        vec![
            split.model.clone(),
            split.question.clone(),
            split.trial.to_string(),
            if split.passed { "passed" } else { "failed" }.to_owned(),
            clip(&split.criteria, 70).into_owned(),
        ]
    });
    let heading = format!("Dealbreakers decided on a split vote: {}", splits.len());
    page.table(
        &heading,
        ["Model", "Question", "Trial", "Ruling", "Check"],
        rows,
    );
}
