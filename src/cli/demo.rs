//! `tickmark demo`: runs the starter set with recorded models.

use std::path::PathBuf;

use super::Done;
use super::job::carry_out;
use super::output::{fresh_folder, print, quoted};
use crate::base::config::Config;
use crate::base::env::Env;
use crate::benchmarks::{Benchmark, Research};
use crate::questions::builtin;
use crate::run::Setup;
use crate::run::demo::{AGENTS, JUDGES, MAX_TURNS, record, trials};
use crate::store::RunFolder;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tickmark demo --out runs/demo")]
pub struct Args {
    /// The new run's folder [default: under runs/]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// Print new recordings, made from these live runs of the starter set
    #[arg(long, value_name = "RUN", num_args = 1.., hide = true)]
    record: Vec<PathBuf>,
}

impl Args {
    pub async fn run(self) -> Done {
        if !self.record.is_empty() {
            let runs: Vec<RunFolder> = self
                .record
                .iter()
                .map(|path| RunFolder::open(path))
                .collect::<Result<_, _>>()?;
            print(record(&runs)?.trim_end())?;
            return Ok(true);
        }
        let out = self.out.unwrap_or_else(|| fresh_folder(None, "demo"));
        let mut setup = Setup {
            models: AGENTS.map(str::to_owned).to_vec(),
            judges: Some(JUDGES.map(str::to_owned).to_vec()),
            ..Research.setup(builtin::starter()?)
        };
        setup.settings.max_turns = Some(MAX_TURNS);
        let mut plan = setup.plan(Env::default(), Config::default()).await?;
        for (agent, name) in AGENTS.into_iter().enumerate() {
            for trial in trials(name) + 1..=plan.manifest.trials {
                plan.manifest
                    .leave_out(agent, trial, plan.set.questions.len());
            }
        }
        let is_complete = carry_out(plan.start(&out)?, false).await?;
        print(format!(
            "\nThe loop, the tools and the scoring ran for real, over condensed sample documents. \
             Only the agents' and judges'\n\
             replies were replayed from recordings, and the verdicts are model-labelled.\n\n\
             Look inside:       tickmark view {}\n\
             Run a live model:  OPENAI_API_KEY=... tickmark run starter --model openai/gpt-5.5",
            quoted(&out)
        ))?;
        Ok(is_complete)
    }
}
