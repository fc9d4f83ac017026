//! Excel's formats: xlsx, xlsb and xls.

use std::io::Cursor;

use calamine::{
    Data, Dimensions, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsb, Xlsx, XlsxError,
};

use super::grid::{Grid, Merge};
use super::{Room, Worksheet, ZIP_MARK, number_format, unreadable};
use crate::base::text::decode::unix_lines;

type Source<'a> = Cursor<&'a [u8]>;

/// The visible sheets.
pub fn sheets(bytes: &[u8], room: &mut Room) -> Result<Vec<Worksheet>, String> {
    let mut workbook = open(bytes)?;
    let mut sheets = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.visible != SheetVisible::Visible || sheet.typ != SheetType::WorkSheet {
            continue;
        }
        let name = sheet.name;
        let mut grid = Grid::default();
        let merged = match &mut workbook {
            Sheets::Xlsx(book) => read_xlsx(book, &name, &mut grid, room)?,
            Sheets::Xlsb(book) => read_xlsb(book, &name, &mut grid, room)?,
            Sheets::Xls(book) => read_xls(book, &name, &mut grid, room)?,
            Sheets::Ods(_) => Vec::new(),
        };
        for Dimensions { start, end } in merged {
            let merge = Merge {
                column: start.1,
                first_row: start.0,
                last_row: end.0,
            };
            grid.fill_down(&merge, room)?;
        }
        let rows = grid.into_rows(room)?;
        sheets.push(Worksheet { name, rows });
    }
    Ok(sheets)
}

fn open(bytes: &[u8]) -> Result<Sheets<Source<'_>>, String> {
    let source = || Cursor::new(bytes);
    if !bytes.starts_with(ZIP_MARK) {
        return Xls::new(source()).map(Sheets::Xls).map_err(unreadable);
    }
    match Xlsx::new(source()) {
        Ok(book) => Ok(Sheets::Xlsx(book)),
        Err(error) => Xlsb::new(source())
            .map(Sheets::Xlsb)
            .map_err(|_| unreadable(error)),
    }
}

/// Fills `grid`, and returns the merged areas. So do the other two readers.
fn read_xlsx(
    book: &mut Xlsx<Source>,
    name: &str,
    grid: &mut Grid,
    room: &mut Room,
) -> Result<Vec<Dimensions>, String> {
    let mut cells = match book.worksheet_cells_reader(name) {
        Ok(cells) => cells,
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        Err(error) => return Err(unreadable(error)),
    };
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
        let style = cells.styles().get(style);
        let format = style.and_then(|style| style.number_format.as_ref());
        let code = format.map_or("", |format| format.format_code.as_str());
        let (row, column) = cell.get_position();
        let text = cell_text(&cell.get_value().clone().into(), code);
        grid.set(row, column, &text, room)?;
    }
    drop(cells);
    book.merge_cells_by_sheet_name(name).map_err(unreadable)
}

fn read_xlsb(
    book: &mut Xlsb<Source>,
    name: &str,
    grid: &mut Grid,
    room: &mut Room,
) -> Result<Vec<Dimensions>, String> {
    let mut cells = book.worksheet_cells_reader(name).map_err(unreadable)?;
    while let Some(cell) = cells.next_cell().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        let text = cell_text(&cell.get_value().clone().into(), "");
        grid.set(row, column, &text, room)?;
    }
    drop(cells);
    book.merge_cells_by_sheet_name(name).map_err(unreadable)
}

fn read_xls(
    book: &mut Xls<Source>,
    name: &str,
    grid: &mut Grid,
    room: &mut Room,
) -> Result<Vec<Dimensions>, String> {
    let range = book.worksheet_range(name).map_err(unreadable)?;
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        let text = cell_text(value, "");
        grid.set(top + row as u32, left + column as u32, &text, room)?;
    }
    book.merge_cells_by_sheet_name(name).map_err(unreadable)
}

fn cell_text(cell: &Data, format_code: &str) -> String {
    match cell {
        Data::Float(value) => number_format::write(*value, format_code),
        Data::Int(value) if !format_code.is_empty() => {
            number_format::write(*value as f64, format_code)
        }
        Data::DateTime(moment) => moment
            .as_datetime()
            .map_or_else(|| cell.to_string(), |moment| moment.date().to_string()),
        // Excel writes a carriage return inside a cell this way.
        other => unix_lines(&other.to_string().replace("_x000D_", "\r")).into_owned(),
    }
}
