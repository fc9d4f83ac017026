//! The figures that a rubric asks for, one at a time.

use crate::base::figures;
use crate::grading::jury::{Target, target};
use crate::questions::{Check, CheckKind};

/// How many of a check's figures are followed. A reference answer may have hundreds.
const MOST_FIGURES: usize = 8;

pub struct Wanted {
    /// The position of its check in the rubric.
    pub position: usize,
    /// Its check, without that check's other figures.
    pub check: Check,
    pub target: Target,
}

pub fn of<'a>(question: &str, rubric: impl Iterator<Item = &'a Check>) -> Vec<Wanted> {
    let mut wanted = Vec::new();
    for (position, whole) in rubric.enumerate().filter(|(_, it)| asks_for_content(it)) {
        let parts = match target(question, whole) {
            Some(_) => vec![whole.clone()],
            None => with_one_figure_each(whole, question),
        };
        wanted.extend(parts.into_iter().filter_map(|check| {
            Some(Wanted {
                position,
                target: target(question, &check)?,
                check,
            })
        }));
    }
    wanted
}

/// A figure in a pattern, a penalty or a ban on contradiction is not one that the answer must give.
fn asks_for_content(check: &Check) -> bool {
    check.kind.needs_judge() && check.kind != CheckKind::NoContradiction && !check.is_penalty()
}

fn with_one_figure_each(check: &Check, question: &str) -> Vec<Check> {
    let given = figures::find(question);
    let found = figures::find(&check.criteria);
    let own = found
        .iter()
        .filter(|figure| !given.iter().any(|it| it.magnitude() == figure.magnitude()));
    own.take(MOST_FIGURES)
        .map(|kept| {
            let mut alone = check.clone();
            for other in found.iter().rev().filter(|other| *other != kept) {
                alone.criteria.replace_range(other.span.clone(), "…");
            }
            alone
        })
        .collect()
}

/// Whether `target` is one step of arithmetic from two of `operands`.
pub fn follows_from(target: &Target, operands: &[f64]) -> bool {
    let gives = |value: f64| {
        let figure = &target.figure;
        figure.is_rounding_of(value.abs() / figure.factor()) || target.could_be(value)
    };
    operands.iter().any(|a| {
        let others = operands.iter().filter(|b| *b != a);
        others
            .flat_map(|b| [a + b, a - b, a * b, a / b, a / b - 1.0])
            .any(gives)
    })
}
