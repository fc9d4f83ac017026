//! `tickmark mcp`: serves the tools to an MCP client.

use super::Done;
use super::options::{Data, Pace};
use super::output::{print, say};
use super::signals::interruption;
use crate::agent::mcp::{Toolkit, serve_http, serve_stdio};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark mcp --as-of 2026-03-01\n  \
        tickmark mcp --http 8765 --corpus filings")]
pub struct Args {
    /// Serve streamable HTTP on this loopback port (0 for any free one), and not standard input and output
    #[arg(long, value_name = "PORT", alias = "port")]
    http: Option<u16>,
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
        for note in services.missing_sources(&tools.specs) {
            say(format!("note: {note}"));
        }
        let model = self
            .model
            .map(|name| services.configured_caller(&name))
            .transpose()?;
        let toolkit = Toolkit::new(tools, self.data.as_of, model, self.http.is_some());
        let interruption = interruption();
        let serve = async {
            let Some(port) = self.http else {
                return serve_stdio(toolkit).await;
            };
            let listener = super::view::listen(port).await?;
            print(format!("http://{}/mcp", listener.local_addr()?))?;
            Ok(serve_http(toolkit, listener, "/mcp").await?)
        };
        tokio::select! {
            served = serve => served?,
            () = interruption => {}
        }
        Ok(true)
    }
}
