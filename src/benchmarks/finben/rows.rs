//! A dataset's rows.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::datasets::{Dataset, Scorer};
use crate::base::error::InputError;
use crate::base::records::{self, Names, Records};
use crate::base::text::{pattern, simplify};

const QUERY: Names = &["query", "prompt"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    pub id: String,
    pub query: String,
    /// For a choice, exactly one of `choices`.
    pub answer: String,
    pub text: String,
    pub choices: Vec<String>,
    pub label: Vec<String>,
    pub token: Vec<String>,
    pub label_type: String,
    pub dialogue: Option<String>,
    pub turn: usize,
}

impl Row {
    /// Rows that share this are not independent: one text under several prompts, or one dialogue.
    pub fn cluster(&self) -> &str {
        let headline = self
            .query
            .rsplit_once("\nText: ")
            .filter(|_| !self.label_type.is_empty())
            .map(|(_, headline)| headline);
        self.dialogue
            .as_deref()
            .or(headline)
            .or((!self.label.is_empty() && !self.text.is_empty()).then_some(&self.text))
            .unwrap_or(&self.id)
    }
}

pub fn read(dataset: &Dataset, path: &Path) -> Result<Vec<Row>, InputError> {
    parse(dataset, path, &crate::base::text::decode::read_file(path)?)
}

pub fn parse(dataset: &Dataset, path: &Path, bytes: &[u8]) -> Result<Vec<Row>, InputError> {
    use Scorer::{Entities, Extractive, Headlines, Relations, Tokens};
    let (records, scorer) = (Records::parse(path, bytes, QUERY)?, dataset.scorer);
    let column = |name: Names, is_needed: bool| {
        if is_needed {
            records.required(name).map(Some)
        } else {
            records.column(name)
        }
    };
    let (query, answer, id) = (
        records.required(QUERY)?,
        records.required(&["answer"])?,
        records.column(&["id"])?,
    );
    let (text, label) = (
        column(&["text"], matches!(scorer, Entities | Extractive))?,
        column(
            &["label"],
            matches!(scorer, Entities | Tokens | Relations | Extractive),
        )?,
    );
    let (token, label_type) = (
        column(&["token", "tokens"], scorer == Tokens)?,
        column(&["label type"], scorer == Headlines)?,
    );
    let (dialogue, turn) = (
        column(&["dialogue id"], dataset.name == "convfinqa")?,
        column(&["turn"], dataset.name == "convfinqa")?,
    );
    let (choices, gold) = (records.column(&["choices"])?, records.column(&["gold"])?);
    let whole = |cell| records::number(cell, None).map(|number| number as usize);
    let mut rows: Vec<Row> = Vec::new();
    for (index, cells) in records.rows().enumerate() {
        let items = |column| cells.read(column, list).map(Option::unwrap_or_default);
        let mut row = Row {
            id: cells
                .get(id)
                .map_or_else(|| index.to_string(), str::to_owned),
            query: cells.exact(query).to_owned(),
            answer: cells.exact(answer).to_owned(),
            text: cells.exact(text).to_owned(),
            choices: items(choices)?,
            label: if matches!(scorer, Entities | Tokens | Relations | Extractive) {
                items(label)?
            } else {
                Vec::new()
            },
            token: items(token)?,
            label_type: cells.get(label_type).unwrap_or("").to_owned(),
            dialogue: cells.get(dialogue).map(str::to_owned),
            turn: cells.read(turn, whole)?.unwrap_or(0),
        };
        settle(dataset, &mut row, cells.read(gold, whole)?).map_err(|cause| {
            cells.error(format!(
                "{cause}. Check that these are rows of {}",
                dataset.title
            ))
        })?;
        rows.push(row);
    }
    let is_foreign = |row: &Row| {
        !row.choices.is_empty()
            && !row.choices.iter().any(|choice| {
                dataset
                    .labels
                    .iter()
                    .any(|label| simplify(label) == simplify(choice))
            })
    };
    if !dataset.labels.is_empty() && rows.first().is_some_and(is_foreign) {
        tracing::warn!(
            "{}",
            records.error(format!(
                "its choices are not those of {}. Check that these are its rows",
                dataset.title
            ))
        );
    }
    if rows.is_empty() {
        Err(records.error("there are no rows in it"))
    } else {
        Ok(rows)
    }
}

/// Checks that a row can be scored, and gives a choice its one written form.
fn settle(dataset: &Dataset, row: &mut Row, gold: Option<usize>) -> Result<(), String> {
    match dataset.scorer {
        _ if row.query.trim().is_empty() => return Err("its query is empty".into()),
        Scorer::Choice | Scorer::Decision | Scorer::Headlines => {
            if row.choices.is_empty() {
                row.choices.clone_from(&dataset.labels);
            }
            let named = || {
                row.choices
                    .iter()
                    .find(|choice| simplify(choice) == simplify(&row.answer))
            };
            row.answer = gold
                .map_or_else(named, |gold| row.choices.get(gold))
                .ok_or_else(|| format!("its answer is not one of {}", row.choices.join(", ")))?
                .clone();
        }
        Scorer::Regression => {
            row.answer = records::number(&row.answer, Some(records::Decimal::Point))?.to_string()
        }
        Scorer::Tokens if row.token.len() != row.label.len() => {
            return Err(format!(
                "it has {} tokens and {} labels",
                row.token.len(),
                row.label.len()
            ));
        }
        _ => {}
    }
    Ok(())
}

/// A list in a cell: JSON, or as Python and NumPy print one.
fn list(cell: &str) -> Result<Vec<String>, String> {
    if let Ok(items) = serde_json::from_str::<Vec<serde_json::Value>>(cell) {
        return Ok(items
            .iter()
            .map(|item| {
                item.as_str()
                    .map_or_else(|| item.to_string(), str::to_owned)
            })
            .collect());
    }
    let inner = cell
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .ok_or("the cell is not a list. Write it as [\"a\", \"b\"]")?;
    let unescaped = |found: &regex::Captures| {
        let coded = found
            .get(2)
            .and_then(|code| char::from_u32(u32::from_str_radix(code.as_str(), 16).ok()?));
        coded.map_or_else(|| found[0][1..].to_owned(), String::from)
    };
    let items =
        pattern!(r#"'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s,]+)"#).captures_iter(inner);
    Ok(items
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .map(|item| {
            pattern!(r#"\\(['"\\])|\\[xuU]([0-9a-f]{8}\b|[0-9a-f]{4}|[0-9a-f]{2})"#)
                .replace_all(item.as_str(), unescaped)
                .into_owned()
        })
        .collect())
}
