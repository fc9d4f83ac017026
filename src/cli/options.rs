//! Options that several commands share.

use std::path::{Path, PathBuf};

use chrono::NaiveDate;

use crate::base::config::{Config, ModelSettings};
use crate::base::env::Env;
use crate::base::error::InputError;
use crate::base::text::dates;
use crate::benchmarks::{self, Benchmark, Generate};
use crate::grading::jury::{JudgeOptions, read_prompts, shipped_prompts};
use crate::questions::QuestionSet;
use crate::report::Style;
use crate::report::viewer::RunSelection;
use crate::run::Services;
use crate::run::cluster::without_credentials;
use crate::store::Operation;

/// Episodes at once on a cluster. The workers set the pace, so the queue is kept full.
const CLUSTER_PARALLELISM: usize = 256;

pub fn positive(text: &str) -> Result<f64, String> {
    match text.trim_start_matches('$').parse::<f64>() {
        Ok(value) if value.is_finite() && value > 0.0 => Ok(value),
        _ => Err("give a number above 0, without a unit".into()),
    }
}

fn zero_or_positive(text: &str) -> Result<f64, String> {
    if text.parse() == Ok(0.0) {
        return Ok(0.0);
    }
    positive(text)
}

pub fn count<T: std::str::FromStr + PartialOrd + From<u8>>(text: &str) -> Result<T, String> {
    match text.parse::<T>() {
        Ok(count) if count >= T::from(1) => Ok(count),
        _ => Err("give a whole number of 1 or more".into()),
    }
}

/// A score as `0.6` or `60%`.
pub fn fraction(text: &str) -> Result<f64, String> {
    let value = match text.strip_suffix('%') {
        Some(percent) => percent.parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    match value {
        Ok(value) if (0.0..=1.0).contains(&value) => Ok(value),
        _ => Err("give a fraction from 0 to 1, or a percentage such as 60%".into()),
    }
}

pub fn named_command(text: &str) -> Result<(String, String), String> {
    let (name, command) = text.split_once('=').unwrap_or_default();
    let name = name.trim();
    if name.is_empty() || name.contains(' ') || command.trim().is_empty() {
        return Err("write it as NAME=COMMAND or NAME=URL, as in mine=\"python agent.py\"".into());
    }
    Ok((name.to_owned(), command.to_owned()))
}

pub fn date(text: &str) -> Result<NaiveDate, String> {
    dates::parse(text, None)
}

// How work is carried out. None of it affects scores.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Pace and budget")]
pub struct Pace {
    /// Episodes at once [default: 8, or 256 on a cluster]
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    pub parallelism: Option<usize>,
    /// Start no new request once agents and judges have cost this much in all
    #[arg(long, value_name = "USD", value_parser = positive)]
    pub max_cost: Option<f64>,
    /// Retry a request that has been silent for this long [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = positive, alias = "timeout")]
    request_timeout: Option<f64>,
    /// Further attempts at a request that failed [default: 8]
    #[arg(long, value_name = "N", alias = "max-retries")]
    retries: Option<u32>,
    /// The most that one request spends on failures and backing off [default: 1200]
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    max_wait: Option<f64>,
    /// Neither read nor write the cache of pages, data and verdicts
    #[arg(long)]
    no_cache: bool,
    /// Settings for models, judges and prices [default: tickmark.toml]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Have workers on this NATS server run the episodes
    #[arg(long, value_name = "nats://HOST")]
    pub cluster: Option<String>,
}

impl Pace {
    pub fn apply(&self, operation: &mut Operation) {
        if let Some(cluster) = &self.cluster {
            if operation.cluster.is_none() {
                operation.parallelism = CLUSTER_PARALLELISM;
            }
            operation.cluster = Some(without_credentials(cluster));
        }
        operation.parallelism = self.parallelism.unwrap_or(operation.parallelism);
        operation.max_cost = self.max_cost.or(operation.max_cost);
        operation.request_timeout = self.request_timeout.unwrap_or(operation.request_timeout);
        operation.retries = self.retries.unwrap_or(operation.retries);
        operation.max_wait = self.max_wait.unwrap_or(operation.max_wait);
        operation.cache &= !self.no_cache;
    }

    pub fn operation(&self) -> Operation {
        let mut operation = Operation::default();
        self.apply(&mut operation);
        operation
    }

    pub fn config(&self) -> Result<Config, InputError> {
        Config::load(self.config.as_deref())
    }

    pub fn services(&self) -> Result<Services, InputError> {
        Services::new(Env::load()?, self.config()?, &self.operation(), &[])
    }
}

// What the tools may see.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Data")]
pub struct Data {
    /// The agent's "today": no tool shows anything later
    #[arg(long, value_name = "DATE", value_parser = date)]
    pub as_of: Option<NaiveDate>,
    /// Serve every tool from this folder of documents and price files, with no network
    #[arg(long, value_name = "DIR")]
    pub corpus: Vec<PathBuf>,
    /// Let pages be fetched from this private address
    #[arg(long, value_name = "HOST:PORT")]
    pub allow_host: Vec<String>,
}

impl Data {
    pub fn services(&self, pace: &Pace) -> Result<Services, InputError> {
        let mut services = Services::new(
            Env::load()?,
            pace.config()?,
            &pace.operation(),
            &self.allow_host,
        )?;
        services.use_corpus(&self.corpus, false)?;
        Ok(services)
    }
}

// Settings for every model under test, over those in the configuration.
#[derive(clap::Args)]
#[command(next_help_heading = "Model settings")]
pub struct Sampling {
    /// The most output tokens in one reply
    #[arg(long, value_name = "N", value_parser = count::<u32>)]
    max_tokens: Option<u32>,
    /// Sampling temperature
    #[arg(long, value_name = "T", value_parser = zero_or_positive)]
    temperature: Option<f64>,
    /// Such as low, medium or high, as the provider names it
    #[arg(long, value_name = "LEVEL")]
    reasoning_effort: Option<String>,
}

impl Sampling {
    pub fn settings(&self) -> ModelSettings {
        ModelSettings {
            max_tokens: self.max_tokens,
            temperature: self.temperature,
            reasoning_effort: self.reasoning_effort.clone(),
            ..ModelSettings::default()
        }
    }
}

#[derive(clap::Args)]
pub struct JudgePrompt {
    /// Your own prompt for the judges, as text or TOML; `default` is the built-in one
    #[arg(long, value_name = "FILE")]
    judge_prompt: Option<PathBuf>,
}

impl JudgePrompt {
    pub fn options(&self) -> Result<JudgeOptions, InputError> {
        let prompts = match self.judge_prompt.as_deref() {
            None => None,
            Some(word) if word == Path::new("default") => Some(shipped_prompts()),
            Some(file) => Some(read_prompts(file)?),
        };
        Ok(JudgeOptions {
            prompts,
            see_trajectory: None,
        })
    }
}

#[derive(clap::Args)]
pub struct Judges {
    #[command(flatten)]
    prompt: JudgePrompt,
    /// Show the judges the agent's steps as well as its answer
    #[arg(long, conflicts_with = "no_judge_trajectory")]
    judge_trajectory: bool,
    /// Show them the answer alone, where the default is otherwise
    #[arg(long)]
    no_judge_trajectory: bool,
}

impl Judges {
    pub fn options(&self) -> Result<JudgeOptions, InputError> {
        let is_chosen = self.judge_trajectory || self.no_judge_trajectory;
        Ok(JudgeOptions {
            see_trajectory: is_chosen.then_some(self.judge_trajectory),
            ..self.prompt.options()?
        })
    }
}

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Financial Reasoning")]
pub struct Generated {
    /// How many problems the set financial-reasoning has [default: 128]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: Option<u32>,
    /// The seed of those problems [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Treat SET, a file of prompts and answers, as Financial Reasoning problems
    #[arg(long)]
    pub financial_reasoning: bool,
}

impl Generated {
    pub async fn load(self, set: &str, env: &Env) -> Result<QuestionSet, InputError> {
        let generate = Generate {
            count: self.count.map(|count| count as usize),
            seed: self.seed,
        };
        let mut set = benchmarks::load_set(set, generate, env).await?;
        if self.financial_reasoning {
            benchmarks::reasoning::adopt(&mut set)?;
        }
        Ok(set)
    }

    /// The benchmark that plays `set`, which the user asked for by `name`.
    pub fn benchmark(self, name: Option<&str>, set: &QuestionSet) -> &'static dyn Benchmark {
        let name = name.filter(|_| !self.financial_reasoning);
        let named = name.and_then(benchmarks::with_set);
        named.unwrap_or_else(|| benchmarks::claiming(set))
    }
}

#[derive(clap::Args)]
pub struct Runs {
    /// Run folders
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// Use the grading of this name, and not the latest
    #[arg(long, value_name = "NAME")]
    grading: Option<String>,
}

impl Runs {
    pub fn selection(self) -> RunSelection {
        RunSelection {
            paths: self.runs,
            grading: self.grading,
        }
    }
}

/// The help for an argument that takes a question set.
pub fn set_help() -> String {
    format!("A file, or one of {}", benchmarks::set_names().join(", "))
}

pub fn style(markdown: bool) -> Style {
    if markdown {
        Style::Markdown
    } else {
        Style::Terminal
    }
}
