//! What the user must be told about how a table of answers met its question set.

use std::collections::{BTreeMap, HashSet};

use super::foreign::Foreign;
use super::matching::Matcher;
use crate::base::text::{counted, thousands};
use crate::questions::QuestionSet;
use crate::store::{EpisodeId, Outcome};

/// How many rows or questions a warning names.
const MOST_NAMED: usize = 5;

pub fn warn(episodes: &BTreeMap<EpisodeId, Foreign>, set: &QuestionSet, matcher: &Matcher) {
    let mut rows_by_doubt: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (id, episode) in episodes {
        for doubt in doubts_about(*id, episode, set, matcher) {
            rows_by_doubt
                .entry(doubt)
                .or_default()
                .push(&episode.origin);
        }
    }
    for (doubt, rows) in rows_by_doubt {
        tracing::warn!("{}: {doubt}", first_few(&rows));
    }
    let answered: HashSet<usize> = episodes.keys().map(|id| id.question).collect();
    let mut unanswered = Vec::new();
    for (index, question) in set.questions.iter().enumerate() {
        if !answered.contains(&index) {
            unanswered.push(question.id.as_str());
        }
    }
    if !unanswered.is_empty() {
        tracing::warn!(
            "no row answers {} of {}: {}",
            counted(unanswered.len(), "question"),
            set.name,
            first_few(&unanswered)
        );
    }
}

fn doubts_about(
    id: EpisodeId,
    episode: &Foreign,
    set: &QuestionSet,
    matcher: &Matcher,
) -> Vec<&'static str> {
    let own = &episode.question;
    let mut doubts = Vec::new();
    if matcher
        .by_id(&own.id)
        .is_some_and(|named| named != id.question)
    {
        doubts
            .push("the id is one question's and the words are another's. The words were followed");
    }
    if matcher.is_only_within(id.question, &own.question) {
        doubts.push("the question has more words than the set's, and was taken to be the same");
    }
    if id.trial != episode.trial.unwrap_or(1) {
        doubts.push("another row answers the same question, so this counts as a further trial");
    }
    if set.questions[id.question].checks.is_empty() {
        doubts.push("the question has neither checks nor a gold answer, so this is not graded");
    } else if !matches!(episode.outcome, Some(Outcome::Answered { .. })) {
        doubts.push("the answer is empty, and scores 0");
    }
    doubts
}

fn first_few(names: &[&str]) -> String {
    if names.len() <= MOST_NAMED {
        return names.join("; ");
    }
    let others = thousands(names.len() - MOST_NAMED);
    format!("{} and {others} more", names[..MOST_NAMED].join("; "))
}
