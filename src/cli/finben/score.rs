//! `tickmark finben score`.

use std::path::PathBuf;

use super::{Checkpoints, Done};
use crate::benchmarks::finben::neural::Neural;
use crate::benchmarks::finben::replies::Replies;
use crate::benchmarks::finben::scoring::Scoring;
use crate::benchmarks::finben::{datasets, rows};
use crate::cli::output::{print, print_json};
use crate::report::{Style, own_scores};

/// Score replies that were made elsewhere
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        tickmark finben score tsa --data tsa.jsonl --replies replies.jsonl --scoring reference")]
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
        let replies = Replies::read(&self.replies, &rows)?;
        let mut neural = self.checkpoints.apply(Neural::default())?;
        let scores = replies.score(dataset, self.scoring, &mut neural)?;
        if self.json {
            print_json(&scores.flat_json())?;
        } else {
            print(own_scores::write(&scores.tables(), Style::Terminal))?;
        }
        Ok(replies.is_complete())
    }
}
