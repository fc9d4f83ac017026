//! What to fetch, from whom, and for how long the answer stands.

use chrono::NaiveDate;
use serde_json::Value;
use url::Url;

use super::{Gate, Net, Response, Retrier};
use crate::base::error::ToolError;

const MOST_AT_ONCE: usize = 32;
const MOST_AT_ONCE_IF_BEST_EFFORT: usize = 4;

/// A service that the user configured.
pub struct Service {
    pub name: &'static str,
    pub base: Url,
    pub(super) gate: Gate,
    pub(super) retrier: Retrier,
}

impl Service {
    pub fn new(net: &Net, name: &'static str, base: Url) -> Self {
        Self {
            name,
            base,
            gate: Gate::new(MOST_AT_ONCE, None),
            retrier: Retrier::new(net.retry_policy.for_data()),
        }
    }

    /// A service that may refuse us for good, so that it is not worth a long wait.
    pub fn best_effort(net: &Net, name: &'static str, base: Url) -> Self {
        Self {
            name,
            base,
            gate: Gate::new(MOST_AT_ONCE_IF_BEST_EFFORT, None),
            retrier: Retrier::new(net.retry_policy.brief()),
        }
    }
}

/// For how long a cached response stands.
#[derive(Debug, Clone, Copy)]
pub enum Freshness {
    /// It never changes, as a filing does not.
    Forever,
    /// It is shared by every run with this as-of date. While that date is ahead, it lasts a day.
    AsOf(NaiveDate),
    /// It shows whether a service is working, so it is not cached.
    Never,
}

type Check<'a> = dyn Fn(&Response) -> Result<(), ToolError> + Send + Sync + 'a;

pub struct Fetch<'a> {
    /// `None` for the SEC and for pages that a model chose, which are guarded.
    pub service: Option<&'a Service>,
    pub url: Url,
    /// A header's name and value, sent to the service's origin alone. No part of the cache's key.
    pub key: Option<(&'static str, String)>,
    /// Makes the request a POST.
    pub json: Option<Value>,
    pub freshness: Freshness,
    /// Tells a good response from an error, whatever its status. Only good ones are cached.
    pub check: &'a Check<'a>,
    /// Says why an address, or one that it redirects to, must not be fetched.
    pub forbid: fn(&Url) -> Option<String>,
}

impl<'a> Fetch<'a> {
    pub fn get(url: Url, freshness: Freshness, check: &'a Check<'a>) -> Self {
        Self {
            service: None,
            url,
            key: None,
            json: None,
            freshness,
            check,
            forbid: |_| None,
        }
    }
}
