//! An outside agent under test: one process and one private MCP address for each episode.

use std::process::ExitStatus;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rmcp::model::JsonObject;
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use super::process::{self, Process};
use super::server::{Client, Host, error_result, serve_http};
use crate::agent::model::Budget;
use crate::agent::rules::{out_of_time, system_prompt};
use crate::agent::tools::{Toolbox, Workspace};
use crate::agent::{Episode, Player};
use crate::base::chat::{Reply, ToolSpec, Usage};
use crate::base::config::Price;
use crate::base::env::Env;
use crate::base::error::{Fault, InputError};
use crate::base::meter::{lock, millis};
use crate::store::{CallResult, EventKind, Journal, Limit, Outcome, Settings, Turn};

/// After it submits, an agent has this long to report its usage and exit.
const GRACE: Duration = Duration::from_secs(5);
/// The bounds on one sleep while waiting for the time limit.
const SHORTEST_SLEEP_MS: f64 = 5.0;
const LONGEST_SLEEP_MS: f64 = 3.6e6;

pub struct Outside {
    words: Vec<String>,
    tools: Arc<Toolbox>,
    settings: Settings,
    price: Option<Price>,
    env: Env,
    budget: Arc<Budget>,
}

/// What an agent writes to `TICKMARK_USAGE_FILE`.
#[derive(Default, Deserialize)]
struct Reported {
    #[serde(alias = "input")]
    input_tokens: Option<f64>,
    #[serde(alias = "output")]
    output_tokens: Option<f64>,
    cached_tokens: Option<f64>,
    cost_usd: Option<f64>,
}

impl Reported {
    fn read(process: &Process, agent: &str) -> Self {
        let Ok(bytes) = std::fs::read(process.usage_file()) else {
            return Self::default();
        };
        serde_json::from_slice(&bytes).unwrap_or_else(|error| {
            tracing::warn!("the usage that {agent} reported cannot be read: {error}");
            Self::default()
        })
    }

    fn usage(&self) -> Option<Usage> {
        Some(Usage {
            input: self.input_tokens? as u64,
            output: self.output_tokens? as u64,
            cache_read: self.cached_tokens.unwrap_or(0.0) as u64,
            ..Usage::default()
        })
    }

    /// The cost that the agent states, or else its usage at `price`.
    fn cost(&self, price: Option<Price>) -> Option<f64> {
        if let Some(stated) = self.cost_usd
            && stated >= 0.0
        {
            return Some(stated);
        }
        // The total is of many requests, so a rate for long ones does not apply to it.
        let flat = Price {
            long: None,
            ..price?
        };
        Some(flat.cost(self.usage()?))
    }
}

/// The time between an agent's calls is its own.
struct Activity {
    calls_under_way: usize,
    last_call_ended: Instant,
}

/// The tools' side of one episode.
struct EpisodeHost {
    tools: Arc<Toolbox>,
    workspace: Workspace,
    system: String,
    activity: Mutex<Activity>,
    ending: OnceLock<Result<Outcome, Fault>>,
    ended: Notify,
}

impl Outside {
    pub fn new(
        command: &str,
        tools: Arc<Toolbox>,
        settings: Settings,
        price: Option<Price>,
        env: Env,
        budget: Arc<Budget>,
    ) -> Result<Self, InputError> {
        Ok(Self {
            words: process::parse(command)?,
            tools,
            settings,
            price,
            env,
            budget,
        })
    }

    /// Waits for the time limit. Time that its calls spent queueing is not charged.
    async fn time_up(&self, journal: &Journal) {
        let started = Instant::now();
        let ms_left = || {
            let waited: f64 = journal
                .state()
                .turns
                .iter()
                .map(|turn| turn.tools().wait_ms)
                .sum();
            self.settings.max_time * 1e3 + waited - millis(started.elapsed())
        };
        let mut left = ms_left();
        while left >= 0.0 {
            let sleep_ms = left.clamp(SHORTEST_SLEEP_MS, LONGEST_SLEEP_MS);
            tokio::time::sleep(Duration::from_secs_f64(sleep_ms / 1e3)).await;
            left = ms_left();
        }
    }

    fn start(&self, episode: &Episode, system: &str, url: &str) -> std::io::Result<Process> {
        let question = episode.question.question.as_str();
        let as_of = episode.as_of.to_string();
        // The process inherits the rest.
        let mut variables: Vec<_> = self
            .env
            .variables()
            .filter(|(name, _)| std::env::var_os(name).is_none())
            .collect();
        variables.extend([
            ("TICKMARK_MCP_URL", url),
            ("TICKMARK_QUESTION", question),
            ("TICKMARK_AS_OF", as_of.as_str()),
            ("TICKMARK_SYSTEM_PROMPT", system),
        ]);
        Process::start(&self.words, question, &variables)
    }

    /// Starts the agent, and serves its calls until it submits, exits or runs out of time.
    async fn run(&self, episode: &Episode, system: String) -> Result<Outcome, Fault> {
        let journal = &episode.journal;
        let failed = |error: std::io::Error| {
            Fault::rejected(format!("{} cannot be run: {error}", self.words[0]))
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(failed)?;
        let path = format!("/{}/mcp", super::secret());
        let url = format!("http://{}{path}", listener.local_addr().map_err(failed)?);
        let process = self.start(episode, &system, &url).map_err(failed)?;
        // An attempt that is interrupted has been paid for as far as it has reported.
        let mut process = scopeguard::guard(process, |process| {
            if process.usage_file().exists() {
                let _ = self.record_usage(episode, &process);
            }
        });

        let host = EpisodeHost::new(self.tools.clone(), journal.clone(), system);
        let status = tokio::select! {
            status = process.exited() => Some(status.map_err(failed)?),
            () = host.grace_over() => None,
            () = self.time_up(journal) => None,
            Err(error) = serve_http(host.clone(), listener, &path) => return Err(failed(error)),
        };

        let was_ended_by_call = host.ending.get().is_some();
        let ending = host.ending.get_or_init(|| match status {
            Some(status) => Ok(self.exit_outcome(&process, status)),
            None => Ok(out_of_time(&self.settings)),
        });
        if !was_ended_by_call && let Ok(outcome) = ending {
            host.record_last_reply(outcome)?;
        }
        self.record_usage(episode, &scopeguard::ScopeGuard::into_inner(process))?;
        ending.clone()
    }

    fn exit_outcome(&self, process: &Process, status: ExitStatus) -> Outcome {
        let answer = self.env.scrub(&process.output()).into_owned();
        if status.success() && !answer.is_empty() {
            return Outcome::Answered { answer };
        }
        let how = if status.success() {
            "exited without an answer".to_owned()
        } else {
            format!("ended with {status}")
        };
        let errors = match process.error_tail().as_str() {
            "" => "(empty)".to_owned(),
            errors => self.env.scrub(errors).into_owned(),
        };
        let detail = format!("the agent {how}. Its standard error: {errors}");
        Outcome::limit(Limit::Crashed, detail)
    }

    fn record_usage(&self, episode: &Episode, process: &Process) -> Result<(), Fault> {
        let reported = Reported::read(process, &episode.agent);
        let usage = reported.usage();
        let cost_usd = reported.cost(self.price);
        self.budget.charge(&episode.agent, cost_usd);
        episode.journal.note(EventKind::Spent { usage, cost_usd })
    }
}

#[async_trait]
impl Player for Outside {
    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let journal = &episode.journal;
        let system = system_prompt(&self.settings, episode.as_of);
        episode.begin(system.clone(), &episode.question.question, true)?;
        // An outside agent cannot go on from where it stopped: it has answered, or starts again.
        if let Some(answer) = journal.state().turns.iter().find_map(Turn::answer) {
            return Ok(Outcome::Answered {
                answer: answer.to_owned(),
            });
        }
        let has_begun = !journal.state().turns.is_empty();
        if has_begun {
            journal.note(EventKind::Restart)?;
        }
        self.run(episode, system).await
    }
}

impl EpisodeHost {
    fn new(tools: Arc<Toolbox>, journal: Arc<Journal>, system: String) -> Arc<Self> {
        Arc::new(Self {
            tools,
            workspace: Workspace::new(journal, None),
            system,
            activity: Mutex::new(Activity {
                calls_under_way: 0,
                last_call_ended: Instant::now(),
            }),
            ending: OnceLock::new(),
            ended: Notify::new(),
        })
    }

    fn thinking_ms(&self) -> f64 {
        let activity = lock(&self.activity);
        if activity.calls_under_way == 0 {
            millis(activity.last_call_ended.elapsed())
        } else {
            0.0
        }
    }

    fn end(&self, ending: Result<Outcome, Fault>) {
        self.ending.get_or_init(|| ending);
        self.ended.notify_one();
    }

    /// Waits until a call has ended the episode, and then, unless by a fault, for [`GRACE`].
    async fn grace_over(&self) {
        self.ended.notified().await;
        let has_answered = self.ending.get().is_some_and(Result::is_ok);
        tokio::time::sleep(if has_answered { GRACE } else { Duration::ZERO }).await;
    }

    /// Records a last turn for an agent that ended without submitting.
    fn record_last_reply(&self, outcome: &Outcome) -> Result<(), Fault> {
        let reply = EventKind::Reply {
            parent: None,
            reply: Reply::saying(outcome.answer().unwrap_or("")),
            ms: self.thinking_ms(),
            wait_ms: 0.0,
        };
        self.workspace
            .journal
            .record_at(|latest| latest + 1, reply)?;
        Ok(())
    }
}

#[async_trait]
impl Host for EpisodeHost {
    fn specs(&self) -> Vec<ToolSpec> {
        self.tools.specs.clone()
    }

    fn instructions(&self) -> String {
        self.system.clone()
    }

    async fn call(self: Arc<Self>, name: String, arguments: JsonObject, _: Client) -> CallResult {
        if self.ending.get().is_some() {
            return error_result("the episode is over");
        }
        let arguments = serde_json::Value::Object(arguments).to_string();
        let ms = self.thinking_ms();
        lock(&self.activity).calls_under_way += 1;
        let result = self
            .tools
            .run_alone(&self.workspace, &name, arguments, ms)
            .await;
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
