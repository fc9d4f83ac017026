//! What a provider's error means, whether it came with an HTTP status or inside a stream.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::json::items;
use crate::base::chat::{Reply, Stop, Usage};
use crate::base::error::{Fault, FaultKind};
use crate::base::text::{clip, squeeze};
use crate::data::net::{retry_after, seconds};

/// How many characters of a provider's message are shown.
const EXCERPT_LENGTH: usize = 400;
/// A shorter key would be found inside ordinary words.
const SHORTEST_HIDDEN_KEY: usize = 6;

/// A part of an error in which to look.
#[derive(Clone, Copy)]
enum Place {
    /// The HTTP status, or else the error's numeric code.
    Status,
    /// The error's type, code and status names.
    Labels,
    Message,
    /// The message, if the status is 403.
    MessageOf403,
    /// As much of the message as is shown.
    Excerpt,
    /// The quotas that Google says were exceeded.
    Violations,
    Body,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    BlockedByPolicy,
    QuotaSpent,
    BadKey,
    RateLimited,
    ContextFull,
    InvalidRequest,
    ToolCallingOff,
    SchemaRefused,
}

/// All of the vendors' wording and codes: where to look, the pattern, and what a match means.
/// An error may match several rows, and [`ProviderError::diagnose`] says which meaning wins.
const WORDING: &[(Place, &str, Meaning)] = {
    use Meaning::*;
    use Place::*;
    &[
        (Labels, "invalid_prompt|cyber_policy", BlockedByPolicy),
        (Labels, "content_policy_violation", BlockedByPolicy),
        (Labels, "content_filter", BlockedByPolicy),
        (MessageOf403, "(?i)moderation|flagged", BlockedByPolicy),
        (Status, "^402$", QuotaSpent),
        (Violations, "PerDay", QuotaSpent),
        (Labels, "insufficient_quota", QuotaSpent),
        (Labels, "credit_balance_exhausted|billing_error", QuotaSpent),
        (Labels, "spend_limit|usage_limit_exceeded", QuotaSpent),
        (Message, "(?i)API usage limits|credit balance", QuotaSpent),
        (Message, "(?i)insufficient (balance|credits)", QuotaSpent),
        (Message, r"(?i)limit: 0\b", QuotaSpent),
        (Status, "^401$", BadKey),
        (Labels, "authentication_error|UNAUTHENTICATED", BadKey),
        (Labels, "invalid_api_key", BadKey),
        (
            Message,
            "(?i)API[ _]key (not valid|expired|invalid)",
            BadKey,
        ),
        (Message, "(?i)(incorrect|invalid) API key", BadKey),
        (Status, "^429$", RateLimited),
        (Labels, "rate_limit|RESOURCE_EXHAUSTED", RateLimited),
        (Status, "^413$", ContextFull),
        (Labels, "context_length_exceeded", ContextFull),
        (Labels, "exceed_context_size|request_too_large", ContextFull),
        (Labels, "string_above_max_length", ContextFull),
        (Message, "(?i)prompt is too long", ContextFull),
        (
            Message,
            "(?i)exceeds? (the )?(available |model's )?context",
            ContextFull,
        ),
        (
            Message,
            "(?i)maximum (context|prompt|model) length",
            ContextFull,
        ),
        (Message, "(?i)maximum number of tokens", ContextFull),
        (Message, "(?i)context length exceeded", ContextFull),
        (Message, "(?i)longer than the model's context", ContextFull),
        (Message, "(?i)exceeded model token limit", ContextFull),
        (Message, r"(?i)max_new_tokens\W* must be", ContextFull),
        (Body, "maximum context length", ContextFull),
        (Labels, "invalid_request", InvalidRequest),
        (Message, "--enable-auto-tool-choice|--jinja", ToolCallingOff),
        (Excerpt, "(?i)response_format|schema|grammar", SchemaRefused),
    ]
};

/// One for each row of [`WORDING`].
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    WORDING
        .iter()
        .map(|(_, pattern, _)| Regex::new(pattern).expect("a valid pattern"))
        .collect()
});

/// The fault that ended an exchange with a provider.
#[derive(Debug)]
pub struct Failure {
    pub fault: Fault,
    /// The provider blames the request's schema, so the request may succeed without it.
    pub blames_schema: bool,
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self {
            fault,
            blames_schema: false,
        }
    }
}

/// The failure in `body`, or a refusal where the provider's policy blocked the request.
pub fn classify(
    endpoint: &Endpoint,
    status: Option<u16>,
    headers: &HeaderMap,
    body: &str,
) -> Result<Reply, Failure> {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let error = ProviderError::new(endpoint, status, headers, body, &json);
    if error.means(Meaning::BlockedByPolicy) {
        // A request that is turned away is not billed.
        return Ok(Reply {
            stop: Stop::Refused,
            usage: Some(Usage::default()),
            ..Reply::saying(error.message)
        });
    }
    Err(Failure {
        fault: error.diagnose().after(error.retry_delay()),
        blames_schema: error.means(Meaning::SchemaRefused),
    })
}

/// An error's parts, whichever vendor's layout it came in.
struct ProviderError<'a> {
    endpoint: &'a Endpoint,
    status: Option<u16>,
    headers: &'a HeaderMap,
    body: &'a str,
    object: &'a Value,
    message: &'a str,
}

impl<'a> ProviderError<'a> {
    fn new(
        endpoint: &'a Endpoint,
        status: Option<u16>,
        headers: &'a HeaderMap,
        body: &'a str,
        json: &'a Value,
    ) -> Self {
        let json = json.get(0).unwrap_or(json);
        let object = match &json["error"] {
            Value::Null => json,
            error => error,
        };
        let message = object["message"]
            .as_str()
            .or(object.as_str())
            .or(object["detail"].as_str())
            .unwrap_or(body);
        let status = status.or_else(|| u16::try_from(object["code"].as_u64()?).ok());
        Self {
            endpoint,
            status,
            headers,
            body,
            object,
            message,
        }
    }

    fn means(&self, wanted: Meaning) -> bool {
        let mut rows = WORDING.iter().zip(PATTERNS.iter());
        rows.any(|((place, _, meaning), pattern)| {
            *meaning == wanted && pattern.is_match(&self.text_at(*place))
        })
    }

    fn text_at(&self, place: Place) -> String {
        let object = self.object;
        match place {
            Place::Status => self.status.unwrap_or(0).to_string(),
            Place::Labels => {
                let labels = [
                    &object["type"],
                    &object["code"],
                    &object["status"],
                    &object["details"]["error_code"],
                ];
                labels.map(|label| label.as_str().unwrap_or("")).join(" ")
            }
            Place::MessageOf403 if self.status != Some(403) => String::new(),
            Place::Message | Place::MessageOf403 => self.message.to_owned(),
            Place::Excerpt => self.excerpt(),
            Place::Violations => items(&object["details"])
                .map(|detail| detail["violations"].to_string())
                .collect(),
            Place::Body => self.body.to_owned(),
        }
    }

    fn diagnose(&self) -> Fault {
        let Endpoint {
            provider,
            model,
            base,
            key_variable,
            ..
        } = self.endpoint;
        if self.means(Meaning::QuotaSpent) {
            let fix =
                format!(" The quota or credit at {provider} is spent: add some, then resume.");
            return self.fault(FaultKind::Fatal, &fix);
        }
        if self.means(Meaning::BadKey) {
            return self.fault(FaultKind::Fatal, &format!(" Check {key_variable}."));
        }
        // A limit on tokens per minute can be worded like a full context.
        let is_rate_limited = self.means(Meaning::RateLimited);
        if self.means(Meaning::ContextFull) && !is_rate_limited {
            return self.fault(FaultKind::Overflow, "");
        }
        if self.is_retryable() {
            let kind = if is_rate_limited {
                FaultKind::Throttled
            } else {
                FaultKind::Transient
            };
            return self.fault(kind, "");
        }
        if matches!(self.status, Some(300..400 | 403..=405)) {
            let fix = format!(
                " Check the name \"{model}\", the key's access to it, and the base address {}{}.",
                base.origin().ascii_serialization(),
                base.path()
            );
            return self.fault(FaultKind::NoSuchModel, &fix);
        }
        if self.means(Meaning::ToolCallingOff) {
            let fix = " Start the server with tool calling on.";
            return self.fault(FaultKind::NoSuchModel, fix);
        }
        self.fault(FaultKind::Rejected, "")
    }

    fn is_retryable(&self) -> bool {
        if let Some(should_retry) = self.headers.get("x-should-retry") {
            return should_retry == "true";
        }
        match self.status {
            Some(status) => matches!(status, 408 | 409 | 429 | 500..),
            None => !self.means(Meaning::InvalidRequest),
        }
    }

    fn retry_delay(&self) -> Option<Duration> {
        let delay_in = |detail: &Value| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?);
        retry_after(self.headers).or_else(|| items(&self.object["details"]).find_map(delay_in))
    }

    fn fault(&self, kind: FaultKind, fix: &str) -> Fault {
        let provider = &self.endpoint.provider;
        let how = match self.status {
            Some(status) => format!("answered HTTP {status}"),
            None => "failed".to_owned(),
        };
        Fault::new(kind, format!("{provider} {how}: {}.{fix}", self.excerpt()))
    }

    fn excerpt(&self) -> String {
        let mut message = squeeze(self.message);
        // Even a key that is too plain a word to be hidden everywhere is hidden here.
        if let Some(key) = &self.endpoint.key
            && key.len() >= SHORTEST_HIDDEN_KEY
        {
            message = message.replace(key, "[hidden]");
        }
        clip(message.trim_end_matches('.'), EXCERPT_LENGTH).to_string()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::error::FaultKind::*;

    fn classified(status: Option<u16>, error: Value) -> Result<Reply, Failure> {
        let endpoint =
            super::super::providers::endpoint("vllm/m", &Default::default(), &Default::default())
                .unwrap();
        classify(
            &endpoint,
            status,
            &HeaderMap::new(),
            &json!({ "error": error }).to_string(),
        )
    }

    fn quota(id: &str) -> Value {
        json!({
            "message": "You exceeded your current quota",
            "details": [{"violations": [{"quotaId": id}]}, {"retryDelay": "36s"}],
        })
    }

    #[test]
    fn a_refused_schema_is_known_whatever_the_status() {
        let blames_schema = |message: &str| {
            let failure = classified(Some(500), json!({"message": message})).unwrap_err();
            failure.blames_schema
        };
        assert!(blames_schema("Failed to parse grammar"));
        assert!(blames_schema("This response_format type is unavailable"));
        assert!(!blames_schema("Internal error"));
    }

    #[test]
    fn each_vendors_errors_are_told_apart() {
        let cases = [
            (Some(429), json!({"type": "insufficient_quota"}), Fatal),
            (
                Some(429),
                json!({"code": "project_spend_limit_exceeded"}),
                Fatal,
            ),
            (
                Some(429),
                json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}),
                Fatal,
            ),
            (
                Some(400),
                json!({"message": "Your credit balance is too low"}),
                Fatal,
            ),
            (Some(402), json!({}), Fatal),
            (Some(400), json!({"message": "API key not valid"}), Fatal),
            (Some(429), quota("RequestsPerDayPerProject"), Fatal),
            (Some(429), quota("RequestsPerMinute"), Throttled),
            (
                Some(429),
                json!({"message": "would exceed the maximum number of tokens per minute"}),
                Throttled,
            ),
            (
                Some(400),
                json!({"code": "context_length_exceeded"}),
                Overflow,
            ),
            (
                Some(400),
                json!({"message": "prompt is too long: 210000 tokens"}),
                Overflow,
            ),
            (
                Some(400),
                json!({"message": "input length and max_tokens exceed context limit"}),
                Overflow,
            ),
            (
                Some(400),
                json!({"message": "exceeds the maximum number of tokens allowed"}),
                Overflow,
            ),
            (
                Some(400),
                json!({"message": "This model's maximum context length is 4096"}),
                Overflow,
            ),
            (
                None,
                json!({"code": 500, "type": "exceed_context_size_error"}),
                Overflow,
            ),
            (Some(413), json!({}), Overflow),
            (Some(529), json!({"type": "overloaded_error"}), Transient),
            (None, json!({"type": "overloaded_error"}), Transient),
            (None, json!({"code": 429}), Throttled),
            (Some(404), json!({"code": "model_not_found"}), NoSuchModel),
            (Some(400), json!({"message": "unknown field"}), Rejected),
        ];
        for (status, error, kind) in cases {
            assert_eq!(
                classified(status, error.clone()).unwrap_err().fault.kind,
                kind,
                "{error}"
            );
        }
    }

    #[test]
    fn a_delay_is_read_from_the_details() {
        assert_eq!(
            classified(Some(429), quota("PerMinute"))
                .unwrap_err()
                .fault
                .retry_after
                .unwrap()
                .as_secs(),
            36
        );
    }

    #[test]
    fn a_request_blocked_by_policy_is_a_refusal() {
        assert_eq!(
            classified(Some(400), json!({"code": "cyber_policy"}))
                .unwrap()
                .stop,
            Stop::Refused
        );
        assert_eq!(
            classified(Some(403), json!({"message": "Your input was flagged"}))
                .unwrap()
                .stop,
            Stop::Refused
        );
    }
}
