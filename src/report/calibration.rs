//! `tickmark calibrate`, as text.

use super::words::{dollars, or_dash, percent, range};
use super::{Page, Style};
use crate::base::text::{clip, counted};
use crate::grading::jury::calibration::{Agreement, Calibration, JudgeScore};

const DISAGREEMENTS_SHOWN: usize = 25;

pub fn write(calibration: &Calibration) -> String {
    let mut page = Page::new(Style::Terminal);
    agreement(&mut page, calibration);
    reviewers(&mut page, calibration);
    for judge in &calibration.judges {
        disagreements(&mut page, judge);
        if let Some(error) = &judge.first_error {
            let votes = counted(judge.errors, "vote");
            page.paragraphs(&[format!("{} failed to give {votes}: {error}", judge.judge)]);
        }
    }
    page.paragraphs(&[format!("Cost: {}", dollars(calibration.cost_usd))]);
    page.finish()
}

fn agreement(page: &mut Page, calibration: &Calibration) {
    let mut all = Vec::new();
    let mut without_refusals = Vec::new();
    for judge in calibration.judges.iter().chain(&calibration.jury) {
        all.push(agreement_row(&judge.judge, &judge.all));
        if judge.without_refusals.items < judge.all.items {
            without_refusals.push(agreement_row(&judge.judge, &judge.without_refusals));
        }
    }
    let header = [
        "Judge",
        "Decided",
        "Accuracy",
        "Kappa",
        "False passes (interval of rate)",
        "False fails (interval of rate)",
    ];
    page.table("Agreement with the labels (95% intervals)", header, all);
    page.table("Without the refusals", header, without_refusals);
}

fn agreement_row(judge: &str, agreement: &Agreement) -> Vec<String> {
    let with_range = |figure: String, ends| format!("{figure} ({})", range(ends));
    vec![
        judge.to_owned(),
        format!("{}/{}", agreement.decided, agreement.items),
        with_range(percent(agreement.accuracy), agreement.accuracy_ci95),
        kappa(agreement.kappa, agreement.kappa_ci95),
        with_range(
            agreement.false_passes.to_string(),
            agreement.false_pass_rate_ci95,
        ),
        with_range(
            agreement.false_fails.to_string(),
            agreement.false_fail_rate_ci95,
        ),
    ]
}

fn kappa(kappa: Option<f64>, ends: Option<[f64; 2]>) -> String {
    or_dash(kappa.zip(ends), |(kappa, [low, high])| {
        format!("{kappa:.2} ({low:.2} to {high:.2})")
    })
}

fn reviewers(page: &mut Page, calibration: &Calibration) {
    let rows = calibration.reviewers.iter().flatten().map(|pair| {
        vec![
            format!("{} and {}", pair.a, pair.b),
            pair.items.to_string(),
            format!(
                "{} ({})",
                percent(pair.agreement),
                range(pair.agreement_ci95)
            ),
            kappa(pair.kappa, pair.kappa_ci95),
        ]
    });
    let header = ["Reviewers", "Checks", "Agreement", "Kappa"];
    page.table("Agreement between reviewers", header, rows);
}

fn disagreements(page: &mut Page, judge: &JudgeScore) {
    let count = judge.disagreements.len();
    let mut heading = format!("{}: {}", judge.judge, counted(count, "disagreement"));
    if count > DISAGREEMENTS_SHOWN {
        heading += " (--json lists all)";
    }
    let mut rows = Vec::new();
    for disagreement in judge.disagreements.iter().take(DISAGREEMENTS_SHOWN) {
        let mistake = if disagreement.label {
            "false fail"
        } else {
            "false pass"
        };
        rows.push(vec![
            match &disagreement.ruled_on {
                Some(item) => format!("{} · {} · trial {}", item.question, item.model, item.trial),
                None => disagreement.row.to_string(),
            },
            mistake.to_owned(),
            clip(&disagreement.criteria, 40).into_owned(),
            clip(&disagreement.reason, 100).into_owned(),
        ]);
    }
    let is_of_run = judge.disagreements.iter().any(|it| it.ruled_on.is_some());
    let place = if is_of_run { "Episode" } else { "Row" };
    page.table(&heading, [place, "", "Check", "The judge's reason"], rows);
}
