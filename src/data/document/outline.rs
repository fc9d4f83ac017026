//! A document's text with its structure, which is read back from the Markdown alone.

use std::ops::Range;
use std::sync::OnceLock;

use super::contents::{Heading, most_important};
use super::headings::MINOR;
use super::markdown::{is_paged, parse_heading, parse_page};
use super::passages::{self, Excerpt, Passage};
use super::search::Index;
use crate::base::text::{clip, counted};

/// Bytes between the places where the count of characters is noted.
const STRIDE: usize = 4096;
/// The most headings in an outline.
const OUTLINE_LINES: usize = 100;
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

    /// The main headings, one to a line, each after its character offset. Subsections are indented.
    pub fn outline(&self) -> String {
        let mut headings: Vec<Heading> = self.headings().collect();
        // These words also head many filings' pages, as a link.
        headings.retain(|heading| !heading.title.eq_ignore_ascii_case("table of contents"));
        let shown = most_important(&headings, self.text.len(), OUTLINE_LINES);
        let mut lines = Vec::new();
        let mut is_in_section = false;
        for heading in &shown {
            let is_minor = heading.level >= MINOR;
            let indent = if is_minor && is_in_section { "  " } else { "" };
            is_in_section |= !is_minor;
            let offset = self.character_at(heading.byte);
            lines.push(format!(
                "{indent}{offset}: {}",
                clip(heading.title, TITLE_LENGTH)
            ));
        }
        if shown.len() < headings.len() {
            let left_out = counted(headings.len() - shown.len(), "lesser heading");
            lines.push(format!("({left_out} left out)"));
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
