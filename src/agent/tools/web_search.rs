//! Searches the web.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::arguments;
use super::context::Context;
use super::tool::{Output, Tool, ToolProperties, shipped_spec};
use crate::base::chat::ToolSpec;
use crate::base::error::{ToolError, mistake};
use crate::data::sources::Source;
use crate::data::sources::web::Search;
use crate::store::Evidence;

const USUAL_RESULTS: usize = 10;
const MOST_RESULTS: usize = 20;

pub struct WebSearch;

#[derive(Deserialize)]
struct Arguments {
    search_query: String,
    start_date: Option<String>,
    end_date: Option<String>,
    number_of_results: Option<usize>,
}

#[async_trait]
impl Tool for WebSearch {
    fn spec(&self) -> ToolSpec {
        shipped_spec!("web_search")
    }

    fn properties(&self) -> ToolProperties {
        ToolProperties {
            source: Some(Source::WebSearch),
            probe: Some(r#"{"search_query": "Apple annual report", "number_of_results": 1}"#),
            ..ToolProperties::default()
        }
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let given: Arguments = arguments::parse(arguments)?;
        if given.search_query.trim().is_empty() {
            mistake!("search_query is empty. Say what to look for");
        }
        let search = Search {
            period: arguments::period(
                given.start_date.as_deref(),
                given.end_date.as_deref(),
                context.as_of(),
            )?,
            query: given.search_query,
            most: given
                .number_of_results
                .unwrap_or(USUAL_RESULTS)
                .min(MOST_RESULTS),
        };
        let sources = context.sources(Source::WebSearch)?;
        let hits = sources.web(search, context.asking()).await?;

        let evidence = hits.iter().map(|hit| Evidence::Text {
            url: hit.url.clone(),
            text: format!("{}\n{}", hit.title, hit.excerpt),
        });
        Ok(Output::json_list(&hits).with_evidence(evidence))
    }
}
