//! Elements that repeat, such as holdings or transactions, as the rows of tables.

use foldhash::HashMap;

use super::fields::{self, Field};
use super::tree::Element;
use crate::data::document::ReadError;
use crate::data::document::html;
use crate::data::document::limits::Budget;
use crate::data::document::table::Table;

/// What the SEC's forms list. These make a table even when there is only one.
const SEC_RECORDS: [&str; 6] = [
    "derivativeHolding",
    "derivativeTransaction",
    "infoTable",
    "invstOrSec",
    "nonDerivativeHolding",
    "nonDerivativeTransaction",
];
/// Records that need more columns than this between them get one table for each set of fields.
const MOST_SHARED_COLUMNS: usize = 40;
/// A record with more elements and attributes than this is no row.
const MOST_PARTS: usize = 100;
/// Nor is one with a longer list inside it,
const LONGEST_INNER_LIST: usize = 4;
/// or with more bytes than this in one value.
const LONGEST_VALUE: usize = 1_000;

/// Whether neighbours of one name are records.
pub fn is_list(run: &[Element]) -> bool {
    let has_fields =
        |element: &Element| !element.attributes.is_empty() || !fields::is_value(element);
    match run {
        [only] => SEC_RECORDS.contains(&only.name()),
        _ => run.iter().any(has_fields),
    }
}

pub fn fits_in_row(record: &Element) -> bool {
    let mut pending = vec![record];
    let mut parts = 0;
    while let Some(element) = pending.pop() {
        parts += element.attributes.len() + element.children.len();
        let mut runs = element.children.chunk_by(|a, b| a.name() == b.name());
        if parts > MOST_PARTS
            || element.text.len() > LONGEST_VALUE
            || holds_html(element)
            || runs.any(|run| run.len() > LONGEST_INNER_LIST && run[0].name() != "footnoteId")
        {
            return false;
        }
        pending.extend(&element.children);
    }
    true
}

/// Whether an element's text is escaped HTML, as a feed's stories and XBRL's notes are.
pub fn holds_html(element: &Element) -> bool {
    let text = &element.text;
    element.children.is_empty()
        && (text.contains("</") || text.contains("<br"))
        && html::is_markup(text)
}

pub fn tables(records: &[Element], budget: &mut Budget) -> Result<Vec<Table>, ReadError> {
    let mut rows = Vec::new();
    for record in records {
        rows.push(fields::of(record, "", budget)?);
    }
    rows.retain(|row| !row.is_empty());
    let rows: Vec<&[Field]> = rows.iter().map(Vec::as_slice).collect();
    let groups = match header(&rows, MOST_SHARED_COLUMNS) {
        Some(_) => vec![rows],
        None => by_labels(&rows),
    };
    let mut tables = Vec::new();
    for group in groups.iter().filter(|group| !group.is_empty()) {
        let header = header(group, usize::MAX).unwrap_or_default();
        budget.cells += header.len() * group.len();
        budget.check()?;
        let rows = group.iter().map(|row| cells(row, &header)).collect();
        tables.push(Table { header, rows });
    }
    Ok(tables)
}

/// The rows' labels, unless there are more than `most`. A new one stands after the one that it
/// follows in its row.
fn header(rows: &[&[Field]], most: usize) -> Option<Vec<String>> {
    let mut header: Vec<String> = Vec::new();
    for row in rows {
        let mut next = 0;
        for field in *row {
            match column(&header, &field.label, next) {
                Some(found) => next = found,
                None => header.insert(next, field.label.clone()),
            }
            next += 1;
        }
        if header.len() > most {
            return None;
        }
    }
    Some(header)
}

fn column(header: &[String], label: &str, likely: usize) -> Option<usize> {
    if header.get(likely).is_some_and(|heading| heading == label) {
        return Some(likely);
    }
    header.iter().position(|heading| heading == label)
}

fn by_labels<'a>(rows: &[&'a [Field]]) -> Vec<Vec<&'a [Field]>> {
    let mut groups: Vec<Vec<&[Field]>> = Vec::new();
    let mut places: HashMap<Vec<&str>, usize> = HashMap::default();
    for &row in rows {
        let labels = row.iter().map(|field| field.label.as_str()).collect();
        let place = *places.entry(labels).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(row);
    }
    groups
}

fn cells(row: &[Field], header: &[String]) -> Vec<String> {
    let mut cells = vec![String::new(); header.len()];
    let mut next = 0;
    for field in row {
        let Some(found) = column(header, &field.label, next) else {
            continue;
        };
        // An attribute and a child may have one name.
        if !cells[found].is_empty() {
            cells[found].push_str("; ");
        }
        cells[found].push_str(&field.value);
        next = found + 1;
    }
    cells
}
