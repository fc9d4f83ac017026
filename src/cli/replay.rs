//! `tickmark replay`: plays a run again from its recording.

use std::path::PathBuf;

use super::Done;
use super::output::print;
use crate::base::env::Env;
use crate::benchmarks;
use crate::report;
use crate::run::replay::{LiveTools, replay};
use crate::store::RunFolder;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark replay runs/first\n  \
        tickmark replay runs/first --rerun-tools")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Keep the replay as a run in this new folder
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// Run every tool for real against the recorded model turns, and show each result that changed
    #[arg(long)]
    rerun_tools: bool,
    /// The corpus for those tools, if it has moved or is to be another
    #[arg(long, value_name = "DIR", requires = "rerun_tools")]
    corpus: Vec<PathBuf>,
}

impl Args {
    pub async fn run(self) -> Done {
        let run = RunFolder::open(&self.run)?;
        let rules = benchmarks::rules_of(&run.manifest)?;
        let scratch = tempfile::tempdir()?;
        let out = self.out.as_deref().unwrap_or(scratch.path());
        let mut live_tools = None;
        if self.rerun_tools {
            live_tools = Some(LiveTools {
                env: Env::load()?,
                corpus: self.corpus,
            });
        }
        let replayed = replay(&self.run, out, live_tools, &rules).await?;
        let note = rules.wording_note(&run.manifest.settings);
        print(report::replay::write(
            &run,
            &replayed,
            self.rerun_tools,
            note,
        ))?;
        Ok(replayed.diverged.is_empty())
    }
}
