//! The zip archive of an Office file: its parts, and the relationships that lead between them.

use std::io::{Cursor, Read};

use foldhash::HashMap;
use percent_encoding::percent_decode_str;
use zip::ZipArchive;

use super::damaged;
use super::xml::{self, Count, Element, Take};
use crate::base::text::decode::decode;
use crate::data::document::{ReadError, limits};

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Each part's place in the archive, by its name in lower case.
    indices: HashMap<String, usize>,
    /// Bytes so far. A part counts each time that it is read, and pictures are never read.
    unpacked: usize,
    parts_read: usize,
    elements: Count,
}

pub struct Part {
    pub root: Element,
    pub links: Links,
}

/// A part's relationships to other parts.
#[derive(Default)]
pub struct Links {
    /// Parts' names, by the relationship's id.
    targets: HashMap<String, String>,
    /// Each relationship's kind, such as `styles`, with its part's name.
    kinds: Vec<(String, String)>,
}

impl Links {
    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &str> {
        let links = self.kinds.iter().filter(move |(own, _)| own == kind);
        links.map(|(_, name)| name.as_str())
    }

    /// The name of the part that an attribute of `element` refers to.
    pub fn target(&self, element: &Element, attribute: &str) -> Result<&str, ReadError> {
        element
            .reference(attribute)
            .and_then(|id| self.targets.get(&*id))
            .map(String::as_str)
            .ok_or_else(|| damaged(format!("a {} leads nowhere", element.name())))
    }
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, ReadError> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let names = archive
            .file_names_raw()
            .map(|name| resolve("", &String::from_utf8_lossy(name)));
        Ok(Self {
            indices: names.zip(0..).collect(),
            archive,
            unpacked: 0,
            parts_read: 0,
            elements: Count::default(),
        })
    }

    pub fn main_part(&mut self) -> Result<Part, ReadError> {
        let links = self.links("")?;
        let advice = match links.of_kind("officeDocument").next() {
            Some(name) if name.ends_with(".bin") => "this is a binary workbook. Save it as .xlsx",
            Some(name) => return self.part(name),
            None if self.indices.contains_key("content.xml") => {
                "this is an OpenDocument file. Save it as .docx, .xlsx or .pptx"
            }
            None => "this binary file is a zip archive. Unpack it, and read the files in it",
        };
        Err(ReadError(advice.into()))
    }

    pub fn part(&mut self, name: &str) -> Result<Part, ReadError> {
        self.stream(name, &mut |_| Ok(false))
    }

    /// The first part of this kind that `from` leads to.
    pub fn related(&mut self, from: &Part, kind: &'static str) -> Result<Option<Part>, ReadError> {
        let name = from.links.of_kind(kind).next();
        name.map(|name| self.part(name)).transpose()
    }

    /// A part without the elements that `take` takes.
    pub fn stream(&mut self, name: &str, take: Take) -> Result<Part, ReadError> {
        Ok(Part {
            root: self.parse(name, take)?,
            links: self.links(name)?,
        })
    }

    fn parse(&mut self, name: &str, take: Take) -> Result<Element, ReadError> {
        self.parts_read += 1;
        limits::check(
            self.parts_read,
            limits::OFFICE_PARTS,
            "parts in its archive",
        )?;
        let index = self.indices.get(name);
        let index = index.ok_or_else(|| damaged(format!("{name} is missing")))?;
        let file = self.archive.by_index(*index).map_err(damaged)?;
        let size = usize::try_from(file.size()).unwrap_or(usize::MAX);
        self.unpacked = self.unpacked.saturating_add(size);
        limits::check_size(self.unpacked)?;
        let mut bytes = Vec::with_capacity(size);
        let mut file = file.take(size as u64 + 1);
        if file.read_to_end(&mut bytes).map_err(damaged)? > size {
            return Err(damaged(format!("{name} is larger than it claims")));
        }
        xml::parse(&decode(&bytes, None), &mut self.elements, take)
    }

    fn links(&mut self, part: &str) -> Result<Links, ReadError> {
        let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
        let name = resolve(folder, &format!("_rels/{file}.rels"));
        let mut links = Links::default();
        if !self.indices.contains_key(&name) {
            return Ok(links);
        }
        for link in self.parse(&name, &mut |_| Ok(false))?.children {
            let [id, kind, target] =
                ["Id", "Type", "Target"].map(|name| link.attribute(name).unwrap_or_default());
            if !link.is("TargetMode", "External") {
                let target = resolve(folder, &target);
                self.unpacked += target.len();
                limits::check_size(self.unpacked)?;
                let kind = kind.rsplit('/').next().unwrap_or_default();
                links.kinds.push((kind.to_owned(), target.clone()));
                links.targets.insert(id.into_owned(), target);
            }
        }
        Ok(links)
    }
}

/// The name of the part at `path` from `folder`, in the one spelling by which parts are found.
fn resolve(folder: &str, path: &str) -> String {
    let path = percent_decode_str(path).decode_utf8_lossy().to_lowercase();
    let folder = if path.starts_with('/') { "" } else { folder };
    let mut steps = Vec::new();
    for step in folder.split('/').chain(path.split(['/', '\\'])) {
        match step {
            "" | "." => {}
            ".." => steps.truncate(steps.len().saturating_sub(1)),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}
