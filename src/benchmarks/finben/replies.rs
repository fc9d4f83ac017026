//! Replies that were made elsewhere.

use std::collections::HashMap;
use std::path::Path;

use super::rows::Row;
use crate::base::error::InputError;
use crate::base::records::{Names, Records};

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

/// The reply to each row, by id where the file has ids and otherwise by position. `None` where there is none.
pub fn read(path: &Path, rows: &[Row]) -> Result<Vec<Option<String>>, InputError> {
    let records = Records::read(path, REPLY)?;
    let reply = records.required(REPLY)?;
    if records.column(&["answer"])? == Some(reply)
        && !records
            .unused(&[Some(reply), records.column(&["id"])?])
            .is_empty()
    {
        tracing::warn!("{}", records.error("its \"answer\" column is scored as the replies. If that holds the gold answers, call the model's column \"reply\""));
    }
    let Some(id) = records.column(&["id"])? else {
        let replies: Vec<_> = records
            .rows()
            .map(|row| Some(row.exact(reply).to_owned()))
            .collect();
        let mismatch = format!(
            "it has {} replies for {} rows, and no \"id\" column to match them by. Add one",
            replies.len(),
            rows.len()
        );
        return if replies.len() == rows.len() {
            Ok(replies)
        } else {
            Err(records.error(mismatch))
        };
    };
    let (mut places, mut replies) = (HashMap::<&str, Vec<usize>>::new(), vec![None; rows.len()]);
    rows.iter()
        .enumerate()
        .rev()
        .for_each(|(index, row)| places.entry(&row.id).or_default().push(index));
    for row in records.rows() {
        let id = row.get(id).unwrap_or("");
        let free = places.get_mut(id).ok_or_else(|| {
            row.error(format!(
                "no row of the data has the id \"{id}\". Give the rows that these replies answer"
            ))
        })?;
        replies[free
            .pop()
            .ok_or_else(|| row.error(format!("\"{id}\" has an earlier reply. Keep one")))?] =
            Some(row.exact(reply).to_owned());
    }
    Ok(replies)
}
