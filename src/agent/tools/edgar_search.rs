//! Searches the SEC's filings.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::arguments;
use super::context::Context;
use super::tool::{Output, Tool, ToolProperties, shipped_spec};
use crate::base::chat::ToolSpec;
use crate::base::error::ToolError;
use crate::data::sources::Source;
use crate::data::sources::edgar::{PAGE_SIZE, Search};
use crate::store::Evidence;

pub struct EdgarSearch;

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

    fn properties(&self) -> ToolProperties {
        ToolProperties {
            source: Some(Source::Filings),
            probe: Some(
                r#"{"search_query": "annual report", "ciks": ["320193"], "top_n_results": 1}"#,
            ),
            ..ToolProperties::default()
        }
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let given: Arguments = arguments::parse(arguments)?;
        let forms = given.form_types.join(",").to_uppercase();
        let search = Search {
            period: arguments::period(
                given.start_date.as_deref(),
                given.end_date.as_deref(),
                context.as_of(),
            )?,
            forms: trimmed(forms.split(',')),
            companies: trimmed(given.ciks.iter().map(String::as_str)),
            query: given.search_query,
            page: given.page.unwrap_or(1),
        };
        let sources = context.sources(Source::Filings)?;
        let mut filings = sources.filings(search.clone(), context.asking()).await?;
        if filings.is_empty()
            && let Some(advice) = sources.filings_advice(search, context.asking()).await?
        {
            return Ok(Output::from(format!("[]\n{advice}")).with_evidence([]));
        }
        filings.truncate(given.top_n_results.unwrap_or(PAGE_SIZE));

        let evidence = filings.iter().map(|filing| Evidence::Text {
            url: filing.filing_url.clone(),
            text: filing.description.clone().unwrap_or_default(),
        });
        Ok(Output::json_list(&filings).with_evidence(evidence))
    }
}

/// Without spaces round them, and without the empty ones.
fn trimmed<'a>(items: impl Iterator<Item = &'a str>) -> Vec<String> {
    items
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}
