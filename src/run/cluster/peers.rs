//! Asking the other workers whether one of them is better placed to play an episode.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::StreamExt;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::VERSION;
use super::bus::{Bus, with_retries};
use crate::base::error::Fault;
use crate::base::meter::lock;
use crate::store::EpisodeId;

const SUBJECT: &str = "tickmark.workers";
/// How long answers are waited for.
const TIMEOUT: Duration = Duration::from_secs(1);
/// How long a count of the workers spares the wait for further answers.
const COUNT_LIFETIME: Duration = Duration::from_secs(4);

#[derive(Serialize, Deserialize)]
pub struct Inquiry {
    version: String,
    pub submission: String,
    pub id: EpisodeId,
}

impl Inquiry {
    pub fn new(submission: &str, id: EpisodeId) -> Self {
        Self {
            version: VERSION.to_owned(),
            submission: submission.to_owned(),
            id,
        }
    }
}

/// How well placed a worker is to play an episode, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It refuses the run, or has failed this episode.
    Unable,
    /// It has been failing other episodes.
    Failing,
    Able,
}

pub struct Peers {
    bus: Arc<Bus>,
    count: Mutex<Option<Count>>,
}

struct Count {
    workers: usize,
    made: Instant,
}

impl Peers {
    pub fn new(bus: Arc<Bus>) -> Self {
        Self {
            bus,
            count: Mutex::default(),
        }
    }

    /// Answers inquiries, this worker's own too, until it is dropped.
    pub async fn answer(&self, standing: impl Fn(&Inquiry) -> Standing) -> Result<(), Fault> {
        let client = &self.bus.client;
        let mut inquiries = with_retries(|| client.subscribe(SUBJECT)).await?;
        while let Some(message) = inquiries.next().await {
            let answer = match serde_json::from_slice::<Inquiry>(&message.payload) {
                Ok(inquiry) if inquiry.version == VERSION => standing(&inquiry),
                _ => Standing::Unable,
            };
            if let Some(reply) = message.reply {
                let _ = client
                    .publish(reply, json!(answer).to_string().into())
                    .await;
            }
        }
        Ok(())
    }

    /// Whether any worker, busy or not, stands at least as well as `least`.
    pub async fn has_any(&self, inquiry: &Inquiry, least: Standing) -> bool {
        let client = &self.bus.client;
        let inbox = client.new_inbox();
        let Ok(mut answers) = client.subscribe(inbox.clone()).await else {
            return false;
        };
        let payload = json!(inquiry).to_string().into();
        let _ = client.publish_with_reply(SUBJECT, inbox, payload).await;

        let expected = self.recent_count();
        let deadline = tokio::time::Instant::now() + TIMEOUT;
        let mut workers = 0;
        while let Ok(Some(answer)) = tokio::time::timeout_at(deadline, answers.next()).await {
            if serde_json::from_slice(&answer.payload).is_ok_and(|it: Standing| it >= least) {
                return true;
            }
            workers += 1;
            if Some(workers) == expected {
                return false;
            }
        }
        let made = Instant::now();
        *lock(&self.count) = Some(Count { workers, made });
        false
    }

    fn recent_count(&self) -> Option<usize> {
        let count = lock(&self.count);
        let count = count.as_ref()?;
        (count.made.elapsed() < COUNT_LIFETIME).then_some(count.workers)
    }
}
