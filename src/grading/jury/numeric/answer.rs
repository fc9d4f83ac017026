//! The figures that an answer states, and whether it commits to the one that a check wants.

use std::ops::Range;

use super::doubt::is_in_words;
use super::reading::{Asked, Reading};
use super::target::{Fit, Target};
use crate::base::figures::Figure;
use crate::questions::CheckKind;
use crate::store::{Verdict, Vote};

/// An answer with no more figures than this gives a result without its working.
pub const FEW_FIGURES: usize = 2;
/// A sentence that starts within this many bytes can be the answer's opening.
const OPENING: usize = 200;
/// How far apart, in bytes, two figures can be offered as alternatives.
const ALTERNATIVES_REACH: usize = 200;
/// How far before a sentence, in bytes, the words that introduce a list may stand.
const INTRODUCTION: usize = 120;

/// All that comes before the figure of a sentence which offers one more value.
const SECOND_GUESS: &str = r"(?ix) ^ \W*
    (?: (?: (?: or | alternatively ) ,? \x20 )? it \x20 (?: could | might | may ) \x20 (?: also \x20 )? be
      | (?: or \x20 )? (?: maybe | perhaps | possibly ) (?: \x20 it (?: \x20is | \x20was | ['’]s ) )?
    ) (?: \x20 (?: about | around ) )? \W* $";

pub const EQUALS: &str = "which equals";
pub const ONE_OF_SEVERAL: &str = "but only as one of several candidates for";

pub struct Answer<'a> {
    pub reading: &'a Reading,
    pub text: &'a str,
    pub target: &'a Target,
    pub stated: Vec<Stated<'a>>,
    /// The scale of figures that have none of their own.
    pub scale: Option<f64>,
}

pub struct Stated<'a> {
    pub figure: &'a Figure,
    pub fit: Fit,
    sentence: Range<usize>,
    /// It repeats a figure of the question, or is the 1 of a formula's `1 + r`.
    is_given: bool,
}

impl Stated<'_> {
    /// Whether it is of the target's kind and the answer's own, so that it could be the result.
    pub fn is_candidate(&self) -> bool {
        self.fit != Fit::Unlike && !self.is_given
    }

    /// Whether it could not pass, and is enough like `other` to be offered in its place.
    pub fn is_rival_of(&self, other: &Self) -> bool {
        matches!(self.fit, Fit::Different | Fit::Close)
            && !self.is_given
            && self.figure.is_rate() == other.figure.is_rate()
            && (0.1..10.0).contains(&(self.figure.magnitude() / other.figure.magnitude()))
    }
}

impl<'a> Answer<'a> {
    pub fn compare(question: &Asked, reading: &'a Reading, target: &'a Target) -> Self {
        let text = reading.text.as_str();
        let scale = reading.scale.or(question.scale);
        let mut stated = Vec::with_capacity(reading.figures.len());
        for (figure, sentence) in &reading.figures {
            let is_formula = figure.digits == 1.0
                && phrase!(r"^1 ?[-+] ?[a-z]").is_match(&text[figure.span.start..]);
            stated.push(Stated {
                figure,
                fit: target.fit(figure, text, scale),
                sentence: sentence.clone(),
                is_given: is_formula
                    || question.figures.iter().any(|it| it.digits == figure.digits),
            });
        }
        Self {
            reading,
            text,
            target,
            stated,
            scale,
        }
    }

    /// Whether it has any figure that the question did not give.
    pub fn has_result(&self) -> bool {
        self.stated.iter().any(|stated| !stated.is_given)
    }

    pub fn with_fit(&self, fit: Fit) -> impl DoubleEndedIterator<Item = &Stated<'a>> {
        self.stated.iter().filter(move |stated| stated.fit == fit)
    }

    fn sentence(&self, stated: &Stated) -> &str {
        &self.text[stated.sentence.clone()]
    }

    pub fn verdict(&self, vote: Vote, stated: &Stated, relation: &str) -> Verdict {
        let written = &self.text[stated.figure.span.clone()];
        let target = &self.target.text;
        Verdict::new(
            vote,
            format!("The answer gives {written}, {relation} {target}."),
        )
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
        phrase!(r"(?i)\b(therefore|thus|hence|answer|in (summary|conclusion))\b|^\W*so\b|[\\]boxed")
            .is_match(self.sentence(stated))
    }

    /// Whether arithmetic goes on from it.
    fn is_step(&self, stated: &Stated) -> bool {
        phrase!(r"^\W{0,3}[-+*/×÷x] ?[($0-9]").is_match(&self.text[stated.figure.span.end..])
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
            && !phrase!(r"(?i)\b(therefore|answer)\b|[\\]boxed").is_match(self.sentence(concluded));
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

    pub fn without_match(&self) -> Verdict {
        if let Some(doubtful) = self.with_fit(Fit::Doubtful).next() {
            return self.verdict(
                Vote::Abstain,
                doubtful,
                "whose sign, unit or subject is unclear beside",
            );
        }
        let target = &self.target.figure;
        if self
            .reading
            .other_values
            .iter()
            .any(|value| target.is_rounding_of(*value))
        {
            return Verdict::new(
                Vote::Abstain,
                "The answer has digits that can be read in two ways.",
            );
        }
        if is_in_words(target, self.text) {
            return Verdict::new(Vote::Abstain, "The answer may give the figure in words.");
        }
        Verdict::new(
            Vote::Fail,
            format!("No figure in the answer equals {}.", self.target.text),
        )
    }

    /// Whether `stated` stands in a list of alternatives or a range, beside a figure that could not
    /// pass.
    pub fn is_one_of_several(&self, stated: &Stated) -> bool {
        let start = stated.figure.span.start;
        let first = (self.stated)
            .partition_point(|other| other.figure.span.start + ALTERNATIVES_REACH <= start);
        self.stated[first..]
            .iter()
            .take_while(|other| other.figure.span.start < start + ALTERNATIVES_REACH)
            .any(|other| other.is_rival_of(stated) && self.are_alternatives(stated, other))
    }

    fn are_alternatives(&self, stated: &Stated, rival: &Stated) -> bool {
        let ours = &stated.figure.span;
        let theirs = &rival.figure.span;
        let first_start = ours.start.min(theirs.start);
        let lead = &self.text[stated.sentence.start.min(first_start)..first_start];
        let gap = ours.end.min(theirs.end)..ours.start.max(theirs.start);
        let between = self.text.get(gap).unwrap_or("");
        let between = &*phrase!(r"^ (days|years|points|shares|times)\b").replace(between, "");
        let sentence = self.sentence(stated);

        let is_either =
            phrase!(r"(?i)^[\s,;*(]*or( (maybe|perhaps|possibly|about))?[\s*]*$").is_match(between);
        let is_hedged = rival.sentence == stated.sentence
            && (hedges(lead)
                || hedges(between)
                || (between.contains(", or ") && between.contains(" if ")));
        let later = if ours.start > theirs.start {
            stated
        } else {
            rival
        };
        let is_second_guess = rival.sentence != stated.sentence && self.is_another_guess(later);
        let is_listed = phrase!(r"^[\s,;*-]*$").is_match(between);
        is_either
            || is_hedged
            || is_second_guess
            || is_range(lead, between, sentence)
            || (is_listed && self.lists_guesses(stated))
    }

    /// Whether its sentence does nothing but offer it as one more value.
    fn is_another_guess(&self, stated: &Stated) -> bool {
        let Range { start, end } = stated.sentence;
        let span = &stated.figure.span;
        phrase!(SECOND_GUESS).is_match(&self.text[start..span.start])
            && phrase!(r"^( [a-z]+)?\W*$").is_match(&self.text[span.end..end])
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
        "to" => phrase!(r"(?i)\b(is|was|range of|about|around|roughly)\W*$").is_match(lead),
        "and" => phrase!(r"(?i)\bbetween\W*$").is_match(lead),
        _ => false,
    }
}

fn hedges(text: &str) -> bool {
    phrase!(
        r"(?ix) \b (?:
        either | one\x20of | (?: could | might | may ) \x20be
        | possibl[ey] | candidates? | perhaps | maybe | alternatively
        ) \b"
    )
    .is_match(text)
}
