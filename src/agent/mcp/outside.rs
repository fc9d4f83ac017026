//! An outside agent under test: one process and one private MCP address for each episode.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rmcp::model::JsonObject;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use super::keeper::Keeper;
use super::process::{self, Printed, Process};
use super::scrub::{scrub_json, scrub_text};
use super::server::{Client, Host, error_result, serve_http};
use super::shortage::Watch;
use super::usage::Reported;
use crate::agent::model::Budget;
use crate::agent::rules::{out_of_time, system_prompt};
use crate::agent::tools::{Toolbox, Workspace};
use crate::agent::{Episode, Player};
use crate::base::chat::{Reply, ToolSpec};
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

/// Why we stopped serving an agent.
#[derive(Clone, Copy)]
enum Stop {
    /// With this status, unless it could not be started or followed.
    Exited(Option<i32>),
    /// The time limit ran out, or the grace after a call that ended the episode.
    TimeUp,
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
    env: Env,
    activity: Mutex<Activity>,
    ending: OnceLock<Result<Outcome, Fault>>,
    ended: Notify,
    /// Set when we stop serving, since an open connection can still bring calls.
    is_closed: AtomicBool,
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
        let question = episode.journal.state().start.first_message();
        let as_of = episode.as_of.to_string();
        let mut variables: Vec<_> = self.env.not_inherited().collect();
        variables.extend([
            ("TICKMARK_MCP_URL", url),
            ("TICKMARK_QUESTION", question.as_str()),
            ("TICKMARK_AS_OF", as_of.as_str()),
            ("TICKMARK_SYSTEM_PROMPT", system),
        ]);
        Process::start(&self.words, &question, &variables)
    }

    /// Starts the agent, and serves its calls until it submits, exits or runs out of time.
    async fn run(&self, episode: &Episode, system: String) -> Result<Outcome, Fault> {
        let journal = &episode.journal;
        let failed = |error: std::io::Error| self.cannot_run(&error.to_string());
        let watch = Watch::start();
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

        let host = EpisodeHost::new(self, journal.clone(), system);
        let stop = tokio::select! {
            status = process.exited() => Stop::Exited(status),
            () = host.grace_over() => Stop::TimeUp,
            () = self.time_up(journal) => Stop::TimeUp,
            never = watch.keep_looking() => match never {},
            Err(error) = serve_http(host.clone(), listener, &path) => return Err(failed(error)),
        };
        host.is_closed.store(true, Ordering::Relaxed);
        let thinking_ms = host.thinking_ms();
        // Before its folder is removed, which may end a shortage.
        watch.look();
        if matches!(stop, Stop::Exited(_)) {
            process.linger().await;
        }
        let process = scopeguard::ScopeGuard::into_inner(process);
        let recorded = self.record_usage(episode, &process);
        let printed = process.end(&self.env).await;
        recorded?;

        if let Some(ending) = host.ending.get() {
            return ending.clone();
        }
        let outcome = self.outcome(stop, printed, &watch)?;
        host.record_last_reply(&outcome, thinking_ms)?;
        Ok(outcome)
    }

    fn cannot_run(&self, cause: &str) -> Fault {
        let temporary = std::env::temp_dir();
        Fault::rejected(format!(
            "{} cannot be run: {cause}. Check the program, the space in {} and the limits on open \
             files and processes, and resume",
            self.words[0],
            temporary.display()
        ))
    }

    /// The outcome of an agent that submitted nothing. A failure that is not its own is a fault.
    fn outcome(&self, stop: Stop, printed: Printed, watch: &Watch) -> Result<Outcome, Fault> {
        let Printed { output, errors } = printed;
        let shown = if errors.is_empty() {
            "(empty)"
        } else {
            &errors
        };
        let status = match stop {
            Stop::TimeUp => None,
            Stop::Exited(Some(status)) if !Keeper::could_not_start(status, &errors) => Some(status),
            Stop::Exited(_) if errors.is_empty() => {
                return Err(self.cannot_run("the shell that started it was killed"));
            }
            Stop::Exited(_) => return Err(self.cannot_run(&errors)),
        };
        let how = match status {
            Some(0) if !output.is_empty() => return Ok(Outcome::Answered { answer: output }),
            Some(0) => "exited without an answer".to_owned(),
            Some(status @ 129..=192) => {
                format!("ended with exit status: {status} (signal {})", status - 128)
            }
            Some(status) => format!("ended with exit status: {status}"),
            None => "ran out of time".to_owned(),
        };
        let detail = format!("the agent {how}. Its standard error: {shown}");
        if let Some(shortage) = watch.explanation(status, &errors) {
            return Err(shortage.fault(&detail));
        }
        Ok(match status {
            Some(_) => Outcome::limit(Limit::Crashed, detail),
            None => out_of_time(&self.settings),
        })
    }

    fn record_usage(&self, episode: &Episode, process: &Process) -> Result<(), Fault> {
        let reported = Reported::read(&process.usage_file(), &episode.agent, &self.env);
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
        episode
            .begin_with_files(&self.settings, system.clone(), true)
            .await?;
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
    fn new(agent: &Outside, journal: Arc<Journal>, system: String) -> Arc<Self> {
        Arc::new(Self {
            tools: agent.tools.clone(),
            env: agent.env.clone(),
            workspace: Workspace::new(journal, None),
            system,
            activity: Mutex::new(Activity {
                calls_under_way: 0,
                last_call_ended: Instant::now(),
            }),
            ending: OnceLock::new(),
            ended: Notify::new(),
            is_closed: AtomicBool::new(false),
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

    /// Records a last turn for an agent that ended without submitting.
    fn record_last_reply(&self, outcome: &Outcome, ms: f64) -> Result<(), Fault> {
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
        if self.ending.get().is_some() || self.is_closed.load(Ordering::Relaxed) {
            return error_result("the episode is over");
        }
        let name = scrub_text(&name, &self.env);
        let arguments = scrub_json(arguments.into(), &self.env).to_string();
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
