//! Summaries, and ROUGE as the rouge-score package computes it without stemming.

use std::collections::HashMap;

use super::align::align;
use super::{Reading, Row, Scoring};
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
    // The reference compares each mark, which is text, with the number 1, so it never selects a
    // sentence.
    let marks = match scoring {
        Scoring::Reference => Vec::new(),
        Scoring::Sound => reply.lines().flat_map(marks_in).collect(),
    };
    summary(scoring, marked(&gold), marked(&marks), !marks.is_empty())
}

/// A line of marks alone, or one mark at either end of a line that also numbers or repeats its
/// sentence.
fn marks_in(line: &str) -> Vec<bool> {
    if pattern!(r"^[\s\[]*[01]([\s,]*[01])*[\s,\]]*$").is_match(line) {
        let digits = line.chars().filter(char::is_ascii_digit);
        return digits.map(|mark| mark == '1').collect();
    }
    let single = pattern!(
        r"(?x)
          ^\s* [0-9]+ [.:)] \ * (?<after_number>[01]) \s*$   # 3. 1
        | [:=>(-] \s* (?<after_sentence>[01]) \)? \s*$       # Sales rose: 1
        | ^\s* (?<before_sentence>[01]) \s* [:-] \x20        # 1 - Sales rose
        "
    );
    let Some(found) = single.captures(line) else {
        return Vec::new();
    };
    let (_, [mark]) = found.extract();
    vec![mark == "1"]
}

fn summary(scoring: Scoring, gold: String, predicted: String, is_read: bool) -> Reading {
    // ROUGE gives 0 to a text too short to have a pair of words, even against itself.
    let is_same = scoring == Scoring::Sound && is_read && gold.trim() == predicted.trim();
    let rouge = if is_same {
        [1.0; 3]
    } else {
        let gold = words(&gold);
        let predicted = words(&predicted);
        [
            rouge_n(&gold, &predicted, 1),
            rouge_n(&gold, &predicted, 2),
            rouge_l(&gold, &predicted),
        ]
    };
    Reading::Summary {
        gold,
        predicted,
        rouge,
        is_read,
    }
}

fn words(text: &str) -> Vec<String> {
    pattern!("[a-z0-9]+")
        .find_iter(&text.to_lowercase())
        .map(|word| word.as_str().to_owned())
        .collect()
}

/// By the runs of `size` words that the two share.
fn rouge_n(gold: &[String], predicted: &[String], size: usize) -> f64 {
    let mut unmatched = HashMap::<&[String], usize>::new();
    for gram in gold.windows(size) {
        *unmatched.entry(gram).or_default() += 1;
    }
    let mut common = 0;
    for gram in predicted.windows(size) {
        if let Some(left) = unmatched.get_mut(gram)
            && *left > 0
        {
            *left -= 1;
            common += 1;
        }
    }
    f_measure(
        common,
        gold.windows(size).len() + predicted.windows(size).len(),
    )
}

/// By the longest common subsequence.
fn rouge_l(gold: &[String], predicted: &[String]) -> f64 {
    f_measure(align(gold, predicted).len(), gold.len() + predicted.len())
}

fn f_measure(common: usize, total: usize) -> f64 {
    if common == 0 {
        0.0
    } else {
        2.0 * common as f64 / total as f64
    }
}
