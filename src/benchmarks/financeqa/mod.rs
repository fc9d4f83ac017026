//! AfterQuery's FinanceQA: questions on a passage of a 10-K, or on concepts, each right or wrong.

use std::path::Path;

use async_trait::async_trait;

use super::benchmark::{Benchmark, Generate, Layout, Scorer};
use super::metrics::{self, Metric};
use super::prompts::closed_book;
use super::published::{Host, Published, download};
use crate::base::env::Env;
use crate::base::error::InputError;
use crate::base::records::Records;
use crate::grading::Judged;
use crate::questions::{Check, Question, QuestionSet, sheet};
use crate::run::Rules;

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

pub struct FinanceQa;

#[async_trait]
impl Benchmark for FinanceQa {
    fn kind(&self) -> &'static str {
        "financeqa"
    }

    fn title(&self) -> &'static str {
        "FinanceQA"
    }

    fn set_names(&self) -> Vec<&'static str> {
        vec![SET.name]
    }

    async fn questions(&self, _: &str, _: Generate, env: &Env) -> Result<QuestionSet, InputError> {
        download(&SET, env).await
    }

    fn layout(&self) -> Option<Layout> {
        Some(Layout {
            key: "question",
            fits,
            read,
        })
    }

    fn rules(&self) -> Rules {
        closed_book(SYSTEM)
    }

    fn scorer(&self) -> Scorer {
        Scorer::JuryAndPublisher {
            score: |results| metrics::scores(results, Self.title(), METRICS),
        }
    }
}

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
