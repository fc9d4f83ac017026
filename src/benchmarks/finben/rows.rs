//! A dataset's rows.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::datasets::{Dataset, Scorer};
use crate::base::error::InputError;
use crate::base::records::{self, Names, Records};
use crate::base::text::decode::read_file;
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
        if let Some(dialogue) = &self.dialogue {
            dialogue
        } else if !self.label_type.is_empty()
            && let Some((_, headline)) = self.query.rsplit_once("\nText: ")
        {
            headline
        } else if !self.label.is_empty() && !self.text.is_empty() {
            &self.text
        } else {
            &self.id
        }
    }
}

/// Why a dataset's rows cannot be had.
#[derive(Debug, thiserror::Error)]
pub enum NoRows {
    /// They are gated or absent, though other datasets' rows may not be.
    #[error("{0}")]
    Missing(String),
    #[error(transparent)]
    Failed(#[from] InputError),
}

pub fn read(dataset: &Dataset, path: &Path) -> Result<Vec<Row>, InputError> {
    parse(dataset, path, &read_file(path)?)
}

pub fn parse(dataset: &Dataset, path: &Path, bytes: &[u8]) -> Result<Vec<Row>, InputError> {
    let records = Records::parse(path, bytes, QUERY)?;
    let columns = Columns::find(dataset, &records)?;
    let mut rows = Vec::new();
    for (index, cells) in records.rows().enumerate() {
        let mut row = columns.read(index, cells)?;
        let gold = cells.read(columns.gold, whole_number)?;
        normalise(dataset, &mut row, gold).map_err(|cause| {
            cells.error(format!(
                "{cause}. Check that these are rows of {}",
                dataset.title
            ))
        })?;
        rows.push(row);
    }
    let Some(first) = rows.first() else {
        return Err(records.error("there are no rows in it"));
    };
    if has_foreign_choices(dataset, first) {
        let warning = records.error(format!(
            "its choices are not those of {}. Check that these are its rows",
            dataset.title
        ));
        tracing::warn!("{warning}");
    }
    Ok(rows)
}

/// Where each of a row's fields is in a file.
struct Columns {
    query: usize,
    answer: usize,
    id: Option<usize>,
    text: Option<usize>,
    label: Option<usize>,
    token: Option<usize>,
    label_type: Option<usize>,
    dialogue: Option<usize>,
    turn: Option<usize>,
    choices: Option<usize>,
    /// The answer's place among the choices.
    gold: Option<usize>,
}

impl Columns {
    fn find(dataset: &Dataset, records: &Records) -> Result<Self, InputError> {
        use Scorer::{Entities, Extractive, Headlines, Relations, Tokens};
        let scorer = dataset.scorer;
        let has_labels = matches!(scorer, Entities | Tokens | Relations | Extractive);
        let has_dialogues = dataset.name == "convfinqa";
        let column = |name: Names, is_needed: bool| {
            if is_needed {
                records.required(name).map(Some)
            } else {
                records.column(name)
            }
        };
        Ok(Self {
            query: records.required(QUERY)?,
            answer: records.required(&["answer"])?,
            id: records.column(&["id"])?,
            text: column(&["text"], matches!(scorer, Entities | Extractive))?,
            // Other datasets may have a column of this name that holds no list.
            label: column(&["label"], has_labels)?.filter(|_| has_labels),
            token: column(&["token", "tokens"], scorer == Tokens)?,
            label_type: column(&["label type"], scorer == Headlines)?,
            dialogue: column(&["dialogue id"], has_dialogues)?,
            turn: column(&["turn"], has_dialogues)?,
            choices: records.column(&["choices"])?,
            gold: records.column(&["gold"])?,
        })
    }

    /// A row without an id goes by its `index`.
    fn read(&self, index: usize, cells: records::Row) -> Result<Row, InputError> {
        let items = |column| cells.read(column, list).map(Option::unwrap_or_default);
        Ok(Row {
            id: cells
                .get(self.id)
                .map_or_else(|| index.to_string(), str::to_owned),
            query: cells.exact(self.query).to_owned(),
            answer: cells.exact(self.answer).to_owned(),
            text: cells.exact(self.text).to_owned(),
            choices: items(self.choices)?,
            label: items(self.label)?,
            token: items(self.token)?,
            label_type: cells.get(self.label_type).unwrap_or("").to_owned(),
            dialogue: cells.get(self.dialogue).map(str::to_owned),
            turn: cells.read(self.turn, whole_number)?.unwrap_or(0),
        })
    }
}

fn whole_number(cell: &str) -> Result<usize, String> {
    Ok(records::number(cell, None)? as usize)
}

/// None of the row's choices is one that the dataset declares.
fn has_foreign_choices(dataset: &Dataset, row: &Row) -> bool {
    let labels: Vec<String> = dataset.labels.iter().map(|label| simplify(label)).collect();
    !labels.is_empty()
        && !row.choices.is_empty()
        && !row
            .choices
            .iter()
            .any(|choice| labels.contains(&simplify(choice)))
}

/// Checks that a row can be scored, and gives its answer one written form.
fn normalise(dataset: &Dataset, row: &mut Row, gold: Option<usize>) -> Result<(), String> {
    if row.query.trim().is_empty() {
        return Err("its query is empty".into());
    }
    match dataset.scorer {
        Scorer::Choice | Scorer::Decision | Scorer::Headlines => {
            if row.choices.is_empty() {
                row.choices.clone_from(&dataset.labels);
            }
            let answer = simplify(&row.answer);
            let choice = match gold {
                Some(place) => row.choices.get(place),
                None => row.choices.iter().find(|choice| simplify(choice) == answer),
            };
            let Some(choice) = choice else {
                return Err(format!(
                    "its answer is not one of {}",
                    row.choices.join(", ")
                ));
            };
            row.answer = choice.clone();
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
    if let Ok(items) = serde_json::from_str::<Vec<Value>>(cell) {
        let as_text = |item| match item {
            Value::String(text) => text,
            other => other.to_string(),
        };
        return Ok(items.into_iter().map(as_text).collect());
    }
    let inner = cell
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .ok_or("the cell is not a list. Write it as [\"a\", \"b\"]")?;
    let item = pattern!(
        r#"(?x)
          ' (?<single_quoted> (?: [^'\\] | \\. )* ) '
        | " (?<double_quoted> (?: [^"\\] | \\. )* ) "
        | (?<bare> [^\s,]+ )
        "#
    );
    let mut items = Vec::new();
    for found in item.captures_iter(inner) {
        let (_, [text]) = found.extract();
        items.push(unescape(text));
    }
    Ok(items)
}

/// Undoes Python's escapes of quotes, backslashes and character codes.
fn unescape(text: &str) -> String {
    let escape = pattern!(r#"\\['"\\]|\\[xuU](?<code>[0-9a-f]{8}\b|[0-9a-f]{4}|[0-9a-f]{2})"#);
    let decode = |code: regex::Match| char::from_u32(u32::from_str_radix(code.as_str(), 16).ok()?);
    let replacement = |found: &regex::Captures| match found.name("code").and_then(decode) {
        Some(character) => character.to_string(),
        None => found[0][1..].to_owned(),
    };
    escape.replace_all(text, replacement).into_owned()
}

#[cfg(test)]
mod tests {
    use super::list;

    #[test]
    fn a_list_is_read_as_json_python_or_numpy_writes_it() {
        let cases = [
            (r#"["a b", 1]"#, ["a b", "1"]),
            (r#"['a, b', "it's"]"#, ["a, b", "it's"]),
            (r"['it\'s' '\xe9']", ["it's", "é"]),
            ("[0 1]", ["0", "1"]),
        ];
        for (cell, items) in cases {
            assert_eq!(list(cell).unwrap(), items, "{cell}");
        }
    }
}
