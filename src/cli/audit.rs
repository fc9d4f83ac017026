use std::path::PathBuf;

use serde_json::json;

use super::Done;
use super::output::{print, print_json, say};
use crate::grading::Results;
use crate::grading::audit::{self, Audit};
use crate::report::{self, Page, Style};
use crate::store::RunFolder;

/// Trace each figure of each answer to its source, and give each failed check its cause
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tickmark audit runs/first --json")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Use the grading of this name, and not the latest
    #[arg(long, value_name = "NAME")]
    grading: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Done {
        let results = Results::open(&self.run, self.grading.as_deref())?;
        let (run, mut page, mut episodes, mut is_whole) =
            (&results.run, Page::new(Style::Terminal), Vec::new(), true);
        // Reports use the kept findings, so missing ones are made good where the run is free to be written.
        let is_missing = |episode: &crate::grading::Scored| {
            episode.audit.is_none() && episode.summary.answer().is_some()
        };
        let keeper = results
            .episodes
            .iter()
            .any(is_missing)
            .then(|| RunFolder::open_to_write(&self.run).ok())
            .flatten()
            .map(|lock| (audit::kept(run), lock));
        for episode in &results.episodes {
            let (item, checks) = (
                run.item(episode.id, 0),
                Vec::from_iter(episode.checks.iter().map(|judged| judged.check.clone())),
            );
            let name = format!("{} · {} · trial {}", item.question, item.model, item.trial);
            let audit = match run
                .trajectory(episode.id)
                .map_err(|error| error.0)
                .and_then(|it| {
                    Audit::of(&it, &run.bodies(), &checks).map_err(|fault| fault.message)
                }) {
                Ok(audit) => audit,
                Err(cause) => {
                    say(format!("error: {name}: {cause}"));
                    is_whole = false;
                    continue;
                }
            };
            keeper
                .iter()
                .filter(|_| is_missing(episode))
                .for_each(|(kept, _)| kept.keep(run, episode.id, &audit.findings()));
            if episode.summary.answer().is_some() {
                report::audit::write_episode(&mut page, &name, &audit, episode);
            }
            episodes.push(json!({
                "model": item.model, "question": item.question, "trial": item.trial, "status": episode.status(), "failed_checks": audit.failed_checks(episode),
                "figures": audit.figures, "unseen_citations": audit.unseen_citations, "undated_pages": audit.undated_pages,
            }));
        }
        let text = Some(page.finish())
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| "No episode has an answer to audit.".into());
        if self.json {
            print_json(&json!({"episodes": episodes}))
        } else {
            print(text)
        }
        .map(|()| is_whole)
    }
}
