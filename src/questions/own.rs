//! Tickmark's own format: TOML, with rubrics inline or in a file of their own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Value;

use super::{Check, Question, rubric};
use crate::base::error::InputError;
use crate::base::records;
use crate::base::text::dates;
use crate::base::text::decode::parse_toml;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SetFile {
    #[serde(default, deserialize_with = "date")]
    as_of: Option<NaiveDate>,
    /// The rubrics' file, relative to this one.
    rubrics: Option<PathBuf>,
    #[serde(default, alias = "questions")]
    question: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: Option<Value>,
    #[serde(alias = "text")]
    question: String,
    category: Option<String>,
    #[serde(default, deserialize_with = "date")]
    as_of: Option<NaiveDate>,
    answer: Option<Value>,
    #[serde(default, alias = "check")]
    checks: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rubric {
    answer: Option<Value>,
    #[serde(default, alias = "check")]
    checks: Vec<Written>,
}

/// A check, written as its criteria alone or as a table.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Written(Check);

impl TryFrom<Value> for Written {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let mut check = Check::new(value.as_str().unwrap_or(""));
        for (key, value) in value.as_table().into_iter().flatten() {
            let text = plain(value);
            match key.as_str() {
                "criteria" => check.criteria = text,
                "severity" => {
                    check.severity = records::number(&text, None).and_then(rubric::severity)?
                }
                "dealbreaker" => check.dealbreaker = records::flag(&text)?,
                "kind" => check.kind = rubric::kind(&text)?,
                "tolerance" => check.tolerance = Some(rubric::tolerance(&text)?),
                _ => {
                    return Err(format!(
                        "a check has no `{key}`. Use criteria, severity, dealbreaker, kind or tolerance"
                    ));
                }
            }
        }
        if check.criteria.is_empty() {
            Err("a check needs `criteria`".into())
        } else {
            Ok(Self(check))
        }
    }
}

pub fn read(
    name: &str,
    path: &Path,
    text: &str,
    read_text: &dyn Fn(&Path) -> Result<String, InputError>,
) -> Result<Vec<Question>, InputError> {
    let set: SetFile = parse_toml(path, text)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let beside = Some(folder.join(format!("rubrics/{name}.toml"))).filter(|file| file.is_file());
    let rubrics_path = set.rubrics.map(|file| folder.join(file)).or(beside);
    let mut rubrics: BTreeMap<String, Rubric> = match &rubrics_path {
        Some(file) => parse_toml(file, &read_text(file)?)?,
        None => BTreeMap::new(),
    };
    let mut questions = Vec::new();
    for (index, entry) in set.question.into_iter().enumerate() {
        let id = entry
            .id
            .as_ref()
            .map_or_else(|| super::default_id(index), plain);
        let refuse = |cause: &str| {
            Err(InputError::in_file(
                path,
                format!("the question \"{id}\" {cause}"),
            ))
        };
        let rubric = match rubrics.remove(&id) {
            Some(_) if !entry.checks.is_empty() => {
                return refuse("has checks both here and in the rubrics' file. Keep one list");
            }
            Some(rubric) => Rubric {
                answer: rubric.answer.or(entry.answer),
                ..rubric
            },
            None => Rubric {
                answer: entry.answer,
                checks: entry.checks,
            },
        };
        if entry.question.trim().is_empty() {
            return refuse("is empty. Write it, or remove it");
        }
        questions.push(Question {
            id,
            question: entry.question.trim().to_owned(),
            category: entry.category,
            as_of: entry.as_of.or(set.as_of),
            answer: rubric
                .answer
                .as_ref()
                .map(plain)
                .filter(|answer| !answer.is_empty()),
            checks: rubric.checks.into_iter().map(|written| written.0).collect(),
            ..Question::default()
        });
    }
    match (rubrics.keys().next(), rubrics_path) {
        (Some(id), Some(file)) => Err(InputError::in_file(
            &file,
            format!("no question has the id \"{id}\". Correct the id, or remove its rubric"),
        )),
        _ => Ok(questions),
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Datetime(moment) => moment.to_string(),
        other => other.to_string(),
    }
}

fn date<'de, D: Deserializer<'de>>(source: D) -> Result<Option<NaiveDate>, D::Error> {
    dates::parse(&plain(&Value::deserialize(source)?), None)
        .map(Some)
        .map_err(D::Error::custom)
}
