use std::path::Path;

use serde_json::json;

use super::Done;
use super::options::{Data, Pace, count};
use super::output::{print, print_json};
use crate::base::error::{InputError, ToolError};
use crate::base::meter::Meter;
use crate::base::text::decode::read_file;
use crate::base::text::light_pattern;
use crate::data::document::{self, Document, Origin, Reading};
use crate::data::sources::Asking;

/// Print a document as an agent would get it, or search it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tickmark read annual-report.pdf --outline\n  tickmark read annual-report.htm --find \"capex 2024\" --top 3"
)]
pub struct Args {
    /// HTML, PDF, text, an SEC submission, CSV or JSON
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
        let Reading { text, title, date } = self.reading().await?;
        let document = Document::new(text);
        match &self.find {
            Some(query) => {
                let passages = document
                    .find(query, self.top, &[])
                    .map_err(anyhow::Error::msg)?;
                let labelled: Vec<String> = passages
                    .iter()
                    .map(|passage| format!("[{}]\n{}", passage.place(), passage.text))
                    .collect();
                if self.json {
                    print_json(&passages)
                } else {
                    print(if labelled.is_empty() {
                        "No passage matches.".into()
                    } else {
                        labelled.join("\n\n")
                    })
                }
            }
            None if self.json => {
                let text = (!self.outline).then(|| document.text());
                print_json(
                    &json!({"title": title, "date": date, "characters": document.length(), "pages": document.pages(), "outline": document.outline(), "text": text}),
                )
            }
            None if self.outline => print(document.outline()),
            None => print(document.text()),
        }?;
        Ok(true)
    }

    async fn reading(&self) -> anyhow::Result<Reading> {
        if self.document.contains("://") {
            let asking = Asking {
                as_of: self
                    .data
                    .as_of
                    .unwrap_or_else(|| chrono::Local::now().date_naive()),
                meter: &Meter::start(),
            };
            return Ok(self
                .data
                .services(&Pace::default())?
                .sources
                .page(&self.document, asking)
                .await
                .map_err(|error: ToolError| anyhow::anyhow!(error))?
                .reading);
        }
        let path = Path::new(&self.document);
        if let Ok(about) = path.metadata() {
            document::limits::check_size(usize::try_from(about.len()).unwrap_or(usize::MAX))
                .map_err(|error| InputError::in_file(path, error))?;
        }
        let content_type = light_pattern!(r"(?i-u)\.[ct]sv$")
            .is_match(&self.document)
            .then_some("text/csv");
        Ok(document::read(
            &read_file(path)?,
            Origin {
                url: None,
                content_type,
            },
        )
        .map_err(|error| InputError::in_file(path, error))?)
    }
}
