//! PDFs: glyphs with positions, gathered into lines.
//!
//! The PDF library sets no limit on what it decodes, and running out of memory ends a process. So
//! whatever it is about to decode is measured first.

mod characters;
mod costs;
mod device;
mod directions;
mod fields;
mod filters;
mod index;
mod survey;
mod visibility;
mod worker;

use std::sync::Arc;

use hayro_interpret::hayro_syntax::object::{Array, Dict};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::Rect;
use hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, RenderContent, TransformExt, interpret,
    interpret_page,
};

use super::block::Block;
use super::glyphs::{PlacedGlyph, UNKNOWN};
use super::limits::{self, Budget};
use super::{ReadError, Reading, layout, markdown};
use device::PageContent;
use survey::Survey;
use worker::Deadline;

pub fn read(bytes: &[u8]) -> Result<Reading, ReadError> {
    let bytes: Arc<[u8]> = bytes.into();
    worker::run(limits::PDF_TIME, move |deadline| pages(&bytes, deadline))
}

fn pages(bytes: &[u8], deadline: Deadline) -> Result<Reading, ReadError> {
    let (pdf, index_bytes) = index::open(bytes)?;
    limits::check(pdf.pages().len(), limits::PDF_PAGES, "pages")?;
    let cache = InterpreterCache::new();
    let mut survey = Survey::new(pdf.xref(), index_bytes);
    let mut budget = Budget::default();
    let mut blocks = Vec::new();
    let mut text_bytes = 0;
    let mut has_text = false;
    let mut cause = "is blank";
    for (page, number) in pdf.pages().iter().zip(1..) {
        deadline.check()?;
        survey.add_page(page)?;
        let mut content = PageContent::new(area(page), text_bytes, survey.largest_form, deadline);
        draw(page, &cache, &mut content);
        text_bytes = content.text_bytes;
        let mut glyphs = content.glyphs;
        content.shapes.keep_visible(&mut glyphs, deadline)?;
        blocks.push(Block::Page(number));
        let mut inked = glyphs.iter().filter(|glyph| !glyph.is_space()).peekable();
        if inked.peek().is_none() {
            if content.has_image {
                cause = "is scanned: its pages are images";
                let notice = format!("(Page {number} is an image, with no text to read.)");
                blocks.push(Block::prose(notice));
            }
        } else if inked.all(|glyph| glyph.character == UNKNOWN) {
            cause = "has fonts that do not name their characters";
            let notice = format!("(Page {number} is in fonts that do not name their characters.)");
            blocks.push(Block::prose(notice));
        } else {
            has_text = true;
            blocks.extend(page_blocks(glyphs, &mut budget)?);
        }
    }
    if !has_text {
        return Err(ReadError(format!(
            "the PDF {cause}, with no text to read. Use an HTML copy, or run OCR on it first"
        )));
    }
    Ok(Reading {
        text: markdown::write(blocks),
        ..Reading::default()
    })
}

fn page_blocks(glyphs: Vec<PlacedGlyph>, budget: &mut Budget) -> Result<Vec<Block>, ReadError> {
    let mut blocks = Vec::new();
    for lines in directions::parts(glyphs) {
        budget.parts += lines.iter().map(|line| line.cells.len()).sum::<usize>();
        budget.check()?;
        match &lines[..] {
            // A watermark would otherwise be taken for the heading of what follows.
            [line] if !blocks.is_empty() => {
                blocks.push(Block::prose(format!("(Also on the page: {})", line.text())));
            }
            _ => blocks.extend(layout::blocks(lines, budget)?),
        }
    }
    Ok(blocks)
}

/// The part of a page that a viewer shows.
fn area(page: &Page) -> Rect {
    let (width, height) = page.render_dimensions();
    Rect::new(0.0, 0.0, width.into(), height.into())
}

fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, content: &mut PageContent) {
    let transform = page.initial_transform(true).to_kurbo();
    let settings = InterpreterSettings {
        render_content: RenderContent::ANNOTATIONS,
        ..InterpreterSettings::default()
    };
    let mut context = Context::new(transform, area(page), cache, page.xref(), settings);
    interpret(
        page.typed_operations(),
        page.resources(),
        &mut context,
        content,
    );
    let Some(annotations) = page.raw().get::<Array>("Annots") else {
        return;
    };
    let first = content.glyphs.len();
    interpret_page(page, &mut context, content);
    let drawn = first.min(content.glyphs.len())..content.glyphs.len();
    let redraw = fields::need_redrawing(page);
    for annotation in annotations.iter::<Dict>() {
        if let Some(field) = fields::filled(&annotation, transform) {
            content.add_field(&field, drawn.clone(), redraw);
        }
    }
}
