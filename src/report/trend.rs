//! `tickmark trend`, as text.

use super::words::{dollars, duration, estimate, or_dash};
use super::{Page, Style};
use crate::base::text::counted;
use crate::grading::trend::{Changes, Point, Trend, TrendRun};

const HEADER: [&str; 7] = [
    "Run (UTC)",
    "Partial Credit",
    "All-Pass",
    "Cost/episode",
    "Time/episode",
    "Changed",
    "",
];

pub fn write(trend: &Trend, style: Style) -> String {
    let mut page = Page::fitted(style);
    page.hide_unknown();
    let models = trend.models();
    let points = || {
        trend
            .runs
            .iter()
            .flat_map(|run| run.models.iter().map(move |point| (run, point)))
    };
    // Where no model was run twice, as when each version has its own name, they make one series.
    if models.len() > 1 && models.len() == points().count() {
        let rows =
            points().map(|(run, point)| row(format!("{} · {}", name(run), point.model), point));
        page.table("", HEADER, rows);
    } else {
        for model in models {
            let rows = trend
                .runs
                .iter()
                .filter_map(|run| Some(row(name(run), run.point(model)?)));
            page.table(model, HEADER, rows);
        }
    }
    let mut notes = Vec::new();
    for note in points().filter_map(|(run, point)| note(trend, run, point.changes.as_ref()?)) {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    if !notes.is_empty() {
        notes.push("Scores on either side of a change do not measure the same thing.".to_owned());
    }
    page.paragraphs(&notes);
    page.finish()
}

fn name(run: &TrendRun) -> String {
    format!("{} {}", run.date.format("%Y-%m-%d %H:%M"), run.run)
}

fn row(name: String, point: &Point) -> Vec<String> {
    let changed = point
        .changes
        .as_ref()
        .map(Changes::kinds)
        .unwrap_or_default();
    vec![
        name,
        estimate(point.partial_credit),
        estimate(point.all_pass),
        dollars(point.cost_per_episode_usd),
        or_dash(point.episode_latency_ms, duration),
        changed.join(", "),
        if point.complete { "" } else { "incomplete" }.to_owned(),
    ]
}

fn note(trend: &Trend, run: &TrendRun, changes: &Changes) -> Option<String> {
    let earlier = &trend.runs[changes.since];
    let mut parts = Vec::new();
    for (count, noun, what) in [
        (changes.questions_added, "question", "added"),
        (changes.questions_removed, "question", "removed"),
        (changes.questions_redated, "as-of date", "changed"),
        (changes.rubrics_changed, "rubric", "changed"),
    ] {
        if count > 0 {
            parts.push(format!("{} {what}", counted(count, noun)));
        }
    }
    if changes.jury_changed && judges(earlier) == judges(run) {
        parts.push("the jury's settings or prompts changed".to_owned());
    } else if changes.jury_changed {
        parts.push(format!(
            "the jury changed from {} to {}",
            judges(earlier),
            judges(run)
        ));
    }
    (!parts.is_empty())
        .then(|| format!("From {} to {}: {}.", earlier.run, run.run, parts.join("; ")))
}

fn judges(run: &TrendRun) -> String {
    if run.judges.is_empty() {
        return "none".to_owned();
    }
    let mut names = run.judges.clone();
    names.sort();
    names.join(", ")
}
