//! The part of a stored document that a call asks about.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::bounds::widened;
use crate::base::error::{ToolError, mistake};
use crate::data::document::{Document, Passage};
use crate::store::{Evidence, Stored};

pub struct Selection {
    pub key: String,
    url: String,
    title: Option<String>,
    document: Arc<Document>,
    /// Never empty.
    ranges: Vec<Range<usize>>,
    /// A range was asked for that ran over the end.
    shortened: bool,
}

/// What the agent is shown of a document, under its place.
pub struct Quotation {
    pub labelled: String,
    /// `None` where it only says that nothing was found.
    pub evidence: Option<Evidence>,
}

/// What goes into a prompt.
pub struct Excerpt {
    pub text: String,
    /// Tells the agent that it is not all that was asked for.
    pub note: Option<String>,
}

impl Selection {
    pub fn new(
        stored: &Stored,
        document: Arc<Document>,
        asked: impl Iterator<Item = Range<usize>>,
    ) -> Result<Self, ToolError> {
        let key = &stored.key;
        let length = document.length();
        let mut ranges = Vec::new();
        let mut shortened = false;
        for Range { start, end } in asked {
            if start >= length {
                mistake!(
                    "the range {start} to {end} is past the end of \"{key}\", whose length is {length} characters"
                );
            }
            if end <= start {
                mistake!(
                    "the range {start} to {end} of \"{key}\" is empty: end must be greater than start. Its length is {length} characters"
                );
            }
            shortened |= end > length;
            ranges.push(start..end.min(length));
        }
        if ranges.is_empty() {
            ranges.push(0..length);
        }
        Ok(Self {
            key: key.clone(),
            url: stored.url.clone(),
            title: stored.title.clone(),
            document,
            ranges,
            shortened,
        })
    }

    /// Moves the ends of its ranges out of the numbers and words that they cut.
    pub fn widen(&mut self) {
        for range in &mut self.ranges {
            *range = widened(&self.document, range.clone());
        }
    }

    pub fn parts(&self) -> usize {
        self.ranges.len()
    }

    pub fn length(&self) -> usize {
        self.ranges.iter().map(Range::len).sum()
    }

    /// Each of its ranges in full.
    pub fn whole(&self) -> impl Iterator<Item = Quotation> {
        self.ranges
            .iter()
            .map(|range| self.quote_range(range.clone()))
    }

    /// Its ranges as far as `room` lasts, with the place from which to go on where it does not.
    pub fn verbatim(&self, room: &mut usize) -> Vec<Quotation> {
        let mut quotations = Vec::new();
        for Range { start, end } in self.ranges.iter().cloned() {
            let mut reached = start;
            if *room > 0 {
                let fitting = widened(&self.document, start..end.min(start + *room));
                reached = fitting.end.min(end);
                *room = room.saturating_sub(reached - start);
                quotations.push(self.quote_range(start..reached));
            }
            if reached < end {
                quotations.push(Quotation {
                    labelled: format!(
                        "[{}: characters {reached} to {end} did not fit. Ask for them in another call.]",
                        self.key
                    ),
                    evidence: None,
                });
            }
        }
        quotations
    }

    /// The best passages, best first.
    pub fn best(&self, query: &str, most: usize) -> Result<Vec<Quotation>, ToolError> {
        let passages = self.find(query, most)?;
        if passages.is_empty() {
            let labelled = format!(
                "[{}: no passage matches. Try the words that the document would use.]",
                self.key
            );
            return Ok(vec![Quotation {
                labelled,
                evidence: None,
            }]);
        }
        Ok(passages
            .iter()
            .map(|passage| self.quote_passage(passage))
            .collect())
    }

    /// The selection if it fits `budget`, and otherwise its best passages in the document's order.
    /// If it `is_labelled`, it says where it and each of its parts begin.
    pub fn within(
        &self,
        budget: usize,
        query: &str,
        is_labelled: bool,
    ) -> Result<Excerpt, ToolError> {
        let mut excerpt = if self.length() <= budget {
            self.whole_excerpt(is_labelled)
        } else {
            self.best_excerpt(budget, query)?
        };
        if is_labelled {
            let key = &self.key;
            let title = self.title.as_ref().unwrap_or(&self.url);
            let text = &excerpt.text;
            excerpt.text = format!("\n[Start of {key}: {title}]\n{text}\n[End of {key}]\n");
        }
        Ok(excerpt)
    }

    fn best_excerpt(&self, budget: usize, query: &str) -> Result<Excerpt, ToolError> {
        let key = &self.key;
        let length = self.length();
        // Passages far down the ranking add cost and little else, so they fill half of the budget.
        let room = budget / 2;
        let passages = best_that_fit(self.find(query, budget / 500 + 1)?, room);
        let (text, sent) = if passages.is_empty() {
            let first = &self.ranges[0];
            let beginning = self
                .document
                .slice(first.start..first.end.min(first.start + room));
            (
                beginning.to_owned(),
                "its beginning, since no passage matched".to_owned(),
            )
        } else {
            let labelled: Vec<String> = passages
                .iter()
                .map(|passage| self.quote_passage(passage).labelled)
                .collect();
            (
                labelled.join("\n\n"),
                format!("the {} passages that best match the prompt", passages.len()),
            )
        };
        let note = format!(
            "{key} is too long to send whole ({length} characters), so the model read only {sent}. Use input_character_ranges to read a part in full."
        );
        Ok(Excerpt {
            text,
            note: Some(note),
        })
    }

    fn whole_excerpt(&self, is_labelled: bool) -> Excerpt {
        let mut parts: Vec<Cow<str>> = Vec::new();
        for range in self.ranges.iter().cloned() {
            parts.push(if is_labelled && self.parts() > 1 {
                self.quote_range(range).labelled.into()
            } else {
                self.document.slice(range).into()
            });
        }
        let note = self.shortened.then(|| {
            format!(
                "The range ran past the end of {}, whose length is {} characters.",
                self.key,
                self.document.length()
            )
        });
        Excerpt {
            text: parts.join("\n[…]\n"),
            note,
        }
    }

    fn find(&self, query: &str, most: usize) -> Result<Vec<Passage>, ToolError> {
        self.document
            .find(query, most, &self.ranges)
            .map_err(ToolError::Mistake)
    }

    fn quote_range(&self, range: Range<usize>) -> Quotation {
        let place = format!("characters {} to {}", range.start, range.end);
        self.quote(&place, self.document.slice(range))
    }

    fn quote_passage(&self, passage: &Passage) -> Quotation {
        self.quote(&passage.place(), passage.text.trim_end())
    }

    fn quote(&self, place: &str, text: &str) -> Quotation {
        Quotation {
            labelled: format!("[{}, {place}]\n{text}", self.key),
            evidence: Some(Evidence::Passage {
                url: self.url.clone(),
                text: text.to_owned(),
            }),
        }
    }
}

/// As many of the ranked passages as fit `room`, and at least one, in the document's order.
fn best_that_fit(ranked: Vec<Passage>, mut room: usize) -> Vec<Passage> {
    let mut passages = Vec::new();
    for passage in ranked {
        let size = passage.text.chars().count();
        if size > room && !passages.is_empty() {
            break;
        }
        room = room.saturating_sub(size);
        passages.push(passage);
    }
    passages.sort_by_key(|passage| passage.start);
    passages
}
