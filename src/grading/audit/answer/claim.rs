//! A figure of an answer, with all that the answer says of it.

use crate::base::figures::{Figure, Sign, Unit};
use crate::grading::audit::language::period::Period;
use crate::grading::audit::language::sentence::Tie;
use crate::grading::audit::language::wording::{Direction, Words, phrase, scale_word};

/// Where a figure stands in the answer.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Position {
    /// Its table, list or paragraph.
    pub block: usize,
    pub line: usize,
    /// Its sentence or table row, counted through the answer.
    pub sentence: usize,
    /// Its table column.
    pub column: Option<usize>,
}

/// Where a label's words come from, the least sure first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// From another figure, or from further away.
    Borrowed,
    Clause,
    /// From the row and the column of a cell that has no words.
    Headings,
}

#[derive(Debug, Clone)]
pub struct Label {
    pub text: String,
    pub origin: Origin,
    /// Of the question, and of the sentences before it in its paragraph.
    pub topic: Words,
    /// Of its clause, or of its row and column.
    pub own: Words,
    pub with_synonyms: Words,
    /// Of its whole sentence or row, with synonyms.
    pub line: Words,
    /// The same with the headings above.
    pub wider: Words,
}

#[derive(Debug, Clone)]
pub struct Claim {
    pub figure: Figure,
    /// The digits that it may be a rounding of.
    pub bounds: (f64, f64),
    /// The scale that its surroundings state.
    pub stated_scale: Option<f64>,
    /// It stands in a table that sets that scale, so no other will do.
    pub is_bound: bool,
    pub label: Label,
    /// What it is said to be a share or a multiple of.
    pub base: Words,
    /// Its clause, or its cell with its row's and column's headings.
    pub wording: String,
    /// Its sentence, or its row with the table's headings.
    pub context: String,
    pub period: Period,
    pub year_tie: Tie,
    pub length_tie: Tie,
    pub companies: Vec<usize>,
    pub company_tie: Tie,
    /// It is what another figure is compared with.
    pub is_comparative: bool,
    /// Its words or headings call it a change, and not a level.
    pub is_change: bool,
    pub direction: Option<Direction>,
    /// Its table row shows negative figures as such, so one without a sign is positive.
    pub is_in_signed_row: bool,
    /// It is a bare number in a formula.
    pub is_operand: bool,
    /// The ratio of the stock split that the answer speaks of.
    pub split: Option<u8>,
    pub position: Position,
    /// It may be part of a name, as in "737 MAX", so it counts only if it is traced.
    pub is_doubtful: bool,
}

impl Claim {
    pub fn rounds(&self, digits: f64) -> bool {
        (self.bounds.0..=self.bounds.1).contains(&digits.abs())
    }

    /// What one unit of its digits is worth, where the answer leaves no doubt.
    pub fn unit(&self) -> Option<f64> {
        if self.figure.is_rate() || self.figure.scale.is_some() {
            return Some(self.figure.factor());
        }
        self.stated_scale.filter(|_| self.is_bound)
    }

    /// Whether it may be `digits` of a source whose unit is worth one of `scales`.
    pub fn may_quote(&self, digits: f64, scales: &[f64]) -> bool {
        let is_at = |unit: f64| {
            scales
                .iter()
                .any(|scale| self.rounds(digits * scale / unit))
        };
        match self.unit() {
            Some(unit) => is_at(unit),
            None => self.rounds(digits) || is_at(1.0) || self.stated_scale.is_some_and(is_at),
        }
    }

    /// A source's `digits` at the scale of the claim's own.
    pub fn unrounded(&self, digits: f64) -> Option<f64> {
        let scales = [1.0, 1e-3, 1e3, 1e-6, 1e6, 1e-9, 1e9, 1e2, 1e-2, 1e4, 1e-12];
        scales
            .into_iter()
            .map(|scale| digits.abs() * scale)
            .find(|it| self.rounds(*it))
    }

    /// Other `digits` in the claim's unit, with a decimal more where they need one.
    pub fn written_as(&self, digits: f64) -> String {
        let decimals = self.figure.decimals.clamp(0, 8) as usize + 1;
        let number = format!("{digits:.decimals$}");
        let number = number
            .strip_suffix('0')
            .unwrap_or(&number)
            .trim_end_matches('.');
        let unit = match self.figure.unit {
            Unit::Percent => "%",
            Unit::Points => " points",
            Unit::BasisPoints => " basis points",
            Unit::Multiple => "x",
            Unit::Plain | Unit::Money => self.figure.scale.map_or("", scale_word),
        };
        format!("{number}{unit}")
    }

    /// Whether it says what something is, and not how it moved.
    pub fn is_level(&self) -> bool {
        !self.is_change && !self.is_rise_or_fall()
    }

    /// Whether it says that something moved by this much, in words and not only with a minus sign.
    pub fn is_rise_or_fall(&self) -> bool {
        self.direction.is_some() && self.sign() > 0.0
    }

    pub fn sign(&self) -> f64 {
        let is_negative = match self.figure.sign {
            Sign::Minus => true,
            Sign::Brackets => self.position.column.is_some(),
            _ => false,
        };
        if is_negative { -1.0 } else { 1.0 }
    }
}

/// The digits that `figure` may stand for, given the words `before` it, such as "nearly".
pub fn bounds(figure: &Figure, before: &str) -> (f64, f64) {
    let (low, high) = figure.rounding_bounds();
    let digits = figure.digits;
    if digits == 0.0 {
        return (low, high);
    }
    let last_place = 10_f64.powi(digits.log10().floor() as i32 + 1 - figure.significant as i32);
    let hedge = phrase!(
        r"(?: \b (?<above> over | above | more \s than | at \s least | exceed[a-z]* ) | (?<sign> > )
            | \b (?<below> nearly | almost | under | below | less \s than | close \s to )
            | \b (?: about | around | roughly | approximately | approx\. | some ) | ~ | ≈
          ) [\s*+]* $"
    );
    let reach = |share: f64| last_place.min(digits * share);
    let margin = match hedge.captures(before) {
        Some(found) if found.name("above").or(found.name("sign")).is_some() => {
            return (low, high.max(digits + reach(0.15)));
        }
        Some(found) if found.name("below").is_some() => {
            return (low.min(digits - reach(0.1)), high);
        }
        Some(_) => reach(0.1) / 2.0,
        // The zeros of "15,700" and of "120 basis points" may stand for any digits.
        None if last_place >= 100.0 || figure.unit == Unit::BasisPoints => reach(0.1) / 2.0,
        None => 0.0,
    };
    (low.min(digits - margin), high.max(digits + margin))
}
