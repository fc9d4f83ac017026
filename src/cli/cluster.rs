//! `tickmark worker`, and handing a run's episodes to such workers.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::Done;
use super::options::{count, named_command};
use super::output::say;
use super::signals::interruption;
use crate::base::config::Config;
use crate::base::env::Env;
use crate::base::error::InputError;
use crate::run::cluster::{Bus, Remote, Worker, without_credentials};
use crate::run::{Rules, Services};
use crate::store::Operation;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tickmark worker --cluster nats://queue.internal --parallelism 32"
)]
pub struct Args {
    /// The NATS server, with JetStream on
    #[arg(long, value_name = "nats://HOST")]
    cluster: String,
    /// Episodes at once
    #[arg(long, value_name = "N", value_parser = count::<usize>, default_value_t = 8)]
    parallelism: usize,
    /// This machine's copy of the runs' corpus
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// A private address that runs may open to the tools
    #[arg(long, value_name = "HOST:PORT")]
    allow_host: Vec<String>,
    /// An outside agent that this worker may run or call
    #[arg(long, value_name = "NAME=COMMAND|URL", value_parser = named_command)]
    agent: Vec<(String, String)>,
    /// This machine's command or address for a run's MCP server
    #[arg(long, value_name = "NAME=COMMAND|URL", value_parser = named_command)]
    mcp: Vec<(String, String)>,
    /// Silence after which a worker's episodes go to others; the server's first worker sets it
    #[arg(long, value_name = "SECONDS", default_value_t = 15, value_parser = clap::value_parser!(u64).range(1..=3600))]
    lease: u64,
    /// Settings for providers [default: tickmark.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Args {
    pub async fn run(self) -> Done {
        let env = Env::load()?;
        let config = Config::load(self.config.as_deref())?;
        let interruption = interruption();
        // Bad settings are refused here, before an episode is taken.
        let operation = Operation::default();
        Services::new(env.clone(), config.clone(), &operation, &self.allow_host)?
            .use_corpus(&self.corpus, false)?;
        let bus = Bus::connect(&self.cluster, &env).await?;
        say(format!(
            "Waiting for episodes from {}",
            without_credentials(&self.cluster)
        ));
        let worker = Worker {
            env,
            config,
            corpus: self.corpus,
            allow_hosts: self.allow_host,
            commands: self.agent,
            mcp: self.mcp,
            parallelism: self.parallelism,
            lease: Duration::from_secs(self.lease),
            rules_of: crate::benchmarks::rules_of,
        };
        tokio::select! {
            served = worker.serve(bus) => served?,
            () = interruption => {}
        }
        Ok(true)
    }
}

/// Has the workers on `cluster`, if one is named, play the episodes in place of this process.
pub async fn use_cluster(
    rules: &mut Rules,
    cluster: Option<&str>,
    env: &Env,
) -> Result<(), InputError> {
    let Some(address) = cluster else {
        return Ok(());
    };
    let bus = Bus::connect(address, env).await?;
    say(format!(
        "Episodes run on the workers of {}, and wait until there are some.",
        without_credentials(address)
    ));
    rules.make_player = Arc::new(move |services, manifest, _| {
        let remote = Remote::new(bus.clone(), manifest, services.budget.clone());
        Ok(Arc::new(remote))
    });
    Ok(())
}
