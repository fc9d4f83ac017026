//! `tickmark resume`: goes on with a run.

use std::path::PathBuf;

use super::Done;
use super::continuing::Continuing;
use super::job::carry_out;
use crate::base::env::Env;
use crate::benchmarks;
use crate::run::reopen;
use crate::store::RunFolder;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tickmark resume runs/first --max-cost 50")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Lift the run's cost limit
    #[arg(long, conflicts_with = "max_cost")]
    no_max_cost: bool,
    #[command(flatten)]
    continuing: Continuing,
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
        if has_episodes_left {
            self.continuing
                .prepare(&mut rules, &stored.manifest, &env)
                .await?;
        }
        let changes = self
            .continuing
            .changes(&stored.manifest, self.no_max_cost)?;
        let job = reopen(&self.run, env, changes, &rules)?;
        carry_out(job, self.continuing.json).await
    }
}
