//! From a provider's error, with an HTTP status or inside a stream, to a refusal or a fault.

use reqwest::header::HeaderMap;

use super::endpoint::Endpoint;
use super::error_table::Meaning;
use super::provider_error::ProviderError;
use crate::base::chat::{Reply, Stop, Usage};
use crate::base::error::Fault;
use crate::base::text::{clip, squeeze};

/// How many characters of a provider's message are shown.
const EXCERPT_LENGTH: usize = 400;
/// A shorter key would be found inside ordinary words.
const SHORTEST_HIDDEN_KEY: usize = 6;

/// The fault that ended an exchange with a provider.
#[derive(Debug)]
pub struct Failure {
    pub fault: Fault,
    /// Unknown where the provider gave no error of its own.
    pub meaning: Option<Meaning>,
}

impl Failure {
    /// Whether the request may succeed without its schema.
    pub fn blames_schema(&self) -> bool {
        matches!(
            self.meaning,
            Some(Meaning::SchemaFailed | Meaning::BadRequest)
        )
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self {
            fault,
            meaning: None,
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
    let error = ProviderError::read(status, headers, body);
    let meaning = error.facts(&endpoint.provider).meaning();
    let Some(kind) = meaning.kind() else {
        // A request that is turned away is not billed.
        return Ok(Reply {
            stop: Stop::Refused,
            usage: Some(Usage::default()),
            ..Reply::saying(error.message)
        });
    };
    let explanation = Explanation {
        endpoint,
        status: error.status,
        message: &error.message,
        meaning,
    };
    Err(Failure {
        fault: Fault::new(kind, explanation.text()).after(error.retry_delay),
        meaning: Some(meaning),
    })
}

/// What the user is told of an error.
struct Explanation<'a> {
    endpoint: &'a Endpoint,
    status: Option<u16>,
    message: &'a str,
    meaning: Meaning,
}

impl Explanation<'_> {
    fn text(&self) -> String {
        let provider = &self.endpoint.provider;
        let how = match self.status {
            Some(status) => format!("answered HTTP {status}"),
            None => "failed".to_owned(),
        };
        let cause = format!("{provider} {how}: {}.", self.excerpt());
        match self.fix() {
            Some(fix) => format!("{cause} {fix}."),
            None => cause,
        }
    }

    fn fix(&self) -> Option<String> {
        let Endpoint {
            provider,
            model,
            base,
            key_variable,
            ..
        } = self.endpoint;
        Some(match self.meaning {
            Meaning::QuotaSpent => {
                format!("The quota or credit at {provider} is spent: add some, then resume")
            }
            Meaning::AccountBlocked => {
                format!("Check the account and its billing at {provider}, then resume")
            }
            Meaning::BadKey => format!("Check {key_variable}"),
            Meaning::OverLimit => format!(
                "Waiting will not help: raise the account's rate limit at {provider}, then resume"
            ),
            Meaning::MissingModel | Meaning::Forbidden => format!(
                "Check the name \"{model}\", the key's access to it, and the base address {}{}",
                base.origin().ascii_serialization(),
                base.path()
            ),
            Meaning::ToolCallingOff => {
                "Start the server with tool calling on, or choose a model that has it".to_owned()
            }
            _ => return None,
        })
    }

    fn excerpt(&self) -> String {
        let mut message = squeeze(self.message);
        // Even a key that is too plain a word to be hidden everywhere is hidden here.
        for secret in self.endpoint.secrets() {
            if secret.len() >= SHORTEST_HIDDEN_KEY {
                message = message.replace(secret, "[hidden]");
            }
        }
        clip(message.trim_end_matches('.'), EXCERPT_LENGTH).to_string()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::base::error::FaultKind;

    fn failure(status: u16, error: Value) -> Failure {
        let endpoint =
            super::super::providers::endpoint("vllm/m", &Default::default(), &Default::default())
                .unwrap();
        let body = json!({ "error": error }).to_string();
        classify(&endpoint, Some(status), &HeaderMap::new(), &body).unwrap_err()
    }

    #[test]
    fn a_schema_is_blamed_for_a_rejection_and_never_for_a_rate_limit() {
        for (status, message, is_blamed) in [
            (500, "Failed to parse grammar", true),
            (400, "This response_format type is unavailable", true),
            (400, "unknown field", true),
            (500, "Internal error", false),
            (503, "Grammar compilation is overloaded", false),
            (429, "Too many new schemas", false),
            (400, "Grammar compilation rate limit exceeded", false),
            (429, "Request too large for m: Limit 3, Requested 4", false),
        ] {
            let failure = failure(status, json!({"message": message}));
            assert_eq!(failure.blames_schema(), is_blamed, "{message}");
        }
    }

    #[test]
    fn a_delay_is_read_from_the_details() {
        let fault = failure(429, json!({"details": [{"retryDelay": "36s"}]})).fault;
        assert_eq!(fault.retry_after.unwrap().as_secs(), 36);
    }

    #[test]
    fn the_cause_that_a_gateway_quotes_is_shown() {
        let raw = json!({"error": {"message": "prompt is too long"}});
        for raw in [json!(raw.to_string()), raw, json!("prompt is too long")] {
            let error = json!({"message": "Provider returned error", "metadata": {"raw": raw}});
            let fault = failure(400, error).fault;
            assert_eq!(fault.kind, FaultKind::Overflow);
            assert_eq!(
                fault.message,
                "vllm answered HTTP 400: Provider returned error: prompt is too long."
            );
        }
    }
}
