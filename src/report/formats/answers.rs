//! A table of answers, each with its question's id or words.

use std::path::Path;

use super::Foreign;
use crate::base::error::InputError;
use crate::base::records::{self, Names, Records};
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
const TRIAL: Names = &["trial", "epoch"];

pub fn read(path: &Path) -> Result<Vec<Foreign>, InputError> {
    let records = Records::read(path, ANSWER)?;
    let (answer, id, question) = (
        records.required(ANSWER)?,
        records.column(ID)?,
        records.column(QUESTION)?,
    );
    // FinanceBench's results have each model in several modes.
    let (model, mode, trial) = (
        records.column(MODEL)?,
        records.column(&["eval mode"])?,
        records.column(TRIAL)?,
    );
    if id.or(question).is_none() {
        return Err(records.error(
            "it has neither an \"id\" nor a \"question\" column. Add one, to say which question each answer is for",
        ));
    }
    let read_trial = |cell: &str| {
        let number = records::number(cell, None)
            .ok()
            .filter(|number| number.fract() == 0.0 && (1.0..=1000.0).contains(number));
        number
            .map(|number| number as u32)
            .ok_or_else(|| format!("\"{cell}\" is not a trial. Count them from 1"))
    };
    let mut episodes: Vec<Foreign> = Vec::new();
    for row in records.rows() {
        let text = |column| row.get(column).unwrap_or("").to_owned();
        if row.get(id).or(row.get(question)).is_none() {
            return Err(row.error(
                "it does not say which question it answers. Add the id, or remove the row",
            ));
        }
        let name = row.get(model).unwrap_or("answers");
        let episode = Foreign {
            origin: row.error("").0.trim_end_matches(": ").to_owned(),
            model: row
                .get(mode)
                .map_or_else(|| name.to_owned(), |mode| format!("{name} ({mode})")),
            question: Question {
                id: text(id),
                question: text(question),
                ..Question::default()
            },
            trial: row.read(trial, read_trial)?,
            outcome: Some(row.get(answer).map_or_else(
                || Outcome::limit(Limit::Refused, "the answer is empty"),
                |answer| Outcome::Answered {
                    answer: answer.to_owned(),
                },
            )),
            ..Foreign::default()
        };
        if episodes.iter().any(|other| {
            (&other.model, &other.question, other.trial)
                == (&episode.model, &episode.question, episode.trial)
        }) {
            return Err(row.error("an earlier row answers the same question. Remove one, or tell them apart with a \"trial\" or \"model\" column"));
        }
        episodes.push(episode);
    }
    if episodes.is_empty() {
        Err(records.error("there are no answers in it"))
    } else {
        Ok(episodes)
    }
}
