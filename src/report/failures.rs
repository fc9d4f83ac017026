//! The causes of a run's lost points, as text and as JSON.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Page, Style, percent};
use crate::base::text::{clip, counted, squeeze};
use crate::grading::failures::{Cause, Failures, Loss, Ranked};
use crate::store::{EpisodeId, RunFolder};

/// The most characters of a check, or of its evidence, on one line.
const LONGEST_LINE: usize = 92;

/// Gives the command that shows an episode.
pub type ShowCommand<'a> = &'a dyn Fn(EpisodeId) -> String;

pub fn to_json(run: &RunFolder, failures: &Failures, command: ShowCommand) -> Value {
    let example = |loss: &&Loss| {
        json!({
            "model": run.agent(loss.episode).name,
            "question": run.question(loss.episode).id,
            "trial": loss.episode.trial,
            "check": loss.check,
            "points_lost": loss.points,
            "evidence": loss.evidence,
            "command": command(loss.episode),
        })
    };
    let cause = |ranked: &Ranked| {
        json!({
            "cause": ranked.cause,
            "meaning": ranked.cause.meaning(),
            "points_lost": ranked.points(),
            "episodes": ranked.episodes(),
            "by_model": by_model(run, ranked),
            "examples": Vec::from_iter(ranked.losses.iter().map(example)),
        })
    };
    json!({
        "points_lost": failures.points_lost(),
        "scored": failures.scored,
        "unscored": failures.unscored,
        "causes": Vec::from_iter(failures.ranked().iter().map(cause)),
    })
}

fn by_model<'a>(run: &'a RunFolder, ranked: &Ranked) -> BTreeMap<&'a str, f64> {
    let mut points = BTreeMap::new();
    for loss in &ranked.losses {
        let model = run.agent(loss.episode).name.as_str();
        *points.entry(model).or_default() += loss.points;
    }
    points
}

/// With so many `examples` of each cause.
pub fn write(failures: &Failures, examples: usize, command: ShowCommand) -> String {
    let mut page = Page::new(Style::Terminal);
    let lost = failures.points_lost();
    page.line(format!(
        "Lost {lost:.2} of {}. Each scored episode is worth one.",
        counted(failures.scored, "point")
    ));
    if failures.unscored > 0 {
        let unscored = counted(failures.unscored, "episode");
        page.line(format!("This leaves out {unscored} without a score."));
    }
    let causes = failures.ranked();
    let row = |ranked: &Ranked| {
        vec![
            ranked.cause.name().to_owned(),
            format!("{:.2}", ranked.points()),
            percent(Some(ranked.points() / lost)),
            ranked.episodes().to_string(),
        ]
    };
    let header = ["Cause", "Points lost", "Share", "Episodes"];
    page.table("", header, causes.iter().map(row));
    for ranked in causes.iter().filter(|_| examples > 0) {
        write_examples(&mut page, ranked, examples, command);
    }
    if causes.iter().any(|it| *it.cause == Cause::Unexplained) {
        let hint = "With --judge, a model groups the jury's reasons for what is unexplained.";
        page.paragraphs(&[hint.to_owned()]);
    }
    page.finish()
}

fn write_examples(page: &mut Page, ranked: &Ranked, examples: usize, command: ShowCommand) {
    let cause = ranked.cause;
    page.heading(&format!("{}: {}", cause.name(), cause.meaning()));
    // Another trial of the same question would mostly repeat the example.
    let mut shown = Vec::new();
    for loss in &ranked.losses {
        if shown.len() < examples && !shown.contains(&loss.episode.question) {
            shown.push(loss.episode.question);
            page.indented(1, command(loss.episode));
            if let Some(check) = &loss.check {
                page.indented(2, clip(&format!("Check: {}", squeeze(check)), LONGEST_LINE));
            }
            page.indented(2, clip(&squeeze(&loss.evidence), LONGEST_LINE));
        }
    }
}
