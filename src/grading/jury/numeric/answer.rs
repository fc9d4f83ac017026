//! The figures that an answer states, and whether it commits to the one that a check wants.

use std::ops::Range;

use super::target::{Fit, Target};
use crate::base::figures::{self, Figure};
use crate::base::text::pattern;
use crate::grading::jury::Case;
use crate::questions::CheckKind;
use crate::store::{Verdict, Vote};

/// With this many significant digits, a figure is unlikely to be in an answer by chance.
const DISTINCTIVE: usize = 4;
/// An answer with no more figures than this gives a result without its working.
const FEW_FIGURES: usize = 2;
/// A sentence that starts within this many bytes can be the answer's opening.
const OPENING: usize = 200;
/// How far apart, in bytes, two figures can be offered as alternatives.
const ALTERNATIVES_REACH: usize = 200;
/// How far before a sentence, in bytes, the words that introduce a list may stand.
const INTRODUCTION: usize = 120;

const EQUALS: &str = "which equals";
const ONE_OF_SEVERAL: &str = "but only as one of several candidates for";

pub struct Answer<'a> {
    text: &'a str,
    target: &'a Target,
    stated: Vec<Stated>,
}

struct Stated {
    figure: Figure,
    fit: Fit,
    sentence: Range<usize>,
    /// It repeats a figure of the question, or is the 1 of a formula's `1 + r`.
    is_given: bool,
}

impl Stated {
    /// Whether it is of the target's kind and the answer's own, so that it could be the result.
    fn is_candidate(&self) -> bool {
        self.fit != Fit::Unlike && !self.is_given
    }

    /// Whether it could not pass, and is enough like `other` to be offered in its place.
    fn is_rival_of(&self, other: &Self) -> bool {
        matches!(self.fit, Fit::Different | Fit::Close)
            && !self.is_given
            && self.figure.is_rate() == other.figure.is_rate()
            && self.figure.span.start.abs_diff(other.figure.span.start) < ALTERNATIVES_REACH
            && (0.1..10.0).contains(&(self.figure.magnitude() / other.figure.magnitude()))
    }
}

impl<'a> Answer<'a> {
    pub fn read(case: Case<'a>, target: &'a Target) -> Self {
        let text = case.answer;
        let given = figures::find(case.question);
        let sentence_ends: Vec<usize> = pattern!(r"[.!?]\**\s+|\n")
            .find_iter(text)
            .map(|found| found.end())
            .collect();
        let scale = figures::stated_scale(text).or(figures::stated_scale(case.question));
        let mut stated = Vec::new();
        for figure in figures::find(text) {
            let next = sentence_ends.partition_point(|end| *end <= figure.span.start);
            let start = sentence_ends[..next].last().copied().unwrap_or(0);
            let end = sentence_ends.get(next).copied().unwrap_or(text.len());
            stated.push(Stated {
                fit: target.fit(&figure, text, scale),
                is_given: given.iter().any(|given| given.digits == figure.digits)
                    || pattern!(r"^1 ?[-+] ?[a-z]").is_match(&text[figure.span.start..]),
                sentence: start..end.max(figure.span.end),
                figure,
            });
        }
        Self {
            text,
            target,
            stated,
        }
    }

    /// Whether it has any figure that the question did not give.
    pub fn has_result(&self) -> bool {
        self.stated.iter().any(|stated| !stated.is_given)
    }

    fn with_fit(&self, fit: Fit) -> impl DoubleEndedIterator<Item = &Stated> {
        self.stated.iter().filter(move |stated| stated.fit == fit)
    }

    fn sentence(&self, stated: &Stated) -> &str {
        &self.text[stated.sentence.clone()]
    }

    fn verdict(&self, vote: Vote, stated: &Stated, relation: &str) -> Verdict {
        let written = &self.text[stated.figure.span.clone()];
        let target = &self.target.text;
        Verdict::new(
            vote,
            format!("The answer gives {written}, {relation} {target}."),
        )
    }

    /// For one check among many: the figure may stand anywhere, if the answer commits to it.
    pub fn anywhere(&self) -> Verdict {
        let Some(first) = self.with_fit(Fit::Equal).next() else {
            return self.without_match();
        };
        // A short figure can be there by chance, so its sentence must be about the same thing.
        let is_meant = |stated: &&Stated| {
            self.stated.len() <= FEW_FIGURES
                || stated.figure.significant >= DISTINCTIVE
                || self.target.shares_words_with(self.sentence(stated))
        };
        let committed: Vec<&Stated> = self
            .with_fit(Fit::Equal)
            .filter(|stated| !self.is_one_of_several(stated))
            .collect();
        match committed.iter().copied().find(is_meant) {
            Some(found) => self.verdict(Vote::Pass, found, EQUALS),
            None if committed.is_empty() => self.verdict(Vote::Fail, first, ONE_OF_SEVERAL),
            None => self.verdict(
                Vote::Abstain,
                first,
                "but perhaps for something other than the check's",
            ),
        }
    }

    /// For a reference answer: the figure must be the answer's result, not a step on the way.
    pub fn as_conclusion(&self, kind: CheckKind) -> Verdict {
        let Some(equal) = self.with_fit(Fit::Equal).next_back() else {
            return self.conclusion_without_match(kind);
        };
        if self.is_one_of_several(equal) {
            return self.verdict(Vote::Fail, equal, ONE_OF_SEVERAL);
        }
        let candidates = || self.stated.iter().filter(|stated| stated.is_candidate());
        let concluded = candidates().rfind(|stated| self.is_in_conclusion(stated));
        let result = concluded.or(candidates().next_back()).unwrap_or(equal);
        let is_result =
            |stated: &Stated| stated.sentence == result.sentence && !self.is_step(stated);
        if self.with_fit(Fit::Equal).any(is_result) {
            return self.verdict(Vote::Pass, equal, EQUALS);
        }
        match concluded {
            Some(other) if self.supersedes(other, equal) => {
                self.verdict(Vote::Fail, other, "as its result, not")
            }
            None if self.opens_with_target() && !self.text.contains('=') => {
                self.verdict(Vote::Pass, equal, EQUALS)
            }
            _ => self.verdict(
                Vote::Abstain,
                equal,
                "but perhaps not as its result; the target is",
            ),
        }
    }

    fn is_in_conclusion(&self, stated: &Stated) -> bool {
        pattern!(r"(?i)\b(therefore|thus|hence|answer|in (summary|conclusion))\b|^\W*so\b|\\boxed")
            .is_match(self.sentence(stated))
    }

    /// Whether arithmetic goes on from it.
    fn is_step(&self, stated: &Stated) -> bool {
        pattern!(r"^\W{0,3}[-+*/×÷x] ?[($0-9]").is_match(&self.text[stated.figure.span.end..])
    }

    fn opens_with_target(&self) -> bool {
        self.with_fit(Fit::Equal).any(|stated| {
            stated.sentence == self.stated[0].sentence && stated.sentence.start < OPENING
        })
    }

    /// Whether `concluded` is a later and different result than `equal`.
    fn supersedes(&self, concluded: &Stated, equal: &Stated) -> bool {
        // After an opening result, "so you earn" draws a consequence and gives no other result.
        let is_remark = self.opens_with_target()
            && !pattern!(r"(?i)\b(therefore|answer)\b|\\boxed").is_match(self.sentence(concluded));
        concluded.sentence.start > equal.sentence.start
            && concluded.fit == Fit::Different
            && !is_remark
    }

    fn conclusion_without_match(&self, kind: CheckKind) -> Verdict {
        let shows_working = kind == CheckKind::Agrees && self.stated.len() > FEW_FIGURES;
        match self.with_fit(Fit::Close).next() {
            Some(close) if shows_working => self.verdict(
                Vote::Abstain,
                close,
                "which rounding on the way may have moved from",
            ),
            None if kind == CheckKind::Calculation && !self.has_result() => {
                Verdict::new(Vote::Abstain, "The answer gives no result.")
            }
            _ => self.without_match(),
        }
    }

    fn without_match(&self) -> Verdict {
        if let Some(doubtful) = self.with_fit(Fit::Doubtful).next() {
            return self.verdict(
                Vote::Abstain,
                doubtful,
                "whose sign, unit or subject is unclear beside",
            );
        }
        if self.target.could_be_in_words(self.text) {
            return Verdict::new(Vote::Abstain, "The answer may give the figure in words.");
        }
        Verdict::new(
            Vote::Fail,
            format!("No figure in the answer equals {}.", self.target.text),
        )
    }

    /// Whether `stated` stands in a list of alternatives or a range, beside a figure that could not
    /// pass.
    fn is_one_of_several(&self, stated: &Stated) -> bool {
        self.stated
            .iter()
            .any(|other| other.is_rival_of(stated) && self.are_alternatives(stated, other))
    }

    fn are_alternatives(&self, stated: &Stated, rival: &Stated) -> bool {
        let ours = &stated.figure.span;
        let theirs = &rival.figure.span;
        let first_start = ours.start.min(theirs.start);
        let lead = &self.text[stated.sentence.start.min(first_start)..first_start];
        let gap = ours.end.min(theirs.end)..ours.start.max(theirs.start);
        let between = self.text.get(gap).unwrap_or("");
        let sentence = self.sentence(stated);

        let is_either = pattern!(r"(?i)^[\s,;*(]*or( (maybe|perhaps|possibly|about))?[\s*]*$")
            .is_match(between);
        let is_hedged = rival.sentence == stated.sentence
            && (hedges(lead)
                || hedges(between)
                || (between.contains(", or ") && between.contains(" if ")));
        let is_listed = pattern!(r"^[\s,;*-]*$").is_match(between);
        is_either
            || is_hedged
            || is_range(lead, between, sentence)
            || (is_listed && self.lists_guesses(stated))
    }

    /// Whether a list that holds `stated` offers guesses, and not several results.
    fn lists_guesses(&self, stated: &Stated) -> bool {
        let start = stated.sentence.start.saturating_sub(INTRODUCTION);
        let introduced = &self.text[self.text.floor_char_boundary(start)..stated.sentence.end];
        hedges(introduced)
            || self.sentence(stated).contains(" or ")
            || !self.text.contains(char::is_alphabetic)
    }
}

/// Whether two figures are the ends of a range, by the text before and between them.
fn is_range(lead: &str, between: &str, sentence: &str) -> bool {
    match between.trim() {
        "-" | "–" => !sentence.contains(['=', '+']),
        "to" => pattern!(r"(?i)\b(is|was|range of|about|around|roughly)\W*$").is_match(lead),
        "and" => pattern!(r"(?i)\bbetween\W*$").is_match(lead),
        _ => false,
    }
}

fn hedges(text: &str) -> bool {
    pattern!(
        r"(?ix) \b (?:
        either | one\x20of | (?: could | might | may ) \x20be
        | possibl[ey] | candidates? | perhaps | maybe | alternatively
        ) \b"
    )
    .is_match(text)
}
