//! A sheet's filled cells. The space between them costs nothing, however large it is.

use std::collections::{BTreeMap, BTreeSet};

use super::address::Address;
use super::cells::{Cell, Cells};
use crate::data::document::ReadError;
use crate::data::document::limits::Budget;
use crate::data::document::office::xml::Element;

/// Cells by their column.
pub type Row = BTreeMap<u32, Cell>;

#[derive(Default)]
pub struct Grid {
    pub rows: BTreeMap<u32, Row>,
    hidden_rows: Vec<u32>,
    last_row: u32,
}

/// How many that held something were left out.
pub struct Hidden {
    pub rows: usize,
    pub columns: usize,
}

impl Grid {
    /// A row or a cell that gives no address follows the one before it.
    pub fn add_row(
        &mut self,
        row: &Element,
        cells: &Cells,
        budget: &mut Budget,
    ) -> Result<(), ReadError> {
        self.last_row = row.number("r").unwrap_or(self.last_row.saturating_add(1));
        let mut column = 0;
        let mut filled = Row::new();
        for element in row.all("c") {
            let address = element.attribute("r").and_then(|own| Address::parse(&own));
            column = address.map_or(column + 1, |address| address.column);
            if let Some(cell) = cells.read(element)? {
                budget.parts += 1;
                budget.repeated_bytes += cell.text.len();
                budget.check()?;
                filled.insert(column, cell);
            }
        }
        if !filled.is_empty() {
            budget.parts += 1;
            self.rows.entry(self.last_row).or_default().extend(filled);
            if row.flag("hidden") == Some(true) {
                self.hidden_rows.push(self.last_row);
            }
        }
        Ok(())
    }

    /// Clears what a merged area such as `A1:C2` covers. A label then holds for each of its rows,
    /// while a figure stands once.
    pub fn merge(&mut self, area: &str, budget: &mut Budget) -> Result<(), ReadError> {
        let (first, last) = area.split_once(':').unwrap_or_default();
        let Some((first, last)) = Address::parse(first).zip(Address::parse(last)) else {
            return Ok(());
        };
        if first.row > last.row || first.column > last.column {
            return Ok(());
        }
        let top = self.rows.get(&first.row);
        let mut shown = top.and_then(|row| row.get(&first.column)).cloned();
        for (_, row) in self.rows.range_mut(first.row..=last.row) {
            let covered = row
                .range(first.column..=last.column)
                .map(|(column, _)| *column);
            for column in covered.collect::<Vec<_>>() {
                row.remove(&column);
            }
            if let Some(cell) = &mut shown {
                cell.reach = last.column - first.column;
                budget.parts += 1;
                budget.repeated_bytes += cell.text.len();
                row.insert(first.column, cell.clone());
            }
            shown.take_if(|cell| cell.is_value);
            budget.cells += 1;
            budget.check()?;
        }
        Ok(())
    }

    /// Removes the hidden rows, and the columns that `columns` say are hidden.
    pub fn hide(&mut self, columns: &[Element]) -> Hidden {
        let mut spans = BTreeMap::new();
        for span in columns
            .iter()
            .filter(|span| span.flag("hidden") == Some(true))
        {
            spans.extend(span.number::<u32>("min").zip(span.number::<u32>("max")));
        }
        let end_of_hidden = |column: u32| {
            let (_, last) = spans.range(..=column).next_back()?;
            (column <= *last).then_some(*last)
        };
        for number in &self.hidden_rows {
            self.rows.remove(number);
        }
        let mut hidden_columns = BTreeSet::new();
        for row in self.rows.values_mut().filter(|_| !spans.is_empty()) {
            for (column, mut cell) in std::mem::take(row) {
                // A merged cell still shows in the rest of its columns.
                let hidden =
                    end_of_hidden(column).map_or(0, |last| (last - column).saturating_add(1));
                if hidden > cell.reach {
                    hidden_columns.insert(column);
                } else {
                    cell.reach -= hidden;
                    row.insert(column + hidden, cell);
                }
            }
        }
        self.rows.retain(|_, row| !row.is_empty());
        Hidden {
            rows: self.hidden_rows.len(),
            columns: hidden_columns.len(),
        }
    }
}
