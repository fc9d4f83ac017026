//! PRBench's rows: a conversation in numbered columns, and a rubric with classes of weight.

use std::path::Path;

use serde_json::Value;

use crate::base::error::InputError;
use crate::base::records::{Names, Records, Row};
use crate::questions::conversation::Exchange;
use crate::questions::{Check, Question, rubric};

pub const FIRST_PROMPT: &str = "prompt_0";

/// The columns of a turn's prompt, its response and its reference texts.
macro_rules! turns {
    ($($number:literal)*) => {
        [$([
            &[concat!("prompt_", $number)],
            &[concat!("response_", $number)],
            &[concat!("reference_texts_", $number)],
        ]),*]
    };
}
const TURNS: [[Names; 3]; 10] = turns!(0 1 2 3 4 5 6 7 8 9);

struct TurnColumns {
    prompt: Option<usize>,
    response: Option<usize>,
    references: Option<usize>,
}

pub fn fits(records: &Records) -> bool {
    [FIRST_PROMPT, "task", "rubric"]
        .iter()
        .all(|name| records.has(name))
}

pub fn read(_: &Path, records: &Records) -> Result<Vec<Question>, InputError> {
    let task = records.required(&["task"])?;
    let rubric = records.required(&["rubric"])?;
    let topic = records.column(&["topic"])?;
    let canary = records.column(&["canary"])?;
    let mut turns = Vec::new();
    for [prompt, response, references] in TURNS {
        turns.push(TurnColumns {
            prompt: records.column(prompt)?,
            response: records.column(response)?,
            references: records.column(references)?,
        });
    }
    let mut questions = Vec::new();
    for row in records.rows() {
        let mut history = conversation(row, &turns)?;
        let Some(last) = history.pop() else {
            return Err(row.error("it has no prompt. Write one, or remove the row"));
        };
        questions.push(Question {
            id: row.get(task).unwrap_or_default().to_owned(),
            category: row.get(topic).map(str::to_owned),
            checks: row.read(rubric, checks)?.unwrap_or_default(),
            do_not_train: true,
            canary: row.get(canary).map(str::to_owned),
            history,
            ..Question::new(last.prompt)
        });
    }
    Ok(questions)
}

/// Every turn that has a prompt. A prompt that got no reply is joined to the next.
fn conversation(row: Row, turns: &[TurnColumns]) -> Result<Vec<Exchange>, InputError> {
    let mut exchanges: Vec<Exchange> = Vec::new();
    for turn in turns {
        let Some(prompt) = row.get(turn.prompt) else {
            continue;
        };
        let unanswered = exchanges.pop_if(|earlier| earlier.reply.is_empty());
        let mut parts = Vec::from_iter(unanswered.map(|earlier| earlier.prompt));
        let references = row.read(turn.references, texts)?.unwrap_or_default();
        for (number, text) in (1..).zip(references) {
            parts.push(format!("Reference text {number}:\n{text}"));
        }
        parts.push(prompt.to_owned());
        exchanges.push(Exchange {
            prompt: parts.join("\n\n"),
            reply: row.get(turn.response).unwrap_or_default().to_owned(),
        });
    }
    Ok(exchanges)
}

fn texts(cell: &str) -> Result<Vec<String>, String> {
    serde_json::from_str(cell).map_err(not_a_list)
}

fn checks(cell: &str) -> Result<Vec<Check>, String> {
    let items: Vec<Value> = serde_json::from_str(cell).map_err(not_a_list)?;
    let mut checks = Vec::new();
    for (number, item) in (1..).zip(&items) {
        checks.extend(check(item).map_err(|cause| format!("check {number}: {cause}"))?);
    }
    Ok(checks)
}

/// `None` for a check without weight, which could change no score.
fn check(item: &Value) -> Result<Option<Check>, String> {
    let check = Check::new(item["title"].as_str().unwrap_or_default());
    if check.criteria.is_empty() {
        return Err("it has no \"title\". Add one".into());
    }
    let annotations = &item["annotations"];
    let Some(class) = annotations["weight_class"].as_str() else {
        return Err("its annotations have no \"weight_class\". Add one".into());
    };
    // Many checks also keep a weight from a class that they no longer have.
    let name = format!("{}_weight", class.trim().replace(' ', "_"));
    match annotations[&name].as_f64() {
        None => Err(format!("its annotations have no \"{name}\". Add it")),
        Some(0.0) => Ok(None),
        Some(weight) => Ok(Some(check.with_severity(rubric::severity(weight)?))),
    }
}

fn not_a_list(error: serde_json::Error) -> String {
    format!("the cell is not a valid JSON list ({error}). Use the parquet file, or JSON Lines")
}
