//! A document's text with its structure, which is read back from the Markdown alone.

use std::ops::Range;
use std::sync::OnceLock;

use super::headings::MINOR;
use super::markdown::{is_paged, parse_heading, parse_page};
use super::passages::{self, Excerpt, Passage};
use super::search::Index;
use crate::base::text::{clip, thousands};

/// Bytes between the places where the count of characters is noted.
const STRIDE: usize = 4096;
const OUTLINE_LINES: usize = 60;

/// Offsets in its interface count characters, as models and users do.
pub struct Document {
    text: String,
    /// Byte and character offsets of the same places.
    marks: Vec<(usize, usize)>,
    length: usize,
    index: OnceLock<Result<Index, String>>,
}

impl Document {
    pub fn new(text: String) -> Self {
        let (mut marks, mut at, mut length) = (vec![(0, 0)], 0, 0);
        while at < text.len() {
            let end = text.ceil_char_boundary(at + STRIDE);
            length += text[at..end].chars().count();
            at = end;
            marks.push((at, length));
        }
        Self {
            text,
            marks,
            length,
            index: OnceLock::new(),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The length in characters.
    pub fn length(&self) -> usize {
        self.length
    }

    /// The characters in `range`, as far as there are any.
    pub fn slice(&self, range: Range<usize>) -> &str {
        &self.text[self.byte_at(range.start.min(range.end))..self.byte_at(range.end)]
    }

    fn byte_at(&self, character: usize) -> usize {
        let (byte, counted) =
            self.marks[self.marks.partition_point(|mark| mark.1 <= character) - 1];
        self.text[byte..]
            .char_indices()
            .nth(character - counted)
            .map_or(self.text.len(), |(offset, _)| byte + offset)
    }

    fn character_at(&self, byte: usize) -> usize {
        let (start, counted) = self.marks[self.marks.partition_point(|mark| mark.0 <= byte) - 1];
        counted + self.text[start..byte].chars().count()
    }

    pub fn first_heading(&self) -> Option<&str> {
        self.headings().next().map(|(_, _, title)| title)
    }

    /// Each heading's byte offset, level and text.
    fn headings(&self) -> impl Iterator<Item = (usize, usize, &str)> {
        let starts = memchr::memmem::find_iter(self.text.as_bytes(), b"\n#").map(|found| found + 1);
        std::iter::once(0).chain(starts).filter_map(|start| {
            let (level, title) = parse_heading(self.text[start..].lines().next()?)?;
            Some((start, level, title))
        })
    }

    /// The main headings, one to a line, each after its character offset.
    pub fn outline(&self) -> String {
        let headings: Vec<_> = self.headings().collect();
        let down_to = |depth: usize| headings.iter().filter(move |(_, level, _)| *level <= depth);
        // Statements and notes are always worth their lines; minor headings only where there is little else.
        let major = down_to(MINOR - 1).count();
        let depth = if major < 5 || (major < 15 && headings.len() <= OUTLINE_LINES) {
            6
        } else {
            MINOR - 1
        };
        let limit = if depth < MINOR {
            OUTLINE_LINES * 3 / 2
        } else {
            OUTLINE_LINES
        };
        let line = |(byte, _, title): &(usize, usize, &str)| {
            format!("{}: {}", self.character_at(*byte), clip(title, 70))
        };
        let mut lines: Vec<String> = down_to(depth).take(limit).map(line).collect();
        if let left @ 1.. = down_to(depth).count() - lines.len() {
            lines.push(format!("… and {} more headings", thousands(left)));
        }
        lines.join("\n")
    }

    /// The number of pages, for a PDF.
    pub fn pages(&self) -> Option<usize> {
        if !is_paged(&self.text) {
            return None;
        }
        self.text.lines().rev().find_map(parse_page)
    }

    /// The passages that best answer `query`, best first, from those that overlap `within`.
    /// The first call builds the index.
    pub fn find(
        &self,
        query: &str,
        most: usize,
        within: &[Range<usize>],
    ) -> Result<Vec<Passage>, String> {
        let index = self.index.get_or_init(|| {
            Index::build(&self.text, passages::split(&self.text)).map_err(|error| error.to_string())
        });
        let index = index
            .as_ref()
            .map_err(|error| format!("the document cannot be indexed: {error}"))?;
        let found = index
            .search(query)
            .map_err(|error| format!("the search failed: {error}"))?;
        let overlaps = |passage: &Passage| {
            within
                .iter()
                .any(|range| range.start < passage.end && passage.start < range.end)
        };
        let passages = found.into_iter().map(|excerpt| self.passage(excerpt));
        Ok(passages
            .filter(|passage| within.is_empty() || overlaps(passage))
            .take(most)
            .collect())
    }

    pub(super) fn passage(&self, excerpt: &Excerpt) -> Passage {
        Passage {
            text: excerpt.text(&self.text),
            start: self.character_at(excerpt.bytes.start),
            end: self.character_at(excerpt.bytes.end),
            section: Some(excerpt.headings.join(" > ")).filter(|section| !section.is_empty()),
            page: excerpt.page,
        }
    }
}
