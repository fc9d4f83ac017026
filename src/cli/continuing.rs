//! The options of the commands that play episodes under a stored run's settings.

use std::path::PathBuf;

use super::cluster::use_cluster;
use super::options::{Pace, named_command};
use super::output::say;
use crate::agent::mcp::is_url;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::run::{Additions, Changes, Rules};
use crate::store::Manifest;

#[derive(clap::Args)]
pub struct Continuing {
    /// Where the run's corpus is now, if it has moved
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// Where an agent's service is now, if it has moved
    #[arg(long, value_name = "NAME=URL", value_parser = named_command)]
    agent: Vec<(String, String)>,
    /// The command or address of one of the run's MCP servers, if it has changed
    #[arg(long, value_name = "NAME=COMMAND|URL", value_parser = named_command)]
    mcp: Vec<(String, String)>,
    /// Go on here with a run that was on a cluster
    #[arg(long, conflicts_with = "cluster")]
    local: bool,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pace: Pace,
}

impl Continuing {
    /// Says if the run's prompts are no longer today's, and connects to its cluster if it has one.
    pub async fn prepare(
        &self,
        rules: &mut Rules,
        stored: &Manifest,
        env: &Env,
    ) -> Result<(), InputError> {
        if let Some(note) = rules.wording_note(&stored.settings) {
            say(format!("note: {note}"));
        }
        if self.local {
            return Ok(());
        }
        // The stored address has no credentials, so one that is given comes first.
        let given = self.pace.cluster.as_deref();
        use_cluster(rules, given.or(stored.operation.cluster.as_deref()), env).await
    }

    pub fn changes(&self, stored: &Manifest, lifts_max_cost: bool) -> Result<Changes, InputError> {
        let mut operation = stored.operation.clone();
        if lifts_max_cost {
            operation.max_cost = None;
        }
        self.pace.apply(&mut operation);
        if self.local {
            operation.cluster = None;
        }
        if !self.corpus.is_empty() {
            let absolute = |folder: &PathBuf| std::path::absolute(folder).unwrap_or(folder.clone());
            operation.corpus_folders = self.corpus.iter().map(absolute).collect();
        }
        for (name, url) in &self.agent {
            match operation.services.get_mut(name) {
                Some(stored) if is_url(url) => stored.clone_from(url),
                _ => bad_input!(
                    "--agent is fixed when a run starts, except for the address of a service, and \
                     {name} is no service of this run. Go on without it, or start a new run"
                ),
            }
        }
        for (name, target) in &self.mcp {
            let mut tools = stored.settings.server_tools.iter();
            if !tools.any(|tool| tool.server == *name) {
                bad_input!(
                    "the run has no MCP server called {name}, and its tools are fixed when it \
                     starts. Start a new run"
                );
            }
            operation.mcp.insert(name.clone(), target.clone());
        }
        Ok(Changes {
            operation,
            config: self.pace.config.clone(),
            additions: Additions::default(),
        })
    }
}
