use std::path::PathBuf;

use super::Done;
use super::output::print;
use crate::base::env::Env;
use crate::report::{Page, Style};

use crate::base::text::counted;
use crate::benchmarks;
use crate::run::replay::{Divergence, LiveTools, Replayed, replay};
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
        let run = RunFolder::open(&self.run)?;
        let rules = benchmarks::rules_of(&run.manifest)?;
        let scratch = tempfile::tempdir()?;
        let out = self.out.as_deref().unwrap_or(scratch.path());
        let mut live_tools = None;
        if self.rerun_tools {
            live_tools = Some(LiveTools {
                env: Env::load()?,
                corpus: self.corpus,
            });
        }
        let replayed = replay(&self.run, out, live_tools, &rules).await?;

        let mut page = Page::new(Style::Terminal);
        for (id, divergences) in replayed.diverged.iter().take(EPISODES_SHOWN) {
            page.heading(&format!(
                "{} · {} · trial {} diverged",
                run.question(*id).id,
                run.agent(*id).name,
                id.trial
            ));
            // With recorded tools, all that follows the first difference comes of it.
            let shown = if self.rerun_tools {
                &divergences[..]
            } else {
                &divergences[..1]
            };
            for divergence in shown {
                write_divergence(&mut page, divergence);
            }
        }
        let mut closing = vec![verdict(&replayed)];
        closing.extend(rules.wording_note(&run.manifest.settings));
        page.paragraphs(&closing);
        print(page.finish())?;
        Ok(replayed.diverged.is_empty())
    }
}

fn write_divergence(page: &mut Page, divergence: &Divergence) {
    let Divergence {
        seq,
        turn,
        event,
        recorded,
        replayed,
        ..
    } = divergence;
    let place = seq.map_or("a new event".into(), |seq| format!("event {seq}"));
    page.indented(1, format!("{place}, turn {turn}: {event}"));
    page.indented(2, format!("recorded: {recorded:?}\nnow:      {replayed:?}"));
}

fn verdict(replayed: &Replayed) -> String {
    let result = match replayed.diverged.len() {
        0 => "all are the same as recorded, and so are their scores".to_owned(),
        count => format!("{count} diverged"),
    };
    let mut verdict = format!(
        "Replayed {}: {result}.",
        counted(replayed.driven, "episode")
    );
    if replayed.copied > 0 {
        verdict += &format!(
            " {} of other programs cannot be replayed, only copied.",
            counted(replayed.copied, "episode")
        );
    }
    verdict
}
