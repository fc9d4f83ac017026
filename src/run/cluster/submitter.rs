//! The submitter's player: it queues an episode, copies its events into the run folder, and keeps
//! the budget.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use async_nats::{Message, Subscriber};
use async_trait::async_trait;
use bytes::Bytes;
use futures::{FutureExt, StreamExt};

use super::bus::{Bus, with_retries};
use super::log::{Log, append, last};
use super::{Envelope, GO, VERSION, WorkItem, WorkerMessage, run_id, sources_subject, subject};
use crate::agent::model::Budget;
use crate::agent::{Episode, Player};
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::lock;
use crate::base::text::printable;
use crate::store::{Event, EventKind, Manifest, Operation, Outcome};

/// How often an episode is looked at when nothing announces a change.
const TICK: Duration = Duration::from_secs(2);
/// An agent that workers have only refused for this long has none that can run it.
const REFUSAL_PERIOD: Duration = Duration::from_secs(10);

pub struct Remote {
    bus: Arc<Bus>,
    budget: Arc<Budget>,
    /// Without what belongs to this machine: paths, and outside agents' commands.
    manifest: Manifest,
    run: String,
    submission: String,
    /// The server's store in which the run was last opened.
    opened_in: tokio::sync::Mutex<Option<i128>>,
    /// The workers' data sources, kept in case the server loses them.
    sources: OnceLock<Bytes>,
    refusals: Mutex<Option<Refusals>>,
    has_warned: AtomicBool,
    /// Episodes that a worker has taken and has not been refused since. While there are any, some
    /// worker accepts the run.
    under_way: AtomicUsize,
}

/// The refusals since a worker last took part.
struct Refusals {
    first: Instant,
    latest: Instant,
    reason: String,
}

impl Remote {
    pub fn new(bus: Arc<Bus>, manifest: &Manifest, budget: Arc<Budget>) -> Self {
        let operation = Operation {
            corpus_folders: Vec::new(),
            config: None,
            max_cost: None,
            services: Default::default(),
            mcp: Default::default(),
            ..manifest.operation.clone()
        };
        let mut manifest = Manifest {
            operation,
            origin: None,
            ..manifest.clone()
        };
        for agent in &mut manifest.agents {
            agent.command = None;
        }
        Self {
            bus,
            budget,
            run: run_id(&manifest),
            manifest,
            submission: format!("{:x}", fastrand::u64(..)),
            opened_in: Default::default(),
            sources: OnceLock::new(),
            refusals: Mutex::default(),
            has_warned: false.into(),
            under_way: 0.into(),
        }
    }

    /// Gives `store` what all of the run's episodes need, unless it has it.
    async fn open_run(&self, store: i128) -> Result<(), Fault> {
        let mut opened_in = self.opened_in.lock().await;
        if *opened_in == Some(store) {
            return Ok(());
        }
        if opened_in.is_some() {
            tracing::warn!("NATS has come back empty, so the episodes are submitted again");
        }
        let bus = &self.bus;
        bus.open_bucket(&self.run).await?;
        if let Some(sources) = self.sources.get() {
            let subject = sources_subject(&self.run);
            append(bus, &bus.events, &subject, 0, sources.clone()).await?;
        }
        *opened_in = Some(store);
        Ok(())
    }

    async fn agreed_sources(&self) -> Option<&Bytes> {
        if let Some(sources) = self.sources.get() {
            return Some(sources);
        }
        let subject = sources_subject(&self.run);
        let message = last(&self.bus.events, &subject).await.ok()??;
        Some(self.sources.get_or_init(|| message.payload))
    }

    /// Makes the subject and the journal agree. Either may be ahead, as after a crash or a spell
    /// of running locally.
    async fn reconcile(&self, log: &mut Log, episode: &Episode) -> Result<(), Fault> {
        let local = episode.journal.sink.events()?;
        let remote = log.read().await?;
        if remote.starts_with(&local) {
            return self.collect(episode, &remote[local.len()..]).await;
        }
        log.clear().await?;
        for event in &local {
            for name in event.bodies() {
                let body = episode.journal.sink.get(name).await?;
                self.bus.put(&self.run, &body).await?;
            }
            if !log.write(event).await? {
                return Err(Fault::new(
                    FaultKind::Storage,
                    "another submitter is working on this run. Stop it, then resume",
                ));
            }
        }
        Ok(())
    }

    /// Copies a worker's events into the journal, with their bodies, and charges what they cost.
    async fn collect(&self, episode: &Episode, events: &[Event]) -> Result<(), Fault> {
        let journal = &episode.journal;
        for event in events {
            for name in event.bodies() {
                if !journal.sink.bodies().has(name) {
                    let body = self.bus.get(&self.run, name).await?;
                    journal.sink.put(body.into()).await?;
                }
            }
            journal.adopt(event.clone())?;
            // An outside agent's own replies are paid for by its `Spent` event.
            let is_outside = journal.state().start.outside;
            match &event.kind {
                EventKind::Reply { parent, reply, .. } if parent.is_some() || !is_outside => {
                    self.budget.charge(&episode.agent, reply.cost_usd)
                }
                EventKind::Spent { cost_usd, .. } => self.budget.charge(&episode.agent, *cost_usd),
                _ => {}
            }
        }
        Ok(())
    }

    /// Puts the text of the question's files where workers can read it.
    async fn send_files(&self, episode: &Episode) -> Result<(), Fault> {
        let Some(files) = self.manifest.settings.files.get(&episode.question.id) else {
            return Ok(());
        };
        for name in Vec::from_iter(files.texts()) {
            let body = episode.journal.sink.get(name).await?;
            self.bus.put(&self.run, &body).await?;
        }
        Ok(())
    }

    /// Whether the episode is in the queue, or a worker holds it.
    async fn is_queued(&self, episode: &Episode) -> Result<bool, Fault> {
        let subject = subject("work", &self.run, episode.id);
        Ok(last(&self.bus.work, &subject).await?.is_some())
    }

    async fn enqueue(&self, episode: &Episode, from: u64, reply_to: &str) -> Result<(), Fault> {
        if self.is_queued(episode).await? {
            return Ok(());
        }
        let subject = subject("work", &self.run, episode.id);
        let envelope = Envelope {
            version: VERSION.to_owned(),
            reply_to: reply_to.to_owned(),
            item: WorkItem {
                submission: self.submission.clone(),
                manifest: self.manifest.clone(),
                id: episode.id,
                question: episode.question.clone(),
                as_of: episode.as_of,
                from,
            },
        };
        let payload = self.bus.pack(&self.run, &envelope).await?;
        // If it is lost, the next look at the queue sends it again.
        if let Ok(stored) = self.bus.jetstream.publish(subject, payload).await {
            let _ = stored.await;
        }
        Ok(())
    }

    async fn subscribe(&self, subject: &str) -> Result<Subscriber, Fault> {
        with_retries(|| self.bus.client.subscribe(subject.to_owned())).await
    }

    /// The episode's outcome, once it has one. `from` is how many events it had when it was queued.
    fn outcome(&self, episode: &Episode, from: u64) -> Result<Option<Outcome>, Fault> {
        let state = episode.journal.state();
        let is_taken = state.events > from;
        if let Some(outcome) = &state.outcome
            && (outcome.is_final() || is_taken)
        {
            return Ok(Some(outcome.clone()));
        }
        drop(state);
        // One that a worker has is followed to its next request, so that the reply under way is
        // kept.
        if (!is_taken && self.budget.check().is_err()) || self.check().is_err() {
            return Err(stopping());
        }
        Ok(None)
    }

    fn note_refusal(&self, agent: &str, reason: String) {
        if !self.has_warned.swap(true, Ordering::Relaxed) {
            tracing::warn!("a worker refused {agent}: {}", printable(&reason));
        }
        let mut refusals = lock(&self.refusals);
        let latest = Instant::now();
        let first = refusals.as_ref().map_or(latest, |earlier| earlier.first);
        *refusals = Some(Refusals {
            first,
            latest,
            reason,
        });
    }

    /// Counts an episode as under way until the guard is dropped.
    fn count_under_way(&self) -> impl Send {
        self.under_way.fetch_add(1, Ordering::Relaxed);
        scopeguard::guard(&self.under_way, |count| {
            count.fetch_sub(1, Ordering::Relaxed);
        })
    }

    /// Answers a worker that asks to spend. Fails if the answer is no.
    async fn grant(&self, request: Message) -> Result<(), Fault> {
        let may_spend = self.budget.check().is_ok();
        if let Some(reply) = request.reply {
            let answer = if may_spend { GO } else { "stop" };
            let _ = self.bus.client.publish(reply, answer.into()).await;
        }
        if !may_spend {
            let _ = self.bus.client.flush().await;
            return Err(stopping());
        }
        Ok(())
    }

    /// Queues the episode and follows it to its outcome; `None` if it drops out of the queue first.
    /// `from` is how many events it had when it was first queued.
    async fn submit(
        &self,
        episode: &Episode,
        from: &mut Option<u64>,
        store: i128,
    ) -> Result<Option<Outcome>, Fault> {
        self.open_run(store).await?;
        let mut log = Log::new(self.bus.clone(), self.run.clone(), episode.id);
        let reply_to = subject("submitter", &self.run, episode.id);
        let mut worker_messages = self.subscribe(&reply_to).await?;
        let mut new_events = self.subscribe(&log.subject).await?;
        self.reconcile(&mut log, episode).await?;
        let from = *from.get_or_insert(episode.journal.state().events);
        if let Some(outcome) = self.outcome(episode, from)? {
            return Ok(Some(outcome));
        }
        self.send_files(episode).await?;
        self.enqueue(episode, from, &reply_to).await?;

        let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + TICK, TICK);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut under_way = None;
        loop {
            let message = tokio::select! {
                message = worker_messages.next() => message,
                _ = new_events.next() => None,
                _ = ticks.tick() => {
                    if !self.is_queued(episode).await? {
                        return Ok(None);
                    }
                    None
                }
            };
            // One read of the log covers every event announced so far.
            while new_events.next().now_or_never().flatten().is_some() {}
            self.collect(episode, &log.read().await?).await?;
            if let Some(message) = message {
                if let Ok(WorkerMessage::Refused(why)) = serde_json::from_slice(&message.payload) {
                    self.note_refusal(&episode.agent, why);
                    under_way = None;
                } else {
                    *lock(&self.refusals) = None;
                    under_way.get_or_insert_with(|| self.count_under_way());
                    self.grant(message).await?;
                    self.agreed_sources().await;
                }
            }
            if let Some(outcome) = self.outcome(episode, from)? {
                return Ok(Some(outcome));
            }
        }
    }
}

fn stopping() -> Fault {
    Fault::new(FaultKind::Stopped, "the run is stopping")
}

#[async_trait]
impl Player for Remote {
    fn check(&self) -> Result<(), Fault> {
        if let Some(Refusals {
            first,
            latest,
            reason,
        }) = &*lock(&self.refusals)
            && *latest - *first > REFUSAL_PERIOD
            && self.under_way.load(Ordering::Relaxed) == 0
        {
            return Err(Fault::rejected(format!(
                "no worker accepts the run: {reason}"
            )));
        }
        Ok(())
    }

    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let mut from = None;
        loop {
            let store = self.bus.store();
            let outcome = tokio::select! {
                biased;
                () = self.bus.lost(store) => None,
                outcome = self.submit(episode, &mut from, store) => outcome?,
            };
            if let Some(outcome) = outcome {
                return Ok(outcome);
            }
        }
    }

    async fn sources(&self) -> Option<BTreeMap<String, Option<String>>> {
        serde_json::from_slice(self.agreed_sources().await?).ok()
    }

    async fn close(&self) {
        self.bus.delete_run(&self.run).await;
    }
}
