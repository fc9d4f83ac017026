//! Gathers a sheet's rows into questions.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;

use super::{Check, Question};
use crate::base::text::{clip, folded};

/// The value of a tag on which a question's rows differ, as they do in a column about its checks.
const MIXED: &str = "(mixed)";

/// The questions so far, with indexes that keep a long sheet quick. Their keys are folded.
#[derive(Default)]
pub struct Earlier {
    pub questions: Vec<Question>,
    by_id: HashMap<String, usize>,
    /// The last question with a text.
    by_text: HashMap<String, usize>,
    by_text_and_date: HashMap<(String, NaiveDate), usize>,
    /// Each check's criteria, with its question's position.
    checks: HashSet<(usize, String)>,
}

impl Earlier {
    /// The question that a row goes on with. Without an id, a row that holds a whole rubric, or no
    /// check, is a question of its own even where its text repeats.
    pub fn position_of(&self, row: &Question, is_one_check: bool) -> Option<usize> {
        if !row.id.is_empty() {
            return self.by_id.get(&folded(&row.id)).copied();
        }
        if !is_one_check {
            return None;
        }
        let text = folded(&row.question);
        let position = match row.as_of {
            Some(date) => self.by_text_and_date.get(&(text, date)).copied(),
            None => self.by_text.get(&text).copied(),
        };
        // The same words about other documents are another question.
        position.filter(|index| row.files.is_empty() || self.questions[*index].files == row.files)
    }

    /// Returns the new question's position.
    pub fn add(&mut self, question: Question) -> usize {
        let index = self.questions.len();
        self.by_id.insert(folded(&question.id), index);
        self.by_text.insert(folded(&question.question), index);
        for check in &question.checks {
            self.checks.insert((index, folded(&check.criteria)));
        }
        self.questions.push(question);
        self.note_date(index);
        index
    }

    /// Adds a later row of the question at `index`.
    pub fn extend(&mut self, index: usize, row: Question) -> Result<(), String> {
        let question = &mut self.questions[index];
        let known_checks = question.checks.len();
        let was_dated = question.as_of.is_some();
        merge(question, row)?;
        let new_checks = &question.checks[known_checks..];
        let key = |check: &Check| (index, folded(&check.criteria));
        if let Some(twice) = new_checks
            .iter()
            .find(|new| self.checks.contains(&key(new)))
        {
            return Err(format!(
                "the check \"{}\" is there already, and would count twice. Remove one",
                clip(&twice.criteria, 60)
            ));
        }
        self.checks.extend(new_checks.iter().map(key));
        if !was_dated {
            self.note_date(index);
        }
        Ok(())
    }

    fn note_date(&mut self, index: usize) {
        let question = &self.questions[index];
        if let Some(date) = question.as_of {
            self.by_text_and_date
                .insert((folded(&question.question), date), index);
        }
    }
}

/// Adds a later row of the same question.
fn merge(question: &mut Question, row: Question) -> Result<(), String> {
    if row.checks.is_empty() && row.files.is_empty() {
        return Err("it has neither a new question nor a check. Complete or remove it".into());
    }
    if !row.question.is_empty() {
        require_same("question", &question.question, &row.question)?;
    }
    merge_field("category", &mut question.category, row.category)?;
    merge_field("as-of date", &mut question.as_of, row.as_of)?;
    merge_field("answer", &mut question.answer, row.answer)?;
    question.checks.extend(row.checks);
    for (name, value) in row.tags {
        let known = question.tags.entry(name).or_insert_with(|| value.clone());
        if folded(known) != folded(&value) {
            *known = MIXED.to_owned();
        }
    }
    for file in row.files {
        if !question.files.contains(&file) {
            question.files.push(file);
        }
    }
    Ok(())
}

fn merge_field<T: ToString>(
    what: &str,
    known: &mut Option<T>,
    new: Option<T>,
) -> Result<(), String> {
    match (&known, new) {
        (Some(known), Some(new)) => require_same(what, &known.to_string(), &new.to_string())?,
        (None, new) => *known = new,
        (Some(_), None) => {}
    }
    Ok(())
}

fn require_same(what: &str, known: &str, new: &str) -> Result<(), String> {
    if folded(known) == folded(new) {
        return Ok(());
    }
    Err(format!(
        "its {what} is \"{}\", but an earlier row of this question has \"{}\". \
         Make them agree, or give it its own id",
        clip(new, 60),
        clip(known, 60)
    ))
}
