//! A sheet's filled cells. It costs nothing for the space between them, since a stray cell may
//! stand a million rows from the table.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Room;
use crate::base::records::{NumberedRow, is_blank};

/// What a cell takes in memory beside its text.
const CELL_BYTES: usize = size_of::<String>();
/// What a row takes in memory beside its cells.
const ROW_BYTES: usize = 320;

/// Rows and columns count from 0.
#[derive(Default)]
pub struct Grid {
    rows: BTreeMap<u32, BTreeMap<u32, String>>,
}

/// A cell that is merged with those below it.
pub struct Merge {
    pub column: u32,
    pub first_row: u32,
    pub last_row: u32,
}

impl Grid {
    pub fn set(
        &mut self,
        row: u32,
        column: u32,
        text: &str,
        room: &mut Room,
    ) -> Result<(), String> {
        let only = |index: u32| index..index.saturating_add(1);
        self.repeat(&only(row), &only(column), text, room)
    }

    /// Puts `text` in each cell of an area.
    pub fn repeat(
        &mut self,
        rows: &Range<u32>,
        columns: &Range<u32>,
        text: &str,
        room: &mut Room,
    ) -> Result<(), String> {
        if is_blank(text) || columns.is_empty() {
            return Ok(());
        }
        let cells = rows.len().saturating_mul(columns.len());
        room.take(cells.saturating_mul(CELL_BYTES + text.len()))?;
        for row in rows.clone() {
            let cells = self.rows.entry(row).or_default();
            if cells.is_empty() {
                room.take(ROW_BYTES)?;
            }
            for column in columns.clone() {
                cells.insert(column, text.to_owned());
            }
        }
        Ok(())
    }

    /// Gives a merged cell's text to each of its rows that holds anything else. It is not spread
    /// sideways, where it would make a title look like a header.
    pub fn fill_down(&mut self, merge: &Merge, room: &mut Room) -> Result<(), String> {
        if merge.last_row <= merge.first_row {
            return Ok(());
        }
        let first = self.rows.get(&merge.first_row);
        let Some(text) = first.and_then(|cells| cells.get(&merge.column)).cloned() else {
            return Ok(());
        };
        for (_, cells) in self.rows.range_mut(merge.first_row + 1..=merge.last_row) {
            room.take(CELL_BYTES + text.len())?;
            cells.insert(merge.column, text.clone());
        }
        Ok(())
    }

    /// Rows of one width, without the rows and columns that are empty.
    pub fn into_rows(self, room: &mut Room) -> Result<Vec<NumberedRow>, String> {
        let mut columns = BTreeSet::<u32>::new();
        for cells in self.rows.values() {
            columns.extend(cells.keys());
        }
        room.take((columns.len() * CELL_BYTES).saturating_mul(self.rows.len()))?;
        let mut rows = Vec::new();
        for (row, mut filled) in self.rows {
            let cells = columns
                .iter()
                .map(|column| filled.remove(column).unwrap_or_default());
            rows.push(NumberedRow {
                number: row as usize + 1,
                cells: cells.collect(),
            });
        }
        Ok(rows)
    }
}
