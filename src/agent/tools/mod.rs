//! The `Tool` seam, and the tools behind it.

mod arguments;
mod calculator;
mod context;
mod edgar_search;
mod parse_html_page;
mod price_history;
mod retrieve_information;
mod submit_final_result;
mod toolbox;
mod web_search;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use crate::base::chat::ToolSpec;
use crate::base::error::ToolError;
use crate::data::sources::Sources;
use crate::store::{Retrieval, Stored};
pub use context::Context;
pub(crate) use context::Workspace;
pub(crate) use toolbox::{TIMED_OUT, Toolbox};

pub(crate) const SUBMIT: &str = "submit_final_result";
/// The research tools, in the order in which they are offered and reported.
pub(crate) const SIX: [&str; 6] = [
    "edgar_search",
    "web_search",
    "parse_html_page",
    "retrieve_information",
    "calculator",
    "price_history",
];
/// In characters: about 35,000 tokens.
pub(crate) const RETRIEVAL_BUDGET: usize = 120_000;

/// Something that a model can call.
#[async_trait]
pub trait Tool: Send + Sync {
    /// What the model is told about it.
    fn spec(&self) -> ToolSpec;

    /// `arguments` is an object whose fields, where present, have the types in the spec's schema.
    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError>;
}

/// What a tool gives back. Make one from a `String`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Output {
    pub(crate) text: String,
    pub(crate) stored: Option<Stored>,
    pub(crate) answer: Option<String>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

/// The six tools and the one that submits.
pub(crate) fn built_in(
    sources: &Arc<Sources>,
    retrieval: Retrieval,
    budget: usize,
) -> Vec<Arc<dyn Tool>> {
    vec![
        Arc::new(edgar_search::EdgarSearch(sources.clone())),
        Arc::new(web_search::WebSearch(sources.clone())),
        Arc::new(parse_html_page::ParseHtmlPage(sources.clone())),
        Arc::new(retrieve_information::RetrieveInformation { retrieval, budget }),
        Arc::new(calculator::Calculator),
        Arc::new(price_history::PriceHistory(sources.clone())),
        Arc::new(submit_final_result::SubmitFinalResult),
    ]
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
use shipped_spec;

/// A JSON array with an item to a line, which costs fewer tokens than an indented one.
fn json_list<T: serde::Serialize>(items: &[T]) -> Output {
    let lines: Vec<String> = items
        .iter()
        .filter_map(|item| serde_json::to_string(item).ok())
        .collect();
    format!("[{}]", lines.join(",\n")).into()
}
