//! Rows as questions. A dialogue is one question, so that its turns go in order.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::datasets::Dataset;
use super::rows::Row;
use crate::base::error::InputError;
use crate::questions::Question;

/// A question's `data`.
#[derive(Serialize, Deserialize)]
pub struct Item {
    pub dataset: String,
    /// Solved rows that go before each prompt.
    pub examples: String,
    pub rows: Vec<Row>,
}

impl Item {
    pub fn of(question: &Question) -> Result<Self, InputError> {
        Self::deserialize(&question.data).map_err(|error| {
            InputError(format!(
                "the rows of \"{}\" are damaged ({error}). Restore questions.json",
                question.id
            ))
        })
    }

    /// The replies in an episode's answer: a dialogue's are a JSON list.
    pub fn replies(&self, answer: &str) -> Vec<String> {
        if self.rows.len() == 1 {
            vec![answer.to_owned()]
        } else {
            serde_json::from_str(answer).unwrap_or_default()
        }
    }
}

/// The first `limit` rows, each after `shots` examples drawn by `seed`: from the other rows where there are enough.
pub fn questions(
    dataset: &Dataset,
    mut rows: Vec<Row>,
    limit: usize,
    shots: usize,
    seed: u64,
) -> Vec<Question> {
    let mut first_seen = HashMap::new();
    for (index, row) in rows.iter().enumerate() {
        first_seen.entry(row.dialogue.clone()).or_insert(index);
    }
    rows.sort_by_key(|row| (first_seen[&row.dialogue], row.turn));
    let (asked, spare) = rows.split_at(limit.min(rows.len()));
    let drawn = |rows| {
        crate::base::stats::sample(
            <[Row]>::iter(rows).filter(|row| row.turn == 0).collect(),
            shots * 20,
            seed,
        )
    };
    let (pool, mut ids) = ([drawn(spare), drawn(asked)].concat(), HashSet::new());
    let question = |(index, rows): (usize, &[Row])| {
        let is_other = |example: &&&Row| {
            example.cluster() != rows[0].cluster()
                && (example.text.is_empty() || example.text != rows[0].text)
        };
        let examples: String = pool
            .iter()
            .filter(is_other)
            .take(shots)
            .map(|example| format!("{} {}\n\n", example.query.trim_end(), example.answer))
            .collect();
        let id = format!("{}/{}", dataset.name, rows[0].id);
        Question {
            id: if ids.insert(id.clone()) {
                id
            } else {
                format!("{id}#{index}")
            },
            question: format!("{examples}{}", rows[0].query),
            category: Some(dataset.title.clone()),
            data: json!(Item {
                dataset: dataset.name.clone(),
                examples,
                rows: rows.to_vec()
            }),
            ..Question::default()
        }
    };
    asked
        .chunk_by(|one, next| one.dialogue.is_some() && one.dialogue == next.dialogue)
        .enumerate()
        .map(question)
        .collect()
}
