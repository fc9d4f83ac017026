//! What an answer gives in the place of a figure that a check wants.

use super::period::Period;
use super::place::Place;
use super::target::{Fit, Target};
use crate::base::figures::Figure;

/// The share of a check's words that must stand round a figure for it to be about the same thing.
const LEAST_OVERLAP: f64 = 0.5;
/// How far from the target, as a share of it, a figure is still of the same size.
const NEAR: f64 = 0.5;
/// With fewer significant digits, two figures are a thousand times apart by chance.
const DISTINCTIVE: usize = 2;

impl Target {
    /// Of `figures`, which stand in `answer`, the one that is most likely meant as the target. Its
    /// words must be much like the check's, unless its unit and size are.
    pub fn substitute<'a>(&self, answer: &str, figures: &'a [Figure]) -> Option<&'a Figure> {
        let mut candidates = Vec::new();
        for figure in figures {
            let overlap = self.subject.overlap(&Place::of(answer, figure));
            let error = self.error_of(figure, None);
            let is_named =
                overlap.share >= LEAST_OVERLAP && !self.subject.has_foreign_word(&overlap);
            let is_near = overlap.share > 0.0 && figure.unit == self.figure.unit && error < NEAR;
            if error.is_finite() && (is_named || is_near) && !self.subject.is_other_metric(&overlap)
            {
                let penalty = f64::from(self.is_for_other_period(answer, figure)) / 2.0;
                candidates.push((overlap.share - error.min(1.0) - penalty, figure));
            }
        }
        let best = candidates.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, figure)| figure)
    }

    /// Whether the words round `figure` of `answer` are much like the check's.
    pub fn is_named(&self, answer: &str, figure: &Figure) -> bool {
        self.subject.overlap(&Place::of(answer, figure)).share >= LEAST_OVERLAP
    }

    /// Whether neither its unit nor its words make `figure` of `answer` something else.
    pub fn may_be_meant(&self, answer: &str, figure: &Figure) -> bool {
        let overlap = self.subject.overlap(&Place::of(answer, figure));
        self.fit(figure, answer, None) != Fit::Unlike && !self.subject.is_other_metric(&overlap)
    }

    /// Whether `figure` of `answer` is given for another period than the check's.
    pub fn is_for_other_period(&self, answer: &str, figure: &Figure) -> bool {
        let period = Period::at(&Place::of(answer, figure));
        self.subject.period().differs(&period)
    }

    /// Whether a column's heading names another period than the check's, if it names any.
    pub fn is_other_period(&self, heading: &str) -> Option<bool> {
        let period = Period::of(heading);
        period
            .names_a_year()
            .then(|| self.subject.period().differs(&period))
    }

    /// Whether `figure` has the target's digits, and is out by a scale such as millions or percent.
    pub fn is_out_of_scale(
        &self,
        figure: &Figure,
        answer: &str,
        stated_scale: Option<f64>,
    ) -> bool {
        let own = &self.figure;
        if own.significant.min(figure.significant) < DISTINCTIVE
            || self.fit(figure, answer, stated_scale) != Fit::Different
        {
            return false;
        }
        let factors: &[f64] = if own.is_rate() {
            &[1e2, 1e-2]
        } else {
            &[1.0, 1e3, 1e6, 1e9, 1e-3, 1e-6, 1e-9]
        };
        let is_alike = |factor: &f64| {
            own.is_rounding_of(figure.digits * factor) || figure.is_rounding_of(own.digits / factor)
        };
        let is_far = self.error_of(figure, stated_scale) > 0.9;
        is_far && (factors.iter().any(is_alike) || own.digits == figure.digits)
    }

    /// Whether `figure` has the target's size, but the other sign or direction.
    pub fn has_other_sign(&self, figure: &Figure, answer: &str, stated_scale: Option<f64>) -> bool {
        let own = &self.figure;
        let size = own.digits * (1.0 + self.error_of(figure, stated_scale));
        size.is_finite()
            && own.is_rounding_of(size)
            && self.fit(figure, answer, stated_scale) == Fit::Different
    }

    /// Whether `figure` is the target, to fewer places than the check has.
    pub fn is_rounded_to(&self, figure: &Figure, stated_scale: Option<f64>) -> bool {
        (DISTINCTIVE..self.figure.significant).contains(&figure.significant)
            && self.rounds_to(figure, stated_scale)
    }
}
