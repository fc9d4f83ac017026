//! A table of answers, each with its question's id or words.

use std::collections::HashSet;
use std::path::Path;

use super::foreign::{Foreign, MAX_TRIAL};
use crate::base::error::InputError;
use crate::base::records::{self, Names, Records, Row};
use crate::questions::Question;
use crate::store::{Limit, Outcome};

const ANSWER: Names = &[
    "model answer",
    "final answer",
    "final result",
    "response",
    "answer",
    "output",
    "prediction",
];
const ID: Names = &["question id", "financebench id", "qid", "id"];
const QUESTION: Names = &["question", "question text", "prompt"];
const MODEL: Names = &["model", "model name", "agent"];
/// FinanceBench's results have each model in several modes.
const MODE: Names = &["eval mode"];
const TRIAL: Names = &["trial", "epoch"];
/// The columns of FinanceBench's results that have no bearing on a grading.
const FINANCEBENCH_NOTES: Names = &["temp", "gold_answer", "label"];

struct Columns {
    answer: usize,
    id: Option<usize>,
    question: Option<usize>,
    model: Option<usize>,
    mode: Option<usize>,
    trial: Option<usize>,
}

pub fn read(path: &Path) -> Result<Vec<Foreign>, InputError> {
    let records = Records::read(path, ANSWER)?;
    let columns = Columns::find(&records)?;
    let mut episodes: Vec<Foreign> = Vec::new();
    let mut seen = HashSet::new();
    for row in records.rows() {
        let episode = columns.read(&row)?;
        let place = (
            episode.model.clone(),
            row.get(columns.id),
            row.get(columns.question),
            episode.trial,
        );
        if !seen.insert(place) {
            return Err(row.error(
                "an earlier row answers the same question. \
                 Remove one, or tell them apart with a \"trial\" or \"model\" column",
            ));
        }
        episodes.push(episode);
    }
    if episodes.is_empty() {
        return Err(records.error("there are no answers in it"));
    }
    Ok(episodes)
}

impl Columns {
    fn find(records: &Records) -> Result<Self, InputError> {
        let columns = Self {
            answer: records.required(ANSWER)?,
            id: records.column(ID)?,
            question: records.column(QUESTION)?,
            model: records.column(MODEL)?,
            mode: records.column(MODE)?,
            trial: records.column(TRIAL)?,
        };
        if columns.id.is_none() && columns.question.is_none() {
            return Err(records.error(
                "it has neither an \"id\" nor a \"question\" column. \
                 Add one, to say which question each answer is for",
            ));
        }
        columns.warn_of_unused(records);
        Ok(columns)
    }

    fn warn_of_unused(&self, records: &Records) {
        let used = [
            Some(self.answer),
            self.id,
            self.question,
            self.model,
            self.mode,
            self.trial,
        ];
        let expected = if records.has("financebench_id") {
            FINANCEBENCH_NOTES
        } else {
            &[]
        };
        let advice = "If one should be, call it id, question, model answer, model or trial";
        records.warn_of_unused(&used, expected, advice);
    }

    fn read(&self, row: &Row) -> Result<Foreign, InputError> {
        let id = row.get(self.id);
        let question = row.get(self.question);
        if id.is_none() && question.is_none() {
            return Err(row.error(
                "it does not say which question it answers. Add the id, or remove the row",
            ));
        }
        let mut model = row.get(self.model).unwrap_or("answers").to_owned();
        if let Some(mode) = row.get(self.mode) {
            model += &format!(" ({mode})");
        }
        let outcome = match row.get(self.answer) {
            Some(answer) => Outcome::Answered {
                answer: answer.to_owned(),
            },
            None => Outcome::limit(Limit::Refused, "the answer is empty"),
        };
        Ok(Foreign {
            origin: row.error("").0.trim_end_matches(": ").to_owned(),
            model,
            question: Question {
                id: id.unwrap_or("").to_owned(),
                question: question.unwrap_or("").to_owned(),
                ..Question::default()
            },
            trial: row.read(self.trial, parse_trial)?,
            outcome: Some(outcome),
            is_row: true,
            ..Foreign::default()
        })
    }
}

fn parse_trial(cell: &str) -> Result<u32, String> {
    let trials = 1.0..=f64::from(MAX_TRIAL);
    match records::number(cell, None) {
        Ok(number) if number.fract() == 0.0 && trials.contains(&number) => Ok(number as u32),
        _ => Err(format!("\"{cell}\" is not a trial. Count them from 1")),
    }
}
