//! The figures that an answer states, read once for all its checks.

use super::wanted::Wanted;
use crate::base::figures::{self, Figure};
use crate::grading::jury::{Fit, Target};

pub struct Stated {
    /// Without those that the question gave.
    pub own: Vec<Figure>,
    /// Those of its own that no check wants.
    pub spare: Vec<Figure>,
    /// Of figures that have none of their own.
    pub scale: Option<f64>,
}

impl Stated {
    pub fn of(question: &str, answer: &str, wanted: &[Wanted]) -> Self {
        let scale = figures::stated_scale(answer).or(figures::stated_scale(question));
        let given = figures::find(question);
        let mut own = figures::find(answer);
        own.retain(|figure| !given.iter().any(|it| it.magnitude() == figure.magnitude()));
        let mut spare = own.clone();
        spare.retain(|figure| {
            !wanted
                .iter()
                .any(|it| gives(&it.target, figure, answer, scale))
        });
        Self { own, spare, scale }
    }
}

/// Whether `figure` of `answer` has the target's digits.
pub fn gives(target: &Target, figure: &Figure, answer: &str, scale: Option<f64>) -> bool {
    matches!(
        target.fit(figure, answer, scale),
        Fit::Equal | Fit::Doubtful
    )
}
