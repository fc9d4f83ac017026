//! The SEC's rules, applied to every request that goes to it, whichever tool sent it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use url::Url;

use super::{Gate, Response, Retrier, RetryPolicy, Wording};
use crate::base::env::Env;
use crate::base::error::{Fault, FaultKind, InputError, bad_input};
use crate::base::text::pattern;

/// The SEC allows 10 a second, summed over its hosts.
pub const PER_SECOND: f64 = 8.0;
/// A block lifts after this long without requests, and each request extends it.
const BLOCK: Duration = Duration::from_secs(600);
/// After a 429 that is no block and names no delay.
const SHORT_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_UNANNOUNCED_PAUSE: Duration = Duration::from_secs(30);
const MOST_AT_ONCE: usize = 16;

pub const NO_USER_AGENT: &str =
    "set SEC_USER_AGENT to your name and email address, as the SEC requires";

/// A limit that several machines keep together.
#[async_trait::async_trait]
pub trait SharedPace: Send + Sync {
    async fn turn(&self) -> Result<(), Fault>;

    /// Holds back every machine.
    async fn pause(&self, duration: Duration);
}

pub struct Sec {
    pub user_agent: Option<String>,
    pub gate: Gate,
    pub retrier: Retrier,
    pub shared: OnceLock<Arc<dyn SharedPace>>,
}

impl Sec {
    pub fn new(env: &Env, retry_policy: RetryPolicy) -> Result<Self, InputError> {
        Ok(Self {
            user_agent: env
                .key(&["SEC_USER_AGENT"])?
                .map(|(_, agent)| agent.to_owned()),
            gate: Gate::new(MOST_AT_ONCE, Some(PER_SECOND)),
            retrier: Retrier::new(retry_policy),
            shared: OnceLock::new(),
        })
    }

    /// Without an address, the SEC is reported to answer as if the rate were exceeded, which would
    /// pause every request for ten minutes.
    pub fn check_user_agent(&self) -> Result<(), InputError> {
        match &self.user_agent {
            Some(user_agent) if !pattern!(r"\S@\S").is_match(user_agent) => bad_input!(
                "SEC_USER_AGENT has no email address, which the SEC requires. \
                 Set it like this: SEC_USER_AGENT=\"Your Name you@example.com\""
            ),
            _ => Ok(()),
        }
    }

    /// Recognises the SEC's two refusals by their text, since their status varies.
    pub async fn check(&self, response: &Response) -> Result<(), Fault> {
        if response.says(Wording::SecUndeclaredTool) {
            return Err(Fault::fatal(format!(
                "the SEC refused the User-Agent: {NO_USER_AGENT}"
            )));
        }
        let usual_pause = if response.says(Wording::SecRateExceeded) {
            BLOCK
        } else if response.status == 429 {
            SHORT_PAUSE
        } else {
            return Ok(());
        };
        let pause = response.retry_after.unwrap_or(usual_pause);
        self.pause(pause).await;
        let fault = Fault::new(FaultKind::Throttled, "the SEC's request rate was exceeded");
        Err(fault.after(Some(pause)))
    }

    /// Holds back this machine and those that share its limit.
    async fn pause(&self, duration: Duration) {
        if duration > LONGEST_UNANNOUNCED_PAUSE {
            tracing::warn!(
                "the SEC has blocked this address for its request rate; pausing for {} s",
                duration.as_secs()
            );
        }
        self.gate.pause(duration);
        if let Some(shared) = self.shared.get() {
            shared.pause(duration).await;
        }
    }
}

pub fn is_sec(url: &Url) -> bool {
    url.domain()
        .map(|host| host.trim_end_matches('.'))
        .is_some_and(|host| host == "sec.gov" || host.ends_with(".sec.gov"))
}
