//! Answers that hold the target without standing by it: they run through values, or end on another.

use super::answer::{Answer, Stated};
use super::target::Fit;
use super::words::words;

/// So many values in a row, each under the very same label, are guesses.
const MOST_UNDER_ONE_LABEL: usize = 2;
/// A series without labels may be of quarters or years, as far as this.
const MOST_WITHOUT_LABELS: usize = 24;
/// How far after words such as "final answer", in bytes, that answer may stand.
const FINAL_REACH: usize = 120;

/// Whether `stated` stands in a run of differing figures that nothing tells apart.
pub fn is_enumerated(answer: &Answer, stated: &Stated) -> bool {
    let all = &answer.stated;
    let at = all.partition_point(|other| other.figure.span.start < stated.figure.span.start);
    let gap = |first: usize| {
        let between = all.get(first)?.figure.span.end..all.get(first + 1)?.figure.span.start;
        answer.text.get(between)
    };
    let is_run = |between: &str| {
        let before = (0..at)
            .rev()
            .take_while(|first| gap(*first) == Some(between))
            .count();
        let after = (at..)
            .take_while(|first| gap(*first) == Some(between))
            .count();
        let run = &all[at - before..=at + after];
        let has_label = phrase!(r"(\n|\. )[^|]*[A-Za-z][^|]*$").is_match(between);
        let most = if has_label {
            MOST_UNDER_ONE_LABEL
        } else {
            MOST_WITHOUT_LABELS
        };
        run.len() > most && run.iter().any(|other| other.is_rival_of(stated))
    };
    [at.checked_sub(1).and_then(gap), gap(at)]
        .into_iter()
        .flatten()
        .any(is_run)
}

/// The other figure that the answer ends by declaring, where the target is what the question asks
/// for and no step on the way to that figure.
pub fn other_final<'a>(answer: &'a Answer) -> Option<&'a Stated<'a>> {
    let target = answer.target;
    if !target.is_result {
        return None;
    }
    let equal = answer.with_fit(Fit::Equal).next_back()?;
    let mut later = answer
        .stated
        .iter()
        .filter(|other| other.is_candidate() && other.figure.span.start > equal.figure.span.start);
    let last = later.next().filter(|_| later.next().is_none())?;
    let between = answer
        .text
        .get(equal.figure.span.end..last.figure.span.start)?;
    let declares = phrase!(r"(?i)\b(final answer|answer is|the correct)\b|\banswer\W*:|[\\]boxed");
    let label = &between[declares.find_iter(between).last()?.end()..];
    let is_bare = label.len() <= FINAL_REACH && target.subject.has_all(&words(label));
    (is_bare && last.is_rival_of(equal) && !is_term_of(answer, equal, last)).then_some(last)
}

/// Whether `result` is the sum or the difference of `term` and another of the answer's figures.
fn is_term_of(answer: &Answer, term: &Stated, result: &Stated) -> bool {
    let size = |stated: &Stated| stated.figure.magnitude().abs();
    let gaps = [(size(result) - size(term)).abs(), size(result) + size(term)];
    let is_gap = |other: &Stated| {
        gaps.iter()
            .any(|gap| (size(other) / gap - 1.0).abs() < 0.01)
    };
    answer.stated.iter().any(is_gap)
}
