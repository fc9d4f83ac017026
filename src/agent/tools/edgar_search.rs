use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::{Context, Output, Tool, arguments, json_list, shipped_spec};
use crate::base::chat::ToolSpec;
use crate::base::error::ToolError;
use crate::data::sources::Sources;
use crate::data::sources::edgar::{PAGE_SIZE, Search};

pub struct EdgarSearch(pub Arc<Sources>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    search_query: String,
    form_types: Vec<String>,
    ciks: Vec<String>,
    start_date: Option<String>,
    end_date: Option<String>,
    page: Option<usize>,
    top_n_results: Option<usize>,
}

#[async_trait]
impl Tool for EdgarSearch {
    fn spec(&self) -> ToolSpec {
        shipped_spec!("edgar_search")
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let given: Arguments = arguments::parse(arguments)?;
        let tidy = |items: &[String]| {
            items
                .iter()
                .map(|item| item.trim().to_owned())
                .filter(|item| !item.is_empty())
                .collect()
        };
        let search = Search {
            period: arguments::period(
                given.start_date.as_deref(),
                given.end_date.as_deref(),
                context.as_of(),
            )?,
            forms: tidy(
                &given
                    .form_types
                    .iter()
                    .flat_map(|forms| forms.split(','))
                    .map(str::to_uppercase)
                    .collect::<Vec<_>>(),
            ),
            companies: tidy(&given.ciks),
            query: given.search_query,
            page: given.page.unwrap_or(1),
        };
        let mut filings = self.0.filings(search, context.asking()).await?;
        filings.truncate(given.top_n_results.unwrap_or(PAGE_SIZE));
        Ok(json_list(&filings))
    }
}
