//! One POST to an address that the user configured, whose reply may take any time to come.

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap};
use serde_json::Value;
use url::Url;

use super::{Net, Response, resources, retry_after};
use crate::base::blob::Blob;
use crate::base::error::Fault;

const MOST_BYTES: usize = 16 << 20;

impl Net {
    /// The response, whatever its status, with any of our keys that it repeats hidden.
    pub async fn post(
        &self,
        name: &str,
        url: &Url,
        headers: &HeaderMap,
        json: &Value,
    ) -> Result<Response, Fault> {
        let broken = |error: reqwest::Error| {
            resources::behind_request(&error).unwrap_or_else(|| {
                Fault::transient(format!(
                    "{name} cannot be reached: {}",
                    self.describe(error)
                ))
            })
        };
        let request = self
            .client()?
            .post(url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json")
            .headers(headers.clone())
            .body(json.to_string());
        let mut response = request.send().await.map_err(broken)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            body.extend_from_slice(&chunk);
            if body.len() > MOST_BYTES {
                let megabytes = MOST_BYTES >> 20;
                return Err(Fault::rejected(format!(
                    "the reply of {name} is larger than the limit of {megabytes} MB"
                )));
            }
        }
        let mut text = encoding_rs::UTF_8.decode(&body).0.into_owned();
        self.env.scrub_in_place(&mut text);
        Ok(Response {
            url: url.clone(),
            status: response.status().as_u16(),
            content_type: None,
            retry_after: retry_after(response.headers()),
            error_code: None,
            location: None,
            body: Blob::new(text).into(),
        })
    }
}
