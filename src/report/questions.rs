//! `tickmark questions`, as text.

use super::{Page, Style};
use crate::base::text::{clip, counted, squeeze};
use crate::questions::{Question, QuestionSet};

pub fn write(set: &QuestionSet) -> String {
    let questions = &set.questions;
    let mut page = Page::new(Style::Terminal);
    let header = [
        "Id",
        "Category",
        "As of",
        "Checks",
        "Dealbreakers",
        "Question",
    ];
    page.table("", header, questions.iter().map(row));
    let checks = questions.iter().map(|question| question.checks.len()).sum();
    page.paragraphs(&[format!(
        "{}: {}, {}, {}",
        set.name,
        counted(questions.len(), "question"),
        counted(checks, "check"),
        counted(questions.iter().map(dealbreakers).sum(), "dealbreaker")
    )]);
    page.paragraphs(&Vec::from_iter(training_notice(set)));
    page.finish()
}

/// For a set whose questions must stay out of training data.
pub fn training_notice(set: &QuestionSet) -> Option<String> {
    let is_marked = set.questions.iter().any(|question| question.do_not_train);
    is_marked.then(|| {
        format!(
            "Do not train on {}, or on runs of it: it is for evaluation only.",
            set.name
        )
    })
}

fn row(question: &Question) -> Vec<String> {
    vec![
        question.id.clone(),
        question.category.clone().unwrap_or_default(),
        question
            .as_of
            .map(|date| date.to_string())
            .unwrap_or_default(),
        question.checks.len().to_string(),
        dealbreakers(question).to_string(),
        clip(&squeeze(&question.question), 60).into_owned(),
    ]
}

fn dealbreakers(question: &Question) -> usize {
    question
        .checks
        .iter()
        .filter(|check| check.dealbreaker)
        .count()
}
