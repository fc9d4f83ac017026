//! A PowerPoint deck: its slides in the order of the show, each with its notes.

use super::package::{Package, Part};
use super::xml::Element;
use super::{drawing, shape_text};
use crate::data::document::ReadError;
use crate::data::document::block::Block;
use crate::data::document::limits::Budget;

pub fn blocks(
    deck: &Part,
    package: &mut Package,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    let first: usize = deck.root.number::<u16>("firstSlideNum").unwrap_or(1).into();
    let mut blocks = Vec::new();
    for (entry, number) in deck.root.under("sldIdLst").iter().zip(first..) {
        let slide = package.part(deck.links.target(entry, "id")?)?;
        if slide.root.flag("show") == Some(false) {
            blocks.push(Block::Heading(1, format!("Slide {number}")));
            blocks.push(Block::prose("[This slide is hidden, and is left out.]"));
            continue;
        }
        blocks.extend(slide_blocks(&slide, number, package, budget)?);
        if let Some(notes) = package.related(&slide, "notesSlide")? {
            blocks.extend(note_blocks(&notes));
        }
    }
    Ok(blocks)
}

/// Shapes are read in the slide's own order, as a screen reader takes them. Sorting by position
/// would part the figures in a row of boxes from their labels.
fn slide_blocks(
    slide: &Part,
    number: usize,
    package: &mut Package,
    budget: &mut Budget,
) -> Result<Vec<Block>, ReadError> {
    let mut title = String::new();
    let mut blocks = Vec::new();
    for shape in shapes(slide.root.under("cSld/spTree")) {
        match placeholder(shape).as_deref() {
            Some("sldNum" | "dt") => {}
            Some("title" | "ctrTitle") if title.is_empty() => title = shape_text::text(shape),
            _ => blocks.extend(paragraphs(shape).into_iter().map(Block::prose)),
        }
        if let Some(data) = shape.at("graphic/graphicData") {
            blocks.extend(drawing::graphic(data, &slide.links, package, budget)?);
        }
    }
    let separator = if title.is_empty() { "" } else { ": " };
    let heading = format!("Slide {number}{separator}{title}");
    blocks.insert(0, Block::Heading(1, heading));
    Ok(blocks)
}

fn note_blocks(notes: &Part) -> Vec<Block> {
    let mut lines: Vec<String> = shapes(notes.root.under("cSld/spTree"))
        .into_iter()
        .filter(|shape| placeholder(shape).is_none_or(|kind| kind == "body"))
        .flat_map(paragraphs)
        .collect();
    if let Some(first) = lines.first_mut() {
        first.insert_str(0, "Speaker notes: ");
    }
    lines.into_iter().map(Block::prose).collect()
}

/// The visible shapes among `elements`, with their groups undone.
fn shapes(elements: &[Element]) -> Vec<&Element> {
    let mut found = Vec::new();
    for element in elements {
        let properties = element.children.first().and_then(|own| own.at("cNvPr"));
        match element.name() {
            _ if properties.is_some_and(|own| own.flag("hidden") == Some(true)) => {}
            "sp" | "graphicFrame" => found.push(element),
            "grpSp" | "AlternateContent" | "Choice" => found.extend(shapes(element.content())),
            _ => {}
        }
    }
    found
}

fn placeholder(shape: &Element) -> Option<String> {
    let kind = shape.at("nvSpPr/nvPr/ph")?.attribute("type")?;
    Some(kind.into_owned())
}

fn paragraphs(shape: &Element) -> Vec<String> {
    shape
        .at("txBody")
        .map(shape_text::paragraphs)
        .unwrap_or_default()
}
