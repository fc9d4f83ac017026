//! Signs of life from whoever a call is waiting for, so that a stall never passes for slow work.

use std::sync::Mutex;
use std::time::{Duration, Instant};

#[derive(Debug)]
pub struct Pulse(Mutex<Signs>);

#[derive(Debug, Clone)]
pub struct Signs {
    /// Those who have been asked for something and have not finished answering.
    pub awaited: Vec<String>,
    /// How often output has come, or an answer has ended.
    pub beats: u64,
    /// The latest beat, or the start of the latest wait.
    pub latest: Instant,
}

impl Pulse {
    pub fn start() -> Self {
        Self(Mutex::new(Signs {
            awaited: Vec::new(),
            beats: 0,
            latest: Instant::now(),
        }))
    }

    pub fn signs(&self) -> Signs {
        self.update(|signs| signs.clone())
    }

    /// Notes real output. A keep-alive is none.
    pub fn beat(&self) {
        self.update(|signs| {
            signs.beats += 1;
            signs.latest = Instant::now();
        });
    }

    /// Runs `future`, whose pace is in the hands of `who`.
    pub async fn awaiting<T>(&self, who: &str, future: impl Future<Output = T>) -> T {
        self.update(|signs| {
            signs.awaited.push(who.to_owned());
            signs.latest = Instant::now();
        });
        scopeguard::defer! {
            self.beat();
            self.update(|signs| {
                if let Some(index) = signs.awaited.iter().position(|name| name == who) {
                    signs.awaited.remove(index);
                }
            });
        }
        future.await
    }

    /// Returns once there has been no beat for `duration`.
    pub async fn quiet_for(&self, duration: Duration) {
        while let Some(left) = duration.checked_sub(self.signs().latest.elapsed()) {
            tokio::time::sleep(left).await;
        }
    }

    fn update<T>(&self, change: impl FnOnce(&mut Signs) -> T) -> T {
        change(&mut self.0.lock().unwrap_or_else(|error| error.into_inner()))
    }
}
