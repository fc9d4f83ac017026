//! The live things that a run's stored settings call for: the network, models, tools and judges.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::demo;
use super::extra_keys::{ExtraKeys, Role};
use super::tool_servers::ToolServers;
use crate::agent::mcp::{Asker, Outside, Program, Service, Terms};
use crate::agent::model::{
    Budget, Caller, Model, hide_secrets, priced, prices, providers, scrubbed,
};
use crate::agent::tools::{self, RETRIEVAL_BUDGET, Tool, ToolSettings, Toolbox};
use crate::agent::{Answering, Loop, Player};
use crate::base::blob::fingerprint;
use crate::base::chat::ToolSpec;
use crate::base::config::{Config, Price};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::data::net::{Net, RetryPolicy, raise_open_files};
use crate::data::sources::corpus::Corpus;
use crate::data::sources::{Source, Sources};
use crate::grading::jury::{self, Judge, Jury};
use crate::store::{Agent, AgentKind, JudgePrompts, Manifest, Operation, Retrieval, Settings};

/// Models, tools and prices that stand in for, or beside, the built-in ones.
#[derive(Clone, Default)]
pub struct Additions {
    pub models: HashMap<String, Arc<dyn Model>>,
    pub tools: Vec<Arc<dyn Tool>>,
    /// Over the configuration's.
    pub prices: BTreeMap<String, Price>,
}

pub struct Services {
    pub net: Arc<Net>,
    /// Without the keys that stood in it, so that any part of it can be stored.
    pub config: Config,
    pub budget: Arc<Budget>,
    pub sources: Arc<Sources>,
    pub additions: Additions,
    pub servers: ToolServers,
    /// How many files the process may have open, if there is a limit.
    pub open_files: Option<u64>,
    extra_keys: ExtraKeys,
}

impl Services {
    pub fn new(
        env: Env,
        mut config: Config,
        operation: &Operation,
        allow_hosts: &[String],
    ) -> Result<Self, InputError> {
        for provider in config.providers.values() {
            hide_secrets(provider, &env);
        }
        let extra_keys = ExtraKeys::take(&mut config, &env);
        let retry_policy = RetryPolicy {
            stall: seconds(operation.request_timeout),
            retries: operation.retries,
            max_wait: seconds(operation.max_wait),
        };
        let net = Net::new(env, retry_policy, allow_hosts, operation.cache)?;
        Ok(Self {
            sources: Sources::new(net.clone(), None)?,
            servers: ToolServers::new(&config, &operation.mcp, &net),
            net,
            config,
            budget: Budget::new(operation.max_cost),
            additions: Additions::default(),
            open_files: raise_open_files(),
            extra_keys,
        })
    }

    pub fn add(&mut self, additions: Additions) {
        self.config.prices.extend(additions.prices.clone());
        self.additions = additions;
    }

    /// Serves the tools from `folders`, or with none and `or_starter`, from the sample corpus.
    pub fn use_corpus(&mut self, folders: &[PathBuf], or_starter: bool) -> Result<(), InputError> {
        let corpus = self.open_corpus(folders, or_starter)?;
        self.sources = Sources::new(self.net.clone(), corpus)?;
        Ok(())
    }

    /// The same for a stored run, whose corpus had this `digest`, if it had one.
    pub fn use_stored_corpus(
        &mut self,
        folders: &[PathBuf],
        digest: Option<&str>,
    ) -> Result<(), InputError> {
        let corpus = self.open_corpus(folders, digest.is_some())?;
        let corpus = corpus.map(|corpus| corpus.into_stored(digest));
        self.sources = Sources::new(self.net.clone(), corpus)?;
        Ok(())
    }

    fn open_corpus(
        &self,
        folders: &[PathBuf],
        or_starter: bool,
    ) -> Result<Option<Corpus>, InputError> {
        if folders.is_empty() {
            or_starter.then(Corpus::starter).transpose()
        } else {
            Corpus::open(folders, self.net.cache_of("text")).map(Some)
        }
    }

    pub fn caller(&self, agent: &Agent) -> Result<Arc<Caller>, InputError> {
        self.connect(agent, Role::Agent)
    }

    pub fn judge_caller(&self, judge: &Agent) -> Result<Arc<Caller>, InputError> {
        self.connect(judge, Role::Judge)
    }

    fn connect(&self, agent: &Agent, role: Role) -> Result<Arc<Caller>, InputError> {
        let name = agent.model();
        let model = match (self.additions.models.get(&agent.name), agent.kind) {
            (Some(model), _) => scrubbed(priced(model.clone(), agent.price), &self.net.env),
            (None, AgentKind::Recorded) => demo::model(name),
            (None, AgentKind::Model) => {
                return providers::connect(
                    name,
                    &self.extra_keys.restore(agent, role)?,
                    agent.price,
                    &self.net,
                    &self.config,
                    &self.budget,
                );
            }
            (None, _) => bad_input!(
                "{name} is not a model that this command can call. Go on with the program that \
                 made the run"
            ),
        };
        let gate = self.net.gate(name, usize::MAX, None);
        Ok(Caller::new(
            name,
            model,
            gate,
            self.net.retry_policy,
            self.budget.clone(),
        ))
    }

    /// A provider's model outside any run, with its settings from the configuration.
    pub fn configured_caller(&self, name: &str) -> Result<Arc<Caller>, InputError> {
        self.caller(&Agent {
            name: name.to_owned(),
            settings: self.config.models.get(name).cloned().unwrap_or_default(),
            price: prices::price(name, &self.config, &self.net.env)?,
            ..Agent::default()
        })
    }

    /// The built-in tools, then the servers', then the added ones.
    pub fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let mut all = tools::built_in();
        all.extend(self.servers.callable());
        all.extend(self.additions.tools.iter().cloned());
        all
    }

    /// The research tools, for use outside a run.
    pub fn research_toolbox(&self) -> Result<Toolbox, InputError> {
        let tools = tools::research_tools();
        let specs = tools.iter().map(|tool| tool.spec()).collect();
        let settings = ToolSettings {
            sources: self.sources.clone(),
            retrieval: Retrieval::Auto,
            retrieval_budget: RETRIEVAL_BUDGET,
        };
        Toolbox::new(specs, &tools, settings)
    }

    /// What serves each of the `offered` tools that needs a source; `None` where nothing does.
    pub fn providers(&self, offered: &[ToolSpec]) -> BTreeMap<String, Option<String>> {
        sources_needed(offered)
            .map(|(tool, source)| (tool, self.sources.provider(source).map(str::to_owned)))
            .collect()
    }

    /// A sentence for each of the `offered` tools that lacks all or part of its source.
    pub fn missing_sources(&self, offered: &[ToolSpec]) -> Vec<String> {
        sources_needed(offered)
            .filter_map(|(tool, source)| Some(format!("{tool} {}.", self.sources.advice(source)?)))
            .collect()
    }

    /// Checks the sources of the `offered` tools, but not of those that an added tool stands in for.
    fn check_sources(&self, offered: &[ToolSpec]) -> Result<(), InputError> {
        let added = &self.additions.tools;
        for (name, source) in sources_needed(offered) {
            if !added.iter().any(|tool| tool.spec().name == name) {
                self.sources.check(source)?;
            }
        }
        Ok(())
    }

    /// The tools of an agent that plays under `settings`.
    pub fn toolbox(&self, settings: &Settings) -> Result<Toolbox, InputError> {
        self.check_sources(&settings.tools)?;
        self.servers.check(&settings.tools)?;
        let tool_settings = ToolSettings {
            sources: self.sources.clone(),
            retrieval: settings.retrieval,
            retrieval_budget: settings.retrieval_budget,
        };
        Toolbox::new(settings.tools.clone(), &self.tools(), tool_settings)
    }

    /// The loop for a model, and a process or a request for an outside agent.
    pub fn player(
        &self,
        manifest: &Manifest,
        agent: &Agent,
        answering: Answering,
    ) -> Result<Arc<dyn Player>, InputError> {
        let settings = manifest.settings_of(agent);
        let tools = Arc::new(self.toolbox(&settings)?);
        let Some(asker) = self.asker(agent, &manifest.operation)? else {
            let model = self.caller(agent)?;
            let answering = match answering {
                Answering::Submitted if settings.accept_text => Answering::ReplyAfterThinking,
                other => other,
            };
            return Ok(Arc::new(Loop {
                model,
                tools,
                settings,
                answering,
            }));
        };
        let terms = Terms {
            tools,
            settings,
            price: agent.price,
            net: self.net.clone(),
            budget: self.budget.clone(),
        };
        Ok(Arc::new(Outside::new(asker, terms)))
    }

    /// `None` for an agent that is not an outside one.
    fn asker(
        &self,
        agent: &Agent,
        operation: &Operation,
    ) -> Result<Option<Box<dyn Asker>>, InputError> {
        let name = &agent.name;
        if let Some(command) = &agent.command {
            return Ok(Some(Box::new(Program::new(command)?)));
        }
        if agent.kind != AgentKind::Service {
            return Ok(None);
        }
        let Some(url) = operation.services.get(name) else {
            bad_input!("the address of {name} is not known here. Give --agent {name}=URL");
        };
        Ok(Some(Box::new(Service::new(name, url, &self.net.env)?)))
    }

    pub fn jury(&self, judges: &[Agent], prompts: &JudgePrompts) -> Result<Jury, InputError> {
        let seats = judges
            .iter()
            .map(|judge| self.judge(judge))
            .collect::<Result<_, _>>()?;
        Ok(Jury::new(
            seats,
            prompts.clone(),
            self.net.cache_of("verdicts"),
        ))
    }

    fn judge(&self, judge: &Agent) -> Result<Judge, InputError> {
        if judge.name == jury::NUMERIC {
            return Ok(Judge::Numeric);
        }
        let mut identity = None;
        if judge.kind == AgentKind::Model {
            let endpoint = providers::endpoint(&judge.name, &self.net.env, &self.config)?;
            identity = Some(fingerprint(&(&judge.name, &judge.settings, endpoint.base)));
        }
        Ok(Judge::Model {
            caller: self.judge_caller(judge)?,
            identity,
        })
    }
}

/// The name and the source of each built-in tool that is offered and needs one.
fn sources_needed(offered: &[ToolSpec]) -> impl Iterator<Item = (String, Source)> {
    tools::built_in()
        .into_iter()
        .filter_map(|tool| Some((tool.spec().name, tool.properties().source?)))
        .filter(|(name, _)| offered.iter().any(|spec| spec.name == *name))
}

/// Capped, so that it can be added to any instant.
fn seconds(seconds: f64) -> Duration {
    let longest = Duration::from_secs(1 << 30);
    Duration::try_from_secs_f64(seconds).map_or(longest, |duration| duration.min(longest))
}
