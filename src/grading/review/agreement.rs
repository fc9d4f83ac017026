//! How far a run's judges agree with its reviewers, and the reviewers with each other.

use std::collections::BTreeMap;

use super::ReviewItem;
use crate::base::error::{InputError, bad_input};
use crate::base::stats::{cohen_kappa, share, wilson};
use crate::base::text::folded;
use crate::grading::Results;
use crate::grading::jury::calibration::{Calibration, Labelled, ReviewerPair};
use crate::store::{Verdict, Vote};

pub fn labelled_checks(results: &Results) -> Result<Vec<ReviewItem<'_>>, InputError> {
    let labelled = ReviewItem::of_run(results).filter(|item| !item.judged().labels.is_empty());
    let checks = Vec::from_iter(labelled);
    if checks.is_empty() {
        bad_input!(
            "{0} has no labels. Give it some with `tickmark review {0} --sample 30`",
            results.run.path.display()
        );
    }
    Ok(checks)
}

/// A check on which reviewers are tied has no label to hold a judge against.
fn agreed<'a>(checks: &[ReviewItem<'a>]) -> impl Iterator<Item = (ReviewItem<'a>, bool)> {
    checks
        .iter()
        .filter_map(|check| Some((*check, check.judged().by_reviewers()?)))
}

pub fn items(checks: &[ReviewItem]) -> Vec<Labelled> {
    let numbered = (1..).zip(agreed(checks));
    numbered
        .map(|(row, (check, passes))| {
            Labelled::in_run(row, check.stored_item(), check.case(), passes)
        })
        .collect()
}

pub fn of_recorded_votes(results: &Results, checks: &[ReviewItem]) -> Calibration {
    let judges = results.grading.iter().flat_map(|grading| &grading.judges);
    let names = Vec::from_iter(judges.map(|judge| judge.name.clone()));
    let mut votes = Vec::new();
    for (check, _) in agreed(checks) {
        for vote in &check.judged().votes {
            votes.push(vote.clone().unwrap_or(Verdict::new(Vote::Abstain, "")));
        }
    }
    Calibration::of(&names, &items(checks), &votes)
}

pub fn between_reviewers(checks: &[ReviewItem]) -> Vec<ReviewerPair> {
    let mut spellings = BTreeMap::new();
    // For each pair, by the first's label and then by the second's.
    let mut tables = BTreeMap::<[String; 2], [[usize; 2]; 2]>::new();
    for check in checks {
        let mut labels = BTreeMap::new();
        for label in &check.judged().labels {
            spellings.entry(folded(&label.by)).or_insert(&label.by);
            labels.insert(folded(&label.by), usize::from(label.pass));
        }
        for (index, (a, ours)) in labels.iter().enumerate() {
            for (b, theirs) in labels.iter().skip(index + 1) {
                tables.entry([a.clone(), b.clone()]).or_default()[*ours][*theirs] += 1;
            }
        }
    }
    let pairs = tables.into_iter();
    pairs
        .map(|([a, b], table)| pair(spellings[&a], spellings[&b], table))
        .collect()
}

fn pair(a: &str, b: &str, table: [[usize; 2]; 2]) -> ReviewerPair {
    let items = table.iter().flatten().sum();
    let alike = table[0][0] + table[1][1];
    let kappa = cohen_kappa(table);
    ReviewerPair {
        a: a.to_owned(),
        b: b.to_owned(),
        items,
        agreement: share(alike, items),
        agreement_ci95: wilson(alike, items),
        kappa: kappa.map(|(kappa, _)| kappa),
        kappa_ci95: kappa.map(|(_, interval)| interval),
    }
}
