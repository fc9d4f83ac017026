//! Keeping a short-lived secret fresh for as long as a run lasts.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use super::command;
use super::google::GoogleLogin;
use super::secret::Secret;
use crate::base::config::KeyCommand;
use crate::base::error::Fault;
use crate::data::net::Net;

/// How long a command's secret is used. The clouds' programs keep their own cache, so asking often
/// is cheap, and what they print may have only minutes left.
const COMMAND_INTERVAL: Duration = Duration::from_secs(4 * 60);
/// After a failure, the requests that were waiting share it instead of each trying in turn.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// How long a secret that still works is used after its renewal failed.
const EXTENSION: Duration = Duration::from_secs(30);

/// What gives out a short-lived secret.
#[derive(Clone)]
pub enum Issuer {
    /// With what to call it in errors.
    Command(KeyCommand, String),
    Google(GoogleLogin),
}

/// One provider's current secret, which all of its models share.
pub struct Renewal {
    issuer: Issuer,
    state: Mutex<State>,
    accepted: AtomicU64,
}

#[derive(Default)]
struct State {
    /// With the time at which to renew it.
    current: Option<(Secret, Instant)>,
    /// With the time at which to try again.
    failure: Option<(Fault, Instant)>,
}

impl Renewal {
    pub fn new(issuer: Issuer) -> Self {
        Self {
            issuer,
            state: Mutex::default(),
            accepted: AtomicU64::new(0),
        }
    }

    /// The current secret, renewed first if it is due or is the one that was `refused`.
    pub async fn secret(&self, net: &Net, refused: Option<&Secret>) -> Result<Secret, Fault> {
        let mut state = self.state.lock().await;
        let usable = state
            .current
            .take()
            .filter(|(secret, _)| Some(secret) != refused);
        state.current.clone_from(&usable);
        if let Some((secret, renew_at)) = &usable
            && Instant::now() < *renew_at
        {
            return Ok(secret.clone());
        }
        if let Some((fault, retry_at)) = &state.failure
            && Instant::now() < *retry_at
        {
            return Err(fault.clone());
        }
        let (secret, good_for) = match (self.issue(net).await, usable) {
            (Ok(issued), _) => issued,
            (Err(_), Some((secret, _))) => (secret, EXTENSION),
            (Err(fault), None) => {
                state.failure = Some((fault.clone(), Instant::now() + PAUSE_AFTER_FAILURE));
                return Err(fault);
            }
        };
        secret.hide_in(&net.env);
        state.current = Some((secret.clone(), Instant::now() + good_for));
        Ok(secret)
    }

    async fn issue(&self, net: &Net) -> Result<(Secret, Duration), Fault> {
        match &self.issuer {
            Issuer::Google(login) => {
                let (token, lifetime) = login.token(net).await?;
                Ok((Secret::Token(token), lifetime * 3 / 4))
            }
            Issuer::Command(command, name) => match command::run(command, &net.env).await {
                Ok(secret) => Ok((secret, COMMAND_INTERVAL)),
                Err(cause) => Err(self.command_fault(name, &cause)),
            },
        }
    }

    /// A command that has worked may work again. One that never has is set up wrongly.
    fn command_fault(&self, name: &str, cause: &str) -> Fault {
        let message = format!("{name} {cause}. Run it in a terminal, and log in if it asks");
        if self.times_accepted() > 0 {
            Fault::transient(message)
        } else {
            Fault::fatal(message)
        }
    }

    /// Counts a request that the provider let in.
    pub fn note_accepted(&self) {
        self.accepted.fetch_add(1, Ordering::Relaxed);
    }

    pub fn times_accepted(&self) -> u64 {
        self.accepted.load(Ordering::Relaxed)
    }
}
