//! Rows as questions. A dialogue is one question, so that its turns go in order.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::datasets::Dataset;
use super::rows::Row;
use crate::base::error::InputError;
use crate::base::stats::sample;
use crate::questions::Question;

/// More examples are drawn than are shown, because some are too like the row that is asked.
const CANDIDATES_PER_SHOT: usize = 20;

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

    /// An episode's answer: the reply, or for a dialogue a JSON list of them.
    pub fn answer(&self, replies: &[String]) -> String {
        if self.rows.len() == 1 {
            replies.concat()
        } else {
            json!(replies).to_string()
        }
    }

    /// The replies in an episode's answer.
    pub fn replies(&self, answer: &str) -> Vec<String> {
        if self.rows.len() == 1 {
            vec![answer.to_owned()]
        } else {
            serde_json::from_str(answer).unwrap_or_default()
        }
    }
}

/// Which of a dataset's rows are asked, and after which examples.
#[derive(Clone, Copy)]
pub struct Selection {
    /// Only this many of the first rows.
    pub limit: Option<usize>,
    /// Solved examples before each prompt: from the rows that are not asked, where there are
    /// enough.
    pub shots: usize,
    /// Of the examples.
    pub seed: u64,
}

impl Selection {
    pub fn questions(self, dataset: &Dataset, mut rows: Vec<Row>) -> Vec<Question> {
        sort_into_dialogues(&mut rows);
        let (asked, spare) = rows.split_at(self.limit.unwrap_or(usize::MAX).min(rows.len()));
        let candidates = [self.draw_candidates(spare), self.draw_candidates(asked)].concat();
        let dialogues =
            asked.chunk_by(|one, next| one.dialogue.is_some() && one.dialogue == next.dialogue);
        let mut ids = HashSet::new();
        let mut questions = Vec::new();
        for (index, turns) in dialogues.enumerate() {
            let first = &turns[0];
            let mut id = format!("{}/{}", dataset.name, first.id);
            if !ids.insert(id.clone()) {
                id = format!("{id}#{index}");
            }
            let item = Item {
                dataset: dataset.name.clone(),
                examples: self.examples_for(first, &candidates),
                rows: turns.to_vec(),
            };
            questions.push(Question {
                id,
                question: format!("{}{}", item.examples, first.query),
                category: Some(dataset.title.clone()),
                data: json!(item),
                ..Question::default()
            });
        }
        questions
    }

    fn draw_candidates(self, rows: &[Row]) -> Vec<&Row> {
        let first_turns = rows.iter().filter(|row| row.turn == 0).collect();
        sample(first_turns, self.shots * CANDIDATES_PER_SHOT, self.seed)
    }

    /// Leaves out any that could give the row's answer away.
    fn examples_for(self, row: &Row, candidates: &[&Row]) -> String {
        candidates
            .iter()
            .filter(|example| example.cluster() != row.cluster())
            .filter(|example| example.text.is_empty() || example.text != row.text)
            .take(self.shots)
            .map(|example| format!("{} {}\n\n", example.query.trim_end(), example.answer))
            .collect()
    }
}

/// Puts each dialogue's turns together and in order, where the first of them stood.
fn sort_into_dialogues(rows: &mut [Row]) {
    let mut first_seen = HashMap::new();
    for (index, row) in rows.iter().enumerate() {
        first_seen.entry(row.dialogue.clone()).or_insert(index);
    }
    rows.sort_by_key(|row| (first_seen[&row.dialogue], row.turn));
}
