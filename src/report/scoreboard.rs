//! `tickmark report`, as text.

use std::collections::BTreeSet;

use super::notes::notes;
use super::ranking::{Ranked, best_first, headline, number_if_crowded};
use super::words::{dollars, duration, estimate, or_dash, percent, range, spread, tokens};
use super::{Page, Style, corrected, jury, slices};
use crate::agent::tools::research_tool_names;
use crate::base::text::{counted, thousands};
use crate::grading::Status;
use crate::grading::audit::Cause;
use crate::grading::scoreboard::slices::Slices;
use crate::grading::scoreboard::{ModelReport, Report, RunReport};

/// What a report has besides what it always has.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// The columns in which nothing is known, and the detail that few readers need.
    pub full: bool,
    /// They take the place of the categories.
    pub slices: Option<&'a Slices>,
}

pub fn write(report: &Report, style: Style) -> String {
    write_with(report, style, Extras::default())
}

pub fn write_with(report: &Report, style: Style, extras: Extras) -> String {
    let mut page = Page::fitted(style);
    if !extras.full {
        page.hide_unknown();
    }
    let mut models = best_first(report);
    number_if_crowded(&mut models, style);
    if let Some(headline) = headline(report, &models) {
        page.line(headline);
    }
    scores(&mut page, &models);
    page.paragraphs(&Vec::from_iter(models.iter().filter_map(Ranked::key)));
    page.paragraphs(&Vec::from_iter(report.runs.iter().map(introduction)));
    corrected::scores(&mut page, &models);
    reasoning(&mut page, &models);
    consistency(&mut page, &models, extras.full);
    match extras.slices {
        Some(by_tag) => slices::write(&mut page, by_tag, &models),
        None => categories(&mut page, &models),
    }
    tool_calls(&mut page, &models);
    effort(&mut page, &models);
    latency(&mut page, &models);
    audit(&mut page, &models);
    juries(&mut page, report, &models, extras.full);
    super::suspects::write(&mut page, &report.suspect_checks);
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

fn scores(page: &mut Page, models: &[Ranked]) {
    let mut rows = Vec::new();
    for ranked in models {
        let model = ranked.report;
        let answered = model
            .episodes
            .iter()
            .filter(|episode| episode.status == Status::Answered)
            .count();
        rows.push(vec![
            ranked.long_name(),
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
    let has_error = |model: &Ranked| {
        model
            .report
            .partial_credit
            .sem
            .or(model.report.all_pass.sem)
            .is_some()
    };
    let heading = if models.iter().any(has_error) {
        "Scores (± standard error over trials)"
    } else {
        "Scores"
    };
    page.table(heading, header, rows);
}

fn reasoning(page: &mut Page, models: &[Ranked]) {
    let mut rows = Vec::new();
    for ranked in models {
        let model = ranked.report;
        if let Some(reasoning) = &model.reasoning {
            rows.push(vec![
                ranked.row_name(),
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

/// For the most trials that each model has, or in full for every number of them.
fn consistency(page: &mut Page, models: &[Ranked], full: bool) {
    let most_trials = |model: &Ranked| model.report.pass_at_k.iter().flatten().count();
    let repeated = || models.iter().filter(|model| most_trials(model) > 1);
    let mut shown: BTreeSet<usize> = repeated().map(most_trials).collect();
    if full && let Some(&most) = shown.last() {
        shown.extend(2..most);
    }
    shown.insert(1);
    let mut header = vec!["Model".to_owned()];
    header.extend(shown.iter().map(|k| format!("pass@{k}")));
    header.extend(shown.iter().skip(1).map(|k| format!("pass^{k}")));
    let mut rows = Vec::new();
    for ranked in repeated() {
        let model = ranked.report;
        let at = |list: &[Option<f64>], k: usize| percent(list.get(k - 1).copied().flatten());
        let mut row = vec![ranked.row_name()];
        row.extend(shown.iter().map(|k| at(&model.pass_at_k, *k)));
        row.extend(shown.iter().skip(1).map(|k| at(&model.pass_all_k, *k)));
        rows.push(row);
    }
    let heading = "Consistency on All-Pass (pass@k: any of k trials passes; pass^k: all k do)";
    page.table(heading, header, rows);
}

fn categories(page: &mut Page, models: &[Ranked]) {
    let names: BTreeSet<&str> = models
        .iter()
        .flat_map(|model| model.report.categories.keys().map(String::as_str))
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
fn tool_calls(page: &mut Page, models: &[Ranked]) {
    let used: BTreeSet<&str> = models
        .iter()
        .flat_map(|model| model.report.tool_calls.keys().map(String::as_str))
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
    models: &[Ranked],
    names: impl IntoIterator<Item = &'a str>,
    cell: fn(&ModelReport, &str) -> String,
) {
    let mut header = vec![String::new()];
    header.extend(models.iter().map(Ranked::column_name));
    let mut rows = Vec::new();
    for name in names {
        let mut row = vec![name.to_owned()];
        row.extend(models.iter().map(|model| cell(model.report, name)));
        rows.push(row);
    }
    page.table(heading, header, rows);
}

fn effort(page: &mut Page, models: &[Ranked]) {
    let mut rows = Vec::new();
    for ranked in models {
        let model = ranked.report;
        let is_graded = model.partial_credit.highest.is_some();
        let has_steps = model
            .episodes
            .iter()
            .any(|episode| episode.known_turns.is_some());
        rows.push(vec![
            ranked.row_name(),
            mean_turns(model),
            tokens(model.tokens.input),
            tokens(model.tokens.output),
            cost_per_episode(model),
            or_dash(is_graded.then_some(model.judge_cost_usd), dollars),
            or_dash(has_steps.then_some(model.retries), thousands),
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

fn latency(page: &mut Page, models: &[Ranked]) {
    let mut rows = Vec::new();
    for ranked in models {
        let model = ranked.report;
        if model.turn_latency_ms.mean.is_some() {
            rows.push(vec![
                ranked.row_name(),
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

fn audit(page: &mut Page, models: &[Ranked]) {
    let mut rows = Vec::new();
    for ranked in models {
        let model = ranked.report;
        let audit = &model.audit;
        let is_checked_without_steps = model.turns.mean.is_none() && audit.grounded.is_some();
        if audit.episodes == 0 || (model.tool_calls.is_empty() && !is_checked_without_steps) {
            continue;
        }
        let is_graded = model.partial_credit.highest.is_some();
        let failures = |cause: Cause| {
            let count = audit.causes.get(&cause).unwrap_or(&0);
            or_dash(is_graded.then_some(count), usize::to_string)
        };
        let all: usize = audit.figures.values().sum();
        let figures = match audit.unchecked() {
            0 => all.to_string(),
            unchecked => format!("{} of {all} checked", all - unchecked),
        };
        rows.push(vec![
            ranked.row_name(),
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

fn juries(page: &mut Page, report: &Report, models: &[Ranked], full: bool) {
    for (index, run) in report.runs.iter().enumerate() {
        if let Some(health) = &run.jury
            && health.judges.iter().any(|judge| judge.votes > 0)
        {
            jury::judges(page, &run.run, health);
            if full {
                let judged = models.iter().filter(|model| model.report.run == index);
                jury::each_alone(page, health, &Vec::from_iter(judged));
            }
            jury::split_dealbreakers(page, health);
        }
    }
}
