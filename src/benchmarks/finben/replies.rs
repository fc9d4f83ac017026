//! Replies that were made elsewhere.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use serde_json::Value;

use super::datasets::Dataset;
use super::neural::Neural;
use super::results::{DatasetScore, Scores};
use super::rows::Row;
use super::scoring::{Answered, Scoring, score};
use crate::base::error::InputError;
use crate::base::records::{Names, Records, is_json};
use crate::base::text::decode::{decode, read_file, unix_lines};

const REPLY: Names = &[
    "reply",
    "response",
    "prediction",
    "output",
    "completion",
    "generation",
    "model answer",
    "answer",
];

pub struct Replies<'a> {
    /// The file's name stands for the model's.
    model: String,
    rows: &'a [Row],
    /// For each row; `None` where there is none.
    texts: Vec<Option<String>>,
}

impl<'a> Replies<'a> {
    /// Matches replies to rows by id where the file has ids, and otherwise by position.
    pub fn read(path: &Path, rows: &'a [Row]) -> Result<Self, InputError> {
        let bytes = read_file(path)?;
        let records = Records::parse(path, &bytes, REPLY)?;
        let reply = records.required(REPLY)?;
        let is_called_answer = records.column(&["answer"])? == Some(reply);
        let id = records.column(&["id"])?;
        if is_called_answer && !records.unused(&[Some(reply), id]).is_empty() {
            let warning = records.error(
                "its \"answer\" column is scored as the replies. If that holds the gold answers, \
                 call the model's column \"reply\"",
            );
            tracing::warn!("{warning}");
        }
        let texts = match id {
            Some(id) => by_id(&records, id, reply, rows)?,
            None => by_position(&records, &bytes, reply, rows)?,
        };
        let model = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Ok(Self { model, rows, texts })
    }

    pub fn is_complete(&self) -> bool {
        self.texts.iter().all(Option::is_some)
    }

    /// Rows without a reply are left out.
    pub fn score(
        &self,
        dataset: &'static Dataset,
        scoring: Scoring,
        neural: &mut Neural,
    ) -> Result<Scores, InputError> {
        let mut answered = Vec::new();
        for (row, text) in self.rows.iter().zip(&self.texts) {
            if let Some(reply) = text {
                answered.push(Answered { row, reply });
            }
        }
        let trial = neural.add_to(score(dataset, scoring, &answered))?;
        let result =
            DatasetScore::over_trials(dataset, &self.model, &[trial], self.is_complete(), 0);
        Ok(Scores::new(scoring, vec![result], neural))
    }
}

/// The field `name` of each record of a JSON file, which as a table loses its blank records.
fn json_fields(bytes: &[u8], name: &str) -> Option<Vec<String>> {
    let text = decode(bytes, None).replace("\n\u{feff}", "\n");
    if !is_json(&text) {
        return None;
    }
    let mut records = Vec::new();
    for value in serde_json::Deserializer::from_str(&text).into_iter() {
        match value.ok()? {
            Value::Array(items) => records.extend(items),
            record => records.push(record),
        }
    }
    let mut texts = Vec::new();
    for record in &records {
        let mut fields = record.as_object()?.iter();
        let field = fields.find(|(key, _)| key.trim().eq_ignore_ascii_case(name));
        texts.push(match field {
            None | Some((_, Value::Null)) => String::new(),
            Some((_, Value::String(text))) => unix_lines(text).into_owned(),
            Some((_, other)) => other.to_string(),
        });
    }
    Some(texts)
}

fn by_position(
    records: &Records,
    bytes: &[u8],
    reply_column: usize,
    rows: &[Row],
) -> Result<Vec<Option<String>>, InputError> {
    let name = &records.to_rows()[0][reply_column];
    let replies = json_fields(bytes, name).unwrap_or_else(|| {
        let cells = records.rows().map(|record| record.exact(reply_column));
        cells.map(str::to_owned).collect()
    });
    if replies.len() != rows.len() {
        return Err(records.error(format!(
            "it has {} replies for {} rows, and no \"id\" column to match them by. Add one",
            replies.len(),
            rows.len()
        )));
    }
    Ok(replies.into_iter().map(Some).collect())
}

/// Rows that share an id take its replies in order.
fn by_id(
    records: &Records,
    id_column: usize,
    reply_column: usize,
    rows: &[Row],
) -> Result<Vec<Option<String>>, InputError> {
    let mut unanswered = HashMap::<&str, VecDeque<usize>>::new();
    for (index, row) in rows.iter().enumerate() {
        unanswered.entry(&row.id).or_default().push_back(index);
    }
    let mut replies = vec![None; rows.len()];
    for record in records.rows() {
        let id = record.get(id_column).unwrap_or("");
        let Some(indexes) = unanswered.get_mut(id) else {
            return Err(record.error(format!(
                "no row of the data has the id \"{id}\". Give the rows that these replies answer"
            )));
        };
        let Some(index) = indexes.pop_front() else {
            return Err(record.error(format!("\"{id}\" has an earlier reply. Keep one")));
        };
        replies[index] = Some(record.exact(reply_column).to_owned());
    }
    Ok(replies)
}
