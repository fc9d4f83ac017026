//! The part of a stored document that a call asks about.

use std::ops::Range;
use std::sync::Arc;

use crate::base::error::{ToolError, mistake};
use crate::data::document::{Document, Passage};

pub struct Selection {
    pub key: String,
    document: Arc<Document>,
    /// Never empty.
    ranges: Vec<Range<usize>>,
    /// A range was asked for that ran over the end.
    shortened: bool,
}

pub struct Excerpt {
    pub text: String,
    /// Tells the agent that it is not all that was asked for.
    pub note: Option<String>,
}

impl Selection {
    pub fn new(
        key: &str,
        document: Arc<Document>,
        asked: impl Iterator<Item = Range<usize>>,
    ) -> Result<Self, ToolError> {
        let (length, mut ranges, mut shortened) = (document.length(), Vec::new(), false);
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
            key: key.to_owned(),
            document,
            ranges,
            shortened,
        })
    }

    pub fn length(&self) -> usize {
        self.ranges.iter().map(Range::len).sum()
    }

    /// The whole selection, each part under its place.
    pub fn labelled(&self) -> String {
        let part = |range: &Range<usize>| {
            format!(
                "[{}, characters {} to {}]\n{}",
                self.key,
                range.start,
                range.end,
                self.document.slice(range.clone())
            )
        };
        self.ranges
            .iter()
            .map(part)
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    /// The best passages, best first, each under its place.
    pub fn best(&self, query: &str, most: usize) -> Result<String, ToolError> {
        let passages = self
            .document
            .find(query, most, &self.ranges)
            .map_err(ToolError::Mistake)?;
        if passages.is_empty() {
            return Ok(format!(
                "[{}: no passage matches. Try the words that the document would use.]",
                self.key
            ));
        }
        Ok(self.join(&passages))
    }

    /// The selection if it fits `budget`, and otherwise its best passages in the document's order.
    pub fn within(&self, budget: usize, question: &str) -> Result<Excerpt, ToolError> {
        let (key, length) = (&self.key, self.length());
        if length <= budget {
            let parts: Vec<&str> = self
                .ranges
                .iter()
                .map(|range| self.document.slice(range.clone()))
                .collect();
            let note = self.shortened.then(|| {
                format!(
                    "The range ran past the end of {key}, whose length is {} characters.",
                    self.document.length()
                )
            });
            return Ok(Excerpt {
                text: parts.join("\n[…]\n"),
                note,
            });
        }
        // Passages far down the ranking add cost and little else, so they fill half of the budget.
        let (mut passages, mut room) = (Vec::new(), budget / 2);
        for passage in self
            .document
            .find(question, budget / 500 + 1, &self.ranges)
            .map_err(ToolError::Mistake)?
        {
            let size = passage.text.chars().count();
            if size > room && !passages.is_empty() {
                break;
            }
            room = room.saturating_sub(size);
            passages.push(passage);
        }
        passages.sort_by_key(|passage| passage.start);
        let (text, sent) = match (passages.len(), &self.ranges[0]) {
            (0, first) => (
                self.document
                    .slice(first.start..first.end.min(first.start + room))
                    .to_owned(),
                "its beginning, since no passage matched".to_owned(),
            ),
            (count, _) => (
                self.join(&passages),
                format!("the {count} passages that best match the prompt"),
            ),
        };
        let note = format!(
            "{key} is too long to send whole ({length} characters), so the model read only {sent}. Use input_character_ranges to read a part in full."
        );
        Ok(Excerpt {
            text,
            note: Some(note),
        })
    }

    fn join(&self, passages: &[Passage]) -> String {
        let labelled = |passage: &Passage| {
            format!(
                "[{}, {}]\n{}",
                self.key,
                passage.place(),
                passage.text.trim_end()
            )
        };
        passages
            .iter()
            .map(labelled)
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}
