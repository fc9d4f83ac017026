use std::path::PathBuf;

use serde_json::json;

use super::{Checkpoints, Done};
use crate::benchmarks::finben::neural::Neural;
use crate::benchmarks::finben::results::{DatasetScore, Scores};
use crate::benchmarks::finben::scoring::{Scoring, score};
use crate::benchmarks::finben::{datasets, rows};
use crate::cli::output::{print, print_json};
use crate::report::{Style, own_scores};

/// Score replies that were made elsewhere
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tickmark finben score tsa --data tsa.jsonl --replies replies.jsonl --scoring reference"
)]
pub struct Args {
    /// The dataset's name
    dataset: String,
    /// Its rows, as JSONL, CSV or parquet
    #[arg(long, value_name = "ROWS")]
    data: PathBuf,
    /// A table of id and reply
    #[arg(long, value_name = "FILE")]
    replies: PathBuf,
    /// How replies are read
    #[arg(long, value_enum, default_value = "sound")]
    scoring: Scoring,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    checkpoints: Checkpoints,
}

impl Args {
    pub fn run(self) -> Done {
        let dataset = datasets::find(&self.dataset)?;
        let rows = rows::read(dataset, &self.data)?;
        let (replies, mut neural) = (
            crate::benchmarks::finben::replies::read(&self.replies, &rows)?,
            self.checkpoints.apply(Neural::default())?,
        );
        let answered: Vec<_> = rows
            .iter()
            .zip(&replies)
            .filter_map(|(row, reply)| Some((row, reply.as_deref()?)))
            .collect();
        let (name, complete) = (
            self.replies
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy(),
            answered.len() == rows.len(),
        );
        let result = DatasetScore::over_trials(
            dataset,
            &name,
            &[neural.add_to(score(dataset, self.scoring, &answered))?],
            complete,
            0,
        );
        let scores = Scores::new(self.scoring, vec![result], &neural);
        let mut all = json!(scores.results[0]);
        (all["scoring"], all["notes"]) = (json!(self.scoring), json!(scores.notes));
        if self.json {
            print_json(&all)
        } else {
            print(own_scores::write(&scores.tables(), Style::Terminal))
        }
        .map(|()| complete)
    }
}
