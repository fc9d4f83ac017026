//! Whose doing it is when an episode's time runs out in the middle of a call.
//!
//! A request that is quiet at that moment may have stalled, or may only have begun late. So it is
//! left to run until it shows which.

use std::time::Duration;

use crate::base::error::Fault;
use crate::base::meter::Meter;
use crate::store::Journal;

/// Under a very short limit, a shorter silence would still be an ordinary delay.
const SHORTEST_STALL_MS: f64 = 2000.0;
const LOOK_EVERY: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub struct TimeLimit {
    /// How long the call may work.
    left_ms: f64,
    /// A silence as long as the episode's whole limit is a stall, whenever it began.
    stall_ms: f64,
}

impl TimeLimit {
    pub fn new(journal: &Journal, left_ms: f64) -> Self {
        let whole_ms = left_ms + journal.state().worked_ms();
        Self {
            left_ms,
            stall_ms: whole_ms.max(SHORTEST_STALL_MS),
        }
    }

    pub fn is_passed(self, meter: &Meter) -> bool {
        meter.timing().ms > self.left_ms
    }

    /// Returns once the agent has used up its time, or fails if a stall has.
    pub async fn reached(self, meter: &Meter) -> Result<(), Fault> {
        loop {
            meter.worked(self.left_ms).await;
            let beats = meter.pulse.signs().beats;
            // An attempt that fails is written off, which gives the agent its time back.
            while self.is_passed(meter) {
                let signs = meter.pulse.signs();
                let Some(who) = signs.awaited.last().filter(|_| signs.beats == beats) else {
                    return Ok(());
                };
                let quiet = signs.latest.elapsed().as_secs_f64();
                if quiet * 1e3 >= self.stall_ms {
                    return Err(Fault::transient(format!(
                        "{who} had stalled for {quiet:.0} s when the time limit ran out. That \
                         time is not held against the agent: resume to try again"
                    )));
                }
                tokio::time::sleep(LOOK_EVERY).await;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A program's own model, which shows nothing until it has finished.
    #[tokio::test]
    async fn a_silence_is_a_stall_only_once_it_has_lasted() {
        for (silent_ms, is_stall) in [(60, false), (60_000, true)] {
            let limit = TimeLimit {
                left_ms: 10.0,
                stall_ms: 500.0,
            };
            let meter = Meter::start();
            let call = async {
                let silence = tokio::time::sleep(Duration::from_millis(silent_ms));
                meter.pulse.awaiting("mine", silence).await;
                std::future::pending().await
            };
            let reached = tokio::select! {
                biased;
                never = call => never,
                reached = limit.reached(&meter) => reached,
            };
            assert_eq!(reached.is_err(), is_stall);
        }
    }
}
