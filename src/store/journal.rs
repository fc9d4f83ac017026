//! Recording an episode as it happens.

use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;

use super::bodies::Bodies;
use super::events::{Event, EventKind};
use super::home::Home;
use super::lines::Appender;
use super::trajectory::Trajectory;
use crate::base::blob::Blob;
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::{FailedAttempt, Meter, blocking, lock, millis};

/// Where an episode's events and bodies go.
#[async_trait]
pub trait Sink: Send + Sync {
    fn append(&self, event: &Event) -> Result<(), Fault>;

    /// Returns once every event so far would outlive this process.
    async fn flush(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// The events so far, where they are kept on this machine.
    fn events(&self) -> Result<Vec<Event>, Fault> {
        Ok(Vec::new())
    }

    /// The bodies on this machine.
    fn bodies(&self) -> &Bodies;

    /// Keeps a body, and returns its name.
    async fn put(&self, body: Arc<Blob>) -> Result<String, Fault> {
        let bodies = self.bodies().clone();
        blocking(move || bodies.put(&body)).await
    }

    async fn get(&self, name: &str) -> Result<Blob, Fault> {
        let bodies = self.bodies().clone();
        let name = name.to_owned();
        blocking(move || bodies.get(&name)).await
    }
}

/// An episode's state, which changes only by recording an event.
pub struct Journal {
    pub sink: Box<dyn Sink>,
    state: Mutex<Trajectory>,
}

impl Journal {
    pub fn new(sink: impl Sink + 'static, recorded: Vec<Event>) -> Arc<Self> {
        Arc::new(Self {
            sink: Box::new(sink),
            state: Trajectory::fold(recorded).into(),
        })
    }

    /// A journal that leaves nothing behind, for tools used outside a run.
    pub fn scratch() -> Result<Arc<Self>, Fault> {
        let folder =
            tempfile::tempdir().map_err(|error| Fault::storage(&std::env::temp_dir(), error))?;
        let sink = Scratch {
            bodies: Bodies::new(folder.path().to_owned()),
            _folder: folder,
        };
        Ok(Self::new(sink, Vec::new()))
    }

    /// The state, locked until the guard is dropped. Nothing can be recorded meanwhile.
    pub fn state(&self) -> MutexGuard<'_, Trajectory> {
        lock(&self.state)
    }

    pub fn record(&self, turn: u32, kind: EventKind) -> Result<(), Fault> {
        self.record_at(|_| turn, kind).map(drop)
    }

    /// Records an event in the turn that `turn` works out from the latest, and returns that turn.
    pub fn record_at(&self, turn: impl FnOnce(u32) -> u32, kind: EventKind) -> Result<u32, Fault> {
        let mut state = self.state();
        let begins_attempt = matches!(kind, EventKind::Start(_) | EventKind::Resume);
        let attempt = state.attempt + u32::from(begins_attempt);
        let turn = turn(state.latest_turn());
        let event = Event {
            seq: state.events,
            attempt,
            at: chrono::Utc::now(),
            turn,
            kind,
        };
        self.sink.append(&event)?;
        state.apply(event);
        Ok(turn)
    }

    /// Takes over an event that was recorded elsewhere. It must be the next one.
    pub fn adopt(&self, event: Event) -> Result<(), Fault> {
        let mut state = self.state();
        if event.seq != state.events {
            return Err(Fault::new(
                FaultKind::Storage,
                format!(
                    "event {} arrived where {} was due. Resume to repair it",
                    event.seq, state.events
                ),
            ));
        }
        self.sink.append(&event)?;
        state.apply(event);
        Ok(())
    }

    /// Records an event after the latest turn.
    pub fn note(&self, kind: EventKind) -> Result<(), Fault> {
        self.record_at(|latest| latest, kind).map(drop)
    }

    /// A meter whose failed attempts are recorded.
    pub fn meter(self: &Arc<Self>, turn: u32, parent: Option<usize>) -> Meter {
        let journal = self.clone();
        Meter::reporting(move |attempt| {
            let kind = match attempt {
                FailedAttempt::Retry(fault, pause) => EventKind::Retry {
                    parent,
                    message: fault.message.clone(),
                    pause_ms: millis(pause),
                },
                FailedAttempt::Billed(billed) => EventKind::Spent {
                    usage: Some(billed.usage),
                    cost_usd: billed.cost_usd,
                },
            };
            // A journal that cannot be written says so again at the next event.
            let _ = journal.record(turn, kind);
        })
    }
}

/// An episode's file in a run folder.
pub struct OnDisk {
    pub(super) home: Home,
    pub(super) lines: Appender,
    pub(super) bodies: Bodies,
}

#[async_trait]
impl Sink for OnDisk {
    fn append(&self, event: &Event) -> Result<(), Fault> {
        // The open file follows a folder that moves, so replies under way are kept. No more are asked for.
        if matches!(event.kind, EventKind::Request { .. }) {
            self.home.check()?;
        }
        self.lines.append(event)?;
        if matches!(event.kind, EventKind::Reply { .. } | EventKind::End(_)) {
            self.lines.sync_soon();
        }
        Ok(())
    }

    fn events(&self) -> Result<Vec<Event>, Fault> {
        let events = super::lines::read(&self.lines.path);
        self.home.check()?;
        events.map_err(|error| Fault::rejected(error.0))
    }

    fn bodies(&self) -> &Bodies {
        &self.bodies
    }
}

/// Keeps bodies in a temporary folder, and events nowhere.
struct Scratch {
    bodies: Bodies,
    _folder: tempfile::TempDir,
}

#[async_trait]
impl Sink for Scratch {
    fn append(&self, _: &Event) -> Result<(), Fault> {
        Ok(())
    }

    fn bodies(&self) -> &Bodies {
        &self.bodies
    }
}
