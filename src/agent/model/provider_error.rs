//! An error's parts, whichever vendor's layout it came in.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::error_table::{Facts, IN_STREAM};
use super::json::items;
use crate::data::net::{retry_after, seconds};

/// Where in their error objects vendors put a type, a code or a reason.
const CODE_POINTERS: [&str; 7] = [
    "/type",
    "/__type",
    "/code",
    "/status",
    "/details/error_code",
    "/innererror/code",
    "/metadata/reason",
];

pub struct ProviderError {
    /// The HTTP status, or else the one that the error names as its code.
    pub status: Option<u16>,
    pub message: String,
    pub retry_delay: Option<Duration>,
    codes: String,
    should_retry: Option<bool>,
}

impl ProviderError {
    pub fn read(status: Option<u16>, headers: &HeaderMap, body: &str) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let object = error_object(body);
        let mut error = Self {
            status: status.or_else(|| status_in(&object["code"])),
            message: message_in(&object).unwrap_or(body).to_owned(),
            retry_delay: retry_after(headers).or_else(|| delay_in(&object)),
            codes: codes_in(&object),
            should_retry: header("x-should-retry").map(|value| value == "true"),
        };
        error.codes += header("x-amzn-errortype").unwrap_or("");
        // OpenRouter says only "Provider returned error", and quotes that provider here.
        match &object["metadata"]["raw"] {
            Value::Null => {}
            Value::String(raw) => error.add_cause(raw),
            raw => error.add_cause(&raw.to_string()),
        }
        error
    }

    fn add_cause(&mut self, body: &str) {
        let cause = error_object(body);
        self.message = format!("{}: {}", self.message, message_in(&cause).unwrap_or(body));
        self.codes = format!("{} {}", self.codes, codes_in(&cause));
        self.retry_delay = self.retry_delay.or_else(|| delay_in(&cause));
    }

    pub fn facts<'a>(&'a self, provider: &'a str) -> Facts<'a> {
        Facts {
            provider,
            status: self.status.unwrap_or(IN_STREAM),
            codes: &self.codes,
            message: &self.message,
            should_retry: self.should_retry,
        }
    }
}

/// The error without what is wrapped around it, or null if `body` is not JSON.
fn error_object(body: &str) -> Value {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let json = json.get(0).unwrap_or(&json);
    let wrapped = [&json["error"], &json["detail"]];
    let object = wrapped.into_iter().find(|inner| inner.is_object());
    object.unwrap_or(json).clone()
}

fn message_in(object: &Value) -> Option<&str> {
    let fields = ["message", "Message", "error", "detail"];
    let messages = fields.iter().filter_map(|field| object[field].as_str());
    // Some servers put only the status's name in one field, and the cause in another.
    messages.max_by_key(|message| message.len())
}

/// Each code, with a space after it.
fn codes_in(object: &Value) -> String {
    let mut codes: Vec<&Value> = CODE_POINTERS
        .iter()
        .filter_map(|pointer| object.pointer(pointer))
        .collect();
    // Google lists its reasons, and the quotas that were exceeded.
    for detail in items(&object["details"]) {
        codes.push(&detail["reason"]);
        codes.extend(items(&detail["violations"]).map(|violation| &violation["quotaId"]));
    }
    let names = codes.into_iter().filter_map(Value::as_str);
    names.flat_map(|name| [name, " "]).collect()
}

/// Other numbers are a vendor's own codes.
fn status_in(code: &Value) -> Option<u16> {
    let number = code.as_u64().or_else(|| code.as_str()?.parse().ok())?;
    let status = u16::try_from(number).ok()?;
    (400..600).contains(&status).then_some(status)
}

fn delay_in(object: &Value) -> Option<Duration> {
    items(&object["details"])
        .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}
