//! Whether an episode opened the documents that a check takes, by the episodes that passed it.

use std::collections::{BTreeSet, HashMap};

use crate::grading::{Results, Scored};
use crate::store::{EpisodeId, Trajectory};

/// The addresses that each episode opened. Each journal is read once, when it is first needed.
#[derive(Default)]
pub struct Opened(HashMap<EpisodeId, BTreeSet<String>>);

#[derive(Debug, Clone, PartialEq)]
pub enum Sources {
    /// It opened all that some passing episode did.
    Enough,
    /// Every passing episode opened this, and it did not.
    Lacks(String),
    Unknown,
}

impl Opened {
    pub fn compare(&mut self, results: &Results, episode: &Scored, check: usize) -> Sources {
        let own = self.by(results, episode.id).clone();
        let has_passed = |other: &&Scored| {
            other.id.question == episode.id.question
                && (other.checks.get(check)).is_some_and(|judged| judged.passed == Some(true))
        };
        let mut always_opened: Option<BTreeSet<String>> = None;
        for other in results.episodes.iter().filter(has_passed) {
            let theirs = self.by(results, other.id);
            // One that opened nothing shows only that a model can remember or guess.
            if theirs.is_empty() {
                continue;
            }
            if theirs.is_subset(&own) {
                return Sources::Enough;
            }
            always_opened = Some(always_opened.map_or(theirs.clone(), |so_far| &so_far & theirs));
        }
        let lacking = always_opened.and_then(|urls| (&urls - &own).pop_first());
        lacking.map_or(Sources::Unknown, Sources::Lacks)
    }

    fn by(&mut self, results: &Results, episode: EpisodeId) -> &BTreeSet<String> {
        self.0.entry(episode).or_insert_with(|| {
            // A journal that cannot be read is reported where its own losses are counted.
            let trajectory = results.run.trajectory(episode);
            trajectory.as_ref().map(addresses).unwrap_or_default()
        })
    }
}

fn addresses(trajectory: &Trajectory) -> BTreeSet<String> {
    let stored = trajectory
        .results()
        .filter_map(|(_, it)| it.stored.as_ref());
    stored.map(|document| document.url.clone()).collect()
}
