//! `tickmark audit`: traces each answer's figures to their sources.

use std::path::{Path, PathBuf};

use super::Done;
use super::output::{print, print_json, say};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{clip, counted};
use crate::data::net::Cache;
use crate::data::sources::corpus::Corpus;
use crate::grading::audit::{Audit, Supply, kept};
use crate::grading::{Results, Scored};
use crate::report::audit::{self, Audited};
use crate::report::episode_name;
use crate::store::RunFolder;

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
    #[command(flatten)]
    documents: Documents,
}

// The documents for the audit of episodes that happened elsewhere.
#[derive(clap::Args)]
pub struct Documents {
    /// Audit imported episodes against this folder's documents, which the run then keeps
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
}

impl Documents {
    pub fn open(&self) -> Result<Option<Corpus>, InputError> {
        if self.corpus.is_empty() {
            return Ok(None);
        }
        let cache = Cache::new(Env::load()?.cache_dir().join("text"));
        Corpus::open(&self.corpus, Some(cache)).map(Some)
    }

    /// Gives them to the stored run at `path`.
    pub async fn add_to(&self, path: &Path) -> anyhow::Result<()> {
        let Some(corpus) = self.open()? else {
            return Ok(());
        };
        let run = RunFolder::open_to_write(path)?;
        if !run.manifest.is_imported() {
            bad_input!(
                "{} was not imported, so it holds the documents that its agents read. \
                 Leave out --corpus",
                path.display()
            );
        }
        supply(&run, &corpus).await
    }
}

/// Gives a run's imported episodes their documents, and says what is still lacking.
pub async fn supply(run: &RunFolder, corpus: &Corpus) -> anyhow::Result<()> {
    let supply = Supply::of(run, corpus).await?;
    for cause in &supply.unread {
        say(format!("Left out: {cause}"));
    }
    say(format!(
        "The corpus has documents for {} of {}.",
        supply.answers_with_documents,
        counted(supply.answers, "answer")
    ));
    if let Some(first) = supply.missing.first() {
        say(format!(
            "It lacks {} that the agents fetched, such as {}",
            counted(supply.missing.len(), "page"),
            clip(first, 200)
        ));
    }
    Ok(())
}

/// Keeps the findings that `import` or `serve` left until they were needed, if the run is free to be
/// written. Whatever is wrong with the run is left for the caller to find.
pub fn complete_audits(path: &Path) {
    let run = match RunFolder::open(path) {
        Ok(run) if run.manifest.is_imported() || run.manifest.is_served() => run,
        _ => return,
    };
    let findings = kept(&run);
    let current = findings.current(&run);
    let mut lacking = run.summaries().unwrap_or_default();
    lacking.retain(|(id, summary)| summary.answer().is_some() && !current.contains_key(id));
    if !lacking.is_empty()
        && let Ok(_write_lock) = RunFolder::open_to_write(path)
        && let Ok(results) = Results::open(path, None)
    {
        for episode in &results.episodes {
            if lacks_findings(episode)
                && let Ok(audit) = audit_episode(&results, episode)
            {
                findings.keep(&run, episode.id, &audit.findings());
            }
        }
    }
}

impl Args {
    pub async fn run(self) -> Done {
        self.documents.add_to(&self.run).await?;
        let results = Results::open(&self.run, self.grading.as_deref())?;
        let run = &results.run;
        // Reports use the kept findings, so missing ones are added if the run is free to be written.
        let mut write_lock = None;
        if results.episodes.iter().any(lacks_findings) {
            write_lock = RunFolder::open_to_write(&self.run).ok();
        }
        let findings = kept(run);
        let mut audits = Vec::new();
        for episode in &results.episodes {
            match audit_episode(&results, episode) {
                Ok(audit) => {
                    if write_lock.is_some() && lacks_findings(episode) {
                        findings.keep(run, episode.id, &audit.findings());
                    }
                    audits.push(Audited { episode, audit });
                }
                Err(cause) => say(format!("error: {}: {cause}", episode_name(run, episode.id))),
            }
        }
        if self.json {
            print_json(&audit::to_json(run, &audits))?;
        } else {
            print(audit::write(run, &audits))?;
        }
        Ok(audits.len() == results.episodes.len())
    }
}

fn lacks_findings(episode: &Scored) -> bool {
    episode.audit.is_none() && episode.summary.answer().is_some()
}

fn audit_episode(results: &Results, episode: &Scored) -> Result<Audit, String> {
    let trajectory = results
        .run
        .trajectory(episode.id)
        .map_err(|error| error.0)?;
    audit::of(results, episode, &trajectory)
}
