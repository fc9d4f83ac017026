//! `tickmark worker`: takes episodes from the queue, and plays them with this machine's keys,
//! corpus and agents.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_nats::RequestErrorKind;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::{AckKind, Message};
use futures::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::attempt::Attempt;
use super::bus::{Bus, with_retries};
use super::health::Health;
use super::log::{Log, append, last};
use super::pace::SecPace;
use super::peers::{Inquiry, Peers, Standing};
use super::sink::{StopReason, StreamSink, ask_to_spend};
use super::{Envelope, VERSION, WorkItem, WorkerMessage, run_id, sources_subject};
use crate::agent::{Episode, Player};
use crate::base::config::Config;
use crate::base::env::Env;
use crate::base::error::Fault;
use crate::base::meter::lock;
use crate::base::text::printable;
use crate::run::rules::RulesLookup;
use crate::run::services::Services;
use crate::run::setup::THE_WORKERS;
use crate::store::{Agent, AgentKind, Event, EventKind, Journal, Manifest, differences};

/// What serves each tool, by its name.
type ToolSources = BTreeMap<String, Option<String>>;

/// About how long a work item that this worker refused or passed over waits to be offered again.
const AFTER_REFUSAL: Duration = Duration::from_secs(1);
/// How often an idle worker makes sure that its queue still exists.
const RECHECK: Duration = Duration::from_secs(5);
/// How long the server holds a request for work while it has none.
const POLL: Duration = Duration::from_secs(2);
const IDLE_PAUSE: Duration = Duration::from_millis(20);
/// How long to wait to learn whether anybody heard a refusal.
const REFUSAL_TIMEOUT: Duration = Duration::from_millis(100);
/// Keeps a worker that passes over its work from racing through the queue.
const PASSING_PAUSE: Duration = Duration::from_millis(250);
const CONSUMER: &str = "workers";
const MOST_SUBMISSIONS: usize = 256;

/// What this machine offers.
pub struct Worker {
    pub env: Env,
    pub config: Config,
    pub corpus: Vec<PathBuf>,
    pub allow_hosts: Vec<String>,
    /// Outside agents' names and commands. No command is ever taken from a run.
    pub commands: Vec<(String, String)>,
    /// The commands or addresses of MCP servers, besides those of `config`.
    pub mcp: Vec<(String, String)>,
    pub parallelism: usize,
    /// How long a worker may be silent before its episodes go to others.
    pub lease: Duration,
    pub rules_of: RulesLookup,
}

struct WorkerState {
    worker: Worker,
    bus: Arc<Bus>,
    sec_pace: Arc<SecPace>,
    peers: Peers,
    by_submission: quick_cache::sync::Cache<String, Admission>,
    health_by_submission: quick_cache::sync::Cache<String, Arc<Mutex<Health>>>,
}

/// Whether this worker takes part in a submission.
#[derive(Clone)]
enum Admission {
    Accepted(Arc<dyn Player>),
    Refused(String),
}

struct Prepared {
    player: Arc<dyn Player>,
    /// What serves its tools here.
    sources: ToolSources,
}

impl Worker {
    /// Works until it is dropped.
    pub async fn serve(self, bus: Arc<Bus>) -> anyhow::Result<()> {
        let state = Arc::new(WorkerState {
            worker: self,
            sec_pace: SecPace::new(bus.clone()),
            peers: Peers::new(bus.clone()),
            bus,
            by_submission: quick_cache::sync::Cache::new(MOST_SUBMISSIONS),
            health_by_submission: quick_cache::sync::Cache::new(MOST_SUBMISSIONS),
        });
        let work = async {
            loop {
                // Episodes of a store that is lost are dropped: their submitters send them again.
                tokio::select! {
                    biased;
                    () = state.bus.lost(state.bus.store()) => {}
                    ended = state.work() => return ended,
                }
            }
        };
        tokio::select! {
            biased;
            ended = state.peers.answer(|inquiry| state.standing(inquiry)) => Ok(ended?),
            ended = work => ended,
        }
    }

    /// A worker runs only the commands, and calls only the addresses, that it was started with.
    fn with_own_addresses(&self, manifest: &Manifest) -> Manifest {
        let mut manifest = manifest.clone();
        manifest.operation.services = self.commands.iter().cloned().collect();
        manifest.operation.mcp = self.mcp.iter().cloned().collect();
        manifest
    }

    /// This machine's command for an outside agent, and `None` for any other kind.
    fn command_for(&self, agent: &Agent) -> anyhow::Result<Option<String>> {
        if agent.kind != AgentKind::Command {
            return Ok(None);
        }
        match self.commands.iter().find(|(name, _)| *name == agent.name) {
            Some((_, command)) => Ok(Some(command.clone())),
            None => anyhow::bail!(
                "this worker was not started with --agent {}=COMMAND",
                agent.name
            ),
        }
    }
}

async fn next_message(queue: &PullConsumer) -> Option<Message> {
    let request = queue.batch().max_messages(1).expires(POLL);
    let mut batch = request.messages().await.ok()?;
    batch.next().await?.ok()
}

/// The server deals items to the workers in turn. After a fixed wait, two items could each come
/// back for ever to the worker that wants it least.
fn offer_again() -> AckKind {
    AckKind::Nak(Some(AFTER_REFUSAL.mul_f64(0.5 + fastrand::f64())))
}

/// Never returns.
async fn keep_renewing(message: &Message, lease: Duration) {
    loop {
        tokio::time::sleep(lease / 4).await;
        let _ = message.ack_with(AckKind::Progress).await;
    }
}

fn count_attempts(events: &[Event]) -> usize {
    let begins = |event: &&Event| matches!(event.kind, EventKind::Start(_) | EventKind::Resume);
    events.iter().filter(begins).count()
}

impl WorkerState {
    /// Takes work from the queue whenever a slot is free.
    async fn work(self: &Arc<Self>) -> anyhow::Result<()> {
        let config = pull::Config {
            durable_name: Some(CONSUMER.into()),
            ack_wait: self.worker.lease,
            max_ack_pending: 100_000,
            max_waiting: 10_000,
            ..Default::default()
        };
        let stream = &self.bus.work;
        let open_queue = || stream.get_or_create_consumer(CONSUMER, config.clone());
        let queue: PullConsumer = with_retries(open_queue).await?;
        // The first worker's lease holds for all.
        let lease = queue.cached_info().config.ack_wait;
        let slots = Arc::new(Semaphore::new(self.worker.parallelism.min(1 << 20)));
        let mut tasks = tokio::task::JoinSet::new();
        let mut checked = Instant::now();
        loop {
            let slot = slots.clone().acquire_owned().await?;
            let Ok(Some(message)) = tokio::time::timeout(2 * POLL, next_message(&queue)).await
            else {
                tokio::time::sleep(IDLE_PAUSE).await;
                if checked.elapsed() > RECHECK {
                    let _ = open_queue().await;
                    checked = Instant::now();
                }
                continue;
            };
            tasks.spawn(self.clone().handle(message, lease, slot));
            while tasks.try_join_next().is_some() {}
        }
    }

    fn health(&self, submission: &str) -> Arc<Mutex<Health>> {
        let fresh = || Ok::<_, std::convert::Infallible>(Arc::default());
        let Ok(health) = self
            .health_by_submission
            .get_or_insert_with(submission, fresh);
        health
    }

    /// A run that this worker has not met yet is one that it may well play.
    fn standing(&self, inquiry: &Inquiry) -> Standing {
        let refuses = match self.by_submission.get(&inquiry.submission) {
            Some(Admission::Accepted(player)) => player.check().is_err(),
            Some(Admission::Refused(_)) => true,
            None => false,
        };
        let health = self.health(&inquiry.submission);
        let health = lock(&health);
        if refuses || health.has_failed(inquiry.id) {
            Standing::Unable
        } else if health.is_failing() {
            Standing::Failing
        } else {
            Standing::Able
        }
    }

    /// Whether an item is left to a worker that is better placed. With none, it is played here, so
    /// that a run whose workers all fail still ends.
    async fn passes_over(&self, item: &WorkItem) -> bool {
        let health = self.health(&item.submission);
        let inquiry = Inquiry::new(&item.submission, item.id);
        if lock(&health).has_failed(item.id) {
            return self.peers.has_any(&inquiry, Standing::Failing).await;
        }
        let wants_work = lock(&health).take_turn();
        !wants_work && self.peers.has_any(&inquiry, Standing::Able).await
    }

    /// Holds a message's lease while its episode is played, then acknowledges it.
    async fn handle(
        self: Arc<Self>,
        message: Message,
        lease: Duration,
        slot: OwnedSemaphorePermit,
    ) {
        let taken = tokio::select! {
            taken = self.take(&message) => taken,
            () = keep_renewing(&message, lease) => Ok(None),
        };
        drop(slot);
        // Without an acknowledgement the item comes round again, which is always safe.
        match taken {
            Ok(Some(acknowledgement)) => {
                let _ = message.ack_with(acknowledgement).await;
            }
            Ok(None) => {}
            Err(fault) => tracing::warn!("{}", printable(&fault.message)),
        }
    }

    /// Plays or refuses a work item, and says how to acknowledge it.
    async fn take(&self, message: &Message) -> Result<Option<AckKind>, Fault> {
        let run = message.subject.split('.').nth(2).unwrap_or("");
        let Envelope::<Value> {
            version,
            reply_to,
            item,
        } = self.bus.unpack(run, &message.payload).await?;
        let item = WorkItem::deserialize(&item)
            .ok()
            .filter(|item| version == VERSION && item.id.agent < item.manifest.agents.len());
        let Some(item) = item else {
            let reason = format!("the run is of Tickmark {version}, and this worker is {VERSION}");
            return Ok(Some(self.refuse(reply_to, &reason).await));
        };
        if lock(&self.health(&item.submission)).take_renewal() {
            self.by_submission.remove(&item.submission);
        }
        let admission = self
            .by_submission
            .get_or_insert_async(&item.submission, self.admit(&item))
            .await?;
        let reason = match admission {
            Admission::Accepted(player) => match player.check() {
                Ok(()) if self.passes_over(&item).await => {
                    tokio::time::sleep(PASSING_PAUSE).await;
                    return Ok(Some(offer_again()));
                }
                Ok(()) => return self.play(run, item, reply_to, &*player).await,
                Err(fault) => fault.message,
            },
            Admission::Refused(reason) => reason,
        };
        Ok(Some(self.refuse(reply_to, &reason).await))
    }

    /// Tells the submitter in a request, so that an item whose submitter has gone is dropped and
    /// not refused for ever.
    async fn refuse(&self, submitter: String, reason: &str) -> AckKind {
        let reason = self.worker.env.scrub(reason).into_owned();
        let request = async_nats::Request::new()
            .payload(json!(WorkerMessage::Refused(reason)).to_string().into())
            .timeout(Some(REFUSAL_TIMEOUT));
        match self.bus.client.send_request(submitter, request).await {
            Err(error) if error.kind() == RequestErrorKind::NoResponders => AckKind::Ack,
            _ => offer_again(),
        }
    }

    async fn play(
        &self,
        run: &str,
        item: WorkItem,
        submitter: String,
        player: &dyn Player,
    ) -> Result<Option<AckKind>, Fault> {
        let health = self.health(&item.submission);
        let folder = match tempfile::tempdir() {
            Ok(folder) => folder,
            Err(error) => {
                let fault = Fault::storage(&std::env::temp_dir(), error);
                lock(&health).note_failure(item.id, &fault);
                return Ok(Some(self.refuse(submitter, &fault.message).await));
            }
        };
        // An item whose submitter has gone must not hold a slot. One that is only away sends it
        // again.
        if ask_to_spend(&self.bus, &submitter).await != Some(true) {
            return Ok(Some(AckKind::Ack));
        }
        let mut log = Log::new(self.bus.clone(), run.to_owned(), item.id);
        let events = log.read().await?;
        if !item.is_playable(&events) {
            return Ok(Some(AckKind::Ack));
        }
        let attempt = Attempt {
            player,
            peers: &self.peers,
            health: &health,
            inquiry: Inquiry::new(&item.submission, item.id),
            number: 1 + count_attempts(events.get(item.from as usize..).unwrap_or(&[])),
            is_handed_back: false.into(),
        };
        let sink = StreamSink::new(log, submitter, folder);
        let stop_reason = sink.stop_reason.clone();
        let episode = Episode {
            id: item.id,
            journal: Journal::new(sink, events),
            agent: item.manifest.agents[item.id.agent].name.clone(),
            question: item.question,
            as_of: item.as_of,
            untimed: item.manifest.agents[item.id.agent].untimed,
        };
        let _ = episode.run(&attempt).await;
        let _ = episode.journal.sink.flush().await;
        match stop_reason.get() {
            Some(StopReason::Displaced) => Ok(None),
            _ if attempt.is_handed_back.into_inner() => Ok(Some(AckKind::Nak(None))),
            _ => Ok(Some(AckKind::Ack)),
        }
    }

    async fn admit(&self, item: &WorkItem) -> Result<Admission, Fault> {
        let agent = &item.manifest.agents[item.id.agent];
        let reason = match self.prepare(&item.manifest, agent) {
            Ok(Prepared { player, sources }) => {
                let differing = self.differing_sources(&item.manifest, sources).await?;
                if differing.is_empty() {
                    return Ok(Admission::Accepted(player));
                }
                format!(
                    "its other workers have other data sources than this one ({})",
                    differing.join("; ")
                )
            }
            Err(error) => error.to_string(),
        };
        tracing::warn!(
            "refusing a run of {}: {}",
            printable(&agent.name),
            printable(&reason)
        );
        Ok(Admission::Refused(reason))
    }

    fn prepare(&self, manifest: &Manifest, agent: &Agent) -> anyhow::Result<Prepared> {
        let worker = &self.worker;
        let manifest = &worker.with_own_addresses(manifest);
        let settings = &manifest.settings;
        for host in &settings.allow_hosts {
            anyhow::ensure!(
                worker.allow_hosts.contains(host),
                "it opens {host} to the tools, and this worker was not started with \
                 --allow-host {host}"
            );
        }
        let agent = Agent {
            command: worker.command_for(agent)?,
            ..agent.clone()
        };
        let mut services = Services::new(
            worker.env.clone(),
            worker.config.clone(),
            &manifest.operation,
            &settings.allow_hosts,
        )?;
        services.servers.tools.clone_from(&settings.server_tools);
        services.net.share_sec(self.sec_pace.clone());
        if settings.corpus.is_some() {
            // Every worker has the sample corpus, so it is tried first.
            services.use_corpus(&[], true)?;
            if services.sources.corpus_digest() != settings.corpus {
                services.use_stored_corpus(&worker.corpus, settings.corpus.as_deref())?;
            }
            anyhow::ensure!(
                services.sources.corpus_digest() == settings.corpus,
                "its corpus is not this worker's. Start the worker with --corpus and the same files"
            );
        }
        let sources = services.providers(&settings.tools_of_all(&manifest.agents));
        let rules = (worker.rules_of)(manifest)?;
        let player = (rules.make_player)(&services, manifest, &agent)?;
        Ok(Prepared { player, sources })
    }

    /// How `ours` differ from the run's data sources. The first worker's become the run's, since
    /// episodes with other sources would not be comparable.
    async fn differing_sources(
        &self,
        manifest: &Manifest,
        ours: ToolSources,
    ) -> Result<Vec<String>, Fault> {
        // The server has forgotten a run that was finished before it was extended.
        if !manifest.extensions.is_empty() {
            let mut recorded = manifest.settings.sources.clone();
            recorded.retain(|_, source| source.as_deref() != Some(THE_WORKERS));
            let settled = ToolSources::from_iter(ours.clone().into_iter().chain(recorded));
            if settled != ours {
                return Ok(differences(&settled, &ours));
            }
        }
        let bus = &self.bus;
        let subject = sources_subject(&run_id(manifest));
        loop {
            let message = last(&bus.events, &subject).await?;
            let after = message.as_ref().map_or(0, |message| message.sequence);
            let agreed: Option<ToolSources> =
                message.and_then(|message| serde_json::from_slice(&message.payload).ok());
            // An extension can bring tools for which no worker has spoken yet.
            let mut settled = ours.clone();
            settled.extend(agreed.clone().unwrap_or_default());
            let payload = json!(settled).to_string().into();
            if agreed.as_ref() == Some(&settled)
                || append(bus, &bus.events, &subject, after, payload)
                    .await?
                    .is_some()
            {
                return Ok(differences(&settled, &ours));
            }
        }
    }
}
