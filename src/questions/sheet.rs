//! Question sets in rows: one question a row with its rubric in a cell, or one check a row.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::NaiveDate;

use super::earlier::Earlier;
use super::rubric::{self, CRITERIA, DEALBREAKER, KIND, SEVERITY, TOLERANCE};
use super::{Check, Question, files};
use crate::base::error::InputError;
use crate::base::records::{self, Decimal, Names, Records, Row};
use crate::base::text::{counted, dates, squeeze};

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
pub const CATEGORY: Names = &[
    "category",
    "question type",
    "type",
    "topic",
    "question category",
];
const AS_OF: Names = &[
    "as of",
    "as of date",
    "as at",
    "as at date",
    "cutoff",
    "cutoff date",
    "question date",
    "date of question",
    "date asked",
    "asked on",
    "reference date",
];
const ANSWER: Names = &[
    "answer",
    "gold answer",
    "reference answer",
    "expected answer",
    "expected",
    "correct answer",
    "gold",
    "target",
    "ground truth",
    "ideal answer",
];
const FILES: Names = &["files"];

// The published sets' columns that have no bearing on a run, or that their benchmark reads.
const VALS_NOTES: Names = &["expert time"];
const FINANCEQA_NOTES: Names = &[
    "context",
    "chain_of_thought",
    "file_link",
    "file_name",
    "company",
];
const FINANCEBENCH_NOTES: Names = &[
    "company",
    "doc_name",
    "question_reasoning",
    "domain_question_num",
    "justification",
    "dataset_subset_label",
    "evidence",
];

/// Of those, the ones that hold pages of prose, which are no use as tags.
const PUBLISHED_PROSE: Names = &["chain_of_thought", "context", "justification", "evidence"];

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
    files: Option<usize>,
    tags: Vec<usize>,
    date_order: Option<dates::Order>,
    decimal: Option<Decimal>,
}

/// `path` is the file that the `records` came from.
pub fn read(path: &Path, records: &Records) -> Result<Vec<Question>, InputError> {
    let columns = Columns::find(path, records)?;
    columns.warn_of_unused(records);
    columns.warn_of_stray_cells(records);
    let has_checks = records.cells(columns.criteria).next().is_some();
    let mut earlier = Earlier::default();
    let mut first_rows = Vec::new();
    let mut current = None;
    for row in records.rows() {
        let found = columns.question(path, row)?;
        if has_checks && found.checks.is_empty() && found.answer.is_none() && row.is_lone_cell() {
            return Err(row.error(
                "it has text in its first cell alone. Remove it if it is a note, or give it a check",
            ));
        }
        let is_one_check = row
            .get(columns.criteria)
            .is_some_and(|cell| !rubric::is_list(cell));
        if !found.id.is_empty() || !found.question.is_empty() {
            current = earlier.position_of(&found, is_one_check);
        }
        if let Some(index) = current {
            earlier
                .extend(index, found)
                .map_err(|cause| row.error(cause))?;
            continue;
        }
        if found.question.is_empty() {
            return Err(row.error("it has no question. Write one, or remove the row"));
        }
        let is_repeat = |last: &Question| {
            (&last.question, last.as_of, &last.files)
                == (&found.question, found.as_of, &found.files)
        };
        if (is_one_check || found.id.is_empty()) && earlier.questions.last().is_some_and(is_repeat)
        {
            let warning = row.error(
                "it repeats the question above, but is run and scored apart. \
                 Checks of one question need the same id",
            );
            tracing::warn!("{warning}");
        }
        first_rows.push(row);
        current = Some(earlier.add(found));
    }
    check_can_score(&earlier.questions, &first_rows).map(|()| earlier.questions)
}

fn check_can_score(questions: &[Question], first_rows: &[Row]) -> Result<(), InputError> {
    for (question, row) in questions.iter().zip(first_rows) {
        question
            .check_can_score()
            .map_err(|cause| row.error(format!("its question {cause}")))?;
    }
    Ok(())
}

/// A `files` column in which nothing is a file's name holds notes, and is not used.
fn files_column(path: &Path, records: &Records) -> Result<Option<usize>, InputError> {
    let column = records.column(FILES)?;
    let names = Vec::from_iter(
        records
            .cells(column)
            .flat_map(|cell| files::names_in(path, cell)),
    );
    let has_files = names.is_empty() || names.iter().any(|name| files::is_file_name(path, name));
    Ok(column.filter(|_| has_files))
}

fn published_notes(records: &Records) -> Names {
    if records.has("financebench_id") {
        FINANCEBENCH_NOTES
    } else if records.has("chain_of_thought") && records.has("file_link") {
        FINANCEQA_NOTES
    } else {
        VALS_NOTES
    }
}

impl Columns {
    fn find(path: &Path, records: &Records) -> Result<Self, InputError> {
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
        let mut columns = Self {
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
            files: files_column(path, records)?,
            tags: Vec::new(),
            date_order: dates::order_of(records.cells(as_of)),
            decimal: Decimal::of(records.cells(severity))
                .or(records.uses_semicolons.then_some(Decimal::Comma)),
        };
        let prose = if published_notes(records) == VALS_NOTES {
            &[]
        } else {
            PUBLISHED_PROSE
        };
        columns.tags = records.extra_columns(&columns.used(), prose);
        Ok(columns)
    }

    fn used(&self) -> [Option<usize>; 11] {
        [
            Some(self.question),
            self.id,
            self.category,
            self.as_of,
            self.answer,
            self.criteria,
            self.severity,
            self.dealbreaker,
            self.kind,
            self.tolerance,
            self.files,
        ]
    }

    fn warn_of_unused(&self, records: &Records) {
        let advice = "Those with a title are kept as tags, for `report --by`. If one should affect \
                      the run, call it id, category, as of, answer, check, severity, dealbreaker, \
                      tolerance or kind";
        records.warn_of_unused(&self.used(), published_notes(records), advice);
    }

    fn question(&self, path: &Path, row: Row) -> Result<Question, InputError> {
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
            tags: self.tags(row),
            files: self.files(path, row),
            ..Question::default()
        })
    }

    fn tags(&self, row: Row) -> BTreeMap<String, String> {
        let mut tags = BTreeMap::new();
        for &column in &self.tags {
            let Some(value) = row.get(column) else {
                continue;
            };
            let title = squeeze(row.title(column));
            // `questions --json` writes a question's tags as one object.
            if title == "tags"
                && let Ok(written) = serde_json::from_str::<BTreeMap<String, String>>(value)
            {
                tags.extend(written);
            } else {
                tags.entry(title).or_insert_with(|| value.to_owned());
            }
        }
        tags
    }

    fn files(&self, path: &Path, row: Row) -> Vec<PathBuf> {
        let names = files::names_in(path, row.get(self.files).unwrap_or(""));
        names.iter().map(|name| files::locate(path, name)).collect()
    }

    fn checks(&self, row: Row) -> Result<Vec<Check>, InputError> {
        let severity = row.read(self.severity, |cell| {
            records::number(cell.trim_end_matches(['x', '×']), self.decimal)
                .and_then(rubric::severity)
        })?;
        let dealbreaker = row.read(self.dealbreaker, records::flag)?.unwrap_or(false);
        let tolerance = rubric::tolerance_in(row, self.tolerance)?;
        let check = match (row.get(self.criteria), row.get(self.answer)) {
            (Some(cell), _) if rubric::is_list(cell) && (severity.is_some() || dealbreaker) => {
                return Err(row.error(
                    "its severity or dealbreaker mark stands beside a list of checks. \
                     Put them in the list, or write one check a row",
                ));
            }
            (Some(cell), _) if rubric::is_list(cell) => {
                let mut checks = row.read(self.criteria, rubric::parse)?.unwrap_or_default();
                for check in &mut checks {
                    check.tolerance = check.tolerance.take().or_else(|| tolerance.clone());
                }
                return Ok(checks);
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
        rubric::suits_kind(&check).map_err(|cause| row.error(cause))?;
        Ok(vec![check])
    }

    /// A tolerance or a kind is lost on a row that has no check for it.
    fn warn_of_stray_cells(&self, records: &Records) {
        let mut tolerances = Vec::new();
        let mut kinds = Vec::new();
        for row in records.rows() {
            let criteria = row.get(self.criteria);
            if row.get(self.tolerance).is_some() && criteria.or(row.get(self.answer)).is_none() {
                tolerances.push(row);
            }
            if row.get(self.kind).is_some() && criteria.is_none_or(rubric::is_list) {
                kinds.push(row);
            }
        }
        for (what, rows) in [("tolerance", tolerances), ("kind", kinds)] {
            if let Some(first) = rows.first() {
                let warning = first.error(format!(
                    "its {what} is not used ({} in all). Put it beside the one check that it is for",
                    counted(rows.len(), "such row")
                ));
                tracing::warn!("{warning}");
            }
        }
    }
}
