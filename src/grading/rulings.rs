//! Which check of a rubric a person's ruling is on, though checks may share their words or move.

use crate::questions::Check;
use crate::store::{Grading, Overrule};

/// The position in `rubric` of the check that `overrule` named, if it is still there. `question` is
/// the position of its question in the run.
pub(super) fn ruled_check(
    overrule: &Overrule,
    question: usize,
    rubric: &[Check],
    gradings: &[Grading],
) -> Option<usize> {
    let index = overrule.item.check;
    let fits = |check: &Check| {
        check.criteria == overrule.criteria && overrule.kind.is_none_or(|kind| kind == check.kind)
    };
    let fitting = || {
        gradings
            .iter()
            .filter(|grading| grading.rubrics[question].get(index).is_some_and(fits))
    };
    // A ruling is made on the grading that is the latest at the time.
    let made_on = fitting().rfind(|grading| grading.created <= overrule.at);
    if let Some(grading) = made_on.or_else(|| fitting().next()) {
        return follow(&grading.rubrics[question], index, rubric);
    }
    // That grading has been deleted.
    let found: Vec<usize> = (0..rubric.len()).filter(|at| fits(&rubric[*at])).collect();
    (found.len() == 1).then(|| found[0])
}

/// Where check `index` of `before` stands in `after`. Checks with the same words are paired off in
/// order, the most alike first.
fn follow(before: &[Check], index: usize, after: &[Check]) -> Option<usize> {
    let likenesses: [fn(&Check, &Check) -> bool; 4] = [
        |a, b| a == b,
        |a, b| a.kind == b.kind && a.tolerance == b.tolerance,
        |a, b| a.kind == b.kind,
        |_, _| true,
    ];
    let twins_in = |checks: &[Check]| -> Vec<usize> {
        (0..checks.len())
            .filter(|at| checks[*at].criteria == before[index].criteria)
            .collect()
    };
    let mut unpaired = twins_in(before);
    let mut free = twins_in(after);
    for are_alike in likenesses {
        for old in std::mem::take(&mut unpaired) {
            let is_partner = |new: &usize| are_alike(&before[old], &after[*new]);
            match free.iter().position(is_partner) {
                Some(at) if old == index => return Some(free[at]),
                Some(at) => {
                    free.remove(at);
                }
                None => unpaired.push(old),
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::questions::CheckKind;

    /// `a` and `n` are twins of two kinds, `A` is `a` with more weight, and `x` has other words.
    fn rubric(letters: &str) -> Vec<Check> {
        let check = |letter| Check {
            kind: match letter {
                'n' => CheckKind::NoContradiction,
                _ => CheckKind::Agrees,
            },
            severity: if letter == 'A' { 2.0 } else { 1.0 },
            ..Check::new(if letter == 'x' { "Other" } else { "Same" })
        };
        letters.chars().map(check).collect()
    }

    #[test]
    fn a_ruling_follows_its_own_check_and_never_a_twin() {
        for (before, index, after, expected) in [
            ("an", 0, "an", Some(0)),
            ("an", 1, "an", Some(1)),
            ("an", 0, "xna", Some(2)),
            ("an", 0, "nA", Some(1)),
            ("an", 0, "n", None),
            ("aa", 1, "xaa", Some(2)),
            ("aA", 0, "Aa", Some(1)),
            ("aA", 0, "A", None),
            ("a", 0, "na", Some(1)),
            ("a", 0, "xn", Some(1)),
            ("a", 0, "x", None),
        ] {
            let found = follow(&rubric(before), index, &rubric(after));
            assert_eq!(found, expected, "{index} of {before} in {after}");
        }
    }
}
