use std::path::{Path, PathBuf};

use super::Done;
use super::cluster::use_cluster;
use super::job::carry_out;
use super::options::{Data, Generated, Pace, Sampling, count, named_command, positive, set_help};
use super::output::{fresh_folder, print, say};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::decode::read_text;
use crate::benchmarks;
use crate::questions::QuestionSet;
use crate::report::plan;
use crate::run::{Setup, descriptions};
use crate::store::{Operation, Retrieval, Settings};

/// Run a question set against models or agents, and grade the answers
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tickmark run starter --model openai/gpt-5.5 --out runs/first\n  tickmark run questions.xlsx --model anthropic/claude-sonnet-5-5 --max-cost 20 --dry-run",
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
    #[arg(long, value_name = "MODEL", required_unless_present = "agent")]
    model: Vec<String>,
    /// A program to test, started once for each episode
    #[arg(long, value_name = "NAME=COMMAND", value_parser = named_command)]
    agent: Vec<(String, String)>,
    /// A seat on the jury [default: three providers that have keys]
    #[arg(long, value_name = "MODEL", conflicts_with = "no_grade")]
    judge: Vec<String>,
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
    /// Run only the first N questions
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    limit: Option<usize>,
    /// Print the plan, and call nothing
    #[arg(long)]
    dry_run: bool,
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
    /// Offer only these tools [default: all six; none for Financial Reasoning]
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    tools: Option<Vec<String>>,
    /// What retrieve_information does with a long text
    #[arg(long, value_enum, default_value = "auto")]
    retrieval: Retrieval,
    /// The longest text that it sends whole
    #[arg(long, value_name = "CHARACTERS", value_parser = count::<usize>, default_value_t = crate::agent::tools::RETRIEVAL_BUDGET)]
    retrieval_budget: usize,
    /// Your own system prompt; {{date}} in it is the as-of date
    #[arg(long, value_name = "FILE")]
    system_prompt: Option<PathBuf>,
    /// Your own tool descriptions: JSON or TOML, by the tools' names
    #[arg(long, value_name = "FILE")]
    tool_descriptions: Option<PathBuf>,
}

impl Args {
    pub async fn run(self) -> Done {
        let env = Env::load()?;
        let setup = self.setup(self.question_set(&env).await?)?;
        let out = self
            .out
            .clone()
            .unwrap_or_else(|| fresh_folder(self.log_dir.as_deref(), &setup.set.name));
        let mut plan = setup.plan(env, self.pace.config()?)?;
        if self.dry_run {
            plan.notes.extend(
                plan.obstacles(&out)
                    .iter()
                    .map(|cause| format!("The run would be refused: {cause}")),
            );
            return print(plan::write(&plan, &out)).map(|()| true);
        }
        plan.notes
            .iter()
            .for_each(|note| say(format!("note: {note}")));
        use_cluster(
            &mut plan.rules,
            self.pace.cluster.as_deref(),
            &plan.services.net.env,
        )
        .await?;
        carry_out(plan.start(&out)?, self.json).await
    }

    async fn question_set(&self, env: &Env) -> Result<QuestionSet, InputError> {
        let mut set = match (&self.set, &self.question_file) {
            (Some(set), _) => self.generated.load(set, env).await?,
            (_, Some(file)) => QuestionSet::read(file)?,
            _ if self.questions.len() == 1 && Path::new(&self.questions[0]).is_file() => {
                bad_input!(
                    "--questions takes the questions' own words. To run that file: tickmark run {}",
                    self.questions[0]
                )
            }
            _ => QuestionSet::from_texts(&self.questions)?,
        };
        let names = |question: &crate::questions::Question, wanted: &String| {
            question.id == *wanted
                || question
                    .category
                    .as_ref()
                    .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
        };
        if let Some(unknown) = self
            .only
            .iter()
            .find(|wanted| !set.questions.iter().any(|question| names(question, wanted)))
        {
            bad_input!(
                "--only: no question has the id or category \"{unknown}\". `tickmark questions` lists them"
            );
        }
        set.questions.retain(|question| {
            self.only.is_empty() || self.only.iter().any(|wanted| names(question, wanted))
        });
        set.questions.truncate(self.limit.unwrap_or(usize::MAX));
        Ok(set)
    }

    fn setup(&self, set: QuestionSet) -> Result<Setup, InputError> {
        // Questions given as the Vals harness takes them get its defaults.
        let (conditions, is_vals) = (&self.conditions, self.set.is_none());
        let named = self
            .set
            .as_deref()
            .and_then(benchmarks::with_set)
            .filter(|_| !self.generated.financial_reasoning);
        let benchmark = named.unwrap_or_else(|| benchmarks::claiming(&set));
        let defaults = benchmark.setup(set);
        Ok(Setup {
            models: self.model.clone(),
            commands: self.agent.clone(),
            judges: (defaults.judges.is_some() && !self.no_grade).then(|| self.judge.clone()),
            trials: self
                .trials
                .unwrap_or(if is_vals { 1 } else { defaults.trials }),
            settings: Settings {
                max_turns: conditions.max_turns.or(is_vals.then_some(50)),
                max_time: conditions.max_time,
                max_episode_tokens: conditions.max_episode_tokens,
                max_episode_cost: conditions.max_episode_cost,
                retrieval: conditions.retrieval,
                retrieval_budget: conditions.retrieval_budget,
                as_of: self.data.as_of,
                allow_hosts: self.data.allow_host.clone(),
                ..defaults.settings.clone()
            },
            operation: Operation {
                corpus_folders: self.data.corpus.clone(),
                overrides: self.sampling.settings(),
                ..self.pace.operation()
            },
            tools: conditions.tools.clone(),
            system_prompt: conditions
                .system_prompt
                .as_deref()
                .map(read_text)
                .transpose()?,
            tool_descriptions: conditions
                .tool_descriptions
                .as_deref()
                .map(descriptions::read)
                .transpose()?
                .unwrap_or_default(),
            ..defaults
        })
    }
}
