//! `tickmark doctor`: checks each configured model and source.

use std::path::PathBuf;

use super::Done;
use super::output::{print, print_json};
use crate::base::config::Config;
use crate::base::env::Env;
use crate::report::doctor;
use crate::run::Services;
use crate::run::doctor::examine;
use crate::store::Operation;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tickmark doctor --model vllm/my-model")]
pub struct Args {
    /// A model to check as an agent and as a judge [default: those in the configuration, and one from each provider that has a key]
    #[arg(long)]
    model: Vec<String>,
    /// A model to check as a judge alone, which needs no tools
    #[arg(long)]
    judge: Vec<String>,
    /// Leave the data sources out
    #[arg(long)]
    models_only: bool,
    /// Settings for models, judges and prices [default: tickmark.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self) -> Done {
        let once = Operation {
            retries: 0,
            request_timeout: 60.0,
            max_wait: 0.0,
            cache: false,
            ..Operation::default()
        };
        let env = Env::load()?;
        let config = Config::load(self.config.as_deref())?;
        let services = Services::new(env, config, &once, &[])?;
        let findings = examine(&services, self.model, self.judge, !self.models_only).await?;
        if self.json {
            print_json(&findings)?;
        } else {
            print(doctor::write(&findings))?;
        }
        Ok(findings.iter().all(|finding| finding.works != Some(false)))
    }
}
