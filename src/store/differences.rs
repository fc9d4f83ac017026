//! Naming what differs between two sets of settings.

use serde::Serialize;
use serde_json::{Value, json};

/// Each top-level or nested field that differs between two values, as `name: one vs other`.
pub fn differences(one: &impl Serialize, other: &impl Serialize) -> Vec<String> {
    let mut found = Vec::new();
    find_differences("", &json!(one), &json!(other), &mut found);
    found
}

fn find_differences(path: &str, one: &Value, other: &Value, found: &mut Vec<String>) {
    /// Two values that take more bytes than this together are not shown.
    const LONGEST_SHOWN: usize = 120;

    if one == other {
        return;
    }
    if let (Some(ours), Some(theirs)) = (one.as_object(), other.as_object()) {
        let only_theirs = theirs.keys().filter(|name| !ours.contains_key(*name));
        for name in ours.keys().chain(only_theirs) {
            let path = format!("{path}.{name}");
            find_differences(
                path.trim_start_matches('.'),
                &one[name],
                &other[name],
                found,
            );
        }
        return;
    }
    let show = |value: &Value| match value {
        Value::Null => "none".to_owned(),
        _ => value.to_string(),
    };
    let ours = show(one);
    let theirs = show(other);
    if ours.len() + theirs.len() > LONGEST_SHOWN {
        found.push(format!("{path}: not the same"));
    } else {
        found.push(format!("{path}: {ours} vs {theirs}"));
    }
}
