//! A conversation with a model, in terms that no provider owns.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One message of a conversation.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(
    clippy::large_enum_variant,
    reason = "programs match on the variants as they are"
)]
pub enum Message {
    /// What the model is asked or told.
    User(String),
    /// An earlier reply of the model.
    Assistant(Reply),
    /// The results of the last reply's calls, in call order.
    Results(Vec<ToolResult>),
}

/// What a model said.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reply {
    /// Its words, apart from any reasoning and calls.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The reasoning that the provider showed, for people to read.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    /// The tools that it asks to have run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// Why it ended.
    pub stop: Stop,
    /// `None` where the provider did not say.
    pub usage: Option<Usage>,
    /// `None` where the price is unknown.
    pub cost_usd: Option<f64>,
    /// The provider's own form of this reply, sent back unchanged on later turns.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub raw: Value,
    /// For a reply that is played back, how long it took when it was recorded.
    #[serde(skip)]
    pub(crate) recorded_ms: Option<f64>,
}

impl Reply {
    /// A reply of text alone.
    pub fn saying(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// A reply that calls tools.
    pub fn calling(calls: Vec<ToolCall>) -> Self {
        Self {
            calls,
            ..Self::default()
        }
    }

    /// The same reply, saying how many tokens it used.
    pub fn with_usage(self, usage: Usage) -> Self {
        Self {
            usage: Some(usage),
            ..self
        }
    }

    /// The same reply, saying what it cost. Without that, its usage is priced.
    pub fn with_cost(self, usd: f64) -> Self {
        Self {
            cost_usd: Some(usd),
            ..self
        }
    }

    pub(crate) fn spend(&self) -> Spend {
        Spend::of(self.usage, self.cost_usd)
    }
}

/// Why a reply ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The model had said all that it meant to.
    #[default]
    Finished,
    /// It reached the limit on output tokens.
    CutOff,
    /// The model or its provider declined.
    Refused,
}

/// A model's request to run a tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// What its result is matched to it by.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// JSON as the model wrote it, which may be malformed.
    pub arguments: String,
}

impl ToolCall {
    /// A call to the tool `name`. `id` must differ from those of the reply's other calls.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: Value) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            arguments: arguments.to_string(),
        }
    }

    /// The arguments as an object, forgiving the slips that leave no doubt about what was meant.
    pub(crate) fn parsed_arguments(&self) -> Result<Value, String> {
        let mut values = serde_json::Deserializer::from_str(&self.arguments).into_iter::<Value>();
        let first = values
            .next()
            .transpose()
            .map_err(|error| format!("the arguments are not valid JSON: {error}"))?;
        if self.arguments[values.byte_offset()..].contains(|c: char| c != '"' && !c.is_whitespace())
        {
            return Err(
                "the arguments hold more than one JSON value; make one call for each".into(),
            );
        }
        match first {
            Some(object @ Value::Object(_)) => Ok(object),
            // Encoded twice, or empty.
            Some(Value::String(inner)) => Self {
                arguments: inner,
                ..self.clone()
            }
            .parsed_arguments(),
            None | Some(Value::Null) => Ok(Value::Object(Default::default())),
            Some(_) => Err("the arguments must be a JSON object".into()),
        }
    }
}

/// What a model is told of a call that it made.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolResult {
    /// The call's id.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The tool's output, or what went wrong.
    pub text: String,
    /// Whether the call failed.
    pub is_error: bool,
}

/// What a model is told about a tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    /// The name that the model calls it by.
    pub name: String,
    /// What it does, and when to use it.
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

impl ToolSpec {
    /// `parameters` is the JSON Schema of an object.
    pub fn new(name: impl Into<String>, description: impl Into<String>, parameters: Value) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            parameters,
        }
    }
}

/// Token counts, with one meaning for every provider.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// All input, cached or not.
    pub input: u64,
    /// All output, reasoning included.
    pub output: u64,
    /// The part of the input that was read from the provider's cache.
    pub cache_read: u64,
    /// The part of the input that was written to that cache.
    pub cache_write: u64,
    /// The part of the output that was reasoning.
    pub reasoning: u64,
}

impl Usage {
    /// So many input and output tokens, with none cached.
    pub fn new(input: u64, output: u64) -> Self {
        Self {
            input,
            output,
            ..Self::default()
        }
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.reasoning = self.reasoning.saturating_add(other.reasoning);
    }
}

/// What some replies used, in all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spend {
    pub known_usage: Usage,
    pub known_cost: f64,
    pub without_usage: u64,
    pub without_cost: u64,
}

impl Spend {
    pub fn of(usage: Option<Usage>, cost_usd: Option<f64>) -> Self {
        Self {
            known_usage: usage.unwrap_or_default(),
            known_cost: cost_usd.unwrap_or(0.0),
            without_usage: usage.is_none().into(),
            without_cost: cost_usd.is_none().into(),
        }
    }

    /// Unknown if any reply's is: part of a total would pass for the whole.
    pub fn usage(&self) -> Option<Usage> {
        (self.without_usage == 0).then_some(self.known_usage)
    }

    pub fn cost_usd(&self) -> Option<f64> {
        (self.without_cost == 0).then_some(self.known_cost)
    }
}

impl std::ops::AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        self.known_usage += other.known_usage;
        self.known_cost += other.known_cost;
        self.without_usage += other.without_usage;
        self.without_cost += other.without_cost;
    }
}

impl std::iter::Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            total += part;
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_are_repaired_only_where_the_meaning_is_clear() {
        let parse = |text: &str| {
            ToolCall {
                id: "1".into(),
                name: "t".into(),
                arguments: text.into(),
            }
            .parsed_arguments()
        };
        for empty in ["", " ", "null", "\"\""] {
            assert_eq!(parse(empty), Ok(json!({})), "{empty}");
        }
        assert_eq!(parse(r#"{"a":1}"""#), Ok(json!({"a": 1})));
        assert_eq!(parse(r#""{\"a\":1}""#), Ok(json!({"a": 1})));
        assert!(
            parse(r#"{"a":1}{"a":2}"#)
                .unwrap_err()
                .contains("more than one")
        );
        assert!(parse(r#"{"a":"#).unwrap_err().contains("not valid JSON"));
        assert!(parse("[1]").unwrap_err().contains("object"));
    }
}
