//! One worker's attempt at an episode, which is handed back if it fails and another may do better.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;

use super::health::Health;
use super::peers::{Inquiry, Peers, Standing};
use crate::agent::{Episode, Player};
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::lock;
use crate::base::text::printable;
use crate::store::{EventKind, Outcome};

/// An episode that has failed this often is itself the cause, however many workers are left.
const MOST_ATTEMPTS: usize = 5;

pub struct Attempt<'a> {
    pub player: &'a dyn Player,
    pub peers: &'a Peers,
    pub health: &'a Mutex<Health>,
    pub inquiry: Inquiry,
    /// Counted from 1 since the episode was queued.
    pub number: usize,
    pub is_handed_back: AtomicBool,
}

#[async_trait]
impl Player for Attempt<'_> {
    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let fault = match self.player.play(episode).await {
            Ok(Outcome::Error { message }) => Fault::rejected(message),
            Ok(outcome) => {
                lock(self.health).note_success();
                return Ok(outcome);
            }
            Err(fault) if fault.kind == FaultKind::Stopped => return Err(fault),
            Err(fault) => fault,
        };
        lock(self.health).note_failure(episode.id, &fault);
        if !self.may_another_do_better().await {
            // Even a full disk ends the episode: it is this worker's, and does not stop the run.
            return Err(Fault::rejected(fault.message));
        }
        self.hand_back(episode, &fault)?;
        Err(Fault::new(FaultKind::Stopped, fault.message))
    }
}

impl Attempt<'_> {
    async fn may_another_do_better(&self) -> bool {
        if self.number < MOST_ATTEMPTS {
            return self.peers.has_any(&self.inquiry, Standing::Failing).await;
        }
        // A failing worker says nothing about the episode, so it never has the last word.
        let is_failing = lock(self.health).is_failing();
        is_failing && self.peers.has_any(&self.inquiry, Standing::Able).await
    }

    /// Puts the cause on record, and leaves the episode without an end.
    fn hand_back(&self, episode: &Episode, fault: &Fault) -> Result<(), Fault> {
        tracing::warn!("handing an episode back: {}", printable(&fault.message));
        self.is_handed_back.store(true, Ordering::Relaxed);
        let has_begun = {
            let state = episode.journal.state();
            state.attempt > 0 && state.outcome.is_none()
        };
        if !has_begun {
            return Ok(());
        }
        episode.journal.note(EventKind::Retry {
            parent: None,
            message: format!("{}; handed to another worker", fault.message),
            pause_ms: 0.0,
        })
    }
}
