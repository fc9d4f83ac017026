//! Divides a sheet's rows into titles and tables. No cell moves from its row or column.

use std::collections::{BTreeMap, BTreeSet};

use super::address::{Address, letters};
use super::grid::Row;
use crate::base::text::pattern;
use crate::data::document::ReadError;
use crate::data::document::block::Block;
use crate::data::document::limits::{self, Budget};
use crate::data::document::office::drawing::year;
use crate::data::document::table::Table;

const MOST_HEADER_ROWS: usize = 4;

struct Line {
    number: u32,
    cells: Row,
    /// An empty or hidden row stands above it.
    follows_gap: bool,
}

pub fn blocks(rows: BTreeMap<u32, Row>, budget: &mut Budget) -> Result<Vec<Block>, ReadError> {
    let mut lines: Vec<Line> = Vec::new();
    for (number, cells) in rows {
        let follows_gap = lines.last().is_none_or(|last| last.number + 1 < number);
        lines.push(Line {
            number,
            cells,
            follows_gap,
        });
    }
    let mut blocks = Vec::new();
    let mut rest = &lines[..];
    while !rest.is_empty() {
        let (titles, below) = rest.split_at(count_titles(rest));
        for line in titles {
            for (column, cell) in &line.cells {
                blocks.push(Block::prose(line.address(*column).label(&cell.text)));
            }
        }
        let (header, below) = below.split_at(count_header_rows(below));
        let (body, below) = below.split_at(count_body_rows(below, header.is_empty()));
        if !header.is_empty() || !body.is_empty() {
            blocks.push(Block::Table(table(header, body, budget)?));
        }
        rest = below;
    }
    Ok(blocks)
}

impl Line {
    fn address(&self, column: u32) -> Address {
        Address {
            row: self.number,
            column,
        }
    }

    fn first_column(&self) -> u32 {
        self.cells.keys().next().copied().unwrap_or(0)
    }

    fn is_lone_text(&self) -> bool {
        self.cells.len() == 1 && self.cells.values().all(|cell| !cell.is_value)
    }

    fn years(&self) -> Vec<u32> {
        let cells = self.cells.values();
        cells.filter_map(|cell| year(&cell.text)).collect()
    }

    /// `Stores, 2010, 1985` holds counts, since years run in order.
    fn could_be_header(&self) -> bool {
        self.cells.values().all(|cell| !cell.is_value)
            && self
                .years()
                .windows(2)
                .all(|pair| pair[0].abs_diff(pair[1]) <= 1)
    }
}

/// The leading rows that each hold one text. The last may instead head a group of columns.
fn count_titles(lines: &[Line]) -> usize {
    let count = lines.iter().take_while(|line| line.is_lone_text()).count();
    match (lines[..count].last(), lines.get(count)) {
        (Some(last), Some(next))
            if !next.follows_gap
                && next.could_be_header()
                && last.cells.values().all(|cell| cell.reach > 0)
                && last.first_column() > left_edge(&lines[count..]) =>
        {
            count - 1
        }
        _ => count,
    }
}

/// The first column that a table's top rows use.
fn left_edge(lines: &[Line]) -> u32 {
    let top = lines.iter().take(MOST_HEADER_ROWS + 1);
    top.map(Line::first_column).min().unwrap_or(0)
}

/// A header goes on under merged headings, and in rows that have no label of their own.
fn count_header_rows(lines: &[Line]) -> usize {
    if !lines.first().is_some_and(Line::could_be_header) {
        return 0;
    }
    let left = left_edge(lines);
    let continues = |pair: &&[Line]| {
        let has_groups = pair[0].cells.values().any(|cell| cell.reach > 0);
        let is_label = pair[1].is_lone_text() && pair[1].first_column() == left;
        !pair[1].follows_gap
            && pair[1].could_be_header()
            && !is_label
            && (has_groups || pair[1].first_column() > left)
    };
    let pairs = lines.windows(2).take(MOST_HEADER_ROWS - 1);
    1 + pairs.take_while(continues).count()
}

/// Models leave empty rows between the parts of one table, so a gap ends it only where a new
/// header follows. A run of years starts a new table even without a gap.
fn count_body_rows(lines: &[Line], needs_a_row: bool) -> usize {
    let mut start_of_titles = None;
    for (index, line) in lines.iter().enumerate().skip(usize::from(needs_a_row)) {
        if line.follows_gap {
            start_of_titles = start_of_titles.or(Some(index));
        }
        if line.is_lone_text() {
            continue;
        }
        let years = line.years();
        let stands_apart = start_of_titles.is_some() && years.len() != 1;
        let has_run = years.len() > 1 && years.windows(2).all(|pair| pair[0] != pair[1]);
        if line.could_be_header() && (stands_apart || has_run) && heads_values(&lines[index..]) {
            return start_of_titles.unwrap_or(index);
        }
        start_of_titles = None;
    }
    // Notes under the last table are prose.
    start_of_titles.unwrap_or(lines.len())
}

/// Whether the first line stands over values, and is no row of words such as `Rating, n/a, n/a`.
fn heads_values(lines: &[Line]) -> bool {
    let is_blank_value = |text: &str| pattern!(r"(?i-u)^n[./]?[am]\.?$").is_match(text);
    let mut below = lines.iter().skip(1).take(MOST_HEADER_ROWS + 1);
    !lines[0]
        .cells
        .values()
        .any(|cell| is_blank_value(&cell.text))
        && below.any(|line| line.cells.values().any(|cell| cell.is_value))
}

fn table(header: &[Line], body: &[Line], budget: &mut Budget) -> Result<Table, ReadError> {
    let lines = header.iter().chain(body);
    let columns: BTreeSet<u32> = lines.flat_map(|line| line.cells.keys().copied()).collect();
    limits::check(columns.len(), limits::COLUMNS, "columns in a table")?;
    budget.cells += columns.len() * (header.len() + body.len());
    let mut table = Table::default();
    for column in &columns {
        let heading = heading(header, *column);
        budget.repeated_bytes += heading.len();
        budget.check()?;
        table.header.push(heading);
    }
    for line in body {
        let text = |column| line.cells.get(column).map(|cell| cell.text.clone());
        let mut row: Vec<String> = columns
            .iter()
            .map(|column| text(column).unwrap_or_default())
            .collect();
        if let Some((first, column)) = row.first_mut().zip(columns.first()) {
            *first = line.address(*column).label(first);
        }
        table.rows.push(row);
    }
    Ok(table)
}

/// The header's texts above a column, then the address of the lowest.
fn heading(header: &[Line], column: u32) -> String {
    let mut texts = Vec::new();
    let mut address = None;
    for line in header {
        if let Some((start, cell)) = line.cells.range(..=column).next_back()
            && column - start <= cell.reach
        {
            texts.push(cell.text.as_str());
            address = Some(line.address(column));
        }
    }
    texts.dedup();
    match address {
        Some(address) => address.label(&texts.join(" ")),
        None => format!("[{}]", letters(column)),
    }
}
