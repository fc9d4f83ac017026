//! Splits a document into passages that respect its sections, pages and tables.

use std::ops::Range;

use serde::Serialize;

use super::headings::MINOR;
use super::markdown::{is_paged, parse_heading, parse_page};
use crate::base::figures::mentions_scale;
use crate::base::text::clip;

/// The most characters in a passage, with any repeated header.
const MOST: usize = 4_000;
/// A passage that is this long ends at the next minor heading.
const ENOUGH: usize = 1_500;
/// The most that is repeated at the top of each later part of a table.
const MOST_REPEATED: usize = 1_500;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Passage {
    /// The characters from `start` to `end`, after the header and units of a table that began before `start`.
    pub text: String,
    pub start: usize,
    pub end: usize,
    pub section: Option<String>,
    pub page: Option<usize>,
}

impl Passage {
    /// Where it stands, in words.
    pub fn place(&self) -> String {
        let parts = [
            Some(format!("characters {} to {}", self.start, self.end)),
            self.page.map(|page| format!("page {page}")),
            self.section.clone(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// A passage, as places in the text.
#[derive(Debug, Clone, Default)]
pub struct Excerpt {
    pub bytes: Range<usize>,
    pub repeated: String,
    /// The headings above it, outermost first.
    pub headings: Vec<String>,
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
    for block in text.split("\n\n") {
        if !block.trim().is_empty() {
            splitter.block(start..start + block.len());
        }
        start += block.len() + 2;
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
    headings: Vec<(usize, String)>,
    page: Option<usize>,
    /// The short blocks just read, which may be the next table's title and units.
    lead: Vec<Range<usize>>,
}

impl Splitter<'_> {
    fn block(&mut self, bytes: Range<usize>) {
        let block = &self.text[bytes.clone()];
        if let Some(number) = parse_page(block).filter(|_| self.paged) {
            self.close();
            self.page = Some(number);
            return self.lead.clear();
        }
        if let Some((level, title)) = parse_heading(block).filter(|_| !block.contains('\n')) {
            if self.has_content && (level < MINOR || self.length() >= ENOUGH) {
                self.close();
            }
            self.headings.retain(|(above, _)| *above < level);
            self.headings.push((level, clip(title, 120).into_owned()));
        } else if block.starts_with('|') {
            self.table(bytes);
            return self.lead.clear();
        }
        if block.len() > 400 {
            self.lead.clear();
        } else {
            self.lead.drain(..self.lead.len().saturating_sub(2));
            self.lead.push(bytes.clone());
        }
        self.prose(bytes);
    }

    fn prose(&mut self, mut bytes: Range<usize>) {
        let is_heading = parse_heading(&self.text[bytes.clone()]).is_some();
        while !bytes.is_empty() {
            if !self.fits(bytes.end)
                && (self.has_content || bytes.len() <= MOST || self.length() > ENOUGH)
            {
                self.close();
            }
            let start = self
                .open
                .as_ref()
                .map_or(bytes.start, |excerpt| excerpt.bytes.start);
            let end = cut(
                self.text,
                bytes.clone(),
                (start + MOST).saturating_sub(bytes.start),
            );
            self.extend(bytes.start..end, "", !is_heading);
            bytes.start = end;
        }
    }

    fn table(&mut self, bytes: Range<usize>) {
        let table = &self.text[bytes.clone()];
        let caption = self
            .lead
            .iter()
            .rev()
            .map(|lead| &self.text[lead.clone()])
            .find(|text| mentions_scale(text));
        if !self.fits(bytes.end) {
            self.close_before_lead();
        }
        let header_length: usize = table.split_inclusive('\n').take(2).map(str::len).sum();
        let mut repeated = caption
            .map(|units| format!("{units}\n\n"))
            .unwrap_or_default()
            + &table[..header_length];
        if repeated.len() > MOST_REPEATED {
            repeated = format!(
                "{}…\n",
                &repeated[..repeated.floor_char_boundary(MOST_REPEATED)]
            );
        }
        let mut start = bytes.start;
        for row in table.split_inclusive('\n') {
            let mut rest = start..start + row.trim_end().len();
            while !rest.is_empty() {
                if !self.fits(rest.end) {
                    self.close();
                }
                let repeated = if start >= bytes.start + header_length {
                    repeated.as_str()
                } else {
                    ""
                };
                let end = if self.open.is_some() {
                    rest.end
                } else {
                    cut(self.text, rest.clone(), MOST - repeated.len())
                };
                self.extend(rest.start..end, repeated, true);
                rest.start = end;
            }
            start += row.len();
        }
    }

    /// Ends the open excerpt, but carries the coming table's title and units over to the next.
    fn close_before_lead(&mut self) {
        let Some(excerpt) = &mut self.open else {
            return;
        };
        let Some(lead) = self
            .lead
            .iter()
            .find(|lead| lead.start >= excerpt.bytes.start)
            .map(|lead| lead.start)
        else {
            return self.close();
        };
        if lead > excerpt.bytes.start {
            let end = excerpt.bytes.end;
            excerpt.bytes.end =
                excerpt.bytes.start + self.text[excerpt.bytes.start..lead].trim_end().len();
            self.close();
            self.extend(lead..end, "", false);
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

    fn extend(&mut self, bytes: Range<usize>, repeated: &str, is_content: bool) {
        let new = || Excerpt {
            bytes: bytes.clone(),
            repeated: repeated.to_owned(),
            headings: Vec::new(),
            page: self.page,
        };
        let excerpt = self.open.get_or_insert_with(new);
        excerpt.bytes.end = bytes.end;
        if !self.has_content {
            excerpt.headings = self
                .headings
                .iter()
                .map(|(_, title)| title.clone())
                .collect();
        }
        self.has_content |= is_content;
    }

    fn close(&mut self) {
        self.excerpts.extend(self.open.take());
        self.has_content = false;
    }
}

/// Where to end a part of `bytes` that is at most `room` long: after a line, else a sentence, else a word.
fn cut(text: &str, bytes: Range<usize>, room: usize) -> usize {
    if bytes.len() <= room {
        return bytes.end;
    }
    let part = &text[bytes.start..text.floor_char_boundary(bytes.start + room.max(4))];
    let after = |mark: &str| {
        part.rfind(mark)
            .map(|at| at + mark.len())
            .filter(|at| at * 2 > part.len())
    };
    bytes.start
        + ["\n", ". ", " ", ","]
            .into_iter()
            .find_map(after)
            .unwrap_or(part.len())
}
