//! One request to one address, under the rules of whoever answers there.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderName, LOCATION, USER_AGENT};
use url::Url;

use super::{
    Fetch, NO_USER_AGENT, Net, Response, Retrier, guard, is_sec, retry_after, unless_stalled,
};
use crate::base::blob::Blob;
use crate::base::error::{Fault, ToolError, mistake};
use crate::base::meter::Meter;

/// After decompression.
const MOST_BYTES: usize = crate::data::document::limits::BYTES;

impl Net {
    pub(super) async fn hop(
        &self,
        fetch: &Fetch<'_>,
        url: &Url,
        meter: &Meter,
    ) -> Result<Response, ToolError> {
        if !matches!(url.scheme(), "http" | "https") {
            mistake!(
                "only http and https addresses can be fetched, not {}:",
                url.scheme()
            );
        }
        let service = fetch
            .service
            .filter(|service| service.base.origin() == url.origin());
        let sec = Some(&self.sec).filter(|_| service.is_none() && is_sec(url));
        let mirrored = sec.and_then(|sec| sec.mirrored(url));
        if sec.is_some_and(|sec| sec.user_agent.is_none()) {
            mistake!("the SEC's site is not available here (to enable it, {NO_USER_AGENT})");
        }
        // A service that the user configured may send us on to its own file server, though not with its key.
        let trusted = fetch.service.is_some() || mirrored.is_some() || self.allowed.covers(url);
        if !trusted {
            guard::check(url).await.map_err(ToolError::Mistake)?;
        }
        let client = if trusted {
            self.client()?
        } else {
            self.guarded_client()?
        };
        let host = url.host_str().unwrap_or("");
        // A page that fails is the model's to work around, so it gets few attempts.
        let (page_gate, page_retrier) = (
            self.gate(&url.origin().ascii_serialization(), 32, None),
            Retrier::new(self.retry_policy.brief()),
        );
        let (name, gate, retrier) = match (service, sec) {
            (Some(service), _) => (service.name, &service.gate, &service.retrier),
            (None, Some(sec)) => ("the SEC", &sec.gate, &sec.retrier),
            (None, None) => (host, &*page_gate, &page_retrier),
        };
        let attempt = || async {
            if let Some(shared) = sec.and_then(|sec| sec.shared.get()) {
                meter.wait(shared.turn()).await?;
            }
            let target = mirrored.as_ref().unwrap_or(url).clone();
            let mut request = match fetch.json.as_ref().filter(|_| service.is_some()) {
                Some(json) => client
                    .post(target)
                    .header(CONTENT_TYPE, "application/json")
                    .body(json.to_string()),
                None => client.get(target),
            };
            if let (Some((header, key)), Some(_)) = (&fetch.key, service) {
                request = request
                    .header(*header, key)
                    .header("Accept", "application/json");
            }
            if let Some(agent) = sec.and_then(|sec| sec.user_agent.as_ref()) {
                request = request.header(USER_AGENT, agent);
            }
            let response = match self
                .download(request, url, retrier.retry_policy.stall)
                .await
            {
                Ok(response) => response,
                Err(Failure::Refused(reason)) => return Ok(Err(reason)),
                Err(Failure::Broken(cause)) => {
                    return Err(Fault::transient(format!(
                        "{name} cannot be reached: {cause}"
                    )));
                }
            };
            if let Some(sec) = sec {
                sec.check(&response).await?;
            }
            match response
                .location
                .is_none()
                .then(|| (fetch.check)(&response))
            {
                Some(Err(ToolError::Fault(fault))) => Err(fault),
                Some(Err(ToolError::Mistake(reason))) => Ok(Err(reason)),
                _ => Ok(Ok(response)),
            }
        };
        match retrier.run(gate, meter, attempt).await {
            Err(fault) if service.is_none() && sec.is_none() => {
                Err(ToolError::Mistake(fault.message))
            }
            result => result?.map_err(ToolError::Mistake),
        }
    }

    async fn download(
        &self,
        request: reqwest::RequestBuilder,
        url: &Url,
        stall: Duration,
    ) -> Result<Response, Failure> {
        let failed = |error| match self.describe(error) {
            cause if cause.contains(guard::NOT_PUBLIC) => Failure::Refused(cause),
            cause => Failure::Broken(cause),
        };
        let mut response = unless_stalled(stall, request.send())
            .await
            .map_err(Failure::Broken)?
            .map_err(failed)?;
        let too_large = || {
            Failure::Refused(format!(
                "the document is larger than the limit of {} MB",
                MOST_BYTES >> 20
            ))
        };
        let expected = usize::try_from(response.content_length().unwrap_or(0))
            .ok()
            .filter(|length| *length <= MOST_BYTES);
        let mut body = Vec::with_capacity(expected.ok_or_else(too_large)?);
        while let Some(chunk) = unless_stalled(stall, response.chunk())
            .await
            .map_err(Failure::Broken)?
            .map_err(failed)?
        {
            if body.len() + chunk.len() > MOST_BYTES {
                return Err(too_large());
            }
            body.extend_from_slice(&chunk);
        }
        if self.env.is_leaked_in(&body) {
            body = self
                .env
                .scrub(&String::from_utf8_lossy(&body))
                .into_owned()
                .into_bytes();
        }
        let header = |name| {
            response
                .headers()
                .get(name)
                .map(|value| String::from_utf8_lossy(value.as_bytes()))
        };
        let header = |name| header(name).map(|value| self.env.scrub(&value).into_owned());
        Ok(Response {
            url: url.clone(),
            status: response.status().as_u16(),
            content_type: header(CONTENT_TYPE),
            retry_after: retry_after(response.headers()),
            error_code: header(HeaderName::from_static("x-error-code")),
            location: header(LOCATION).filter(|_| response.status().is_redirection()),
            body: Blob::new(body).into(),
        })
    }
}

enum Failure {
    /// By us, so another attempt is pointless.
    Refused(String),
    Broken(String),
}
