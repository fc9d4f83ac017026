//! `tickmark read`: prints or searches a document.

use std::path::Path;

use serde_json::json;

use super::Done;
use super::options::{Data, Pace, count};
use super::output::{print, print_json};
use crate::base::error::InputError;
use crate::base::meter::Meter;
use crate::base::text::decode::read_file;
use crate::data::document::{self, Document, Origin, Reading};
use crate::data::sources::Asking;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark read annual-report.pdf --outline\n  \
        tickmark read annual-report.htm --find \"capex 2024\" --top 3")]
pub struct Args {
    /// HTML, PDF, Word, Excel, PowerPoint, Markdown, text, an SEC submission, CSV or JSON
    #[arg(value_name = "FILE|URL")]
    document: String,
    /// Print the passages that best match this
    #[arg(long, value_name = "QUERY")]
    find: Option<String>,
    /// How many passages
    #[arg(long, value_name = "K", value_parser = count::<usize>, default_value_t = 5)]
    top: usize,
    /// Print the headings with their character offsets
    #[arg(long, conflicts_with = "find")]
    outline: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: Data,
}

impl Args {
    pub async fn run(self) -> Done {
        let Reading {
            text, title, date, ..
        } = if self.document.contains("://") {
            self.fetch().await?
        } else {
            self.read_from_disk()?
        };
        let document = Document::new(text);
        if let Some(query) = &self.find {
            self.print_passages(&document, query)?;
        } else if self.json {
            print_json(&json!({
                "title": title,
                "date": date,
                "characters": document.length(),
                "pages": document.pages(),
                "outline": document.outline(),
                "text": (!self.outline).then(|| document.text()),
            }))?;
        } else if self.outline {
            print(document.outline())?;
        } else {
            print(document.text())?;
        }
        Ok(true)
    }

    fn print_passages(&self, document: &Document, query: &str) -> anyhow::Result<()> {
        let passages = document
            .find(query, self.top, &[])
            .map_err(anyhow::Error::msg)?;
        if self.json {
            return print_json(&passages);
        }
        if passages.is_empty() {
            return print("No passage matches.");
        }
        let labelled: Vec<String> = passages
            .iter()
            .map(|passage| format!("[{}]\n{}", passage.place(), passage.text))
            .collect();
        print(labelled.join("\n\n"))
    }

    async fn fetch(&self) -> anyhow::Result<Reading> {
        let today = || chrono::Local::now().date_naive();
        let asking = Asking {
            as_of: self.data.as_of.unwrap_or_else(today),
            meter: &Meter::start(),
        };
        let services = self.data.services(&Pace::default())?;
        let page = services.sources.page(&self.document, asking).await;
        Ok(page.map_err(|error| anyhow::anyhow!(error))?.reading)
    }

    fn read_from_disk(&self) -> Result<Reading, InputError> {
        let path = Path::new(&self.document);
        if let Ok(metadata) = path.metadata() {
            document::limits::check_size(usize::try_from(metadata.len()).unwrap_or(usize::MAX))
                .map_err(|error| InputError::in_file(path, error))?;
        }
        let origin = Origin {
            url: None,
            content_type: document::content_type_of(&self.document),
        };
        document::read(&read_file(path)?, origin).map_err(|error| InputError::in_file(path, error))
    }
}
