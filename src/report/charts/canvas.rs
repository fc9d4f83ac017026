//! One SVG picture in the shape of a slide. All text is escaped here, once.
//!
//! It uses only shapes and attributes, with no style sheet, so that slide programs draw it as
//! browsers do.

use quick_xml::escape::escape;
use unicode_width::UnicodeWidthStr;

use crate::base::text::{clip, printable, squeeze};

pub const WIDTH: f64 = 1280.0;
pub const HEIGHT: f64 = 720.0;
pub const MARGIN: f64 = 48.0;
/// Where a chart starts, under its title.
pub const TOP: f64 = 130.0;
pub const INK: &str = "#18212e";
pub const SOFT: &str = "#5b6778";
pub const RULE: &str = "#e1e5eb";
pub const WHITE: &str = "#ffffff";
/// Each is dark enough to carry white text.
const COLOURS: [&str; 10] = [
    "#2f6bc4", "#c9661a", "#22854f", "#b8323a", "#7a52b3", "#13828f", "#b8468c", "#7d7a16",
    "#855a3c", "#566373",
];

pub fn colour(index: usize) -> &'static str {
    COLOURS[index % COLOURS.len()]
}

/// A little over the width that `text` takes, since the reader's font is not known.
pub fn text_width(text: &str, size: f64) -> f64 {
    text.width() as f64 * size * 0.58
}

/// The x and the y of a place on the canvas, from its top left.
pub type At = (f64, f64);

#[derive(Clone, Copy)]
pub struct Font {
    size: f64,
    fill: &'static str,
    anchor: &'static str,
}

impl Font {
    pub const fn new(size: f64, fill: &'static str) -> Self {
        Self {
            size,
            fill,
            anchor: "start",
        }
    }

    pub const fn centred(self) -> Self {
        Self {
            anchor: "middle",
            ..self
        }
    }

    pub const fn to_the_left(self) -> Self {
        Self {
            anchor: "end",
            ..self
        }
    }
}

pub struct Canvas {
    title: String,
    shapes: String,
    /// The width and the height, which grow to hold what is drawn.
    extent: At,
}

impl Canvas {
    pub fn new(title: &str, subtitle: &str) -> Self {
        let mut canvas = Self {
            title: title.to_owned(),
            shapes: String::new(),
            extent: (WIDTH, HEIGHT),
        };
        canvas.text((MARGIN, 52.0), Font::new(30.0, INK), &clip(title, 66));
        canvas.text((MARGIN, 90.0), Font::new(17.0, SOFT), &clip(subtitle, 135));
        canvas
    }

    /// `y` is the middle of the line.
    pub fn text(&mut self, (x, y): At, font: Font, text: &str) {
        let Font { size, fill, anchor } = font;
        self.extent = (
            self.extent.0.max(x + MARGIN),
            self.extent.1.max(y + MARGIN / 2.0),
        );
        self.shapes += &format!(
            "<text x='{x:.1}' y='{:.1}' font-size='{size:.0}' fill='{fill}' text-anchor='{anchor}'>{}</text>\n",
            y + size * 0.35,
            xml(text)
        );
    }

    pub fn rectangle(&mut self, (x, y): At, (width, height): (f64, f64), fill: &str) {
        self.extent.0 = self.extent.0.max(x + width + MARGIN);
        self.shapes += &format!(
            "<rect x='{x:.1}' y='{y:.1}' width='{width:.1}' height='{height:.1}' fill='{fill}'/>\n"
        );
    }

    pub fn line(&mut self, points: &[At], stroke: &str, width: f64) {
        let points: Vec<String> = points
            .iter()
            .map(|(x, y)| format!("{x:.1},{y:.1}"))
            .collect();
        self.shapes += &format!(
            "<polyline points='{}' fill='none' stroke='{stroke}' stroke-width='{width}'/>\n",
            points.join(" ")
        );
    }

    /// A model's mark: its colour, with its number for those who cannot tell the colours apart.
    pub fn mark(&mut self, (x, y): At, index: usize) {
        self.shapes += &format!(
            "<circle cx='{x:.1}' cy='{y:.1}' r='12' fill='{}' stroke='{WHITE}'/>\n",
            colour(index)
        );
        self.text(
            (x, y),
            Font::new(13.0, WHITE).centred(),
            &(index + 1).to_string(),
        );
    }

    pub fn finish(self) -> String {
        let (width, height) = self.extent;
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width:.0}' height='{height:.0}' \
             viewBox='0 0 {width:.0} {height:.0}' font-family='Arial, Helvetica, sans-serif' role='img'>\n\
             <title>{}</title>\n<rect width='{width:.0}' height='{height:.0}' fill='{WHITE}'/>\n{}</svg>\n",
            xml(&self.title),
            self.shapes
        )
    }
}

fn xml(text: &str) -> String {
    // XML has no way to write these two characters.
    let text = printable(&squeeze(text)).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    escape(text.as_str()).into_owned()
}
