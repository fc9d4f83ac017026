//! PDFs: glyphs with positions, gathered into lines.
//!
//! The PDF library sets no limit on what it decodes, and running out of memory ends a process. So
//! whatever it is about to decode is measured first.

mod costs;
mod device;
mod filters;
mod index;
mod survey;
mod worker;

use std::sync::Arc;

use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::Rect;
use hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, TransformExt, interpret_page,
};

use super::block::Block;
use super::limits::{self, Budget};
use super::{ReadError, Reading, glyphs, layout, markdown};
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
    let mut has_scans = false;
    for (page, number) in pdf.pages().iter().zip(1..) {
        deadline.check()?;
        survey.add_page(page)?;
        let mut content = PageContent::new(text_bytes, survey.largest_form, deadline);
        draw(page, &cache, &mut content);
        text_bytes = content.text_bytes;
        blocks.push(Block::Page(number));
        if content.glyphs.is_empty() && content.has_image {
            has_scans = true;
            let notice = format!("(Page {number} is an image, with no text to read.)");
            blocks.push(Block::prose(notice));
        }
        let lines = glyphs::lines(content.glyphs);
        budget.parts += lines.iter().map(|line| line.cells.len()).sum::<usize>();
        budget.check()?;
        blocks.extend(layout::blocks(lines, &mut budget)?);
    }
    if text_bytes == 0 {
        let cause = if has_scans {
            "is scanned: its pages are images"
        } else {
            "is blank"
        };
        return Err(ReadError(format!(
            "the PDF {cause}, with no text to read. Use an HTML copy, or run OCR on it first"
        )));
    }
    Ok(Reading {
        text: markdown::write(blocks),
        ..Reading::default()
    })
}

fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, content: &mut PageContent) {
    let (width, height) = page.render_dimensions();
    let area = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let settings = InterpreterSettings::default();
    let mut context = Context::new(transform, area, cache, page.xref(), settings);
    interpret_page(page, &mut context, content);
}
