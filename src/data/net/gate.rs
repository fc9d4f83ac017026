//! Admission to one outside service: its rate, how many requests at once, and whether it is worth
//! asking at all.

use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::base::error::{Fault, FaultKind};
use crate::base::meter::lock;

/// Stands for no limit, within what a semaphore can count.
const MOST_PERMITS: usize = 1 << 20;

pub struct Gate {
    rate: Option<DefaultDirectRateLimiter>,
    permits: Semaphore,
    most: usize,
    state: Mutex<State>,
    closed: OnceLock<Fault>,
}

struct State {
    /// Requests allowed at once: halved on a 429, and raised by one for each round of successes.
    limit: usize,
    /// Permits to take away as their holders finish.
    owed: usize,
    successes: usize,
    /// When the limit was last halved.
    lowered: Instant,
    paused_until: Instant,
}

/// Permission to send one request.
pub struct Pass<'a> {
    gate: &'a Gate,
    permit: Option<SemaphorePermit<'a>>,
    entered: Instant,
}

impl Gate {
    /// Allows `most` requests at once, evenly spaced at `per_second`.
    pub fn new(most: usize, per_second: Option<f64>) -> Self {
        let quota = per_second
            .and_then(|rate| Quota::with_period(Duration::try_from_secs_f64(1.0 / rate).ok()?));
        let now = Instant::now();
        let most = most.clamp(1, MOST_PERMITS);
        let state = State {
            limit: most,
            owed: 0,
            successes: 0,
            lowered: now,
            paused_until: now,
        };
        Self {
            rate: quota.map(RateLimiter::direct),
            permits: Semaphore::new(most),
            most,
            state: state.into(),
            closed: OnceLock::new(),
        }
    }

    pub async fn enter(&self) -> Result<Pass<'_>, Fault> {
        let permit = self.permits.acquire().await.ok();
        let mut pass = Pass {
            gate: self,
            permit,
            entered: Instant::now(),
        };
        loop {
            self.check()?;
            let paused_until = lock(&self.state).paused_until;
            if paused_until > Instant::now() {
                tokio::time::sleep_until(paused_until.into()).await;
                continue;
            }
            if let Some(rate) = &self.rate {
                rate.until_ready().await;
            }
            // A block may have begun while we queued.
            if lock(&self.state).paused_until == paused_until {
                pass.entered = Instant::now();
                self.check()?;
                return Ok(pass);
            }
        }
    }

    /// The fault that closed the gate, if one has.
    pub fn check(&self) -> Result<(), Fault> {
        self.closed.get().map_or(Ok(()), |fault| Err(fault.clone()))
    }

    /// Holds back every request, not only the one that was refused.
    pub fn pause(&self, duration: Duration) {
        let mut state = lock(&self.state);
        state.paused_until = state.paused_until.max(Instant::now() + duration);
    }
}

impl State {
    fn count_success(&mut self, permits: &Semaphore) {
        self.successes += 1;
        if self.successes < self.limit {
            return;
        }
        self.limit += 1;
        self.successes = 0;
        if self.owed > 0 {
            self.owed -= 1;
        } else {
            permits.add_permits(1);
        }
    }

    /// Lowers the limit to half of the requests that are under way.
    fn halve(&mut self, permits: &Semaphore) {
        let busy = (self.limit + self.owed).saturating_sub(permits.available_permits());
        let limit = busy.min(self.limit).div_ceil(2).max(1);
        let cut = self.limit - limit;
        self.owed += cut - permits.forget_permits(cut);
        self.limit = limit;
        self.successes = 0;
        self.lowered = Instant::now();
    }
}

impl Pass<'_> {
    /// Tells the gate how the request ended.
    pub fn report(self, fault: Option<&Fault>) {
        let gate = self.gate;
        let mut state = lock(&gate.state);
        match fault {
            None if state.limit < gate.most => state.count_success(&gate.permits),
            // Requests sent before the last cut say nothing about the new limit.
            Some(fault) if fault.kind == FaultKind::Throttled && self.entered >= state.lowered => {
                state.halve(&gate.permits);
            }
            Some(fault) if fault.kind == FaultKind::Fatal => {
                gate.closed.get_or_init(|| fault.clone());
                gate.permits.close();
            }
            _ => {}
        }
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.gate.state);
        if let Some(permit) = self.permit.take()
            && state.owed > 0
        {
            state.owed -= 1;
            permit.forget();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn fill(gate: &Gate) -> Vec<Pass<'_>> {
        std::iter::from_fn(|| gate.enter().now_or_never()?.ok()).collect()
    }

    #[test]
    fn a_burst_of_429s_halves_concurrency_once_and_successes_raise_it_again() {
        let gate = Gate::new(8, None);
        let throttled = Fault::new(FaultKind::Throttled, "429");
        for pass in fill(&gate) {
            pass.report(Some(&throttled));
        }
        for expected in [4, 5, 6, 7, 8, 8] {
            let passes = fill(&gate);
            assert_eq!(passes.len(), expected);
            for pass in passes {
                pass.report(None);
            }
        }
    }

    #[test]
    fn a_fatal_fault_turns_everyone_away() {
        let gate = Gate::new(1, None);
        fill(&gate).remove(0).report(Some(&Fault::fatal("bad key")));
        assert_eq!(
            gate.enter().now_or_never().unwrap().err().unwrap().message,
            "bad key"
        );
    }
}
