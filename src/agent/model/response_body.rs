//! Reading a response's body, streamed or whole, into an assembler.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use serde_json::Value;

use super::errors::Failure;
use super::protocol::{Assembler, Broken};
use super::sse;
use crate::base::chat::Reply;
use crate::base::pulse::Pulse;
use crate::base::text::pattern;
use crate::data::net::{Net, unless_stalled};

/// No reply is this long; a stream that passes it is broken.
const MOST_BYTES: usize = 256 << 20;
/// How long a stream is read after its last event.
const DRAIN_TIME: Duration = Duration::from_secs(2);

/// How a response that arrived without a network fault came to its end.
pub enum Ending {
    Complete,
    /// It stopped without its last event.
    Early,
    Broken(Broken),
    /// Its status was an error, which means this refusal or failure.
    Status(Box<Result<Reply, Failure>>),
}

/// Reads one protocol's responses. Its errors are the causes of network faults.
pub struct BodyReader {
    pub net: Arc<Net>,
    pub has_output: fn(&Value) -> bool,
}

impl BodyReader {
    /// An error's body without any secret, or nothing if it cannot be read.
    pub async fn text(&self, response: reqwest::Response) -> String {
        let body = collect(self.chunks(response)).await.unwrap_or_default();
        self.net.env.scrub(&body).into_owned()
    }

    /// The body says whether it is a stream: some servers ignore the request for one, or mislabel
    /// it.
    pub async fn read(
        &self,
        response: reqwest::Response,
        assembler: &mut dyn Assembler,
        pulse: &Pulse,
    ) -> Result<Ending, String> {
        let is_labelled_json = response
            .headers()
            .get("content-type")
            .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
        let mut chunks = Box::pin(self.chunks(response));
        let first = match chunks.next().await {
            Some(chunk) => chunk?,
            None => Bytes::new(),
        };
        let is_json = match first.trim_ascii_start().first() {
            Some(byte) => matches!(byte, b'{' | b'['),
            None => is_labelled_json,
        };
        let chunks = stream::iter([Ok(first)]).chain(chunks);
        if is_json {
            self.read_whole(chunks, assembler).await
        } else {
            self.read_events(chunks, assembler, pulse).await
        }
    }

    async fn read_whole(
        &self,
        chunks: impl Stream<Item = Result<Bytes, String>>,
        assembler: &mut dyn Assembler,
    ) -> Result<Ending, String> {
        let body = collect(chunks).await?;
        let is_complete = self.parse(&body).and_then(|json| assembler.whole(json));
        Ok(match is_complete {
            Ok(true) => Ending::Complete,
            Ok(false) => Ending::Early,
            Err(broken) => Ending::Broken(broken),
        })
    }

    async fn read_events(
        &self,
        chunks: impl Stream<Item = Result<Bytes, String>> + Send + 'static,
        assembler: &mut dyn Assembler,
        pulse: &Pulse,
    ) -> Result<Ending, String> {
        let mut events = Box::pin(sse::events(chunks));
        // Comments hold a place in a queue, but can also keep a dead stream open.
        let longest_comments = self.net.retry_policy.longest_comments();
        while let Some(event) = unless_stalled(longest_comments, events.next()).await? {
            let data = event?;
            let is_last = match data.trim() {
                "" => Ok(false),
                "[DONE]" => Ok(assembler.ends_at_done()),
                data => self.parse(data).and_then(|event| {
                    if (self.has_output)(&event) {
                        pulse.beat();
                    }
                    assembler.event(event)
                }),
            };
            let ending = match is_last {
                Ok(false) => continue,
                Ok(true) => Ending::Complete,
                Err(broken) => Ending::Broken(broken),
            };
            // Reading to the end lets the connection be used again, and is not the model's time.
            tokio::spawn(tokio::time::timeout(DRAIN_TIME, events.count()));
            return Ok(ending);
        }
        Ok(Ending::Early)
    }

    fn parse(&self, json: &str) -> Result<Value, Broken> {
        let json = self.net.env.scrub(json);
        let value: Value = serde_json::from_str(&json)
            .or_else(|_| serde_json::from_str(&without_surrogates(&json)))
            .map_err(|_| Broken::Incomplete("the reply is not valid JSON"))?;
        if value["error"].is_null() && value["type"] != "error" && value["object"] != "error" {
            Ok(value)
        } else {
            Err(Broken::Said(value))
        }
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
}

async fn collect(chunks: impl Stream<Item = Result<Bytes, String>>) -> Result<String, String> {
    let chunks: Vec<Bytes> = futures::TryStreamExt::try_collect(chunks).await?;
    Ok(String::from_utf8_lossy(&chunks.concat()).into_owned())
}

/// Some servers cut a character in two between events, which leaves half of a surrogate pair in
/// each.
fn without_surrogates(json: &str) -> String {
    let surrogate = pattern!(r"(?i)\\ud[89a-f][0-9a-f]{2}");
    surrogate.replace_all(json, "\u{fffd}").into_owned()
}
