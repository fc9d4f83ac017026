//! `tickmark trend`: follows scores, cost and latency from run to run.

use std::path::PathBuf;

use super::Done;
use super::options::{Runs, style};
use super::output::{print, print_json, save_charts, say};
use crate::grading::trend::Trend;
use crate::report::{charts, trend};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark trend runs/*\n  \
        tickmark trend runs/monday runs/friday --json")]
pub struct Args {
    #[command(flatten)]
    runs: Runs,
    /// Print JSON
    #[arg(long, conflicts_with = "markdown")]
    json: bool,
    /// Print Markdown, as for a pull request
    #[arg(long)]
    markdown: bool,
    /// Also save the charts in this folder, as SVG files for slides
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Done {
        let trend = Trend::of(self.runs.selection().open()?);
        if let Some(folder) = &self.svg {
            save_charts(folder, &charts::trend::charts(&trend))?;
        }
        if self.json {
            print_json(&trend)?;
        } else {
            print(trend::write(&trend, style(self.markdown)))?;
        }
        if !trend.complete {
            say("The result is incomplete: some episodes are unscored.");
        }
        Ok(trend.complete)
    }
}
