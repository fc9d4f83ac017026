//! The audits of answers, as text and as JSON.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::words::{episode_name, name_of, percent};
use super::{Page, Style};
use crate::base::stats::share;
use crate::base::text::{clip, counted, squeeze, thousands};
use crate::grading::audit::{Audit, Mark, Source, Traced, has_no_steps};
use crate::grading::{Results, Scored};
use crate::store::{RunFolder, Trajectory};

pub struct Audited<'a> {
    pub episode: &'a Scored,
    pub audit: Audit,
}

/// Audits an episode against the checks that it was graded on, or says why that cannot be done.
pub fn of(results: &Results, episode: &Scored, trajectory: &Trajectory) -> Result<Audit, String> {
    let checks: Vec<_> = episode
        .checks
        .iter()
        .map(|judged| judged.check.clone())
        .collect();
    Audit::of(trajectory, &results.run.bodies(), &checks).map_err(|fault| fault.message)
}

pub fn to_json(run: &RunFolder, audits: &[Audited]) -> Value {
    let mut episodes = Vec::new();
    for Audited { episode, audit } in audits {
        let item = run.item(episode.id, 0);
        episodes.push(json!({
            "model": item.model,
            "question": item.question,
            "trial": item.trial,
            "status": episode.status(),
            "failed_checks": audit.failed_checks(episode),
            "steps_recorded": !has_no_steps(&episode.summary),
            "figures": audit.figures,
            "unseen_citations": audit.unseen_citations,
            "undated_pages": audit.undated_pages,
        }));
    }
    json!({"episodes": episodes})
}

pub fn write(run: &RunFolder, audits: &[Audited]) -> String {
    let mut page = Page::new(Style::Terminal);
    write_summary(&mut page, run, audits);
    for Audited { episode, audit } in audits {
        if episode.summary.answer().is_some() {
            write_episode(&mut page, &episode_name(run, episode.id), audit, episode);
        }
    }
    let text = page.finish();
    if text.is_empty() {
        return "No episode has an answer to audit.".to_owned();
    }
    text
}

/// A row for each model that gave an answer.
fn write_summary(page: &mut Page, run: &RunFolder, audits: &[Audited]) {
    let mut rows = Vec::new();
    for (position, agent) in run.manifest.agents.iter().enumerate() {
        let answers: Vec<&Audit> = audits
            .iter()
            .filter(|it| it.episode.id.agent == position && it.episode.summary.answer().is_some())
            .map(|it| &it.audit)
            .collect();
        if !answers.is_empty() {
            rows.push(summary_row(&agent.name, &answers));
        }
    }
    let header = [
        "Model",
        "Answers",
        "With flags",
        "Figures",
        "Grounded",
        "Misquoted",
        "Unsupported",
        "Unchecked",
    ];
    page.table("Summary", header, rows);
}

fn summary_row(model: &str, answers: &[&Audit]) -> Vec<String> {
    let figures = || answers.iter().flat_map(|audit| &audit.figures);
    let having = |mark: Mark| figures().filter(|figure| figure.status == mark).count();
    let has_flag = |audit: &&&Audit| audit.figures.iter().any(|it| it.status.is_flag());
    let checked = figures().count() - having(Mark::Unchecked);
    let grounded = checked - having(Mark::Misquoted) - having(Mark::Unsupported);
    vec![
        model.to_owned(),
        thousands(answers.len()),
        thousands(answers.iter().filter(has_flag).count()),
        thousands(figures().count()),
        percent(share(grounded, checked)),
        thousands(having(Mark::Misquoted)),
        thousands(having(Mark::Unsupported)),
        thousands(having(Mark::Unchecked)),
    ]
}

pub fn write_episode(page: &mut Page, heading: &str, audit: &Audit, episode: &Scored) {
    let having = |mark: Mark| {
        let figures = audit.figures.iter();
        figures.filter(|figure| figure.status == mark).count()
    };
    let unchecked = having(Mark::Unchecked);
    let checked = audit.figures.len() - unchecked;
    let grounded = checked - having(Mark::Misquoted) - having(Mark::Unsupported);
    let lacks_steps = has_no_steps(&episode.summary);
    let mut share = format!("{grounded} of {} grounded", counted(checked, "figure"));
    if lacks_steps && checked == 0 {
        "grounding unknown, since no steps were recorded".clone_into(&mut share);
    } else if unchecked > 0 {
        share += &format!(", and {unchecked} unchecked");
    }
    page.heading(&format!("{heading}: {share}"));
    let without_cause = if lacks_steps || unchecked > 0 {
        "cause unknown"
    } else {
        "no single target figure"
    };
    let mut seen = HashSet::new();
    for figure in &audit.figures {
        if seen.insert((&figure.text, figure.status)) {
            page.indented(1, figure_line(figure));
        }
    }
    for url in &audit.unseen_citations {
        page.indented(1, format!("cited but never fetched or seen: {url}"));
    }
    for url in &audit.undated_pages {
        page.indented(1, format!("page of unknown date: {url}"));
    }
    for failed in audit.failed_checks(episode) {
        let cause = failed.cause.map_or(without_cause.into(), name_of);
        let criteria = squeeze(&failed.criteria);
        page.indented(1, format!("failed, {cause}: {}", clip(&criteria, 140)));
    }
}

fn figure_line(figure: &Traced) -> String {
    let mark = match figure.status {
        Mark::Misquoted | Mark::Unsupported => "✗",
        Mark::Unchecked => "?",
        _ => "✓",
    };
    let mut source = describe(figure);
    if let Some(mistake) = &figure.mistake {
        source = format!("{}: {source}", mistake.says);
    }
    format!(
        "{mark} {:<18} {:<11} {}",
        figure.text,
        name_of(figure.status),
        squeeze(&source)
    )
}

fn describe(figure: &Traced) -> String {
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
        Some(Source::Calculation { expression, .. } | Source::Derivation { expression, .. }) => {
            format!("= {}{}", clip(expression, 90), chain_ends(figure))
        }
    }
}

/// The inputs at the ends of a chain that have no source, or else the documents that it rests on.
fn chain_ends(figure: &Traced) -> String {
    let mut untraced = Vec::new();
    let mut urls = Vec::new();
    for input in figure.chain() {
        let (list, item) = match &input.source {
            Some(Source::Text { url, .. }) if !input.status.is_flag() => (&mut urls, url.as_str()),
            _ if input.status == Mark::Given || !input.inputs().is_empty() => continue,
            Some(Source::Calculation { .. } | Source::Derivation { .. }) => continue,
            _ => (&mut untraced, input.text.as_str()),
        };
        if !list.contains(&item) {
            list.push(item);
        }
    }
    if !untraced.is_empty() {
        format!(", with no source for {}", untraced.join(", "))
    } else if urls.is_empty() {
        String::new()
    } else {
        format!(" ({})", urls.join(", "))
    }
}
