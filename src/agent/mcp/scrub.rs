//! Hides keys in an outside agent's calls, before they are recorded or sent anywhere.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::base::env::Env;

/// `value` without a key in any name or value, at any depth.
pub fn scrub_json(value: Value, env: &Env) -> Value {
    match value {
        Value::String(text) => scrub_text(&text, env).into(),
        Value::Number(number) if env.is_leaked_in(number.to_string().as_bytes()) => {
            scrub_text(&number.to_string(), env).into()
        }
        Value::Array(items) => items
            .into_iter()
            .map(|item| scrub_json(item, env))
            .collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(name, field)| (scrub_text(&name, env), scrub_json(field, env)))
            .collect(),
        other => other,
    }
}

/// `text` without a key, even one that is escaped as in an address.
pub fn scrub_text(text: &str, env: &Env) -> String {
    let mut scrubbed = String::new();
    for word in env.scrub(text).split_inclusive([' ', '\n', '&', '?']) {
        let decoded = percent_decode_str(word).decode_utf8_lossy();
        if decoded != word && env.is_leaked_in(decoded.as_bytes()) {
            scrubbed += &env.scrub(&decoded);
        } else {
            scrubbed += word;
        }
    }
    scrubbed
}
