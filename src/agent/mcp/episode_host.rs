//! The tools' side of an outside agent's attempt: a private MCP address, whose calls are recorded.

use std::io;
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rmcp::model::JsonObject;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use super::scrub::{scrub_json, scrub_text};
use super::server::{Client, Host, error_result, serve_http};
use crate::agent::tools::{Toolbox, Workspace};
use crate::base::chat::{Reply, ToolSpec};
use crate::base::env::Env;
use crate::base::error::Fault;
use crate::base::meter::{lock, millis};
use crate::store::{CallResult, EventKind, Journal, Outcome};

/// After it submits, an agent has this long to report its usage and end.
const GRACE: Duration = Duration::from_secs(5);
/// The bounds on one sleep while waiting for the time limit.
const SHORTEST_SLEEP_MS: f64 = 5.0;
const LONGEST_SLEEP_MS: f64 = 3.6e6;

/// How an episode ended. A fault is a tool's, which has had its own retries.
pub type Ending = Result<Outcome, Fault>;

/// An address that only the agent is told of.
pub struct PrivateAddress {
    pub url: String,
    listener: TcpListener,
    path: String,
}

impl PrivateAddress {
    /// On a free port of `host`, which is one of this machine's own addresses.
    pub async fn open(host: IpAddr) -> io::Result<Self> {
        let listener = TcpListener::bind((host, 0)).await?;
        let path = format!("/{}/mcp", super::secret());
        Ok(Self {
            url: format!("http://{}{path}", listener.local_addr()?),
            listener,
            path,
        })
    }
}

pub struct EpisodeHost {
    tools: Arc<Toolbox>,
    workspace: Workspace,
    env: Env,
    activity: Mutex<Activity>,
    ending: OnceLock<Ending>,
    ended: Notify,
    /// Tells the calls under way that nobody is left to read their results.
    closing: Notify,
    /// Set when we stop serving, since an open connection can still bring calls.
    is_closed: AtomicBool,
}

/// The time between an agent's calls is its own.
struct Activity {
    calls_under_way: usize,
    last_call_ended: Instant,
}

impl EpisodeHost {
    pub fn new(tools: Arc<Toolbox>, env: Env, journal: Arc<Journal>) -> Arc<Self> {
        Arc::new(Self {
            tools,
            env,
            workspace: Workspace::new(journal, None),
            activity: Mutex::new(Activity {
                calls_under_way: 0,
                last_call_ended: Instant::now(),
            }),
            ending: OnceLock::new(),
            ended: Notify::new(),
            closing: Notify::new(),
            is_closed: AtomicBool::new(false),
        })
    }

    /// Serves calls until `agent` ends. `None` if `max_time` seconds ran out first, or the grace
    /// after a call that ended the episode.
    pub async fn serve<T>(
        self: &Arc<Self>,
        address: PrivateAddress,
        max_time: f64,
        agent: impl Future<Output = T>,
    ) -> io::Result<Option<T>> {
        let PrivateAddress { listener, path, .. } = address;
        let served = tokio::select! {
            ended = agent => Ok(Some(ended)),
            () = self.grace_over() => Ok(None),
            () = self.time_up(max_time) => Ok(None),
            Err(error) = serve_http(self.clone(), listener, &path) => Err(error),
        };
        self.is_closed.store(true, Ordering::Relaxed);
        served
    }

    /// Drops the calls under way, whose results would be taken for those of the next attempt.
    pub fn abandon_calls(&self) {
        self.closing.notify_waiters();
    }

    /// How a call ended the episode, if one did: with an answer, or by meeting a fault.
    pub fn ending(&self) -> Option<Ending> {
        self.ending.get().cloned()
    }

    /// How long the agent has worked since its last call.
    pub fn thinking_ms(&self) -> f64 {
        let activity = lock(&self.activity);
        if activity.calls_under_way == 0 {
            millis(activity.last_call_ended.elapsed())
        } else {
            0.0
        }
    }

    /// Records a last turn for an agent that ended without submitting.
    pub fn record_last_reply(&self, outcome: &Outcome, ms: f64) -> Result<(), Fault> {
        let reply = EventKind::Reply {
            parent: None,
            reply: Reply::saying(outcome.answer().unwrap_or("")),
            ms,
            wait_ms: 0.0,
        };
        self.workspace
            .journal
            .record_at(|latest| latest + 1, reply)?;
        Ok(())
    }

    /// Waits for the time limit. Time that its calls spent queueing is not charged.
    async fn time_up(&self, max_time: f64) {
        let started = Instant::now();
        let ms_left = || {
            let state = self.workspace.journal.state();
            let waited: f64 = state.turns.iter().map(|turn| turn.tools().wait_ms).sum();
            max_time * 1e3 + waited - millis(started.elapsed())
        };
        let mut left = ms_left();
        while left >= 0.0 {
            let sleep_ms = left.clamp(SHORTEST_SLEEP_MS, LONGEST_SLEEP_MS);
            tokio::time::sleep(Duration::from_secs_f64(sleep_ms / 1e3)).await;
            left = ms_left();
        }
    }

    fn end(&self, ending: Ending) {
        // A call that finishes after the time limit changes nothing.
        if !self.is_closed.load(Ordering::Relaxed) {
            self.ending.get_or_init(|| ending);
        }
        self.ended.notify_one();
    }

    /// Waits until a call has ended the episode, and then, unless by a fault, for [`GRACE`].
    async fn grace_over(&self) {
        self.ended.notified().await;
        let has_answered = self.ending.get().is_some_and(Result::is_ok);
        tokio::time::sleep(if has_answered { GRACE } else { Duration::ZERO }).await;
    }
}

#[async_trait]
impl Host for EpisodeHost {
    fn specs(&self) -> Vec<ToolSpec> {
        self.tools.specs.clone()
    }

    fn instructions(&self) -> String {
        self.workspace.journal.state().start.system.clone()
    }

    async fn call(self: Arc<Self>, name: String, arguments: JsonObject, _: Client) -> CallResult {
        let closing = self.closing.notified();
        if self.ending.get().is_some() || self.is_closed.load(Ordering::Relaxed) {
            return error_result("the episode is over");
        }
        let name = scrub_text(&name, &self.env);
        let arguments = scrub_json(arguments.into(), &self.env).to_string();
        let ms = self.thinking_ms();
        lock(&self.activity).calls_under_way += 1;
        let result = tokio::select! {
            biased;
            () = closing => return error_result("the episode is over"),
            result = self.tools.run_alone(&self.workspace, &name, arguments, ms) => result,
        };
        let mut activity = lock(&self.activity);
        activity.calls_under_way -= 1;
        activity.last_call_ended = Instant::now();
        match result {
            Ok(result) => {
                if let Some(answer) = result.answer.clone() {
                    self.end(Ok(Outcome::Answered { answer }));
                }
                result
            }
            Err(fault) => {
                self.end(Err(fault.clone()));
                error_result(&fault.message)
            }
        }
    }
}
