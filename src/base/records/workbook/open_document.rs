//! OpenDocument spreadsheets. The library that reads Excel's formats lays these out in full, empty
//! and repeated cells included, and drops their percent signs and merges.

use std::collections::HashSet;
use std::io::{BufReader, Read};
use std::ops::Range;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::grid::{Grid, Merge};
use super::{Room, Worksheet, number_format, unreadable};
use crate::base::records::{Decimal, number};
use crate::base::text::pattern;

/// The most that Excel holds in a cell.
const MOST_SPACES: u32 = 32_767;

/// The visible sheets in a workbook's `content.xml`.
pub fn sheets(content: impl Read, room: &mut Room) -> Result<Vec<Worksheet>, String> {
    let mut xml = Reader::from_reader(BufReader::new(content));
    xml.config_mut().expand_empty_elements = true;
    let mut document = Document::default();
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(unreadable)? {
            Event::Start(tag) if is_aside(&tag) => {
                xml.read_to_end_into(tag.name(), &mut Vec::new())
                    .map_err(unreadable)?;
            }
            Event::Start(tag) => document.open(&tag, room)?,
            Event::End(tag) => document.close(tag.name().0, room)?,
            Event::Text(text) => document.cell.write(&text.xml10_content()),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", name.xml10_content());
                document.cell.write(&unescape(&entity).map_err(unreadable)?);
            }
            Event::Eof => return Ok(document.sheets),
            _ => {}
        }
    }
}

/// Comments and drawings stand inside cells, and have text of their own.
fn is_aside(tag: &BytesStart) -> bool {
    tag.name().0 == "office:annotation" || tag.name().0.starts_with("draw:")
}

#[derive(Default)]
struct Document {
    sheets: Vec<Worksheet>,
    /// The name of the style that is being read.
    style: String,
    hidden_styles: HashSet<String>,
    table: Table,
    cell: Cell,
}

#[derive(Default)]
struct Table {
    name: String,
    is_hidden: bool,
    grid: Grid,
    merges: Vec<Merge>,
    /// Where the current row and cell stand. Either may be repeated.
    rows: Range<u32>,
    columns: Range<u32>,
}

#[derive(Default)]
struct Cell {
    /// The text that the spreadsheet showed.
    shown: String,
    paragraphs: usize,
    is_in_paragraph: bool,
    is_percent: bool,
    number: Option<f64>,
    /// A date, a truth value or a text that is stored apart from how it is shown.
    stored: Option<String>,
}

impl Document {
    fn open(&mut self, tag: &BytesStart, room: &mut Room) -> Result<(), String> {
        let named = |name| attribute(tag, name).unwrap_or_default();
        match tag.name().0 {
            "style:style" => self.style = named("style:name"),
            "style:table-properties" if named("table:display") == "false" => {
                self.hidden_styles.insert(self.style.clone());
            }
            "table:table" => {
                self.table = Table {
                    name: named("table:name"),
                    is_hidden: self.hidden_styles.contains(&named("table:style-name")),
                    ..Table::default()
                };
            }
            "table:table-row" => {
                self.table.rows = after(&self.table.rows, count(tag, "table:number-rows-repeated"));
                self.table.columns = 0..0;
            }
            "table:table-cell" | "table:covered-table-cell" => {
                self.table.place_cell(tag);
                self.cell = Cell::of(tag);
            }
            "text:p" => self.cell.open_paragraph(),
            "text:line-break" => self.cell.write("\n"),
            "text:tab" => self.cell.write("\t"),
            "text:s" => {
                let spaces = count(tag, "text:c").min(MOST_SPACES) as usize;
                room.take(spaces)?;
                self.cell.write(&" ".repeat(spaces));
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str, room: &mut Room) -> Result<(), String> {
        match name {
            "text:p" => self.cell.is_in_paragraph = false,
            "table:table-cell" if !self.table.is_hidden => {
                let text = std::mem::take(&mut self.cell).into_text();
                let table = &mut self.table;
                table
                    .grid
                    .repeat(&table.rows, &table.columns, &text, room)?;
            }
            "table:table" if !self.table.is_hidden => {
                let mut table = std::mem::take(&mut self.table);
                for merge in &table.merges {
                    table.grid.fill_down(merge, room)?;
                }
                self.sheets.push(Worksheet {
                    name: table.name,
                    rows: table.grid.into_rows(room)?,
                });
            }
            _ => {}
        }
        Ok(())
    }
}

impl Table {
    fn place_cell(&mut self, tag: &BytesStart) {
        self.columns = after(&self.columns, count(tag, "table:number-columns-repeated"));
        let rows = count(tag, "table:number-rows-spanned");
        if rows > 1 {
            self.merges.push(Merge {
                column: self.columns.start,
                first_row: self.rows.start,
                last_row: self.rows.start.saturating_add(rows - 1),
            });
        }
    }
}

impl Cell {
    fn of(tag: &BytesStart) -> Self {
        let stored = [
            "office:date-value",
            "office:boolean-value",
            "office:string-value",
        ];
        Self {
            is_percent: attribute(tag, "office:value-type").as_deref() == Some("percentage"),
            number: attribute(tag, "office:value").and_then(|value| value.parse().ok()),
            stored: stored
                .into_iter()
                .find_map(|name| attribute(tag, name).filter(|value| !value.is_empty())),
            ..Self::default()
        }
    }

    fn open_paragraph(&mut self) {
        if self.paragraphs > 0 {
            self.shown.push('\n');
        }
        self.paragraphs += 1;
        self.is_in_paragraph = true;
    }

    fn write(&mut self, text: &str) {
        if self.is_in_paragraph {
            self.shown += text;
        }
    }

    fn into_text(self) -> String {
        match self.number {
            Some(share) if self.is_percent => number_format::percent(share),
            Some(value) => number_format::plain(value) + unit_of(value, &self.shown).unwrap_or(""),
            None => self.stored.unwrap_or(self.shown),
        }
    }
}

/// The unit that is shown after `value`, unless the value was scaled to suit it.
fn unit_of(value: f64, shown: &str) -> Option<&str> {
    let digits = pattern!(r"[0-9]([0-9.,]*[0-9])?").find(shown)?;
    let unit = number_format::unit(&shown[digits.end()..])?;
    let is_unscaled = [Decimal::Point, Decimal::Comma].into_iter().any(|mark| {
        number(digits.as_str(), Some(mark)).is_ok_and(|shown| (shown - value.abs()).abs() <= 0.5)
    });
    is_unscaled.then_some(unit)
}

fn after(earlier: &Range<u32>, count: u32) -> Range<u32> {
    earlier.end..earlier.end.saturating_add(count)
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let attribute = tag.try_get_attribute(name).ok()??;
    let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
    Some(value.into_owned())
}

fn count(tag: &BytesStart, name: &str) -> u32 {
    attribute(tag, name)
        .and_then(|count| count.parse().ok())
        .unwrap_or(1)
}
