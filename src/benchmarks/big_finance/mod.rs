//! Rogo's Big Finance: research questions whose rubrics give points for each step of the work.

use std::path::Path;

use serde_json::Value;

use super::benchmark::{Benchmark, Layout};
use super::jury_scored::JuryScored;
use super::metrics::{self, Metric};
use super::published::{Host, Published};
use super::research::Research;
use crate::base::error::InputError;
use crate::base::records::{Names, Records};
use crate::base::stats::share;
use crate::grading::Judged;
use crate::grading::jury::score::{most_points, points};
use crate::questions::{Check, Question, rubric};
use crate::store::Vote;

const TITLE: &str = "Big Finance";
const SET: Published = Published {
    name: "big-finance",
    host: Host::GitHub,
    repository: "Rogo-Technologies/big-finance-benchmark",
    commit: "c2e0460a8fb6f76e659911120a7311ba5d88a833",
    file: "data/big_finance_subset.jsonl",
    sha256: "db7026d11fe6ab3ae6512654489c97ebd65ba92f0432963549fe7ad2ec47fb7b",
};

const CANARY: Names = &["benchmark_canary"];
/// Every column that the publisher's releases have.
const COLUMNS: Names = &[
    "id",
    "query",
    "reference_answer",
    "rubric",
    "evaluation_only",
    "do_not_train",
    "benchmark_canary",
];

const METRICS: &[Metric] = &[
    Metric {
        key: "rubric_score",
        title: "Rubric score",
        value: rubric_score,
        least: |_| 0.0,
    },
    Metric {
        key: "final_answer_accuracy",
        title: "Final-answer accuracy",
        value: final_answer,
        least: |_| 0.0,
    },
];

pub const BENCHMARK: JuryScored = JuryScored {
    title: TITLE,
    set: SET,
    layout: Layout {
        key: "query",
        fits,
        read,
    },
    rules: || Research.rules(),
    score: |results| metrics::scores(results, TITLE, METRICS),
};

/// An ordinary sheet can have the same titles, so the checks must be written the publisher's way too.
fn fits(records: &Records) -> bool {
    let rubrics = records.column(&["rubric"]).ok().flatten();
    let first = records.cells(rubrics).next().unwrap_or_default();
    let check = &serde_json::from_str::<Value>(first).unwrap_or_default()[0];
    records.has("query")
        && records.has("reference_answer")
        && check["text"].is_string()
        && !check["points"].is_null()
}

fn read(_: &Path, records: &Records) -> Result<Vec<Question>, InputError> {
    let id = records.column(&["id"])?;
    let query = records.required(&["query"])?;
    let answer = records.required(&["reference_answer"])?;
    let checks = records.required(&["rubric"])?;
    let canary = records.column(CANARY)?;
    records.warn_of_unused(
        &[],
        COLUMNS,
        "The file is read as Big Finance, which has none such",
    );
    let mut questions = Vec::new();
    for row in records.rows() {
        let checks = row.read(checks, rubric::parse)?.unwrap_or_default();
        let (Some(query), Some(answer)) = (row.get(query), row.get(answer)) else {
            return Err(
                row.error("it needs a query and a reference answer. Add them, or remove the row")
            );
        };
        questions.push(Question {
            id: row.get(id).unwrap_or_default().to_owned(),
            checks,
            do_not_train: true,
            canary: row.get(canary).map(str::to_owned),
            is_judged_on_steps: true,
            has_final_answer_check: true,
            ..Question::new(query).with_answer(answer)
        });
    }
    Ok(questions)
}

fn rubric_score(rubric: &[Check], verdicts: &[Judged]) -> Option<f64> {
    let mut earned = 0.0;
    for judged in verdicts
        .iter()
        .filter(|judged| !judged.check.is_unweighted())
    {
        let passing = share_passing(judged)?;
        earned +=
            passing * points(&judged.check, true) + (1.0 - passing) * points(&judged.check, false);
    }
    Some((earned / most_points(rubric)).max(0.0))
}

fn final_answer(_: &[Check], verdicts: &[Judged]) -> Option<f64> {
    match verdicts.iter().find(|judged| judged.check.is_unweighted()) {
        Some(judged) => share_passing(judged),
        None => verdicts.is_empty().then_some(0.0),
    }
}

/// The share of judges that passed a check. The publisher averages its judges, and takes no majority.
fn share_passing(judged: &Judged) -> Option<f64> {
    if let Some(overrule) = &judged.overrule {
        return Some(f64::from(overrule.pass));
    }
    let cast = Vec::from_iter(judged.votes.iter().flatten().map(|verdict| verdict.vote));
    if cast.len() < judged.votes.len() || cast.contains(&Vote::Error) {
        return None;
    }
    let count = |wanted: Vote| cast.iter().filter(|vote| **vote == wanted).count();
    share(count(Vote::Pass), count(Vote::Pass) + count(Vote::Fail))
}
