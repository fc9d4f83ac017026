//! PDFs: glyphs with positions, gathered into lines.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::{BezPath, Point, Rect};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt, interpret_page,
};

use super::block::Block;
use super::glyphs::{self, PlacedGlyph};
use super::{ReadError, Reading, layout, limits, markdown};
use crate::base::error::panic_message;

/// Units of glyph space in an em.
const EM: f64 = 1000.0;

pub fn read(bytes: &[u8]) -> Result<Reading, ReadError> {
    contained(|| pages(bytes))
}

/// A panic in the PDF library costs one document, not the episode.
fn contained(read: impl FnOnce() -> Result<Reading, ReadError>) -> Result<Reading, ReadError> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|panic| {
        Err(ReadError(format!(
            "the PDF is damaged, and its reader gave up ({})",
            panic_message(&*panic)
        )))
    })
}

fn pages(bytes: &[u8]) -> Result<Reading, ReadError> {
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => {
            ReadError("the PDF needs a password; use a copy without one".into())
        }
        LoadPdfError::Invalid => ReadError("the PDF is damaged or incomplete".into()),
    })?;
    limits::check(pdf.pages().len(), limits::PDF_PAGES, "pages")?;
    let cache = InterpreterCache::new();
    let mut blocks = Vec::new();
    let mut glyph_count = 0;
    let mut has_scans = false;
    for (page, number) in pdf.pages().iter().zip(1..) {
        let content = draw(&pdf, page, &cache);
        limits::check(
            content.glyphs.len(),
            limits::PDF_PAGE_GLYPHS,
            "characters on a page",
        )?;
        glyph_count += content.glyphs.len();
        limits::check_size(glyph_count)?;
        blocks.push(Block::Page(number));
        if content.glyphs.is_empty() && content.has_image {
            has_scans = true;
            let notice = format!("(Page {number} is an image, with no text to read.)");
            blocks.push(Block::prose(notice));
        }
        blocks.extend(layout::blocks(glyphs::lines(content.glyphs))?);
    }
    if glyph_count == 0 {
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

fn draw<'a>(pdf: &'a Pdf, page: &Page<'a>, cache: &InterpreterCache<'a>) -> PageContent {
    let (width, height) = page.render_dimensions();
    let area = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let settings = InterpreterSettings::default();
    let mut context = Context::new(transform, area, cache, pdf.xref(), settings);
    let mut content = PageContent::default();
    interpret_page(page, &mut context, &mut content);
    content
}

/// A device that paints nothing, and only notes what a page draws.
#[derive(Default)]
struct PageContent {
    glyphs: Vec<PlacedGlyph>,
    has_image: bool,
}

impl<'a> Device<'a> for PageContent {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            let text = match glyph.as_unicode() {
                Some(BfString::Char(character)) => character.to_string(),
                Some(BfString::String(text)) => text,
                None => continue,
            };
            let advance = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let place = props.transform * glyph.transform();
            let origin = place * Point::ZERO;
            let end = place * Point::new(advance.map_or(EM / 2.0, f64::from), 0.0);
            let size = (place * Point::new(0.0, EM)).distance(origin);
            if self.glyphs.len() <= limits::PDF_PAGE_GLYPHS {
                self.glyphs.push(PlacedGlyph {
                    origin,
                    end,
                    size,
                    text,
                });
            }
        }
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.has_image = true;
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_is_one_error() {
        let error = super::contained(|| panic!("bad xref")).err().unwrap();
        assert_eq!(
            error.0,
            "the PDF is damaged, and its reader gave up (bad xref)"
        );
    }
}
