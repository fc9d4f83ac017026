//! The built-in tools, and the toolbox that runs a turn's calls.

mod arguments;
mod calculator;
mod context;
mod description;
mod edgar_search;
mod parse_html_page;
mod price_history;
mod retrieve_information;
mod submit_final_result;
mod tool;
mod toolbox;
mod untyped;
mod web_search;
mod workspace;

use std::sync::Arc;

pub use context::{Context, ToolSettings};
pub use description::{describe, title_of};
pub use parse_html_page::call_to_store;
pub use tool::{Output, Tool, ToolProperties};
pub use toolbox::Toolbox;
pub use untyped::evidence_of;
pub use workspace::Workspace;

/// In characters: about 35,000 tokens.
pub const RETRIEVAL_BUDGET: usize = 120_000;

/// Every built-in tool, in the order in which they are offered and reported.
pub fn built_in() -> Vec<Arc<dyn Tool>> {
    vec![
        Arc::new(edgar_search::EdgarSearch),
        Arc::new(web_search::WebSearch),
        Arc::new(parse_html_page::ParseHtmlPage),
        Arc::new(retrieve_information::RetrieveInformation),
        Arc::new(calculator::Calculator),
        Arc::new(price_history::PriceHistory),
        Arc::new(submit_final_result::SubmitFinalResult),
    ]
}

/// The name of the tool that reads stored documents.
pub fn reader_name() -> String {
    retrieve_information::RetrieveInformation.spec().name
}

/// The built-in tools that do not end an episode, and so are of use outside one.
pub fn research_tools() -> Vec<Arc<dyn Tool>> {
    let mut tools = built_in();
    tools.retain(|tool| tool.properties().ends_episode_with.is_none());
    tools
}

pub fn research_tool_names() -> Vec<String> {
    research_tools()
        .iter()
        .map(|tool| tool.spec().name)
        .collect()
}
