//! `tickmark tool`: calls one tool.

use clap::builder::PossibleValuesParser;

use super::Done;
use super::options::{Data, Pace, named_command};
use super::output::print;
use crate::agent::tools::{Workspace, call_to_store, research_tool_names};
use crate::base::error::bad_input;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark tool calculator '{\"expression\": \"8.5% * 1,250\"}'\n  \
        tickmark tool edgar_search '{\"search_query\": \"\", \"ciks\": [\"AAPL\"], \
        \"form_types\": [\"10-K\"]}'")]
pub struct Args {
    /// The tool
    #[arg(value_parser = PossibleValuesParser::new(research_tool_names()))]
    name: String,
    /// Its arguments
    #[arg(value_name = "JSON")]
    arguments: String,
    /// Store a document first, for retrieve_information
    #[arg(long, value_name = "KEY=URL", value_parser = named_command)]
    document: Vec<(String, String)>,
    /// The model that answers retrieve_information; without one it returns passages
    #[arg(long)]
    model: Option<String>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    pace: Pace,
}

impl Args {
    pub async fn run(self) -> Done {
        let services = self.data.services(&self.pace)?;
        let tools = services.research_toolbox()?;
        let model = self
            .model
            .map(|name| services.configured_caller(&name))
            .transpose()?;
        let workspace = Workspace::scratch(self.data.as_of, model)?;
        for (key, url) in self.document {
            let (tool, arguments) = call_to_store(&url, &key);
            let stored = tools
                .run_alone(&workspace, &tool, arguments.to_string(), 0.0)
                .await?;
            if stored.is_error {
                bad_input!("--document {key}: {}", stored.text);
            }
        }
        let result = tools
            .run_alone(&workspace, &self.name, self.arguments, 0.0)
            .await?;
        print(&result.text)?;
        Ok(!result.is_error)
    }
}
