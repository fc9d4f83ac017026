//! Writing questions in a format that `QuestionSet::read` takes.

use std::path::Path;

use serde::Serialize;

use super::{CheckKind, Question};
use crate::base::error::InputError;
use crate::base::text::inert;

#[derive(Clone, Copy)]
pub enum Format {
    Toml,
    Csv,
    Json,
    JsonLines,
}

/// A sheet's row. Only a question's first has more than the id and a check.
#[derive(Default, Serialize)]
struct Row<'a> {
    id: String,
    question: Option<String>,
    category: Option<String>,
    as_of: Option<chrono::NaiveDate>,
    answer: Option<String>,
    check: Option<String>,
    severity: Option<f64>,
    dealbreaker: Option<bool>,
    kind: Option<CheckKind>,
    tolerance: Option<&'a str>,
}

impl Format {
    /// By the file's ending. A name without one is TOML.
    pub fn of(path: &Path) -> Result<Self, InputError> {
        let ending = path.extension().unwrap_or_default().to_string_lossy();
        match ending.to_lowercase().as_str() {
            "toml" | "" => Ok(Self::Toml),
            "csv" => Ok(Self::Csv),
            "json" => Ok(Self::Json),
            "jsonl" => Ok(Self::JsonLines),
            _ => Err(InputError::in_file(
                path,
                "a set cannot be written in this format. End its name with .toml, .csv, .json or .jsonl",
            )),
        }
    }

    pub fn write(self, questions: &[Question]) -> anyhow::Result<Vec<u8>> {
        #[derive(Serialize)]
        struct SetFile<'a> {
            question: &'a [Question],
        }
        let mut bytes = Vec::new();
        match self {
            Self::Toml => {
                bytes = toml::to_string(&SetFile {
                    question: questions,
                })?
                .into_bytes()
            }
            Self::Json => serde_json::to_writer_pretty(&mut bytes, questions)?,
            Self::JsonLines => {
                for question in questions {
                    serde_json::to_writer(&mut bytes, question)?;
                    bytes.push(b'\n');
                }
            }
            Self::Csv => {
                let mut table = csv::Writer::from_writer(&mut bytes);
                for row in questions.iter().flat_map(rows) {
                    table.serialize(row)?;
                }
                table.flush()?;
            }
        }
        Ok(bytes)
    }
}

fn rows(question: &Question) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for index in 0..question.checks.len().max(1) {
        let mut row = Row {
            id: inert(&question.id),
            ..Row::default()
        };
        if index == 0 {
            row.question = Some(inert(&question.question));
            row.category = question.category.as_deref().map(inert);
            row.as_of = question.as_of;
            row.answer = question.answer.as_deref().map(inert);
        }
        if let Some(check) = question.checks.get(index) {
            row.check = Some(inert(&check.criteria));
            row.severity = Some(check.severity);
            row.dealbreaker = Some(check.dealbreaker);
            row.kind = Some(check.kind);
            row.tolerance = check.tolerance.as_deref();
        }
        rows.push(row);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::records::Records;
    use crate::questions::{Check, QuestionSet, sheet};

    #[test]
    fn every_format_is_read_back_as_it_was_written() {
        let margin = Question::new("What was the \"margin\", in 2024?")
            .with_category("Ratios")
            .with_as_of("2025-06-30".parse().unwrap())
            .with_answer("Sales: $8.\nMargin: 25%.")
            .with_check(
                Check::new("Margin: 25%")
                    .with_severity(2.0)
                    .with_tolerance("0.125")
                    .dealbreaker(),
            )
            .with_check(Check::new("Sales: $8").with_tolerance("0.5%"));
        let set = QuestionSet::new("set", [margin, Question::new("Why?")]).unwrap();
        let read_table = |path: &Path, bytes: &[u8]| {
            sheet::read(path, &Records::parse(path, bytes, sheet::QUESTION)?)
        };
        for name in ["set", "set.toml", "set.CSV", "set.json", "set.jsonl"] {
            let path = Path::new(name);
            let bytes = Format::of(path).unwrap().write(&set.questions).unwrap();
            assert_eq!(
                QuestionSet::parse("set", path, &bytes, read_table).unwrap(),
                set,
                "{name}"
            );
        }
    }
}
