//! Question sets in rows: one question a row with its rubric in a cell, or one check a row.

use chrono::NaiveDate;

use super::rubric::{self, CRITERIA, DEALBREAKER, KIND, SEVERITY, TOLERANCE};
use super::{Check, Question};
use crate::base::error::InputError;
use crate::base::records::{self, Decimal, Names, Records, Row};
use crate::base::text::{clip, dates, folded};

pub const QUESTION: Names = &[
    "question",
    "question text",
    "questions",
    "prompt",
    "query",
    "input",
];
const ID: Names = &[
    "id",
    "question id",
    "financebench_id",
    "qid",
    "question number",
    "question no",
    "number",
    "no",
];
const CATEGORY: Names = &["category", "question type", "type", "topic"];
const AS_OF: Names = &["as of", "as of date", "cutoff", "cutoff date"];
const ANSWER: Names = &[
    "answer",
    "gold answer",
    "reference answer",
    "expected answer",
    "expected",
    "correct answer",
    "gold",
    "target",
];

/// The day that the Vals v2 benchmark takes as today.
const VALS_V2_AS_OF: Option<NaiveDate> = NaiveDate::from_ymd_opt(2026, 3, 1);

/// Whether a text file is a table, as Excel's "Unicode Text" is, and not a list of questions.
pub fn has_header(text: &str) -> bool {
    text.lines()
        .take(10)
        .any(|line| records::is_header(line, &["question", "question text"]))
}

struct Columns {
    question: usize,
    id: Option<usize>,
    category: Option<usize>,
    as_of: Option<usize>,
    answer: Option<usize>,
    criteria: Option<usize>,
    severity: Option<usize>,
    dealbreaker: Option<usize>,
    kind: Option<usize>,
    tolerance: Option<usize>,
    date_order: Option<dates::Order>,
    decimal: Option<Decimal>,
}

pub fn read(records: &Records) -> Result<Vec<Question>, InputError> {
    let columns = Columns::find(records)?;
    columns.warn_of_unused(records);
    let has_checks = records.cells(columns.criteria).next().is_some();
    let mut questions: Vec<Question> = Vec::new();
    let mut current = None;
    for row in records.rows() {
        let found = columns.question(row)?;
        if has_checks && found.checks.is_empty() && found.answer.is_none() && row.is_lone_cell() {
            return Err(row.error(
                "it has text in its first cell alone. Remove it if it is a note, or give it a check",
            ));
        }
        let is_one_check = row
            .get(columns.criteria)
            .is_some_and(|cell| !rubric::is_list(cell));
        if !found.id.is_empty() || !found.question.is_empty() {
            current = position_of(&found, &questions, is_one_check);
        }
        if let Some(index) = current {
            merge(&mut questions[index], found).map_err(|cause| row.error(cause))?;
            continue;
        }
        if found.question.is_empty() {
            return Err(row.error("it has no question. Write one, or remove the row"));
        }
        let is_repeat =
            |last: &Question| last.question == found.question && last.as_of == found.as_of;
        if is_one_check && questions.last().is_some_and(is_repeat) {
            let warning = row.error(
                "it repeats the question above under another id, so it is run and scored apart. \
                 Checks of one question need the same id",
            );
            tracing::warn!("{warning}");
        }
        current = Some(questions.len());
        questions.push(found);
    }
    Ok(questions)
}

/// The earlier question that a row goes on with. Without an id, a row that holds a whole rubric, or
/// no check, is a question of its own even where its text repeats.
fn position_of(row: &Question, earlier: &[Question], is_one_check: bool) -> Option<usize> {
    if !row.id.is_empty() {
        let id = folded(&row.id);
        return earlier.iter().rposition(|known| folded(&known.id) == id);
    }
    if !is_one_check {
        return None;
    }
    let text = folded(&row.question);
    earlier.iter().rposition(|known| {
        folded(&known.question) == text && (row.as_of.is_none() || known.as_of == row.as_of)
    })
}

impl Columns {
    fn find(records: &Records) -> Result<Self, InputError> {
        records.refuse_misspellings(&[
            QUESTION,
            ID,
            CATEGORY,
            AS_OF,
            ANSWER,
            CRITERIA,
            SEVERITY,
            DEALBREAKER,
            TOLERANCE,
        ])?;
        let as_of = records.column(AS_OF)?;
        let severity = records.column_like(SEVERITY)?;
        Ok(Self {
            question: records.required(QUESTION)?,
            id: records.column(ID)?,
            category: records.column(CATEGORY)?,
            as_of,
            answer: records.column_like(ANSWER)?,
            criteria: records.column_like(CRITERIA)?,
            severity,
            dealbreaker: records.column_like(DEALBREAKER)?,
            kind: records.column(KIND)?,
            tolerance: records.column_like(TOLERANCE)?,
            date_order: dates::order_of(records.cells(as_of)),
            decimal: Decimal::of(records.cells(severity))
                .or(records.uses_semicolons.then_some(Decimal::Comma)),
        })
    }

    /// A column under a name that we do not know may be a part of the rubric.
    fn warn_of_unused(&self, records: &Records) {
        let rubric = [self.criteria, self.severity, self.dealbreaker];
        let others = [
            Some(self.question),
            self.id,
            self.category,
            self.as_of,
            self.answer,
            self.kind,
            self.tolerance,
        ];
        let unused = records.unused(&[&rubric[..], &others].concat());
        let is_whole = records.cells(self.criteria).any(rubric::is_list)
            || (self.criteria.is_none() && self.answer.is_some());
        if !unused.is_empty() && rubric.contains(&None) && !is_whole {
            let warning = records.error(format!(
                "these columns are not used: {}. A rubric's are check, severity and dealbreaker",
                unused.join(", ")
            ));
            tracing::warn!("{warning}");
        }
    }

    fn question(&self, row: Row) -> Result<Question, InputError> {
        let text = |column: Option<usize>| row.get(column).map(str::to_owned);
        let is_vals_v2 = row
            .get(self.criteria)
            .is_some_and(|cell| cell.contains(rubric::VALS_V2));
        let as_of = row.read(self.as_of, |cell| dates::parse(cell, self.date_order))?;
        Ok(Question {
            id: text(self.id).unwrap_or_default(),
            question: text(Some(self.question)).unwrap_or_default(),
            category: text(self.category),
            as_of: as_of.or(VALS_V2_AS_OF.filter(|_| is_vals_v2)),
            answer: text(self.answer),
            checks: self.checks(row)?,
            ..Question::default()
        })
    }

    fn checks(&self, row: Row) -> Result<Vec<Check>, InputError> {
        let severity = row.read(self.severity, |cell| {
            records::number(cell, self.decimal).and_then(rubric::severity)
        })?;
        let dealbreaker = row.read(self.dealbreaker, records::flag)?.unwrap_or(false);
        let tolerance = row.read(self.tolerance, rubric::tolerance)?;
        let check = match (row.get(self.criteria), row.get(self.answer)) {
            (Some(cell), _) if rubric::is_list(cell) && (severity.is_some() || dealbreaker) => {
                return Err(row.error(
                    "its severity or dealbreaker mark stands beside a list of checks. \
                     Put them in the list, or write one check a row",
                ));
            }
            (Some(cell), _) if rubric::is_list(cell) => {
                return Ok(row.read(self.criteria, rubric::parse)?.unwrap_or_default());
            }
            (Some(criteria), _) => {
                let kind = row.read(self.kind, rubric::kind)?.unwrap_or_default();
                Check {
                    severity: severity.unwrap_or(1.0),
                    dealbreaker,
                    kind,
                    tolerance,
                    ..Check::new(criteria)
                }
            }
            (None, Some(answer)) if tolerance.is_some() => Check {
                tolerance,
                ..Check::agreeing_with(answer)
            },
            (None, None) if severity.is_some() || dealbreaker => {
                return Err(row.error(
                    "it has a severity or a dealbreaker mark but no criteria. \
                     Add them in a \"criteria\" column",
                ));
            }
            (None, _) => return Ok(Vec::new()),
        };
        Ok(vec![check])
    }
}

/// Adds a later row of the same question.
fn merge(question: &mut Question, row: Question) -> Result<(), String> {
    if row.checks.is_empty() {
        return Err("it has neither a new question nor a check. Complete or remove it".into());
    }
    if !row.question.is_empty() {
        require_same("question", &question.question, &row.question)?;
    }
    merge_field("category", &mut question.category, row.category)?;
    merge_field("as-of date", &mut question.as_of, row.as_of)?;
    merge_field("answer", &mut question.answer, row.answer)?;
    for new in &row.checks {
        let criteria = folded(&new.criteria);
        if question
            .checks
            .iter()
            .any(|known| folded(&known.criteria) == criteria)
        {
            return Err(format!(
                "the check \"{}\" is there already, and would count twice. Remove one",
                clip(&new.criteria, 60)
            ));
        }
    }
    question.checks.extend(row.checks);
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
