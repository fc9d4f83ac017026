//! `tickmark worker`: takes episodes from the queue, and plays them with this machine's keys, corpus and agents.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::{AckKind, Message};
use futures::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::bus::{Bus, with_retries};
use super::log::{Log, append, last};
use super::pace::SecPace;
use super::sink::{StopReason, StreamSink, ask_to_spend};
use super::{Envelope, VERSION, WorkItem, WorkerMessage, run_id, sources_subject};
use crate::agent::{Episode, Player};
use crate::base::config::Config;
use crate::base::env::Env;
use crate::base::error::Fault;
use crate::base::text::printable;
use crate::run::rules::RulesLookup;
use crate::run::services::Services;
use crate::store::{Agent, AgentKind, Journal, Manifest, Trajectory, differences};

/// How long an order that this worker refused waits before it is offered again.
const AFTER_REFUSAL: Duration = Duration::from_secs(1);
/// How often an idle worker makes sure that its queue still exists.
const RECHECK: Duration = Duration::from_secs(5);

/// What this machine offers.
pub struct Worker {
    pub env: Env,
    pub config: Config,
    pub corpus: Vec<PathBuf>,
    pub allow_hosts: Vec<String>,
    /// Outside agents' names and commands. No command is ever taken from a run.
    pub commands: Vec<(String, String)>,
    pub parallelism: usize,
    /// How long a worker may be silent before its episodes go to others.
    pub lease: Duration,
    pub rules_of: RulesLookup,
}

struct WorkerState {
    worker: Worker,
    bus: Arc<Bus>,
    sec_pace: Arc<SecPace>,
    /// By submission: its player, or why it is refused.
    players: quick_cache::sync::Cache<String, Result<Arc<dyn Player>, String>>,
}

impl Worker {
    /// Works until it is dropped.
    pub async fn serve(self, bus: Arc<Bus>) -> anyhow::Result<()> {
        let config = pull::Config {
            durable_name: Some("workers".into()),
            ack_wait: self.lease,
            max_ack_pending: 100_000,
            max_waiting: 10_000,
            ..Default::default()
        };
        let queue: PullConsumer =
            with_retries(|| bus.work.get_or_create_consumer("workers", config.clone())).await?;
        let (lease, slots) = (
            queue.cached_info().config.ack_wait,
            Arc::new(Semaphore::new(self.parallelism.min(1 << 20))),
        );
        let state = Arc::new(WorkerState {
            worker: self,
            sec_pace: SecPace::new(bus.clone()),
            bus,
            players: quick_cache::sync::Cache::new(256),
        });
        let (mut tasks, mut checked) = (tokio::task::JoinSet::new(), Instant::now());
        loop {
            let slot = slots.clone().acquire_owned().await?;
            let next = async {
                queue
                    .batch()
                    .max_messages(1)
                    .expires(Duration::from_secs(2))
                    .messages()
                    .await
                    .ok()?
                    .next()
                    .await?
                    .ok()
            };
            let Ok(Some(message)) = tokio::time::timeout(Duration::from_secs(4), next).await else {
                tokio::time::sleep(Duration::from_millis(20)).await;
                if checked.elapsed() > RECHECK {
                    state.bus.restore().await;
                    let _ = state
                        .bus
                        .work
                        .get_or_create_consumer("workers", config.clone())
                        .await;
                    checked = Instant::now();
                }
                continue;
            };
            let state = state.clone();
            tasks.spawn(async move {
                let renew = async {
                    loop {
                        tokio::time::sleep(lease / 4).await;
                        let _ = message.ack_with(AckKind::Progress).await;
                    }
                };
                let verdict = tokio::select! { verdict = state.take(&message) => verdict, () = renew => Ok(None) };
                drop(slot);
                // Without an acknowledgement the order comes round again, which is always safe.
                match verdict {
                    Ok(Some(verdict)) => drop(message.ack_with(verdict).await),
                    Ok(None) => {}
                    Err(fault) => tracing::warn!("{}", printable(&fault.message)),
                }
            });
            while tasks.try_join_next().is_some() {}
        }
    }
}

impl WorkerState {
    /// Plays an order, and says how to acknowledge it.
    async fn take(&self, message: &Message) -> Result<Option<AckKind>, Fault> {
        let run = message.subject.split('.').nth(2).unwrap_or("");
        let Envelope::<Value> {
            version,
            reply_to,
            order,
        } = self.bus.unpack(run, &message.payload).await?;
        let order = WorkItem::deserialize(&order)
            .ok()
            .filter(|order| version == VERSION && order.id.agent < order.manifest.agents.len());
        let player = match &order {
            Some(order) => self.player(order).await?.and_then(|player| {
                player
                    .check()
                    .map(|()| player)
                    .map_err(|fault| fault.message)
            }),
            None => Err(format!(
                "the run is of Tickmark {version}, and this worker is {VERSION}"
            )),
        };
        let (player, order) = match (player, order) {
            (Ok(player), Some(order)) => (player, order),
            (player, _) => {
                let reason = self
                    .worker
                    .env
                    .scrub(&player.err().unwrap_or_default())
                    .into_owned();
                // A request, so that an order whose submitter has gone is dropped and not refused for ever.
                let told = async_nats::Request::new()
                    .payload(json!(WorkerMessage::Refused(reason)).to_string().into())
                    .timeout(Some(Duration::from_millis(100)));
                let is_orphan = self
                    .bus
                    .client
                    .send_request(reply_to, told)
                    .await
                    .is_err_and(|error| error.kind() == async_nats::RequestErrorKind::NoResponders);
                return Ok(Some(if is_orphan {
                    AckKind::Ack
                } else {
                    AckKind::Nak(Some(AFTER_REFUSAL))
                }));
            }
        };
        let mut log = Log::new(self.bus.clone(), run.to_owned(), order.id);
        // An order whose submitter has gone must not hold a slot. One that is only away orders again.
        if ask_to_spend(&self.bus, &reply_to).await != Some(true) {
            return Ok(Some(AckKind::Ack));
        }
        let events = log.read().await?;
        let state = Trajectory::fold(events.clone());
        if state.events < order.from
            || state
                .outcome
                .is_some_and(|outcome| outcome.is_final() || state.events > order.from)
        {
            return Ok(Some(AckKind::Ack));
        }
        let sink = StreamSink::new(log, reply_to)?;
        let (stop_reason, agent) = (
            sink.stop_reason.clone(),
            order.manifest.agents[order.id.agent].name.clone(),
        );
        let episode = Episode {
            id: order.id,
            journal: Journal::new(sink, events),
            agent,
            question: order.question,
            as_of: order.as_of,
        };
        let _ = episode.run(&*player).await;
        let _ = episode.journal.sink.flush().await;
        Ok((stop_reason.get() != Some(&StopReason::Displaced)).then_some(AckKind::Ack))
    }

    async fn player(&self, order: &WorkItem) -> Result<Result<Arc<dyn Player>, String>, Fault> {
        let (manifest, agent) = (&order.manifest, &order.manifest.agents[order.id.agent]);
        let prepare = async {
            let prepared = match self.prepare(manifest, agent) {
                Ok((player, sources)) => self.agree_on(manifest, sources).await?.map(|()| player),
                Err(error) => Err(error.to_string()),
            };
            prepared.as_ref().err().into_iter().for_each(|reason| {
                tracing::warn!(
                    "refusing a run of {}: {}",
                    printable(&agent.name),
                    printable(reason)
                )
            });
            Ok(prepared)
        };
        self.players
            .get_or_insert_async(&order.submission, prepare)
            .await
    }

    /// A player for `agent`, and what serves its tools here.
    fn prepare(
        &self,
        manifest: &Manifest,
        agent: &Agent,
    ) -> anyhow::Result<(Arc<dyn Player>, Value)> {
        let (worker, settings) = (&self.worker, &manifest.settings);
        if let Some(host) = settings
            .allow_hosts
            .iter()
            .find(|host| !worker.allow_hosts.contains(host))
        {
            anyhow::bail!(
                "it opens {host} to the tools, and this worker was not started with --allow-host {host}"
            );
        }
        let command = worker
            .commands
            .iter()
            .find(|(name, _)| *name == agent.name && agent.kind == AgentKind::Command)
            .map(|(_, command)| command.clone());
        anyhow::ensure!(
            agent.kind != AgentKind::Command || command.is_some(),
            "this worker was not started with --agent {}=COMMAND",
            agent.name
        );
        let mut services = Services::new(
            worker.env.clone(),
            worker.config.clone(),
            &manifest.operation,
            &settings.allow_hosts,
        )?;
        services.net.share_sec(self.sec_pace.clone());
        if settings.corpus.is_some() {
            services.use_corpus(&[], true)?;
            if services.sources.corpus_digest() != settings.corpus {
                services.use_corpus(&worker.corpus, false)?;
            }
            anyhow::ensure!(
                services.sources.corpus_digest() == settings.corpus,
                "its corpus is not this worker's. Start the worker with --corpus and the same files"
            );
        }
        let sources = services.providers(&settings.tools);
        Ok((
            ((worker.rules_of)(manifest)?.make_player)(
                &services,
                manifest,
                &Agent {
                    command,
                    ..agent.clone()
                },
            )?,
            json!(sources),
        ))
    }

    /// The first worker's data sources become the run's, since episodes with other sources would not be comparable.
    async fn agree_on(
        &self,
        manifest: &Manifest,
        ours: Value,
    ) -> Result<Result<(), String>, Fault> {
        let subject = sources_subject(&run_id(manifest));
        append(
            &self.bus,
            &self.bus.events,
            &subject,
            0,
            ours.to_string().into(),
        )
        .await?;
        let agreed: Option<Value> = last(&self.bus.events, &subject)
            .await?
            .and_then(|message| serde_json::from_slice(&message.payload).ok());
        let differing = differences(agreed.as_ref().unwrap_or(&ours), &ours);
        Ok(if differing.is_empty() {
            Ok(())
        } else {
            Err(format!(
                "its other workers have other data sources than this one ({})",
                differing.join("; ")
            ))
        })
    }
}
