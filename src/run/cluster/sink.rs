//! A worker's journal: events to the episode's subject, in order, and bodies to the object store.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use tokio::sync::{mpsc, oneshot};

use super::bus::Bus;
use super::log::Log;
use super::{GO, WorkerMessage};
use crate::base::blob::Blob;
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::blocking;
use crate::store::{Bodies, Event, EventKind, Sink};

/// How long a submitter may be silent before its episode is put aside until it resumes.
const LONGEST_SILENCE: Duration = Duration::from_secs(8);

enum Step {
    Write(Box<Event>),
    Flush(oneshot::Sender<()>),
}

/// Why a worker must leave an episode.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StopReason {
    /// Another worker has it, or NATS is gone: its work item is not ours to acknowledge.
    Displaced,
    /// The submitter said stop, or is not there.
    NotGranted,
}

pub struct StreamSink {
    bus: Arc<Bus>,
    run: String,
    steps: mpsc::UnboundedSender<Step>,
    pub stop_reason: Arc<OnceLock<StopReason>>,
    bodies: Bodies,
    _folder: tempfile::TempDir,
}

/// Whether the submitter lets the episode spend more; `None` if it does not answer.
pub async fn ask_to_spend(bus: &Bus, submitter: &str) -> Option<bool> {
    let question = serde_json::json!(WorkerMessage::MayISpend).to_string();
    let answer = bus
        .client
        .request(submitter.to_owned(), question.into())
        .await;
    Some(answer.ok()?.payload == GO)
}

/// The same for an episode under way, which is worth waiting for a submitter that is reconnecting.
async fn may_spend(bus: &Bus, submitter: &str) -> bool {
    let started = Instant::now();
    while started.elapsed() < LONGEST_SILENCE {
        match ask_to_spend(bus, submitter).await {
            Some(may) => return may,
            None => tokio::time::sleep(Duration::from_millis(200)).await,
        }
    }
    false
}

/// Publishes events in order, and asks the submitter before each model request.
async fn publish(
    mut steps: mpsc::UnboundedReceiver<Step>,
    mut log: Log,
    submitter: String,
    stop_reason: Arc<OnceLock<StopReason>>,
) {
    let mut is_displaced = false;
    while let Some(step) = steps.recv().await {
        let event = match step {
            Step::Flush(waiting) => {
                let _ = waiting.send(());
                continue;
            }
            Step::Write(_) if is_displaced => continue,
            Step::Write(event) => event,
        };
        if log.write(&event).await != Ok(true) {
            is_displaced = true;
            stop_reason.get_or_init(|| StopReason::Displaced);
        } else if matches!(event.kind, EventKind::Request { .. })
            && stop_reason.get().is_none()
            && !may_spend(&log.bus, &submitter).await
        {
            stop_reason.get_or_init(|| StopReason::NotGranted);
        }
    }
}

impl StreamSink {
    /// Bodies are kept in `folder` too.
    pub fn new(log: Log, submitter: String, folder: tempfile::TempDir) -> Self {
        let (steps, queue) = mpsc::unbounded_channel();
        let stop_reason = Arc::new(OnceLock::new());
        let sink = Self {
            bus: log.bus.clone(),
            run: log.run.clone(),
            steps,
            stop_reason: stop_reason.clone(),
            bodies: Bodies::new(folder.path().to_owned()),
            _folder: folder,
        };
        tokio::spawn(publish(queue, log, submitter, stop_reason));
        sink
    }
}

#[async_trait]
impl Sink for StreamSink {
    fn append(&self, event: &Event) -> Result<(), Fault> {
        self.steps
            .send(Step::Write(Box::new(event.clone())))
            .map_err(|_| Fault::new(FaultKind::Stopped, "the worker is stopping"))
    }

    async fn flush(&self) -> Result<(), Fault> {
        let (sender, flushed) = oneshot::channel();
        let _ = self.steps.send(Step::Flush(sender));
        match (flushed.await, self.stop_reason.get()) {
            (Ok(()), None) => Ok(()),
            _ => Err(Fault::new(
                FaultKind::Stopped,
                "the episode goes on elsewhere, or later",
            )),
        }
    }

    fn bodies(&self) -> &Bodies {
        &self.bodies
    }

    async fn put(&self, body: Arc<Blob>) -> Result<String, Fault> {
        // Compressing it for the disk, off the async threads, also compresses it for the wire.
        let bodies = self.bodies.clone();
        let local = body.clone();
        blocking(move || bodies.put(&local)).await?;
        self.bus.put(&self.run, &body).await
    }

    async fn get(&self, name: &str) -> Result<Blob, Fault> {
        let bodies = self.bodies.clone();
        let local = name.to_owned();
        match blocking(move || bodies.get(&local)).await {
            Err(_) => self.bus.get(&self.run, name).await,
            found => found,
        }
    }
}
