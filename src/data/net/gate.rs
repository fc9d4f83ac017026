//! Admission to one outside service: its rate, how many requests at once, and whether it is worth asking at all.

use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::base::error::{Fault, FaultKind};
use crate::base::meter::lock;

pub struct Gate {
    rate: Option<DefaultDirectRateLimiter>,
    seats: Semaphore,
    most: usize,
    state: Mutex<State>,
    closed: OnceLock<Fault>,
}

struct State {
    /// Requests allowed at once: halved on a 429, and raised by one for each round of successes.
    limit: usize,
    /// Seats to take away as their holders leave.
    owed: usize,
    successes: usize,
    lowered: Instant,
    paused_until: Instant,
}

/// Leave to send one request.
pub struct Pass<'a> {
    gate: &'a Gate,
    seat: Option<SemaphorePermit<'a>>,
    entered: Instant,
}

impl Gate {
    /// Allows `most` requests at once, evenly spaced at `per_second`.
    pub fn new(most: usize, per_second: Option<f64>) -> Self {
        let quota = per_second
            .and_then(|rate| Quota::with_period(Duration::try_from_secs_f64(1.0 / rate).ok()?));
        let (now, most) = (Instant::now(), most.clamp(1, 1 << 20));
        let state = State {
            limit: most,
            owed: 0,
            successes: 0,
            lowered: now,
            paused_until: now,
        };
        Self {
            rate: quota.map(RateLimiter::direct),
            seats: Semaphore::new(most),
            most,
            state: state.into(),
            closed: OnceLock::new(),
        }
    }

    pub async fn enter(&self) -> Result<Pass<'_>, Fault> {
        let seat = self.seats.acquire().await.ok();
        let mut pass = Pass {
            gate: self,
            seat,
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
                return self.check().map(|()| pass);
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

impl Pass<'_> {
    pub fn report(self, fault: Option<&Fault>) {
        let gate = self.gate;
        let mut state = lock(&gate.state);
        match fault {
            None if state.limit < gate.most => {
                state.successes += 1;
                if state.successes >= state.limit {
                    (state.limit, state.successes) = (state.limit + 1, 0);
                    if state.owed > 0 {
                        state.owed -= 1
                    } else {
                        gate.seats.add_permits(1)
                    }
                }
            }
            // Requests sent before the last cut say nothing about the new limit.
            Some(fault) if fault.kind == FaultKind::Throttled && self.entered >= state.lowered => {
                let busy =
                    (state.limit + state.owed).saturating_sub(gate.seats.available_permits());
                let limit = busy.min(state.limit).div_ceil(2).max(1);
                let cut = state.limit - limit;
                state.owed += cut - gate.seats.forget_permits(cut);
                (state.limit, state.successes, state.lowered) = (limit, 0, Instant::now());
            }
            Some(fault) if fault.kind == FaultKind::Fatal => {
                gate.closed.get_or_init(|| fault.clone());
                gate.seats.close();
            }
            _ => {}
        }
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.gate.state);
        if let Some(seat) = self.seat.take().filter(|_| state.owed > 0) {
            state.owed -= 1;
            seat.forget();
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
        fill(&gate)
            .into_iter()
            .for_each(|pass| pass.report(Some(&throttled)));
        let rounds = (0..6).map(|_| {
            fill(&gate)
                .into_iter()
                .map(|pass| pass.report(None))
                .count()
        });
        assert_eq!(rounds.collect::<Vec<_>>(), [4, 5, 6, 7, 8, 8]);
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
