//! Requests to data services and for web pages.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use chrono::{NaiveDate, Utc};
use reqwest::header::{CONTENT_TYPE, HeaderName, LOCATION, USER_AGENT};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Gate, NO_USER_AGENT, Net, Retrier, guard, is_sec, retry_after, unless_stalled};
use crate::base::blob::{Blob, fingerprint};
use crate::base::error::{Fault, FaultKind, ToolError, mistake};
use crate::base::meter::{Meter, blocking};
use crate::base::text::{clip, squeeze};

const MOST_REDIRECTS: usize = 10;
/// After decompression.
const MOST_BYTES: usize = crate::data::document::limits::BYTES;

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
            gate: Gate::new(32, None),
            retrier: Retrier::new(net.retry_policy.for_data()),
        }
    }

    /// A service that may refuse us for good, so that it is not worth a long wait.
    pub fn best_effort(net: &Net, name: &'static str, base: Url) -> Self {
        Self {
            name,
            base,
            gate: Gate::new(4, None),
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
}

type Check<'a> = dyn Fn(&Response) -> Result<(), ToolError> + Send + Sync + 'a;

pub struct Fetch<'a> {
    /// `None` for the SEC and for pages that a model chose, which are guarded.
    pub service: Option<&'a Service>,
    pub url: Url,
    /// Sent to `url`'s own origin alone, and no part of the cache's key.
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

#[derive(Debug, Serialize, Deserialize)]
pub struct Response {
    /// After redirects.
    pub url: Url,
    pub status: u16,
    pub content_type: Option<String>,
    #[serde(skip)]
    pub retry_after: Option<Duration>,
    /// Hugging Face's `X-Error-Code`.
    #[serde(skip)]
    pub error_code: Option<String>,
    #[serde(skip)]
    location: Option<String>,
    #[serde(skip)]
    pub body: Arc<Blob>,
}

impl Response {
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body.bytes)
    }

    /// The body as JSON, or null if it is something else.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body.bytes).unwrap_or_default()
    }

    /// What the status usually means, with the start of the body.
    pub fn fault(&self, service: &str) -> Fault {
        let kind = match self.status {
            429 => FaultKind::Throttled,
            200..300 | 408 | 500.. => FaultKind::Transient,
            _ => FaultKind::Rejected,
        };
        Fault::new(
            kind,
            format!(
                "{service} answered HTTP {}: {}",
                self.status,
                self.excerpt()
            ),
        )
        .after(self.retry_after)
    }

    pub fn excerpt(&self) -> String {
        let head = String::from_utf8_lossy(&self.body.bytes[..self.body.bytes.len().min(8 << 10)]);
        let words =
            crate::base::text::pattern!(r"(?is)<(style|script).*?</(style|script)>|<[^>]*>")
                .replace_all(&head, " ");
        clip(&squeeze(&words), 200).into_owned()
    }
}

impl Net {
    pub async fn fetch(&self, fetch: Fetch<'_>, meter: &Meter) -> Result<Response, ToolError> {
        if let Some(reason) = (fetch.forbid)(&fetch.url) {
            return Err(ToolError::Mistake(reason));
        }
        let Some(cache) = &self.cache else {
            return self.follow(&fetch, meter).await;
        };
        let day = match fetch.freshness {
            Freshness::Forever => None,
            Freshness::AsOf(date) => Some(date.min(Utc::now().date_naive())),
        };
        // What was fetched from an allowed host must not be served to a run that does not allow it.
        let guard = fetch
            .service
            .is_none()
            .then(|| self.sec.mirrored(&fetch.url).filter(|_| is_sec(&fetch.url)));
        let allowed =
            (guard.is_some() && !is_sec(&fetch.url)).then(|| format!("{:?}", self.allowed));
        let key = fingerprint(&(fetch.url.as_str(), &fetch.json, day, guard, allowed));
        let _turn = meter.wait(self.in_flight.enter(&key)).await;
        let (cache, entry) = (cache.clone(), (cache.clone(), key.clone()));
        if let Some((response, body)) = blocking(move || entry.0.get::<Response>(&entry.1)).await {
            return Ok(Response {
                body: body.into(),
                ..response
            });
        }
        let response = self.follow(&fetch, meter).await?;
        let store = move || {
            cache.put(&key, &response, &response.body);
            response
        };
        Ok(meter.wait(meter.compute(store)).await)
    }

    /// Follows redirects by hand, so that each hop meets the guard and the SEC's rules.
    async fn follow(&self, fetch: &Fetch<'_>, meter: &Meter) -> Result<Response, ToolError> {
        let mut url = fetch.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let response = self.hop(fetch, &url, meter).await?;
            let Some(location) = &response.location else {
                return Ok(response);
            };
            url = url.join(location).map_err(|_| {
                ToolError::Mistake(format!(
                    "{url} redirects to something that is not an address"
                ))
            })?;
            if let Some(reason) = (fetch.forbid)(&url) {
                return Err(ToolError::Mistake(reason));
            }
        }
        mistake!("{} redirects more than {MOST_REDIRECTS} times", fetch.url)
    }

    async fn hop(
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
