//! A Word document, as it reads with its tracked changes accepted.

mod lists;
mod runs;
mod styles;

use foldhash::{HashMap, HashSet};

use super::drawing::{self, merged_from_above, span_end, table_blocks};
use super::numbering::numeral;
use super::package::{Links, Package, Part};
use super::xml::Element;
use crate::data::document::ReadError;
use crate::data::document::block::{Block, Paragraph};
use crate::data::document::limits::Budget;
use crate::data::document::table::Cell;
use lists::Lists;
use runs::{Runs, is_deletion};
use styles::Styles;

pub fn blocks(
    document: &Part,
    package: &mut Package,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    let styles = package.related(document, "styles")?;
    let lists = package.related(document, "numbering")?;
    let footnotes = package.related(document, "footnotes")?;
    let endnotes = package.related(document, "endnotes")?;
    let mut reader = Reader {
        styles: styles
            .map(|part| Styles::new(&part.root))
            .unwrap_or_default(),
        lists: lists.map(|part| Lists::new(&part.root)).unwrap_or_default(),
        footnotes: Notes::new(footnotes.as_ref(), "decimal"),
        endnotes: Notes::new(endnotes.as_ref(), "lowerRoman"),
        cited: Vec::new(),
        package,
        budget,
    };
    let mut blocks = Vec::new();
    let mut runs = Runs::default();
    for element in block_elements(document.root.under("body")) {
        reader.block(element, &document.links, &mut runs, &mut blocks)?;
        reader.write_cited_notes(&mut blocks)?;
    }
    blocks.extend(prose(runs.line.finish()));
    reader.write_margins(document, &mut blocks)?;
    Ok(blocks)
}

struct Reader<'a, 'bytes> {
    styles: Styles,
    lists: Lists,
    footnotes: Notes<'a>,
    endnotes: Notes<'a>,
    /// The notes that are yet to be written, with their marks.
    cited: Vec<(String, Note<'a>)>,
    package: &'a mut Package<'bytes>,
    budget: &'a mut Budget,
}

type Note<'a> = (&'a Element, &'a Links);

struct Notes<'a> {
    /// By id. A note is removed when it is cited, so none is written twice.
    uncited: HashMap<String, Note<'a>>,
    count: u32,
    style: &'static str,
}

impl<'a> Notes<'a> {
    fn new(part: Option<&'a Part>, style: &'static str) -> Self {
        let mut uncited = HashMap::default();
        if let Some(part) = part {
            for note in &part.root.children {
                let id = note.attribute("id").unwrap_or_default();
                uncited.insert(id.into_owned(), (note, &part.links));
            }
        }
        Self {
            uncited,
            count: 0,
            style,
        }
    }

    fn cite(&mut self, reference: &Element) -> Option<(String, Note<'a>)> {
        let note = self.uncited.remove(&*reference.attribute("id")?)?;
        self.count += 1;
        Some((format!("[^{}]", numeral(self.count, self.style)), note))
    }
}

impl Reader<'_, '_> {
    fn blocks(&mut self, parent: &Element, links: &Links) -> Result<Vec<Block>, ReadError> {
        let mut blocks = Vec::new();
        let mut runs = Runs::default();
        for element in block_elements(&parent.children) {
            self.block(element, links, &mut runs, &mut blocks)?;
        }
        blocks.extend(prose(runs.line.finish()));
        Ok(blocks)
    }

    /// `runs` holds what is left of paragraphs whose ends were deleted, which the next one joins.
    fn block(
        &mut self,
        element: &Element,
        links: &Links,
        runs: &mut Runs,
        blocks: &mut Vec<Block>,
    ) -> Result<(), ReadError> {
        if element.name() == "p" {
            return self.paragraph(element, links, runs, blocks);
        }
        blocks.extend(prose(std::mem::take(runs).line.finish()));
        if element.name() == "tbl" {
            blocks.extend(self.table(element, links)?);
        } else {
            let advice = "[An embedded document is left out. Saving the file in Word includes it.]";
            blocks.push(Block::prose(advice));
        }
        Ok(())
    }

    fn paragraph(
        &mut self,
        paragraph: &Element,
        links: &Links,
        runs: &mut Runs,
        blocks: &mut Vec<Block>,
    ) -> Result<(), ReadError> {
        let properties = self.styles.apply(paragraph, "pPr/pStyle");
        let drawings = runs.read(paragraph, properties, &self.styles, &mut |reference| {
            let notes = match reference.name() {
                "footnoteReference" => &mut self.footnotes,
                _ => &mut self.endnotes,
            };
            let (mark, note) = notes.cite(reference)?;
            self.cited.push((mark.clone(), note));
            Some(mark)
        });
        if !paragraph.under("pPr/rPr").iter().any(is_deletion) {
            let Runs {
                line,
                has_plain_text,
            } = std::mem::take(runs);
            let depth = properties.list_level.unwrap_or(0);
            let label = properties
                .list
                .and_then(|list| self.lists.next(list, depth));
            let mut text = line.finish();
            if !text.is_empty() {
                if let Some(label) = label {
                    self.budget.repeated_bytes += label.len();
                    self.budget.check()?;
                    text = format!("{label} {text}");
                }
                let strong = !has_plain_text;
                blocks.push(match properties.heading_level() {
                    Some(level) => Block::Heading(level, text),
                    None => Block::Paragraph(Paragraph { text, strong }),
                });
            }
        }
        for drawing in drawings {
            blocks.extend(self.drawing(drawing, links)?);
        }
        Ok(())
    }

    /// The text boxes, charts and diagrams in a drawing.
    fn drawing(&mut self, drawing: &Element, links: &Links) -> Result<Vec<Block>, ReadError> {
        let mut blocks = Vec::new();
        for text_box in drawing.descendants("txbxContent") {
            blocks.extend(self.blocks(text_box, links)?);
        }
        for data in drawing.descendants("graphicData") {
            blocks.extend(drawing::graphic(data, links, self.package, self.budget)?);
        }
        Ok(blocks)
    }

    /// Tables inside it follow it. One of a single column only frames its text.
    fn table(&mut self, table: &Element, links: &Links) -> Result<Vec<Block>, ReadError> {
        let grid = live_cells(table);
        let mut after = Vec::new();
        if grid.iter().all(|(_, cells)| cells.len() <= 1) {
            for cell in grid.into_iter().flat_map(|(_, cells)| cells) {
                after.extend(self.blocks(cell, links)?);
            }
            return Ok(after);
        }
        let mut rows: Vec<Vec<Cell>> = Vec::new();
        for (row, elements) in grid {
            let mut cells = Vec::new();
            let mut column = usize::from(row.value::<u16>("trPr/gridBefore").unwrap_or(0));
            for cell in elements {
                let end = span_end(column, cell.value("tcPr/gridSpan"))?;
                if cell
                    .at("tcPr/vMerge")
                    .is_some_and(|merge| !merge.is("val", "restart"))
                {
                    cells.extend(merged_from_above(&rows, column, self.budget)?);
                } else {
                    let text = flatten(self.blocks(cell, links)?, &mut after);
                    cells.push(Cell::new(column..end, text));
                }
                column = end;
            }
            rows.push(cells);
        }
        let mut blocks = table_blocks(rows, self.budget)?;
        blocks.append(&mut after);
        Ok(blocks)
    }

    /// Notes follow the paragraph or table that cites them, so that a passage holds both.
    fn write_cited_notes(&mut self, blocks: &mut Vec<Block>) -> Result<(), ReadError> {
        for (mark, (note, links)) in std::mem::take(&mut self.cited) {
            let mut tables = Vec::new();
            let text = flatten(self.blocks(note, links)?, &mut tables);
            blocks.push(Block::prose(format!("{mark}: {text}")));
            blocks.append(&mut tables);
        }
        Ok(())
    }

    /// Each page header and footer once, since they may say "Draft" or give the units.
    fn write_margins(&mut self, document: &Part, blocks: &mut Vec<Block>) -> Result<(), ReadError> {
        let mut seen = HashSet::default();
        for kind in ["header", "footer"] {
            for name in document.links.of_kind(kind) {
                let part = self.package.part(name)?;
                let mut tables = Vec::new();
                let text = flatten(self.blocks(&part.root, &part.links)?, &mut tables);
                if text.contains(char::is_alphabetic) && seen.insert(text.clone()) {
                    blocks.push(Block::prose(format!("[Running {kind}: {text}]")));
                }
                blocks.append(&mut tables);
            }
        }
        Ok(())
    }
}

fn prose(text: String) -> Option<Block> {
    (!text.is_empty()).then(|| Block::prose(text))
}

/// The text of `blocks` on one line. Their tables go to `tables`.
fn flatten(blocks: Vec<Block>, tables: &mut Vec<Block>) -> String {
    let mut texts = Vec::new();
    for block in blocks {
        match block {
            Block::Paragraph(Paragraph { text, .. }) | Block::Heading(_, text) => texts.push(text),
            table => tables.push(table),
        }
    }
    texts.join(" ")
}

fn block_elements(elements: &[Element]) -> Vec<&Element> {
    unwrapped(elements, &["p", "tbl", "altChunk"])
}

/// The rows that are not deleted, each with its cells.
fn live_cells(table: &Element) -> Vec<(&Element, Vec<&Element>)> {
    let mut rows = Vec::new();
    for row in unwrapped(&table.children, &["tr"]) {
        if row.at("trPr/del").is_none() {
            rows.push((row, unwrapped(&row.children, &["tc"])));
        }
    }
    rows
}

/// The elements with one of `names`, taken out of any content controls and tracked insertions.
fn unwrapped<'a>(elements: &'a [Element], names: &[&str]) -> Vec<&'a Element> {
    let mut found = Vec::new();
    for element in elements {
        if names.contains(&element.name()) {
            found.push(element);
        } else if !is_deletion(element) {
            found.extend(unwrapped(element.content(), names));
        }
    }
    found
}
