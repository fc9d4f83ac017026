use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::{Context, Output, Tool, arguments, json_list, shipped_spec};
use crate::base::chat::ToolSpec;
use crate::base::error::{ToolError, mistake};
use crate::data::sources::Sources;
use crate::data::sources::web::Search;

pub struct WebSearch(pub Arc<Sources>);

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

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let given: Arguments = arguments::parse(arguments)?;
        if given.search_query.trim().is_empty() {
            mistake!("search_query is empty. Say what to look for");
        }
        let period = arguments::period(
            given.start_date.as_deref(),
            given.end_date.as_deref(),
            context.as_of(),
        )?;
        let search = Search {
            query: given.search_query,
            period,
            most: given.number_of_results.unwrap_or(10).min(20),
        };
        Ok(json_list(&self.0.web(search, context.asking()).await?))
    }
}
