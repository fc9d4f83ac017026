//! Whether a gold answer has the figures of its checks.

use super::NearMiss;
use crate::base::figures::{self, Figure};
use crate::grading::jury::Target;
use crate::grading::nearby;
use crate::grading::typo::Typo;
use crate::questions::{Check, CheckKind, Question};

pub struct Gold<'a> {
    text: &'a str,
    figures: Vec<Figure>,
    /// The scale of figures that have none of their own.
    scale: Option<f64>,
}

/// What a gold answer has for one figure of a check.
pub enum Support {
    /// It follows an equals sign, so no document need hold it.
    Calculated,
    Stated,
    Near(NearMiss),
    Lacking,
}

/// Whether an answer must have the figure to pass the check. A bound or a count it need not repeat.
pub fn needs(check: &Check, target: &Target) -> bool {
    check.kind == CheckKind::Meets
        && !target.has_conditions
        && !target.is_approximate
        && target.figure.significant >= 2
        && target.counted.is_none()
}

impl<'a> Gold<'a> {
    pub fn of(question: &'a Question) -> Option<Self> {
        let text = question.answer.as_deref()?;
        Some(Self {
            text,
            figures: figures::find(text),
            scale: figures::stated_scale(text).or(figures::stated_scale(&question.question)),
        })
    }

    /// An answer may pass the check without the target, unless it `is_needed`.
    pub fn support(&self, target: &Target, is_needed: bool) -> Support {
        let equal: Vec<&Figure> = self
            .readings(target)
            .filter(|(_, reading)| target.figure.is_rounding_of(*reading))
            .map(|(figure, _)| figure)
            .collect();
        if equal.iter().any(|figure| self.is_result(figure)) {
            return Support::Calculated;
        }
        if !equal.is_empty() || self.has_without_unit(target) {
            return Support::Stated;
        }
        let passes = self
            .readings(target)
            .any(|(_, reading)| target.allows(reading));
        match self.near_miss(target, passes || !is_needed) {
            Some(near) => Support::Near(near),
            None if passes => Support::Stated,
            None => Support::Lacking,
        }
    }

    /// Each figure of the target's kind, with its value in the target's scale and unit.
    fn readings(&self, target: &Target) -> impl Iterator<Item = (&Figure, f64)> {
        self.figures
            .iter()
            .filter_map(|figure| Some((figure, target.nearest_reading(figure, self.scale)?)))
    }

    fn is_result(&self, figure: &Figure) -> bool {
        let lead = nearby::before(self.text, figure, 8);
        lead.trim_end_matches([' ', '*']).ends_with(['=', '≈'])
    }

    /// Whether it has the target's digits and does not say what they count.
    fn has_without_unit(&self, target: &Target) -> bool {
        let is_bare = |figure: &&Figure| figure.scale.is_none() && !figure.is_rate();
        let mut bare = self.figures.iter().filter(is_bare);
        self.scale.is_none() && bare.any(|figure| target.figure.is_rounding_of(figure.digits))
    }

    /// The likeliest figure to have been meant. Where the two `may_differ`, as they may within a
    /// tolerance, only an unmistakable slip counts.
    fn near_miss(&self, target: &Target, may_differ: bool) -> Option<NearMiss> {
        let mut slips = Vec::new();
        for (figure, reading) in self.readings(target) {
            if let Some(typo) = Typo::between(&target.figure, figure, reading)
                && (!may_differ || typo.is_unmistakable(&target.figure, reading))
            {
                slips.push((target.subject.likeness(self.text, figure), typo, figure));
            }
        }
        let (_, typo, figure) = slips
            .into_iter()
            .min_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)))?;
        Some(NearMiss {
            typo,
            written: self.text[figure.span.clone()].to_owned(),
            source: "the gold answer".to_owned(),
        })
    }
}
