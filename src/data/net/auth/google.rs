//! Exchanging a Google credentials file for an access token.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use reqwest::header::CONTENT_TYPE;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use crate::base::env::Env;
use crate::base::error::{Fault, InputError};
use crate::base::text::clip;
use crate::base::text::decode::read_text;
use crate::data::net::{Net, unless_stalled};

const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// The longest that Google lets an assertion, and by default a token, last.
const HOUR: u64 = 3600;
const EXCERPT_LENGTH: usize = 300;
const OTHER_WAY: &str = "set key_command = \"gcloud auth application-default \
                         print-access-token\" under [providers.vertex]";

/// A service account's key, or a user's `gcloud auth application-default login`.
#[derive(Clone)]
pub struct GoogleLogin {
    pub project: Option<String>,
    /// The project that a user's requests are billed to.
    pub quota_project: Option<String>,
    token_url: Url,
    grant: Grant,
}

#[derive(Clone)]
enum Grant {
    ServiceAccount {
        email: String,
        key_id: Option<String>,
        key: Arc<RsaKeyPair>,
    },
    User(User),
}

#[derive(Clone, Deserialize)]
struct User {
    client_id: String,
    client_secret: String,
    refresh_token: String,
}

#[derive(Deserialize)]
struct File {
    project_id: Option<String>,
    quota_project_id: Option<String>,
    token_uri: Option<Url>,
    #[serde(flatten)]
    account: Account,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Account {
    ServiceAccount {
        client_email: String,
        private_key_id: Option<String>,
        private_key: String,
    },
    AuthorizedUser(User),
}

impl GoogleLogin {
    pub fn read(path: &Path, env: &Env) -> Result<Self, InputError> {
        let unusable = |cause: &str| {
            let fix = "Use a service account's JSON key or a login of gcloud's, or";
            InputError::in_file(path, format!("{cause}. {fix} {OTHER_WAY}"))
        };
        let file: File = serde_json::from_str(&read_text(path)?)
            .map_err(|error| unusable(&error.to_string()))?;
        let grant = match file.account {
            Account::ServiceAccount {
                client_email,
                private_key_id,
                private_key,
            } => Grant::ServiceAccount {
                email: client_email,
                key_id: private_key_id,
                key: rsa_key(&private_key).ok_or_else(|| unusable("its private_key is damaged"))?,
            },
            Account::AuthorizedUser(user) => {
                env.hide(&user.client_secret);
                env.hide(&user.refresh_token);
                Grant::User(user)
            }
        };
        Ok(Self {
            project: file.project_id,
            quota_project: file.quota_project_id,
            token_url: file.token_uri.map_or_else(|| env.url("", TOKEN_URL), Ok)?,
            grant,
        })
    }

    /// A new access token, and how long it lasts.
    pub async fn token(&self, net: &Net) -> Result<(String, Duration), Fault> {
        let request = net
            .client()?
            .post(self.token_url.clone())
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(self.form(&net.env)?);
        let exchange = async {
            let response = request.send().await?;
            Ok((response.status(), response.text().await?))
        };
        let (status, body) = unless_stalled(net.retry_policy.for_data().stall, exchange)
            .await
            .and_then(|done| done.map_err(|error| net.describe(error)))
            .map_err(|cause| Fault::transient(format!("Google's token service: {cause}")))?;
        let reply: Value = serde_json::from_str(&body).unwrap_or_default();
        if let Some(token) = reply["access_token"].as_str() {
            let lifetime = reply["expires_in"].as_u64().unwrap_or(HOUR).min(HOUR);
            return Ok((token.to_owned(), Duration::from_secs(lifetime)));
        }
        let cause = reply["error_description"].as_str().unwrap_or(&body);
        let said = format!(
            "Google's token service answered HTTP {}: {}",
            status.as_u16(),
            clip(net.env.scrub(cause).trim_end_matches('.'), EXCERPT_LENGTH)
        );
        Err(match status.as_u16() {
            400 | 401 | 403 => Fault::fatal(format!(
                "{said}. Check GOOGLE_APPLICATION_CREDENTIALS and this machine's clock, or run \
                 gcloud auth application-default login"
            )),
            _ => Fault::transient(said),
        })
    }

    fn form(&self, env: &Env) -> Result<String, Fault> {
        let mut form = form_urlencoded::Serializer::new(String::new());
        match &self.grant {
            Grant::ServiceAccount { email, key_id, key } => {
                let now = chrono::Utc::now().timestamp();
                let header = json!({"typ": "JWT", "alg": "RS256", "kid": key_id});
                let claims = json!({
                    "iss": email,
                    "scope": SCOPE,
                    "aud": TOKEN_URL,
                    "iat": now,
                    "exp": now + HOUR as i64,
                });
                let assertion = signed_jwt(&header, &claims, key)?;
                env.hide(&assertion);
                form.append_pair("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
                    .append_pair("assertion", &assertion);
            }
            Grant::User(user) => {
                form.append_pair("grant_type", "refresh_token")
                    .append_pair("client_id", &user.client_id)
                    .append_pair("client_secret", &user.client_secret)
                    .append_pair("refresh_token", &user.refresh_token);
            }
        }
        Ok(form.finish())
    }
}

fn rsa_key(pem: &str) -> Option<Arc<RsaKeyPair>> {
    let der = PrivatePkcs8KeyDer::from_pem_slice(pem.as_bytes()).ok()?;
    RsaKeyPair::from_pkcs8(der.secret_pkcs8_der())
        .ok()
        .map(Arc::new)
}

fn signed_jwt(header: &Value, claims: &Value, key: &RsaKeyPair) -> Result<String, Fault> {
    let encode = |part: &Value| BASE64_URL_SAFE_NO_PAD.encode(part.to_string());
    let message = format!("{}.{}", encode(header), encode(claims));
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(
        &RSA_PKCS1_SHA256,
        &SystemRandom::new(),
        message.as_bytes(),
        &mut signature,
    )
    .map_err(|_| Fault::fatal("the service account's key cannot sign. Download a new one"))?;
    Ok(format!(
        "{message}.{}",
        BASE64_URL_SAFE_NO_PAD.encode(signature)
    ))
}
