//! `tickmark finben run`.

use std::path::PathBuf;

use super::{Checkpoints, Common, Done};
use crate::benchmarks::finben::scoring::Scoring;
use crate::benchmarks::finben::{Options, Selection, datasets, source};
use crate::cli::options::count;

/// Run models on datasets, tasks or spectrums
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark finben run fomc tatqa --model openai/gpt-5.5 --limit 200 --shots 3\n  \
        tickmark finben run fpb --data fpb.jsonl --model vllm/my-model")]
pub struct Args {
    /// Datasets (fpb), tasks (sentiment), abilities (extraction), spectrums (I, II), or all
    #[arg(value_name = "WHAT", required = true, value_delimiter = ',')]
    names: Vec<String>,
    /// The rows, as JSONL, CSV or parquet; or a folder with a file named after each dataset [default: Hugging Face]
    #[arg(long, value_name = "PATH")]
    data: Option<PathBuf>,
    /// Use only the first N rows of each dataset
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    limit: Option<usize>,
    /// Solved examples before each prompt
    #[arg(long, value_name = "K", default_value_t = 0, alias = "few-shot")]
    #[arg(value_parser = clap::value_parser!(u32).range(..=1000))]
    shots: u32,
    /// How replies are read
    #[arg(long, value_enum, default_value = "sound")]
    scoring: Scoring,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    checkpoints: Checkpoints,
}

impl Args {
    pub async fn run(self) -> Done {
        let datasets = datasets::select(&self.names)?;
        let net = self.common.pace.services()?.net;
        let selection = Selection {
            limit: self.limit,
            shots: self.shots as usize,
            seed: self.common.seed,
        };
        let questions = source::questions(&datasets, self.data.as_deref(), selection, &net).await?;
        let options = Options::Datasets {
            scoring: self.scoring,
            shots: selection.shots,
            seed: selection.seed,
        };
        self.common
            .run("finben", questions, options, self.checkpoints)
            .await
    }
}
