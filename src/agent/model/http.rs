//! What the wire protocols share: sending a request, and what becomes of its reply.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::error_table::Meaning;
use super::errors::{Failure, classify};
use super::json::{drop_nulls, merge};
use super::protocol::{Assembler, Broken, Codec, Outgoing};
use super::response_body::{BodyReader, Ending};
use super::{Model, Request, anthropic, clouds, completions, gemini, responses};
use crate::base::chat::{Reply, ToolCall, Usage};
use crate::base::config::{ModelSettings, Price, Protocol};
use crate::base::error::{Billed, Fault, FaultKind, InputError};
use crate::base::pulse::Pulse;
use crate::data::net::Net;
use crate::data::net::auth::{PostError, Poster};

/// A model can go on writing for ever.
const LONGEST_ATTEMPT: Duration = Duration::from_secs(2 * 3600);
/// Gemini may pause a long reply and ask to be called again.
const MOST_CONTINUATIONS: usize = 20;

fn codec(protocol: Protocol) -> Codec {
    match protocol {
        Protocol::Chat => completions::CODEC,
        Protocol::Responses => responses::CODEC,
        Protocol::Anthropic => anthropic::CODEC,
        Protocol::Gemini => gemini::CODEC,
    }
}

pub struct HttpModel {
    net: Arc<Net>,
    poster: Poster,
    reader: BodyReader,
    codec: Codec,
    endpoint: Endpoint,
    settings: ModelSettings,
    price: Option<Price>,
    /// The server has refused a schema and then answered without one.
    lacks_schemas: AtomicBool,
    has_answered: AtomicBool,
}

impl HttpModel {
    pub fn new(
        net: Arc<Net>,
        endpoint: Endpoint,
        settings: ModelSettings,
        price: Option<Price>,
    ) -> Result<Self, InputError> {
        let codec = codec(endpoint.protocol);
        (codec.check)(&endpoint, &settings)?;
        Ok(Self {
            poster: Poster::new(&net, &endpoint.provider, &endpoint.auth),
            reader: BodyReader {
                net: net.clone(),
                has_output: codec.has_output,
            },
            net,
            codec,
            endpoint,
            settings,
            price,
            lacks_schemas: false.into(),
            has_answered: false.into(),
        })
    }

    /// `reading`, given up if the server only keeps it alive or never ends it.
    async fn in_time(
        &self,
        pulse: &Pulse,
        reading: impl Future<Output = Result<Ending, Fault>>,
    ) -> Result<Ending, Fault> {
        let keep_alive = self.net.retry_policy.longest_keep_alive();
        tokio::select! {
            biased;
            ending = reading => ending,
            () = pulse.quiet_for(keep_alive) => Err(self.unreachable(&format!(
                "no output for {} s. If the model thinks for longer than that, raise \
                 --request-timeout and --max-wait",
                keep_alive.as_secs_f64()
            ))),
            () = tokio::time::sleep(LONGEST_ATTEMPT.max(keep_alive)) => {
                Err(self.unreachable("the reply never ended"))
            }
        }
    }

    /// One attempt. Once the model has answered, the key is known to reach it, so a bare 403 is
    /// taken to concern that request alone.
    async fn ask(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        match self.attempt(request).await {
            Ok(reply) => {
                self.has_answered.store(true, Ordering::Relaxed);
                Ok(reply)
            }
            Err(Failure { mut fault, meaning }) => {
                if meaning == Some(Meaning::Forbidden) && self.has_answered.load(Ordering::Relaxed)
                {
                    fault.kind = FaultKind::Rejected;
                }
                Err(fault)
            }
        }
    }

    /// Asks with the request's schema, and without it if the server will not take one.
    async fn attempt(&self, request: &Request<'_>) -> Result<Reply, Failure> {
        // `doctor` asks in order to learn whether the server takes one.
        if request.purpose == super::Purpose::Probe {
            return self.exchange(request).await;
        }
        let without_schema = Request {
            schema: None,
            ..*request
        };
        if request.schema.is_none() || self.lacks_schemas.load(Ordering::Relaxed) {
            return self.exchange(&without_schema).await;
        }
        match self.exchange(request).await {
            Err(failure) if failure.blames_schema() => {
                let reply = self.exchange(&without_schema).await?;
                self.lacks_schemas.store(true, Ordering::Relaxed);
                Ok(reply)
            }
            result => result,
        }
    }

    /// Sends the request and assembles its reply.
    async fn exchange(&self, request: &Request<'_>) -> Result<Reply, Failure> {
        let mut outgoing = (self.codec.outgoing)(&self.endpoint, &self.settings, request);
        drop_nulls(&mut outgoing.body);
        clouds::adapt(&self.endpoint, &mut outgoing);
        merge(
            &mut outgoing.body,
            &Value::Object(self.settings.extra.clone()),
        );
        let own_pulse = Pulse::start();
        let pulse = request.pulse.unwrap_or(&own_pulse);
        let mut assembler = (self.codec.assembler)();
        let mut earlier_usage = None;
        let reading = self.read_to_end(outgoing, &mut *assembler, &mut earlier_usage, pulse);
        let ending = self.in_time(pulse, reading).await;
        let usage = assembler.usage().or(earlier_usage);
        let cost_usd = assembler.billing().cost(usage, self.price, &self.settings);
        let assembled = match ending {
            Ok(Ending::Complete) => assembler.finish(true),
            Ok(Ending::Early) => assembler.finish(false),
            Ok(Ending::Broken(broken)) => Err(broken),
            Ok(Ending::Status(result)) => return billed(*result, usage, cost_usd),
            Err(fault) => return billed(Err(fault.into()), usage, cost_usd),
        };
        assembled
            .map(|reply| Reply { cost_usd, ..reply })
            .or_else(|broken| billed(self.explain(broken), usage, cost_usd))
    }

    /// Sends the request again for as long as the provider continues its reply. `earlier_usage` is
    /// that of the requests which have ended, and outlives a failure of the next.
    async fn read_to_end(
        &self,
        mut outgoing: Outgoing,
        assembler: &mut dyn Assembler,
        earlier_usage: &mut Option<Usage>,
        pulse: &Pulse,
    ) -> Result<Ending, Fault> {
        for _ in 0..MOST_CONTINUATIONS {
            let response = self.send(&outgoing).await?;
            if !response.status().is_success() {
                return Ok(Ending::Status(Box::new(self.read_error(response).await)));
            }
            let ending = self.reader.read(response, assembler, pulse).await;
            let ending = ending.map_err(|cause| self.unreachable(&cause))?;
            *earlier_usage = assembler.usage().or(*earlier_usage);
            match assembler.continuation() {
                Some(fields) if !matches!(ending, Ending::Broken(_)) => {
                    merge(&mut outgoing.body, &fields)
                }
                _ => return Ok(ending),
            }
        }
        Ok(Ending::Broken(Broken::Incomplete("the reply never ended")))
    }

    async fn send(&self, outgoing: &Outgoing) -> Result<reqwest::Response, Fault> {
        let body = serde_json::to_vec(&outgoing.body)
            .map_err(|error| Fault::rejected(error.to_string()))?;
        let sent = self
            .poster
            .post(&outgoing.url, &outgoing.headers, body.into());
        sent.await.map_err(|error| match error {
            PostError::Unreachable(cause) => self.unreachable(&cause),
            PostError::Fault(fault) => fault,
        })
    }

    async fn read_error(&self, response: reqwest::Response) -> Result<Reply, Failure> {
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let body = self.reader.text(response).await;
        classify(&self.endpoint, Some(status), &headers, &body)
    }

    fn explain(&self, broken: Broken) -> Result<Reply, Failure> {
        let provider = &self.endpoint.provider;
        match broken {
            Broken::Said(error) => {
                classify(&self.endpoint, None, &HeaderMap::new(), &error.to_string())
            }
            Broken::Incomplete(cause) => {
                Err(Fault::transient(format!("{provider}: {cause}")).into())
            }
            Broken::OffSchema => Err(Failure {
                fault: Fault::transient(format!("{provider}: the reply did not follow its schema")),
                meaning: Some(Meaning::SchemaFailed),
            }),
            Broken::Overflow => Err(self.overflow().into()),
            Broken::Ended(kind, cause) => {
                Err(Fault::new(kind, format!("{provider}: {cause}")).into())
            }
        }
    }

    fn overflow(&self) -> Fault {
        let message = format!("{}: the context window is full", self.endpoint.provider);
        Fault::new(FaultKind::Overflow, message)
    }

    fn unreachable(&self, cause: &str) -> Fault {
        let Endpoint { provider, base, .. } = &self.endpoint;
        Fault::transient(format!(
            "{provider} at {}: {cause}",
            base.origin().ascii_serialization()
        ))
    }
}

#[async_trait]
impl Model for HttpModel {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        if let Some(window) = self.settings.context_window
            && request.estimated_tokens() > window
        {
            let message = format!(
                "the request has about {} tokens, and context_window is {window}",
                request.estimated_tokens()
            );
            return Err(Fault::new(FaultKind::Overflow, message));
        }
        let mut reply = self.ask(request).await?;
        // A request that was turned away used nothing.
        if reply.cost_usd.is_none() && reply.usage == Some(Usage::default()) {
            reply.cost_usd = self.price.map(|_| 0.0);
        }
        name_calls(&mut reply.calls, request.messages.len());
        Ok(reply)
    }
}

/// A refusal or a failure, with what the provider charges for it all the same.
fn billed(
    mut result: Result<Reply, Failure>,
    usage: Option<Usage>,
    cost_usd: Option<f64>,
) -> Result<Reply, Failure> {
    match (&mut result, usage) {
        (_, None) => {}
        (Ok(refusal), Some(_)) => (refusal.usage, refusal.cost_usd) = (usage, cost_usd),
        (Err(failure), Some(usage)) => {
            failure.fault.billed = Some(Box::new(Billed { usage, cost_usd }));
        }
    }
    result
}

/// Gives an id to each call that has none of its own.
fn name_calls(calls: &mut [ToolCall], position: usize) {
    for index in 0..calls.len() {
        let id = &calls[index].id;
        if id.is_empty() || calls[..index].iter().any(|earlier| earlier.id == *id) {
            // Nine letters and digits, as Mistral demands.
            calls[index].id = format!("c{position:05}{index:03}");
        }
    }
}
