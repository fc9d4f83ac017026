mod run;
mod score;
mod trade;

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Done;
use super::job::work;
use super::options::{Pace, Sampling};
use super::output::{fresh_folder, print, print_json, quoted, say};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::benchmarks::finben::neural::{BART, BERT, Neural};
use crate::benchmarks::finben::results::Outcome;
use crate::benchmarks::finben::scoring::Scoring;
use crate::benchmarks::finben::{Options, datasets};
use crate::grading::Results;
use crate::grading::scoreboard::Report;
use crate::questions::{Question, QuestionSet};
use crate::report::{Page, Style, dollars, name_of, notes::notes, plan};
use crate::run::Setup;
use crate::store::Operation;

/// Run FinBen's 35 datasets and its trading agent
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
        let names = [
            self.bert_checkpoint.unwrap_or(BERT.into()),
            self.bart_checkpoint.unwrap_or(BART.into()),
        ];
        Ok(if self.no_neural {
            neural
        } else {
            neural.computing(Pace::default().services()?.net, names)
        })
    }
}

/// What `run` and `trade` share with any run.
#[derive(clap::Args)]
struct Common {
    /// A model to test, as provider/name
    #[arg(long, value_name = "MODEL")]
    model: Vec<String>,
    /// The new run's folder [default: under runs/]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// Repetitions
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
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
        let mut setup = Setup {
            models: self.model,
            trials: self.trials,
            judges: None,
            operation,
            ..Setup::new(QuestionSet {
                name: name.to_owned(),
                questions,
            })
        };
        setup.settings.task = options.into_task();
        let (plan, out) = (
            setup.plan(Env::load()?, self.pace.config()?)?,
            self.out.unwrap_or_else(|| fresh_folder(None, name)),
        );
        if self.dry_run {
            return print(plan::write(&plan, &out)).map(|()| true);
        }
        let cast =
            super::cluster::cast(self.pace.cluster.as_deref(), &plan.services.net.env).await?;
        if work(plan.start(&out, &*cast)?).await {
            report(&out, None, self.json, checkpoints)
        } else {
            Ok(false)
        }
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
    let rows = datasets::ALL.iter().map(|it| {
        let source = it.source.clone().unwrap_or_default()
            + if it.gated == Some(true) {
                " (gated)"
            } else {
                ""
            };
        vec![
            it.name.clone(),
            it.title.clone(),
            format!("{} {}", it.spectrum, it.ability),
            it.task.clone(),
            name_of(it.scorer),
            crate::base::text::thousands(it.size),
            source,
            it.licence.clone(),
        ]
    });
    let mut page = Page::new(Style::Terminal);
    page.table(
        "",
        [
            "Name", "Dataset", "Spectrum", "Task", "Scorer", "Rows", "Source", "Licence",
        ],
        rows,
    );
    print(page.finish())
}

/// As `resume` prints a FinBen run.
pub fn report_as_stored(path: &Path, as_json: bool) -> Done {
    report(
        path,
        None,
        as_json,
        Checkpoints {
            no_neural: true,
            ..Checkpoints::default()
        },
    )
}

fn report(path: &Path, scoring: Option<Scoring>, as_json: bool, checkpoints: Checkpoints) -> Done {
    let runs = [Results::open(path, None)?];
    let Some(outcome) = Outcome::of(
        &runs[0],
        scoring,
        &mut checkpoints.apply(Neural::kept_in(path))?,
    )?
    else {
        bad_input!(
            "{} is not a FinBen run. Use `tickmark report`",
            path.display()
        );
    };
    let report = Report::of(&runs);
    if as_json {
        let mut all = json!(outcome);
        all["complete"] = json!(report.complete);
        print_json(&all)?;
    } else {
        let mut sheets = outcome.sheets();
        sheets.notes.extend(
            notes(&report).into_iter().chain(
                report.models.iter().map(|model| {
                    format!("The cost of {}: {}.", model.model, dollars(model.cost_usd))
                }),
            ),
        );
        print(sheets.write(Style::Terminal))?;
    }
    say(format!(
        "\n{} {}",
        if report.complete {
            "Next: tickmark view"
        } else {
            "To go on: tickmark resume"
        },
        quoted(path)
    ));
    Ok(report.complete)
}
