//! Trying again: the one retry loop, for models and data services alike.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::header::HeaderMap;

use super::Gate;
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::{FailedAttempt, Meter};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// How long a request is persisted with.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RetryPolicy {
    /// Silence after which an attempt counts as stalled.
    pub stall: Duration,
    /// Further attempts after failures. Being told to slow down is not one.
    pub retries: u32,
    /// The most that one request spends on failed attempts and the pauses between them.
    pub max_wait: Duration,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self {
            stall: Duration::from_secs(300),
            retries: 8,
            max_wait: Duration::from_secs(1200),
        }
    }
}

/// Retries the requests of one model or service.
pub struct Retrier {
    pub retry_policy: RetryPolicy,
    /// A request has used up its retries and none has succeeded since. Others then give up sooner.
    is_down: AtomicBool,
}

impl Retrier {
    pub fn new(retry_policy: RetryPolicy) -> Self {
        Self {
            retry_policy,
            is_down: false.into(),
        }
    }

    /// Runs `attempt` until it succeeds or cannot. Every call has its own budget.
    pub async fn run<T, F>(
        &self,
        gate: &Gate,
        meter: &Meter,
        mut attempt: impl FnMut() -> F,
    ) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let (mut attempts, mut failures, mut lost) = (0_u32, 0, Duration::ZERO);
        loop {
            let pass = meter.wait(gate.enter()).await?;
            let (before, started) = (meter.timing(), std::time::Instant::now());
            let result = attempt().await;
            pass.report(result.as_ref().err());
            let fault = match result {
                Err(fault) => fault,
                done => {
                    self.is_down.store(false, Ordering::Relaxed);
                    return done;
                }
            };
            meter.write_off(before);
            if !fault.is_retryable() {
                return Err(fault);
            }
            attempts += 1;
            failures += u32::from(fault.kind != FaultKind::Throttled);
            let pause = pause(attempts, fault.retry_after);
            lost += started.elapsed() + pause;
            let retries = if self.is_down.load(Ordering::Relaxed) {
                self.retry_policy.retries.min(1)
            } else {
                self.retry_policy.retries
            };
            if failures > retries || lost > self.retry_policy.max_wait {
                self.is_down.store(true, Ordering::Relaxed);
                return Err(fault.given_up(attempts as usize));
            }
            tracing::debug!(%fault, ?pause, "retrying");
            meter.report(FailedAttempt::Retry(&fault, pause));
            meter.wait(tokio::time::sleep(pause)).await;
        }
    }
}

/// Never less than the server asked for, and with jitter so that callers do not return in step.
fn pause(attempts: u32, asked: Option<Duration>) -> Duration {
    let backoff = (FIRST_PAUSE * 2_u32.pow(attempts.min(10) - 1)).min(LONGEST_PAUSE);
    match asked {
        Some(asked) => asked + (backoff / 8).mul_f64(0.5 + fastrand::f64() / 2.0),
        None => backoff.mul_f64(0.5 + fastrand::f64() / 2.0),
    }
}

/// A delay in seconds from a server, within a day.
pub fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(
        text.trim()
            .parse::<f64>()
            .ok()
            .filter(|value| !value.is_nan())?
            .min(86_400.0),
    )
    .ok()
}

/// The delay that a response's headers ask for.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let until = |date| {
        Some(
            (chrono::DateTime::parse_from_rfc2822(date).ok()?.to_utc() - chrono::Utc::now())
                .num_seconds()
                .max(0),
        )
    };
    let in_millis = header("retry-after-ms")
        .and_then(|ms| seconds(&(ms.trim().parse::<f64>().ok()? / 1e3).to_string()));
    in_millis
        .or_else(|| {
            header("retry-after")
                .and_then(|text| seconds(text).or_else(|| seconds(&until(text)?.to_string())))
        })
        .or_else(|| {
            seconds(
                &crate::base::text::pattern!(r"\br=0;\s*t=([0-9]+)")
                    .captures(header("ratelimit")?)?[1],
            )
        })
}
