//! The SEC's one rate limit, shared by every worker.

use std::sync::Arc;
use std::time::Duration;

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
    /// A turn goes to whoever first waits a whole gap after seeing the last one, so no two clocks need agree.
    async fn turn(&self) -> Result<(), Fault> {
        let _first = self.queue.lock().await;
        loop {
            let seen = last(&self.bus.sec, SUBJECT).await?;
            let blocked = seen.as_ref().and_then(|message| {
                let seconds: i64 = String::from_utf8_lossy(&message.payload)
                    .strip_prefix("pause ")?
                    .parse()
                    .ok()?;
                u64::try_from(
                    message.time.unix_timestamp() + 1 + seconds - chrono::Utc::now().timestamp(),
                )
                .ok()
            });
            tokio::time::sleep(
                Duration::from_secs_f64(1.0 / SEC_PER_SECOND)
                    + Duration::from_secs(blocked.unwrap_or(0)),
            )
            .await;
            let claim = format!("turn {}", fastrand::u64(..)).into();
            if append(
                &self.bus,
                &self.bus.sec,
                SUBJECT,
                seen.map_or(0, |message| message.sequence),
                claim,
            )
            .await?
            .is_some()
            {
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
