//! A check's one target figure, and how another figure compares with it.

use super::claim::{
    counted_word, has_conditions, has_several_claims, next_word, only_figure, own_figures,
};
use super::direction::{Direction, LEAD, names_only_loss, names_two_sided_item, says_down};
use super::doubt::may_be_part;
use super::place::Place;
use super::reading::Asked;
use super::subject::Subject;
use super::words::Word;
use crate::base::figures::{self, Figure, Unit};
use crate::grading::nearby;
use crate::questions::{Check, CheckKind};

pub struct Target {
    pub text: String,
    pub figure: Figure,
    /// The check says more than that the figure is given: a yes or no, a bound, a negation.
    pub has_conditions: bool,
    /// The figure only supports a reference answer that is not itself a quantity, so a right
    /// answer may lack it.
    pub is_detail: bool,
    /// An answer may give the figure and still miss the rest of the check.
    pub has_several_claims: bool,
    pub has_tolerance: bool,
    /// It is a dealbreaker with a tolerance, in the question's own words, and so seems to be what
    /// the question asks for.
    pub is_result: bool,
    /// What it counts, if it is a small count within a sentence.
    pub counted: Option<Word>,
    pub subject: Subject,
    /// The check says "about".
    pub is_approximate: bool,
    /// It is whole or has a unit of its own, as "0.8 GW" has, and so is no rate written as a decimal.
    is_no_rate: bool,
    /// The check calls it a loss, so a minus or brackets say the same.
    is_loss: bool,
    /// The question's, for a target without its own.
    asked_scale: Option<f64>,
    /// The question names the rate's unit, so that an answer may leave it out.
    asks_rate: bool,
    /// It is an outlay or a loss, whose sign is a matter of convention.
    is_two_sided: bool,
    /// How far off a figure may be, in the target's own digits.
    margin: f64,
    direction: Direction,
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
    Target::of(&Asked::read(question), check)
}

/// A target for each figure of the check.
pub fn targets(question: &str, check: &Check) -> Vec<Target> {
    let question = Asked::read(question);
    own_figures(&check.criteria, &question)
        .into_iter()
        .map(|figure| Target::at(&question, check, figure))
        .collect()
}

/// The check's tolerance, or else half of the figure's last place. `rest` is the check without it.
fn margin(figure: &Figure, check: &Check, rest: &str, question: &Asked) -> f64 {
    // A reference answer is often padded to two places, whatever its precision.
    let is_padded = check.kind == CheckKind::Agrees
        && figure.unit == Unit::Money
        && !rest.contains(char::is_alphabetic)
        && question.scale.is_some();
    let decimals = if is_padded {
        decimals_without_padding(figure)
    } else {
        figure.decimals
    };
    // Half a million is not "$0M", though it rounds to that.
    let is_nothing = figure.digits == 0.0 && !figure.is_rate() && figure.decimals == 0;
    let rounding = if is_nothing {
        0.0
    } else {
        10_f64.powi(-decimals) / 2.0
    };
    let margin = tolerance(check, figure).unwrap_or(rounding);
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

impl Target {
    pub(super) fn of(question: &Asked, check: &Check) -> Option<Self> {
        let figure = only_figure(&check.criteria, question)?;
        Some(Self::at(question, check, figure))
    }

    fn at(question: &Asked, check: &Check, figure: Figure) -> Self {
        let criteria = &check.criteria;
        let rest = [&criteria[..figure.span.start], &criteria[figure.span.end..]].join(" ");
        let subject = Subject::of(&rest, question);
        let is_sentence = check.kind == CheckKind::Meets;
        // A reference answer may be a bare figure, so the question says what it is.
        let description = if is_sentence { &rest } else { &question.text };
        // "In millions" is said of amounts, and not of the ratios that are worked out from them.
        let is_ratio = figure.is_rate()
            || figure.unit == Unit::Multiple
            || criteria[figure.span.end..].starts_with(" days");
        let asked_scale = if figure.scale.is_none() && !is_ratio {
            figures::stated_scale(&rest).or(question.scale)
        } else {
            None
        };
        Self {
            text: criteria[figure.span.clone()].to_owned(),
            has_conditions: has_conditions(criteria, &figure),
            is_detail: check.kind == CheckKind::Agrees
                && !question.is_for_quantity
                && subject.new_words() > 1,
            has_several_claims: is_sentence && has_several_claims(criteria),
            has_tolerance: check.tolerance.is_some(),
            is_result: check.dealbreaker && check.tolerance.is_some() && subject.new_words() == 0,
            counted: counted_word(criteria, &figure).filter(|_| is_sentence),
            is_no_rate: is_sentence
                && !question.is_for_rate
                && (figure.decimals == 0 || next_word(criteria, &figure).is_some()),
            is_approximate: phrase!(r"(?i)(\b(approximately|about|roughly|around) |~)$")
                .is_match(&criteria[..figure.span.start]),
            is_loss: is_sentence && names_only_loss(&rest),
            asked_scale,
            asks_rate: question.is_for_rate,
            is_two_sided: names_two_sided_item(description) || says_down(description),
            subject,
            margin: margin(&figure, check, &rest, question),
            direction: Direction::of(criteria, &figure),
            figure,
        }
    }

    /// Whether `reading`, in the target's own scale and unit, is near enough to pass.
    pub fn allows(&self, reading: f64) -> bool {
        (reading - self.figure.digits).abs() <= self.margin
    }

    /// How `figure`, which stands in `text`, compares. `stated_scale` applies where it has none of
    /// its own.
    pub fn fit(&self, figure: &Figure, text: &str, stated_scale: Option<f64>) -> Fit {
        let own = &self.figure;
        let Some(reading) = self.nearest_reading(figure, stated_scale) else {
            return Fit::Unlike;
        };
        let distance = (reading - own.digits).abs();
        if distance <= self.margin {
            return self.fit_in_context(figure, text);
        }
        let lacks_scale = figure.scale.is_none()
            && !figure.is_rate()
            && ((own.scale.is_some() && stated_scale.is_none()) || own.is_rate());
        if lacks_scale && own.is_rounding_of(figure.digits) {
            Fit::Doubtful
        } else if distance <= (own.digits / 100.0).max(self.margin * 3.0) {
            Fit::Close
        } else {
            Fit::Different
        }
    }

    /// How far `figure` is from the target, as a share of the target.
    pub(super) fn error_of(&self, figure: &Figure, stated_scale: Option<f64>) -> f64 {
        let reading = self.nearest_reading(figure, stated_scale);
        reading.map_or(f64::INFINITY, |it| (it / self.figure.digits - 1.0).abs())
    }

    /// Whether `figure` is the target, rounded to fewer places than the check has.
    pub(super) fn rounds_to(&self, figure: &Figure, stated_scale: Option<f64>) -> bool {
        let reading = self.nearest_reading(figure, stated_scale);
        reading.is_some_and(|it| figure.is_rounding_of(figure.digits * self.figure.digits / it))
    }

    /// `figure` in the target's own scale and unit, unless it is of another kind.
    pub fn nearest_reading(&self, figure: &Figure, stated_scale: Option<f64>) -> Option<f64> {
        let distance = |digits: &f64| (digits - self.figure.digits).abs();
        let readings = self.readings(figure, stated_scale)?;
        readings
            .into_iter()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// For a figure with the right digits: whether the words round it make it another.
    fn fit_in_context(&self, figure: &Figure, text: &str) -> Fit {
        let before = nearby::before(text, figure, LEAD);
        let lead = phrase!(r"[.!?]\s|\n").split(before).last().unwrap_or("");
        if phrase!(r"(?i)(\bnot|n['’]t)[ *]+$").is_match(lead) {
            return Fit::Different;
        }
        if figures::currencies_differ(&self.text, &text[figure.span.clone()])
            || may_be_part(text, figure)
            || self.subject.differs(text, &Place::of(text, figure))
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
            (Unsaid, Negative | Bracketed) if self.is_loss => Fit::Equal,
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

    /// What `figure` may mean, in the target's own scale and unit. The two readings may be the same.
    fn readings(&self, figure: &Figure, stated_scale: Option<f64>) -> Option<[f64; 2]> {
        match (self.figure.unit, figure.unit) {
            (Unit::Percent, Unit::Points)
            | (Unit::Points, Unit::Percent)
            | (Unit::Money, Unit::Multiple)
            | (Unit::Multiple, Unit::Money) => None,
            _ if self.figure.is_rate() || figure.is_rate() => self.rate_readings(figure),
            _ => Some(self.amount_readings(figure, stated_scale)),
        }
    }

    /// Where either figure is a rate. The other must be one too, or a bare number.
    fn rate_readings(&self, figure: &Figure) -> Option<[f64; 2]> {
        let own = &self.figure;
        let converted = figure.magnitude() / own.factor();
        let is_bare = |figure: &Figure| figure.unit == Unit::Plain && figure.scale.is_none();
        let may_omit_unit = if own.is_rate() && figure.is_rate() {
            false
        } else if is_bare(figure) {
            // A whole number beside a rate with decimals is more likely a rank or a count.
            self.asks_rate && (figure.decimals > 0 || own.digits.fract() == 0.0)
        } else if is_bare(own) && self.asked_scale.is_none() && !self.is_no_rate {
            // A bare reference such as 0.042 or 4.2 may stand for 4.2%.
            own.digits >= 1.0 || self.asks_rate
        } else {
            return None;
        };
        Some([
            converted,
            if may_omit_unit {
                figure.digits
            } else {
                converted
            },
        ])
    }

    fn amount_readings(&self, figure: &Figure, stated_scale: Option<f64>) -> [f64; 2] {
        let own = &self.figure;
        let converted = figure.magnitude() / own.factor();
        match (own.scale.or(self.asked_scale), figure.scale) {
            (Some(ours), Some(_)) => [figure.magnitude() / ours; 2],
            (Some(ours), None) => {
                [1.0, stated_scale.unwrap_or(1.0)].map(|scale| figure.digits * scale / ours)
            }
            (None, Some(_)) if own.unit == Unit::Plain && own.digits >= 1.0 => {
                [converted, figure.digits]
            }
            (None, _) => [converted; 2],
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
}
