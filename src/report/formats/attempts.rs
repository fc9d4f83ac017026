//! Tells attempts at one episode from further trials.

use std::collections::BTreeMap;

use super::foreign::Foreign;
use crate::store::EpisodeId;

/// The logs of one agent and question, that name the same trial or none.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    /// Those that name their trial take their places first.
    lacks_trial: bool,
    first_place: EpisodeId,
}

/// Gives each log a place: the one that it asks for, or else its question's next free trial. Logs
/// are in the order in which they were made.
pub fn place(logs: Vec<(EpisodeId, Foreign)>) -> BTreeMap<EpisodeId, Foreign> {
    let mut groups: BTreeMap<Group, Vec<Foreign>> = BTreeMap::new();
    for (first_place, log) in logs {
        let group = Group {
            lacks_trial: log.trial.is_none(),
            first_place,
        };
        groups.entry(group).or_default().push(log);
    }
    let mut placed = BTreeMap::new();
    for (group, attempts) in groups {
        let mut id = group.first_place;
        for episode in episodes_of(attempts) {
            while placed.contains_key(&id) {
                id.trial += 1;
            }
            placed.insert(id, episode);
        }
    }
    placed
}

/// A failed attempt belongs to the next one that ended, or else to the last. It is an episode of
/// its own only where none ended, since nothing could ever complete it.
fn episodes_of(attempts: Vec<Foreign>) -> Vec<Foreign> {
    let mut episodes = Vec::new();
    let mut failed = Vec::new();
    for mut attempt in attempts {
        if attempt.is_final() {
            attempt.failed_attempts.append(&mut failed);
            episodes.push(attempt);
        } else {
            failed.push(attempt);
        }
    }
    if episodes.is_empty() {
        episodes.extend(failed.pop());
    }
    if let Some(last) = episodes.last_mut() {
        last.failed_attempts.append(&mut failed);
    }
    episodes
}
