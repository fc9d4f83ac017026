//! The `[prices]` table.

use chrono::NaiveDate;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
    pub long: Option<LongPrice>,
    /// The last day on which it is known to hold.
    #[serde(default, deserialize_with = "day")]
    pub until: Option<NaiveDate>,
    /// The day on which it was last compared with its source.
    #[serde(
        default,
        deserialize_with = "day",
        skip_serializing_if = "Option::is_none"
    )]
    pub checked: Option<NaiveDate>,
}

/// The rates for a whole request once its input passes `above` tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LongPrice {
    pub above: u64,
    pub input: f64,
    pub output: f64,
}

/// A day, in quotes or as TOML's own kind of date.
fn day<'de, D: Deserializer<'de>>(input: D) -> Result<Option<NaiveDate>, D::Error> {
    let text = match Option::<toml::Value>::deserialize(input)? {
        None => return Ok(None),
        Some(toml::Value::String(text)) => text,
        Some(toml::Value::Datetime(date)) => date.to_string(),
        Some(other) => other.to_string(),
    };
    let wrong = |_| D::Error::custom(format!("{text} is not a day. Write it as 2026-12-01"));
    text.parse().map(Some).map_err(wrong)
}
