//! Fetches a document and stores it under a key.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::arguments;
use super::context::Context;
use super::description::{describe, title_of};
use super::tool::{Output, Tool, ToolProperties, shipped_spec};
use crate::base::blob::Blob;
use crate::base::chat::ToolSpec;
use crate::base::error::{ToolError, mistake};
use crate::data::document::Document;
use crate::data::sources::{Page, Source};
use crate::store::{Evidence, Stored};

/// Pages whose bytes are in memory at once, however many episodes there are.
static IN_MEMORY: Semaphore = Semaphore::const_new(24);

pub struct ParseHtmlPage;

#[derive(Deserialize)]
struct Arguments {
    url: String,
    key: String,
}

struct Fetched {
    stored: Stored,
    document: Arc<Document>,
    outline: String,
}

/// The name and the arguments of the call that stores `url` under `key`.
pub fn call_to_store(url: &str, key: &str) -> (String, Value) {
    (ParseHtmlPage.spec().name, json!({"url": url, "key": key}))
}

#[async_trait]
impl Tool for ParseHtmlPage {
    fn spec(&self) -> ToolSpec {
        shipped_spec!("parse_html_page")
    }

    fn properties(&self) -> ToolProperties {
        ToolProperties {
            changes_state: true,
            source: Some(Source::Pages),
            probe: Some(
                r#"{"url": "https://www.sec.gov/Archives/edgar/data/320193/000032019323000106/aapl-20230930.htm", "key": "filing"}"#,
            ),
            ..ToolProperties::default()
        }
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let given: Arguments = arguments::parse(arguments)?;
        let key = given
            .key
            .trim()
            .trim_start_matches('{')
            .trim_end_matches('}')
            .trim();
        if key.is_empty() || key.len() > 200 || key.contains(['{', '}', '\n']) {
            mistake!("key must be a short name without braces, such as annual_report");
        }
        let fetched = match context.question_file(given.url.trim()) {
            Some(file) => reopen(file, key, context).await?,
            None => fetch(&given.url, key, context).await?,
        };

        // Pages are fetched side by side. Only the list of keys depends on earlier calls.
        context.wait_for_earlier_calls().await?;
        let mut documents = context.documents();
        let mut lines = vec![format!("Stored as {{{{{key}}}}}.")];
        if let Some(old) = documents.insert(key.to_owned(), fetched.stored.clone()) {
            lines.push(format!(
                "Warning: this overwrote the document from {}, which had the same key.",
                old.url
            ));
        }
        lines.extend(describe(
            &fetched.stored,
            &fetched.document,
            &fetched.outline,
        ));
        let keys: Vec<String> = documents.into_keys().collect();
        lines.push(format!("Stored keys: {}", keys.join(", ")));

        let stored = fetched.stored;
        let output = Output::from(lines.join("\n")).with_evidence([
            Evidence::Address { url: given.url },
            Evidence::Document {
                url: stored.url.clone(),
                date: stored.date,
                body: stored.text.clone(),
            },
        ]);
        Ok(Output {
            stored: Some(stored),
            ..output
        })
    }
}

async fn fetch(url: &str, key: &str, context: &Context<'_>) -> Result<Fetched, ToolError> {
    let _room = context.meter.wait(IN_MEMORY.acquire()).await;
    let Page {
        url,
        bytes,
        reading,
    } = context.settings.sources.page(url, context.asking()).await?;
    let read = move || {
        let document = Document::new(reading.text);
        (
            document.outline(),
            Blob::new(document.text().to_owned()),
            document,
        )
    };
    let (outline, text, document) = context.meter.compute(read).await;
    let (text, bytes) = futures::try_join!(context.keep(text.into()), context.keep(bytes))?;
    let document = context.workspace.hold(&text, document.into());
    let stored = Stored {
        key: key.to_owned(),
        url,
        title: title_of(reading.title.as_deref(), &document),
        date: reading.date,
        characters: document.length(),
        text,
        bytes,
    };
    Ok(Fetched {
        stored,
        document,
        outline,
    })
}

/// A file that came with the question needs no fetching, and only gets another key.
async fn reopen(file: Stored, key: &str, context: &Context<'_>) -> Result<Fetched, ToolError> {
    let document = context.open(&file).await?;
    let outlined = document.clone();
    Ok(Fetched {
        outline: context.meter.compute(move || outlined.outline()).await,
        stored: Stored {
            key: key.to_owned(),
            ..file
        },
        document,
    })
}
