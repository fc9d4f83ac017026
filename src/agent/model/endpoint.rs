//! A model's address, protocol and key.

use crate::base::config::Protocol;

/// Where and how a model is reached.
pub struct Endpoint {
    pub provider: String,
    pub model: String,
    pub protocol: Protocol,
    pub base: url::Url,
    pub key: Option<String>,
    pub key_variable: String,
}

impl Endpoint {
    /// The key as a bearer token, or no header where there is no key.
    pub fn bearer_headers(&self) -> Vec<(&'static str, String)> {
        match &self.key {
            Some(key) => vec![("authorization", format!("Bearer {key}"))],
            None => Vec::new(),
        }
    }
}
