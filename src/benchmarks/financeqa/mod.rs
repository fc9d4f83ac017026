//! AfterQuery's FinanceQA: questions on a passage of a 10-K, or on concepts, each right or wrong.

use std::path::Path;

use super::benchmark::Layout;
use super::jury_scored::JuryScored;
use super::metrics::{self, Metric};
use super::prompts::closed_book;
use super::published::{Host, Published};
use crate::base::error::InputError;
use crate::base::records::Records;
use crate::grading::Judged;
use crate::questions::{Check, Question, sheet};

const TITLE: &str = "FinanceQA";
const SET: Published = Published {
    name: "financeqa",
    host: Host::GitHub,
    repository: "AfterQuery/FinanceQA",
    commit: "5f380e972c0905c29e915a3cabae7e3f941e5c64",
    file: "FinanceQA/test.csv",
    sha256: "0868a73cd72758b99a05fc35aea9910b975cd405e4dc3727cba6652f552d3fd5",
};

const SYSTEM: &str = "You are a financial analyst. Answer the question, from the text before it if \
    there is one. State any assumption that you need, and end with one final answer.";

const METRICS: &[Metric] = &[Metric {
    key: "accuracy",
    title: "Accuracy",
    value: is_right,
    least: |_| 0.0,
}];

pub const BENCHMARK: JuryScored = JuryScored {
    title: TITLE,
    set: SET,
    layout: Layout {
        key: "question",
        fits,
        read,
    },
    rules: || closed_book(SYSTEM),
    score: |results| metrics::scores(results, TITLE, METRICS),
};

fn fits(records: &Records) -> bool {
    let columns = ["context", "question", "chain_of_thought", "file_link"];
    columns.iter().all(|name| records.has(name))
}

/// It is an ordinary sheet, apart from its contexts.
fn read(path: &Path, records: &Records) -> Result<Vec<Question>, InputError> {
    let words = records.required(sheet::QUESTION)?;
    let context = records.required(&["context"])?;
    let mut questions = sheet::read(path, records)?;
    // The questions are in the rows' order, and two with the same words may differ in context.
    let mut rows = records.rows();
    for question in &mut questions {
        let row = rows.find(|row| row.get(words) == Some(question.question.as_str()));
        question.context = row.and_then(|row| row.get(context)).map(str::to_owned);
    }
    Ok(questions)
}

fn is_right(rubric: &[Check], verdicts: &[Judged]) -> Option<f64> {
    let mut passed = 0;
    for judged in verdicts {
        passed += usize::from(judged.passed?);
    }
    Some(f64::from(passed == rubric.len()))
}
