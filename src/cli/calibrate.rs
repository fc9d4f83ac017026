//! `tickmark calibrate`: scores judges against labelled answers.

use std::path::PathBuf;

use super::Done;
use super::options::{JudgePrompt, Pace, count};
use super::output::{print, print_json, say};
use crate::base::stats::sample;
use crate::base::text::counted;
use crate::grading::jury::calibration::{calibrate, read};
use crate::report::calibration;
use crate::run::{check_priced, choose_judges};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        tickmark calibrate labelled.csv --judge builtin/numeric --judge openai/gpt-5.5 \
        --sample 200")]
pub struct Args {
    /// FinanceBench's results, or a table with question, gold answer (or criteria), answer and label
    file: PathBuf,
    /// A judge to score [default: the default jury]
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
        let mut items = read(&self.file)?;
        let prompts = self.judge_prompt.options()?.prompts_for(&[]);
        let services = self.pace.services()?;
        if let Some(size) = self.sample {
            items = sample(items, size, self.seed);
        }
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
        let calibration = calibrate(&jury, &names, &items, parallelism).await?;
        if self.json {
            print_json(&calibration)?;
        } else {
            print(calibration::write(&calibration))?;
        }
        Ok(calibration.judges.iter().all(|judge| judge.errors == 0))
    }
}
