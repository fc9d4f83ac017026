//! One request to one address, under the rules of whoever answers there.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_TYPE, HeaderName, LOCATION, USER_AGENT};
use url::Url;

use super::fred::{self, is_fred};
use super::{
    Fetch, NO_USER_AGENT, Net, Response, Retrier, Service, guard, is_sec, resources, retry_after,
    unless_stalled,
};
use crate::base::blob::Blob;
use crate::base::error::{Fault, FaultKind, ToolError, mistake};
use crate::base::meter::Meter;

/// After decompression.
const MOST_BYTES: usize = crate::data::document::limits::BYTES;
const MOST_AT_ONCE_TO_A_SITE: usize = 32;
/// A body that comes more slowly than this is dripping, and counts as stalled.
const LEAST_BYTES_A_SECOND: f64 = 10_000.0;

/// One step of a fetch: its own address, or one that it was redirected to.
pub struct Hop<'a> {
    net: &'a Net,
    fetch: &'a Fetch<'a>,
    url: &'a Url,
    /// `url`, or its place on a mirror.
    target: Url,
    recipient: Recipient<'a>,
    client: &'a reqwest::Client,
    /// The last attempt got no whole response.
    is_unanswered: AtomicBool,
}

#[derive(Clone, Copy)]
enum Recipient<'a> {
    Service(&'a Service),
    Sec { user_agent: &'a str },
    OtherSite,
}

/// How an attempt ended, where the recipient is not at fault.
enum Outcome {
    Answered(Response),
    /// By us, so another attempt is pointless.
    Refused(String),
}

/// Why no response was read.
enum Failure {
    Refused(String),
    Broken(String),
    /// This machine lacked the means.
    Shortage(Fault),
}

impl<'a> Hop<'a> {
    /// Fails if `url` may not be fetched.
    pub async fn new(
        net: &'a Net,
        fetch: &'a Fetch<'a>,
        url: &'a Url,
        meter: &Meter,
    ) -> Result<Self, ToolError> {
        if !matches!(url.scheme(), "http" | "https") {
            mistake!(
                "only http and https addresses can be fetched, not {}:",
                url.scheme()
            );
        }
        let recipient = match fetch.service {
            Some(service) if service.base.origin() == url.origin() => Recipient::Service(service),
            _ if is_sec(url) => match &net.sec.user_agent {
                Some(user_agent) => {
                    net.check_sec().map_err(|error| Fault::fatal(error.0))?;
                    Recipient::Sec { user_agent }
                }
                None => {
                    mistake!("the SEC's site is not available here (to enable it, {NO_USER_AGENT})")
                }
            },
            _ => Recipient::OtherSite,
        };
        let mirrored = match recipient {
            Recipient::Service(_) => None,
            _ => net.mirrored(url),
        };
        // A service that the user configured may send us on to its own file server, though not
        // with its key.
        let is_trusted = fetch.service.is_some() || mirrored.is_some() || net.allows(url);
        let client = if is_trusted {
            net.client()?
        } else {
            meter
                .pulse
                .awaiting("the name server", guard::check(url))
                .await?;
            net.guarded_client()?
        };
        Ok(Self {
            net,
            fetch,
            url,
            target: mirrored.unwrap_or_else(|| url.clone()),
            recipient,
            client,
            is_unanswered: false.into(),
        })
    }

    /// Gets a redirect, or a response that passes the fetch's check.
    pub async fn send(&self, meter: &Meter) -> Result<Response, ToolError> {
        let net = self.net;
        let attempt = || self.attempt(meter);
        let outcome = match self.recipient {
            Recipient::Service(service) => {
                service.retrier.run(&service.gate, meter, attempt).await?
            }
            Recipient::Sec { .. } => net.sec.retrier.run(&net.sec.gate, meter, attempt).await?,
            // A page that fails is the model's to work around, so it gets few attempts.
            Recipient::OtherSite => {
                let origin = self.url.origin().ascii_serialization();
                let gate = net.gate(&origin, MOST_AT_ONCE_TO_A_SITE, None);
                let retrier = Retrier::new(net.retry_policy.brief());
                let outcome = retrier.run(&gate, meter, attempt).await;
                outcome.map_err(|fault| self.failure_of_site(fault))?
            }
        };
        match outcome {
            Outcome::Answered(response) => Ok(response),
            Outcome::Refused(reason) => Err(ToolError::Mistake(reason)),
        }
    }

    /// The tools themselves send models to FRED, so its silence is not theirs to work around.
    fn failure_of_site(&self, fault: Fault) -> ToolError {
        if fault.kind == FaultKind::Shortage {
            fault.into()
        } else if is_fred(self.url) && self.is_unanswered.load(Ordering::Relaxed) {
            Fault::transient(format!("{fault}. {}", fred::IF_SILENT)).into()
        } else {
            ToolError::Mistake(fault.message)
        }
    }

    async fn attempt(&self, meter: &Meter) -> Result<Outcome, Fault> {
        let is_to_sec = matches!(self.recipient, Recipient::Sec { .. });
        if is_to_sec && let Some(shared) = self.net.sec.shared.get() {
            meter.wait(shared.turn()).await?;
        }
        let name = self.recipient_name();
        let downloaded = meter.pulse.awaiting(name, self.download()).await;
        let is_broken = matches!(downloaded, Err(Failure::Broken(_)));
        self.is_unanswered.store(is_broken, Ordering::Relaxed);
        let response = match downloaded {
            Ok(response) => response,
            Err(Failure::Refused(reason)) => return Ok(Outcome::Refused(reason)),
            Err(Failure::Shortage(fault)) => return Err(fault),
            Err(Failure::Broken(cause)) => {
                return Err(Fault::transient(format!(
                    "{name} cannot be reached: {cause}"
                )));
            }
        };
        if is_to_sec {
            self.net.sec.check(&response).await?;
        }
        if response.location.is_some() {
            return Ok(Outcome::Answered(response));
        }
        match (self.fetch.check)(&response) {
            Ok(()) => Ok(Outcome::Answered(response)),
            Err(ToolError::Mistake(reason)) => Ok(Outcome::Refused(reason)),
            Err(ToolError::Fault(fault)) => Err(fault),
        }
    }

    fn recipient_name(&self) -> &str {
        match self.recipient {
            Recipient::Service(service) => service.name,
            Recipient::Sec { .. } => "the SEC",
            Recipient::OtherSite => self.url.host_str().unwrap_or(""),
        }
    }

    fn request(&self) -> reqwest::RequestBuilder {
        let target = self.target.clone();
        let mut user_agent = self.net.user_agent.as_deref();
        let request = match self.recipient {
            Recipient::Service(_) => {
                let request = match &self.fetch.json {
                    Some(json) => self
                        .client
                        .post(target)
                        .header(CONTENT_TYPE, "application/json")
                        .body(json.to_string()),
                    None => self.client.get(target),
                };
                match &self.fetch.key {
                    Some((header, key)) => request
                        .header(*header, key)
                        .header("Accept", "application/json"),
                    None => request,
                }
            }
            Recipient::Sec {
                user_agent: declared,
            } => {
                user_agent = Some(declared);
                self.client.get(target)
            }
            Recipient::OtherSite => self.client.get(target),
        };
        match user_agent {
            Some(user_agent) => request.header(USER_AGENT, user_agent),
            None => request,
        }
    }

    /// The response, with any of our keys that it repeats hidden.
    async fn download(&self) -> Result<Response, Failure> {
        let env = &self.net.env;
        let mut response = self.receive(self.request().send()).await?;
        let mut body = self.read_body(&mut response).await?;
        if env.is_leaked_in(&body) {
            body = env
                .scrub(&String::from_utf8_lossy(&body))
                .into_owned()
                .into_bytes();
        }
        let header = |name: HeaderName| {
            let value = String::from_utf8_lossy(response.headers().get(name)?.as_bytes());
            Some(env.scrub(&value).into_owned())
        };
        Ok(Response {
            url: self.url.clone(),
            status: response.status().as_u16(),
            content_type: header(CONTENT_TYPE),
            retry_after: retry_after(response.headers()),
            error_code: header(HeaderName::from_static("x-error-code")),
            location: header(LOCATION).filter(|_| response.status().is_redirection()),
            body: Blob::new(body).into(),
        })
    }

    async fn read_body(&self, response: &mut reqwest::Response) -> Result<Vec<u8>, Failure> {
        let too_large = || {
            let megabytes = MOST_BYTES >> 20;
            Failure::Refused(format!(
                "the document is larger than the limit of {megabytes} MB"
            ))
        };
        let mut body = match usize::try_from(response.content_length().unwrap_or(0)) {
            Ok(length) if length <= MOST_BYTES => Vec::with_capacity(length),
            _ => return Err(too_large()),
        };
        let started = Instant::now();
        while let Some(chunk) = self.receive(response.chunk()).await? {
            if body.len() + chunk.len() > MOST_BYTES {
                return Err(too_large());
            }
            body.extend_from_slice(&chunk);
            self.check_pace(body.len(), started.elapsed())?;
        }
        Ok(body)
    }

    /// Fails once a body is further behind the slowest pace than a silence may last.
    fn check_pace(&self, bytes: usize, taken: Duration) -> Result<(), Failure> {
        let earned = Duration::from_secs_f64(bytes as f64 / LEAST_BYTES_A_SECOND);
        if taken <= earned + self.net.retry_policy.for_data().stall {
            return Ok(());
        }
        let seconds = taken.as_secs_f64();
        Err(Failure::Broken(format!(
            "only {bytes} bytes came in {seconds:.0} s"
        )))
    }

    /// Waits for the head of a response, or for the next part of its body.
    async fn receive<T>(
        &self,
        part: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Failure> {
        match unless_stalled(self.net.retry_policy.for_data().stall, part).await {
            Ok(Ok(part)) => Ok(part),
            Ok(Err(error)) if guard::refused(&error) => {
                Err(Failure::Refused(self.net.describe(error)))
            }
            Ok(Err(error)) => Err(match resources::behind_request(&error) {
                Some(fault) => Failure::Shortage(fault),
                None => Failure::Broken(self.net.describe(error)),
            }),
            Err(silence) => Err(Failure::Broken(silence)),
        }
    }
}
