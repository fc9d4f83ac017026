//! Trying again: the one retry loop, for models and data services alike.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;

use super::Gate;
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::{FailedAttempt, Meter};
use crate::base::text::pattern;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How many times longer than plain silence a model may send nothing but keep-alives.
const KEEP_ALIVE_STALLS: u32 = 10;
const SECONDS_IN_A_DAY: f64 = 86_400.0;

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

impl RetryPolicy {
    /// How long keep-alives stand in for a model's output. They are all that hidden reasoning
    /// shows, and also all that a dead server behind a gateway shows.
    pub fn longest_keep_alive(&self) -> Duration {
        let longest = self.stall.saturating_mul(KEEP_ALIVE_STALLS);
        self.max_wait.clamp(self.stall, longest)
    }

    /// How long a stream may hold nothing but comments. By default this outlasts the ten minutes
    /// for which DeepSeek queues a request, and leaves time to send a dead stream's request again.
    pub fn longest_comments(&self) -> Duration {
        (self.longest_keep_alive() / 4 * 3).max(self.stall)
    }
}

/// Retries the requests of one model or service.
pub struct Retrier {
    pub retry_policy: RetryPolicy,
    /// A request has used up its retries and none has succeeded since. Others then give up
    /// sooner.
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
        let mut attempts = 0_u32;
        let mut failures = 0;
        let mut lost = Duration::ZERO;
        loop {
            let pass = meter.wait(gate.enter()).await?;
            let before = meter.timing();
            let started = Instant::now();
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
            if fault.kind != FaultKind::Throttled {
                failures += 1;
            }
            let pause = pause(attempts, fault.retry_after);
            lost += started.elapsed() + pause;
            if failures > self.retries() || lost > self.retry_policy.max_wait {
                self.is_down.store(true, Ordering::Relaxed);
                return Err(fault.given_up(attempts as usize));
            }
            tracing::debug!(%fault, ?pause, "retrying");
            meter.report(FailedAttempt::Retry(&fault, pause));
            meter.wait(tokio::time::sleep(pause)).await;
        }
    }

    fn retries(&self) -> u32 {
        if self.is_down.load(Ordering::Relaxed) {
            self.retry_policy.retries.min(1)
        } else {
            self.retry_policy.retries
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
    delay(text.trim().parse().ok()?)
}

fn delay(seconds: f64) -> Option<Duration> {
    if seconds.is_nan() {
        return None;
    }
    Duration::try_from_secs_f64(seconds.min(SECONDS_IN_A_DAY)).ok()
}

/// The delay that a response's headers ask for.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    header("retry-after-ms")
        .and_then(milliseconds)
        .or_else(|| seconds(header("retry-after")?))
        .or_else(|| until_date(header("retry-after")?))
        .or_else(|| until_reset(header("ratelimit")?))
}

fn milliseconds(text: &str) -> Option<Duration> {
    delay(text.trim().parse::<f64>().ok()? / 1e3)
}

fn until_date(text: &str) -> Option<Duration> {
    let date = chrono::DateTime::parse_from_rfc2822(text).ok()?.to_utc();
    delay((date - chrono::Utc::now()).num_seconds().max(0) as f64)
}

/// From a `RateLimit` header that says that no requests remain, as in `"api";r=0;t=30`.
fn until_reset(text: &str) -> Option<Duration> {
    seconds(&pattern!(r"\br=0;\s*t=([0-9]+)").captures(text)?[1])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn by_default_comments_outlast_a_queue_of_ten_minutes_and_leave_time_to_retry() {
        let policy = RetryPolicy::default();
        assert!(policy.longest_comments() > Duration::from_secs(600));
        assert!(policy.longest_comments() + LONGEST_PAUSE < policy.max_wait);
    }
}
