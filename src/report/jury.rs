//! How far a run's judges agreed, as text.

use super::Page;
use super::ranking::Ranked;
use super::words::{or_dash, percent};
use crate::base::text::{clip, counted, squeeze};
use crate::grading::health::JuryHealth;

const SPLITS_SHOWN: usize = 10;

pub fn judges(page: &mut Page, run: &str, jury: &JuryHealth) {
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
    let rows = jury.judges.iter().map(|judge| {
        vec![
            judge.judge.clone(),
            percent(judge.pass_rate),
            percent(judge.abstention_rate),
            percent(judge.failure_rate),
        ]
    });
    page.table(&heading, ["Judge", "Passes", "Abstains", "No vote"], rows);
}

/// `models` are those of the jury's run.
pub fn each_alone(page: &mut Page, jury: &JuryHealth, models: &[&Ranked]) {
    let mut header = vec!["Judge".to_owned()];
    header.extend(models.iter().map(|model| model.column_name()));
    let mut rows = Vec::new();
    for judge in &jury.judges {
        let mut row = vec![judge.judge.clone()];
        for model in models {
            let alone = judge.partial_credit_alone.get(&model.report.model);
            row.push(percent(alone.copied().flatten()));
        }
        rows.push(row);
    }
    page.table("Partial Credit by each judge alone", header, rows);
}

pub fn split_dealbreakers(page: &mut Page, jury: &JuryHealth) {
    let splits = &jury.split_dealbreakers;
    if splits.is_empty() {
        return;
    }
    page.heading(&format!(
        "Dealbreakers decided on a split vote: {}",
        splits.len()
    ));
    for split in splits.iter().take(SPLITS_SHOWN) {
        let ruling = if split.passed { "passed" } else { "failed" };
        page.line(format!(
            "  {} · {} · trial {} {ruling}: {}",
            split.question,
            split.model,
            split.trial,
            clip(&squeeze(&split.criteria), 70)
        ));
    }
}
