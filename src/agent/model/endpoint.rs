//! A model's address, protocol and credentials.

use crate::base::config::Protocol;
use crate::data::net::auth::{Auth, Credentials, Secret};

/// Where and how a model is reached.
pub struct Endpoint {
    pub provider: String,
    pub model: String,
    pub protocol: Protocol,
    pub base: url::Url,
    pub auth: Auth,
    /// What to check when the credentials are refused. It is usually a variable's name.
    pub key_variable: String,
}

impl Endpoint {
    /// The key and the user's own headers, which no error may repeat.
    pub fn secrets(&self) -> Vec<&str> {
        let headers = self
            .auth
            .headers
            .values()
            .filter(|value| value.is_sensitive());
        let mut secrets: Vec<&str> = headers.filter_map(|value| value.to_str().ok()).collect();
        if let Credentials::Fixed(Secret::Token(key)) = &self.auth.credentials {
            secrets.push(key);
        }
        secrets
    }
}
