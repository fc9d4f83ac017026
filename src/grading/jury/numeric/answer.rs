//! The figures that an answer states, and whether it commits to the one that a check wants.

use std::ops::Range;

use super::target::{Fit, Target};
use crate::base::figures::{self, Figure};
use crate::base::text::pattern;
use crate::grading::jury::Case;
use crate::questions::CheckKind;
use crate::store::{Verdict, Vote};

pub struct Answer<'a> {
    text: &'a str,
    target: &'a Target,
    pub stated: Vec<Stated>,
}

pub struct Stated {
    figure: Figure,
    fit: Fit,
    sentence: Range<usize>,
    /// It repeats a figure of the question, or is the 1 of a formula's `1 + r`.
    pub is_given: bool,
}

impl<'a> Answer<'a> {
    pub fn read(case: Case<'a>, target: &'a Target) -> Self {
        let (text, given) = (case.answer, figures::find(case.question));
        let ends: Vec<usize> = pattern!(r"[.!?]\**\s+|\n")
            .find_iter(text)
            .map(|found| found.end())
            .collect();
        let scale = figures::stated_scale(text).or(figures::stated_scale(case.question));
        let stated = figures::find(text).into_iter().map(|figure| {
            let after = ends.partition_point(|end| *end <= figure.span.start);
            let sentence = after.checked_sub(1).map_or(0, |before| ends[before])
                ..ends
                    .get(after)
                    .copied()
                    .unwrap_or(text.len())
                    .max(figure.span.end);
            Stated {
                fit: target.fit(&figure, text, scale),
                is_given: given.iter().any(|it| it.digits == figure.digits)
                    || pattern!(r"^1 ?[-+] ?[a-z]").is_match(&text[figure.span.start..]),
                sentence,
                figure,
            }
        });
        Self {
            text,
            target,
            stated: stated.collect(),
        }
    }

    fn written(&self, stated: &Stated) -> &str {
        &self.text[stated.figure.span.clone()]
    }

    fn verdict(&self, vote: Vote, stated: &Stated, relation: &str) -> Verdict {
        Verdict::new(
            vote,
            format!(
                "The answer gives {}, {relation} {}.",
                self.written(stated),
                self.target.text
            ),
        )
    }

    /// For one check among many: the figure may stand anywhere, as long as the answer commits to it.
    pub fn anywhere(&self) -> Verdict {
        let mut equal = self
            .stated
            .iter()
            .filter(|it| it.fit == Fit::Equal)
            .peekable();
        let Some(first) = equal.peek().copied() else {
            return self.without_match();
        };
        // A short figure can be there by chance, so its sentence must be about the same thing.
        let is_meant = |it: &&Stated| {
            self.stated.len() <= 2
                || it.figure.significant >= 4
                || self
                    .target
                    .shares_words_with(&self.text[it.sentence.clone()])
        };
        let committed: Vec<&Stated> = equal.filter(|it| !self.is_one_of_several(it)).collect();
        match committed.iter().copied().find(is_meant) {
            Some(found) => self.verdict(Vote::Pass, found, "which equals"),
            None if committed.is_empty() => self.verdict(
                Vote::Fail,
                first,
                "but only as one of several candidates for",
            ),
            None => self.verdict(
                Vote::Abstain,
                first,
                "but perhaps for something other than the check's",
            ),
        }
    }

    /// For a reference answer: the figure must be the answer's result, not a step on the way.
    pub fn as_conclusion(&self, kind: CheckKind) -> Verdict {
        let Some(equal) = self.stated.iter().rfind(|it| it.fit == Fit::Equal) else {
            let worked = kind == CheckKind::Agrees && self.stated.len() > 2;
            return match self.stated.iter().find(|it| it.fit == Fit::Close) {
                Some(close) if worked => self.verdict(
                    Vote::Abstain,
                    close,
                    "which rounding on the way may have moved from",
                ),
                None if kind == CheckKind::Calculation
                    && self.stated.iter().all(|it| it.is_given) =>
                {
                    Verdict::new(Vote::Abstain, "The answer gives no result.")
                }
                _ => self.without_match(),
            };
        };
        if self.is_one_of_several(equal) {
            return self.verdict(
                Vote::Fail,
                equal,
                "but only as one of several candidates for",
            );
        }
        let is_rival = |it: &&Stated| it.fit != Fit::Unlike && !it.is_given;
        let concludes = |it: &&Stated| {
            pattern!(
                r"(?i)\b(therefore|thus|hence|answer|in (summary|conclusion))\b|^\W*so\b|\\boxed"
            )
            .is_match(&self.text[it.sentence.clone()])
        };
        let marked = self.stated.iter().filter(is_rival).rfind(concludes);
        let last = marked
            .or(self.stated.iter().rfind(is_rival))
            .unwrap_or(equal);
        let opens = |it: &Stated| {
            it.fit == Fit::Equal
                && it.sentence == self.stated[0].sentence
                && it.sentence.start < 200
        };
        // After an opening result, "so you earn" draws a consequence and gives no other result.
        let is_remark = |it: &Stated| {
            self.stated.iter().any(opens)
                && !pattern!(r"(?i)\b(therefore|answer)\b|\\boxed")
                    .is_match(&self.text[it.sentence.clone()])
        };
        let is_step = |it: &Stated| {
            pattern!(r"^\W{0,3}[-+*/×÷x] ?[($0-9]").is_match(&self.text[it.figure.span.end..])
        };
        if self
            .stated
            .iter()
            .any(|it| it.fit == Fit::Equal && it.sentence == last.sentence && !is_step(it))
        {
            self.verdict(Vote::Pass, equal, "which equals")
        } else if marked.is_some_and(|it| {
            it.sentence.start > equal.sentence.start && it.fit == Fit::Different && !is_remark(it)
        }) {
            self.verdict(Vote::Fail, last, "as its result, not")
        } else if marked.is_none() && self.stated.iter().any(opens) && !self.text.contains('=') {
            self.verdict(Vote::Pass, equal, "which equals")
        } else {
            self.verdict(
                Vote::Abstain,
                equal,
                "but perhaps not as its result; the target is",
            )
        }
    }

    fn without_match(&self) -> Verdict {
        if let Some(doubtful) = self.stated.iter().find(|it| it.fit == Fit::Doubtful) {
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

    /// Whether `stated` stands in a list of alternatives or a range, beside a figure that could not pass.
    fn is_one_of_several(&self, stated: &Stated) -> bool {
        let sentence = &self.text[stated.sentence.clone()];
        let intro = &self.text[self
            .text
            .floor_char_boundary(stated.sentence.start.saturating_sub(120))
            ..stated.sentence.end];
        let hedges = pattern!(
            r"(?i)\b(either|one of|(could|might|may) be|possibl[ey]|candidates?|perhaps|maybe|alternatively)\b"
        );
        let is_rival = |it: &&Stated| {
            matches!(it.fit, Fit::Different | Fit::Close)
                && !it.is_given
                && it.figure.is_rate() == stated.figure.is_rate()
        };
        let near = |it: &&Stated| {
            it.figure.span.start.abs_diff(stated.figure.span.start) < 200
                && (0.1..10.0).contains(&(it.figure.magnitude() / stated.figure.magnitude()))
        };
        self.stated
            .iter()
            .filter(is_rival)
            .filter(near)
            .any(|rival| {
                let (one, other) = (&stated.figure.span, &rival.figure.span);
                let between = self
                    .text
                    .get(one.end.min(other.end)..one.start.max(other.start))
                    .unwrap_or("");
                let is_listed = pattern!(r"^[\s,;*-]*$").is_match(between);
                let lead = &self.text[stated.sentence.start.min(one.start).min(other.start)
                    ..one.start.min(other.start)];
                pattern!(r"(?i)^[\s,;*(]*or( (maybe|perhaps|possibly|about))?[\s*]*$")
                    .is_match(between)
                    || (matches!(between.trim(), "-" | "–") && !sentence.contains(['=', '+']))
                    || (between.trim() == "to"
                        && pattern!(r"(?i)\b(is|was|range of|about|around|roughly)\W*$")
                            .is_match(lead))
                    || (between.trim() == "and" && pattern!(r"(?i)\bbetween\W*$").is_match(lead))
                    || (rival.sentence == stated.sentence
                        && (hedges.is_match(lead)
                            || hedges.is_match(between)
                            || between.contains(", or ") && between.contains(" if ")))
                    || (is_listed
                        && (hedges.is_match(intro)
                            || sentence.contains(" or ")
                            || !self.text.contains(char::is_alphabetic)))
            })
    }
}
