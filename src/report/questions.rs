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
    page.finish()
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
