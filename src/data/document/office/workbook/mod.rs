//! An Excel workbook: each visible sheet, with its cells as Excel shows them.

pub mod address;
mod cells;
mod grid;
mod layout;

use super::line::clean;
use super::package::{Package, Part};
use super::shape_text;
use crate::base::text::counted;
use crate::data::document::ReadError;
use crate::data::document::block::Block;
use crate::data::document::limits::Budget;
use address::Address;
use cells::{Cells, rich_text};
use grid::Grid;

pub fn blocks(
    workbook: &Part,
    package: &mut Package,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    let cells = Cells::new(workbook, package)?;
    let mut blocks = Vec::new();
    for sheet in workbook.root.under("sheets") {
        let name = clean(&sheet.attribute("name").unwrap_or_default());
        let content = if sheet
            .attribute("state")
            .is_some_and(|state| state != "visible")
        {
            vec![Block::prose("[This sheet is hidden, and is left out.]")]
        } else {
            sheet_blocks(workbook.links.target(sheet, "id")?, &cells, package, budget)?
        };
        if !content.is_empty() {
            blocks.push(Block::Heading(1, format!("Sheet: {name}")));
            blocks.extend(content);
        }
    }
    Ok(blocks)
}

fn sheet_blocks(
    name: &str,
    cells: &Cells,
    package: &mut Package,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    let mut grid = Grid::default();
    let sheet = package.stream(name, &mut |element| {
        // A drawing's anchor has a `row` too, which holds a number.
        let is_row = element.name() == "row" && element.text.trim().is_empty();
        if is_row {
            grid.add_row(element, cells, budget)?;
        }
        Ok(is_row)
    })?;
    for merge in sheet.root.under("mergeCells") {
        grid.merge(&merge.attribute("ref").unwrap_or_default(), budget)?;
    }
    let hidden = grid.hide(sheet.root.under("cols"));
    let mut blocks = layout::blocks(grid.rows, budget)?;
    for (count, noun) in [
        (hidden.rows, "hidden row"),
        (hidden.columns, "hidden column"),
    ] {
        if count > 0 {
            blocks.push(Block::prose(format!(
                "[Left out: {}.]",
                counted(count, noun)
            )));
        }
    }
    blocks.extend(annotations(&sheet, package, budget)?);
    Ok(blocks)
}

/// The sheet's text boxes, and the notes on its cells. Its charts only repeat cells.
fn annotations(
    sheet: &Part,
    package: &mut Package,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    let mut lines = Vec::new();
    if let Some(part) = package.related(sheet, "drawing")? {
        let bodies = part.root.descendants("txBody");
        lines.extend(bodies.into_iter().flat_map(shape_text::paragraphs));
    }
    if let Some(part) = package.related(sheet, "comments")? {
        for note in part.root.under("commentList") {
            let address = Address::parse(&note.attribute("ref").unwrap_or_default());
            if let Some((address, text)) = address.zip(note.at("text")) {
                lines.push(address.label(&format!("Note: {}", rich_text(text))));
            }
        }
    }
    budget.parts += lines.len();
    budget.check()?;
    Ok(lines.into_iter().map(Block::prose).collect())
}
