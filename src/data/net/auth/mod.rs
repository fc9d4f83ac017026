//! Posting to a provider with its credentials and headers.

mod aws;
mod command;
mod google;
mod renewal;
mod secret;

use std::sync::Arc;

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Response, StatusCode};
use url::Url;

use super::{Net, unless_stalled};
use crate::base::error::Fault;
pub use aws::{AwsKeys, AwsScope};
pub use google::GoogleLogin;
pub use renewal::{Issuer, Renewal};
pub use secret::Secret;

/// How often one request is sent again with a newer token.
const MOST_RESENDS: usize = 3;

/// Where a provider's secret comes from.
#[derive(Clone)]
pub enum Credentials {
    None,
    Fixed(Secret),
    /// Short-lived, and fetched again during a run.
    Issued(Issuer),
}

/// What a provider's requests carry to be let in.
#[derive(Clone)]
pub struct Auth {
    pub credentials: Credentials,
    /// The headers that carry a token. In `Authorization` it is a bearer token.
    pub key_headers: Vec<HeaderName>,
    /// What AWS keys sign for, where the provider takes them.
    pub aws_scope: Option<AwsScope>,
    /// Sent with every request, over the protocol's own.
    pub headers: HeaderMap,
}

/// Why a request has no response.
pub enum PostError {
    /// The connection failed or went silent, for this cause.
    Unreachable(String),
    Fault(Fault),
}

/// Sends one provider's requests.
pub struct Poster {
    net: Arc<Net>,
    auth: Auth,
    renewal: Option<Arc<Renewal>>,
}

impl Credentials {
    pub fn token(token: &str) -> Self {
        Self::Fixed(Secret::Token(token.to_owned()))
    }
}

impl Auth {
    pub fn bearer(credentials: Credentials) -> Self {
        Self {
            credentials,
            key_headers: vec![AUTHORIZATION],
            aws_scope: None,
            headers: HeaderMap::new(),
        }
    }

    /// Sends the token in these headers instead.
    pub fn in_headers(mut self, names: &[&'static str]) -> Self {
        self.key_headers = names.iter().copied().map(HeaderName::from_static).collect();
        self
    }
}

impl From<Fault> for PostError {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl Poster {
    pub fn new(net: &Arc<Net>, provider: &str, auth: &Auth) -> Self {
        let renewal = match &auth.credentials {
            Credentials::Issued(issuer) => Some(net.renewal(provider, issuer)),
            _ => None,
        };
        Self {
            net: net.clone(),
            auth: auth.clone(),
            renewal,
        }
    }

    /// Posts JSON. If a short-lived token is refused, the request goes again with a new one.
    pub async fn post(
        &self,
        url: &Url,
        headers: &[(&'static str, String)],
        body: Bytes,
    ) -> Result<Response, PostError> {
        let send = async |secret: Option<&Secret>| self.send(url, headers, &body, secret).await;
        let Some(renewal) = &self.renewal else {
            return match &self.auth.credentials {
                Credentials::Fixed(secret) => send(Some(secret)).await,
                _ => send(None).await,
            };
        };
        let accepted_before = renewal.times_accepted();
        let mut secret = renewal.secret(&self.net, None).await?;
        let mut response = send(Some(&secret)).await?;
        for _ in 0..MOST_RESENDS {
            if !may_be_expiry(response.status()) {
                break;
            }
            let newer = renewal.secret(&self.net, Some(&secret)).await?;
            if newer == secret {
                return Ok(response);
            }
            secret = newer;
            response = send(Some(&secret)).await?;
        }
        if response.status().is_success() {
            renewal.note_accepted();
        } else if response.status() == StatusCode::UNAUTHORIZED
            && renewal.times_accepted() > accepted_before
        {
            // Other requests got in meanwhile, so the account is sound and the run need not stop.
            let cause = "each new token had expired by the time it arrived";
            return Err(PostError::Unreachable(cause.to_owned()));
        }
        Ok(response)
    }

    async fn send(
        &self,
        url: &Url,
        protocol_headers: &[(&'static str, String)],
        body: &Bytes,
        secret: Option<&Secret>,
    ) -> Result<Response, PostError> {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in protocol_headers {
            headers.insert(*name, header_value(value)?);
        }
        if let Some(Secret::Token(token)) = secret {
            for name in &self.auth.key_headers {
                let scheme = if name == AUTHORIZATION { "Bearer " } else { "" };
                headers.insert(name, header_value(&format!("{scheme}{token}"))?);
            }
        }
        headers.extend(self.auth.headers.clone());
        if let Some(Secret::Aws(keys)) = secret {
            let Some(scope) = &self.auth.aws_scope else {
                let fix = "key_command printed AWS keys, which only bedrock takes. Make it print \
                           a token";
                return Err(Fault::fatal(fix).into());
            };
            for (name, value) in keys.sign(scope, url, &headers, body)? {
                headers.insert(name, header_value(&value)?);
            }
        }
        let request = self.net.client()?.post(url.clone()).headers(headers);
        unless_stalled(
            self.net.retry_policy.stall,
            request.body(body.clone()).send(),
        )
        .await
        .and_then(|sent| sent.map_err(|error| self.net.describe(error)))
        .map_err(PostError::Unreachable)
    }
}

/// AWS answers 403 to a token that has expired, and the others 401.
fn may_be_expiry(status: StatusCode) -> bool {
    matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
}

fn header_value(value: &str) -> Result<HeaderValue, Fault> {
    HeaderValue::from_str(value)
        .map_err(|_| Fault::fatal("a token holds a character that a header cannot. Renew it"))
}
