//! Which question of one set is which of another. Ids may be mere positions, so the words decide.

use crate::base::stats::group;
use crate::base::text::squeeze;
use crate::questions::Question;

/// For each of `ours`, the position in `theirs` of a question with the same words that `fits`, which
/// is given both positions. None is used twice, and one with the same id comes first.
pub fn twins(
    ours: &[Question],
    theirs: &[Question],
    fits: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut free = group(0..theirs.len(), |index| squeeze(&theirs[*index].question));
    let mut twins = vec![None; ours.len()];
    for needs_same_id in [true, false] {
        for (index, question) in ours.iter().enumerate() {
            let is_twin = |other: &usize| {
                (!needs_same_id || theirs[*other].id == question.id) && fits(index, *other)
            };
            if twins[index].is_none()
                && let Some(candidates) = free.get_mut(&squeeze(&question.question))
                && let Some(found) = candidates.iter().position(is_twin)
            {
                twins[index] = Some(candidates.remove(found));
            }
        }
    }
    twins
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(questions: &[(&str, &str)]) -> Vec<Question> {
        let question = |(id, text): &(&str, &str)| Question::new(*text).with_id(*id);
        questions.iter().map(question).collect()
    }

    #[test]
    fn questions_pair_by_their_words_and_then_by_their_ids() {
        let ours = set(&[
            ("x", "Same"),
            ("b", "Same"),
            ("y", "Same"),
            ("a", "Net\n sales"),
        ]);
        let theirs = set(&[("b", "Same"), ("a", "Same"), ("c", "Net sales")]);
        let found = twins(&ours, &theirs, |_, _| true);
        assert_eq!(found, [Some(1), Some(0), None, Some(2)]);
        let found = twins(&ours, &theirs, |_, other| other == 0);
        assert_eq!(found, [None, Some(0), None, None]);
    }
}
