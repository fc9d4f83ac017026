//! A calculation with its inputs traced, and the figures that its result may be quoted as.

use std::rc::Rc;

use super::derive;
use super::formula::{Formula, Step};
use super::operand::Operand;
use crate::base::figures::Figure;
use crate::base::text::pattern;
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::evidence::index::{Entry, Index, could_be};
use crate::grading::audit::evidence::material::Calculation;
use crate::grading::audit::finding::Finding;
use crate::grading::audit::language::sentence::Tie;
use crate::grading::audit::language::wording::{Direction, speaks_of_effect};
use crate::grading::audit::quoting::quote;
use crate::grading::audit::quoting::search::DISTINCTIVE;
use crate::grading::audit::{Mark, MistakeKind, Source, Traced};

pub struct Worked<'a> {
    pub calculation: &'a Calculation,
    pub inputs: Vec<Traced>,
    /// Where its inputs were read.
    pub entries: Vec<Rc<Entry<'a>>>,
    /// What one unit of an input is worth, for each scale among them. Empty where none is known.
    pub units: Vec<f64>,
}

/// The calculation whose result `claim` is: a sound one of its company, if there is any.
pub fn account_for<'a>(
    claim: &Claim,
    calculations: &[Worked<'a>],
    index: &Index<'a>,
) -> Option<Finding<'a>> {
    let is_short = claim.figure.significant < 3;
    let fitting = calculations.iter().filter(|it| {
        it.fits(&claim.figure, &|digits| claim.rounds(digits))
            && !(is_short && claim.company_tie > Tie::Inherited && it.is_of_other_company(claim))
    });
    let worked = fitting.max_by_key(|it| {
        (
            it.is_sound(),
            !it.is_of_other_company(claim),
            it.other_period(claim, index).is_none(),
            it.shared_words(claim),
        )
    })?;
    let finding = Finding {
        unrounded: claim.unrounded(worked.calculation.value),
        ..worked.finding()
    };
    // Beside a calculation for the period that was asked about, this one may be there for comparison.
    let is_compared = claim.is_comparative
        || (claim.year_tie < Tie::Stated && calculations.iter().any(|it| it.has_input_for(claim)));
    if let Some(says) = worked.other_period(claim, index).filter(|_| !is_compared) {
        return Some(finding.with_mistake(Mark::Misquoted, MistakeKind::Period, says));
    }
    Some(match worked.other_sign(claim) {
        Some(says) => finding.with_mistake(Mark::Misquoted, MistakeKind::Sign, says),
        None => finding,
    })
}

impl<'a> Worked<'a> {
    fn other_sign(&self, claim: &Claim) -> Option<String> {
        if let Some(operands) = self.two_margins() {
            let formula = Formula {
                step: Step::MarginChange,
                operands: operands.iter().collect(),
            };
            return derive::other_sign(claim, &formula);
        }
        if speaks_of_effect(&claim.context) {
            return None;
        }
        if let Some(real) = self.direction() {
            let is_opposite = claim.direction.is_some_and(|it| it != real);
            return is_opposite.then(|| format!("its inputs show {}", real.noun()));
        }
        // A change may have been worked out either way round, but a level may not.
        let is_positive_level = claim.is_in_signed_row && claim.sign() > 0.0 && !claim.is_change;
        (is_positive_level && self.calculation.value < 0.0)
            .then(|| "the result is negative".to_owned())
    }

    /// A part and its base for the later period and then for the earlier, if it compares the two shares.
    fn two_margins(&self) -> Option<[Operand<'_, 'a>; 4]> {
        let shape = pattern!(
            r"^[( ]*[0-9.,]+ ?/ ?[0-9.,]+[) ]*-[( ]*[0-9.,]+ ?/ ?[0-9.,]+[) ]*(\*[ 0-9,e]+)*$"
        );
        if self.entries.len() != 4 || !shape.is_match(&self.calculation.expression) {
            return None;
        }
        let mut operands = [0, 1, 2, 3].map(|at| Operand::read(self.entries[at].clone(), 0.0));
        if !operands[0].is_after(&operands[2])? {
            operands.rotate_left(2);
        }
        (operands[0].is_like(&operands[2]) && operands[1].is_revenue()).then_some(operands)
    }

    fn is_of_other_company(&self, claim: &Claim) -> bool {
        let is_other = |entry: &Rc<Entry>| {
            entry
                .company
                .is_some_and(|it| !claim.companies.contains(&it))
        };
        !claim.companies.is_empty() && !self.entries.is_empty() && self.entries.iter().all(is_other)
    }

    fn has_input_for(&self, claim: &Claim) -> bool {
        let is_for = |it: &Rc<Entry>| {
            !claim
                .period
                .conflicts_with(&it.meaning().period, &it.calendar)
        };
        self.entries.iter().any(is_for)
    }

    /// What the source has, if all the inputs were read from another period's column than the claim's.
    fn other_period(&self, claim: &Claim, index: &Index<'a>) -> Option<String> {
        if self.entries.len() < self.inputs.len() || self.has_input_for(claim) {
            return None;
        }
        let quoted = self.entries.first()?;
        let right = quote::cell_for_period(index, claim, quoted)?;
        Some(quote::wrong_column(quoted, &right))
    }

    fn shared_words(&self, claim: &Claim) -> usize {
        let shared = self
            .entries
            .iter()
            .map(|it| it.meaning().own.shared(&claim.label.with_synonyms));
        shared.max().unwrap_or(0)
    }

    /// Which way a thing moved, if the inputs are just its figures for two periods.
    fn direction(&self) -> Option<Direction> {
        let first = self.entries.first()?;
        let second = self
            .entries
            .iter()
            .find(|it| it.digits() != first.digits())?;
        let is_either =
            |it: &Rc<Entry>| it.digits() == first.digits() || it.digits() == second.digits();
        if self.entries.len() < self.inputs.len() || !self.entries.iter().all(is_either) {
            return None;
        }
        let operands = [first, second].map(|it| Operand::read(it.clone(), 0.0));
        Formula {
            step: Step::Difference,
            operands: operands.iter().collect(),
        }
        .direction()
    }

    /// Whether a later calculation's input, in one of its `readings`, is this one's result.
    pub fn is_input(&self, readings: &[Figure]) -> bool {
        let value = self.calculation.value;
        // A long result may have been copied without rounding its last digit properly.
        let is_copy = |it: &Figure| {
            it.significant > DISTINCTIVE
                && (value.abs() - it.digits).abs() < 10_f64.powi(-it.decimals)
        };
        readings
            .iter()
            .any(|it| is_copy(it) || (it.significant > 1 && could_be(it, value)))
    }

    pub fn is_sound(&self) -> bool {
        self.inputs.iter().all(|input| !input.status.is_flag())
    }

    /// Whether `figure` may be its result, rounded and perhaps at another scale.
    pub fn gives(&self, figure: &Figure) -> bool {
        self.fits(figure, &|digits| figure.is_rounding_of(digits))
    }

    fn fits(&self, figure: &Figure, rounds: &dyn Fn(f64) -> bool) -> bool {
        let value = self.calculation.value.abs();
        // Any small result rounds to zero.
        if figure.digits == 0.0 && figure.decimals == 0 {
            return value == 0.0;
        }
        let is_at = |scales: &[f64]| scales.iter().any(|scale| rounds(value * scale));
        if figure.is_rate() {
            is_at(&[1.0 / figure.factor()])
                || (!self.is_fraction() && is_at(&[1.0, 0.01 / figure.factor()]))
        } else if figure.scale.is_some() && figure.significant < 3 && self.is_ratio_of_amounts() {
            false
        } else if figure.scale.is_some() && !self.units.is_empty() {
            self.amounts()
                .iter()
                .any(|amount| rounds(amount / figure.factor()))
        } else if figure.scale.is_none() && figure.significant < DISTINCTIVE {
            is_at(&[1.0])
        } else {
            is_at(&[1.0, 1e-3, 1e-6, 1e-9, 1e-12, 1e3, 1e6])
        }
    }

    /// Such a ratio has no scale.
    fn is_ratio_of_amounts(&self) -> bool {
        pattern!(r"^[0-9.,]+ ?/ ?[0-9.,]+$").is_match(&self.calculation.expression)
            && self.entries.len() == 2
            && self.entries[0].shares_table_with(&self.entries[1])
    }

    /// One amount over another is a fraction until it is multiplied by a hundred.
    fn is_fraction(&self) -> bool {
        let expression = &self.calculation.expression;
        let divides_by_amount = pattern!(r"/ ?\(*[0-9][0-9.,]{3}").is_match(expression);
        let converts = pattern!(r"\b(100|10,?000|1e[24])\b|%|\b0?\.01\b").is_match(expression);
        divides_by_amount && !converts && self.calculation.value.abs() < 1.0
    }

    /// What the result may amount to. An expression that holds a thousand or a million may have
    /// changed the scale.
    pub fn amounts(&self) -> Vec<f64> {
        let rescales = pattern!(r"\b1(,?000)+\b|[0-9][eE][-+]?[0-9]|\b10 ?(\^|\*\*)|\.0+1\b")
            .is_match(&self.calculation.expression);
        let changes: &[f64] = if rescales {
            &[1.0, 1e3, 1e6, 1e9, 1e-3, 1e-6, 1e-9]
        } else {
            &[1.0]
        };
        let units = self
            .units
            .iter()
            .flat_map(|unit| changes.iter().map(move |change| unit * change));
        units
            .map(|unit| self.calculation.value.abs() * unit)
            .collect()
    }

    pub fn finding(&self) -> Finding<'a> {
        let Calculation {
            turn,
            expression,
            result,
            ..
        } = self.calculation;
        let source = Source::Calculation {
            turn: *turn,
            expression: expression.clone(),
            result: result.clone(),
            inputs: self.inputs.clone(),
        };
        let mark = if self.is_sound() {
            Mark::Calculated
        } else {
            Mark::Unsupported
        };
        Finding {
            source: Some(source),
            inputs: self.entries.clone(),
            ..Finding::bare(mark)
        }
    }
}
