//! Choosing the questions that lost points in an earlier run.

use std::collections::BTreeSet;
use std::path::Path;

use super::twins::twins;
use crate::base::error::{InputError, bad_input};
use crate::base::text::counted;
use crate::grading::Results;
use crate::questions::QuestionSet;
use crate::store::Origin;

/// How a set was narrowed.
pub struct Selection {
    pub origin: Origin,
    pub notes: Vec<String>,
}

/// Keeps the questions on which any episode of the run at `earlier` is sure to have lost points.
pub fn keep_failed(set: &mut QuestionSet, earlier: &Path) -> Result<Selection, InputError> {
    let shown = earlier.display();
    let results = Results::open(earlier, None)?;
    if results.grading.is_none() {
        bad_input!("{shown} has no jury's scores to select by. Give it some with `tickmark grade`");
    }
    let mut failed = BTreeSet::new();
    let mut undecided = BTreeSet::new();
    for episode in &results.episodes {
        match episode.score.map(|score| score.partial_credit) {
            Some(credit) if credit.high < 1.0 => failed.insert(episode.id.question),
            Some(credit) if credit.low < 1.0 => undecided.insert(episode.id.question),
            _ => continue,
        };
    }
    if failed.is_empty() {
        bad_input!("no question has lost points in {shown}, so there is nothing to run");
    }

    let mut twins = twins(&set.questions, &results.run.set.questions, |_, _| true).into_iter();
    set.questions.retain(|_| {
        twins
            .next()
            .flatten()
            .is_some_and(|twin| failed.contains(&twin))
    });
    if set.questions.is_empty() {
        bad_input!(
            "{} has none of the questions that lost points in {shown}. Name the set that it ran",
            set.name
        );
    }
    let mut notes = Vec::new();
    if failed.len() > set.questions.len() {
        let lacking = counted(failed.len() - set.questions.len(), "question");
        notes.push(format!(
            "{} lacks {lacking} that lost points in {shown}, or words them differently.",
            set.name
        ));
    }
    let unscored = undecided.difference(&failed).count();
    if unscored > 0 {
        notes.push(format!(
            "The selection leaves out {} that {shown} has not finished scoring.",
            counted(unscored, "question")
        ));
    }
    let origin = Origin::Selection {
        run: shown.to_string(),
    };
    Ok(Selection { origin, notes })
}
