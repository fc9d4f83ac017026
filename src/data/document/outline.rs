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
/// An outline of major headings alone may be longer.
const MAJOR_OUTLINE_LINES: usize = 90;
/// The most characters of a heading that an outline shows.
const TITLE_LENGTH: usize = 70;

/// Offsets in its interface count characters, as models and users do.
pub struct Document {
    text: String,
    /// One every [`STRIDE`] bytes, so that converting an offset counts only a little of the text.
    checkpoints: Vec<Offset>,
    length: usize,
    index: OnceLock<Index>,
}

/// One place in the text, counted both ways.
#[derive(Clone, Copy, Default)]
struct Offset {
    byte: usize,
    character: usize,
}

struct Heading<'a> {
    byte: usize,
    level: usize,
    title: &'a str,
}

impl Document {
    pub fn new(text: String) -> Self {
        let mut at = Offset::default();
        let mut checkpoints = vec![at];
        while at.byte < text.len() {
            let end = text.ceil_char_boundary(at.byte + STRIDE);
            at.character += text[at.byte..end].chars().count();
            at.byte = end;
            checkpoints.push(at);
        }
        Self {
            text,
            checkpoints,
            length: at.character,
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
        let from = self.last_checkpoint(|offset| offset.character <= character);
        self.text[from.byte..]
            .char_indices()
            .nth(character - from.character)
            .map_or(self.text.len(), |(byte, _)| from.byte + byte)
    }

    fn character_at(&self, byte: usize) -> usize {
        let from = self.last_checkpoint(|offset| offset.byte <= byte);
        from.character + self.text[from.byte..byte].chars().count()
    }

    fn last_checkpoint(&self, is_reached: impl Fn(&Offset) -> bool) -> Offset {
        self.checkpoints[self.checkpoints.partition_point(is_reached) - 1]
    }

    pub fn first_heading(&self) -> Option<&str> {
        self.headings().next().map(|heading| heading.title)
    }

    fn headings(&self) -> impl Iterator<Item = Heading<'_>> {
        let starts = memchr::memmem::find_iter(self.text.as_bytes(), b"\n#").map(|found| found + 1);
        std::iter::once(0).chain(starts).filter_map(|byte| {
            let (level, title) = parse_heading(self.text[byte..].lines().next()?)?;
            Some(Heading { byte, level, title })
        })
    }

    /// The main headings, one to a line, each after its character offset.
    pub fn outline(&self) -> String {
        let mut headings: Vec<Heading> = self.headings().collect();
        // Statements and notes are always worth their lines; minor headings only where there is
        // little else.
        let is_major = |heading: &Heading| heading.level < MINOR;
        let major = headings.iter().filter(|heading| is_major(heading)).count();
        let shows_minor = major < 5 || (major < 15 && headings.len() <= OUTLINE_LINES);
        let limit = if shows_minor {
            OUTLINE_LINES
        } else {
            headings.retain(is_major);
            MAJOR_OUTLINE_LINES
        };
        let mut lines = Vec::new();
        for heading in headings.iter().take(limit) {
            let offset = self.character_at(heading.byte);
            lines.push(format!("{offset}: {}", clip(heading.title, TITLE_LENGTH)));
        }
        if headings.len() > limit {
            let left_out = thousands(headings.len() - limit);
            lines.push(format!("… and {left_out} more headings"));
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
        let index = self
            .index
            .get_or_init(|| Index::build(&self.text, passages::split(&self.text)));
        let found = index.search(&self.text, query);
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
