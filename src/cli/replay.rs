use std::path::PathBuf;

use super::Done;
use super::output::print;
use crate::base::env::Env;
use crate::report::{Page, Style};

use crate::base::text::counted;
use crate::run::replay::replay;
use crate::store::RunFolder;

const EPISODES_SHOWN: usize = 20;

/// Drive the real loop from a run's recording, with no network or keys, and say where it diverges
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tickmark replay runs/first\n  tickmark replay runs/first --rerun-tools"
)]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Keep the replay as a run in this new folder
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// Run every tool for real against the recorded model turns, and show each result that changed
    #[arg(long)]
    rerun_tools: bool,
    /// The corpus for those tools, if it has moved or is to be another
    #[arg(long, value_name = "DIR", requires = "rerun_tools")]
    corpus: Vec<PathBuf>,
}

impl Args {
    pub async fn run(self) -> Done {
        let scratch = tempfile::tempdir()?;
        let live_tools = self
            .rerun_tools
            .then(Env::load)
            .transpose()?
            .map(|env| (env, self.corpus));
        let replayed = replay(
            &self.run,
            self.out.as_deref().unwrap_or(scratch.path()),
            live_tools,
            &crate::benchmarks::finben::cast,
        )
        .await?;
        let (run, mut page) = (RunFolder::open(&self.run)?, Page::new(Style::Terminal));
        for (id, divergences) in replayed.diverged.iter().take(EPISODES_SHOWN) {
            page.heading(&format!(
                "{} · {} · trial {} diverged",
                run.question(*id).id,
                run.agent(*id).name,
                id.trial
            ));
            for it in divergences
                .iter()
                .take(if self.rerun_tools { usize::MAX } else { 1 })
            {
                page.indented(
                    1,
                    format!(
                        "{}, turn {}: {}",
                        it.seq
                            .map_or("a new event".into(), |seq| format!("event {seq}")),
                        it.turn,
                        it.event
                    ),
                );
                page.indented(
                    2,
                    format!("recorded: {:?}\nnow:      {:?}", it.recorded, it.replayed),
                );
            }
        }
        let copied = if replayed.copied > 0 {
            format!(
                " {} of other programs cannot be replayed, only copied.",
                counted(replayed.copied, "episode")
            )
        } else {
            String::new()
        };
        let (all, differing) = (replayed.driven, replayed.diverged.len());
        let verdict = if differing == 0 {
            "all are the same as recorded, and so are their scores".to_owned()
        } else {
            format!("{differing} diverged")
        };
        page.paragraphs(&[format!(
            "Replayed {}: {verdict}.{copied}",
            counted(all, "episode")
        )]);
        print(page.finish()).map(|()| differing == 0)
    }
}
