//! How far a run has got, and what has gone wrong on the way, for whoever shows it.

use std::collections::HashSet;
use std::sync::Mutex;

use crate::base::error::Fault;
use crate::base::meter::lock;

/// Distinct errors that are kept; the report has the rest.
const MOST_ERRORS: usize = 20;

pub struct Progress {
    counts: Mutex<Counts>,
    problems: Mutex<Problems>,
}

/// Of episodes.
#[derive(Default, Clone, Copy, PartialEq)]
pub struct Counts {
    pub total: usize,
    pub done: usize,
    /// Of those that are done, the ones played since the start.
    pub played: usize,
    pub running: usize,
    pub failed: usize,
}

pub enum Problem {
    Error(String),
    NoVote { judge: String, reason: String },
}

#[derive(Default)]
struct Problems {
    /// The causes and judges that have been reported once.
    seen: HashSet<String>,
    untaken: Vec<Problem>,
}

impl Progress {
    pub(super) fn new(total: usize) -> Self {
        Self {
            counts: Mutex::new(Counts {
                total,
                ..Counts::default()
            }),
            problems: Mutex::default(),
        }
    }

    pub fn counts(&self) -> Counts {
        *lock(&self.counts)
    }

    /// The problems since the last call. Each cause is given once.
    pub fn take_problems(&self) -> Vec<Problem> {
        std::mem::take(&mut lock(&self.problems).untaken)
    }

    pub(super) async fn while_running<T>(&self, play: impl Future<Output = T>) -> T {
        lock(&self.counts).running += 1;
        let result = play.await;
        lock(&self.counts).running -= 1;
        result
    }

    pub(super) fn episode_done(&self, was_played: bool) {
        let mut counts = lock(&self.counts);
        counts.done += 1;
        counts.played += usize::from(was_played);
    }

    pub(super) fn episode_failed(&self, fault: &Fault) {
        lock(&self.counts).failed += 1;
        self.report(fault);
    }

    pub(super) fn report(&self, fault: &Fault) {
        let mut problems = lock(&self.problems);
        if problems.seen.len() < MOST_ERRORS && problems.seen.insert(fault.cause().to_owned()) {
            problems.untaken.push(Problem::Error(fault.message.clone()));
        }
    }

    pub(super) fn judge_failed(&self, judge: &str, reason: &str) {
        let mut problems = lock(&self.problems);
        if problems.seen.insert(judge.to_owned()) {
            problems.untaken.push(Problem::NoVote {
                judge: judge.to_owned(),
                reason: reason.to_owned(),
            });
        }
    }
}
