//! Notes what a PDF's page draws, and stops it at the limits.

use std::ops::Range;
use std::panic::resume_unwind;

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::object::Dict;
use hayro_interpret::kurbo::{BezPath, PathEl, Rect, Shape, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask,
};

use super::characters::{self, Characters};
use super::fields::Field;
use super::visibility::{self, Shapes};
use super::worker::Deadline;
use crate::data::document::glyphs::{Ink, PlacedGlyph, UNKNOWN};
use crate::data::document::{ReadError, limits};

/// Units of glyph space in an em.
const EM: f64 = 1000.0;
/// The library draws no form that is deeper than this.
const DEEPEST_FORM: usize = 50;
/// The least of each of red, green and blue, out of 255, in a colour that looks white.
const WHITE: u8 = 250;

/// Where drawing shows.
#[derive(Clone, Copy)]
struct Clip {
    bounds: Rect,
    /// It shows everywhere within the bounds.
    is_box: bool,
}

/// Glyphs for which the file gives other text.
struct Replacement {
    text: String,
    first_glyph: usize,
    /// How many marked sequences are open around it.
    depth: usize,
}

/// A device that paints nothing.
pub struct PageContent {
    pub glyphs: Vec<PlacedGlyph>,
    pub shapes: Shapes,
    pub has_image: bool,
    /// Of this page and those before it.
    pub text_bytes: usize,
    characters: Characters,
    clip: Clip,
    outer_clips: Vec<Clip>,
    clips: usize,
    /// For each open group, whether it and those around it hide what lies beneath.
    opaque_groups: Vec<bool>,
    open_marks: usize,
    replacement: Option<Replacement>,
    largest_form: usize,
    deadline: Deadline,
}

impl PageContent {
    pub fn new(page: Rect, text_bytes: usize, largest_form: usize, deadline: Deadline) -> Self {
        Self {
            glyphs: Vec::with_capacity(4096),
            shapes: Shapes::default(),
            has_image: false,
            text_bytes,
            characters: Characters::default(),
            clip: Clip {
                bounds: page,
                is_box: true,
            },
            outer_clips: Vec::new(),
            clips: 0,
            opaque_groups: Vec::new(),
            open_marks: 0,
            replacement: None,
            largest_form,
            deadline,
        }
    }

    /// Writes a field's value, unless it was drawn among the `annotations` and may be trusted.
    pub fn add_field(&mut self, field: &Field, annotations: Range<usize>, redraw: bool) {
        stop_if_refused(self.check());
        for glyph in &mut self.glyphs[annotations] {
            if !glyph.is_space() && field.area.contains(glyph.core().center()) {
                if !redraw {
                    return;
                }
                glyph.ink = Ink::Covered;
            }
        }
        for glyph in field.place().spell(&field.value) {
            self.push(glyph);
        }
    }

    #[inline]
    fn push(&mut self, mut glyph: PlacedGlyph) {
        if !glyph.is_valid() {
            return;
        }
        if !self.clip.bounds.overlaps(glyph.core()) || self.clip.bounds.is_zero_area() {
            glyph.ink = Ink::Clipped;
        }
        self.text_bytes += glyph.character.len_utf8();
        self.glyphs.push(glyph);
        if self.glyphs.len() > limits::PDF_PAGE_GLYPHS || self.text_bytes > limits::PDF_TEXT_BYTES {
            stop_if_refused(self.check());
        }
    }

    fn push_named(&mut self, placed: PlacedGlyph, glyph: &Glyph) {
        if let Some(character) = self.characters.printed(placed.character, glyph) {
            self.push(PlacedGlyph {
                character,
                ..placed
            });
        }
    }

    fn replace(&mut self, replacement: &Replacement) {
        let drawn = &mut self.glyphs[replacement.first_glyph..];
        let letters = replacement.text.chars().filter(|c| !c.is_whitespace());
        // Where they match one for one, each glyph keeps its place, and so its column.
        if letters.clone().count() == drawn.iter().filter(|glyph| !glyph.is_space()).count() {
            let inked = drawn.iter_mut().filter(|glyph| !glyph.is_space());
            for (glyph, letter) in inked.zip(letters) {
                glyph.character = letter;
            }
            return;
        }
        let Some(mut whole) = drawn.first().copied() else {
            return;
        };
        for glyph in drawn {
            let reach = (glyph.end() - whole.origin).dot(whole.direction);
            whole.width = whole.width.max(reach);
        }
        self.glyphs.truncate(replacement.first_glyph);
        for glyph in whole.spell(&replacement.text) {
            self.push(glyph);
        }
    }

    fn open_clip(&mut self, bounds: Rect, is_box: bool) {
        self.outer_clips.push(self.clip);
        self.clip.bounds = self.clip.bounds.intersect(bounds);
        self.clip.is_box &= is_box;
        self.clips += 1;
        stop_if_refused(self.check());
    }

    fn is_opaque(&self, mask: Option<&SoftMask>, blend: BlendMode) -> bool {
        mask.is_none() && blend == BlendMode::Normal && self.opaque_groups.last() != Some(&false)
    }

    fn add_shape(&mut self, outline: Rect, is_box: bool, props: &DrawProps, mode: &DrawMode) {
        let pen = match mode {
            DrawMode::Stroke(stroke) => f64::from(stroke.line_width) / 2.0,
            _ => 0.0,
        };
        let area = props
            .transform
            .transform_rect_bbox(outline.abs().inflate(pen, pen));
        let area = area.intersect(self.clip.bounds);
        if !visibility::is_broad(area) {
            return;
        }
        if ink_of(&props.paint) == Ink::Visible {
            self.shapes.add_background(area);
        }
        if !matches!(mode, DrawMode::Fill(_)) {
            return;
        }
        let [a, b, c, d, ..] = props.transform.as_coeffs();
        let is_level = (a * b).abs() + (c * d).abs() < 1e-9;
        if !is_box {
            self.shapes.add_picture(area);
        } else if let Paint::Color(colour) = &props.paint
            && is_level
            && self.clip.is_box
            && self.is_opaque(props.soft_mask.as_ref(), props.blend_mode)
        {
            self.shapes.add_cover(area, colour, self.glyphs.len());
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
            .outer_clips
            .len()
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

/// How a paint shows on a white page.
fn ink_of(paint: &Paint) -> Ink {
    let Paint::Color(colour) = paint else {
        return Ink::Visible;
    };
    // Converting printers' inks takes a colour profile, which is slow to load.
    match colour.components() {
        [0.0, 0.0, 0.0, 0.0] => return Ink::White,
        [_, _, _, _] => return Ink::Visible,
        _ => {}
    }
    match colour.to_rgba().to_rgba8() {
        [.., 0] => Ink::Invisible,
        [red, green, blue, _] if red.min(green).min(blue) >= WHITE => Ink::White,
        _ => Ink::Visible,
    }
}

/// Whether a path is one outline that all but fills its bounds.
fn is_box(path: &BezPath, bounds: Rect) -> bool {
    let mut rest = path.elements().iter().skip(1);
    !rest.any(|part| matches!(part, PathEl::MoveTo(_)))
        && (path.area().abs() - bounds.area()).abs() <= 0.03 * bounds.area()
}

impl<'a> Device<'a> for PageContent {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let Some(first) = run.glyphs().first() else {
            return;
        };
        let ink = match mode {
            DrawMode::Invisible => Ink::Invisible,
            _ => ink_of(&props.paint),
        };
        // The glyphs of a run share their direction and size.
        let [a, b, c, d, ..] = (props.transform * first.transform()).as_coeffs();
        let direction = Vec2::new(a, b) / Vec2::new(a, b).length();
        let size = Vec2::new(c, d).length() * EM;
        for glyph in run.glyphs() {
            let advance = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let [a, b, _, _, x, y] = (props.transform * glyph.transform()).as_coeffs();
            let mut placed = PlacedGlyph {
                origin: (x, y).into(),
                direction,
                width: advance.map_or(EM / 2.0, f64::from) * direction.dot(Vec2::new(a, b)),
                size,
                character: UNKNOWN,
                ink,
            };
            match glyph.as_unicode() {
                Some(BfString::String(text)) if !text.is_empty() => {
                    for part in placed.spell(&text) {
                        self.push_named(part, glyph);
                    }
                    continue;
                }
                Some(BfString::Char(character)) => placed.character = character,
                _ => {}
            }
            self.push_named(placed, glyph);
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.has_image = true;
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let area = props.transform.transform_rect_bbox(pixels);
        self.shapes.add_background(area);
        self.shapes.add_picture(area);
    }

    fn draw_rect(&mut self, rect: &Rect, props: DrawProps<'a>, mode: &DrawMode) {
        self.add_shape(*rect, true, &props, mode);
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let bounds = path.control_box();
        self.add_shape(bounds, is_box(path, bounds), &props, mode);
    }

    /// Each form starts with a clip, which is all that the library tells of it.
    fn push_clip_path(&mut self, clip: &ClipPath) {
        let bounds = clip.path.control_box();
        let is_box = is_box(&clip.path, bounds);
        if !is_box {
            // Text that is filled with a picture is invisible itself, and then becomes a clip.
            self.shapes.add_picture(bounds);
        }
        self.open_clip(bounds, is_box);
    }

    fn push_clip_rect(&mut self, rect: &Rect) {
        self.open_clip(*rect, true);
    }

    fn pop_clip(&mut self) {
        self.clip = self.outer_clips.pop().unwrap_or(self.clip);
    }

    fn push_transparency_group(
        &mut self,
        alpha: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
    ) {
        let is_opaque = alpha >= 1.0 && self.is_opaque(mask.as_ref(), blend);
        self.opaque_groups.push(is_opaque);
    }

    fn pop_transparency_group(&mut self) {
        self.opaque_groups.pop();
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        if self.replacement.is_none()
            && let Some(text) = properties.and_then(characters::actual_text)
        {
            self.replacement = Some(Replacement {
                text,
                first_glyph: self.glyphs.len(),
                depth: self.open_marks,
            });
        }
        self.open_marks += 1;
    }

    fn end_marked_content(&mut self) {
        self.open_marks = self.open_marks.saturating_sub(1);
        let depth = self.open_marks;
        if let Some(replacement) = self.replacement.take_if(|open| open.depth == depth) {
            self.replace(&replacement);
        }
    }
}
