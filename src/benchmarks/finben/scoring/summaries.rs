//! Summaries, and ROUGE as the rouge-score package computes it without stemming.

use std::collections::HashMap;

use super::{Reading, Row, Scoring, align};
use crate::base::text::pattern;

pub fn abstractive(scoring: Scoring, row: &Row, reply: &str) -> Reading {
    summary(
        scoring,
        row.answer.clone(),
        reply.to_owned(),
        !reply.trim().is_empty(),
    )
}

pub fn extractive(scoring: Scoring, row: &Row, reply: &str) -> Reading {
    let marked = |marks: &[bool]| {
        row.text
            .split('\n')
            .zip(marks)
            .filter(|(_, is_in)| **is_in)
            .map(|(sentence, _)| sentence)
            .collect::<Vec<_>>()
            .join("\n")
    };
    let gold: Vec<bool> = row
        .label
        .iter()
        .map(|label| label.parse() == Ok(1.0))
        .collect();
    // The reference compares each mark, which is text, with the number 1, so it never selects a sentence.
    let marks = if scoring == Scoring::Reference {
        Vec::new()
    } else {
        marks(reply)
    };
    summary(scoring, marked(&gold), marked(&marks), !marks.is_empty())
}

/// Lines of marks alone, or one mark at either end of a line that also numbers or repeats its sentence.
fn marks(reply: &str) -> Vec<bool> {
    let of_line = |line: &str| match pattern!(
        r"^\s*[0-9]+[.:)] *([01])\s*$|[:=>(-]\s*([01])\)?\s*$|^\s*([01])\s*[:-] "
    )
    .captures(line)
    {
        _ if pattern!(r"^[\s\[]*[01]([\s,]*[01])*[\s,\]]*$").is_match(line) => line
            .chars()
            .filter(char::is_ascii_digit)
            .map(|mark| mark == '1')
            .collect(),
        found => Vec::from_iter(found.map(|found| {
            found
                .iter()
                .skip(1)
                .flatten()
                .any(|mark| mark.as_str() == "1")
        })),
    };
    reply.lines().flat_map(of_line).collect()
}

fn summary(scoring: Scoring, gold: String, predicted: String, is_read: bool) -> Reading {
    let [ours, theirs] = [&gold, &predicted].map(|text| {
        pattern!("[a-z0-9]+")
            .find_iter(&text.to_lowercase())
            .map(|word| word.as_str().to_owned())
            .collect::<Vec<_>>()
    });
    let f_measure = |common: usize, total: usize| {
        if common == 0 {
            0.0
        } else {
            2.0 * common as f64 / total as f64
        }
    };
    let overlap = |size: usize| {
        let mut counts = HashMap::<&[String], [usize; 2]>::new();
        [&ours, &theirs]
            .iter()
            .enumerate()
            .for_each(|(side, words)| {
                words
                    .windows(size)
                    .for_each(|gram| counts.entry(gram).or_default()[side] += 1)
            });
        f_measure(
            counts.values().map(|[one, other]| one.min(other)).sum(),
            counts.values().flatten().sum(),
        )
    };
    // ROUGE gives 0 to a text too short to have a pair of words, even against itself.
    let is_same = scoring == Scoring::Sound && is_read && gold.trim() == predicted.trim();
    let rouge = if is_same {
        [1.0; 3]
    } else {
        [
            overlap(1),
            overlap(2),
            f_measure(align(&ours, &theirs).len(), ours.len() + theirs.len()),
        ]
    };
    Reading::Summary {
        gold,
        predicted,
        rouge,
        is_read,
    }
}
