//! DrawingML, which all three programs use: tables, charts and diagrams.

use super::chart;
use super::package::{Links, Package};
use super::shape_text::paragraphs;
use super::xml::Element;
use crate::data::document::ReadError;
use crate::data::document::block::Block;
use crate::data::document::limits::{self, Budget};
use crate::data::document::table::{Cell, Geometry, Table, is_figure};

/// What a `graphicData` element shows, if it is a table, a chart or a diagram.
pub fn graphic(
    data: &Element,
    links: &Links,
    package: &mut Package,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    if let Some(table) = data.at("tbl") {
        table_blocks(table_rows(table, budget)?, budget)
    } else if let Some(chart) = data.at("chart") {
        chart::blocks(&package.part(links.target(chart, "id")?)?.root, budget)
    } else if let Some(diagram) = data.at("relIds") {
        let model = package.part(links.target(diagram, "dm")?)?;
        let bodies = model
            .root
            .under("ptLst")
            .iter()
            .filter_map(|point| point.at("t"));
        Ok(bodies.flat_map(paragraphs).map(Block::prose).collect())
    } else {
        Ok(Vec::new())
    }
}

/// Every position of the grid has a `tc`, even one that a merged cell covers.
fn table_rows(table: &Element, budget: &mut Budget) -> Result<Vec<Vec<Cell>>, ReadError> {
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    for row in table.all("tr") {
        let mut cells = Vec::new();
        for (column, cell) in row.all("tc").enumerate() {
            if cell.flag("vMerge") == Some(true) {
                cells.extend(merged_from_above(&rows, column, budget)?);
            } else if cell.flag("hMerge") != Some(true) {
                let end = span_end(column, cell.number("gridSpan"))?;
                let lines = cell.at("txBody").map(paragraphs).unwrap_or_default();
                cells.push(Cell::new(column..end, lines.join(" ")));
            }
        }
        rows.push(cells);
    }
    Ok(rows)
}

/// The column after a cell that starts at `start`.
pub fn span_end(start: usize, span: Option<usize>) -> Result<usize, ReadError> {
    let span = span.unwrap_or(1).max(1);
    limits::check(span, limits::SPAN, "columns in a cell's span")?;
    limits::check(start + span, limits::COLUMNS, "columns in a table")?;
    Ok(start + span)
}

/// A label that is merged down holds for each row. A figure stands once, or it would count twice.
pub fn merged_from_above(
    rows: &[Vec<Cell>],
    column: usize,
    budget: &mut Budget,
) -> Result<Option<Cell>, ReadError> {
    let above = rows.last().map_or(&[][..], Vec::as_slice);
    let found = above.binary_search_by_key(&column, |cell| cell.span.start);
    let Ok(index) = found else {
        return Ok(None);
    };
    let mut cell = above[index].clone();
    budget.repeated_bytes += cell.text.len();
    budget.check()?;
    cell.repeated = true;
    Ok((!is_amount(&cell.text)).then_some(cell))
}

pub fn is_amount(text: &str) -> bool {
    is_figure(text) && year(text).is_none()
}

pub fn year(text: &str) -> Option<u32> {
    text.parse().ok().filter(|year| (1900..2100).contains(year))
}

/// A table, or nothing if all its cells are empty.
pub fn table_blocks(
    mut rows: Vec<Vec<Cell>>,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    for row in &mut rows {
        row.retain(|cell| !cell.text.is_empty());
    }
    rows.retain(|row| row.iter().any(|cell| !cell.repeated));
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let table = Table::arrange(rows, Geometry::Grid, budget)?;
    Ok(vec![Block::Table(table)])
}
