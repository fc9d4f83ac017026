//! The library's way in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::NaiveDate;

use super::{by_layout, rules_of};
use crate::agent::model::Model;
use crate::agent::tools::Tool;
use crate::base::config::{Config, Price};
use crate::base::env::Env;
use crate::base::error::InputError;
use crate::grading::jury::own_prompts;
use crate::grading::scoreboard::Report;
use crate::questions::QuestionSet;
use crate::run::{Changes, Job, JobEnd, Setup, reopen};
use crate::store::RunFolder;

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// A question set, the agents to run on it and the jury to grade them. It writes the same folder as `tickmark run`.
pub struct Evaluation {
    setup: Setup,
    variables: Vec<(String, String)>,
    /// A stored run's cost limit is not to be kept.
    lifts_max_cost: bool,
}

impl Evaluation {
    /// Three trials, the built-in tools, and the default jury. A set in the layout of a built-in
    /// benchmark is played by that benchmark's rules.
    pub fn new(set: QuestionSet) -> Self {
        Self {
            setup: by_layout(&set).setup(set),
            variables: Vec::new(),
            lifts_max_cost: false,
        }
    }

    /// Adds a model to test: `provider/name`, or a name given to [`Self::register`].
    pub fn model(mut self, name: &str) -> Self {
        self.setup.models.push(name.to_owned());
        self
    }

    /// Adds a seat to the jury: `provider/name`, `builtin/numeric`, or a name given to [`Self::register`].
    pub fn judge(mut self, name: &str) -> Self {
        self.setup
            .judges
            .get_or_insert_default()
            .push(name.to_owned());
        self
    }

    /// Gives the judges your own instructions, or, if the text has `{{answer}}` and `{{criteria}}`,
    /// your own request. It is an error if no judge could vote from it.
    pub fn judge_prompt(mut self, text: &str) -> Result<Self, InputError> {
        self.setup.judge_options.prompts = Some(own_prompts(text).map_err(InputError)?);
        Ok(self)
    }

    /// Sets whether the judges see the agent's steps as well as its answer.
    pub fn judge_trajectory(mut self, is_shown: bool) -> Self {
        self.setup.judge_options.see_trajectory = Some(is_shown);
        self
    }

    /// Records the answers without grading them.
    pub fn no_grade(mut self) -> Self {
        self.setup.judges = None;
        self
    }

    /// Makes a model of your own available as an agent or a judge.
    ///
    /// A reply that gives its usage and no cost is priced by [`Self::price`], or by `tickmark.toml`.
    pub fn register(mut self, name: &str, model: impl Model + 'static) -> Self {
        self.setup
            .additions
            .models
            .insert(name.to_owned(), Arc::new(model));
        self
    }

    /// Sets a model's price, in US dollars for a million input and output tokens.
    pub fn price(mut self, model: &str, input: f64, output: f64) -> Self {
        let price = Price {
            input,
            output,
            cache_read: None,
            cache_write: None,
            long: None,
            until: None,
            checked: None,
        };
        self.setup.additions.prices.insert(model.to_owned(), price);
        self
    }

    /// Offers one more tool, or replaces the built-in one of the same name.
    pub fn tool(mut self, tool: impl Tool + 'static) -> Self {
        self.setup.additions.tools.push(Arc::new(tool));
        self
    }

    /// Sets how often each model meets each question.
    pub fn trials(mut self, trials: u32) -> Self {
        self.setup.trials = trials;
        self
    }

    /// Sets how many episodes run at once.
    pub fn parallelism(mut self, episodes: usize) -> Self {
        self.setup.operation.parallelism = episodes;
        self
    }

    /// Ends an episode, with a score of 0, once it has had this many replies without an answer.
    pub fn max_turns(mut self, turns: u32) -> Self {
        self.setup.settings.max_turns = Some(turns);
        self
    }

    /// Starts no new request once agents and judges have cost this many US dollars in all.
    pub fn max_cost(mut self, usd: f64) -> Self {
        self.setup.operation.max_cost = Some(usd);
        self
    }

    /// Lifts the cost limit of a run that is resumed.
    pub fn no_max_cost(mut self) -> Self {
        self.setup.operation.max_cost = None;
        self.lifts_max_cost = true;
        self
    }

    /// Sets the agent's "today" for every question. No tool shows anything later.
    pub fn as_of(mut self, date: NaiveDate) -> Self {
        self.setup.settings.as_of = Some(date);
        self
    }

    /// Serves the tools from a local folder.
    pub fn corpus(mut self, folder: impl Into<PathBuf>) -> Self {
        self.setup.operation.corpus_folders.push(folder.into());
        self
    }

    /// Sets a variable, such as a key, over the environment's and for this evaluation alone.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Runs it into the new folder `out`. Bad input fails with an [`InputError`] before any model is called.
    ///
    /// A run that stops early still gives its report, with the cause in [`Report::stopped`].
    pub async fn run(self, out: impl AsRef<Path>) -> Result<Report, AnyError> {
        let env = self.load_env()?;
        let plan = self.setup.plan(env, Config::load(None)?).await?;
        finish(plan.start(out.as_ref()).map_err(boxed)?).await
    }

    /// Goes on with the run in `folder`, under its stored settings.
    ///
    /// This evaluation lends its models, tools, prices and variables. The run keeps its cost limit,
    /// unless [`Self::max_cost`] sets another or [`Self::no_max_cost`] lifts it.
    pub async fn resume(self, folder: impl AsRef<Path>) -> Result<Report, AnyError> {
        let env = self.load_env()?;
        let stored = RunFolder::open(folder.as_ref())?.manifest;
        let rules = rules_of(&stored)?;
        let mut operation = stored.operation;
        let max_cost = self.setup.operation.max_cost;
        if max_cost.is_some() || self.lifts_max_cost {
            operation.max_cost = max_cost;
        }
        let changes = Changes {
            operation,
            config: None,
            additions: self.setup.additions,
        };
        finish(reopen(folder.as_ref(), env, changes, &rules).map_err(boxed)?).await
    }

    fn load_env(&self) -> Result<Env, InputError> {
        let mut env = Env::load()?;
        for (name, value) in &self.variables {
            env.set(name, value);
        }
        Ok(env)
    }
}

async fn finish(job: Job) -> Result<Report, AnyError> {
    let folder = job.run.path.clone();
    let home = job.run.home().clone();
    let JobEnd {
        stop_reason,
        agent_faults,
    } = job.finish().await;
    home.check()?;
    let mut report = Report::read(folder)?;
    if !report.complete {
        report.stopped = stop_reason.or_else(|| Some(agent_faults.first()?.message.clone()));
    }
    Ok(report)
}

/// Keeps an [`InputError`] recognisable to `downcast`.
fn boxed(error: anyhow::Error) -> AnyError {
    error
        .downcast::<InputError>()
        .map_or_else(Into::into, Into::into)
}
