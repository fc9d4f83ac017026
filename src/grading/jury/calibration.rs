//! Scoring judges against answers that have labels.

use std::path::Path;

use futures::{StreamExt, TryStreamExt};
use serde::Serialize;

use super::{Case, Jury, score};
use crate::base::chat::Spend;
use crate::base::error::{Fault, InputError};
use crate::base::records::{self, Names, Records};
use crate::base::stats::{cohen_kappa, share, wilson};
use crate::base::text::simplify;
use crate::questions::Check;
use crate::store::{Verdict, Vote};

const ANSWER: Names = &["model answer", "answer", "response", "output"];
const GOLD: Names = &[
    "gold answer",
    "gold",
    "reference answer",
    "reference",
    "expected answer",
    "expected",
    "correct answer",
];
const CRITERIA: Names = &["criteria", "criterion", "check"];
const LABEL: Names = &["label", "human label", "verdict", "correct", "pass"];

pub struct Labelled {
    row: usize,
    question: String,
    answer: String,
    check: Check,
    passes: bool,
    is_refusal: bool,
}

pub fn read(path: &Path) -> Result<Vec<Labelled>, InputError> {
    let records = Records::read(path, LABEL)?;
    let (question, answer, label) = (
        records.column(&["question", "prompt"])?,
        records.required(ANSWER)?,
        records.required(LABEL)?,
    );
    let criteria = records.column(CRITERIA)?;
    let gold = if criteria.is_some() {
        records.column(GOLD)?
    } else {
        Some(records.required(GOLD)?)
    };
    let mut items = Vec::new();
    for row in records.rows() {
        let check = row
            .get(criteria)
            .map(Check::new)
            .or(row.get(gold).map(Check::agreeing_with));
        let (passes, is_refusal) = row
            .read(label, read_label)?
            .ok_or_else(|| row.error("it has no label. Add one, or remove the row"))?;
        let text = |column| row.get(column).unwrap_or("").to_owned();
        let check = check.ok_or_else(|| {
            row.error("it has neither a gold answer nor criteria. Add one, or remove the row")
        })?;
        items.push(Labelled {
            row: row.number,
            question: text(question),
            answer: text(Some(answer)),
            check,
            passes,
            is_refusal,
        });
    }
    if items.is_empty() {
        Err(records.error("there are no labelled answers in it"))
    } else {
        Ok(items)
    }
}

/// Whether the answer is right, and whether it is a refusal.
fn read_label(text: &str) -> Result<(bool, bool), String> {
    match simplify(text).trim_end_matches("answer") {
        "correct" | "pass" | "passed" | "right" => Ok((true, false)),
        "incorrect" | "fail" | "failed" | "wrong" => Ok((false, false)),
        "refusal" | "refused" => Ok((false, true)),
        _ => records::flag(text)
            .map(|passes| (passes, false))
            .map_err(|_| format!("\"{text}\" is not a label. Write correct, incorrect or refusal")),
    }
}

#[derive(Serialize)]
pub struct Calibration {
    pub judges: Vec<JudgeScore>,
    /// The majority of the judges, where there are several.
    pub jury: Option<JudgeScore>,
    pub cost_usd: Option<f64>,
}

#[derive(Serialize)]
pub struct JudgeScore {
    pub judge: String,
    #[serde(flatten)]
    pub all: Agreement,
    /// Refusals are easy to fail, so they flatter a judge.
    pub without_refusals: Agreement,
    pub errors: usize,
    pub first_error: Option<String>,
    pub disagreements: Vec<Disagreement>,
}

/// Accuracy and kappa are over the decided items.
#[derive(Serialize)]
pub struct Agreement {
    pub items: usize,
    pub decided: usize,
    pub accuracy: Option<f64>,
    pub accuracy_ci95: Option<[f64; 2]>,
    pub kappa: Option<f64>,
    pub kappa_ci95: Option<[f64; 2]>,
    pub false_passes: usize,
    /// Of the share of wrong answers that were passed.
    pub false_pass_rate_ci95: Option<[f64; 2]>,
    pub false_fails: usize,
    pub false_fail_rate_ci95: Option<[f64; 2]>,
}

#[derive(Serialize)]
pub struct Disagreement {
    pub row: usize,
    pub question: String,
    pub criteria: String,
    pub answer: String,
    pub label: bool,
    pub reason: String,
}

pub async fn calibrate(
    jury: &Jury,
    names: &[String],
    items: &[Labelled],
    parallelism: usize,
) -> Result<Calibration, Fault> {
    let seats = names.len();
    let ballots = futures::stream::iter(0..items.len() * seats).map(|index| async move {
        let item = &items[index / seats];
        jury.vote(
            index % seats,
            Case {
                question: &item.question,
                answer: &item.answer,
                check: &item.check,
            },
        )
        .await
        .map(|vote| (index, vote))
    });
    let mut votes: Vec<(usize, (Verdict, Spend))> =
        ballots.buffer_unordered(parallelism).try_collect().await?;
    votes.sort_by_key(|(index, _)| *index);
    let (verdicts, spends): (Vec<Verdict>, Vec<Spend>) =
        votes.into_iter().map(|(_, vote)| vote).unzip();
    let of_seat = |seat: usize| {
        verdicts
            .iter()
            .skip(seat)
            .step_by(seats)
            .cloned()
            .collect::<Vec<_>>()
    };
    let majority = |votes: &[Verdict]| {
        let ruling = score::decide(
            &votes
                .iter()
                .map(|verdict| Some(verdict.vote))
                .collect::<Vec<_>>(),
        );
        votes
            .iter()
            .find(|verdict| ruling.is_some() && verdict.vote.passes() == ruling)
            .cloned()
            .unwrap_or(Verdict::new(Vote::Abstain, ""))
    };
    Ok(Calibration {
        judges: names
            .iter()
            .enumerate()
            .map(|(seat, name)| judge_score(name, items, &of_seat(seat)))
            .collect(),
        jury: (seats > 1).then(|| {
            judge_score(
                "jury",
                items,
                &verdicts.chunks(seats).map(majority).collect::<Vec<_>>(),
            )
        }),
        cost_usd: spends.into_iter().sum::<Spend>().cost_usd(),
    })
}

fn judge_score(name: &str, items: &[Labelled], verdicts: &[Verdict]) -> JudgeScore {
    let pairs = || items.iter().zip(verdicts);
    let errors = || {
        verdicts
            .iter()
            .filter(|verdict| verdict.vote == Vote::Error)
    };
    let disagreements = pairs()
        .filter(|(item, verdict)| verdict.vote.passes() == Some(!item.passes))
        .map(|(item, verdict)| Disagreement {
            row: item.row,
            question: item.question.clone(),
            criteria: item.check.criteria.clone(),
            answer: item.answer.clone(),
            label: item.passes,
            reason: verdict.reason.clone(),
        });
    JudgeScore {
        judge: name.to_owned(),
        all: agreement(pairs()),
        without_refusals: agreement(pairs().filter(|(item, _)| !item.is_refusal)),
        errors: errors().count(),
        first_error: errors().next().map(|verdict| verdict.reason.clone()),
        disagreements: disagreements.collect(),
    }
}

fn agreement<'a>(pairs: impl Iterator<Item = (&'a Labelled, &'a Verdict)>) -> Agreement {
    let (mut table, mut items) = ([[0; 2]; 2], 0);
    for (item, verdict) in pairs {
        items += 1;
        verdict
            .vote
            .passes()
            .into_iter()
            .for_each(|passes| table[usize::from(item.passes)][usize::from(passes)] += 1);
    }
    let [[true_fails, false_passes], [false_fails, true_passes]] = table;
    let (right, decided, kappa) = (
        true_fails + true_passes,
        table.iter().flatten().sum(),
        cohen_kappa(table),
    );
    Agreement {
        items,
        decided,
        accuracy: share(right, decided),
        accuracy_ci95: wilson(right, decided),
        kappa: kappa.map(|(kappa, _)| kappa),
        kappa_ci95: kappa.map(|(_, interval)| interval),
        false_passes,
        false_pass_rate_ci95: wilson(false_passes, false_passes + true_fails),
        false_fails,
        false_fail_rate_ci95: wilson(false_fails, false_fails + true_passes),
    }
}
