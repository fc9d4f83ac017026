//! Takes the inner tables out of a table of data, so that it keeps its own columns.

use super::{GridCell, is_list_item};
use crate::data::document::block::Block;
use crate::data::document::table::Table;

/// Without figures, this many plain rows of several cells show that a table is no mere frame.
const LEAST_PLAIN_ROWS: usize = 3;

/// Whether a table has rows and columns of its own, whatever tables stand inside it.
pub fn holds_data(rows: &[Vec<GridCell>]) -> bool {
    let wide = || {
        rows.iter()
            .filter(|row| row.len() > 1 && !is_list_item(row))
    };
    let is_plain = |row: &&Vec<GridCell>| row.iter().all(|cell| cell.only_text().is_some());
    let has_figures = wide().flatten().any(GridCell::is_figure);
    (has_figures && wide().count() > 1) || wide().filter(is_plain).count() >= LEAST_PLAIN_ROWS
}

/// Moves the inner tables that stand before all else to `above`, and returns what goes below.
pub fn take_out(rows: &mut Vec<Vec<GridCell>>, above: &mut Vec<Block>) -> Vec<Block> {
    let is_own_row = |row: &Vec<GridCell>| match &row[..] {
        [] => false,
        [only] => !only.had_table || only.is_figure(),
        _ => true,
    };
    let end = rows.iter().rposition(is_own_row).map_or(0, |last| last + 1);
    let notes = rows.split_off(end);
    for row in rows.iter_mut().take_while(|row| !is_own_row(row)) {
        // A title that became prose stays, since it may give the table's units.
        if row.iter().any(GridCell::holds_table) {
            above.extend(row.drain(..).flat_map(|cell| cell.blocks));
        }
    }
    let mut below = Vec::new();
    for block in rows.iter_mut().flatten().flat_map(|cell| &mut cell.blocks) {
        if let Block::Table(table) = block {
            *block = Block::prose(stand_in(std::mem::take(table), &mut below));
        }
    }
    below.extend(notes.into_iter().flatten().flat_map(|cell| cell.blocks));
    below
}

/// The text that takes an inner table's place: its one row, or a label under which it follows.
fn stand_in(table: Table, below: &mut Vec<Block>) -> String {
    if let [row] = &table.rows[..]
        && table.header.iter().all(String::is_empty)
    {
        return row.join("; ");
    }
    let label = format!("[Inner table {}]", below.len() / 2 + 1);
    below.extend([Block::prose(&label), Block::Table(table)]);
    label
}
