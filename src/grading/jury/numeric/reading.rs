//! What is read from a question and from an answer once, for all their checks.

use std::ops::Range;

use super::doubt::other_readings;
use super::period::Period;
use super::words::{Word, words};
use crate::base::figures::{self, Figure};

const ASKS_QUANTITY: &str = r"(?ix) \b (?:
    how \x20 (?: much | many )
    | what \x20 (?: percent | amount | share )
    | calculate | compute
    | the \x20 (?: amount | quantity | value ) \x20of
    )";

const ASKS_RATE: &str = r"(?i)\b(as a percent|in (units of )?percent|in basis points|in bps)|\(%\)";

/// A question.
pub struct Asked {
    pub text: String,
    pub figures: Vec<Figure>,
    pub scale: Option<f64>,
    pub is_for_quantity: bool,
    /// It names a rate's unit, so that an answer may leave that out.
    pub is_for_rate: bool,
    pub period: Period,
    pub words: Vec<Word>,
}

impl Asked {
    pub fn read(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            figures: figures::find(text),
            scale: figures::stated_scale(text),
            is_for_quantity: phrase!(ASKS_QUANTITY).is_match(text),
            is_for_rate: phrase!(ASKS_RATE).is_match(text),
            period: Period::of(text),
            words: words(text),
        }
    }
}

/// An answer.
pub struct Reading {
    pub text: String,
    /// Each with its sentence.
    pub figures: Vec<(Figure, Range<usize>)>,
    /// What its digits may also mean.
    pub other_values: Vec<f64>,
    pub scale: Option<f64>,
}

impl Reading {
    pub fn of(text: &str) -> Self {
        // Models in training often put these tags between their parts, with no space.
        let text = &phrase!(r"</?think>|</answer>")
            .replace_all(text, "\n")
            .replace("<answer>", "\nAnswer: ");
        let sentence_ends: Vec<usize> = phrase!(r"[.!?]\**\s+|\n")
            .find_iter(text)
            .map(|found| found.end())
            .collect();
        let with_sentence = |figure: Figure| {
            let next = sentence_ends.partition_point(|end| *end <= figure.span.start);
            let start = sentence_ends[..next].last().copied().unwrap_or(0);
            let last = sentence_ends.partition_point(|end| *end < figure.span.end);
            let end = sentence_ends.get(last).copied().unwrap_or(text.len());
            (figure, start..end)
        };
        Self {
            figures: figures::find(text).into_iter().map(with_sentence).collect(),
            other_values: other_readings(text),
            scale: figures::stated_scale(text),
            text: text.to_owned(),
        }
    }
}
