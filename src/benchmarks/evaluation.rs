//! The library's way in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::NaiveDate;

use super::benchmark::Benchmark;
use super::research::Research;
use super::rules_of;
use crate::agent::model::Model;
use crate::agent::tools::Tool;
use crate::base::config::Config;
use crate::base::env::Env;
use crate::base::error::InputError;
use crate::grading::Results;
use crate::grading::scoreboard::Report;
use crate::questions::QuestionSet;
use crate::run::{Changes, Setup, reopen};
use crate::store::RunFolder;

/// A question set, the agents to run on it and the jury to grade them. It writes the same folder as `tickmark run`.
pub struct Evaluation {
    setup: Setup,
    variables: Vec<(String, String)>,
}

impl Evaluation {
    /// Three trials, the six tools, and the default jury.
    pub fn new(set: QuestionSet) -> Self {
        Self {
            setup: Research.setup(set),
            variables: Vec::new(),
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

    pub fn no_grade(mut self) -> Self {
        self.setup.judges = None;
        self
    }

    /// Makes a model of your own available as an agent or a judge.
    pub fn register(mut self, name: &str, model: impl Model + 'static) -> Self {
        self.setup
            .additions
            .models
            .insert(name.to_owned(), Arc::new(model));
        self
    }

    /// Offers one more tool, or replaces the built-in one of the same name.
    pub fn tool(mut self, tool: impl Tool + 'static) -> Self {
        self.setup.additions.tools.push(Arc::new(tool));
        self
    }

    pub fn trials(mut self, trials: u32) -> Self {
        self.setup.trials = trials;
        self
    }

    pub fn parallelism(mut self, episodes: usize) -> Self {
        self.setup.operation.parallelism = episodes;
        self
    }

    pub fn max_turns(mut self, turns: u32) -> Self {
        self.setup.settings.max_turns = Some(turns);
        self
    }

    pub fn max_cost(mut self, usd: f64) -> Self {
        self.setup.operation.max_cost = Some(usd);
        self
    }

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
    pub async fn run(
        self,
        out: impl AsRef<Path>,
    ) -> Result<Report, Box<dyn std::error::Error + Send + Sync>> {
        let env = self.load_env()?;
        let job = self
            .setup
            .plan(env, Config::load(None)?)?
            .start(out.as_ref())
            .map_err(boxed)?;
        job.finish().await;
        Ok(Report::read(out)?)
    }

    /// Goes on with the run in `folder`. Its stored settings stand; this evaluation lends its models, tools, variables and cost limit.
    pub async fn resume(
        self,
        folder: impl AsRef<Path>,
    ) -> Result<Report, Box<dyn std::error::Error + Send + Sync>> {
        let env = self.load_env()?;
        let mut stored = RunFolder::open(folder.as_ref())?.manifest;
        let rules = rules_of(&stored)?;
        stored.operation.max_cost = self.setup.operation.max_cost;
        let changes = Changes {
            operation: stored.operation,
            config: None,
            additions: self.setup.additions,
        };
        let job = reopen(folder.as_ref(), env, changes, &rules).map_err(boxed)?;
        job.finish().await;
        Ok(Report::read(folder)?)
    }

    fn load_env(&self) -> Result<Env, InputError> {
        let mut env = Env::load()?;
        self.variables
            .iter()
            .for_each(|(name, value)| env.set(name, value));
        Ok(env)
    }
}

/// Keeps an [`InputError`] recognisable to `downcast`.
fn boxed(error: anyhow::Error) -> Box<dyn std::error::Error + Send + Sync> {
    error
        .downcast::<InputError>()
        .map_or_else(Into::into, Into::into)
}

impl Report {
    /// The results of a run, under its latest grading.
    pub fn read(folder: impl AsRef<Path>) -> Result<Self, InputError> {
        Ok(Self::of(&[Results::open(folder.as_ref(), None)?]))
    }
}
