//! Question sets and their rubrics.

pub(crate) mod builtin;
mod check;
pub(crate) mod conversation;
mod earlier;
mod files;
mod own;
pub(crate) mod rubric;
pub(crate) mod sheet;
pub(crate) mod write;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::base::error::InputError;
use crate::base::records;
use crate::base::text::decode::{decode, decode_file, read_file, read_text, unix_lines};
use crate::base::text::{folded, pattern};
pub use check::{Check, CheckKind};
use conversation::Exchange;

const TABLE_EXTENSIONS: [&str; 9] = [
    "csv", "tsv", "tab", "jsonl", "ndjson", "json", "xlsx", "xls", "ods",
];

/// Reads the questions of a file that holds a table, from its path and its bytes.
type TableReader = fn(&Path, &[u8]) -> Result<Vec<Question>, InputError>;

/// Questions with their rubrics.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QuestionSet {
    /// What reports call the set.
    pub name: String,
    /// In the order in which they were given.
    pub questions: Vec<Question>,
}

/// What an agent is asked, and what its answer is graded by.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Question {
    /// Unique in its set. A question without one gets `q001`, `q002`, … by its place there.
    pub id: String,
    /// The text that the agent is given.
    pub question: String,
    /// The group in which it is also scored, such as "Ratios".
    pub category: Option<String>,
    /// The day that is "today" for the agent. No tool shows anything later.
    pub as_of: Option<NaiveDate>,
    /// A reference answer. It is a check only where there are no others, penalties aside.
    pub answer: Option<String>,
    /// Empty for a question that is run but not graded.
    pub checks: Vec<Check>,
    /// What reports can slice scores by, such as "Sector" with the value "Banks". No agent or judge
    /// sees them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<String, String>,
    /// Whether its publisher asks that no model be trained on it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub do_not_train: bool,
    /// Its publisher's marker, by which copies can be filtered out of training data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) canary: Option<String>,
    /// The documents that the agent is given with it. A run moves them into its own settings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) files: Vec<PathBuf>,
    /// The earlier turns of the conversation that it ends.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) history: Vec<Exchange>,
    /// A text that the agent is given before the question. Judges do not see it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) context: Option<String>,
    /// Its checks ask about the work, so judges see the agent's steps unless the user says otherwise.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_judged_on_steps: bool,
    /// Judges also say whether the answer agrees with the reference answer, which earns no credit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_final_answer_check: bool,
    /// What its benchmark needs to play and score it.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub(crate) data: serde_json::Value,
}

impl Question {
    /// A question that is not graded until it has an answer or a check.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            question: text.into(),
            ..Self::default()
        }
    }

    /// The same question under an id of your own.
    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        self.id = id.into();
        self
    }

    /// The same question in a category.
    pub fn with_category(mut self, category: impl Into<String>) -> Self {
        self.category = Some(category.into());
        self
    }

    /// The same question with a tag, such as "Difficulty" with the value "Hard".
    pub fn with_tag(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.tags.insert(name.into(), value.into());
        self
    }

    /// The same question, asked on `day`.
    pub fn with_as_of(mut self, day: NaiveDate) -> Self {
        self.as_of = Some(day);
        self
    }

    /// The same question with a reference answer, which is its rubric if it has no checks.
    pub fn with_answer(mut self, answer: impl Into<String>) -> Self {
        self.answer = Some(answer.into());
        self
    }

    /// The same question with one more check.
    pub fn with_check(mut self, check: Check) -> Self {
        self.checks.push(check);
        self
    }

    /// The same question with one more document for the agent. It is read when a run starts.
    pub fn with_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.push(path.into());
        self
    }

    /// Whether its id only says where it stood in its set.
    pub(crate) fn has_default_id(&self) -> bool {
        pattern!(r"^q[0-9]{3,}$").is_match(&self.id)
    }

    /// All that a grading asks about an answer.
    pub(crate) fn rubric(&self) -> Vec<Check> {
        let mut checks = self.checks.clone();
        if self.has_final_answer_check
            && !checks.iter().any(Check::is_unweighted)
            && let Some(answer) = &self.answer
        {
            checks.push(
                Check::new(answer)
                    .with_kind(CheckKind::Agrees)
                    .with_severity(0.0),
            );
        }
        checks
    }

    /// Gives a question with nothing to earn the check that its reference answer implies.
    fn complete_rubric(&mut self) -> Result<(), &'static str> {
        self.check_can_score()?;
        if self.checks.iter().all(Check::is_penalty)
            && let Some(answer) = &self.answer
        {
            self.checks.push(Check::agreeing_with(answer));
        }
        Ok(())
    }

    fn check_can_score(&self) -> Result<(), &'static str> {
        let has_only_penalties =
            !self.checks.is_empty() && self.checks.iter().all(Check::is_penalty);
        if has_only_penalties && self.answer.is_none() {
            return Err("has only penalties, so no answer could score. \
                 Add a check with a severity above 0");
        }
        Ok(())
    }

    /// Trims and checks a question that a program built, as reading it from a file would.
    fn validate(&mut self) -> Result<(), String> {
        let filled = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        self.question = filled(&self.question).ok_or("it is empty. Write it, or remove it")?;
        self.id = self.id.trim().to_owned();
        self.category = self.category.as_deref().and_then(filled);
        self.answer = self.answer.as_deref().and_then(filled);
        for (number, check) in (1..).zip(&mut self.checks) {
            check
                .validate()
                .map_err(|cause| format!("check {number}: {cause}"))?;
        }
        Ok(())
    }
}

impl QuestionSet {
    /// A set of your own questions, with the defaults that a file's get.
    ///
    /// It is an error if there are none, if two have one id, if a question or a check is empty, or
    /// if a severity, a tolerance or a pattern cannot be used.
    pub fn new(
        name: impl AsRef<str>,
        questions: impl IntoIterator<Item = Question>,
    ) -> Result<Self, InputError> {
        let name = name.as_ref();
        let mut questions: Vec<Question> = questions.into_iter().collect();
        for (number, question) in (1..).zip(&mut questions) {
            question
                .validate()
                .map_err(|cause| InputError(format!("{name}, question {number}: {cause}")))?;
        }
        Self::completed(name, Path::new(name), questions)
    }

    /// A folder is read through its `questions.toml`.
    pub(crate) fn read_with(path: &Path, read_table: TableReader) -> Result<Self, InputError> {
        let file = if path.is_dir() {
            path.join("questions.toml")
        } else {
            path.to_owned()
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let set = Self::parse(&name, &file, &read_file(&file)?, read_table)?;
        set.warn_of_missing_files();
        Ok(set)
    }

    /// Only a run needs the files, so the set can still be listed and graded by without them.
    fn warn_of_missing_files(&self) {
        for question in &self.questions {
            for file in question.files.iter().filter(|file| !file.is_file()) {
                tracing::warn!(
                    "the question \"{}\" names {}, which is not a file",
                    question.id,
                    file.display()
                );
            }
        }
    }

    /// Ungraded questions, one for each text.
    pub fn from_texts<T: AsRef<str>>(
        texts: impl IntoIterator<Item = T>,
    ) -> Result<Self, InputError> {
        Self::completed("questions", Path::new("--questions"), ungraded(texts))
    }

    pub(crate) fn parse(
        name: &str,
        path: &Path,
        bytes: &[u8],
        read_table: TableReader,
    ) -> Result<Self, InputError> {
        if records::is_workbook(bytes) || records::is_parquet(bytes) {
            return Self::completed(name, path, read_table(path, bytes)?);
        }
        let text = decode(bytes, None);
        let text = unix_lines(&text);
        let extension = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let is_table = TABLE_EXTENSIONS.contains(&extension.as_str())
            || records::is_json(&text)
            || sheet::has_header(&text);
        let is_toml = extension == "toml" || text.lines().any(|line| line.trim() == "[[question]]");
        // Decoded again, to tell the user of a doubtful encoding, as the reader of tables does.
        let told = || unix_lines(&decode_file(path, bytes)).into_owned();
        let questions = if is_toml {
            own::read(name, path, &told(), &read_text)?
        } else if is_table {
            read_table(path, bytes)?
        } else if text.contains('\0') || text.starts_with("%PDF") || text.starts_with("{\\rtf") {
            return Err(InputError::in_file(
                path,
                "this is not a question set. Save it as TOML, CSV, xlsx, JSONL or plain text",
            ));
        } else {
            ungraded(told().lines())
        };
        Self::completed(name, path, questions)
    }

    /// Fills in ids and the checks that reference answers imply. Errors name `path`.
    fn completed(
        name: &str,
        path: &Path,
        mut questions: Vec<Question>,
    ) -> Result<Self, InputError> {
        if questions.is_empty() {
            return Err(InputError::in_file(path, "there are no questions in it"));
        }
        let mut ids = HashSet::new();
        let mut categories = HashMap::new();
        for (index, question) in questions.iter_mut().enumerate() {
            if question.id.is_empty() {
                question.id = default_id(index);
            }
            if !ids.insert(question.id.clone()) {
                let cause = format!(
                    "question {} has the id \"{}\", as an earlier one does. Give each its own",
                    index + 1,
                    question.id
                );
                return Err(InputError::in_file(path, cause));
            }
            // "Ratios" and "ratios" must not be scored as two categories.
            if let Some(category) = &mut question.category {
                *category = categories
                    .entry(folded(category))
                    .or_insert_with(|| category.clone())
                    .clone();
            }
            question.complete_rubric().map_err(|cause| {
                InputError::in_file(path, format!("the question \"{}\" {cause}", question.id))
            })?;
        }
        Ok(Self {
            name: name.to_owned(),
            questions,
        })
    }

    pub(crate) fn has_rubrics(&self) -> bool {
        self.questions
            .iter()
            .any(|question| !question.checks.is_empty())
    }
}

fn ungraded<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Vec<Question> {
    texts
        .into_iter()
        .map(|text| Question::new(text.as_ref().trim()))
        .filter(|question| !question.question.is_empty())
        .collect()
}

pub(crate) fn default_id(index: usize) -> String {
    format!("q{:03}", index + 1)
}
