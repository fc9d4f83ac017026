//! The checks on which a person's ruling matters most.

use super::ReviewItem;
use crate::grading::jury::score::Score;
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
    let checks = &item.episode.checks;
    let rubric = Vec::from_iter(checks.iter().map(|judged| judged.check.clone()));
    let credit = |passes: bool| {
        let mut rulings = Vec::from_iter(checks.iter().map(Judged::by_jury));
        rulings[item.index] = Some(passes);
        Score::of(&rubric, &rulings).partial_credit.high
    };
    credit(true) - credit(false)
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
