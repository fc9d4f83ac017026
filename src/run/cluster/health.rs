//! How one worker has fared with one agent of a run.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crate::base::error::{Fault, FaultKind};
use crate::store::EpisodeId;

/// One failure may be the episode's own. This many in a row are the worker's.
const FAILURES_TO_REST: u32 = 2;
const FIRST_REST: Duration = Duration::from_secs(2);
const LONGEST_REST: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Health {
    failures_in_a_row: u32,
    failed: HashSet<EpisodeId>,
    rest: Option<Rest>,
    /// When a service said that no request can succeed. The player asks it no more.
    shut_out_at: Option<Instant>,
}

struct Rest {
    began: Instant,
    length: Duration,
}

impl Rest {
    fn of(length: Duration) -> Self {
        Self {
            began: Instant::now(),
            length: length.min(LONGEST_REST),
        }
    }
}

impl Health {
    pub fn note_success(&mut self) {
        self.failures_in_a_row = 0;
        self.rest = None;
    }

    pub fn note_failure(&mut self, id: EpisodeId, fault: &Fault) {
        self.failed.insert(id);
        self.failures_in_a_row += 1;
        if self.failures_in_a_row >= FAILURES_TO_REST {
            self.rest.get_or_insert_with(|| Rest::of(FIRST_REST));
        }
        if matches!(fault.kind, FaultKind::Fatal | FaultKind::NoSuchModel) {
            self.shut_out_at.get_or_insert_with(Instant::now);
        }
    }

    pub fn is_failing(&self) -> bool {
        self.rest.is_some()
    }

    pub fn has_failed(&self, id: EpisodeId) -> bool {
        self.failed.contains(&id)
    }

    /// Whether the worker wants an episode. One that is failing takes one after each rest, to
    /// learn whether it has recovered.
    pub fn take_turn(&mut self) -> bool {
        match &mut self.rest {
            Some(rest) if rest.began.elapsed() < rest.length => false,
            Some(rest) => {
                *rest = Rest::of(rest.length * 2);
                true
            }
            None => true,
        }
    }

    /// Whether it is time for a new player, since a spent quota or a missing model may be back.
    pub fn take_renewal(&mut self) -> bool {
        self.shut_out_at
            .take_if(|moment| moment.elapsed() > LONGEST_REST)
            .is_some()
    }
}
