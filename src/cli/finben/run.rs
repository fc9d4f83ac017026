use std::path::{Path, PathBuf};

use super::{Checkpoints, Common, Done};
use crate::base::error::{InputError, bad_input};
use crate::benchmarks::finben::datasets::{self, Dataset};
use crate::benchmarks::finben::scoring::Scoring;
use crate::benchmarks::finben::{Options, hub, questions, rows};
use crate::cli::options::count;

/// Run models on datasets, tasks or spectrums
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tickmark finben run fomc tatqa --model openai/gpt-5.5 --limit 200 --shots 3\n  tickmark finben run fpb --data fpb.jsonl --model vllm/my-model"
)]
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
    #[arg(long, value_name = "K", default_value_t = 0, alias = "few-shot", value_parser = clap::value_parser!(u32).range(..=1000))]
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
        let (chosen, net, shots, seed) = (
            datasets::select(&self.names)?,
            self.common.pace.services()?.net,
            self.shots as usize,
            self.common.seed,
        );
        let mut all = Vec::new();
        for dataset in &chosen {
            let rows = match &self.data {
                Some(folder) if folder.is_dir() => rows::read(dataset, &file_in(folder, dataset)?)?,
                Some(_) if chosen.len() > 1 => bad_input!(
                    "one file cannot hold {} datasets. Give --data a folder with a file named after each",
                    chosen.len()
                ),
                Some(file) => rows::read(dataset, file)?,
                None => hub::rows(&net, dataset).await?,
            };
            all.extend(questions(
                dataset,
                rows,
                self.limit.unwrap_or(usize::MAX),
                shots,
                seed,
            ));
        }
        self.common
            .run(
                "finben",
                all,
                Options::Datasets {
                    scoring: self.scoring,
                    shots,
                    seed,
                },
                self.checkpoints,
            )
            .await
    }
}

fn file_in(folder: &Path, dataset: &Dataset) -> Result<PathBuf, InputError> {
    let stem = |file: &PathBuf| {
        file.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let files = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let own = files
        .filter(|file| datasets::find(&stem(file)).is_ok_and(|found| found.name == dataset.name));
    let missing = || {
        InputError::in_file(
            folder,
            format!(
                "it has no rows of {}. Add them as {}.jsonl",
                dataset.title, dataset.name
            ),
        )
    };
    own.min_by_key(|file| (stem(file) != dataset.name, file.clone()))
        .ok_or_else(missing)
}
