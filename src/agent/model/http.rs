//! What the four wire protocols share: sending a request and reading its stream.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use eventsource_stream::{EventStreamError, Eventsource};
use futures::{Stream, StreamExt, stream};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::json::merge;
use super::protocol::{Assembler, Broken, Outgoing};
use super::{Model, Request, anthropic, completions, errors, gemini, responses};
use crate::base::chat::{Reply, ToolCall};
use crate::base::config::{ModelSettings, Price, Protocol};
use crate::base::error::{Billed, Fault, FaultKind, InputError};
use crate::data::net::{Net, unless_stalled};

/// No reply is this long; a stream that passes it is broken.
const MOST_BYTES: usize = 256 << 20;
/// A stream can keep itself alive with pings for ever.
const LONGEST_ATTEMPT: Duration = Duration::from_secs(2 * 3600);
/// Gemini may pause a long reply and ask to be called again.
const MOST_CONTINUATIONS: usize = 20;

pub struct HttpModel {
    net: Arc<Net>,
    endpoint: Endpoint,
    settings: ModelSettings,
    price: Option<Price>,
    /// The server has refused a schema and then answered without one.
    lacks_schemas: AtomicBool,
}

impl HttpModel {
    pub fn new(
        net: Arc<Net>,
        endpoint: Endpoint,
        settings: ModelSettings,
        price: Option<Price>,
    ) -> Result<Self, InputError> {
        if endpoint.protocol == Protocol::Anthropic {
            anthropic::check(&endpoint, &settings)?;
        }
        Ok(Self {
            net,
            endpoint,
            settings,
            price,
            lacks_schemas: false.into(),
        })
    }

    async fn exchange(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let (endpoint, settings) = (&self.endpoint, &self.settings);
        let (mut outgoing, mut assembler): (_, Box<dyn Assembler>) = match endpoint.protocol {
            Protocol::Chat => (
                completions::outgoing(endpoint, settings, request),
                Box::<completions::Chunks>::default(),
            ),
            Protocol::Responses => (
                responses::outgoing(endpoint, settings, request),
                Box::<responses::Events>::default(),
            ),
            Protocol::Anthropic => (
                anthropic::outgoing(endpoint, settings, request),
                Box::<anthropic::Events>::default(),
            ),
            Protocol::Gemini => (
                gemini::outgoing(endpoint, settings, request),
                Box::<gemini::Chunks>::default(),
            ),
        };
        drop_nulls(&mut outgoing.body);
        merge(&mut outgoing.body, &Value::Object(settings.extra.clone()));
        for _ in 0..MOST_CONTINUATIONS {
            let response = self.send(&outgoing).await?;
            let (status, headers) = (response.status(), response.headers().clone());
            let mut chunks = Box::pin(self.chunks(response));
            if !status.is_success() {
                let body = collect(chunks).await.unwrap_or_default();
                return errors::classify(
                    endpoint,
                    Some(status.as_u16()),
                    &headers,
                    &self.net.env.scrub(&body),
                );
            }
            // The body says whether it is a stream: some servers ignore the request for one, or mislabel it.
            let first = chunks
                .next()
                .await
                .transpose()
                .map_err(|cause| self.unreachable(&cause))?
                .unwrap_or_default();
            let is_json = matches!(first.trim_ascii_start().first(), Some(b'{' | b'['))
                || (first.trim_ascii().is_empty()
                    && headers
                        .get("content-type")
                        .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json")));
            let chunks = stream::iter([Ok(first)]).chain(chunks);
            let read = if is_json {
                self.read_whole(chunks, &mut *assembler).await?
            } else {
                self.read_events(chunks, &mut *assembler).await?
            };
            match (read, assembler.continuation()) {
                (Ok(_), Some(fields)) => merge(&mut outgoing.body, &fields),
                (read, _) => {
                    let billed = assembler.usage().map(|usage| {
                        Box::new(Billed {
                            usage,
                            cost_usd: self.price.map(|price| price.cost(usage)),
                        })
                    });
                    let reply = read
                        .and_then(|ended| assembler.finish(ended))
                        .or_else(|broken| self.explain(broken));
                    return reply.map_err(|fault| Fault { billed, ..fault });
                }
            }
        }
        self.explain(Broken::Incomplete("the reply never ended"))
    }

    async fn send(&self, outgoing: &Outgoing) -> Result<reqwest::Response, Fault> {
        let mut request = self
            .net
            .client()?
            .post(outgoing.url.clone())
            .header("content-type", "application/json");
        for (name, value) in &outgoing.headers {
            request = request.header(*name, value);
        }
        let body = serde_json::to_vec(&outgoing.body)
            .map_err(|error| Fault::rejected(error.to_string()))?;
        let sent = unless_stalled(self.net.retry_policy.stall, request.body(body).send()).await;
        sent.and_then(|sent| sent.map_err(|error| self.net.describe(error)))
            .map_err(|cause| self.unreachable(&cause))
    }

    fn chunks(
        &self,
        response: reqwest::Response,
    ) -> impl Stream<Item = Result<Bytes, String>> + use<> {
        let state = (response, self.net.clone(), 0);
        futures::stream::try_unfold(state, |(mut response, net, read)| async move {
            let chunk = unless_stalled(net.retry_policy.stall, response.chunk())
                .await?
                .map_err(|error| net.describe(error))?;
            let read = read + chunk.as_ref().map_or(0, Bytes::len);
            if read > MOST_BYTES {
                return Err("the reply is endless".to_owned());
            }
            Ok(chunk.map(|chunk| (chunk, (response, net, read))))
        })
        .fuse()
    }

    async fn read_whole(
        &self,
        chunks: impl Stream<Item = Result<Bytes, String>>,
        assembler: &mut dyn Assembler,
    ) -> Result<Result<bool, Broken>, Fault> {
        let body = collect(chunks)
            .await
            .map_err(|cause| self.unreachable(&cause))?;
        Ok(self
            .parse(&body)
            .and_then(|response| assembler.whole(response)))
    }

    async fn read_events(
        &self,
        chunks: impl Stream<Item = Result<Bytes, String>> + Send + 'static,
        assembler: &mut dyn Assembler,
    ) -> Result<Result<bool, Broken>, Fault> {
        // Some servers leave out the blank line after their last event.
        let mut events = Box::pin(
            chunks
                .chain(stream::iter([Ok(Bytes::from_static(b"\n\n"))]))
                .eventsource(),
        );
        // The clock runs from one event to the next, since comment lines can keep a dead stream open.
        while let Some(event) = unless_stalled(self.net.retry_policy.stall, events.next())
            .await
            .map_err(|cause| self.unreachable(&cause))?
        {
            let event = event.map_err(|error| match error {
                EventStreamError::Transport(cause) => self.unreachable(&cause),
                _ => self.unreachable("the stream is garbled"),
            })?;
            let step = match event.data.trim() {
                "" => Ok(false),
                "[DONE]" => Ok(self.endpoint.protocol == Protocol::Chat),
                data => self.parse(data).and_then(|event| assembler.event(event)),
            };
            if !matches!(step, Ok(false)) {
                // Reading to the end lets the connection be used again, and is no part of the model's time.
                tokio::spawn(tokio::time::timeout(Duration::from_secs(2), events.count()));
                return Ok(step);
            }
        }
        Ok(Ok(false))
    }

    fn parse(&self, json: &str) -> Result<Value, Broken> {
        let json = self.net.env.scrub(json);
        // Some servers cut a character in two between events, which leaves half of a surrogate pair in each.
        let mended = |_| {
            serde_json::from_str(
                &crate::base::text::pattern!(r"(?i)\\ud[89a-f][0-9a-f]{2}")
                    .replace_all(&json, "\u{fffd}"),
            )
        };
        let value: Value = serde_json::from_str(&json)
            .or_else(mended)
            .map_err(|_| Broken::Incomplete("the reply is not valid JSON"))?;
        if value["error"].is_null() && value["type"] != "error" && value["object"] != "error" {
            Ok(value)
        } else {
            Err(Broken::Said(value))
        }
    }

    fn explain(&self, broken: Broken) -> Result<Reply, Fault> {
        let provider = &self.endpoint.provider;
        match broken {
            Broken::Said(error) => {
                errors::classify(&self.endpoint, None, &HeaderMap::new(), &error.to_string())
            }
            Broken::Incomplete(cause) => Err(Fault::transient(format!("{provider}: {cause}"))),
            Broken::Overflow => Err(Fault::new(
                FaultKind::Overflow,
                format!("{provider}: the context window is full"),
            )),
        }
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
        if self
            .settings
            .context_window
            .is_some_and(|window| request.estimated_tokens() > window)
        {
            return self.explain(Broken::Overflow);
        }
        let plain = Request {
            schema: None,
            ..*request
        };
        let attempt = async {
            let request = if self.lacks_schemas.load(Ordering::Relaxed) {
                &plain
            } else {
                request
            };
            let about_schema = |fault: &Fault| {
                crate::base::text::pattern!(r"(?i)response_format|schema|grammar")
                    .is_match(&fault.message)
            };
            match self.exchange(request).await {
                Err(fault)
                    if request.schema.is_some()
                        && (fault.kind == FaultKind::Rejected || about_schema(&fault)) =>
                {
                    self.exchange(&plain)
                        .await
                        .inspect(|_| self.lacks_schemas.store(true, Ordering::Relaxed))
                }
                result => result,
            }
        };
        let limit = LONGEST_ATTEMPT.max(self.net.retry_policy.stall);
        let mut reply = tokio::time::timeout(limit, attempt)
            .await
            .map_err(|_| self.unreachable("the reply never ended"))??;
        reply.cost_usd = reply
            .cost_usd
            .or_else(|| Some(self.price?.cost(reply.usage?)));
        name_calls(&mut reply.calls, request.messages.len());
        Ok(reply)
    }
}

async fn collect(chunks: impl Stream<Item = Result<Bytes, String>>) -> Result<String, String> {
    let chunks: Vec<Bytes> = futures::TryStreamExt::try_collect(chunks).await?;
    Ok(String::from_utf8_lossy(&chunks.concat()).into_owned())
}

/// Gives an id to each call that has none of its own.
fn name_calls(calls: &mut [ToolCall], position: usize) {
    for index in 0..calls.len() {
        if calls[index].id.is_empty()
            || calls[..index]
                .iter()
                .any(|earlier| earlier.id == calls[index].id)
        {
            // Nine letters and digits, as Mistral demands.
            calls[index].id = format!("c{position:05}{index:03}");
        }
    }
}

/// Removes the settings that are not set, at the top of a body and in its `generationConfig`.
fn drop_nulls(body: &mut Value) {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
        fields
            .get_mut("generationConfig")
            .into_iter()
            .for_each(drop_nulls);
    }
}
