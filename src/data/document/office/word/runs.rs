//! The text within a Word paragraph.

use super::styles::{Properties, Styles};
use crate::data::document::office::line::{Effect, Line};
use crate::data::document::office::xml::Element;

/// Stands for a character of a picture font.
const UNKNOWN_SYMBOL: &str = "[?]";

#[derive(Default)]
pub struct Runs {
    pub line: Line,
    /// Some of it is not bold.
    pub has_plain_text: bool,
}

/// Gives the mark for a reference to a footnote or an endnote.
type Cite<'a> = &'a mut dyn FnMut(&Element) -> Option<String>;

struct Walk<'a, 'xml> {
    runs: &'a mut Runs,
    styles: &'a Styles,
    cite: Cite<'a>,
    drawings: Vec<&'xml Element>,
    /// For each field that is open, whether its result has begun. Before that stand its codes,
    /// which may hold other fields' results.
    fields: Vec<bool>,
}

pub fn is_deletion(element: &Element) -> bool {
    matches!(element.name(), "del" | "moveFrom")
}

impl Runs {
    /// Adds a paragraph's text, and returns the drawings that are anchored in it.
    pub fn read<'xml>(
        &mut self,
        paragraph: &'xml Element,
        properties: Properties,
        styles: &Styles,
        cite: Cite,
    ) -> Vec<&'xml Element> {
        let mut walk = Walk {
            runs: self,
            styles,
            cite,
            drawings: Vec::new(),
            fields: Vec::new(),
        };
        walk.children(paragraph, properties);
        walk.drawings
    }
}

impl<'xml> Walk<'_, 'xml> {
    fn children(&mut self, parent: &'xml Element, properties: Properties) {
        for element in parent.content() {
            self.element(element, properties);
        }
    }

    fn element(&mut self, element: &'xml Element, properties: Properties) {
        match element.name() {
            "pPr" | "rPr" | "sdtPr" | "rt" => {}
            _ if is_deletion(element) => {}
            "r" => {
                let own = self.styles.apply(element, "rPr/rStyle").or(properties);
                if own.is_hidden != Some(true) {
                    self.children(element, own);
                }
            }
            "t" => self.push(&element.text, properties),
            "tab" | "ptab" | "br" | "cr" => self.push(" ", Properties::default()),
            "noBreakHyphen" => self.push("-", properties),
            "sym" => self.push(&symbol(element), properties),
            "fldChar" => self.field(element),
            "footnoteReference" | "endnoteReference" => {
                let mark = (self.cite)(element).unwrap_or_default();
                self.runs.line.push(&mark, Effect::None);
            }
            "drawing" | "pict" | "object" => self.drawings.push(element),
            // The parts of an equation, whose digits would otherwise run together.
            "num" | "d" => self.enclose("(", element, properties),
            "den" => self.enclose("/(", element, properties),
            "sup" => self.enclose("^(", element, properties),
            "sub" => self.enclose("_(", element, properties),
            "rad" => self.enclose("√(", element, properties),
            _ => self.children(element, properties),
        }
    }

    fn enclose(&mut self, opening: &str, element: &'xml Element, properties: Properties) {
        self.push(opening, properties);
        self.children(element, properties);
        self.push(")", properties);
    }

    fn field(&mut self, mark: &Element) {
        if mark.is("fldCharType", "begin") {
            self.fields.push(false);
        } else if self.fields.pop().is_some() && mark.is("fldCharType", "separate") {
            // A result within another field's codes is not shown either.
            self.fields.push(self.fields.last() != Some(&false));
        }
    }

    fn push(&mut self, text: &str, properties: Properties) {
        if self.fields.last() == Some(&false) {
            return;
        }
        let effect = if properties.is_struck == Some(true) {
            Effect::Struck
        } else if properties.is_raised == Some(true) {
            Effect::Raised
        } else {
            Effect::None
        };
        self.runs.has_plain_text |= properties.is_bold != Some(true) && !text.trim().is_empty();
        self.runs.line.push(text, effect);
    }
}

/// A character of the Symbol font, which holds the signs that go with figures.
fn symbol(element: &Element) -> String {
    let code = element.attribute("char").unwrap_or_default();
    let code = u32::from_str_radix(&code, 16).map(|code| code as u8);
    let character = match code {
        Ok(code) if element.is("font", "Symbol") => match code {
            b'-' => '−',
            0xA3 => '≤',
            0xB1 => '±',
            0xB3 => '≥',
            0xB4 => '×',
            0xB7 => '•',
            0xBB => '≈',
            0xBE => '—',
            b' ' | b'%' | b'('..=b'>' => char::from(code),
            _ => return UNKNOWN_SYMBOL.to_owned(),
        },
        _ => return UNKNOWN_SYMBOL.to_owned(),
    };
    character.to_string()
}
