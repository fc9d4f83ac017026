//! The checks on which a person's ruling matters most.

use super::ReviewItem;
use crate::grading::{Judged, Results};
use crate::store::Vote;

/// Why a check is disputed, in words for a reviewer.
pub fn cause(judged: &Judged) -> Option<&'static str> {
    let votes = || judged.votes.iter().flatten();
    let has = |vote| votes().any(|verdict| verdict.vote == vote);
    let Some(jury) = judged.by_jury() else {
        return votes().next().map(|_| "The jury reached no verdict");
    };
    if judged.by_reviewers() == Some(!jury) {
        Some("Reviewers labelled it against the jury")
    } else {
        (has(Vote::Pass) && has(Vote::Fail)).then_some("The jury was split")
    }
}

/// The share of its episode's score that hangs on a check, by the jury's other verdicts.
fn stake(item: &ReviewItem) -> f64 {
    let mut total = 0.0;
    let mut from_others = 0.0;
    for (index, other) in item.episode.checks.iter().enumerate() {
        total += other.check.severity;
        if index == item.index {
            continue;
        }
        if other.by_jury() != Some(false) {
            from_others += other.check.severity;
        } else if other.check.dealbreaker {
            return 0.0;
        }
    }
    let check = &item.judged().check;
    let also_lost = if check.dealbreaker { from_others } else { 0.0 };
    (check.severity + also_lost) / total
}

/// Each episode's disputed checks: those with a dealbreaker first, and then by what is at stake.
/// Overrules leave the order alone, so that it holds still while someone works through it.
pub fn queue(results: &Results) -> Vec<Vec<ReviewItem<'_>>> {
    let mut ranked = Vec::new();
    for episode in &results.episodes {
        let mut items = ReviewItem::of_episode(results, episode);
        items.retain(|item| cause(item.judged()).is_some());
        if let Some(stake) = items.iter().map(stake).reduce(f64::max) {
            let has_dealbreaker = items.iter().any(|item| item.judged().check.dealbreaker);
            ranked.push((has_dealbreaker, stake, items[0].name(), items));
        }
    }
    ranked.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)).then(a.2.cmp(&b.2)));
    ranked.into_iter().map(|(.., items)| items).collect()
}
