//! `tickmark extend`: adds questions, trials, models or variants to a run.

use std::path::PathBuf;

use serde_json::json;

use super::Done;
use super::continuing::Continuing;
use super::job::carry_out;
use super::options::Generated;
use super::output::{print, print_json, say};
use crate::base::env::Env;
use crate::base::text::counted;
use crate::benchmarks;
use crate::grading::Results;
use crate::report::estimate;
use crate::run::estimate::CostEstimate;
use crate::run::{Extending, ExtensionPlan};
use crate::store::RunFolder;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  \
        tickmark extend runs/first --trials 5\n  \
        tickmark extend runs/first --variant careful\n  \
        tickmark extend runs/first --questions more.xlsx --model openai/gpt-5.5 --dry-run",
    group = clap::ArgGroup::new("added")
        .args(["questions", "trials", "model", "variant"])
        .required(true)
        .multiple(true),
)]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// A set whose questions are added, unless the run has them
    #[arg(long, value_name = "SET")]
    questions: Option<String>,
    /// How many trials the run is to have in all
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    trials: Option<u32>,
    /// A model to add, as provider/name
    #[arg(long, value_name = "MODEL")]
    model: Vec<String>,
    /// A variant to add, from [variants.NAME] in tickmark.toml
    #[arg(long, value_name = "NAME")]
    variant: Vec<String>,
    /// Say what would be played and about what it would cost, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Lift the run's cost limit
    #[arg(long, conflicts_with = "max_cost")]
    no_max_cost: bool,
    #[command(flatten)]
    continuing: Continuing,
    #[command(flatten)]
    generated: Generated,
}

impl Args {
    pub async fn run(self) -> Done {
        let env = Env::load()?;
        let stored = RunFolder::open(&self.run)?.manifest;
        let mut extending = Extending {
            set: None,
            trials: self.trials,
            models: self.model,
            variants: self.variant,
        };
        if let Some(name) = &self.questions {
            let set = self.generated.load(name, &env).await?;
            benchmarks::check_fits(&stored, name, &set)?;
            extending.set = Some(set);
        }
        let mut rules = benchmarks::rules_of(&stored)?;
        self.continuing.prepare(&mut rules, &stored, &env).await?;
        let changes = self.continuing.changes(&stored, self.no_max_cost)?;
        let plan = extending.plan(&self.run, env, changes, &rules)?;
        for note in &plan.notes {
            say(format!("note: {note}"));
        }
        if !self.dry_run {
            say(describe(&plan));
            return carry_out(plan.start()?, self.continuing.json).await;
        }
        let cost = CostEstimate::of_extension(&plan.run, &Results::open(&self.run, None)?)?;
        if self.continuing.json {
            print_json(&to_json(&plan, &cost))?;
        } else {
            print(describe(&plan))?;
            if plan.episodes_added > 0 {
                print(estimate::write("The extension", &cost, None))?;
            }
        }
        Ok(true)
    }
}

fn describe(plan: &ExtensionPlan) -> String {
    let run = &plan.run;
    format!(
        "The run gains {} and has {} to play, of {} in all ({} × {} × {})",
        counted(plan.episodes_added, "episode"),
        plan.episodes_to_play,
        run.episodes().len(),
        counted(run.set.questions.len(), "question"),
        counted(run.manifest.trials as usize, "trial"),
        counted(run.manifest.agents.len(), "agent"),
    )
}

fn to_json(plan: &ExtensionPlan, cost: &CostEstimate) -> serde_json::Value {
    let run = &plan.run;
    json!({
        "questions": run.set.questions.len(),
        "trials": run.manifest.trials,
        "episodes": run.episodes().len(),
        "episodes_added": plan.episodes_added,
        "episodes_to_play": plan.episodes_to_play,
        "estimate": cost,
        "notes": plan.notes,
    })
}
