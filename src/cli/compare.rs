//! `tickmark compare`: tests whether one model is better than another.

use super::Done;
use super::options::{Runs, style};
use super::output::{print, print_json, say};
use crate::grading::compare::compare;
use crate::grading::scoreboard::Report;
use crate::report::{baseline, comparison, notes::notes};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark compare runs/first\n  \
        tickmark compare runs/variants --baseline plain\n  \
        tickmark compare runs/candidate runs/baseline --fail-if-worse --markdown")]
pub struct Args {
    #[command(flatten)]
    runs: Runs,
    /// Hold each other variant or model against this one, in one row each
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// Print JSON
    #[arg(long, conflicts_with = "markdown")]
    json: bool,
    /// Print Markdown, as for a pull request
    #[arg(long)]
    markdown: bool,
    /// Exit 1 if a model of the first run (in a lone run, its first model; with --baseline, any other) is worse at a Holm-corrected p below 0.05, or was graded by other rubrics
    #[arg(long)]
    fail_if_worse: bool,
}

impl Args {
    pub fn run(self) -> Done {
        let runs = self.runs.selection().open()?;
        for results in &runs {
            crate::benchmarks::check_comparable(results)?;
        }
        let comparison = compare(&runs, self.baseline.as_deref())?;
        if self.json {
            print_json(&comparison)?;
        } else {
            let notes = notes(&Report::of(&runs));
            let style = style(self.markdown);
            print(match &comparison.baseline {
                Some(name) => baseline::write(&comparison, name, &notes, style),
                None => comparison::write(&comparison, &notes, style),
            })?;
        }
        let mut passes_gate = true;
        for pair in &comparison.pairs {
            if self.fail_if_worse && pair.is_regression() {
                passes_gate = false;
                say(format!(
                    "The gate fails: {} is worse than {} at p below 0.05",
                    pair.a, pair.b
                ));
            }
            if self.fail_if_worse && pair.is_beyond_the_gate() {
                passes_gate = false;
                say(format!(
                    "The gate fails: {} and {} were graded by different rubrics. {}",
                    pair.a,
                    pair.b,
                    comparison::GRADE_ALIKE
                ));
            }
        }
        Ok(comparison.complete && passes_gate)
    }
}
