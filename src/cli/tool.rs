use std::sync::Arc;

use serde_json::json;

use super::Done;
use super::options::{Data, Pace};
use super::output::print;
use crate::agent::mcp::scratch_workspace;
use crate::agent::model::Caller;
use crate::agent::tools::{RETRIEVAL_BUDGET, SIX, Toolbox};
use crate::base::error::{InputError, bad_input};
use crate::run::Services;
use crate::store::{Agent, Retrieval};

/// Call one tool, and print exactly what a model would get
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tickmark tool calculator '{\"expression\": \"8.5% * 1,250\"}'\n  tickmark tool edgar_search '{\"search_query\": \"\", \"ciks\": [\"AAPL\"], \"form_types\": [\"10-K\"]}'"
)]
pub struct Args {
    /// The tool
    #[arg(value_parser = SIX)]
    name: String,
    /// Its arguments
    #[arg(value_name = "JSON")]
    arguments: String,
    /// Store a document first, for retrieve_information
    #[arg(long, value_name = "KEY=URL", value_parser = super::run::named_command)]
    document: Vec<(String, String)>,
    /// The model that answers retrieve_information; without one it returns passages
    #[arg(long)]
    model: Option<String>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    pace: Pace,
}

/// The six tools outside a run, and the model behind `retrieve_information`.
pub fn six_tools(
    services: &Services,
    model: Option<String>,
) -> Result<(Toolbox, Option<Arc<Caller>>), InputError> {
    let tools = services.tools(Retrieval::Auto, RETRIEVAL_BUDGET);
    let specs = tools
        .iter()
        .map(|tool| tool.spec())
        .filter(|spec| SIX.contains(&spec.name.as_str()))
        .collect();
    let caller = |name: String| {
        services.caller(&Agent {
            settings: services
                .config
                .models
                .get(&name)
                .cloned()
                .unwrap_or_default(),
            price: crate::agent::model::providers::price(&name, &services.config)?,
            name,
            ..Agent::default()
        })
    };
    Ok((Toolbox::new(specs, &tools)?, model.map(caller).transpose()?))
}

impl Args {
    pub async fn run(self) -> Done {
        let (tools, model) = six_tools(&self.data.services(&self.pace)?, self.model)?;
        let workspace = scratch_workspace(self.data.as_of, model)?;
        for (key, url) in self.document {
            let stored = tools
                .run_alone(
                    &workspace,
                    "parse_html_page",
                    json!({"url": url, "key": key}).to_string(),
                    0.0,
                )
                .await?;
            if stored.is_error {
                bad_input!("--document {key}: {}", stored.text);
            }
        }
        let result = tools
            .run_alone(&workspace, &self.name, self.arguments, 0.0)
            .await?;
        print(&result.text).map(|()| !result.is_error)
    }
}
