//! The submitter's player: it orders an episode, copies its events into the run folder, and keeps the budget.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures::{FutureExt, StreamExt};

use super::bus::{Bus, with_retries};
use super::log::{Log, bodies_of, last};
use super::{Envelope, GO, VERSION, WorkItem, WorkerMessage, run_id, sources_subject, subject};
use crate::agent::model::Budget;
use crate::agent::{Episode, Player};
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::lock;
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
    bucket: tokio::sync::OnceCell<()>,
    /// The refusals since a worker last took part: when the first and the latest came, and why.
    refusal: Mutex<Option<(Instant, Instant, String)>>,
    has_warned: AtomicBool,
    /// Episodes that a worker has taken and has not been refused since. While there are any, some worker accepts the run.
    under_way: AtomicUsize,
}

impl Remote {
    pub fn new(bus: Arc<Bus>, manifest: &Manifest, budget: Arc<Budget>) -> Self {
        let operation = Operation {
            corpus_folders: Vec::new(),
            config: None,
            max_cost: None,
            ..manifest.operation.clone()
        };
        let mut manifest = Manifest {
            operation,
            ..manifest.clone()
        };
        manifest
            .agents
            .iter_mut()
            .for_each(|agent| agent.command = None);
        let (run, submission) = (run_id(&manifest), format!("{:x}", fastrand::u64(..)));
        Self {
            bus,
            budget,
            manifest,
            run,
            submission,
            bucket: Default::default(),
            refusal: Mutex::default(),
            has_warned: false.into(),
            under_way: 0.into(),
        }
    }

    /// Makes the subject and the journal agree. Either may be ahead, as after a crash or a spell of running locally.
    async fn reconcile(&self, log: &mut Log, episode: &Episode) -> Result<(), Fault> {
        let (local, remote) = (episode.journal.sink.events()?, log.read().await?);
        if remote.starts_with(&local) {
            return self.collect(episode, &remote[local.len()..]).await;
        }
        log.clear().await?;
        for event in &local {
            for name in bodies_of(event) {
                self.bus
                    .put(&self.run, &episode.journal.sink.get(name).await?)
                    .await?;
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

    async fn collect(&self, episode: &Episode, events: &[Event]) -> Result<(), Fault> {
        for event in events {
            for name in bodies_of(event)
                .into_iter()
                .filter(|name| !episode.journal.sink.bodies().has(name))
            {
                episode
                    .journal
                    .sink
                    .put(self.bus.get(&self.run, name).await?.into())
                    .await?;
            }
            episode.journal.adopt(event.clone())?;
            match &event.kind {
                EventKind::Reply { parent, reply, .. }
                    if parent.is_some() || !episode.journal.read(|state| state.start.outside) =>
                {
                    self.budget.charge(&episode.agent, reply.cost_usd)
                }
                EventKind::Spent { cost_usd, .. } => self.budget.charge(&episode.agent, *cost_usd),
                _ => {}
            }
        }
        Ok(())
    }

    /// Puts the episode in the queue, unless it is there or a worker holds it.
    async fn order(&self, episode: &Episode, from: u64, reply_to: &str) -> Result<(), Fault> {
        let subject = subject("work", &self.run, episode.id);
        if last(&self.bus.work, &subject).await?.is_none() {
            let order = WorkItem {
                submission: self.submission.clone(),
                manifest: self.manifest.clone(),
                id: episode.id,
                question: episode.question.clone(),
                as_of: episode.as_of,
                from,
            };
            let payload = self
                .bus
                .pack(
                    &self.run,
                    &Envelope {
                        version: VERSION.to_owned(),
                        reply_to: reply_to.to_owned(),
                        order,
                    },
                )
                .await?;
            // If it is lost, the next look at the queue orders it again.
            if let Ok(stored) = self.bus.jetstream.publish(subject, payload).await {
                let _ = stored.await;
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Player for Remote {
    fn check(&self) -> Result<(), Fault> {
        match &*lock(&self.refusal) {
            Some((first, latest, reason))
                if *latest - *first > REFUSAL_PERIOD
                    && self.under_way.load(Ordering::Relaxed) == 0 =>
            {
                Err(Fault::rejected(format!(
                    "no worker accepts the run: {reason}"
                )))
            }
            _ => Ok(()),
        }
    }

    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        self.bucket
            .get_or_try_init(|| self.bus.open_bucket(&self.run))
            .await?;
        let (mut log, reply_to) = (
            Log::new(self.bus.clone(), self.run.clone(), episode.id),
            subject("submitter", &self.run, episode.id),
        );
        let listen = |subject: &String| {
            with_retries({
                let subject = subject.clone();
                move || self.bus.client.subscribe(subject.clone())
            })
        };
        let (mut words, mut news) = (listen(&reply_to).await?, listen(&log.subject).await?);
        self.reconcile(&mut log, episode).await?;
        let (from, mut ticks) = (
            episode.journal.read(|state| state.events),
            tokio::time::interval(TICK),
        );
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let stopped = || Err(Fault::new(FaultKind::Stopped, "the run is stopping"));
        let mut held = None;
        loop {
            let (outcome, is_taken) = episode
                .journal
                .read(|state| (state.outcome.clone(), state.events > from));
            if let Some(outcome) = outcome.filter(|outcome| outcome.is_final() || is_taken) {
                return Ok(outcome);
            }
            // One that a worker has is followed to its next request, so that the reply under way is kept.
            if (!is_taken && self.budget.check().is_err()) || self.check().is_err() {
                return stopped();
            }
            let word = tokio::select! {
                word = words.next() => word,
                _ = news.next() => None,
                _ = ticks.tick() => self.order(episode, from, &reply_to).await.map(|()| None)?,
            };
            while news.next().now_or_never().flatten().is_some() {}
            self.collect(episode, &log.read().await?).await?;
            let Some(word) = word else { continue };
            if let Ok(WorkerMessage::Refused(reason)) = serde_json::from_slice(&word.payload) {
                if !self.has_warned.swap(true, Ordering::Relaxed) {
                    tracing::warn!(
                        "a worker refused {}: {}",
                        episode.agent,
                        crate::base::text::printable(&reason)
                    );
                }
                let (mut refusal, now) = (lock(&self.refusal), Instant::now());
                *refusal = Some((
                    refusal.as_ref().map_or(now, |(first, ..)| *first),
                    now,
                    reason,
                ));
                held = None;
                continue;
            }
            *lock(&self.refusal) = None;
            held.get_or_insert_with(|| {
                self.under_way.fetch_add(1, Ordering::Relaxed);
                scopeguard::guard(&self.under_way, |count| {
                    count.fetch_sub(1, Ordering::Relaxed);
                })
            });
            let may_spend = self.budget.check().is_ok();
            if let Some(reply) = word.reply {
                let _ = self
                    .bus
                    .client
                    .publish(reply, if may_spend { GO } else { "stop" }.into())
                    .await;
            }
            if !may_spend {
                let _ = self.bus.client.flush().await;
                return stopped();
            }
        }
    }

    async fn sources(&self) -> Option<BTreeMap<String, Option<String>>> {
        serde_json::from_slice(
            &last(&self.bus.events, &sources_subject(&self.run))
                .await
                .ok()??
                .payload,
        )
        .ok()
    }

    async fn close(&self) {
        self.bus.delete_run(&self.run).await;
    }
}
