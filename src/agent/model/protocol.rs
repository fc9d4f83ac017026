//! What a wire protocol provides: a request in its terms, and a reply built from its stream.

use serde_json::{Map, Value};
use url::Url;

use super::Request;
use super::billing::Billing;
use super::endpoint::Endpoint;
use crate::base::chat::{Reply, ToolCall, Usage};
use crate::base::config::ModelSettings;
use crate::base::error::{FaultKind, InputError};
use crate::base::text::clip;

/// A protocol's entry points. Each protocol's file has one, which `http::codec` lists.
pub struct Codec {
    /// Refuses settings with which no request could succeed.
    pub check: fn(&Endpoint, &ModelSettings) -> Result<(), InputError>,
    pub outgoing: fn(&Endpoint, &ModelSettings, &Request) -> Outgoing,
    pub assembler: fn() -> Box<dyn Assembler>,
    /// Whether an event shows the model at work. Pings, empty deltas and whitespace do not.
    pub has_output: fn(&Value) -> bool,
}

/// A request in a provider's terms.
pub struct Outgoing {
    pub url: Url,
    /// Without the key, which is added as the request is sent.
    pub headers: Vec<(&'static str, String)>,
    /// A null at its top is a setting that is not set, and is left out.
    pub body: Value,
}

/// Builds a reply from a stream's events.
pub trait Assembler: Send {
    /// Takes one event, and says whether it was the last.
    fn event(&mut self, event: Value) -> Result<bool, Broken>;

    /// Whether the line `data: [DONE]` is the stream's last event.
    fn ends_at_done(&self) -> bool {
        false
    }

    /// Takes a response that was not streamed, and says whether it is complete.
    fn whole(&mut self, response: Value) -> Result<bool, Broken>;

    /// Fields to add to the request, if the provider wants it sent again to go on with the reply.
    fn continuation(&mut self) -> Option<Value> {
        None
    }

    /// What the provider has said so far that the reply uses.
    fn usage(&self) -> Option<Usage>;

    /// What the provider has said so far that the reply costs.
    fn billing(&self) -> Billing {
        Billing::default()
    }

    /// `ended` is false where the stream stopped without its last event.
    fn finish(self: Box<Self>, ended: bool) -> Result<Reply, Broken>;
}

/// Why a response holds no usable reply.
pub enum Broken {
    /// The provider's error object.
    Said(Value),
    Incomplete(&'static str),
    /// The model could not keep to the request's schema.
    OffSchema,
    Overflow,
    /// A fault that the finish reason shows, with its cause.
    Ended(FaultKind, String),
}

pub const CUT: Broken = Broken::Incomplete("the stream ended before the reply did");

/// Stands in for a reply with nothing in it, which providers refuse to be sent.
pub const EMPTY_REPLY: &str = "(no reply)";

/// A call's arguments where a protocol takes nothing but an object.
pub fn arguments_object(call: &ToolCall) -> Value {
    call.parsed_arguments()
        .unwrap_or_else(|_| Map::new().into())
}

/// How many characters of an unknown finish reason are shown.
const REASON_LENGTH: usize = 80;

/// Passes a reply that ended for an unknown `reason` only if it made calls, all of them whole.
/// Any other may have been cut short by the provider, which is no failing of the model's.
pub fn accept_unknown_finish(reason: &str, calls: &[ToolCall]) -> Result<(), Broken> {
    let is_whole = |call: &ToolCall| {
        let arguments = serde_json::from_str::<Map<String, Value>>(&call.arguments);
        arguments.is_ok_and(|arguments| !arguments.is_empty())
    };
    if !calls.is_empty() && calls.iter().all(is_whole) {
        return Ok(());
    }
    let reason = clip(reason, REASON_LENGTH);
    let cause = format!("the reply ended for an unknown reason, \"{reason}\"");
    Err(Broken::Ended(FaultKind::Transient, cause))
}
