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
    pub cloud: Option<Cloud>,
}

/// A host of other vendors' models.
#[derive(Clone, Copy, PartialEq)]
pub enum Cloud {
    Azure,
    Bedrock,
    Vertex,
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

impl Cloud {
    pub const ALL: [Self; 3] = [Self::Azure, Self::Bedrock, Self::Vertex];

    pub fn name(self) -> &'static str {
        match self {
            Self::Azure => "azure",
            Self::Bedrock => "bedrock",
            Self::Vertex => "vertex",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|cloud| cloud.name() == name)
    }
}
