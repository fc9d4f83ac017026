//! `tickmark view`: serves the viewer.

use super::Done;
use super::audit::complete_audits;
use super::options::Runs;
use super::output::print;
use super::signals::interruption;
use crate::base::error::InputError;
use crate::report::viewer::serve;

const USUAL_PORT: u16 = 7575;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tickmark view runs/first runs/second")]
pub struct Args {
    #[command(flatten)]
    runs: Runs,
    /// The port; 0 for any free one [default: 7575, or a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

pub async fn listen(port: u16) -> Result<tokio::net::TcpListener, InputError> {
    let bound = tokio::net::TcpListener::bind(("127.0.0.1", port)).await;
    bound.map_err(|error| {
        InputError(format!(
            "cannot listen on port {port}: {error}. Choose another, or 0 for any free one"
        ))
    })
}

/// On `port`, or else on the usual one if that is free.
pub async fn listen_for_browser(port: Option<u16>) -> Result<tokio::net::TcpListener, InputError> {
    match listen(port.unwrap_or(USUAL_PORT)).await {
        Err(_) if port.is_none() => listen(0).await,
        bound => bound,
    }
}

impl Args {
    pub async fn run(self) -> Done {
        let selection = self.runs.selection();
        for path in &selection.paths {
            complete_audits(path);
        }
        let runs = selection.open()?;
        let listener = listen_for_browser(self.port).await?;
        let interruption = interruption();
        print(format!("http://{}/", listener.local_addr()?))?;
        tokio::select! {
            served = serve(selection, runs, listener) => served?,
            () = interruption => {}
        }
        Ok(true)
    }
}
