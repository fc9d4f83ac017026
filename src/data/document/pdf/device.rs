//! Notes what a PDF's page draws, and stops it at the limits.

use std::panic::resume_unwind;

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::kurbo::{BezPath, Point};
use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, SoftMask,
};

use super::worker::Deadline;
use crate::data::document::glyphs::PlacedGlyph;
use crate::data::document::{ReadError, limits};

/// Units of glyph space in an em.
const EM: f64 = 1000.0;
/// The library draws no form that is deeper than this.
const DEEPEST_FORM: usize = 50;

/// A device that paints nothing.
pub struct PageContent {
    pub glyphs: Vec<PlacedGlyph>,
    pub has_image: bool,
    /// Of this page and those before it.
    pub text_bytes: usize,
    clips: usize,
    open_clips: usize,
    largest_form: usize,
    deadline: Deadline,
}

impl PageContent {
    pub fn new(text_bytes: usize, largest_form: usize, deadline: Deadline) -> Self {
        Self {
            glyphs: Vec::new(),
            has_image: false,
            text_bytes,
            clips: 0,
            open_clips: 0,
            largest_form,
            deadline,
        }
    }

    fn check(&self) -> Result<(), ReadError> {
        limits::check(
            self.glyphs.len(),
            limits::PDF_PAGE_GLYPHS,
            "characters on a page",
        )?;
        limits::check(self.text_bytes, limits::PDF_TEXT_BYTES, "bytes of text")?;
        limits::check(
            self.clips,
            limits::PDF_PAGE_FORMS,
            "forms and clips on a page",
        )?;
        // Each open form holds its own copy of its instructions.
        let held = self
            .open_clips
            .min(DEEPEST_FORM)
            .saturating_mul(self.largest_form);
        limits::check(held, 4 * limits::BYTES, "bytes in forms inside one another")?;
        self.deadline.check()
    }
}

/// The library can be stopped only by unwinding. This is no panic, and prints nothing.
fn stop_if_refused(checked: Result<(), ReadError>) {
    if let Err(refusal) = checked {
        resume_unwind(Box::new(refusal));
    }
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
            self.text_bytes += text.len();
            self.glyphs.push(PlacedGlyph {
                origin,
                end,
                size,
                text,
            });
            if self.glyphs.len() > limits::PDF_PAGE_GLYPHS
                || self.text_bytes > limits::PDF_TEXT_BYTES
            {
                stop_if_refused(self.check());
            }
        }
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.has_image = true;
    }

    /// Each form starts with a clip, which is all that the library tells of it.
    fn push_clip_path(&mut self, _: &ClipPath) {
        self.clips += 1;
        self.open_clips += 1;
        stop_if_refused(self.check());
    }

    fn pop_clip(&mut self) {
        self.open_clips = self.open_clips.saturating_sub(1);
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
