//! An outside agent that is a program, started once for each attempt.

use std::net::Ipv4Addr;

use async_trait::async_trait;

use super::episode_host::{Ending, PrivateAddress};
use super::keeper::Keeper;
use super::outside::{Asker, Terms};
use super::process::{self, Printed, Process};
use super::shortage::Watch;
use super::usage::Reported;
use crate::agent::Episode;
use crate::agent::rules::out_of_time;
use crate::base::env::Env;
use crate::base::error::{Fault, InputError};
use crate::store::{Limit, Outcome, Settings};

/// `EX_TEMPFAIL` of sysexits.h: something that the program needs is down.
const OUTAGE: i32 = 75;

pub struct Program {
    words: Vec<String>,
}

/// Why we stopped serving an agent.
#[derive(Clone, Copy)]
enum Stop {
    /// With this status, unless it could not be started or followed.
    Exited(Option<i32>),
    /// The time limit ran out, or the grace after a call that ended the episode.
    TimeUp,
}

#[async_trait]
impl Asker for Program {
    /// Starts the agent, and serves its calls until it submits, exits or runs out of time.
    async fn attempt(&self, terms: &Terms, episode: &Episode) -> Result<Ending, Fault> {
        let env = &terms.net.env;
        let failed = |error: std::io::Error| self.cannot_run(&error.to_string());
        let record_usage = |process: &Process| {
            let reported = Reported::read(&process.usage_file(), &episode.agent, env);
            terms.record_usage(episode, &reported)
        };
        let watch = Watch::start();
        let address = PrivateAddress::open(Ipv4Addr::LOCALHOST.into())
            .await
            .map_err(failed)?;
        let process = self.start(episode, &address.url, env).map_err(failed)?;
        // An attempt that is interrupted has been paid for as far as it has reported.
        let mut process = scopeguard::guard(process, |process| {
            if process.usage_file().exists() {
                let _ = record_usage(&process);
            }
        });

        let host = terms.host(episode);
        let served = tokio::select! {
            served = host.serve(address, terms.settings.max_time, process.exited()) => served,
            never = watch.keep_looking() => match never {},
        };
        let stop = served.map_err(failed)?.map_or(Stop::TimeUp, Stop::Exited);
        let thinking_ms = host.thinking_ms();
        // Before its folder is removed, which may end a shortage.
        watch.look();
        if matches!(stop, Stop::Exited(_)) {
            process.linger().await;
        }
        let process = scopeguard::ScopeGuard::into_inner(process);
        let is_outage = matches!(stop, Stop::Exited(Some(OUTAGE)));
        let mut recorded = Ok(());
        if !is_outage || process.usage_file().exists() {
            recorded = record_usage(&process);
        }
        let printed = process.end(env).await;
        recorded?;

        if let Some(ending) = host.ending() {
            return Ok(ending);
        }
        if is_outage {
            host.abandon_calls();
            return Err(outage(&episode.agent, &printed.errors));
        }
        let ending = self.outcome(stop, printed, &watch, &terms.settings);
        if let Ok(outcome) = &ending {
            host.record_last_reply(outcome, thinking_ms)?;
        }
        Ok(ending)
    }
}

fn outage(agent: &str, errors: &str) -> Fault {
    let cause = errors.lines().last().unwrap_or("it gave no cause");
    Fault::transient(format!(
        "{agent} reported an outage, with exit status {OUTAGE}: {cause}"
    ))
}

impl Program {
    pub fn new(command: &str) -> Result<Self, InputError> {
        Ok(Self {
            words: process::parse(command)?,
        })
    }

    fn start(&self, episode: &Episode, url: &str, env: &Env) -> std::io::Result<Process> {
        let start = episode.journal.state().start.clone();
        let question = start.first_message();
        let as_of = episode.as_of.to_string();
        let trial = start.trial.to_string();
        let mut variables: Vec<_> = env.not_inherited().collect();
        variables.extend([
            ("TICKMARK_MCP_URL", url),
            ("TICKMARK_QUESTION", question.as_str()),
            ("TICKMARK_QUESTION_ID", start.question.as_str()),
            ("TICKMARK_TRIAL", trial.as_str()),
            ("TICKMARK_AS_OF", as_of.as_str()),
            ("TICKMARK_SYSTEM_PROMPT", start.system.as_str()),
        ]);
        Process::start(&self.words, &question, &variables)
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
    fn outcome(
        &self,
        stop: Stop,
        printed: Printed,
        watch: &Watch,
        settings: &Settings,
    ) -> Result<Outcome, Fault> {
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
            None => out_of_time(settings),
        })
    }
}
