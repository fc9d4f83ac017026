//! The `[prices]` table.

use serde::{Deserialize, Serialize};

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
    pub until: Option<chrono::NaiveDate>,
}

/// The rates for a whole request once its input passes `above` tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LongPrice {
    pub above: u64,
    pub input: f64,
    pub output: f64,
}
