//! The SEC's one rate limit, shared by every worker.

use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::message::StreamMessage;
use async_trait::async_trait;

use super::bus::Bus;
use super::log::{append, last};
use crate::base::error::Fault;
use crate::data::net::{SEC_PER_SECOND, SharedPace};

const SUBJECT: &str = "tickmark.sec.turn";

pub struct SecPace {
    bus: Arc<Bus>,
    /// Each worker has one contender at a time.
    queue: tokio::sync::Mutex<()>,
}

impl SecPace {
    pub fn new(bus: Arc<Bus>) -> Arc<Self> {
        Arc::new(Self {
            bus,
            queue: Default::default(),
        })
    }
}

#[async_trait]
impl SharedPace for SecPace {
    /// A turn goes to whoever first waits a whole gap after seeing the last one, so no two
    /// clocks need agree.
    async fn turn(&self) -> Result<(), Fault> {
        let _first = self.queue.lock().await;
        let gap = Duration::from_secs_f64(1.0 / SEC_PER_SECOND);
        loop {
            let seen = last(&self.bus.sec, SUBJECT).await?;
            let pause = seen.as_ref().and_then(pause_left).unwrap_or_default();
            tokio::time::sleep(gap + pause).await;
            let after = seen.map_or(0, |message| message.sequence);
            let claim = format!("turn {}", fastrand::u64(..)).into();
            let stored = append(&self.bus, &self.bus.sec, SUBJECT, after, claim).await?;
            if stored.is_some() {
                return Ok(());
            }
        }
    }

    async fn pause(&self, duration: Duration) {
        // If this is lost, the next worker to be refused says it again.
        let _ = self
            .bus
            .jetstream
            .publish(SUBJECT, format!("pause {}", duration.as_secs()).into())
            .await;
    }
}

/// What is left of the pause that `message` announces, if it announces one.
fn pause_left(message: &StreamMessage) -> Option<Duration> {
    let text = String::from_utf8_lossy(&message.payload);
    let seconds: i64 = text.strip_prefix("pause ")?.parse().ok()?;
    // The timestamp is rounded down to a second.
    let end = message.time.unix_timestamp() + 1 + seconds;
    let left = u64::try_from(end - chrono::Utc::now().timestamp()).ok()?;
    Some(Duration::from_secs(left))
}
