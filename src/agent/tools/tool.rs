//! The `Tool` seam: what a tool declares, and what it gives back.

use async_trait::async_trait;
use serde_json::Value;

use super::context::Context;
use crate::base::chat::ToolSpec;
use crate::base::error::ToolError;
use crate::data::sources::Source;
use crate::store::{Evidence, Stored};

/// Something that a model can call.
#[async_trait]
pub trait Tool: Send + Sync {
    /// What the model is told about it.
    fn spec(&self) -> ToolSpec;

    /// What the harness must know to run it. The default suits a tool that looks something up.
    fn properties(&self) -> ToolProperties {
        ToolProperties::default()
    }

    /// `arguments` is an object whose fields, where present, have the types in the spec's schema.
    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError>;
}

/// How a tool takes part in an episode. Start from the default, and set the fields that differ.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ToolProperties {
    /// For a tool that ends the episode, the argument that holds the final answer.
    pub ends_episode_with: Option<&'static str>,
    /// Its results depend on something outside the run, so a replay takes them from the recording.
    pub needs_outside_world: bool,
    /// It changes what later calls see, as storing a document does.
    pub changes_state: bool,
    /// It starts only once the turn's earlier calls that change state have ended.
    pub waits_for_earlier_calls: bool,
    /// The data source that serves it.
    pub(crate) source: Option<Source>,
    /// Arguments, as JSON, with which `doctor` tries that source.
    pub(crate) probe: Option<&'static str>,
}

impl Default for ToolProperties {
    fn default() -> Self {
        Self {
            ends_episode_with: None,
            needs_outside_world: true,
            changes_state: false,
            waits_for_earlier_calls: false,
            source: None,
            probe: None,
        }
    }
}

impl ToolProperties {
    /// The answer that a call with these arguments submits, if it submits one.
    pub(crate) fn answer_in<'a>(&self, arguments: &'a Value) -> Option<&'a str> {
        let answer = arguments[self.ends_episode_with?].as_str()?;
        (!answer.trim().is_empty()).then_some(answer)
    }

    /// Whether its calls share state, such as stored documents, with other calls.
    pub(crate) fn uses_state(&self) -> bool {
        self.changes_state || self.waits_for_earlier_calls
    }
}

/// What a tool gives back: text for the model, and evidence for the audit.
///
/// Make one from a `String`. Without evidence, the audit takes the whole text as one source.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Output {
    pub(crate) text: String,
    pub(crate) evidence: Option<Vec<Evidence>>,
    pub(crate) stored: Option<Stored>,
    pub(crate) answer: Option<String>,
    pub(crate) is_error: bool,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

impl Output {
    /// Adds text that the model was shown, and the address at which the audit cites it.
    pub fn with_text(self, url: impl Into<String>, text: impl Into<String>) -> Self {
        self.with_evidence([Evidence::Text {
            url: url.into(),
            text: text.into(),
        }])
    }

    /// Adds a table that the model was shown. The audit cites a figure by its row's first cell and its column.
    pub fn with_rows(
        self,
        url: impl Into<String>,
        title: impl Into<String>,
        header: Vec<String>,
        rows: Vec<Vec<String>>,
    ) -> Self {
        self.with_evidence([Evidence::Rows {
            url: url.into(),
            title: title.into(),
            header,
            rows,
        }])
    }

    /// Adds a calculation. The audit traces the numbers in `expression` to their own sources.
    pub fn with_calculation(self, expression: impl Into<String>, value: f64) -> Self {
        let calculation = Evidence::Calculation {
            expression: expression.into(),
            result: self.text.clone(),
            value,
        };
        // JSON cannot hold an infinity.
        self.with_evidence(value.is_finite().then_some(calculation))
    }

    /// With no items, it says that the text is no evidence.
    pub(crate) fn with_evidence(mut self, items: impl IntoIterator<Item = Evidence>) -> Self {
        self.evidence.get_or_insert_default().extend(items);
        self
    }

    /// Tells the model why its call failed.
    pub(crate) fn error(reason: &str) -> Self {
        Self {
            is_error: true,
            ..Self::from(format!("Error: {reason}"))
        }
    }

    /// A JSON array with an item to a line, which costs fewer tokens than an indented one.
    pub(crate) fn json_list<T: serde::Serialize>(items: &[T]) -> Self {
        let lines: Vec<String> = items
            .iter()
            .filter_map(|item| serde_json::to_string(item).ok())
            .collect();
        format!("[{}]", lines.join(",\n")).into()
    }
}

/// The spec in the project's `tools/` folder.
macro_rules! shipped_spec {
    ($name:literal) => {
        serde_json::from_str(include_str!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tools/",
            $name,
            ".json"
        )))
        .expect("a valid tool file")
    };
}
pub(super) use shipped_spec;
