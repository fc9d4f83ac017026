//! An outside agent under test: one process and one private MCP address for each episode.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rmcp::model::JsonObject;
use serde::Deserialize;
use tokio::sync::Notify;

use super::process::{self, Process};
use super::server::{Client, Host, serve_http};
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

/// The tools' side of one episode.
struct EpisodeHost {
    tools: Arc<Toolbox>,
    workspace: Workspace,
    system: String,
    /// Calls under way, and when the last one ended: the time in between is the agent's own.
    busy: Mutex<(usize, Instant)>,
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
        let waited = || {
            journal.read(|state| {
                state
                    .turns
                    .iter()
                    .map(|turn| turn.tools().wait_ms)
                    .sum::<f64>()
            })
        };
        while let left @ 0.0.. = self.settings.max_time * 1e3 + waited() - millis(started.elapsed())
        {
            tokio::time::sleep(Duration::from_secs_f64(left.clamp(5.0, 3.6e6) / 1e3)).await;
        }
    }

    fn exit_outcome(&self, process: &Process, status: std::process::ExitStatus) -> Outcome {
        let (answer, errors) = (
            self.env.scrub(&process.output()).into_owned(),
            process.error_tail(),
        );
        let how = match status.success() {
            true if !answer.is_empty() => return Outcome::Answered { answer },
            true => "exited without an answer".to_owned(),
            false => format!("ended with {status}"),
        };
        Outcome::limit(
            Limit::Crashed,
            format!(
                "the agent {how}. Its standard error: {}",
                if errors.is_empty() {
                    "(empty)".into()
                } else {
                    self.env.scrub(&errors)
                }
            ),
        )
    }

    fn record_usage(&self, episode: &Episode, process: &Process) -> Result<(), Fault> {
        let reported = std::fs::read(process.usage_file()).ok().and_then(|bytes| {
            serde_json::from_slice(&bytes)
                .inspect_err(|error| {
                    tracing::warn!(
                        "the usage that {} reported cannot be read: {error}",
                        episode.agent
                    )
                })
                .ok()
        });
        let Reported {
            input_tokens,
            output_tokens,
            cached_tokens,
            cost_usd,
        } = reported.unwrap_or_default();
        let usage = input_tokens
            .zip(output_tokens)
            .map(|(input, output)| Usage {
                input: input as u64,
                output: output as u64,
                cache_read: cached_tokens.unwrap_or(0.0) as u64,
                ..Usage::default()
            });
        // The total is of many requests, so a rate for long ones does not apply to it.
        let cost_usd = cost_usd.filter(|cost| *cost >= 0.0).or_else(|| {
            Some(
                Price {
                    long: None,
                    ..self.price?
                }
                .cost(usage?),
            )
        });
        self.budget.charge(&episode.agent, cost_usd);
        episode.journal.note(EventKind::Spent { usage, cost_usd })
    }
}

#[async_trait]
impl Player for Outside {
    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let (journal, question) = (&episode.journal, &episode.question);
        let system = system_prompt(&self.settings, episode.as_of);
        episode.begin(system.clone(), &question.question, true)?;
        match journal.read(|state| {
            (
                state.turns.iter().find_map(Turn::answer).map(str::to_owned),
                state.turns.len(),
            )
        }) {
            (Some(answer), _) => return Ok(Outcome::Answered { answer }),
            (None, 1..) => journal.note(EventKind::Restart)?,
            (None, 0) => {}
        }
        let failed = |error: std::io::Error| {
            Fault::rejected(format!("{} cannot be run: {error}", self.words[0]))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0")
            .await
            .map_err(failed)?;
        let path = format!("/{}/mcp", super::secret());
        let (url, as_of) = (
            format!("http://{}{path}", listener.local_addr().map_err(failed)?),
            episode.as_of.to_string(),
        );
        let variables = [
            ("TICKMARK_MCP_URL", url.as_str()),
            ("TICKMARK_QUESTION", &question.question),
            ("TICKMARK_AS_OF", &as_of),
            ("TICKMARK_SYSTEM_PROMPT", &system),
        ];
        let variables: Vec<_> = self
            .env
            .variables()
            .filter(|(name, _)| std::env::var_os(name).is_none())
            .chain(variables)
            .collect();
        let process =
            Process::start(&self.words, &question.question, &variables).map_err(failed)?;
        // An attempt that is interrupted has been paid for as far as it has reported.
        let mut process = scopeguard::guard(process, |process| {
            if process.usage_file().exists() {
                let _ = self.record_usage(episode, &process);
            }
        });
        let (workspace, busy) = (
            Workspace::new(journal.clone(), None),
            Mutex::new((0, Instant::now())),
        );
        let host = Arc::new(EpisodeHost {
            tools: self.tools.clone(),
            workspace,
            system,
            busy,
            ending: OnceLock::new(),
            ended: Notify::new(),
        });
        let grace = async {
            host.ended.notified().await;
            tokio::time::sleep(if host.ending.get().is_some_and(Result::is_ok) {
                GRACE
            } else {
                Duration::ZERO
            })
            .await;
        };
        let status = tokio::select! {
            status = process.exited() => Some(status.map_err(failed)?),
            () = grace => None,
            () = self.time_up(journal) => None,
            Err(error) = serve_http(host.clone(), listener, &path) => return Err(failed(error)),
        };
        let is_open = host.ending.get().is_none();
        let ending = host.ending.get_or_init(|| {
            Ok(status.map_or_else(
                || out_of_time(&self.settings),
                |status| self.exit_outcome(&process, status),
            ))
        });
        if let Some(outcome) = ending.as_ref().ok().filter(|_| is_open) {
            let last = EventKind::Reply {
                parent: None,
                reply: Reply::saying(outcome.answer().unwrap_or("")),
                ms: host.thinking_ms(),
                wait_ms: 0.0,
            };
            journal.record_at(|latest| latest + 1, last)?;
        }
        self.record_usage(episode, &scopeguard::ScopeGuard::into_inner(process))?;
        ending.clone()
    }
}

impl EpisodeHost {
    fn thinking_ms(&self) -> f64 {
        let (calls, since) = *lock(&self.busy);
        if calls == 0 {
            millis(since.elapsed())
        } else {
            0.0
        }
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
        let refusal = |text: &str| CallResult {
            text: format!("Error: {text}"),
            is_error: true,
            ..CallResult::default()
        };
        if self.ending.get().is_some() {
            return refusal("the episode is over");
        }
        let ms = self.thinking_ms();
        lock(&self.busy).0 += 1;
        let result = self
            .tools
            .run_alone(
                &self.workspace,
                &name,
                serde_json::Value::Object(arguments).to_string(),
                ms,
            )
            .await;
        let mut busy = lock(&self.busy);
        *busy = (busy.0 - 1, Instant::now());
        if let Some(ending) = result
            .clone()
            .map(|result| result.answer.map(|answer| Outcome::Answered { answer }))
            .transpose()
        {
            self.ending.get_or_init(|| ending);
            self.ended.notify_one();
        }
        result.unwrap_or_else(|fault| refusal(&fault.message))
    }
}
