//! What a server answered.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::base::blob::Blob;
use crate::base::error::{Fault, FaultKind};
use crate::base::text::{clip, pattern, squeeze};

/// How much of a body is read for an excerpt.
const EXCERPT_SOURCE_BYTES: usize = 8 << 10;
const EXCERPT_LENGTH: usize = 200;

#[derive(Debug, Serialize, Deserialize)]
pub struct Response {
    /// After redirects.
    pub url: Url,
    pub status: u16,
    pub content_type: Option<String>,
    #[serde(skip)]
    pub retry_after: Option<Duration>,
    /// Hugging Face's `X-Error-Code`.
    #[serde(skip)]
    pub error_code: Option<String>,
    /// Where a redirect leads.
    #[serde(skip)]
    pub(super) location: Option<String>,
    #[serde(skip)]
    pub body: Arc<Blob>,
}

impl Response {
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body.bytes)
    }

    /// The body as JSON, or null if it is something else.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body.bytes).unwrap_or_default()
    }

    /// What the status usually means, with the start of the body.
    pub fn fault(&self, service: &str) -> Fault {
        let kind = match self.status {
            429 => FaultKind::Throttled,
            200..300 | 408 | 500.. => FaultKind::Transient,
            _ => FaultKind::Rejected,
        };
        let message = format!(
            "{service} answered HTTP {}: {}",
            self.status,
            self.excerpt()
        );
        Fault::new(kind, message).after(self.retry_after)
    }

    /// A refusal that no further request can get past until the user applies `fix`.
    pub fn fatal(&self, service: &str, fix: &str) -> Fault {
        Fault::fatal(format!("{}. {fix}", self.fault(service)))
    }

    /// The first words of the body, without markup.
    pub fn excerpt(&self) -> String {
        let bytes = &self.body.bytes;
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(EXCERPT_SOURCE_BYTES)]);
        let markup = pattern!(r"(?is)<(style|script).*?</(style|script)>|<[^>]*>");
        clip(&squeeze(&markup.replace_all(&head, " ")), EXCERPT_LENGTH).into_owned()
    }
}
