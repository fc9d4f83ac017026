//! Leaves out the text that a reader of the page would not see.

use std::cell::LazyCell;

use hayro_interpret::color::Color;
use hayro_interpret::kurbo::Rect;

use super::worker::Deadline;
use crate::data::document::ReadError;
use crate::data::document::glyphs::{Ink, PlacedGlyph};

/// Past this many shapes of a kind on a page, text is given the benefit of the doubt.
const MOST_SHAPES: usize = 20_000;
/// In points. A thinner shape is a rule, which neither hides text nor stands behind it.
const THINNEST_SHAPE: f64 = 2.0;
/// How many glyphs share one bounding box, which spares looking at most of them.
const BATCH: usize = 32;

/// A filled box, which hides the glyphs beneath it if its colour is opaque.
struct Cover {
    area: Rect,
    colour: Color,
    glyphs_before: usize,
}

/// What a page paints besides text.
#[derive(Default)]
pub struct Shapes {
    covers: Vec<Cover>,
    /// All that is not white.
    backgrounds: Vec<Rect>,
    /// Images and outlines, which may show the words that invisible text spells out.
    pictures: Vec<Rect>,
}

/// Whether a shape is large enough to matter.
pub fn is_broad(area: Rect) -> bool {
    area.width() >= THINNEST_SHAPE && area.height() >= THINNEST_SHAPE
}

impl Shapes {
    pub fn add_cover(&mut self, area: Rect, colour: &Color, glyphs_before: usize) {
        if glyphs_before > 0 && self.covers.len() < MOST_SHAPES {
            self.covers.push(Cover {
                area,
                colour: colour.clone(),
                glyphs_before,
            });
        }
    }

    pub fn add_background(&mut self, area: Rect) {
        add(&mut self.backgrounds, area);
    }

    pub fn add_picture(&mut self, area: Rect) {
        add(&mut self.pictures, area);
    }

    /// Keeps the glyphs that show, and those that spell out a picture, as a scan's OCR layer does.
    pub fn keep_visible(
        &self,
        glyphs: &mut Vec<PlacedGlyph>,
        deadline: Deadline,
    ) -> Result<(), ReadError> {
        self.mark_covered(glyphs, deadline)?;
        if glyphs.iter().all(|glyph| glyph.ink == Ink::Visible) {
            return Ok(());
        }
        for word in glyphs.chunk_by_mut(PlacedGlyph::is_in_word_with) {
            // Part of a figure would be another figure, so a word that a clip cuts is kept whole.
            if word.iter().any(|glyph| glyph.ink == Ink::Visible) {
                replace_ink(word, Ink::Clipped, Ink::Visible);
            }
            if word.iter().any(|glyph| glyph.ink == Ink::White) {
                deadline.check()?;
                if touches(&self.backgrounds, bounds(word)) {
                    replace_ink(word, Ink::White, Ink::Visible);
                }
            }
        }
        self.reveal_text_layer(glyphs, deadline)?;
        glyphs.retain(|glyph| glyph.ink == Ink::Visible);
        Ok(())
    }

    fn mark_covered(
        &self,
        glyphs: &mut [PlacedGlyph],
        deadline: Deadline,
    ) -> Result<(), ReadError> {
        if self.covers.is_empty() {
            return Ok(());
        }
        let batches: Vec<Rect> = glyphs.chunks(BATCH).map(bounds).collect();
        for cover in &self.covers {
            deadline.check()?;
            let end = cover.glyphs_before.min(glyphs.len());
            let is_opaque = LazyCell::new(|| cover.colour.to_rgba().to_rgba8()[3] == u8::MAX);
            for (batch, area) in glyphs[..end].chunks_mut(BATCH).zip(&batches) {
                if !cover.area.overlaps(*area) {
                    continue;
                }
                for glyph in batch {
                    if glyph.ink != Ink::Invisible
                        && cover.area.contains_rect(glyph.core())
                        && *is_opaque
                    {
                        glyph.ink = Ink::Covered;
                    }
                }
            }
        }
        Ok(())
    }

    fn reveal_text_layer(
        &self,
        glyphs: &mut [PlacedGlyph],
        deadline: Deadline,
    ) -> Result<(), ReadError> {
        let printed: Vec<Rect> = glyphs
            .chunk_by(PlacedGlyph::is_in_word_with)
            .filter(|word| word[0].ink == Ink::Visible && !word[0].is_space())
            .map(bounds)
            .collect();
        let is_only_pictures = printed.is_empty() && !self.pictures.is_empty();
        for word in glyphs.chunk_by_mut(PlacedGlyph::is_in_word_with) {
            if is_only_pictures {
                // Some scanners write ordinary text, and then paint the scan over it.
                replace_ink(word, Ink::Covered, Ink::Visible);
            }
            if word.iter().any(|glyph| glyph.ink == Ink::Invisible) {
                deadline.check()?;
                let area = bounds(word);
                if printed.is_empty() || (touches(&self.pictures, area) && !touches(&printed, area))
                {
                    replace_ink(word, Ink::Invisible, Ink::Visible);
                }
            }
        }
        Ok(())
    }
}

fn add(shapes: &mut Vec<Rect>, area: Rect) {
    match shapes.get_mut(MOST_SHAPES) {
        Some(rest) => *rest = rest.union(area),
        None => shapes.push(area),
    }
}

fn touches(shapes: &[Rect], area: Rect) -> bool {
    shapes.iter().any(|shape| shape.overlaps(area))
}

fn bounds(glyphs: &[PlacedGlyph]) -> Rect {
    let cores = glyphs.iter().map(PlacedGlyph::core);
    cores.reduce(|a, b| a.union(b)).unwrap_or_default()
}

fn replace_ink(glyphs: &mut [PlacedGlyph], old: Ink, new: Ink) {
    for glyph in glyphs {
        if glyph.ink == old {
            glyph.ink = new;
        }
    }
}
