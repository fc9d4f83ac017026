use std::path::PathBuf;

use super::Done;
use super::output::print;
use crate::base::error::bad_input;
use crate::grading::Results;
use crate::store::{Overrule, RunFolder};

/// Put your own ruling on one check on the record, over the jury's
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tickmark overrule runs/first margin --model openai/gpt-5.5 --trial 2 --check 1 --pass --reason \"Same figure, in billions\"",
    group = clap::ArgGroup::new("ruling").args(["pass", "fail"]).required(true),
)]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// The question's id
    question: String,
    /// Needed where the run has several
    #[arg(long)]
    model: Option<String>,
    /// Needed where the run has several
    #[arg(long, value_name = "N")]
    trial: Option<u32>,
    /// The check's number, as `show` prints it
    #[arg(long, value_name = "N")]
    check: usize,
    /// The check passes
    #[arg(long)]
    pass: bool,
    /// The check fails
    #[arg(long)]
    fail: bool,
    /// Why
    #[arg(long)]
    reason: String,
    /// Who rules [default: your login name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
}

impl Args {
    pub fn run(self) -> Done {
        let (run, results) = (
            RunFolder::open_to_write(&self.run)?,
            Results::open(&self.run, None)?,
        );
        let [episode] = results.select(&self.question, self.model.as_deref(), self.trial)?[..]
        else {
            let open = [
                (
                    "--model",
                    self.model.is_none() && run.manifest.agents.len() > 1,
                ),
                ("--trial", self.trial.is_none() && run.manifest.trials > 1),
            ];
            let flags: Vec<&str> = open
                .into_iter()
                .filter_map(|(flag, is_open)| is_open.then_some(flag))
                .collect();
            bad_input!(
                "several episodes have this question. Say which with {}",
                flags.join(" and ")
            );
        };
        let Some(judged) = self
            .check
            .checked_sub(1)
            .and_then(|index| episode.checks.get(index))
        else {
            bad_input!(
                "there is no check {}: the episode has {} to rule on, counted from 1",
                self.check,
                episode.checks.len()
            );
        };
        if self.reason.trim().is_empty() {
            bad_input!("--reason is empty. Say why, for whoever reads the run later");
        }
        let by = self
            .by
            .or_else(|| {
                ["USER", "USERNAME"]
                    .into_iter()
                    .find_map(|name| std::env::var(name).ok())
            })
            .unwrap_or_else(|| "unnamed".into());
        let criteria = judged.check.criteria.clone();
        run.add_overrule(&Overrule {
            item: run.item(episode.id, self.check - 1),
            criteria,
            pass: self.pass,
            by,
            reason: self.reason,
            at: chrono::Utc::now(),
        })?;
        print(crate::base::text::printable(&format!(
            "Now {}: {}",
            if self.pass { "passed" } else { "failed" },
            judged.check.criteria
        )))
        .map(|()| true)
    }
}
