//! `tickmark import`: makes a run from another harness's logs.

use std::path::PathBuf;

use super::Done;
use super::audit::Documents;
use super::options::Generated;
use super::output::{print, quoted, say};
use crate::base::env::Env;
use crate::base::text::counted;
use crate::report::formats::{Import, Logs, read_logs};
use crate::store::Operation;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        tickmark import logs/finance --questions finance-agent-v2 --out runs/vals")]
pub struct Args {
    /// A folder of logs, or one ATIF file
    #[arg(value_name = "DIR")]
    logs: PathBuf,
    /// The set that they were run on, for its ids and rubrics
    #[arg(long, value_name = "SET")]
    questions: Option<String>,
    /// The new run's folder
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    #[command(flatten)]
    documents: Documents,
    #[command(flatten)]
    generated: Generated,
}

impl Args {
    pub async fn run(self) -> Done {
        let set = match &self.questions {
            Some(set) => Some(self.generated.load(set, &Env::load()?).await?),
            None => None,
        };
        let corpus = self.documents.open()?;
        let Logs { episodes, unread } = read_logs(&self.logs)?;
        let mut is_whole = true;
        for episode in episodes.iter().filter(|episode| episode.is_cut_off) {
            say(format!(
                "Cut off, and read as far as it goes: {}",
                episode.origin
            ));
            is_whole = false;
        }
        let import = Import::new(episodes, set)?;
        for error in unread.iter().chain(&import.unmatched) {
            say(format!("Left out: {error}"));
            is_whole = false;
        }
        let notes = import.notes();
        let count = import.episode_count();
        // The audit takes far longer than all this, so it waits until a command needs it.
        let run = import.save(&self.out, Operation::default(), None)?;
        if let Some(corpus) = &corpus {
            super::audit::supply(&run, corpus).await?;
        }
        for note in notes {
            say(note);
        }
        print(format!(
            "Imported {}. Next: tickmark grade {} --judge MODEL",
            counted(count, "episode"),
            quoted(&self.out)
        ))?;
        Ok(is_whole)
    }
}
