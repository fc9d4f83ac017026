//! What a provider's error means, whether it came with an HTTP status or inside a stream.

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::endpoint::Endpoint;
use crate::base::chat::{Reply, Stop};
use crate::base::error::{Fault, FaultKind};
use crate::base::text::{clip, pattern, squeeze};
use crate::data::net::{retry_after, seconds};

/// The fault in `body`, or a refusal where the provider's policy blocked the request.
pub fn classify(
    endpoint: &Endpoint,
    status: Option<u16>,
    headers: &HeaderMap,
    body: &str,
) -> Result<Reply, Fault> {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let json = json.get(0).unwrap_or(&json);
    let error = json
        .get("error")
        .filter(|error| !error.is_null())
        .unwrap_or(json);
    let said = error["message"]
        .as_str()
        .or(error.as_str())
        .or(error["detail"].as_str())
        .unwrap_or(body);
    let labels = [
        &error["type"],
        &error["code"],
        &error["status"],
        &error["details"]["error_code"],
    ];
    let labels = labels.map(|label| label.as_str().unwrap_or("")).join(" ");
    let status = status.or_else(|| u16::try_from(error["code"].as_u64()?).ok());
    let details = || error["details"].as_array().into_iter().flatten();

    if pattern!(r"invalid_prompt|content_policy_violation|cyber_policy|content_filter")
        .is_match(&labels)
        || (status == Some(403) && pattern!(r"(?i)moderation|flagged").is_match(said))
    {
        // A request that is turned away is not billed.
        return Ok(Reply {
            stop: Stop::Refused,
            usage: Some(Default::default()),
            ..Reply::saying(said)
        });
    }
    let daily_limit = details().any(|detail| detail["violations"].to_string().contains("PerDay"));
    let spent = status == Some(402)
        || daily_limit
        || pattern!(r"insufficient_quota|credit_balance_exhausted|spend_limit|usage_limit_exceeded|billing_error")
            .is_match(&labels)
        || pattern!(r"(?i)API usage limits|credit balance|insufficient (balance|credits)|limit: 0\b").is_match(said);
    let bad_key = status == Some(401)
        || pattern!(r"authentication_error|invalid_api_key|UNAUTHENTICATED").is_match(&labels)
        || pattern!(r"(?i)API[ _]key (not valid|expired|invalid)|(incorrect|invalid) API key")
            .is_match(said);
    let throttled =
        status == Some(429) || pattern!(r"rate_limit|RESOURCE_EXHAUSTED").is_match(&labels);
    let overflow = status == Some(413)
        || pattern!(r"context_length_exceeded|exceed_context_size|request_too_large|string_above_max_length").is_match(&labels)
        || pattern!(
            r"(?i)prompt is too long|exceeds? (the )?(available |model's )?context|maximum (context|prompt|model) length|maximum number of tokens|context length exceeded|longer than the model's context|exceeded model token limit|max_new_tokens\W* must be"
        )
        .is_match(said) || pattern!(r"maximum context length").is_match(body);
    let should_retry = headers.get("x-should-retry").map(|value| value == "true");
    let retryable = match status {
        Some(status) => matches!(status, 408 | 409 | 429 | 500..),
        None => !labels.contains("invalid_request"),
    };
    let provider = &endpoint.provider;
    let (kind, fix) = match status {
        _ if spent => (
            FaultKind::Fatal,
            format!(" The quota or credit at {provider} is spent: add some, then resume."),
        ),
        _ if bad_key => (
            FaultKind::Fatal,
            format!(" Check {}.", endpoint.key_variable),
        ),
        _ if overflow && !throttled => (FaultKind::Overflow, String::new()),
        _ if should_retry.unwrap_or(retryable) => (
            if throttled {
                FaultKind::Throttled
            } else {
                FaultKind::Transient
            },
            String::new(),
        ),
        Some(300..400 | 403..=405) => (
            FaultKind::NoSuchModel,
            format!(
                " Check the name \"{}\", the key's access to it, and the base address {}{}.",
                endpoint.model,
                endpoint.base.origin().ascii_serialization(),
                endpoint.base.path()
            ),
        ),
        _ if said.contains("--enable-auto-tool-choice") || said.contains("--jinja") => (
            FaultKind::NoSuchModel,
            " Start the server with tool calling on.".to_owned(),
        ),
        _ => (FaultKind::Rejected, String::new()),
    };
    let delay = retry_after(headers).or_else(|| {
        details().find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
    });
    let how = status.map_or_else(
        || "failed".to_owned(),
        |status| format!("answered HTTP {status}"),
    );
    // Even a key that is too plain a word to be hidden everywhere is hidden here.
    let said = endpoint
        .key
        .iter()
        .filter(|key| key.len() > 5)
        .fold(squeeze(said), |said, key| said.replace(key, "[hidden]"));
    let message = format!(
        "{provider} {how}: {}.{fix}",
        clip(said.trim_end_matches('.'), 400)
    );
    Err(Fault::new(kind, message).after(delay))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::error::FaultKind::*;

    fn classified(status: Option<u16>, error: Value) -> Result<Reply, Fault> {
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

    #[test]
    fn each_vendors_errors_are_told_apart() {
        let quota = |id: &str| json!({"message": "You exceeded your current quota", "details": [{"violations": [{"quotaId": id}]}, {"retryDelay": "36s"}]});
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
                classified(status, error.clone()).unwrap_err().kind,
                kind,
                "{error}"
            );
        }
        assert_eq!(
            classified(Some(429), quota("PerMinute"))
                .unwrap_err()
                .retry_after
                .unwrap()
                .as_secs(),
            36
        );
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
