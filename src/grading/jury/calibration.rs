//! Scoring judges against answers that have labels.

use std::path::Path;

use futures::{StreamExt, TryStreamExt};
use serde::Serialize;

use super::{Case, Jury, score};
use crate::base::chat::Spend;
use crate::base::error::{Fault, InputError};
use crate::base::records::{self, Names, Records, Row};
use crate::base::stats::{cohen_kappa, share, wilson};
use crate::base::text::simplify;
use crate::questions::{Check, rubric};
use crate::store::{Item, Verdict, Vote};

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
/// The columns of FinanceBench's labelled results that have no bearing on a verdict.
const FINANCEBENCH_NOTES: Names = &["financebench_id", "model_name", "eval_mode", "temp"];

pub struct Labelled {
    row: usize,
    question: String,
    answer: String,
    check: Check,
    label: Label,
    ruled_on: Option<Item>,
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Correct,
    Incorrect,
    Refusal,
}

impl Labelled {
    /// A check of a run, which `item` names.
    pub fn in_run(row: usize, item: Item, case: Case, passes: bool) -> Self {
        Self {
            row,
            question: case.question.to_owned(),
            answer: case.answer.to_owned(),
            check: case.check.clone(),
            label: if passes {
                Label::Correct
            } else {
                Label::Incorrect
            },
            ruled_on: Some(item),
        }
    }

    fn passes(&self) -> bool {
        self.label == Label::Correct
    }

    fn case(&self) -> Case<'_> {
        Case {
            question: &self.question,
            answer: &self.answer,
            check: &self.check,
            steps: None,
        }
    }
}

struct Columns {
    question: Option<usize>,
    answer: usize,
    label: usize,
    criteria: Option<usize>,
    gold: Option<usize>,
    tolerance: Option<usize>,
}

pub fn read(path: &Path) -> Result<Vec<Labelled>, InputError> {
    // The header is not found by its label column, whose names are labels too.
    let records = Records::read(path, ANSWER)?;
    let columns = Columns::find(&records)?;
    let mut items = Vec::new();
    for row in records.rows() {
        items.push(columns.read(row)?);
    }
    if items.is_empty() {
        return Err(records.error("there are no labelled answers in it"));
    }
    Ok(items)
}

impl Columns {
    fn find(records: &Records) -> Result<Self, InputError> {
        let label = records.required(LABEL)?;
        let answer = records.required(ANSWER)?;
        let question = records.column(&["question", "prompt"])?;
        let criteria = records.column(CRITERIA)?;
        let gold = if criteria.is_some() {
            records.column(GOLD)?
        } else {
            Some(records.required(GOLD)?)
        };
        let tolerance = records.column_like(rubric::TOLERANCE)?;
        let expected = if records.has("financebench_id") {
            FINANCEBENCH_NOTES
        } else {
            &[]
        };
        records.warn_of_unused(
            &[
                question,
                Some(answer),
                Some(label),
                criteria,
                gold,
                tolerance,
            ],
            expected,
            "If one should be, call it question, gold answer, criteria or tolerance",
        );
        Ok(Self {
            question,
            answer,
            label,
            criteria,
            gold,
            tolerance,
        })
    }

    fn read(&self, row: Row) -> Result<Labelled, InputError> {
        let label = row
            .read(self.label, read_label)?
            .ok_or_else(|| row.error("it has no label. Add one, or remove the row"))?;
        let mut check = row
            .get(self.criteria)
            .map(Check::new)
            .or(row.get(self.gold).map(Check::agreeing_with))
            .ok_or_else(|| {
                row.error("it has neither a gold answer nor criteria. Add one, or remove the row")
            })?;
        check.tolerance = rubric::tolerance_in(row, self.tolerance)?;
        Ok(Labelled {
            row: row.number,
            question: row.get(self.question).unwrap_or("").to_owned(),
            answer: row.get(self.answer).unwrap_or("").to_owned(),
            check,
            label,
            ruled_on: None,
        })
    }
}

fn read_label(text: &str) -> Result<Label, String> {
    match simplify(text).trim_end_matches("answer") {
        "correct" | "pass" | "passed" | "right" => Ok(Label::Correct),
        "incorrect" | "fail" | "failed" | "wrong" => Ok(Label::Incorrect),
        "refusal" | "refused" => Ok(Label::Refusal),
        _ => match records::flag(text) {
            Ok(true) => Ok(Label::Correct),
            Ok(false) => Ok(Label::Incorrect),
            Err(_) => Err(format!(
                "\"{text}\" is not a label. Write correct, incorrect or refusal"
            )),
        },
    }
}

#[derive(Serialize)]
pub struct Calibration {
    pub judges: Vec<JudgeScore>,
    /// The majority of the judges, where there are several.
    pub jury: Option<JudgeScore>,
    pub cost_usd: Option<f64>,
    /// For a run's labels, each two reviewers who share a check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewers: Option<Vec<ReviewerPair>>,
}

/// How far two reviewers agree, over the checks that both labelled.
#[derive(Serialize)]
pub struct ReviewerPair {
    pub a: String,
    pub b: String,
    pub items: usize,
    pub agreement: Option<f64>,
    pub agreement_ci95: Option<[f64; 2]>,
    pub kappa: Option<f64>,
    pub kappa_ci95: Option<[f64; 2]>,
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
    /// For a run's labels, the episode and the check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ruled_on: Option<Item>,
}

pub async fn calibrate(
    jury: &Jury,
    names: &[String],
    items: &[Labelled],
    parallelism: usize,
) -> Result<Calibration, Fault> {
    let votes = collect_votes(jury, names.len(), items, parallelism).await?;
    let spend: Spend = votes.iter().map(|vote| vote.spend).sum();
    let verdicts = Vec::from_iter(votes.into_iter().map(|vote| vote.verdict));
    Ok(Calibration {
        cost_usd: spend.cost_usd(),
        ..Calibration::of(names, items, &verdicts)
    })
}

impl Calibration {
    /// From votes that are already cast: every seat's on the first item, then on the second.
    pub fn of(names: &[String], items: &[Labelled], votes: &[Verdict]) -> Self {
        let seats = names.len();
        let mut judges = Vec::new();
        for (seat, name) in names.iter().enumerate() {
            let verdicts = Vec::from_iter(votes.chunks(seats).map(|on_item| on_item[seat].clone()));
            judges.push(judge_score(name, items, &verdicts));
        }
        let jury = (seats > 1).then(|| {
            let verdicts: Vec<Verdict> = votes.chunks(seats).map(majority).collect();
            judge_score("jury", items, &verdicts)
        });
        Self {
            judges,
            jury,
            cost_usd: Some(0.0),
            reviewers: None,
        }
    }
}

struct CastVote {
    position: usize,
    verdict: Verdict,
    spend: Spend,
}

/// Every seat's vote on the first item, then on the second, and so on.
async fn collect_votes(
    jury: &Jury,
    seats: usize,
    items: &[Labelled],
    parallelism: usize,
) -> Result<Vec<CastVote>, Fault> {
    let requests = futures::stream::iter(0..items.len() * seats).map(|position| async move {
        let case = items[position / seats].case();
        let (verdict, spend) = jury.vote(position % seats, case).await?;
        Ok::<_, Fault>(CastVote {
            position,
            verdict,
            spend,
        })
    });
    let mut votes: Vec<CastVote> = requests.buffer_unordered(parallelism).try_collect().await?;
    votes.sort_by_key(|vote| vote.position);
    Ok(votes)
}

/// The verdict of the first judge in the majority, or an abstention where there is no majority.
fn majority(verdicts: &[Verdict]) -> Verdict {
    let cast: Vec<_> = verdicts.iter().map(|verdict| Some(verdict.vote)).collect();
    score::decide(&cast)
        .and_then(|passed| {
            verdicts
                .iter()
                .find(|verdict| verdict.vote.passes() == Some(passed))
        })
        .cloned()
        .unwrap_or(Verdict::new(Vote::Abstain, ""))
}

fn judge_score(name: &str, items: &[Labelled], verdicts: &[Verdict]) -> JudgeScore {
    let pairs = || items.iter().zip(verdicts);
    let errors = || {
        verdicts
            .iter()
            .filter(|verdict| verdict.vote == Vote::Error)
    };
    let disagreements = pairs()
        .filter(|(item, verdict)| verdict.vote.passes() == Some(!item.passes()))
        .map(|(item, verdict)| Disagreement {
            row: item.row,
            question: item.question.clone(),
            criteria: item.check.criteria.clone(),
            answer: item.answer.clone(),
            label: item.passes(),
            reason: verdict.reason.clone(),
            ruled_on: item.ruled_on.clone(),
        });
    JudgeScore {
        judge: name.to_owned(),
        all: agreement(pairs()),
        without_refusals: agreement(pairs().filter(|(item, _)| item.label != Label::Refusal)),
        errors: errors().count(),
        first_error: errors().next().map(|verdict| verdict.reason.clone()),
        disagreements: disagreements.collect(),
    }
}

fn agreement<'a>(pairs: impl Iterator<Item = (&'a Labelled, &'a Verdict)>) -> Agreement {
    // By the label, and then by the vote.
    let mut table = [[0; 2]; 2];
    let mut items = 0;
    for (item, verdict) in pairs {
        items += 1;
        if let Some(passes) = verdict.vote.passes() {
            table[usize::from(item.passes())][usize::from(passes)] += 1;
        }
    }
    let [[true_fails, false_passes], [false_fails, true_passes]] = table;
    let right = true_fails + true_passes;
    let decided = right + false_passes + false_fails;
    let kappa = cohen_kappa(table);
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
