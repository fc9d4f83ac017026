//! `tickmark run`: plays a question set and grades the answers.

use std::path::{Path, PathBuf};

use super::Done;
use super::briefing::Briefing;
use super::cluster::use_cluster;
use super::job::{carry_out, pilot};
use super::options::{
    Data, Generated, Judges, Pace, Sampling, count, named_command, positive, set_help,
};
use super::output::{fresh_folder, print, print_json, say};
use crate::agent::tools::RETRIEVAL_BUDGET;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::grading::Results;
use crate::questions::{Question, QuestionSet};
use crate::report::{estimate, plan};
use crate::run::estimate::CostEstimate;
use crate::run::{Plan, Selection, Setup, keep_failed};
use crate::store::{Operation, Retrieval};

/// The Vals harness's defaults, for questions that are given as it takes them.
const VALS_TRIALS: u32 = 1;
const VALS_MAX_TURNS: u32 = 50;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  \
        tickmark run starter --model openai/gpt-5.5 --out runs/first\n  \
        tickmark run questions.xlsx --model anthropic/claude-sonnet-5-5 --max-cost 20 --dry-run",
    group = clap::ArgGroup::new("asked").args(["set", "questions", "question_file"]).required(true),
)]
pub struct Args {
    #[arg(help = set_help())]
    set: Option<String>,
    /// Questions to run without grading: one trial and 50 turns by default
    #[arg(long, value_name = "TEXT", num_args = 1..)]
    questions: Vec<String>,
    /// The same defaults, for a file with one question a line
    #[arg(long, value_name = "FILE")]
    question_file: Option<PathBuf>,
    /// A model to test, as provider/name
    #[arg(long, value_name = "MODEL", required_unless_present_any = ["agent", "variant"])]
    model: Vec<String>,
    /// A model under conditions of its own, from [variants.NAME] in tickmark.toml
    #[arg(long, value_name = "NAME")]
    variant: Vec<String>,
    /// A program to test, started once for each episode, or a service to post each question to
    #[arg(long, value_name = "NAME=COMMAND|URL", value_parser = named_command)]
    agent: Vec<(String, String)>,
    /// A seat on the jury [default: three providers that have keys]
    #[arg(long, value_name = "MODEL", conflicts_with = "no_grade")]
    judge: Vec<String>,
    #[command(flatten)]
    judges: Judges,
    /// Record the answers without grading them
    #[arg(long)]
    no_grade: bool,
    /// The new run's folder [default: under runs/]
    #[arg(long, value_name = "RUN", conflicts_with = "log_dir")]
    out: Option<PathBuf>,
    /// Put the run's folder under this one
    #[arg(long, value_name = "DIR")]
    log_dir: Option<PathBuf>,
    /// Repetitions of the whole set [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    trials: Option<u32>,
    /// Run only the questions with these ids or categories
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    /// Run only the questions that lost points in this run, which is left as it is
    #[arg(long, value_name = "RUN")]
    failed_in: Option<PathBuf>,
    /// Run only the first N questions
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    limit: Option<usize>,
    /// Print the plan, and call nothing
    #[arg(long)]
    dry_run: bool,
    /// With --dry-run, estimate cost and time from what this earlier run used
    #[arg(
        long,
        value_name = "RUN",
        requires = "dry_run",
        conflicts_with = "pilot"
    )]
    like: Option<PathBuf>,
    /// Run N of the questions, project the cost of all, and leave the run to be resumed
    #[arg(long, value_name = "N", value_parser = count::<usize>, conflicts_with = "dry_run")]
    pilot: Option<usize>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    generated: Generated,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The agent's conditions")]
struct Conditions {
    /// Replies in one episode [default: no limit]
    #[arg(long, value_name = "N", value_parser = count::<u32>)]
    max_turns: Option<u32>,
    /// Working time for one episode; waiting for rate limits and retries is not counted
    #[arg(long, value_name = "SECONDS", value_parser = positive, default_value = "3600")]
    max_time: f64,
    /// Input and output tokens for one episode
    #[arg(long, value_name = "N", value_parser = count::<u64>)]
    max_episode_tokens: Option<u64>,
    /// Cost of one episode
    #[arg(long, value_name = "USD", value_parser = positive)]
    max_episode_cost: Option<f64>,
    #[command(flatten)]
    briefing: Briefing,
    /// What retrieve_information does with a long text
    #[arg(long, value_enum, default_value = "auto")]
    retrieval: Retrieval,
    /// The longest text that it sends whole
    #[arg(long, value_name = "CHARACTERS", value_parser = count::<usize>, default_value_t = RETRIEVAL_BUDGET)]
    retrieval_budget: usize,
    /// Take a reply with no tool call as the answer, as from a service behind a chat endpoint
    #[arg(long)]
    accept_text: bool,
}

impl Args {
    pub async fn run(self) -> Done {
        let env = Env::load()?;
        let mut set = self.question_set(&env).await?;
        let selection = self.narrow(&mut set)?;
        let setup = self.setup(set)?;
        let out = self
            .out
            .clone()
            .unwrap_or_else(|| fresh_folder(self.log_dir.as_deref(), &setup.set.name));
        let mut plan = setup.plan(env, self.pace.config()?).await?;
        if let Some(selection) = selection {
            plan.manifest.origin = Some(selection.origin);
            plan.notes.extend(selection.notes);
        }
        if self.dry_run {
            return self.print_plan(plan, &out);
        }
        for note in &plan.notes {
            say(format!("note: {note}"));
        }
        let cluster = self.pace.cluster.as_deref();
        use_cluster(&mut plan.rules, cluster, &plan.services.net.env).await?;
        let job = plan.start(&out)?;
        match self.pilot {
            Some(questions) => pilot(job, questions, self.json).await,
            None => carry_out(job, self.json).await,
        }
    }

    fn print_plan(&self, mut plan: Plan, out: &Path) -> Done {
        for cause in plan.obstacles(out) {
            plan.notes
                .push(format!("The run would be refused: {cause}"));
        }
        let cost = match &self.like {
            Some(like) => Some(CostEstimate::of_plan(&plan, &Results::open(like, None)?)?),
            None => None,
        };
        if self.json {
            let mut fields = plan::to_json(&plan, out);
            if let Some(cost) = cost {
                fields["estimate"] = serde_json::json!(cost);
            }
            print_json(&fields)?;
        } else {
            print(plan::write(&plan, out))?;
            if let Some(cost) = cost {
                let max_cost = plan.manifest.operation.max_cost;
                print(format!("\n{}", estimate::write("The run", &cost, max_cost)))?;
            }
        }
        Ok(true)
    }

    async fn question_set(&self, env: &Env) -> Result<QuestionSet, InputError> {
        Ok(match (&self.set, &self.question_file) {
            (Some(set), _) => self.generated.load(set, env).await?,
            (_, Some(file)) => QuestionSet::read(file)?,
            _ if self.questions.len() == 1 && Path::new(&self.questions[0]).is_file() => {
                bad_input!(
                    "--questions takes the questions' own words. To run that file: tickmark run {}",
                    self.questions[0]
                )
            }
            _ => QuestionSet::from_texts(&self.questions)?,
        })
    }

    fn narrow(&self, set: &mut QuestionSet) -> Result<Option<Selection>, InputError> {
        let earlier = self.failed_in.as_deref();
        let selection = earlier.map(|run| keep_failed(set, run)).transpose()?;
        if !self.only.is_empty() {
            keep_only(&mut set.questions, &self.only)?;
        }
        if let Some(limit) = self.limit {
            set.questions.truncate(limit);
        }
        Ok(selection)
    }

    fn setup(&self, set: QuestionSet) -> Result<Setup, InputError> {
        let mut setup = self
            .generated
            .benchmark(self.set.as_deref(), &set)
            .setup(set);
        setup.models = self.model.clone();
        setup.variants = self.variant.clone();
        setup.commands = self.agent.clone();
        let is_graded = setup.judges.is_some() && !self.no_grade;
        setup.judges = is_graded.then(|| self.judge.clone());
        setup.judge_options = self.judges.options()?;
        setup.settings.as_of = self.data.as_of;
        setup.settings.allow_hosts = self.data.allow_host.clone();
        setup.operation = Operation {
            corpus_folders: self.data.corpus.clone(),
            overrides: self.sampling.settings(),
            ..self.pace.operation()
        };
        self.conditions.apply(&mut setup)?;
        if self.set.is_none() {
            setup.trials = VALS_TRIALS;
            setup.settings.max_turns.get_or_insert(VALS_MAX_TURNS);
        }
        setup.trials = self.trials.unwrap_or(setup.trials);
        Ok(setup)
    }
}

impl Conditions {
    fn apply(&self, setup: &mut Setup) -> Result<(), InputError> {
        let settings = &mut setup.settings;
        settings.max_turns = self.max_turns;
        settings.max_time = self.max_time;
        settings.max_episode_tokens = self.max_episode_tokens;
        settings.max_episode_cost = self.max_episode_cost;
        settings.retrieval = self.retrieval;
        settings.retrieval_budget = self.retrieval_budget;
        settings.accept_text = self.accept_text;
        self.briefing.apply(setup)
    }
}

fn keep_only(questions: &mut Vec<Question>, names: &[String]) -> Result<(), InputError> {
    for name in names {
        if !questions
            .iter()
            .any(|question| has_id_or_category(question, name))
        {
            bad_input!(
                "--only: no question has the id or category \"{name}\". \
                 `tickmark questions` lists them"
            );
        }
    }
    questions.retain(|question| names.iter().any(|name| has_id_or_category(question, name)));
    Ok(())
}

fn has_id_or_category(question: &Question, name: &str) -> bool {
    let category = question.category.as_deref();
    question.id == name || category.is_some_and(|category| category.eq_ignore_ascii_case(name))
}
