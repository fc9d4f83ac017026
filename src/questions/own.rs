//! Tickmark's own format: TOML, with rubrics inline or in a file of their own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Value;

use super::{Check, Question, files, rubric};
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
    #[serde(default)]
    do_not_train: bool,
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
    checks: Vec<WrittenCheck>,
    files: Option<WrittenFiles>,
    #[serde(default)]
    tags: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`files` must be a file's name, or a list of names"
)]
enum WrittenFiles {
    List(Vec<String>),
    Text(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rubric {
    answer: Option<Value>,
    #[serde(default, alias = "check")]
    checks: Vec<WrittenCheck>,
}

/// A check, written as its criteria alone or as a table.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct WrittenCheck(Check);

impl TryFrom<Value> for WrittenCheck {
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
                        "a check has no `{key}`. \
                         Use criteria, severity, dealbreaker, kind or tolerance"
                    ));
                }
            }
        }
        if check.criteria.is_empty() {
            return Err("a check needs `criteria`".into());
        }
        rubric::suits_kind(&check)?;
        Ok(Self(check))
    }
}

/// Reads the set `name` from its TOML `text`. `read_text` fetches a file of rubrics.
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
    for (index, mut entry) in set.question.into_iter().enumerate() {
        let id = entry
            .id
            .as_ref()
            .map_or_else(|| super::default_id(index), plain);
        let rubric = rubrics.remove(&id);
        let names = match entry.files.take() {
            Some(WrittenFiles::List(names)) => names,
            Some(WrittenFiles::Text(text)) => files::names_in(path, &text),
            None => Vec::new(),
        };
        let mut question = entry
            .into_question(&id, rubric)
            .map_err(|cause| InputError::in_file(path, format!("the question \"{id}\" {cause}")))?;
        question.as_of = question.as_of.or(set.as_of);
        question.do_not_train = set.do_not_train;
        question.files = names.iter().map(|name| files::locate(path, name)).collect();
        questions.push(question);
    }
    match (rubrics.keys().next(), rubrics_path) {
        (Some(id), Some(file)) => Err(InputError::in_file(
            &file,
            format!("no question has the id \"{id}\". Correct the id, or remove its rubric"),
        )),
        _ => Ok(questions),
    }
}

impl Entry {
    /// `rubric` is what the rubrics' file has under `id`.
    fn into_question(self, id: &str, rubric: Option<Rubric>) -> Result<Question, &'static str> {
        let mut answer = self.answer;
        let mut checks = self.checks;
        if let Some(rubric) = rubric {
            if !checks.is_empty() {
                return Err("has checks both here and in the rubrics' file. Keep one list");
            }
            answer = rubric.answer.or(answer);
            checks = rubric.checks;
        }
        if self.question.trim().is_empty() {
            return Err("is empty. Write it, or remove it");
        }
        Ok(Question {
            id: id.to_owned(),
            question: self.question.trim().to_owned(),
            category: self.category,
            as_of: self.as_of,
            answer: answer
                .as_ref()
                .map(plain)
                .filter(|answer| !answer.is_empty()),
            checks: checks.into_iter().map(|written| written.0).collect(),
            tags: self
                .tags
                .into_iter()
                .map(|(name, value)| (name, plain(&value)))
                .collect(),
            ..Question::default()
        })
    }
}

/// A value's text, without the quotes that TOML would give it.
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
