//! `tickmark export`: writes a run as another harness's logs.

use std::path::PathBuf;

use super::Done;
use super::output::{print, say};
use crate::base::text::counted;
use crate::grading::Results;
use crate::report::formats::{Format, export};
use crate::report::questions::training_notice;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tickmark export runs/first --format inspect --out logs")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    #[arg(long, value_enum)]
    format: Format,
    /// The folder to write into
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Use the grading of this name, and not the latest
    #[arg(long, value_name = "NAME")]
    grading: Option<String>,
}

impl Args {
    pub fn run(self) -> Done {
        let results = Results::open(&self.run, self.grading.as_deref())?;
        let files = counted(export(&results, self.format, &self.out)?, "file");
        print(format!("Wrote {files} to {}", self.out.display()))?;
        if let Some(notice) = training_notice(&results.run.set) {
            say(notice);
        }
        let is_complete = results.episodes.iter().all(|episode| episode.is_complete());
        if !is_complete {
            say("The result is incomplete: some episodes are unscored.");
        }
        Ok(is_complete)
    }
}
