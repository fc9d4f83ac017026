//! Lenient reading and merging of providers' JSON, in which any field may be missing.

use serde_json::Value;

/// Adds `extra`'s fields to `body`, object by object.
pub fn merge(body: &mut Value, extra: &Value) {
    match (body, extra) {
        (Value::Object(body), Value::Object(extra)) => {
            for (name, value) in extra {
                merge(body.entry(name).or_insert(Value::Null), value);
            }
        }
        (body, extra) => *body = extra.clone(),
    }
}

/// Appends a stream's fragment to the string in `field`.
pub fn append(object: &mut Value, field: &str, fragment: &Value) {
    let (Some(object), Some(fragment)) = (object.as_object_mut(), fragment.as_str()) else {
        return;
    };
    match object.entry(field).or_insert(Value::Null) {
        Value::String(text) => text.push_str(fragment),
        other => *other = fragment.into(),
    }
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or("").to_owned()
}

/// Whether any of `fields` is a string of more than whitespace.
pub fn has_words(object: &Value, fields: &[&str]) -> bool {
    let mut texts = fields.iter().filter_map(|field| object[field].as_str());
    texts.any(|text| !text.trim().is_empty())
}

pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// An object's fields that are not null.
pub fn set_fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let fields = value.as_object().into_iter().flatten();
    fields.filter(|(_, value)| !value.is_null())
}

/// Removes an object's fields that are null.
pub fn drop_nulls(object: &mut Value) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
}
