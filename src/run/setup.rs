//! From what a user asks for to a run's stored settings. Whatever can be wrong is found here, before money is spent.

use std::collections::{BTreeMap, HashSet};

use super::descriptions::{self, ToolDescription};
use super::judges::{check_priced, check_used_tools, choose_judges_for, named_model, new_grading};
use super::offered_tools::{available_tools, check_tool_names};
use super::outside_agents::{check_storable, outside_agent};
use super::plan::Plan;
use super::question_files::{check_readable, stage};
use super::rules::Rules;
use super::services::{Additions, Services};
use super::tool_servers::unused_servers;
use super::variants::variant_agent;
use crate::agent::tools::RETRIEVAL_BUDGET;
use crate::base::chat::ToolSpec;
use crate::base::config::Config;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{counted, nearest};
use crate::grading::jury::JudgeOptions;
use crate::questions::{QuestionSet, builtin};
use crate::store::{Agent, AgentKind, Manifest, NewGrading, Operation, Prompts, Settings, Task};

/// The source of a tool in a run that began on a cluster.
pub const THE_WORKERS: &str = "the workers' own";

/// An episode's journal, its connections to a model, a site and a judge, and the files being written.
const FILES_FOR_AN_EPISODE: u64 = 6;
const FILES_FOR_THE_REST: u64 = 64;

/// What a user asks for.
pub struct Setup {
    pub set: QuestionSet,
    pub rules: Rules,
    pub models: Vec<String>,
    /// Their names in the configuration.
    pub variants: Vec<String>,
    /// Outside agents' names, each with its command line or its address.
    pub commands: Vec<(String, String)>,
    /// The name of the client of a served run.
    pub policy: Option<String>,
    /// Empty for the default jury, and `None` for no grading.
    pub judges: Option<Vec<String>>,
    pub judge_options: JudgeOptions,
    pub trials: u32,
    /// Its prompts, tools and sources are filled in by `plan`.
    pub settings: Settings,
    pub operation: Operation,
    /// The tools to offer; `None` leaves it to the rules.
    pub tools: Option<Vec<String>>,
    pub system_prompt: Option<String>,
    /// In place of the shipped ones, by the tool's name.
    pub tool_descriptions: BTreeMap<String, ToolDescription>,
    pub additions: Additions,
}

impl Setup {
    pub fn new(set: QuestionSet, task: Task, rules: Rules) -> Self {
        Self {
            set,
            rules,
            models: Vec::new(),
            variants: Vec::new(),
            commands: Vec::new(),
            policy: None,
            judges: Some(Vec::new()),
            judge_options: JudgeOptions::default(),
            trials: 3,
            settings: Settings {
                task,
                max_time: 3600.0,
                today: chrono::Local::now().date_naive(),
                retrieval_budget: RETRIEVAL_BUDGET,
                ..Settings::default()
            },
            operation: Operation::default(),
            tools: None,
            system_prompt: None,
            tool_descriptions: BTreeMap::new(),
            additions: Additions::default(),
        }
    }

    pub async fn plan(mut self, env: Env, config: Config) -> Result<Plan, InputError> {
        self.operation.config.clone_from(&config.path);
        for folder in &mut self.operation.corpus_folders {
            *folder = std::path::absolute(&*folder).unwrap_or(folder.clone());
        }
        let mut services = Services::new(env, config, &self.operation, &self.settings.allow_hosts)?;
        services.use_corpus(
            &self.operation.corpus_folders,
            builtin::is_starter(&self.set),
        )?;
        services.add(std::mem::take(&mut self.additions));
        self.list_server_tools(&mut services).await?;

        let mut notes = Vec::new();
        notes.extend(self.fit_parallelism(services.open_files));
        let mut settings = self.full_settings(&services)?;
        let agents = self.agents(&settings, &services, &mut notes)?;
        let tools = settings.tools_of_all(&agents);
        settings.sources = tool_sources(&tools, &self.operation, &services, &mut notes);
        check_used_tools(&self.set.questions, &tools, &services, &mut notes)?;
        notes.extend(unused_servers(&settings, &agents));
        let grading = self.grading(&services, &mut notes)?;
        notes.extend(self.misspelt_settings(&agents, &services.config));
        self.check_prices(&agents, grading.as_ref())?;

        let questions = &mut self.set.questions;
        let question_files = stage(questions, &mut settings, &services.net.env, &mut notes)?;
        check_readable(&settings, &agents)?;
        let skipped_files = services.sources.skipped_files();
        notes.extend(skipped_files.iter().map(ToString::to_string));
        Ok(Plan {
            manifest: Manifest::new(agents, self.trials, settings, self.operation, questions),
            set: self.set,
            rules: self.rules,
            grading,
            services,
            question_files,
            skipped_files,
            notes,
        })
    }

    /// Starts or reaches the MCP servers, unless the run has no use for tools.
    async fn list_server_tools(&mut self, services: &mut Services) -> Result<(), InputError> {
        for (name, target) in &self.operation.mcp {
            check_storable(name, target, &services.net.env)?;
        }
        let names_tools = self.tools.is_some() || !self.variants.is_empty();
        if self.rules.offers_tools || names_tools || !self.operation.mcp.is_empty() {
            let taken = services
                .tools()
                .iter()
                .map(|tool| tool.spec().name)
                .collect();
            services.servers.list(taken).await?;
        }
        if let Some(names) = &mut self.tools {
            *names = services.servers.expand(names);
            // Nobody gives a server on the command line in order to leave all of it out.
            for server in self.operation.mcp.keys() {
                let its_own = services.servers.tools_of(server);
                if !its_own.iter().any(|name| names.contains(name)) {
                    names.extend(its_own);
                }
            }
        }
        Ok(())
    }

    /// A limit on cost needs the price of every model that it covers.
    fn check_prices(
        &self,
        agents: &[Agent],
        grading: Option<&NewGrading>,
    ) -> Result<(), InputError> {
        if self.operation.max_cost.is_some() {
            let judges = grading.iter().flat_map(|grading| &grading.judges);
            let paid = agents.iter().filter(|agent| agent.kind.is_playable());
            return check_priced(paid.chain(judges));
        }
        let has_limit = |agent: &&Agent| match &agent.variant {
            Some(variant) => variant.conditions.max_episode_cost.is_some(),
            None => self.settings.max_episode_cost.is_some(),
        };
        check_priced(agents.iter().filter(has_limit))
    }

    /// Runs no more episodes at once than there are files for, and says so if that is fewer.
    fn fit_parallelism(&mut self, open_files: Option<u64>) -> Option<String> {
        let limit = open_files.filter(|_| self.operation.cluster.is_none())?;
        let most =
            (limit.saturating_sub(FILES_FOR_THE_REST) / FILES_FOR_AN_EPISODE).max(1) as usize;
        if self.operation.parallelism <= most {
            return None;
        }
        self.operation.parallelism = most;
        Some(format!(
            "The system allows {limit} open files, so --parallelism is lowered to {most}. Raise \
             `ulimit -n` for more."
        ))
    }

    /// All but the sources, which depend on the agents.
    fn full_settings(&self, services: &Services) -> Result<Settings, InputError> {
        let prompts = self.rules.prompts.clone();
        Ok(Settings {
            prompts: Prompts {
                system: self.system_prompt.clone().unwrap_or(prompts.system),
                ..prompts
            },
            own_system_prompt: self.system_prompt.is_some(),
            own_tool_descriptions: !self.tool_descriptions.is_empty(),
            tools: self.tool_specs(services)?,
            server_tools: services.servers.tools.clone(),
            corpus: services.sources.corpus_digest(),
            ..self.settings.clone()
        })
    }

    fn grading(
        &self,
        services: &Services,
        notes: &mut Vec<String>,
    ) -> Result<Option<NewGrading>, InputError> {
        let Some(named) = self.judges.as_ref().filter(|_| self.set.has_rubrics()) else {
            return Ok(None);
        };
        let questions = &self.set.questions;
        let judges = choose_judges_for(questions, named, services, notes)?;
        let unscored = questions
            .iter()
            .filter(|question| question.checks.is_empty())
            .count();
        if unscored > 0 {
            notes.push(format!(
                "{} will run without being scored, for want of a check or an answer.",
                counted(unscored, "question")
            ));
        }
        let grading = new_grading(judges, questions, &self.judge_options);
        if !grading.prompts.trajectory.is_empty() {
            notes.push(
                "The judges read the agent's steps with every check, which can cost more than the \
                 agent does. --no-judge-trajectory shows them the answer alone."
                    .into(),
            );
        }
        Ok(Some(grading))
    }

    /// A note for each agent whose settings seem to stand under a slightly different name.
    fn misspelt_settings(&self, agents: &[Agent], config: &Config) -> Vec<String> {
        let mut notes = Vec::new();
        for agent in agents {
            let unused = config
                .models
                .keys()
                .filter(|name| agents.iter().all(|agent| agent.model() != *name));
            if !config.models.contains_key(agent.model())
                && let Some(name) = nearest(agent.model(), unused.map(String::as_str))
            {
                notes.push(format!(
                    "{} has no settings: those in the configuration are for {name}.",
                    agent.model()
                ));
            }
        }
        notes
    }

    fn agents(
        &mut self,
        settings: &Settings,
        services: &Services,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Agent>, InputError> {
        let mut agents = Vec::new();
        for name in &self.models {
            let settings = self
                .operation
                .overrides
                .over(services.config.models.get(name));
            agents.push(named_model(name, settings, services)?);
        }
        for name in &self.variants {
            let overrides = &self.operation.overrides;
            agents.push(variant_agent(name, settings, overrides, services)?);
        }
        for (name, target) in &self.commands {
            let operation = &mut self.operation;
            agents.push(outside_agent(name, target, operation, services, notes)?);
        }
        if let Some(name) = &self.policy {
            agents.push(Agent {
                name: name.clone(),
                kind: AgentKind::Policy,
                ..Agent::default()
            });
        }
        let mut names = HashSet::new();
        if let Some(twice) = agents.iter().find(|agent| !names.insert(&agent.name)) {
            bad_input!(
                "{} is named twice. Name it once, and use --trials to repeat it",
                twice.name
            );
        }
        if agents.is_empty() || self.trials == 0 {
            bad_input!(
                "there is nothing to run. Give at least one trial, and a --model, a --variant or an --agent"
            );
        }
        Ok(agents)
    }

    fn tool_specs(&self, services: &Services) -> Result<Vec<ToolSpec>, InputError> {
        let available = available_tools(services)?;
        let named = self.tools.iter().flatten();
        check_tool_names(named.chain(self.tool_descriptions.keys()), &available)?;

        let mut specs = Vec::new();
        for tool in available {
            let spec = tool.spec();
            let is_offered = match &self.tools {
                Some(wanted) if tool.properties().ends_episode_with.is_none() => {
                    wanted.contains(&spec.name)
                }
                _ => self.rules.offers_tools,
            };
            if is_offered {
                specs.push(spec);
            }
        }
        descriptions::apply(&self.tool_descriptions, &mut specs);
        Ok(specs)
    }
}

/// What serves each of `tools`.
pub(super) fn tool_sources(
    tools: &[ToolSpec],
    operation: &Operation,
    services: &Services,
    notes: &mut Vec<String>,
) -> BTreeMap<String, Option<String>> {
    let mut sources = services.providers(tools);
    if operation.cluster.is_some() && services.sources.corpus_digest().is_none() {
        for source in sources.values_mut() {
            *source = Some(THE_WORKERS.into());
        }
    } else {
        let mut missing = services.missing_sources(tools);
        missing.sort();
        notes.extend(missing);
    }
    sources
}
