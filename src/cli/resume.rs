//! `tickmark resume`: goes on with a run.

use std::path::PathBuf;

use super::Done;
use super::cluster::use_cluster;
use super::job::carry_out;
use super::options::Pace;
use super::output::say;
use crate::base::env::Env;
use crate::benchmarks;
use crate::run::{Additions, Changes, reopen};
use crate::store::{Operation, RunFolder};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tickmark resume runs/first --max-cost 50")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Lift the run's cost limit
    #[arg(long, conflicts_with = "max_cost")]
    no_max_cost: bool,
    /// Where the run's corpus is now, if it has moved
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// Go on here with a run that was on a cluster
    #[arg(long, conflicts_with = "cluster")]
    local: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pace: Pace,
}

impl Args {
    pub async fn run(self) -> Done {
        let env = Env::load()?;
        let stored = RunFolder::open(&self.run)?;
        let mut rules = benchmarks::rules_of(&stored.manifest)?;
        let has_episodes_left = stored
            .summaries()?
            .iter()
            .any(|(_, summary)| !summary.is_final());
        if has_episodes_left && let Some(note) = rules.wording_note(&stored.manifest.settings) {
            say(format!("note: {note}"));
        }
        if has_episodes_left && !self.local {
            // The stored address has no credentials, so one that is given comes first.
            let cluster = self
                .pace
                .cluster
                .as_ref()
                .or(stored.manifest.operation.cluster.as_ref());
            use_cluster(&mut rules, cluster.map(String::as_str), &env).await?;
        }
        let changes = Changes {
            operation: self.changed(stored.manifest.operation),
            config: self.pace.config,
            additions: Additions::default(),
        };
        carry_out(reopen(&self.run, env, changes, &rules)?, self.json).await
    }

    fn changed(&self, mut operation: Operation) -> Operation {
        self.pace.apply(&mut operation);
        if self.local {
            operation.cluster = None;
        }
        if self.no_max_cost {
            operation.max_cost = None;
        }
        if !self.corpus.is_empty() {
            let absolute = |folder: &PathBuf| std::path::absolute(folder).unwrap_or(folder.clone());
            operation.corpus_folders = self.corpus.iter().map(absolute).collect();
        }
        operation
    }
}
