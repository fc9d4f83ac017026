//! Parses XML into a tree. Broken markup loses no text, and no entity is fetched or expanded.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::data::document::ReadError;
use crate::data::document::block::push_clean;
use crate::data::document::limits::{self, Budget};

pub struct Tree {
    /// Only broken XML has more than one.
    pub roots: Vec<Element>,
    /// The text ends inside an element.
    pub is_cut_short: bool,
}

#[derive(Default)]
pub struct Element {
    /// With its namespace's prefix.
    pub full_name: Box<str>,
    /// By local name, without those that only declare namespaces and schemas.
    pub attributes: Vec<(Box<str>, String)>,
    /// The text before the first child.
    pub text: String,
    pub children: Vec<Element>,
    /// The text between this element and the next.
    pub tail: String,
}

impl Element {
    pub fn name(&self) -> &str {
        local(&self.full_name)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        let (_, value) = self.attributes.iter().find(|(key, _)| &**key == name)?;
        Some(value)
    }

    pub fn children_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children
            .iter()
            .filter(move |child| child.name() == name)
    }

    /// Whether it has text of its own, beside any children.
    pub fn has_text(&self) -> bool {
        !self.text.is_empty() || self.children.iter().any(|child| !child.tail.is_empty())
    }

    fn of(tag: &BytesStart) -> Self {
        let mut attributes = Vec::new();
        for attribute in tag.html_attributes().with_checks(false).flatten() {
            let key = attribute.key.0;
            if !key.starts_with("xmlns") && !key.ends_with("chemaLocation") {
                let value = one_line(&htmlize::unescape_attribute(&*attribute.value));
                attributes.push((local(key).into(), value));
            }
        }
        Self {
            full_name: tag.name().0.into(),
            attributes,
            ..Self::default()
        }
    }

    /// Where the text that comes next belongs.
    fn last_text(&mut self) -> &mut String {
        match self.children.last_mut() {
            Some(child) => &mut child.tail,
            None => &mut self.text,
        }
    }

    /// Forgets the white space that only indents its children.
    fn drop_indentation(&mut self) {
        let is_blank = |text: &str| text.trim().is_empty();
        if is_blank(&self.text) && self.children.iter().all(|child| is_blank(&child.tail)) {
            self.text = String::new();
            for child in &mut self.children {
                child.tail = String::new();
            }
        }
    }
}

/// A name without its namespace's prefix.
pub fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    push_clean(&mut line, text.trim());
    line
}

pub fn parse(text: &str, budget: &mut Budget) -> Result<Tree, ReadError> {
    let mut reader = Reader::from_str(text);
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    config.allow_unmatched_ends = true;
    config.check_end_names = false;
    let mut builder = Builder::default();
    loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event() {
            Ok(Event::Start(tag)) if is_name(tag.name().0) => builder.open(&tag, budget)?,
            Ok(Event::Empty(tag)) => {
                builder.open(&tag, budget)?;
                builder.close(tag.name().0);
            }
            // A bare `<` in text, which runs on to the end of the next tag.
            Ok(Event::Start(tag)) => match tag.rsplit_once("</") {
                Some((words, name)) => {
                    builder.write(&format!("<{words}"));
                    builder.close(name);
                }
                None => builder.write(&format!("<{}>", &*tag)),
            },
            Ok(Event::End(tag)) => builder.close(tag.name().0),
            Ok(Event::Text(text)) => builder.write(&text),
            Ok(Event::CData(text)) => builder.write(&text),
            Ok(Event::GeneralRef(name)) => {
                builder.write(&htmlize::unescape(format!("&{};", &*name)))
            }
            Ok(Event::Eof) => return Ok(builder.finish()),
            Ok(_) => {}
            Err(_) => {
                builder.write_unparsed(text.get(start..).unwrap_or(""));
                return Ok(builder.finish());
            }
        }
    }
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

#[derive(Default)]
struct Builder {
    open: Vec<Element>,
    roots: Vec<Element>,
}

impl Builder {
    fn open(&mut self, tag: &BytesStart, budget: &mut Budget) -> Result<(), ReadError> {
        let depth = self.open.len() + 1;
        limits::check(depth, limits::XML_NESTING, "nested XML elements")?;
        // Counted before they are held.
        budget.parts += 1 + tag.html_attributes().with_checks(false).count();
        budget.check()?;
        self.open.push(Element::of(tag));
        Ok(())
    }

    fn close(&mut self, name: &str) {
        let is_named = |element: &Element| element.full_name.eq_ignore_ascii_case(name);
        if let Some(index) = self.open.iter().rposition(is_named) {
            self.close_from(index);
        }
    }

    fn close_from(&mut self, index: usize) {
        while self.open.len() > index
            && let Some(mut element) = self.open.pop()
        {
            element.drop_indentation();
            element.children.shrink_to_fit();
            match self.open.last_mut() {
                Some(parent) => parent.children.push(element),
                None => self.roots.push(element),
            }
        }
    }

    fn write(&mut self, text: &str) {
        if let Some(element) = self.open.last_mut() {
            element.last_text().push_str(text);
        }
    }

    /// Keeps what follows an error in an element of its own, so that it joins no value.
    fn write_unparsed(&mut self, rest: &str) {
        // A tag that the end of the file cuts off holds no value.
        if rest.contains(char::is_whitespace) || rest.contains(['>', '[']) {
            self.roots.push(Element {
                full_name: "unparsed".into(),
                text: rest.to_owned(),
                ..Element::default()
            });
        }
    }

    fn finish(mut self) -> Tree {
        let is_cut_short = !self.open.is_empty();
        let later_roots = std::mem::take(&mut self.roots);
        self.close_from(0);
        self.roots.extend(later_roots);
        Tree {
            roots: self.roots,
            is_cut_short,
        }
    }
}
