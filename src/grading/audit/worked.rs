//! A calculation with its inputs traced, and the figures that its result may be quoted as.

use super::material::Calculation;
use super::search::DISTINCTIVE;
use super::{Mark, Source, Traced};
use crate::base::figures::Figure;
use crate::base::text::pattern;

pub struct Worked<'a> {
    pub calculation: &'a Calculation,
    pub inputs: Vec<Traced>,
    /// What one unit of an input is worth, for each scale among them. Empty where none is known.
    pub units: Vec<f64>,
}

impl Worked<'_> {
    pub fn is_sound(&self) -> bool {
        self.inputs
            .iter()
            .all(|input| input.status != Mark::Unsupported)
    }

    /// Whether `figure` may be its result, rounded and perhaps at another scale.
    pub fn gives(&self, figure: &Figure) -> bool {
        let value = self.calculation.value.abs();
        let is_at = |scales: &[f64]| {
            scales
                .iter()
                .any(|scale| figure.is_rounding_of(value * scale))
        };
        if figure.is_rate() {
            is_at(&[1.0 / figure.factor()])
                || (!self.is_fraction() && is_at(&[1.0, 0.01 / figure.factor()]))
        } else if figure.scale.is_some() && !self.units.is_empty() {
            self.amounts()
                .iter()
                .any(|amount| figure.is_rounding_of(amount / figure.factor()))
        } else if figure.scale.is_none() && figure.significant < DISTINCTIVE {
            is_at(&[1.0])
        } else {
            is_at(&[1.0, 1e-3, 1e-6, 1e-9, 1e-12, 1e3, 1e6])
        }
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
    fn amounts(&self) -> Vec<f64> {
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

    pub fn source(&self) -> Source {
        let Calculation {
            turn,
            expression,
            result,
            ..
        } = self.calculation;
        Source::Calculation {
            turn: *turn,
            expression: expression.clone(),
            result: result.clone(),
            inputs: self.inputs.clone(),
            amounts: self.amounts(),
        }
    }
}
