use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::{Context, Output, Tool, arguments, shipped_spec};
use crate::base::blob::Blob;
use crate::base::chat::ToolSpec;
use crate::base::error::{ToolError, mistake};
use crate::base::text::{clip, counted};
use crate::data::document::Document;
use crate::data::sources::{Page, Sources};
use crate::store::Stored;

/// Pages whose bytes are in memory at once, however many episodes there are.
static IN_MEMORY: Semaphore = Semaphore::const_new(24);

pub struct ParseHtmlPage(pub Arc<Sources>);

#[derive(Deserialize)]
struct Arguments {
    url: String,
    key: String,
}

#[async_trait]
impl Tool for ParseHtmlPage {
    fn spec(&self) -> ToolSpec {
        shipped_spec!("parse_html_page")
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
        let (stored, description) = self.store(&given.url, key, context).await?;
        let mut documents = context.documents().await?;
        let replaced = documents.insert(key.to_owned(), stored.clone());
        let warning = replaced.map(|old| {
            format!(
                "Warning: this overwrote the document from {}, which had the same key.\n",
                old.url
            )
        });
        let keys = documents.into_keys().collect::<Vec<_>>().join(", ");
        let text = format!(
            "Stored as {{{{{key}}}}}.\n{}{description}Stored keys: {keys}",
            warning.unwrap_or_default()
        );
        Ok(Output {
            text,
            stored: Some(stored),
            answer: None,
        })
    }
}

impl ParseHtmlPage {
    async fn store(
        &self,
        url: &str,
        key: &str,
        context: &Context<'_>,
    ) -> Result<(Stored, String), ToolError> {
        let _room = context.meter.wait(IN_MEMORY.acquire()).await;
        let Page {
            url,
            bytes,
            reading,
        } = self.0.page(url, context.asking()).await?;
        let (date, title, text) = (reading.date, reading.title, reading.text);
        let outlined = move || {
            let document = Document::new(text);
            (
                document.outline(),
                Blob::new(document.text().to_owned()),
                document,
            )
        };
        let (outline, body, document) = context.meter.compute(outlined).await;
        let (text, bytes) = futures::try_join!(context.keep(body.into()), context.keep(bytes))?;
        let document = context.shelve(&text, document.into());
        let title = title
            .or_else(|| document.first_heading().map(str::to_owned))
            .map(|title| clip(&title, 160).into_owned());
        let lines = [
            title.as_ref().map(|title| format!("Title: {title}")),
            Some(format!(
                "Date: {}",
                date.map_or_else(|| "unknown".to_owned(), |date| date.to_string())
            )),
            Some(
                format!("Length: {} characters", document.length())
                    + &document
                        .pages()
                        .map(|pages| format!(", {}", counted(pages, "page")))
                        .unwrap_or_default(),
            ),
            (!outline.is_empty())
                .then(|| format!("Outline (character offset: heading):\n{outline}")),
        ];
        let description = lines
            .into_iter()
            .flatten()
            .map(|line| line + "\n")
            .collect();
        Ok((
            Stored {
                key: key.to_owned(),
                url,
                title,
                date,
                characters: document.length(),
                text,
                bytes,
            },
            description,
        ))
    }
}
