//! Counting an episode's requests to models that were given up before their reply came.

use std::collections::BTreeSet;

use super::events::{EventKind, Limit, Outcome};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Requests {
    /// Those that await a reply, each as its turn and the call that made it.
    open: BTreeSet<(u32, Option<usize>)>,
    /// Those whose calls ended without a reply in the latest turn: refused, or out of time.
    unanswered: usize,
    given_up: usize,
}

impl Requests {
    pub(super) fn apply(&mut self, turn: u32, event: &EventKind) {
        match event {
            // One that is still open was refused, and this is asked in its place.
            EventKind::Request { parent, .. } => {
                self.open.insert((turn, *parent));
                if parent.is_none() {
                    self.unanswered = 0;
                }
            }
            EventKind::Reply { parent, .. } => {
                self.open.remove(&(turn, *parent));
            }
            EventKind::ToolResult { call, .. } => {
                self.unanswered += usize::from(self.open.remove(&(turn, Some(*call))));
            }
            EventKind::End(Outcome::Limit {
                reason: Limit::Time,
                ..
            }) => {
                self.given_up += std::mem::take(&mut self.unanswered);
                self.give_up();
            }
            // The provider refused, or failed.
            EventKind::Truncate { .. }
            | EventKind::End(
                Outcome::Error { .. }
                | Outcome::Limit {
                    reason: Limit::Context,
                    ..
                },
            ) => self.open.clear(),
            EventKind::Resume | EventKind::Restart | EventKind::End(_) => self.give_up(),
            EventKind::Fork => *self = Self::default(),
            _ => {}
        }
    }

    fn give_up(&mut self) {
        self.given_up += self.open.len();
        self.open.clear();
    }

    /// While the episode is being played, those under way count too.
    pub fn abandoned(&self) -> usize {
        self.given_up + self.open.len()
    }
}
