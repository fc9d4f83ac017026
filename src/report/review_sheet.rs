//! A blind review as a spreadsheet, with a row for each check.

use std::collections::HashMap;
use std::path::Path;

use rust_xlsxwriter::{DataValidation, Format, FormatAlign, Workbook, XlsxError};

use crate::base::error::InputError;
use crate::base::records::{self, Names, Records, Row};
use crate::base::text::{clip, inert, simplify};
use crate::grading::Results;
use crate::grading::review::ReviewItem;
use crate::store::Label;

/// Each column's title, and its width in a workbook.
const COLUMNS: [(&str, u8); 6] = [
    ("item", 12),
    ("question", 40),
    ("answer", 90),
    ("check", 45),
    ("verdict", 10),
    ("comment", 30),
];
const VERDICT_COLUMN: u16 = 4;
const ITEM: Names = &["item"];
const VERDICT: Names = &["verdict"];
const COMMENT: Names = &["comment", "comments"];
/// Excel's limit, in UTF-16 units.
const LONGEST_CELL: usize = 32_767;
const CUT: &str = "\n[Cut, since a cell holds no more. Rule on this one in the browser.]";

#[derive(Clone, Copy)]
pub enum SheetFormat {
    Xlsx,
    Csv,
}

/// The format to write `path` in. Fails if that would destroy anything but an unfilled sheet.
pub fn format_for(path: &Path) -> Result<SheetFormat, InputError> {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let format = match ending.to_str() {
        Some("xlsx") => SheetFormat::Xlsx,
        Some("csv") => SheetFormat::Csv,
        _ => return Err(InputError::in_file(path, "end its name with .xlsx or .csv")),
    };
    if path.exists() && !is_unfilled(path).unwrap_or(false) {
        let cause = "it exists, and may hold someone's work. Choose another name";
        return Err(InputError::in_file(path, cause));
    }
    Ok(format)
}

fn is_unfilled(path: &Path) -> Result<bool, InputError> {
    let records = Records::read_sorted(path, ITEM)?;
    let verdicts = records.cells(records.required(VERDICT)?);
    let comments = records.cells(records.column(COMMENT)?);
    Ok(verdicts.chain(comments).next().is_none())
}

pub fn write(items: &[ReviewItem], format: SheetFormat) -> anyhow::Result<Vec<u8>> {
    let mut rows = Vec::new();
    for item in items {
        let case = item.case();
        rows.push([
            item.name(),
            case.question.to_owned(),
            case.answer.to_owned(),
            item.wording(),
            String::new(),
            String::new(),
        ]);
    }
    match format {
        SheetFormat::Xlsx => Ok(workbook(&rows)?),
        SheetFormat::Csv => {
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(COLUMNS.map(|(title, _)| title))?;
            for row in &rows {
                writer.write_record(row.iter().map(|cell| inert(cell)))?;
            }
            Ok(writer.into_inner()?)
        }
    }
}

fn workbook(rows: &[[String; 6]]) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Review")?;
    let wrapped = Format::new().set_text_wrap().set_align(FormatAlign::Top);
    for (column, (title, width)) in (0..).zip(COLUMNS) {
        sheet.set_column_width(column, width)?;
        sheet.write_string_with_format(0, column, title, &Format::new().set_bold())?;
    }
    for (row, cells) in (1..).zip(rows) {
        for (column, text) in (0..).zip(cells) {
            sheet.write_string_with_format(row, column, fitted(text), &wrapped)?;
        }
    }
    let last = rows.len() as u32;
    let verdicts = DataValidation::new().allow_list_strings(&["pass", "fail"])?;
    sheet.add_data_validation(1, VERDICT_COLUMN, last, VERDICT_COLUMN, &verdicts)?;
    sheet.autofilter(0, 0, last, COLUMNS.len() as u16 - 1)?;
    sheet.set_freeze_panes(1, 0)?;
    workbook.save_to_buffer()
}

fn fitted(text: &str) -> String {
    if text.encode_utf16().count() <= LONGEST_CELL {
        return text.to_owned();
    }
    let kept = Vec::from_iter(text.encode_utf16().take(LONGEST_CELL - CUT.len()));
    String::from_utf16_lossy(&kept) + CUT
}

/// What a sheet that has come back holds.
#[derive(Default)]
pub struct Returned {
    /// Those that are not on record already.
    pub new_labels: Vec<Label>,
    pub verdicts: usize,
    /// Rows with no verdict yet.
    pub blank: usize,
}

/// Reads the verdicts in `path` as labels by `reviewer`. A row is known by its item alone.
pub fn read(path: &Path, results: &Results, reviewer: &str) -> Result<Returned, InputError> {
    let records = Records::read_sorted(path, ITEM)?;
    let item_column = records.required(ITEM)?;
    let verdict_column = records.required(VERDICT)?;
    let comment_column = records.column(COMMENT)?;
    let items: HashMap<String, ReviewItem> = ReviewItem::of_run(results)
        .map(|item| (item.name(), item))
        .collect();
    let mut seen = HashMap::new();
    let mut returned = Returned::default();
    for row in records.rows() {
        let name = row.get(item_column).unwrap_or("").to_lowercase();
        let comment = row.get(comment_column).unwrap_or("");
        let Some(pass) = row.read(verdict_column, verdict)?.flatten() else {
            returned.blank += usize::from(items.contains_key(&name));
            if !comment.is_empty() {
                tracing::warn!(
                    "{}",
                    row.error("its comment is not saved without a verdict")
                );
            }
            continue;
        };
        let item = items.get(&name).ok_or_else(|| unknown(row, &name))?;
        match seen.insert(name, (row.number, pass)) {
            Some((_, earlier)) if earlier == pass => continue,
            Some((number, _)) => {
                return Err(row.error(format!(
                    "row {number} gives this item the other verdict. Remove one"
                )));
            }
            None => returned.verdicts += 1,
        }
        let recorded = item.judged().label_by(reviewer);
        let is_same = |label: &Label| label.pass == pass && ["", &label.reason].contains(&comment);
        if !recorded.is_some_and(is_same) {
            returned
                .new_labels
                .push(item.ruling(reviewer, pass, comment));
        }
    }
    Ok(returned)
}

fn unknown(row: Row, name: &str) -> InputError {
    row.error(format!(
        "this run has no item \"{}\". The sheet is another run's, or that answer or check has \
         changed since. Name the sheet's own run, or clear that row's verdict",
        clip(name, 40)
    ))
}

/// `None` for a mark that leaves the check open.
fn verdict(text: &str) -> Result<Option<bool>, String> {
    let unclear = || {
        format!(
            "\"{}\" is not a verdict. Write pass or fail",
            clip(text, 40)
        )
    };
    if ["?", "-", "–"].contains(&text) {
        return Ok(None);
    }
    if ["✗", "✘"].contains(&text) {
        return Ok(Some(false));
    }
    match simplify(text).as_str() {
        "pass" | "passed" | "p" | "correct" | "right" => Ok(Some(true)),
        "fail" | "failed" | "incorrect" | "wrong" => Ok(Some(false)),
        "na" | "skip" | "unsure" => Ok(None),
        // Some people mark a pass with it, and others a fail.
        "x" => Err(unclear()),
        _ => records::flag(text).map(Some).map_err(|_| unclear()),
    }
}
