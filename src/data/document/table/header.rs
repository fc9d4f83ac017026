//! Finds a table's header rows and joins them into one.

use std::ops::Range;

use super::columns::Columns;
use super::figures::{is_figure, is_year};
use super::{Cell, Geometry};
use crate::base::figures::mentions_scale;
use crate::base::text::light_pattern;

/// More rows than this above the first figure are the table's content, not its header.
const MOST_ROWS: usize = 10;
/// In a table without figures, a first row with a cell of this many bytes is content.
const LONG_CELL: usize = 100;

/// How many of the leading rows are the header.
pub fn row_count(rows: &[Vec<Cell>]) -> usize {
    let left = rows
        .iter()
        .filter_map(|row| row.first())
        .map(|cell| cell.span.start)
        .min()
        .unwrap_or(0);
    if rows
        .first()
        .is_some_and(|row| is_guidance(row) && row[0].span.start == left)
    {
        return 0;
    }
    let first_values = rows
        .iter()
        .position(|row| has_amounts(row) && !numbers_columns(row));
    let Some(end) = first_values.filter(|end| *end <= MOST_ROWS) else {
        return usize::from(starts_with_short_cells(rows));
    };
    let amounts = rows[end..].iter().flatten().filter(|cell| is_amount(cell));
    let labels = LabelArea {
        left,
        values_from: amounts.map(|cell| cell.span.start).min(),
    };
    count_headings(&rows[..end], &labels)
}

/// Where the rows' labels stand: at the left edge, or wholly before the first column of amounts.
struct LabelArea {
    left: usize,
    values_from: Option<usize>,
}

impl LabelArea {
    fn holds(&self, cell: &Cell) -> bool {
        cell.span.start == self.left
            || self
                .values_from
                .is_some_and(|values| cell.span.end <= values)
    }
}

/// How many of the `rows` above the first amount are the header.
fn count_headings(rows: &[Vec<Cell>], labels: &LabelArea) -> usize {
    let mut count = 0;
    for (index, row) in rows.iter().enumerate() {
        let own_cells = || row.iter().filter(|cell| !cell.repeated);
        let follows_header = count == index;
        let is_lone_label = row.len() <= 1 && own_cells().all(|cell| labels.holds(cell));
        if is_lone_label {
            if follows_header && own_cells().all(|cell| is_units(&cell.text)) {
                count = index + 1;
            }
            continue;
        }
        // After the headings, a row of words or ranges beside its label is content.
        let is_content = count > 0
            && has_own_label(row, labels)
            && (!follows_header
                || row[1..].iter().any(|cell| is_value(&cell.text))
                || fills_years(row, &rows[index - 1], labels));
        if is_content {
            break;
        }
        count = index + 1;
    }
    count
}

fn has_own_label(row: &[Cell], labels: &LabelArea) -> bool {
    row.first()
        .is_some_and(|cell| !cell.repeated && labels.holds(cell) && !is_units(&cell.text))
}

/// Whether `row` has one value for each of the years that head the row `above`.
fn fills_years(row: &[Cell], above: &[Cell], labels: &LabelArea) -> bool {
    let headings = || above.iter().filter(|cell| !labels.holds(cell));
    let holds_counts = || {
        headings()
            .zip(&row[1..])
            .any(|(heading, cell)| only_looks_like_year(cell, heading))
    };
    years(above) > 1
        && headings().count() == row.len() - 1
        && (years(row) == 0 || holds_counts())
        && !row.iter().any(|cell| is_units(&cell.text))
}

/// `Stores, 2010, 1985` under `2024, 2023` holds counts.
fn only_looks_like_year(cell: &Cell, heading: &Cell) -> bool {
    is_year(&cell.text)
        && matches!((year(cell), year(heading)), (Some(own), Some(above)) if own.abs_diff(above) > 1)
}

fn is_amount(cell: &Cell) -> bool {
    is_figure(&cell.text) && !is_year(&cell.text)
}

fn has_amounts(row: &[Cell]) -> bool {
    // Some filers leave a stray digit in the corner, beside the years.
    let has_stray_corner = years(row) > 1 && row[0].text.len() <= 2;
    let cells = if has_stray_corner { &row[1..] } else { row };
    cells.iter().any(is_amount)
}

fn starts_with_short_cells(rows: &[Vec<Cell>]) -> bool {
    rows.len() > 1 && rows[0].len() > 1 && rows[0].iter().all(|cell| cell.text.len() < LONG_CELL)
}

/// The year that a cell ends in.
fn year(cell: &Cell) -> Option<u32> {
    let last_word = cell.text.rsplit([' ', '.', '/']).next()?;
    if !is_year(last_word) {
        return None;
    }
    last_word.get(..4)?.parse().ok()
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
    let is_gap = |c: char| !c.is_ascii_alphanumeric();
    let is_note = |word: &str| {
        word.trim_end_matches(is_gap)
            .eq_ignore_ascii_case("unaudited")
            || matches!(word, "000)" | "000s)" | "000S)")
    };
    mentions_scale(text) || text.split_inclusive(is_gap).any(is_note)
}

/// What is no plain figure, but still a value and never a heading.
fn is_value(text: &str) -> bool {
    if ["n/a", "na", "n/m", "nm", "none", "nil"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text))
    {
        return true;
    }
    // Most headings are words or years, so most filings never compile the pattern.
    if text.starts_with(|c: char| c.is_alphabetic() || c == '(') || is_year(text) {
        return false;
    }
    let value = light_pattern!(
        r"(?x) ^
        ( [0-9]{1,3} (\x20 [0-9]{3})+                                     # 1 204
        | [0-9]+ \x20 [0-9]+ [/⁄] [0-9]+                                  # 45 1/2
        | [0-9]+ [.,] [0-9.,]+ \x20? \( [0-9a-z] \)                       # 1,204 (a)
        | [$€£] \x20? [0-9] .*                                            # $5 million
        | [0-9.]+ \x20? %? \x20? (-|–|to) \x20? [0-9.]+ \x20? %           # 2% to 3%
        | [0-9.]+ (\x20? (-|–|to) \x20? [0-9.]+)? \x20 (?i-u:years|yrs)   # 3-5 years
        ) $"
    );
    value.is_match(text)
}

/// A label and an amount that needs no heading: it stands alone, or names itself. Several bare
/// ranges are headings, as in `LTV, 0-60%, 60-80%`.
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
    let has_digit = || text.contains(|c: char| c.is_ascii_digit());
    if !text.contains(['$', '€', '£', '%']) || !has_digit() || is_figure(text) {
        return false;
    }
    let amount_or_range = light_pattern!(
        r"(?x) ^
        ( [A-Za-z-]+ : \x20 )?                              # what it measures
        ( ~\x20? | [Aa]pproximately\x20 | [Aa]bout\x20 )?
        ( [$€£]? [0-9][0-9.,]* (% | \x20[mb]illion)?        # an amount
          ( \x20to\x20 | \x20?[-–]\x20? | $ )               # and what leads to a second one
        ){1,2} $"
    );
    amount_or_range.is_match(text)
}

/// One heading for each column, from the header rows above it.
pub fn join(rows: &[Vec<Cell>], columns: &Columns, geometry: Geometry) -> Vec<String> {
    let mut header = vec![String::new(); columns.len()];
    for row in rows {
        let groups = match geometry {
            Geometry::Ink => equal_groups(row, columns),
            Geometry::Grid => None,
        };
        for (index, cell) in row.iter().enumerate().filter(|(_, cell)| !cell.repeated) {
            let under = match (&groups, geometry) {
                (Some(groups), _) => groups[index].clone(),
                (None, Geometry::Ink) => columns.near(&cell.span),
                (None, Geometry::Grid) => columns.under(cell),
            };
            let headed = headed_columns(&cell.text, under, columns);
            for heading in header.iter_mut().take(headed.end).skip(headed.start) {
                if !heading.is_empty() {
                    heading.push(' ');
                }
                heading.push_str(&cell.text);
            }
        }
    }
    header
}

/// The columns in which to write a heading that stands over those in `under`.
fn headed_columns(heading: &str, under: Range<usize>, columns: &Columns) -> Range<usize> {
    // What holds for every value is said once, in the corner; a date stays over its values.
    let covers_all = under.len() > 1 && under.start <= columns.labels && under.end == columns.len();
    if covers_all && columns.labels > 0 && !mentions_year(heading) {
        0..1
    } else if under.start < columns.labels && under.end <= columns.labels {
        under.start..under.end.min(under.start + 1)
    } else {
        under
    }
}

fn mentions_year(text: &str) -> bool {
    text.as_bytes().windows(4).any(|digits| {
        matches!(
            digits,
            [b'1', b'9', b'0'..=b'9', b'0'..=b'9'] | [b'2', b'0', b'0'..=b'9', b'0'..=b'9']
        )
    })
}

/// The columns under each cell, where the row's headings are each centred over an equal share of
/// the values.
fn equal_groups(row: &[Cell], columns: &Columns) -> Option<Vec<Range<usize>>> {
    let mut groups: Vec<Range<usize>> = row
        .iter()
        .map(|cell| columns.near(&cell.span))
        .take_while(|near| near.end <= columns.labels)
        .collect();
    let headings = &row[groups.len()..];
    let values = columns.len() - columns.labels;
    if headings.is_empty() || values <= headings.len() || !values.is_multiple_of(headings.len()) {
        return None;
    }
    let size = values / headings.len();
    for (index, cell) in headings.iter().enumerate() {
        let first = columns.labels + index * size;
        let left = columns.extents[first].start;
        let right = columns.extents[first + size - 1].end;
        let off_centre = (cell.span.start + cell.span.end).abs_diff(left + right) / 2;
        if off_centre * 4 > right.saturating_sub(left) {
            return None;
        }
        groups.push(first..first + size);
    }
    Some(groups)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_whole_words() {
        for units in ["(Unaudited)", "($000)", "(in 000s)", "In millions"] {
            assert!(is_units(units), "{units}");
        }
        for other in ["(1000)", "000", "Preunaudited"] {
            assert!(!is_units(other), "{other}");
        }
    }

    #[test]
    fn values_and_worded_amounts_are_told_from_headings() {
        for value in [
            "N/A",
            "1 204",
            "45 1/2",
            "1,204 (a)",
            "$5 million",
            "2% to 3%",
            "3-5 years",
        ] {
            assert!(is_value(value), "{value}");
        }
        for amount in ["~$1.70 billion", "GAAP: $10.85 to $11.15", "about 20%"] {
            assert!(is_worded_amount(amount), "{amount}");
        }
        for heading in ["Under $1 million", "% change", "Years"] {
            assert!(
                !is_value(heading) && !is_worded_amount(heading),
                "{heading}"
            );
        }
    }
}
