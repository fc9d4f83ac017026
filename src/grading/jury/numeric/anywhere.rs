//! The verdict on one check among many, whose figure may stand anywhere in the answer.

use super::answer::{Answer, EQUALS, FEW_FIGURES, ONE_OF_SEVERAL, Stated};
use super::claim::counted_word;
use super::guessing::{is_enumerated, other_final};
use super::place::Place;
use super::subject::Overlap;
use super::target::Fit;
use crate::base::figures::Unit;
use crate::store::{Verdict, Vote};

/// An answer with more figures than this is a report, where one with fewer works out a result.
const WORKED_FIGURES: usize = 24;
/// With this many significant digits, a figure is unlikely to be in an answer by chance.
const DISTINCTIVE: usize = 3;
/// The share of the check's words that must stand round a report's figure, by its significant digits.
const NEEDED_SHARE: [f64; 4] = [0.6, 0.5, 0.3, 0.2];
/// In a report, a figure that is further off than this rounds to the target only by chance.
const LARGEST_ERROR: f64 = 0.05;
/// How far off a figure may be, and perhaps still satisfy a check that says "about".
const APPROXIMATELY: f64 = 0.01;

pub fn verdict(answer: &Answer) -> Verdict {
    let Some(first) = answer.with_fit(Fit::Equal).next() else {
        return without_match(answer);
    };
    if answer.target.has_several_claims {
        return answer.verdict(Vote::Abstain, first, "but the check claims more than");
    }
    if let Some(other) = other_final(answer) {
        return answer.verdict(Vote::Fail, other, "as its result, not");
    }
    let mut listed_apart = answer
        .with_fit(Fit::Equal)
        .filter(|stated| !is_enumerated(answer, stated))
        .peekable();
    let is_only_enumerated = listed_apart.peek().is_none();
    let mut committed = listed_apart
        .filter(|stated| !answer.is_one_of_several(stated))
        .peekable();
    if is_only_enumerated || (committed.peek().is_none() && !is_report(answer)) {
        return answer.verdict(Vote::Fail, first, ONE_OF_SEVERAL);
    }
    match committed.find(|stated| is_meant(answer, stated)) {
        Some(found) => answer.verdict(Vote::Pass, found, EQUALS),
        None => answer.verdict(
            Vote::Abstain,
            first,
            "but perhaps for something other than the check's",
        ),
    }
}

fn is_report(answer: &Answer) -> bool {
    answer.stated.len() > WORKED_FIGURES
}

fn without_match(answer: &Answer) -> Verdict {
    let target = answer.target;
    if target.counted.is_some() && answer.stated.len() > FEW_FIGURES {
        return Verdict::new(Vote::Abstain, "The answer may list what the check counts.");
    }
    // A report rounds the figures that it cites in passing, and only a tolerance says how far it may.
    if is_report(answer)
        && !target.has_tolerance
        && let Some(loose) = answer.stated.iter().find(|it| is_loose_form(answer, it))
    {
        return answer.verdict(Vote::Abstain, loose, "which may be a loose form of");
    }
    answer.without_match()
}

/// Whether a figure is the target with fewer digits, near one that is approximate, or in another unit.
fn is_loose_form(answer: &Answer, stated: &Stated) -> bool {
    let target = answer.target;
    let (ours, theirs) = (&target.figure, stated.figure);
    if stated.fit == Fit::Unlike {
        // "4.3x" may be written as "$4.30 for each dollar" or as "430%".
        return ours.unit == Unit::Multiple
            && ours.significant >= 2
            && theirs.scale.is_none()
            && ours.is_rounding_of(theirs.magnitude());
    }
    let is_shorter = (2..ours.significant).contains(&theirs.significant);
    (is_shorter && target.rounds_to(theirs, answer.scale))
        || (target.is_approximate && target.error_of(theirs, answer.scale) <= APPROXIMATELY)
}

/// Whether a figure that equals the target is also about what the check is about.
fn is_meant(answer: &Answer, stated: &Stated) -> bool {
    let target = answer.target;
    let subject = &target.subject;
    let place = Place::of(answer.text, stated.figure);
    let overlap = subject.overlap(&place);
    let significant = target.figure.significant.min(stated.figure.significant);
    let is_distinctive = significant >= DISTINCTIVE;
    if subject.is_other_metric(&overlap)
        || subject.is_other_owner(&overlap, is_distinctive)
        || subject.is_other_column(&overlap, &place)
        || counts_something_else(answer, stated)
    {
        return false;
    }
    if is_report(answer) {
        let is_near = target.has_tolerance
            || stated.figure.digits == 0.0
            || target.error_of(stated.figure, answer.scale) <= LARGEST_ERROR;
        return is_near && overlap.share >= NEEDED_SHARE[significant.min(NEEDED_SHARE.len()) - 1];
    }
    let is_described = overlap.share >= 0.5 || !overlap.has_label() || subject.new_words() == 0;
    (is_distinctive || is_described) && !has_better_candidate(answer, stated, &overlap)
}

fn counts_something_else(answer: &Answer, stated: &Stated) -> bool {
    answer
        .target
        .counted
        .is_some_and(|ours| match counted_word(answer.text, stated.figure) {
            Some(theirs) => theirs.stem != ours.stem,
            None => answer.stated.len() > FEW_FIGURES,
        })
}

/// Whether the answer gives the check's very subject another figure, and this one to something else.
fn has_better_candidate(answer: &Answer, stated: &Stated, overlap: &Overlap) -> bool {
    let subject = &answer.target.subject;
    let is_better = |other: &Stated| {
        let place = Place::of(answer.text, other.figure);
        other.is_candidate()
            && other.figure.unit == stated.figure.unit
            && !subject.differs(answer.text, &place)
            && subject.overlap(&place).is_closer_than(overlap)
    };
    subject.has_foreign_word(overlap) && answer.with_fit(Fit::Different).any(is_better)
}
