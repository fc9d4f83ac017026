//! How far the figure that a check wants had got in an episode.

use super::Cause;
use super::answer::read;
use super::arithmetic::worked::Worked;
use super::evidence::index::Index;
use super::quoting::search;
use crate::base::figures;
use crate::grading::jury::{Fit, target};
use crate::questions::Check;

/// `None` unless `check` wants exactly one figure.
pub fn of(
    check: &Check,
    question: &str,
    answer: &str,
    index: &Index,
    calculations: &[Worked],
) -> Option<Cause> {
    // A penalty's figure is a wrong one, and a pattern or an address holds none.
    if check.is_penalty() || !check.kind.needs_judge() {
        return None;
    }
    let target = target(question, check)?;
    let scale = figures::stated_scale(question);
    let holds = |text: &str| {
        let scale = figures::stated_scale(text).or(scale);
        let fits = |figure| matches!(target.fit(figure, text, scale), Fit::Equal | Fit::Doubtful);
        figures::find(text).iter().any(fits)
    };
    if holds(answer) {
        return Some(Cause::InAnswer);
    }
    let mut places = Vec::new();
    for claim in read::claims(&check.criteria, question, &index.companies) {
        if claim.figure.digits == target.figure.digits {
            let matches = search::matches(index, &claim, false).into_iter();
            places.extend(matches.filter(|it| it.is_at_scale && it.is_plausible(&claim)));
        }
    }
    let is_calculated = calculations.iter().any(|worked| {
        target.could_be(worked.calculation.value)
            && (target.figure.significant >= 3 || worked.gives(&target.figure))
    });
    let is_shown = search::best(places.iter()).is_some_and(|it| it.entry.is_shown);
    Some(
        if is_shown || is_calculated || holds(&index.material.reports) {
            Cause::NotUsed
        } else if places.is_empty() {
            Cause::NeverReached
        } else {
            Cause::NotRetrieved
        },
    )
}
