//! A part's XML as a tree. Names are matched without their prefixes, which writers choose freely.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::damaged;
use crate::data::document::{ReadError, limits};

pub struct Element {
    tag: BytesStart<'static>,
    pub text: String,
    pub children: Vec<Element>,
}

/// The elements of a whole file.
#[derive(Default)]
pub struct Count {
    read: usize,
    /// Those that were not dropped as soon as they had been read.
    held: usize,
}

/// Is offered each element as it closes, and says whether it took it. What it takes is left out of
/// the tree, so a sheet is never held whole.
pub type Take<'a> = &'a mut dyn FnMut(&Element) -> Result<bool, ReadError>;

pub fn parse(text: &str, count: &mut Count, take: Take) -> Result<Element, ReadError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    // Each with the count of held elements before it.
    let mut open: Vec<(Element, usize)> = Vec::new();
    loop {
        let text = match reader.read_event().map_err(damaged)? {
            Event::Start(tag) => {
                open.push((Element::new(tag), count.held));
                count.add(open.len())?;
                continue;
            }
            Event::End(_) => {
                let (mut element, held) = open.pop().ok_or_else(|| damaged("a stray end tag"))?;
                let Some((parent, _)) = open.last_mut() else {
                    return Ok(element);
                };
                if take(&element)? {
                    count.held = held;
                } else {
                    element.children.shrink_to_fit();
                    parent.children.push(element);
                }
                continue;
            }
            Event::Text(text) => text.xml10_content(),
            Event::CData(text) => text.xml10_content(),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", name.xml10_content());
                unescape(&entity).map_err(damaged)?.into_owned().into()
            }
            Event::Eof => return Err(damaged("a part is cut short")),
            _ => continue,
        };
        if let Some((element, _)) = open.last_mut() {
            element.text.push_str(&text);
        }
    }
}

impl Count {
    fn add(&mut self, depth: usize) -> Result<(), ReadError> {
        self.read += 1;
        self.held += 1;
        limits::check(depth, limits::OFFICE_NESTING, "levels of XML")?;
        limits::check(self.read, limits::OFFICE_ELEMENTS, "XML elements")?;
        limits::check(self.held, limits::PARTS, "XML elements held at once")
    }
}

impl Element {
    fn new(tag: BytesStart) -> Self {
        Self {
            tag: tag.into_owned(),
            text: String::new(),
            children: Vec::new(),
        }
    }

    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        self.find_attribute(name, false)
    }

    /// The id of a relationship, such as `r:id`, which may stand beside a plain `id`.
    pub fn reference(&self, name: &str) -> Option<Cow<'_, str>> {
        self.find_attribute(name, true)
    }

    fn find_attribute(&self, name: &str, needs_prefix: bool) -> Option<Cow<'_, str>> {
        let mut attributes = self.tag.attributes();
        let found = attributes
            .with_checks(false)
            .map_while(Result::ok)
            .find(|attribute| {
                let (local, prefix) = attribute.key.decompose();
                local.into_inner() == name && (prefix.is_some() || !needs_prefix)
            })?;
        found
            .normalized_value(quick_xml::XmlVersion::Implicit1_0)
            .ok()
    }

    pub fn number<T: FromStr>(&self, attribute: &str) -> Option<T> {
        self.attribute(attribute)?.trim().parse().ok()
    }

    pub fn flag(&self, attribute: &str) -> Option<bool> {
        let value = self.attribute(attribute)?;
        Some(!matches!(&*value, "0" | "false" | "off"))
    }

    pub fn is(&self, attribute: &str, value: &str) -> bool {
        self.attribute(attribute).is_some_and(|own| own == value)
    }

    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &Self> {
        self.children
            .iter()
            .filter(move |child| child.name() == name)
    }

    /// The first element down a path of names, such as `pPr/numPr`.
    pub fn at(&self, path: &'static str) -> Option<&Self> {
        path.split('/')
            .try_fold(self, |element, name| element.all(name).next())
    }

    /// The children of the element at `path`, if there is one.
    pub fn under(&self, path: &'static str) -> &[Self] {
        self.at(path).map_or(&[], |element| &element.children)
    }

    /// The `val` attribute of the element at `path`.
    pub fn value<T: FromStr>(&self, path: &'static str) -> Option<T> {
        self.at(path)?.number("val")
    }

    /// The children to read. Of alternative content, which holds one thing several times over,
    /// that is the first choice.
    pub fn content(&self) -> &[Self] {
        match self.name() {
            "AlternateContent" => &self.children[..self.children.len().min(1)],
            _ => &self.children,
        }
    }

    /// The outermost elements of this name, at any depth.
    pub fn descendants(&self, name: &str) -> Vec<&Self> {
        let mut found = Vec::new();
        let mut waiting: Vec<&Self> = self.content().iter().rev().collect();
        while let Some(element) = waiting.pop() {
            if element.name() == name {
                found.push(element);
            } else {
                waiting.extend(element.content().iter().rev());
            }
        }
        found
    }
}
