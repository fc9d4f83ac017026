//! A check's one target figure, and how another figure compares with it.

use super::direction::{DOWN, Direction, TWO_SIDED, direction};
use super::subject::Subject;
use crate::base::figures::{self, Figure, Unit};
use crate::base::text::pattern;
use crate::data::document::{topic_words, topic_words_and_synonyms};
use crate::questions::{Check, CheckKind};

const ASKS_QUANTITY: &str = r"(?i)\b(how (much|many)|what (percent|amount|share)|calculate|compute|the (amount|quantity|value) of)";

pub struct Target {
    pub text: String,
    pub figure: Figure,
    /// The check says more than that the figure is given: a yes or no, a bound, a negation.
    pub has_conditions: bool,
    /// The figure only supports a reference answer that is not itself a quantity, so a right answer may lack it.
    pub is_detail: bool,
    /// The question's, for a target without its own.
    asked_scale: Option<f64>,
    /// The question names the rate's unit, so that an answer may leave it out.
    asks_rate: bool,
    /// It is an outlay or a loss, whose sign is a matter of convention.
    is_two_sided: bool,
    subject: Subject,
    /// How far off a figure may be, in the target's own digits.
    margin: f64,
    direction: Direction,
    words: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Equal,
    /// Its digits are right, but its sign, unit or subject is in doubt.
    Doubtful,
    /// Off by less than a percent, or by one in the last place.
    Close,
    Different,
    /// Of another kind, as a percentage is from a sum of money.
    Unlike,
}

pub fn target(question: &str, check: &Check) -> Option<Target> {
    let (criteria, given) = (&check.criteria, figures::find(question));
    let mut found = figures::find(criteria);
    found.retain(|figure| !is_name(criteria, figure));
    if found.len() > 1 {
        found.retain(|figure| !given.iter().any(|it| it.magnitude() == figure.magnitude()));
    }
    let [figure] = <[Figure; 1]>::try_from(found).ok()?;
    let text = criteria[figure.span.clone()].to_owned();
    let rest = criteria.replacen(&text, " ", 1);
    // A reference answer is often padded to two places, whatever its precision.
    let padding = (0..=figure.decimals).find(|places| {
        Figure {
            digits: (figure.digits * 10_f64.powi(*places)).round() / 10_f64.powi(*places),
            ..figure.clone()
        }
        .is_rounding_of(figure.digits)
    });
    let is_padded = check.kind == CheckKind::Agrees
        && figure.unit == Unit::Money
        && !rest.contains(char::is_alphabetic)
        && figures::stated_scale(question).is_some();
    let step = 10_f64.powi(-padding.filter(|_| is_padded).unwrap_or(figure.decimals));
    let tolerance = check
        .tolerance
        .as_deref()
        .and_then(|text| match text.strip_suffix('%') {
            Some(share) => share
                .parse()
                .ok()
                .map(|share: f64| figure.digits * share / 100.0),
            None => text.parse().ok(),
        });
    let conditions = pattern!(
        r"(?i)^\W*(yes|no)\b|\b(not|never|at (least|most)|(more|less|greater|fewer|higher|lower) than|above|below|exceeds?|under|within|up to|or (more|less))\b|[<>≤≥]"
    );
    let asked = topic_words(question);
    Some(Target {
        has_conditions: conditions.is_match(&rest)
            || pattern!(r"(?i)\b(over|nearly|almost) $").is_match(&criteria[..figure.span.start]),
        asks_rate: pattern!(
            r"(?i)\b(as a percent|in (units of )?percent|in basis points|in bps)|\(%\)"
        )
        .is_match(question),
        is_two_sided: [pattern!(TWO_SIDED), pattern!(DOWN)].iter().any(|words| {
            words.is_match(if check.kind == CheckKind::Meets {
                &rest
            } else {
                question
            })
        }),
        subject: Subject::of(&rest, question),
        is_detail: check.kind == CheckKind::Agrees
            && !pattern!(ASKS_QUANTITY).is_match(question)
            && topic_words(&rest)
                .iter()
                .filter(|word| !asked.contains(word))
                .count()
                > 1,
        asked_scale: figures::stated_scale(&rest)
            .or(figures::stated_scale(question))
            .filter(|_| figure.scale.is_none() && !figure.is_rate()),
        margin: tolerance.unwrap_or(step / 2.0) * (1.0 + 1e-9) + figure.digits * 1e-14,
        direction: direction(criteria, &figure),
        words: topic_words(&rest),
        text,
        figure,
    })
}

/// Whether a bare whole number belongs to a name, as in "Microsoft 365" and "737 MAX".
fn is_name(text: &str, figure: &Figure) -> bool {
    text[figure.span.clone()]
        .bytes()
        .all(|byte| byte.is_ascii_digit())
        && (pattern!(r"\s[A-Z][A-Za-z]+ $").is_match(&text[..figure.span.start])
            || pattern!(r"^[ -][A-Z]").is_match(&text[figure.span.end..]))
}

impl Target {
    /// How `figure`, which stands in `text`, compares. `stated_scale` applies where it has none of its own.
    pub fn fit(&self, figure: &Figure, text: &str, stated_scale: Option<f64>) -> Fit {
        let own = &self.figure;
        let readings = self.readings(figure, stated_scale);
        let distance = readings
            .iter()
            .map(|digits| (digits - own.digits).abs())
            .fold(f64::INFINITY, f64::min);
        if distance > self.margin {
            let lacks_scale = figure.scale.is_none()
                && !figure.is_rate()
                && ((own.scale.is_some() && stated_scale.is_none()) || own.is_rate());
            return match () {
                () if readings.is_empty() => Fit::Unlike,
                () if lacks_scale && own.is_rounding_of(figure.digits) => Fit::Doubtful,
                () if distance <= (own.digits / 100.0).max(self.margin * 3.0) => Fit::Close,
                () => Fit::Different,
            };
        }
        let before = &text
            [text.floor_char_boundary(figure.span.start.saturating_sub(90))..figure.span.start];
        let lead = pattern!(r"[.!?]\s|\n").split(before).last().unwrap_or("");
        let currency = |text: &str| text.chars().find(|c| "$€£¥".contains(*c));
        let currencies = currency(&self.text).zip(currency(&text[figure.span.clone()]));
        let is_by_convention = self.is_two_sided || pattern!(TWO_SIDED).is_match(lead);
        use Direction::{Bracketed, Down, Negative, Unsaid, Up};
        match (self.direction, direction(text, figure)) {
            _ if pattern!(r"(?i)(\bnot|n['’]t)[ *]+$").is_match(lead) => Fit::Different,
            _ if currencies.is_some_and(|(ours, theirs)| ours != theirs)
                || self.subject.differs(text, figure) =>
            {
                Fit::Doubtful
            }
            _ if own.digits == 0.0 => Fit::Equal,
            (Negative | Bracketed | Down, Negative | Bracketed | Down)
            | (Up | Unsaid, Up | Unsaid) => Fit::Equal,
            (Unsaid, Down) if self.is_two_sided => Fit::Equal,
            (Down, Unsaid) | (Up | Unsaid, Bracketed) | (Unsaid, Down) => Fit::Doubtful,
            (Negative | Bracketed, Unsaid) if is_by_convention || pattern!(DOWN).is_match(lead) => {
                Fit::Doubtful
            }
            (Unsaid, Negative) | (Bracketed, Up) if is_by_convention => Fit::Doubtful,
            (Negative | Bracketed, Up | Unsaid)
            | (Down, Up)
            | (Up, Down)
            | (Up | Unsaid, Negative) => Fit::Different,
        }
    }

    /// What `figure` may mean, in the target's own scale and unit.
    pub fn readings(&self, figure: &Figure, stated_scale: Option<f64>) -> Vec<f64> {
        let own = &self.figure;
        let converted = figure.magnitude() / own.factor();
        match (own.unit, figure.unit) {
            (Unit::Percent, Unit::Points)
            | (Unit::Points, Unit::Percent)
            | (Unit::Money, Unit::Multiple)
            | (Unit::Multiple, Unit::Money) => Vec::new(),
            _ if own.is_rate() && figure.is_rate() => vec![converted],
            (_, Unit::Plain) if own.is_rate() && figure.scale.is_none() => {
                std::iter::once(converted)
                    .chain(self.asks_rate.then_some(figure.digits))
                    .collect()
            }
            _ if own.is_rate() => Vec::new(),
            // A bare reference such as 0.042 or 4.2 may stand for 4.2%.
            (unit, _) if figure.is_rate() => Vec::from_iter(
                std::iter::once(converted)
                    .chain((own.digits >= 1.0 || self.asks_rate).then_some(figure.digits))
                    .filter(|_| unit == Unit::Plain && own.scale.or(self.asked_scale).is_none()),
            ),
            _ => match (own.scale.or(self.asked_scale), figure.scale) {
                (Some(ours), Some(_)) => vec![figure.magnitude() / ours],
                (Some(ours), None) => [Some(1.0), stated_scale]
                    .into_iter()
                    .flatten()
                    .map(|scale| figure.digits * scale / ours)
                    .collect(),
                (None, Some(_)) if own.unit == Unit::Plain && own.digits >= 1.0 => {
                    vec![converted, figure.digits]
                }
                (None, _) => vec![converted],
            },
        }
    }

    /// Whether `digits`, from a source that states no unit, could be the target at some scale.
    pub fn could_be(&self, digits: f64) -> bool {
        let factors: &[f64] = if self.figure.is_rate() {
            &[1.0, 1e2, 1e4]
        } else {
            &[1.0, 1e-2, 1e-3, 1e-6, 1e-9, 1e3]
        };
        factors
            .iter()
            .any(|factor| (digits.abs() * factor - self.figure.digits).abs() <= self.margin)
    }

    pub fn shares_words_with(&self, text: &str) -> bool {
        self.words.is_empty()
            || topic_words_and_synonyms(text)
                .iter()
                .any(|word| self.words.contains(word))
    }

    pub fn could_be_in_words(&self, text: &str) -> bool {
        let words = [
            "zero|none|no|not",
            "one",
            "two",
            "three",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "eleven",
            "twelve",
        ];
        let own = words
            .get(self.figure.digits as usize)
            .filter(|_| self.figure.digits.fract() == 0.0);
        own.is_some_and(|own| {
            text.split(|c: char| !c.is_alphabetic())
                .any(|word| own.split('|').any(|it| it.eq_ignore_ascii_case(word)))
        })
    }
}
