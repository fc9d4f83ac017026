//! Asks for a summary of a model's hidden reasoning, and does without where that is refused.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;

use super::{Model, Purpose, Request};
use crate::base::chat::Reply;
use crate::base::config::{ModelSettings, Protocol};
use crate::base::error::{Fault, FaultKind};
use crate::base::text::pattern;

/// `model`, asked for summaries if its protocol and its settings allow.
pub fn with_summaries(
    model: Arc<dyn Model>,
    name: &str,
    protocol: Protocol,
    settings: &ModelSettings,
) -> Arc<dyn Model> {
    // Chat Completions has no way to ask: its servers send what reasoning they show.
    if protocol == Protocol::Chat || !settings.wants_reasoning_summary() {
        return model;
    }
    Arc::new(Summaries {
        model,
        name: name.to_owned(),
        was_accepted: false.into(),
        was_refused: false.into(),
    })
}

struct Summaries {
    model: Arc<dyn Model>,
    name: String,
    /// A request that asked for a summary has been answered.
    was_accepted: AtomicBool,
    /// A request has failed with the ask and then succeeded without it.
    was_refused: AtomicBool,
}

impl Summaries {
    /// Servers word a refusal in many ways, so until one ask has been accepted, any rejection may
    /// be of it. A request that was billed had been accepted.
    fn may_be_refusal(&self, fault: &Fault) -> bool {
        let names_summary = pattern!(r"(?i)reasoning[ ._]summar").is_match(&fault.message);
        let is_unexplained =
            fault.kind == FaultKind::Rejected && !self.was_accepted.load(Ordering::Relaxed);
        fault.billed.is_none() && (names_summary || is_unexplained)
    }
}

#[async_trait]
impl Model for Summaries {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        // Of a judge, only the reply is kept, and no reasoning.
        let is_to_judge = matches!(request.purpose, Purpose::Vote { .. } | Purpose::Grouping);
        if is_to_judge || self.was_refused.load(Ordering::Relaxed) {
            return self.model.complete(request).await;
        }
        let asking = Request {
            wants_summary: true,
            ..*request
        };
        let refusal = match self.model.complete(&asking).await {
            Ok(reply) => {
                self.was_accepted.store(true, Ordering::Relaxed);
                return Ok(reply);
            }
            Err(fault) if self.may_be_refusal(&fault) => fault,
            Err(fault) => return Err(fault),
        };
        let reply = self.model.complete(request).await?;
        if !self.was_refused.swap(true, Ordering::Relaxed) {
            tracing::warn!(
                "{} goes on without reasoning summaries, since {refusal}",
                self.name
            );
        }
        Ok(reply)
    }
}
