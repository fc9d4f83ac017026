//! What a wire protocol provides: a request in its terms, and a reply built from its stream.

use serde_json::Value;
use url::Url;

use crate::base::chat::{Reply, Usage};

/// A request in a provider's terms.
pub struct Outgoing {
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

/// Builds a reply from a stream's events.
pub trait Assembler: Send {
    /// Takes one event, and says whether it was the last.
    fn event(&mut self, event: Value) -> Result<bool, Broken>;

    /// Takes a response that was not streamed.
    fn whole(&mut self, response: Value) -> Result<bool, Broken>;

    /// Fields to add to the request, if the provider wants it sent again to go on with the reply.
    fn continuation(&mut self) -> Option<Value> {
        None
    }

    /// What the provider has said so far that the reply uses.
    fn usage(&self) -> Option<Usage>;

    /// `ended` is false where the stream stopped without its last event.
    fn finish(self: Box<Self>, ended: bool) -> Result<Reply, Broken>;
}

pub enum Broken {
    /// The provider's error object.
    Said(Value),
    Incomplete(&'static str),
    Overflow,
}

pub const CUT: Broken = Broken::Incomplete("the stream ended before the reply did");

/// Stands in for a reply with nothing in it, which providers refuse to be sent.
pub const EMPTY_REPLY: &str = "(no reply)";
