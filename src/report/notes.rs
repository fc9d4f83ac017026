//! What a reader must know before trusting a report. Every kind of output carries these.

use std::collections::BTreeMap;

use super::words::{name_of, percent};
use crate::base::text::{clip, counted};
use crate::grading::Status;
use crate::grading::scoreboard::{ModelReport, Report};
use crate::store::Limit;

pub const WITHOUT_DOCUMENTS: &str = "imported logs hold no documents, so the audit calls a figure from one unsupported even where it is right.";

pub fn notes(report: &Report) -> Vec<String> {
    let mut notes: Vec<String> = report
        .models
        .iter()
        .filter(|model| !model.complete)
        .map(incomplete)
        .collect();
    for model in &report.models {
        let mut reasons = BTreeMap::<String, usize>::new();
        model
            .episodes
            .iter()
            .filter_map(|episode| episode.reason)
            .for_each(|reason| *reasons.entry(name_of(reason)).or_default() += 1);
        let listed: Vec<String> = reasons
            .iter()
            .map(|(reason, count)| format!("{reason} {count}"))
            .collect();
        let scored = if model.partial_credit.highest.is_some() {
            ", scoring 0"
        } else {
            ""
        };
        notes.extend((!listed.is_empty()).then(|| {
            format!(
                "{}: {} ended at a limit without an answer{scored} ({}).",
                model.label,
                counted(reasons.values().sum(), "episode"),
                listed.join(", ")
            )
        }));
        let error = model
            .episodes
            .iter()
            .find(|episode| episode.status == Status::Error)
            .and_then(|episode| episode.detail.as_ref());
        notes
            .extend(error.map(|error| {
                format!("{}: the first error was: {}", model.label, clip(error, 300))
            }));
        let crash = model
            .episodes
            .iter()
            .find(|episode| episode.reason == Some(Limit::Crashed))
            .and_then(|episode| episode.detail.as_deref());
        notes.extend(crash.map(|detail| {
            format!(
                "{}: the first crash ended with: {}",
                model.label,
                clip(detail.lines().last().unwrap_or(""), 300)
            )
        }));
        let answers = model
            .episodes
            .iter()
            .filter(|episode| episode.status == Status::Answered)
            .count();
        if !model.tool_calls.is_empty() && model.complete && model.audit.episodes < answers {
            notes.push(format!(
                "{}: only {} of {} have been audited. `tickmark resume` audits the rest.",
                model.label,
                model.audit.episodes,
                counted(answers, "answer")
            ));
        }
        if !model.tool_calls.is_empty() && report.runs[model.run].imported {
            notes.push(format!("{}: {WITHOUT_DOCUMENTS}", model.label));
        }
    }
    for run in &report.runs {
        notes.extend((run.questions_without_rubric > 0).then(|| {
            format!(
                "{}: the scores leave out {} without a rubric.",
                run.run,
                counted(run.questions_without_rubric, "question")
            )
        }));
        let failed = run
            .jury
            .iter()
            .flat_map(|jury| &jury.judges)
            .filter_map(|judge| Some((judge, judge.first_error.as_ref()?)));
        notes.extend(failed.map(|(judge, error)| {
            format!(
                "The judge {} failed to give {} of its votes: {}",
                judge.judge,
                percent(judge.failure_rate),
                clip(error, 300)
            )
        }));
        notes.extend((!run.tools_without_source.is_empty()).then(|| {
            format!(
                "{}: no source served {}.",
                run.run,
                run.tools_without_source.join(", ")
            )
        }));
        notes.extend(run.recorded.then(|| format!("{}: the replies were replayed from recordings and the verdicts are model-labelled, so model latency is not a provider's.", run.run)));
    }
    if report.runs.iter().any(|run| {
        (&run.set, run.questions, &run.grading_fingerprint)
            != (
                &report.runs[0].set,
                report.runs[0].questions,
                &report.runs[0].grading_fingerprint,
            )
    }) {
        notes.push(
            "These runs differ in their questions, rubrics or judges. `tickmark compare` names the differences.".into(),
        );
    }
    notes
}

fn incomplete(model: &ModelReport) -> String {
    let open: Vec<_> = model
        .episodes
        .iter()
        .filter(|episode| !episode.complete)
        .collect();
    let causes = [
        (Status::Error, "met an error"),
        (Status::Pending, "pending"),
        (Status::Answered, "with ungraded checks"),
    ]
    .map(|(status, cause)| {
        Some(
            open.iter()
                .filter(|episode| episode.status == status)
                .count(),
        )
        .filter(|count| *count > 0)
        .map(|count| format!("{count} {cause}"))
    });
    let bounds = |score: crate::grading::scoreboard::Estimate| {
        format!("{} to {}", percent(score.lowest), percent(score.highest))
    };
    let possible = model.partial_credit.lowest.map(|_| {
        format!(
            " Still possible: Partial Credit {}, All-Pass {}.",
            bounds(model.partial_credit),
            bounds(model.all_pass)
        )
    });
    let causes = causes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    format!(
        "{}: the result is incomplete, with {} of {} unscored ({causes}).{}",
        model.label,
        open.len(),
        counted(model.episodes.len(), "episode"),
        possible.unwrap_or_default()
    )
}
