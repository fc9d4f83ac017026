//! AWS's Signature Version 4.

use std::error::Error;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use url::Url;

use crate::base::error::Fault;

/// Deserialises from what a `credential_process` prints.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct AwsKeys {
    pub access_key_id: String,
    pub secret_access_key: String,
    pub session_token: Option<String>,
}

/// Where a signature is valid.
#[derive(Clone)]
pub struct AwsScope {
    pub region: String,
    pub service: &'static str,
}

type Signature = Vec<(&'static str, String)>;

impl AwsKeys {
    /// The headers that sign this POST, sent now.
    pub fn sign(
        &self,
        scope: &AwsScope,
        url: &Url,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Signature, Fault> {
        self.signature(scope, url, headers, body)
            .map_err(|error| Fault::fatal(format!("cannot sign a request for AWS: {error}")))
    }

    fn signature(
        &self,
        scope: &AwsScope,
        url: &Url,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Signature, Box<dyn Error>> {
        let identity = Credentials::new(
            &self.access_key_id,
            &self.secret_access_key,
            self.session_token.clone(),
            None,
            "tickmark",
        )
        .into();
        let parameters = SigningParams::builder()
            .identity(&identity)
            .region(&scope.region)
            .name(scope.service)
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()?;
        let mut signed = Vec::new();
        for (name, value) in headers {
            signed.push((name.as_str(), value.to_str()?));
        }
        let body = SignableBody::Bytes(body);
        let request = SignableRequest::new("POST", url.as_str(), signed.into_iter(), body)?;
        let (instructions, _) = sign(request, &parameters.into())?.into_parts();
        let (added, _) = instructions.into_parts();
        Ok(added
            .iter()
            .map(|header| (header.name(), header.value().to_owned()))
            .collect())
    }
}
