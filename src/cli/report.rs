use std::path::PathBuf;

use super::Done;
use super::options::{Runs, fraction, style};
use super::output::{print, print_json, say};
use crate::base::blob::{Keep, write_whole};
use crate::base::error::{InputError, bad_input};
use crate::grading::scoreboard::Report;
use crate::report::{csv, own_scores, percent, scoreboard};

/// Print the scoreboard: scores, tool mix, tokens, latency and the jury's health
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tickmark report runs/first\n  tickmark report runs/first runs/second --html report.html\n  tickmark report runs/first --markdown --fail-under 0.6",
    group = clap::ArgGroup::new("format").args(["json", "csv", "html", "markdown"]),
)]
pub struct Args {
    #[command(flatten)]
    runs: Runs,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print one row for each episode
    #[arg(long)]
    csv: bool,
    /// Write the viewer, with every episode, as one file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print Markdown, as for a pull request
    #[arg(long)]
    markdown: bool,
    /// Exit 1 if any model's Partial Credit is below this, such as 0.6 or 60%
    #[arg(long, value_name = "SCORE", value_parser = fraction)]
    fail_under: Option<f64>,
}

impl Args {
    pub fn run(self) -> Done {
        let selection = self.runs.selection();
        let runs = selection.open()?;
        let report = Report::of(&runs);
        if let Some(results) = runs
            .iter()
            .find(|results| self.fail_under.is_some() && results.grading.is_none())
        {
            bad_input!(
                "--fail-under tests Partial Credit, and {} has none: no jury graded it",
                results.run.path.display()
            );
        }
        match &self.html {
            Some(file) => {
                write_whole(file, &[selection.html(&runs)?.as_bytes()], Keep::Loosely).map_err(
                    |error| InputError::in_file(file, format!("cannot be written: {error}")),
                )?;
                say(format!("Wrote {}", file.display()));
            }
            None if self.json => {
                let mut all = serde_json::json!(report);
                for (benchmark, scores) in own_scores::by_benchmark(&runs, |scores| scores.json) {
                    all[benchmark] = scores;
                }
                print_json(&all)?;
            }
            None if self.csv => print(csv::write(&report)?)?,
            None => {
                let own = runs
                    .iter()
                    .filter_map(own_scores::of)
                    .map(|scores| own_scores::write(&scores.tables, style(self.markdown)));
                print(
                    own.chain([scoreboard::write(&report, style(self.markdown))])
                        .collect::<Vec<_>>()
                        .join("\n\n"),
                )?;
            }
        }
        if !report.complete && (self.json || self.csv || self.html.is_some()) {
            say("The result is incomplete: some episodes are unscored.");
        }
        let is_under = |mean: Option<f64>| {
            self.fail_under
                .is_some_and(|least| mean.is_none_or(|mean| mean < least - 1e-12))
        };
        let under: Vec<_> = report
            .models
            .iter()
            .filter(|model| is_under(model.partial_credit.mean))
            .collect();
        under.iter().for_each(|model| {
            say(format!(
                "{}: Partial Credit {} does not reach {}",
                model.label,
                percent(model.partial_credit.mean),
                percent(self.fail_under)
            ))
        });
        Ok(report.complete && under.is_empty())
    }
}
