//! `tickmark show`: prints a question's episodes.

use std::path::PathBuf;

use super::Done;
use super::output::{print, print_json};
use crate::grading::Results;
use crate::report::episode::{self, Detail};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tickmark show runs/first margin --trial 2")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// The question's id, or its number
    question: String,
    /// Only this model's
    #[arg(long)]
    model: Option<String>,
    /// Only this trial's
    #[arg(long, value_name = "N")]
    trial: Option<u32>,
    /// Use the grading of this name, and not the latest
    #[arg(long, value_name = "NAME")]
    grading: Option<String>,
    /// Do not shorten messages and results
    #[arg(long)]
    full: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Done {
        let results = Results::open(&self.run, self.grading.as_deref())?;
        let episodes = results.select(&self.question, self.model.as_deref(), self.trial)?;
        let details: Vec<Detail> = episodes
            .iter()
            .map(|episode| Detail::open(&results, episode))
            .collect::<Result<_, _>>()?;
        if self.json {
            let whole: Vec<_> = details
                .iter()
                .map(|detail| detail.to_json(usize::MAX))
                .collect();
            print_json(&whole)?;
        } else {
            print(episode::write(&details, self.full))?;
        }
        Ok(true)
    }
}
