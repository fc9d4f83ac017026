//! A check's one target figure, and how another figure compares with it.

use super::direction::{Direction, LEAD, names_two_sided_item, says_down};
use super::subject::Subject;
use crate::base::figures::{self, Figure, Unit};
use crate::base::text::pattern;
use crate::data::document::{topic_words, topic_words_and_synonyms};
use crate::grading::nearby;
use crate::questions::{Check, CheckKind};

const ASKS_QUANTITY: &str = r"(?ix) \b (?:
    how \x20 (?: much | many )
    | what \x20 (?: percent | amount | share )
    | calculate | compute
    | the \x20 (?: amount | quantity | value ) \x20of
    )";

const ASKS_RATE: &str = r"(?i)\b(as a percent|in (units of )?percent|in basis points|in bps)|\(%\)";

const CONDITION: &str = r"(?ix)
    ^ \W* (?: yes | no ) \b
    | \b (?: not | never                                                       # a negation
           | at \x20 (?: least | most )                                        # or a bound
           | (?: more | less | greater | fewer | higher | lower ) \x20than
           | above | below | exceeds? | under | within | up\x20to
           | or \x20 (?: more | less ) ) \b
    | [<>≤≥]";

pub struct Target {
    pub text: String,
    pub figure: Figure,
    /// The check says more than that the figure is given: a yes or no, a bound, a negation.
    pub has_conditions: bool,
    /// The figure only supports a reference answer that is not itself a quantity, so a right
    /// answer may lack it.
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

/// `None` unless the check has exactly one figure of its own.
pub fn target(question: &str, check: &Check) -> Option<Target> {
    let criteria = &check.criteria;
    let figure = only_figure(criteria, question)?;
    let text = criteria[figure.span.clone()].to_owned();
    let rest = criteria.replacen(&text, " ", 1);
    let words = topic_words(&rest);
    let asked = topic_words(question);
    let new_words = words.iter().filter(|word| !asked.contains(word)).count();
    let is_bound =
        pattern!(r"(?i)\b(over|nearly|almost) $").is_match(&criteria[..figure.span.start]);
    // A reference answer may be a bare figure, so the question says what it is.
    let description = if check.kind == CheckKind::Meets {
        &rest
    } else {
        question
    };
    let asked_scale = if figure.scale.is_none() && !figure.is_rate() {
        figures::stated_scale(&rest).or(figures::stated_scale(question))
    } else {
        None
    };
    Some(Target {
        has_conditions: is_bound || pattern!(CONDITION).is_match(&rest),
        is_detail: check.kind == CheckKind::Agrees
            && !pattern!(ASKS_QUANTITY).is_match(question)
            && new_words > 1,
        asked_scale,
        asks_rate: pattern!(ASKS_RATE).is_match(question),
        is_two_sided: names_two_sided_item(description) || says_down(description),
        subject: Subject::of(&rest, question),
        margin: margin(&figure, check, &rest, question),
        direction: Direction::of(criteria, &figure),
        words,
        text,
        figure,
    })
}

fn only_figure(criteria: &str, question: &str) -> Option<Figure> {
    let mut found = figures::find(criteria);
    found.retain(|figure| !is_name(criteria, figure));
    if found.len() > 1 {
        let given = figures::find(question);
        found.retain(|figure| {
            !given
                .iter()
                .any(|given| given.magnitude() == figure.magnitude())
        });
    }
    let [figure] = <[Figure; 1]>::try_from(found).ok()?;
    Some(figure)
}

/// The check's tolerance, or else half of the figure's last place. `rest` is the check without it.
fn margin(figure: &Figure, check: &Check, rest: &str, question: &str) -> f64 {
    // A reference answer is often padded to two places, whatever its precision.
    let is_padded = check.kind == CheckKind::Agrees
        && figure.unit == Unit::Money
        && !rest.contains(char::is_alphabetic)
        && figures::stated_scale(question).is_some();
    let decimals = if is_padded {
        decimals_without_padding(figure)
    } else {
        figure.decimals
    };
    let margin = tolerance(check, figure).unwrap_or(10_f64.powi(-decimals) / 2.0);
    // A little more, for floating-point error.
    margin * (1.0 + 1e-9) + figure.digits * 1e-14
}

fn decimals_without_padding(figure: &Figure) -> i32 {
    let loses_nothing = |places: &i32| {
        let shift = 10_f64.powi(*places);
        let rounded = Figure {
            digits: (figure.digits * shift).round() / shift,
            ..figure.clone()
        };
        rounded.is_rounding_of(figure.digits)
    };
    (0..=figure.decimals)
        .find(loses_nothing)
        .unwrap_or(figure.decimals)
}

/// In the figure's own digits.
fn tolerance(check: &Check, figure: &Figure) -> Option<f64> {
    let text = check.tolerance.as_deref()?;
    match text.strip_suffix('%') {
        Some(percent) => Some(figure.digits * percent.parse::<f64>().ok()? / 100.0),
        None => text.parse().ok(),
    }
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
    /// How `figure`, which stands in `text`, compares. `stated_scale` applies where it has none of
    /// its own.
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
            if readings.is_empty() {
                Fit::Unlike
            } else if lacks_scale && own.is_rounding_of(figure.digits) {
                Fit::Doubtful
            } else if distance <= (own.digits / 100.0).max(self.margin * 3.0) {
                Fit::Close
            } else {
                Fit::Different
            }
        } else {
            self.fit_in_context(figure, text)
        }
    }

    /// For a figure with the right digits: whether the words round it make it another.
    fn fit_in_context(&self, figure: &Figure, text: &str) -> Fit {
        let before = nearby::before(text, figure, LEAD);
        let lead = pattern!(r"[.!?]\s|\n").split(before).last().unwrap_or("");
        if pattern!(r"(?i)(\bnot|n['’]t)[ *]+$").is_match(lead) {
            return Fit::Different;
        }
        let currency = |text: &str| text.chars().find(|c| "$€£¥".contains(*c));
        let currencies = currency(&self.text).zip(currency(&text[figure.span.clone()]));
        if currencies.is_some_and(|(ours, theirs)| ours != theirs)
            || self.subject.differs(text, figure)
        {
            return Fit::Doubtful;
        }
        if self.figure.digits == 0.0 {
            return Fit::Equal;
        }
        self.fit_of_direction(Direction::of(text, figure), lead)
    }

    /// `lead` is the other figure's sentence, up to the figure.
    fn fit_of_direction(&self, theirs: Direction, lead: &str) -> Fit {
        use Direction::{Bracketed, Down, Negative, Unsaid, Up};

        let is_by_convention = self.is_two_sided || names_two_sided_item(lead);
        match (self.direction, theirs) {
            (Negative | Bracketed | Down, Negative | Bracketed | Down)
            | (Up | Unsaid, Up | Unsaid) => Fit::Equal,
            (Unsaid, Down) if self.is_two_sided => Fit::Equal,
            (Down, Unsaid) | (Up | Unsaid, Bracketed) | (Unsaid, Down) => Fit::Doubtful,
            (Negative | Bracketed, Unsaid) if is_by_convention || says_down(lead) => Fit::Doubtful,
            (Unsaid, Negative) | (Bracketed, Up) if is_by_convention => Fit::Doubtful,
            (Negative | Bracketed, Up | Unsaid)
            | (Down, Up)
            | (Up, Down)
            | (Up | Unsaid, Negative) => Fit::Different,
        }
    }

    /// What `figure` may mean, in the target's own scale and unit.
    fn readings(&self, figure: &Figure, stated_scale: Option<f64>) -> Vec<f64> {
        match (self.figure.unit, figure.unit) {
            (Unit::Percent, Unit::Points)
            | (Unit::Points, Unit::Percent)
            | (Unit::Money, Unit::Multiple)
            | (Unit::Multiple, Unit::Money) => Vec::new(),
            _ if self.figure.is_rate() || figure.is_rate() => self.rate_readings(figure),
            _ => self.amount_readings(figure, stated_scale),
        }
    }

    /// Where either figure is a rate. The other must be one too, or a bare number.
    fn rate_readings(&self, figure: &Figure) -> Vec<f64> {
        let own = &self.figure;
        let converted = figure.magnitude() / own.factor();
        let is_bare = |figure: &Figure| figure.unit == Unit::Plain && figure.scale.is_none();
        let may_omit_unit = if own.is_rate() && figure.is_rate() {
            false
        } else if is_bare(figure) {
            self.asks_rate
        } else if is_bare(own) && self.asked_scale.is_none() {
            // A bare reference such as 0.042 or 4.2 may stand for 4.2%.
            own.digits >= 1.0 || self.asks_rate
        } else {
            return Vec::new();
        };
        if may_omit_unit {
            vec![converted, figure.digits]
        } else {
            vec![converted]
        }
    }

    fn amount_readings(&self, figure: &Figure, stated_scale: Option<f64>) -> Vec<f64> {
        let own = &self.figure;
        let converted = figure.magnitude() / own.factor();
        match (own.scale.or(self.asked_scale), figure.scale) {
            (Some(ours), Some(_)) => vec![figure.magnitude() / ours],
            (Some(ours), None) => std::iter::once(1.0)
                .chain(stated_scale)
                .map(|scale| figure.digits * scale / ours)
                .collect(),
            (None, Some(_)) if own.unit == Unit::Plain && own.digits >= 1.0 => {
                vec![converted, figure.digits]
            }
            (None, _) => vec![converted],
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

    /// Whether the target is a small whole number that `text` spells out.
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
            text.split(|c: char| !c.is_alphabetic()).any(|word| {
                own.split('|')
                    .any(|spelling| spelling.eq_ignore_ascii_case(word))
            })
        })
    }
}
