//! The values of form fields, where the file leaves drawing them to the viewer.

use hayro_interpret::RectExt;
use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, Object, Rect as PdfRect};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, Point, Rect, Vec2};

use super::characters::decode;
use crate::data::document::glyphs::{Ink, PlacedGlyph};

/// An annotation's flags for being hidden, and for not being shown on screen.
const NOT_SHOWN: u32 = 1 << 1 | 1 << 5;
/// A field's flags for a password, and for a push button.
const HAS_NO_PRINTED_VALUE: u32 = 1 << 13 | 1 << 16;
/// Parents may refer to one another in a circle.
const MOST_PARENTS: usize = 16;
/// In points.
const TYPE_SIZE: f64 = 10.0;

pub struct Field {
    pub area: Rect,
    pub value: String,
    /// How much of the spare width stands to the left of the value.
    indent: f64,
}

impl Field {
    /// One glyph as wide as the whole value, standing where a viewer would write it.
    pub fn place(&self) -> PlacedGlyph {
        let size = TYPE_SIZE.min(self.area.height());
        let natural_width = self.value.chars().count() as f64 * size / 2.0;
        let width = natural_width.min(self.area.width());
        let left = self.area.x0 + (self.area.width() - width) * self.indent;
        let middle = self.area.center().y.min(self.area.y0 + 1.5 * size);
        PlacedGlyph {
            origin: Point::new(left, middle + 0.3 * size),
            direction: Vec2::new(1.0, 0.0),
            width,
            size,
            character: ' ',
            ink: Ink::Visible,
        }
    }
}

/// Whether the file says that its own drawings of fields may be out of date.
pub fn need_redrawing(page: &Page) -> bool {
    let catalog = page.xref().get::<Dict>(page.xref().root_id());
    let form = catalog.and_then(|catalog| catalog.get::<Dict>("AcroForm"));
    form.and_then(|form| form.get("NeedAppearances")) == Some(true)
}

/// The field that an annotation shows, if it has a value.
pub fn filled(widget: &Dict, transform: Affine) -> Option<Field> {
    if &*widget.get::<Name>("Subtype")? != b"Widget"
        || widget.get::<u32>("F").unwrap_or(0) & NOT_SHOWN != 0
    {
        return None;
    }
    let number = |key| holder(widget, key).and_then(|field| field.get::<u32>(key));
    if number("Ff").unwrap_or(0) & HAS_NO_PRINTED_VALUE != 0 {
        return None;
    }
    let value = || holder(widget, "V")?.get::<Object>("V");
    let text = match &*holder(widget, "FT")?.get::<Name>("FT")? {
        b"Tx" | b"Ch" => shown_text(widget, &value()?)?,
        b"Btn" if !widget.contains_key("AP") => {
            let state = widget.get::<Name>("AS").or_else(|| value()?.into_name())?;
            String::from(if &*state == b"Off" { '☐' } else { '☒' })
        }
        _ => return None,
    };
    Some(Field {
        area: transform.transform_rect_bbox(widget.get::<PdfRect>("Rect")?.to_kurbo()),
        value: text,
        indent: f64::from(number("Q").unwrap_or(0).min(2)) / 2.0,
    })
}

/// The widget or its nearest parent that has `key`.
fn holder<'a>(widget: &Dict<'a>, key: &str) -> Option<Dict<'a>> {
    std::iter::successors(Some(widget.clone()), |field| field.get::<Dict>("Parent"))
        .take(MOST_PARENTS)
        .find(|field| field.contains_key(key))
}

/// A list may store a code for each choice, and show other words for it.
fn shown_text(widget: &Dict, value: &Object) -> Option<String> {
    let stored = text_of(value)?;
    let choices = holder(widget, "Opt").and_then(|field| field.get::<Array>("Opt"));
    for choice in choices.iter().flat_map(|list| list.iter::<Object>()) {
        let Object::Array(pair) = choice else {
            continue;
        };
        let mut texts = pair.iter::<Object>().filter_map(|part| text_of(&part));
        if texts.next().as_ref() == Some(&stored) {
            return texts.next();
        }
    }
    Some(stored)
}

fn text_of(value: &Object) -> Option<String> {
    match value {
        Object::String(text) => Some(decode(text.as_bytes())),
        Object::Number(number) => Some(number.as_f64().to_string()),
        _ => None,
    }
}
