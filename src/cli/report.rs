//! `tickmark report`: prints the scoreboard.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Done;
use super::audit::complete_audits;
use super::options::{Runs, fraction, style};
use super::output::{print, print_json, save, save_charts, say};
use crate::base::error::bad_input;
use crate::grading::Results;
use crate::grading::jury::score::reaches;
use crate::grading::scoreboard::Report;
use crate::grading::scoreboard::slices::Slices;
use crate::report::rows::{Rows, Table};
use crate::report::scoreboard::Extras;
use crate::report::{Style, charts, own_scores, percent, scoreboard};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  \
        tickmark report runs/first\n  \
        tickmark report runs/first --by Difficulty --svg charts\n  \
        tickmark report runs/first --csv --rows checks > checks.csv\n  \
        tickmark report runs/first runs/second --html report.html\n  \
        tickmark report runs/first --markdown --fail-under 0.6",
    group = clap::ArgGroup::new("format").args(["json", "csv", "html", "markdown"]),
    group = clap::ArgGroup::new("table").args(["json", "csv"]),
)]
pub struct Args {
    #[command(flatten)]
    runs: Runs,
    /// Add the columns in which nothing is known, every pass@k and each judge's own scores
    #[arg(long)]
    full: bool,
    /// Score each value of a tag: an extra column of the questions' sheet, such as Difficulty
    #[arg(long, value_name = "COLUMN", conflicts_with = "html")]
    by: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print a table for a spreadsheet
    #[arg(long)]
    csv: bool,
    /// What each row of that table is [default: episodes]. With --json, print such a table as JSON
    #[arg(long, requires = "table", conflicts_with_all = ["html", "markdown"])]
    rows: Option<Rows>,
    /// Write the viewer, with every episode, as one file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also save the charts in this folder, as SVG files for slides
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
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
        for path in &selection.paths {
            complete_audits(path);
        }
        let runs = selection.open()?;
        let report = Report::of(&runs);
        if self.fail_under.is_some()
            && let Some(ungraded) = runs.iter().find(|results| results.grading.is_none())
        {
            bad_input!(
                "--fail-under tests Partial Credit, and {} has none: no jury graded it",
                ungraded.run.path.display()
            );
        }
        let slices = self
            .by
            .map(|column| Slices::of(&runs, &column))
            .transpose()?;
        let slices = slices.as_ref();
        if let Some(folder) = &self.svg {
            save_charts(folder, &charts::scoreboard::charts(&report, slices))?;
        }
        if let Some(file) = &self.html {
            save(file, &selection.html(&runs)?)?;
        } else if self.csv {
            let rows = self.rows.unwrap_or_default();
            print(Table::of(&report, &runs, rows, slices)?.to_csv()?)?;
        } else if let Some(rows) = self.rows {
            let rows = match rows {
                Rows::Episodes => Rows::EpisodesWithText,
                other => other,
            };
            print(json!(Table::of(&report, &runs, rows, slices)?).to_string())?;
        } else if self.json {
            print_json(&to_json(&report, &runs, slices))?;
        } else {
            let extras = Extras {
                full: self.full,
                slices,
            };
            print(to_text(&report, &runs, style(self.markdown), extras))?;
        }
        if !report.complete && (self.json || self.csv || self.html.is_some()) {
            say("The result is incomplete: some episodes are unscored.");
        }
        let passes_gate = self
            .fail_under
            .is_none_or(|least| all_reach(&report, least));
        Ok(report.complete && passes_gate)
    }
}

fn to_json(report: &Report, runs: &[Results], slices: Option<&Slices>) -> Value {
    let mut all = json!(report);
    if let Some(slices) = slices {
        all["by"] = json!(slices.column);
        for (index, by_value) in slices.models.iter().enumerate() {
            all["models"][index]["slices"] = json!(by_value);
        }
    }
    for (benchmark, scores) in own_scores::by_benchmark(runs, |scores| scores.json) {
        all[benchmark] = scores;
    }
    all
}

fn to_text(report: &Report, runs: &[Results], style: Style, extras: Extras) -> String {
    let mut pages = Vec::new();
    for scores in runs.iter().filter_map(own_scores::of) {
        pages.push(own_scores::write_fitted(&scores.tables, style, extras.full));
    }
    pages.push(scoreboard::write_with(report, style, extras));
    pages.join("\n\n")
}

/// Whether every model's Partial Credit reaches `least`. Each that does not is named.
fn all_reach(report: &Report, least: f64) -> bool {
    let mut all_reach = true;
    for model in &report.models {
        let mean = model.partial_credit.mean;
        if mean.is_none_or(|mean| !reaches(mean, least)) {
            all_reach = false;
            say(format!(
                "{}: Partial Credit {} does not reach {}",
                model.label,
                percent(mean),
                percent(Some(least))
            ));
        }
    }
    all_reach
}
