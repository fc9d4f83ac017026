//! `tickmark calibrate`: scores judges against labelled answers.

use std::path::PathBuf;

use super::Done;
use super::options::{JudgePrompt, Pace, count};
use super::output::{print, print_json, say};
use crate::base::stats::sample;
use crate::base::text::counted;
use crate::grading::Results;
use crate::grading::jury::calibration::{Calibration, Labelled, calibrate, read};
use crate::grading::review::agreement;
use crate::report::calibration;
use crate::run::{check_priced, choose_judges};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark calibrate runs/first\n  \
        tickmark calibrate labelled.csv --judge builtin/numeric --judge openai/gpt-5.5 \
        --sample 200")]
pub struct Args {
    /// A reviewed run, FinanceBench's results, or a table with question, gold answer (or criteria), answer and label
    file: PathBuf,
    /// A judge to score [default: a run's recorded votes, or else the default jury]
    #[arg(long, value_name = "MODEL")]
    judge: Vec<String>,
    #[command(flatten)]
    judge_prompt: JudgePrompt,
    /// Use a random sample of this many answers
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    sample: Option<usize>,
    /// The sample's seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pace: Pace,
}

impl Args {
    pub async fn run(self) -> Done {
        let calibration = if self.file.is_dir() {
            self.against_reviewers().await?
        } else {
            self.ask_judges(self.sampled(read(&self.file)?)).await?
        };
        if self.json {
            print_json(&calibration)?;
        } else {
            print(calibration::write(&calibration))?;
        }
        Ok(calibration.judges.iter().all(|judge| judge.errors == 0))
    }

    async fn against_reviewers(&self) -> anyhow::Result<Calibration> {
        let results = Results::open(&self.file, None)?;
        let checks = self.sampled(agreement::labelled_checks(&results)?);
        let calibration = if self.judge.is_empty() {
            agreement::of_recorded_votes(&results, &checks)
        } else {
            self.ask_judges(agreement::items(&checks)).await?
        };
        Ok(Calibration {
            reviewers: Some(agreement::between_reviewers(&checks)),
            ..calibration
        })
    }

    fn sampled<T>(&self, items: Vec<T>) -> Vec<T> {
        match self.sample {
            Some(size) => sample(items, size, self.seed),
            None => items,
        }
    }

    async fn ask_judges(&self, items: Vec<Labelled>) -> anyhow::Result<Calibration> {
        let prompts = self.judge_prompt.options()?.prompts_for(&[]);
        let services = self.pace.services()?;
        let judges = choose_judges(&self.judge, &services, &mut Vec::new())?;
        if self.pace.max_cost.is_some() {
            check_priced(&judges)?;
        }
        let names: Vec<String> = judges.iter().map(|judge| judge.name.clone()).collect();
        say(format!(
            "Judging {} with {}",
            counted(items.len(), "answer"),
            names.join(", ")
        ));
        let jury = services.jury(&judges, &prompts)?;
        let parallelism = self.pace.operation().parallelism;
        Ok(calibrate(&jury, &names, &items, parallelism).await?)
    }
}
