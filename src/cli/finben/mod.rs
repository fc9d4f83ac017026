//! `tickmark finben`: `list` and `report`, and what the other subcommands share.

mod run;
mod score;
mod trade;

use std::path::{Path, PathBuf};

use super::Done;
use super::cluster::use_cluster;
use super::job::{print_own_scores, work};
use super::options::{Pace, Sampling};
use super::output::{fresh_folder, print, print_json};
use crate::base::env::Env;
use crate::base::error::InputError;
use crate::base::text::thousands;
use crate::benchmarks::finben::datasets::{self, Dataset};
use crate::benchmarks::finben::neural::{BART, BERT, Neural};
use crate::benchmarks::finben::scoring::Scoring;
use crate::benchmarks::finben::{self, Options};
use crate::grading::Results;
use crate::questions::{Question, QuestionSet};
use crate::report::{Page, Style, name_of, plan};
use crate::run::Setup;
use crate::store::Operation;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tickmark finben run sentiment --model openai/gpt-5.5 --limit 100"
)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the datasets
    #[command(after_help = "Example:\n  tickmark finben list")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    Run(Box<run::Args>),
    Score(score::Args),
    Trade(Box<trade::Args>),
    /// Print a FinBen run's scores, under either scoring
    #[command(after_help = "Example:\n  tickmark finben report runs/finben --scoring reference")]
    Report {
        /// The run's folder
        run: PathBuf,
        /// How replies are read [default: the run's own]
        #[arg(long, value_enum)]
        scoring: Option<Scoring>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        checkpoints: Checkpoints,
    },
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Summary metrics (in a build with --features neural)")]
struct Checkpoints {
    /// BERTScore's model: a folder, or a name on Hugging Face [default: google-bert/bert-base-multilingual-cased]
    #[arg(long, value_name = "DIR")]
    bert_checkpoint: Option<String>,
    /// BARTScore's model, likewise [default: facebook/bart-large-cnn]
    #[arg(long, value_name = "DIR")]
    bart_checkpoint: Option<String>,
    /// Leave BERTScore and BARTScore out
    #[arg(long)]
    no_neural: bool,
}

impl Checkpoints {
    fn apply(self, neural: Neural) -> Result<Neural, InputError> {
        if self.no_neural {
            return Ok(neural);
        }
        let checkpoints = [
            self.bert_checkpoint.unwrap_or(BERT.into()),
            self.bart_checkpoint.unwrap_or(BART.into()),
        ];
        Ok(neural.computing(Pace::default().services()?.net, checkpoints))
    }
}

// What `run` and `trade` share with any run.
#[derive(clap::Args)]
struct Common {
    /// A model to test, as provider/name
    #[arg(long, value_name = "MODEL")]
    model: Vec<String>,
    /// The new run's folder [default: under runs/]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// Repetitions
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    trials: u32,
    /// The seed of the examples, or of the memories' importance
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print the plan, and call no model
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    pace: Pace,
}

impl Common {
    async fn run(
        self,
        name: &str,
        questions: Vec<Question>,
        options: Options,
        checkpoints: Checkpoints,
    ) -> Done {
        let operation = Operation {
            overrides: self.sampling.settings(),
            ..self.pace.operation()
        };
        let set = QuestionSet {
            name: name.to_owned(),
            questions,
        };
        let setup = Setup {
            models: self.model,
            trials: self.trials,
            operation,
            ..options.setup(set)
        };
        let mut plan = setup.plan(Env::load()?, self.pace.config()?).await?;
        let out = self.out.unwrap_or_else(|| fresh_folder(None, name));
        if self.dry_run {
            print(plan::write(&plan, &out))?;
            return Ok(true);
        }
        use_cluster(
            &mut plan.rules,
            self.pace.cluster.as_deref(),
            &plan.services.net.env,
        )
        .await?;
        if !work(plan.start(&out)?).await {
            return Ok(false);
        }
        report(&out, None, self.json, checkpoints)
    }
}

impl Args {
    pub async fn run(self) -> Done {
        match self.command {
            Command::List { json } => list(json).map(|()| true),
            Command::Run(args) => args.run().await,
            Command::Score(args) => args.run(),
            Command::Trade(args) => args.run().await,
            Command::Report {
                run,
                scoring,
                json,
                checkpoints,
            } => report(&run, scoring, json, checkpoints),
        }
    }
}

fn list(as_json: bool) -> anyhow::Result<()> {
    if as_json {
        return print_json(&*datasets::ALL);
    }
    let header = [
        "Name", "Dataset", "Spectrum", "Task", "Scorer", "Rows", "Source", "Licence",
    ];
    let mut page = Page::new(Style::Terminal);
    page.table("", header, datasets::ALL.iter().map(dataset_row));
    print(page.finish())
}

fn dataset_row(dataset: &Dataset) -> Vec<String> {
    let mut source = dataset.source.clone().unwrap_or_default();
    if dataset.gated == Some(true) {
        source += " (gated)";
    }
    vec![
        dataset.name.clone(),
        dataset.title.clone(),
        format!("{} {}", dataset.spectrum, dataset.ability),
        dataset.task.clone(),
        name_of(dataset.scorer),
        thousands(dataset.size),
        source,
        dataset.licence.clone(),
    ]
}

fn report(path: &Path, scoring: Option<Scoring>, as_json: bool, checkpoints: Checkpoints) -> Done {
    let results = Results::open(path, None)?;
    let mut neural = checkpoints.apply(Neural::kept_in(path))?;
    let scores = finben::scores(&results, scoring, &mut neural)?;
    print_own_scores(&results, scores, as_json)
}
