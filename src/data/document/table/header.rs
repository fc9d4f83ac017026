//! Finds a table's header rows and joins them into one.

use std::ops::Range;

use super::columns::Columns;
use super::figures::{is_figure, is_year};
use super::{Cell, Geometry};
use crate::base::figures::mentions_scale;
use crate::base::text::light_pattern;

/// More rows than this above the first figure are the table's content, not its header.
const MOST_ROWS: usize = 10;

/// How many of the leading rows are the header.
pub fn row_count(rows: &[Vec<Cell>]) -> usize {
    let left = rows
        .iter()
        .filter_map(|row| row.first())
        .map(|cell| cell.span.start)
        .min()
        .unwrap_or(0);
    let is_amount = |cell: &Cell| is_figure(&cell.text) && !is_year(&cell.text);
    // Some filers leave a stray digit in the corner, beside the years.
    let has_values = |row: &[Cell]| {
        row.iter()
            .skip(usize::from(years(row) > 1 && row[0].text.len() <= 2))
            .any(is_amount)
    };
    if rows
        .first()
        .is_some_and(|row| is_guidance(row) && row[0].span.start == left)
    {
        return 0;
    }
    let first_values = rows
        .iter()
        .position(|row| has_values(row) && !numbers_columns(row));
    let Some(end) = first_values.filter(|end| *end <= MOST_ROWS) else {
        return usize::from(
            rows.len() > 1 && rows[0].len() > 1 && rows[0].iter().all(|cell| cell.text.len() < 100),
        );
    };
    let values_from = rows[end..]
        .iter()
        .flatten()
        .filter(|cell| is_amount(cell))
        .map(|cell| cell.span.start)
        .min();
    let is_label = |cell: &Cell| {
        cell.span.start == left || values_from.is_some_and(|values| cell.span.end <= values)
    };
    let mut count = 0;
    for (index, row) in rows[..end].iter().enumerate() {
        let mut own = row.iter().filter(|cell| !cell.repeated);
        if own.clone().any(|cell| !is_label(cell)) || row.len() > 1 {
            // After the headings, a row of words or ranges beside its label is content.
            let has_label = row
                .first()
                .is_some_and(|cell| !cell.repeated && is_label(cell) && !is_units(&cell.text));
            let fills_years = |above: &[Cell]| {
                let headings = above.iter().filter(|cell| !is_label(cell));
                // `Stores, 2010, 1985` under `2024, 2023` holds counts that only look like years.
                let strays = |(heading, cell): (&Cell, &Cell)| {
                    is_year(&cell.text)
                        && year(heading)
                            .zip(year(cell))
                            .is_some_and(|(a, b)| a.abs_diff(b) > 1)
                };
                years(above) > 1
                    && headings.clone().count() == row.len() - 1
                    && (years(row) == 0 || headings.zip(&row[1..]).any(strays))
                    && !row.iter().any(|cell| is_units(&cell.text))
            };
            if count > 0
                && has_label
                && (count < index
                    || row[1..].iter().any(|cell| is_value(&cell.text))
                    || fills_years(&rows[index - 1]))
            {
                break;
            }
            count = index + 1;
        } else if count == index && own.all(|cell| is_units(&cell.text)) {
            count = index + 1;
        }
    }
    count
}

/// The year that a cell ends in.
fn year(cell: &Cell) -> Option<u32> {
    cell.text
        .rsplit([' ', '.', '/'])
        .next()
        .filter(|word| is_year(word))?
        .get(..4)?
        .parse()
        .ok()
}

fn years(row: &[Cell]) -> usize {
    row.iter().filter_map(year).count()
}

/// `(1) (2) (3)`, as pay tables number their columns.
fn numbers_columns(row: &[Cell]) -> bool {
    row.len() > 3
        && row
            .iter()
            .zip(1..)
            .all(|(cell, number)| cell.text == format!("({number})"))
}

fn is_units(text: &str) -> bool {
    mentions_scale(text) || light_pattern!(r"(?i-u)\bunaudited\b|\b000s?\)").is_match(text)
}

fn is_value(text: &str) -> bool {
    light_pattern!(r"^((?i-u:n/?[am]|none|nil)|[0-9]{1,3}( [0-9]{3})+|[0-9]+ [0-9]+[/⁄][0-9]+|[0-9]+[.,][0-9.,]+ ?\([0-9a-z]\)|[$€£] ?[0-9].*|[0-9.]+ ?%? ?(-|–|to) ?[0-9.]+ ?%|[0-9.]+( ?(-|–|to) ?[0-9.]+)? (?i-u:years|yrs))$")
        .is_match(text)
}

/// A label and an amount that needs no heading: it stands alone, or names itself. Several bare ranges are headings,
/// as in `LTV, 0-60%, 60-80%`.
fn is_guidance(row: &[Cell]) -> bool {
    let [label, amounts @ ..] = row else {
        return false;
    };
    let needs_no_heading = |cell: &Cell| {
        (amounts.len() == 1 || cell.text.contains(':')) && is_worded_amount(&cell.text)
    };
    !amounts.is_empty() && amounts.iter().all(needs_no_heading) && !is_worded_amount(&label.text)
}

/// `~$1.70 billion`, `GAAP: $10.85 to $11.15`, `20% to 21%`.
fn is_worded_amount(text: &str) -> bool {
    text.contains(['$', '€', '£', '%'])
        && !is_figure(text)
        && light_pattern!(r"^([A-Za-z-]+: )?(~ ?|[Aa]pproximately |[Aa]bout )?([$€£]?[0-9][0-9.,]*(%| [mb]illion)?( to | ?[-–] ?|$)){1,2}$")
            .is_match(text)
}

/// One heading for each column, from the header rows above it.
pub fn join(rows: &[Vec<Cell>], columns: &Columns, geometry: Geometry) -> Vec<String> {
    let mut header = vec![String::new(); columns.len()];
    for row in rows {
        let groups = (geometry == Geometry::Ink)
            .then(|| equal_groups(row, columns))
            .flatten();
        for (index, cell) in row.iter().enumerate().filter(|(_, cell)| !cell.repeated) {
            let mut under = match (&groups, geometry) {
                (Some(groups), _) => groups[index].clone(),
                (None, Geometry::Ink) => columns.near(&cell.span),
                (None, Geometry::Grid) => columns.under(cell),
            };
            // What holds for every value is said once, in the corner; a date stays over its values.
            let covers_all =
                under.len() > 1 && under.start <= columns.labels && under.end == columns.len();
            if covers_all
                && columns.labels > 0
                && !light_pattern!(r"(19|20)[0-9]{2}").is_match(&cell.text)
            {
                under = 0..1;
            } else if under.start < columns.labels && under.end <= columns.labels {
                under.end = under.end.min(under.start + 1);
            }
            for heading in header.iter_mut().take(under.end).skip(under.start) {
                heading.extend([if heading.is_empty() { "" } else { " " }, &cell.text]);
            }
        }
    }
    header
}

/// The columns under each cell, where the row's headings are each centred over an equal share of the values.
fn equal_groups(row: &[Cell], columns: &Columns) -> Option<Vec<Range<usize>>> {
    let labels = row
        .iter()
        .take_while(|cell| columns.near(&cell.span).end <= columns.labels)
        .count();
    let (headings, values) = (row.len() - labels, columns.len() - columns.labels);
    if headings == 0 || values <= headings || values % headings != 0 {
        return None;
    }
    let size = values / headings;
    let groups = row[labels..].iter().enumerate().map(|(index, cell)| {
        let group = columns.labels + index * size..columns.labels + (index + 1) * size;
        let (first, last) = (
            &columns.extents[group.start],
            &columns.extents[group.end - 1],
        );
        let off_centre = (cell.span.start + cell.span.end).abs_diff(first.start + last.end) / 2;
        (off_centre * 4 <= last.end.saturating_sub(first.start)).then_some(group)
    });
    row[..labels]
        .iter()
        .map(|cell| Some(columns.near(&cell.span)))
        .chain(groups)
        .collect()
}
