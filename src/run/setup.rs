//! From what a user asks for to a run's stored settings. Whatever can be wrong is found here, before money is spent.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::job::Job;
use super::services::{Additions, PlayerFactory, Services};
use crate::agent::model::providers;
use crate::agent::shipped_prompts;
use crate::agent::tools::{RETRIEVAL_BUDGET, Tool};
use crate::base::chat::ToolSpec;
use crate::base::config::{Config, ModelSettings};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{counted, nearest, pattern};
use crate::grading::jury;
use crate::questions::{Question, QuestionSet, builtin};
use crate::store::{Agent, AgentKind, Manifest, NewGrading, Operation, RunFolder, Settings, Task};

pub const DIRECT_PROMPT: &str = include_str!("../../tools/direct.md");
/// The source of a tool in a run that began on a cluster.
pub const THE_WORKERS: &str = "the workers' own";
const SEATS: usize = 3;

/// What a user asks for.
pub struct Setup {
    pub set: QuestionSet,
    pub models: Vec<String>,
    /// Outside agents' names and command lines.
    pub commands: Vec<(String, String)>,
    /// Empty for the default jury, and `None` for no grading.
    pub judges: Option<Vec<String>>,
    pub trials: u32,
    /// Its prompts, tools and sources are filled in by `plan`.
    pub settings: Settings,
    pub operation: Operation,
    /// The tools to offer; `None` for those that suit the task.
    pub tools: Option<Vec<String>>,
    pub system_prompt: Option<String>,
    /// Descriptions, or whole specs, in place of the shipped ones.
    pub tool_descriptions: BTreeMap<String, (String, Option<serde_json::Value>)>,
    pub additions: Additions,
}

/// A run that is ready to start.
pub struct Plan {
    pub manifest: Manifest,
    pub set: QuestionSet,
    pub grading: Option<NewGrading>,
    pub services: Services,
    /// What the user should hear first.
    pub notes: Vec<String>,
}

impl Setup {
    pub fn new(set: QuestionSet) -> Self {
        let today = chrono::Local::now().date_naive();
        Self {
            set,
            models: Vec::new(),
            commands: Vec::new(),
            judges: Some(Vec::new()),
            trials: 3,
            settings: Settings {
                max_time: 3600.0,
                today,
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

    pub fn plan(mut self, env: Env, config: Config) -> Result<Plan, InputError> {
        self.operation.config.clone_from(&config.path);
        self.operation.corpus_folders = self
            .operation
            .corpus_folders
            .iter()
            .map(|folder| std::path::absolute(folder).unwrap_or(folder.clone()))
            .collect();
        let mut services = Services::new(env, config, &self.operation, &self.settings.allow_hosts)?;
        services.use_corpus(
            &self.operation.corpus_folders,
            builtin::is_starter(&self.set),
        )?;
        services.additions = std::mem::take(&mut self.additions);
        let (agents, tools) = (self.agents(&services)?, self.tool_specs(&services)?);
        let mut sources = services.providers(&tools);
        let mut notes = services.missing_sources(&tools);
        notes.sort();
        if self.operation.cluster.is_some() && services.sources.corpus_digest().is_none() {
            sources
                .values_mut()
                .for_each(|source| *source = Some(THE_WORKERS.into()));
            notes.clear();
        }
        let grading = match self.judges.filter(|_| self.set.has_rubrics()) {
            Some(judges) => Some(new_grading(
                choose_judges(&judges, &services, &mut notes)?,
                &self.set.questions,
            )),
            None => None,
        };
        let unscored = self
            .set
            .questions
            .iter()
            .filter(|question| grading.is_some() && question.checks.is_empty())
            .count();
        notes.extend((unscored > 0).then(|| {
            format!(
                "{} will run without being scored, for want of a check or an answer.",
                counted(unscored, "question")
            )
        }));
        for agent in agents
            .iter()
            .filter(|agent| !services.config.models.contains_key(&agent.name))
        {
            let unused = services
                .config
                .models
                .keys()
                .filter(|name| !self.models.contains(name))
                .map(String::as_str);
            notes.extend(nearest(&agent.name, unused).map(|name| {
                format!(
                    "{} has no settings: those in the configuration are for {name}.",
                    agent.name
                )
            }));
        }
        let mut settings = Settings {
            prompts: shipped_prompts(),
            tools,
            own_system_prompt: self.system_prompt.is_some(),
            own_tool_descriptions: !self.tool_descriptions.is_empty(),
            sources,
            corpus: services.sources.corpus_digest(),
            ..self.settings
        };
        if settings.task != Task::Research {
            settings.prompts.reminder = "That reply was empty. Give your answer.".into();
            settings
                .prompts
                .cut_off
                .clone_from(&settings.prompts.reminder);
            settings.prompts.system = if settings.task == Task::Direct {
                DIRECT_PROMPT.trim().into()
            } else {
                String::new()
            };
        }
        settings.prompts.system = self.system_prompt.unwrap_or(settings.prompts.system);
        let judges = grading
            .iter()
            .flat_map(|grading| &grading.judges)
            .filter(|_| self.operation.max_cost.is_some());
        let capped = agents
            .iter()
            .filter(|_| self.operation.max_cost.is_some() || settings.max_episode_cost.is_some());
        check_priced(capped.chain(judges))?;
        let manifest = Manifest::new(
            agents,
            self.trials,
            settings,
            self.operation,
            &self.set.questions,
        );
        Ok(Plan {
            manifest,
            set: self.set,
            grading,
            services,
            notes,
        })
    }

    fn agents(&self, services: &Services) -> Result<Vec<Agent>, InputError> {
        let models = self.models.iter().map(|name| {
            model(
                name,
                self.operation
                    .overrides
                    .over(services.config.models.get(name)),
                services,
            )
        });
        let commands = self.commands.iter().map(|(name, command)| {
            if services.net.env.is_leaked_in(command.as_bytes()) {
                bad_input!("the command of {name} holds a key, and would be stored in the run. Have it read the key from its environment");
            }
            Ok(Agent {
                name: name.clone(),
                kind: AgentKind::Command,
                command: Some(command.clone()),
                price: providers::price(name, &services.config)?,
                ..Agent::default()
            })
        });
        let agents: Vec<Agent> = models.chain(commands).collect::<Result<_, InputError>>()?;
        let mut names = HashSet::new();
        if let Some(twice) = agents.iter().find(|agent| !names.insert(&agent.name)) {
            bad_input!(
                "{} is named twice. Name it once, and use --trials to repeat it",
                twice.name
            );
        }
        if agents.is_empty() || self.trials == 0 {
            bad_input!(
                "there is nothing to run. Give at least one trial, and a --model or an --agent"
            );
        }
        Ok(agents)
    }

    fn tool_specs(&self, services: &Services) -> Result<Vec<ToolSpec>, InputError> {
        let mut available: Vec<Arc<dyn Tool>> = Vec::new();
        for tool in services.tools() {
            let name = tool.spec().name;
            if !pattern!(r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$").is_match(&name) {
                bad_input!("\"{name}\" cannot name a tool. Use up to 64 letters, digits, _ and -");
            }
            available.retain(|earlier| earlier.spec().name != name);
            available.push(tool);
        }
        let names: Vec<String> = available.iter().map(|tool| tool.spec().name).collect();
        let mut named = self
            .tools
            .iter()
            .flatten()
            .chain(self.tool_descriptions.keys());
        if let Some(unknown) = named.find(|name| !names.contains(name)) {
            bad_input!(
                "there is no tool called \"{unknown}\". The tools are: {}",
                names.join(", ")
            );
        }

        let is_research = self.settings.task == Task::Research;
        let mut specs = Vec::new();
        for tool in available {
            let mut spec = tool.spec();
            let is_offered = match &self.tools {
                Some(wanted) if tool.properties().ends_episode_with.is_none() => {
                    wanted.contains(&spec.name)
                }
                _ => is_research,
            };
            if let Some((description, parameters)) = self.tool_descriptions.get(&spec.name) {
                spec.description.clone_from(description);
                spec.parameters = parameters.clone().unwrap_or(spec.parameters.take());
            }
            if is_offered {
                specs.push(spec);
            }
        }
        Ok(specs)
    }
}

fn model(name: &str, settings: ModelSettings, services: &Services) -> Result<Agent, InputError> {
    let kind = match name {
        _ if name.starts_with("builtin/") && name != jury::NUMERIC => {
            bad_input!(
                "there is no {name}. The built-in judge is {}",
                jury::NUMERIC
            )
        }
        _ if services.additions.models.contains_key(name) => AgentKind::Custom,
        _ if crate::run::demo::is_recorded(name) => AgentKind::Recorded,
        _ => AgentKind::Model,
    };
    Ok(Agent {
        name: name.to_owned(),
        kind,
        settings,
        price: providers::price(name, &services.config)?,
        command: None,
    })
}

/// A cost limit means nothing for a model whose replies cannot be priced.
pub fn check_priced<'a>(agents: impl IntoIterator<Item = &'a Agent>) -> Result<(), InputError> {
    let reports_cost = |name: &str| name == jury::NUMERIC || name.starts_with("openrouter/");
    let unpriced = agents.into_iter().filter(|agent| {
        agent.kind == AgentKind::Model && agent.price.is_none() && !reports_cost(&agent.name)
    });
    let names = Vec::from_iter(
        unpriced
            .map(|agent| agent.name.as_str())
            .collect::<BTreeSet<_>>(),
    );
    if !names.is_empty() {
        let lines: String = names
            .iter()
            .map(|name| format!("\n  \"{name}\" = {{ input = 0, output = 0 }}"))
            .collect();
        bad_input!(
            "a cost limit cannot be kept, because the price of {} is unknown. Put it in tickmark.toml, in dollars for a million tokens (0 if it is free):\n  [prices]{lines}",
            names.join(" and ")
        );
    }
    Ok(())
}

/// The judges named, or else the configuration's, or else one from each of three providers that have keys.
pub fn choose_judges(
    named: &[String],
    services: &Services,
    notes: &mut Vec<String>,
) -> Result<Vec<Agent>, InputError> {
    let mut names = if named.is_empty() {
        services.config.jury.clone()
    } else {
        named.to_vec()
    };
    if names.is_empty() {
        let available = providers::available_judges(&services.net.env);
        if available.is_empty() {
            bad_input!(
                "there is no jury: no provider has a key. Name judges with --judge MODEL (builtin/numeric needs no key), or run with --no-grade"
            );
        }
        names = available.iter().cycle().take(SEATS).cloned().collect();
        let shared = if available.len() < SEATS {
            " Fewer than three providers have keys, so one model holds several seats."
        } else {
            ""
        };
        notes.push(format!(
            "No --judge was given, so the jury is {}.{shared}",
            names.join(", ")
        ));
    } else if names.len() % 2 == 0 {
        notes
            .push("The jury has an even number of seats, so a tie leaves a check ungraded.".into());
    }
    names
        .iter()
        .map(|name| {
            model(
                name,
                services
                    .config
                    .judges
                    .get(name)
                    .cloned()
                    .unwrap_or_default(),
                services,
            )
        })
        .collect()
}

pub fn new_grading(judges: Vec<Agent>, questions: &[Question]) -> NewGrading {
    NewGrading {
        name: None,
        judges,
        prompts: jury::shipped_prompts(),
        rubrics: questions
            .iter()
            .map(|question| question.checks.clone())
            .collect(),
    }
}

impl Plan {
    /// What `start` would refuse on this machine.
    pub fn obstacles(&self, out: &Path) -> BTreeSet<String> {
        let (services, manifest) = (&self.services, &self.manifest);
        let players = manifest
            .agents
            .iter()
            .filter(|_| manifest.operation.cluster.is_none())
            .map(|agent| services.player(manifest, agent).map(drop));
        let jury = self
            .grading
            .iter()
            .map(|grading| services.jury(&grading.judges, &grading.prompts).map(drop));
        players
            .chain(jury)
            .chain([RunFolder::check_free(out)])
            .filter_map(|found| Some(found.err()?.0))
            .collect()
    }

    /// Connects every player and judge, and only then creates the folder.
    pub fn start(self, out: &Path, cast: &PlayerFactory) -> anyhow::Result<Job> {
        RunFolder::check_free(out)?;
        let players = self
            .manifest
            .agents
            .iter()
            .map(|agent| cast(&self.services, &self.manifest, agent).map(Some))
            .collect::<Result<_, _>>()?;
        let jury = self
            .grading
            .as_ref()
            .map(|grading| self.services.jury(&grading.judges, &grading.prompts))
            .transpose()?;
        Job::new(
            RunFolder::create(out, self.manifest, self.set, self.grading)?,
            players,
            jury,
            self.services.budget,
        )
    }
}
