//! Splits a document into passages that respect its sections, pages and tables.

use std::ops::Range;

use serde::Serialize;

use super::headings::{MINOR, STATEMENT, find_word, holds_no_statements, is_statement};
use super::markdown::{is_paged, parse_heading, parse_page};
use crate::base::figures::mentions_scale;
use crate::base::text::clip;

/// The most characters in a passage, with any repeated header.
const MOST: usize = 4_000;
/// A passage that is this long ends at the next minor heading.
const ENOUGH: usize = 1_500;
/// The most that is repeated at the top of each later part of a table.
const MOST_REPEATED: usize = 1_500;
/// The most blocks above a table that may be its title and units, and the most bytes in each.
const LEAD_BLOCKS: usize = 3;
const LEAD_LENGTH: usize = 400;
/// The most characters of a heading that name a section.
const TITLE_LENGTH: usize = 120;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Passage {
    /// The characters from `start` to `end`, after the header and units of a table that began
    /// before `start`.
    pub text: String,
    pub start: usize,
    pub end: usize,
    pub section: Option<String>,
    pub page: Option<usize>,
}

impl Passage {
    /// Where it stands, in words.
    pub fn place(&self) -> String {
        let mut parts = vec![format!("characters {} to {}", self.start, self.end)];
        if let Some(page) = self.page {
            parts.push(format!("page {page}"));
        }
        if let Some(section) = &self.section {
            parts.push(section.clone());
        }
        parts.join(", ")
    }
}

/// A passage, as places in the text.
#[derive(Debug, Clone, Default)]
pub struct Excerpt {
    pub bytes: Range<usize>,
    /// The header and units of a table that began before it.
    pub repeated: String,
    /// The headings of the sections that hold all of it, outermost first.
    pub headings: Vec<String>,
    pub has_table: bool,
    pub page: Option<usize>,
}

impl Excerpt {
    /// Its text in `document`, after what it repeats.
    pub fn text(&self, document: &str) -> String {
        format!("{}{}", self.repeated, &document[self.bytes.clone()])
    }
}

pub fn split(text: &str) -> Vec<Excerpt> {
    let mut splitter = Splitter {
        text,
        paged: is_paged(text),
        ..Splitter::default()
    };
    let mut start = 0;
    for end in memchr::memmem::find_iter(text.as_bytes(), b"\n\n").chain([text.len()]) {
        if !text[start..end].trim().is_empty() {
            splitter.block(start..end);
        }
        start = end + 2;
    }
    splitter.close();
    splitter.excerpts
}

#[derive(Default)]
struct Splitter<'a> {
    text: &'a str,
    paged: bool,
    excerpts: Vec<Excerpt>,
    open: Option<Excerpt>,
    /// The open excerpt holds more than headings.
    has_content: bool,
    /// The open excerpt starts with a heading, and so names its own sections.
    has_heading: bool,
    /// The sections that the splitter is in, outermost first.
    sections: Vec<Section>,
    page: Option<usize>,
    /// The short blocks just read, which may be the next table's title and units.
    lead: Vec<Range<usize>>,
}

struct Section {
    level: usize,
    title: String,
    has_table: bool,
}

impl Splitter<'_> {
    fn block(&mut self, bytes: Range<usize>) {
        let block = &self.text[bytes.clone()];
        if self.paged
            && let Some(number) = parse_page(block)
        {
            self.close();
            self.page = Some(number);
            if !self.statement_goes_on(bytes) {
                self.end_statement();
            }
            self.lead.clear();
        } else if block.starts_with('|') {
            self.table(bytes);
            for section in &mut self.sections {
                section.has_table = true;
            }
            self.lead.clear();
        } else {
            if let Some((level, title)) = parse_heading(block)
                && !block.contains('\n')
            {
                self.start_section(level, title);
            }
            self.prose(bytes.clone());
            self.note_lead(bytes);
        }
    }

    fn start_section(&mut self, level: usize, title: &str) {
        if level == MINOR && find_word(title, "liabilities").is_none() {
            self.end_statement();
        }
        // Short minor sections share a passage, but the end of a section never leads into another.
        if self.has_content && (level < MINOR || !self.has_heading || self.length() >= ENOUGH) {
            self.close();
        }
        // A Part or an Item may be empty, as "Item 6. [Reserved]" is.
        if level < STATEMENT && self.sections.iter().any(|section| section.level == level) {
            self.close();
        }
        self.has_heading |= self.open.is_none();
        self.lead.clear();
        self.sections.retain(|section| section.level < level);
        if level == STATEMENT
            && self
                .sections
                .last()
                .is_some_and(|last| holds_no_statements(&last.title))
        {
            self.sections.clear();
        }
        let title = clip(title, TITLE_LENGTH).into_owned();
        self.sections.push(Section {
            level,
            title,
            has_table: false,
        });
    }

    /// The index among the sections of a statement whose table has begun.
    fn open_statement(&self) -> Option<usize> {
        self.sections.iter().position(|section| {
            section.level == STATEMENT && section.has_table && is_statement(&section.title)
        })
    }

    /// Whether the page that starts with the line at `bytes` has more of an open statement.
    fn statement_goes_on(&self, bytes: Range<usize>) -> bool {
        let Some(statement) = self.open_statement() else {
            return false;
        };
        let top = &self.text[bytes.end..self.text.floor_char_boundary(bytes.end + LEAD_LENGTH)];
        let is_in_table = self.text[..bytes.start].ends_with("|\n\n") && top.starts_with("\n\n|");
        is_in_table
            || find_word(top, &self.sections[statement].title.to_ascii_lowercase()).is_some()
    }

    /// A statement has no subsections, so what follows its table is not part of it.
    fn end_statement(&mut self) {
        if let Some(statement) = self.open_statement() {
            self.close();
            self.sections.truncate(statement);
        }
    }

    fn note_lead(&mut self, bytes: Range<usize>) {
        if bytes.len() > LEAD_LENGTH {
            self.lead.clear();
            return;
        }
        if self.lead.len() == LEAD_BLOCKS {
            self.lead.remove(0);
        }
        self.lead.push(bytes);
    }

    fn prose(&mut self, mut bytes: Range<usize>) {
        let is_heading = parse_heading(&self.text[bytes.clone()]).is_some();
        while !bytes.is_empty() {
            // Headings stay with the start of a paragraph that has to be cut anyway.
            let stays_with_headings =
                !self.has_content && bytes.len() > MOST && self.fits(bytes.start + MOST - ENOUGH);
            if !self.fits(bytes.end) && !stays_with_headings {
                self.close_before_headings(bytes.end);
            }
            let start = match &self.open {
                Some(excerpt) => excerpt.bytes.start,
                None => bytes.start,
            };
            let room = (start + MOST).saturating_sub(bytes.start);
            let end = cut(self.text, bytes.clone(), room);
            self.extend(bytes.start..end, "", !is_heading);
            bytes.start = end;
        }
    }

    fn table(&mut self, bytes: Range<usize>) {
        let table = &self.text[bytes.clone()];
        let header_length: usize = table.split_inclusive('\n').take(2).map(str::len).sum();
        let repeated = self.units_and_header(&table[..header_length]);
        if !self.fits(bytes.end) {
            self.close_before_lead();
        }
        let mut start = bytes.start;
        for row in table.split_inclusive('\n') {
            let is_header = start < bytes.start + header_length;
            let row_bytes = start..start + row.trim_end().len();
            self.row(row_bytes, if is_header { "" } else { &repeated });
            start += row.len();
        }
    }

    /// What each later part of the coming table starts with.
    fn units_and_header(&self, header: &str) -> String {
        let leads = self.lead.iter().map(|lead| &self.text[lead.clone()]);
        let mut repeated = match leads.rev().find(|lead| mentions_scale(lead)) {
            Some(units) => format!("{units}\n\n{header}"),
            None => header.to_owned(),
        };
        if repeated.len() > MOST_REPEATED {
            repeated.truncate(repeated.floor_char_boundary(MOST_REPEATED));
            repeated.push_str("…\n");
        }
        repeated
    }

    /// Adds a table's row, which is cut only if it is too long for an excerpt of its own.
    fn row(&mut self, mut bytes: Range<usize>, repeated: &str) {
        while !bytes.is_empty() {
            if !self.fits(bytes.end) {
                self.close();
            }
            let end = if self.open.is_some() {
                bytes.end
            } else {
                cut(self.text, bytes.clone(), MOST - repeated.len())
            };
            self.extend(bytes.start..end, repeated, true).has_table = true;
            bytes.start = end;
        }
    }

    /// Ends the open excerpt, but carries a heading at its end over to the text that ends at `end`.
    fn close_before_headings(&mut self, end: usize) {
        if let Some(lead) = self.lead.first()
            && parse_heading(&self.text[lead.clone()]).is_some()
        {
            self.close_before_lead();
        }
        if !self.fits(end) {
            self.close();
        }
    }

    /// Ends the open excerpt, but carries the coming table's title and units over to the next.
    fn close_before_lead(&mut self) {
        let Some(excerpt) = &mut self.open else {
            return;
        };
        let Range { start, end } = excerpt.bytes;
        let mut lead_starts = self.lead.iter().map(|lead| lead.start);
        let Some(lead_start) = lead_starts.find(|lead_start| *lead_start >= start) else {
            self.close();
            return;
        };
        if lead_start > start && self.has_content {
            excerpt.bytes.end = start + self.text[start..lead_start].trim_end().len();
            self.close();
            self.has_heading = self.text[lead_start..].starts_with('#');
            self.extend(lead_start..end, "", false);
        }
    }

    /// In bytes, which are never fewer than characters.
    fn length(&self) -> usize {
        self.open
            .as_ref()
            .map_or(0, |excerpt| excerpt.bytes.len() + excerpt.repeated.len())
    }

    fn fits(&self, end: usize) -> bool {
        self.open
            .as_ref()
            .is_none_or(|excerpt| end - excerpt.bytes.start + excerpt.repeated.len() <= MOST)
    }

    fn extend(&mut self, bytes: Range<usize>, repeated: &str, is_content: bool) -> &mut Excerpt {
        let new = || Excerpt {
            bytes: bytes.clone(),
            repeated: repeated.to_owned(),
            headings: Vec::new(),
            has_table: false,
            page: self.page,
        };
        let excerpt = self.open.get_or_insert_with(new);
        excerpt.bytes.end = bytes.end;
        let titles = self.sections.iter().map(|section| &section.title);
        if !self.has_content {
            excerpt.headings = titles.cloned().collect();
        } else if is_content {
            let shared = titles
                .zip(&excerpt.headings)
                .take_while(|(open, own)| open == own);
            excerpt.headings.truncate(shared.count());
        }
        self.has_content |= is_content;
        excerpt
    }

    fn close(&mut self) {
        self.excerpts.extend(self.open.take());
        self.has_content = false;
        self.has_heading = false;
    }
}

/// Where to end a part of `bytes` that is at most `room` long: after a line, else a sentence, else
/// a word.
fn cut(text: &str, bytes: Range<usize>, room: usize) -> usize {
    if bytes.len() <= room {
        return bytes.end;
    }
    // There is always room for one character, so that the splitter moves on.
    let part = &text[bytes.start..text.floor_char_boundary(bytes.start + room.max(4))];
    for separator in ["\n", ". ", " ", ","] {
        if let Some(at) = part.rfind(separator) {
            let length = at + separator.len();
            if length * 2 > part.len() {
                return bytes.start + length;
            }
        }
    }
    bytes.start + part.len()
}
