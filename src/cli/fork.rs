//! `tickmark fork`: plays an episode on from one of its turns, as a new run.

use std::path::{Path, PathBuf};

use super::Done;
use super::continuing::Continuing;
use super::job::carry_out;
use super::options::count;
use super::output::say;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::decode::{read_text, unix_lines};
use crate::benchmarks;
use crate::grading::Results;
use crate::run::Forking;
use crate::store::EpisodeId;

/// In bytes. No model's context holds more.
const LONGEST_RESULT: u64 = 10_000_000;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark fork runs/first margin --turn 3 --model openai/gpt-5.5 --out runs/other-model\n  \
        tickmark fork runs/first margin --trial 2 --turn 3 --tool-result table.txt --out runs/told")]
pub struct Args {
    /// The run's folder, which is left as it is
    run: PathBuf,
    /// The question's id, or its number
    question: String,
    /// Whose episode to fork, where the run has several models or variants
    #[arg(long, value_name = "MODEL")]
    from: Option<String>,
    /// Which trial's episode to fork
    #[arg(long, value_name = "N", default_value_t = 1)]
    trial: u32,
    /// The first turn to play afresh; those before it are kept
    #[arg(long, value_name = "N", value_parser = count::<u32>)]
    turn: u32,
    /// The model that plays on [default: the same]
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// Text to put in place of a tool's result in the last turn that is kept
    #[arg(long, value_name = "FILE")]
    tool_result: Option<PathBuf>,
    /// Which of that turn's calls gets it [default: the last]
    #[arg(long, value_name = "N", value_parser = count::<usize>, requires = "tool_result")]
    call: Option<usize>,
    /// A seat on the jury [default: the run's latest jury]
    #[arg(long, value_name = "MODEL")]
    judge: Vec<String>,
    /// The new run's folder
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    #[command(flatten)]
    continuing: Continuing,
}

impl Args {
    pub async fn run(self) -> Done {
        let env = Env::load()?;
        let source = Results::open(&self.run, None)?;
        let stored = &source.run.manifest;
        benchmarks::check_forkable(stored)?;
        let file = self.tool_result.as_deref();
        let forking = Forking {
            source: &source,
            episode: self.episode(&source)?,
            turn: self.turn,
            model: self.model,
            tool_result: file.map(|file| read_result(file, &env)).transpose()?,
            call: self.call,
            judges: self.judge,
        };
        let mut rules = benchmarks::rules_of(stored)?;
        self.continuing.prepare(&mut rules, stored, &env).await?;
        // The source's budget was for the source.
        let changes = self.continuing.changes(stored, true)?;
        let mut notes = Vec::new();
        let job = forking.start(&self.out, env, changes, &rules, &mut notes)?;
        for note in notes {
            say(format!("note: {note}"));
        }
        carry_out(job, self.continuing.json).await
    }

    fn episode(&self, source: &Results) -> Result<EpisodeId, InputError> {
        let found = source.select(&self.question, self.from.as_deref(), Some(self.trial))?;
        if let [only] = found[..] {
            return Ok(only.id);
        }
        let names: Vec<&str> = found
            .iter()
            .map(|episode| source.run.agent(episode.id).name.as_str())
            .collect();
        bad_input!(
            "the run has several models. Say whose episode to fork with --from: {}",
            names.join(", ")
        )
    }
}

fn read_result(file: &Path, env: &Env) -> Result<String, InputError> {
    let refuse = |cause: &str| Err(InputError::in_file(file, cause));
    if file
        .metadata()
        .is_ok_and(|found| found.len() > LONGEST_RESULT)
    {
        return refuse("it has more than 10 MB. Keep only what the model is to read");
    }
    let text = read_text(file)?;
    if text.contains('\0') || text.starts_with("%PDF") {
        return refuse("it is not text. `tickmark read` gives a document's text");
    }
    if text.trim().is_empty() {
        return refuse("it is empty. Write what the tool is to have returned");
    }
    if env.is_leaked_in(text.as_bytes()) {
        return refuse("it holds one of your keys, and would be sent to the model. Remove the key");
    }
    Ok(unix_lines(&text).into_owned())
}
