//! `tickmark overrule`: records a person's ruling on one check.

use std::path::PathBuf;

use super::Done;
use super::output::print;
use crate::base::error::{InputError, bad_input};
use crate::base::text::printable;
use crate::grading::{Results, Scored};
use crate::store::{Overrule, RunFolder, answer_hash};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  \
        tickmark overrule runs/first margin --model openai/gpt-5.5 --trial 2 --check 1 --pass \
        --reason \"Same figure, in billions\"",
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
        let run = RunFolder::open_to_write(&self.run)?;
        let results = Results::open(&self.run, None)?;
        let episode = self.episode(&results)?;
        if !(1..=episode.checks.len()).contains(&self.check) {
            bad_input!(
                "there is no check {}: the episode has {} to rule on, counted from 1",
                self.check,
                episode.checks.len()
            );
        }
        if self.reason.trim().is_empty() {
            bad_input!("--reason is empty. Say why, for whoever reads the run later");
        }
        let index = self.check - 1;
        let check = &episode.checks[index].check;
        let criteria = &check.criteria;
        run.add_overrule(&Overrule {
            item: run.item(episode.id, index),
            criteria: criteria.clone(),
            kind: Some(check.kind),
            answer_hash: episode.summary.answer().map(answer_hash),
            pass: self.pass,
            by: self.by.unwrap_or_else(login_name),
            reason: self.reason,
            at: chrono::Utc::now(),
        })?;
        let ruling = if self.pass { "passed" } else { "failed" };
        print(printable(&format!("Now {ruling}: {criteria}")))?;
        Ok(true)
    }

    fn episode<'a>(&self, results: &'a Results) -> Result<&'a Scored, InputError> {
        let selected = results.select(&self.question, self.model.as_deref(), self.trial)?;
        if let [episode] = selected[..] {
            return Ok(episode);
        }
        let manifest = &results.run.manifest;
        let mut flags = Vec::new();
        if self.model.is_none() && manifest.agents.len() > 1 {
            flags.push("--model");
        }
        if self.trial.is_none() && manifest.trials > 1 {
            flags.push("--trial");
        }
        bad_input!(
            "several episodes have this question. Say which with {}",
            flags.join(" and ")
        )
    }
}

fn login_name() -> String {
    std::env::var("USER")
        .or_else(|_| std::env::var("USERNAME"))
        .unwrap_or_else(|_| "unnamed".into())
}
