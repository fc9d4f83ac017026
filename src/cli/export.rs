//! `tickmark export`: writes a run as another harness's logs, or as training data.

use std::path::PathBuf;

use super::Done;
use super::options::fraction;
use super::output::{print, say};
use crate::base::error::bad_input;
use crate::base::text::counted;
use crate::benchmarks;
use crate::grading::Results;
use crate::report::formats::{export_atif, export_chat, export_inspect};
use crate::report::questions::training_notice;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// One Agent Trajectory Interchange Format file for each episode
    Atif,
    /// One Inspect AI log for each model
    Inspect,
    /// One JSONL file for each model, in OpenAI's layout for fine-tuning
    Chat,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark export runs/first --format inspect --out logs\n  \
        tickmark export runs/first --format chat --min-score 0.8 --out training")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    #[arg(long, value_enum)]
    format: Format,
    /// The folder to write into
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// For chat, keep only the episodes whose Partial Credit reaches this, such as 0.8 or 80%
    #[arg(long, value_name = "SCORE", value_parser = fraction)]
    min_score: Option<f64>,
    /// Use the grading of this name, and not the latest
    #[arg(long, value_name = "NAME")]
    grading: Option<String>,
}

impl Args {
    pub fn run(self) -> Done {
        if self.min_score.is_some() && self.format != Format::Chat {
            bad_input!("--min-score is for --format chat. Other logs hold every episode");
        }
        let results = Results::open(&self.run, self.grading.as_deref())?;
        let written = match self.format {
            Format::Atif => counted(export_atif(&results, &self.out)?, "file"),
            Format::Inspect => counted(export_inspect(&results, &self.out)?, "file"),
            Format::Chat => self.training_data(&results)?,
        };
        print(format!("Wrote {written} to {}", self.out.display()))?;
        if let Some(notice) = training_notice(&results.run.set) {
            say(notice);
        }
        let is_complete = results.episodes.iter().all(|episode| episode.is_complete());
        if !is_complete {
            say("The result is incomplete: some episodes are unscored.");
        }
        Ok(is_complete)
    }

    /// Says what was left out, and returns words for what was written.
    fn training_data(&self, results: &Results) -> anyhow::Result<String> {
        benchmarks::check_trainable(&results.run.manifest)?;
        if self.min_score.is_some() && results.grading.is_none() {
            let run = self.run.display();
            bad_input!(
                "--min-score tests Partial Credit, and {run} has none. Use `tickmark grade` first"
            );
        }
        let data = export_chat(results, self.min_score, &self.out)?;
        for (omission, episodes) in data.left_out {
            say(format!(
                "Left out {} {}.",
                counted(episodes, "episode"),
                omission.reason()
            ));
        }
        Ok(format!(
            "{} from {}, in {},",
            counted(data.examples, "example"),
            counted(data.episodes, "episode"),
            counted(data.files, "file")
        ))
    }
}
