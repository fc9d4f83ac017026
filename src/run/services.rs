//! The live things that a run's stored settings call for: the network, models, tools and judges.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crate::agent::mcp::Outside;
use crate::agent::model::{Budget, Caller, Model, providers};
use crate::agent::tools::{self, Tool, Toolbox};
use crate::agent::{Answering, Loop, Player};
use crate::base::blob::fingerprint;
use crate::base::config::Config;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::data::net::{Net, RetryPolicy};
use crate::data::sources::Sources;
use crate::data::sources::corpus::Corpus;
use crate::grading::jury::{self, Judge, Jury};
use crate::run::demo;
use crate::store::{Agent, AgentKind, JudgePrompts, Manifest, Operation};

/// Models and tools that stand in for, or beside, the built-in ones.
#[derive(Clone, Default)]
pub struct Additions {
    pub models: HashMap<String, Arc<dyn Model>>,
    pub tools: Vec<Arc<dyn Tool>>,
}

/// Gives a player for one of a run's agents. FinBen and a cluster have their own.
pub type PlayerFactory<'a> =
    dyn Fn(&Services, &Manifest, &Agent) -> Result<Arc<dyn Player>, InputError> + Send + Sync + 'a;

pub struct Services {
    pub net: Arc<Net>,
    pub config: Config,
    pub budget: Arc<Budget>,
    pub sources: Arc<Sources>,
    pub additions: Additions,
}

impl Services {
    pub fn new(
        mut env: Env,
        config: Config,
        operation: &Operation,
        allow_hosts: &[String],
    ) -> Result<Self, InputError> {
        let keys = config
            .providers
            .values()
            .filter_map(|provider| env.get(provider.key_variable.as_deref()?));
        keys.map(str::to_owned)
            .collect::<Vec<_>>()
            .iter()
            .for_each(|key| env.hide(key));
        let seconds = |seconds| {
            Duration::try_from_secs_f64(seconds)
                .unwrap_or(Duration::MAX)
                .min(Duration::from_secs(1 << 30))
        };
        let retry_policy = RetryPolicy {
            stall: seconds(operation.request_timeout),
            retries: operation.retries,
            max_wait: seconds(operation.max_wait),
        };
        let net = Net::new(env, retry_policy, allow_hosts, operation.cache)?;
        Ok(Self {
            sources: Sources::new(net.clone(), None)?,
            net,
            config,
            budget: Budget::new(operation.max_cost),
            additions: Additions::default(),
        })
    }

    /// Serves the tools from `folders`, or with none and `or_starter`, from the sample corpus.
    pub fn use_corpus(
        &mut self,
        folders: &[std::path::PathBuf],
        or_starter: bool,
    ) -> Result<(), InputError> {
        let corpus = if folders.is_empty() {
            or_starter.then(Corpus::starter)
        } else {
            Some(Corpus::open(folders, self.net.cache_of("text")))
        };
        self.sources = Sources::new(self.net.clone(), corpus.transpose()?)?;
        Ok(())
    }

    pub fn caller(&self, agent: &Agent) -> Result<Arc<Caller>, InputError> {
        let name = &agent.name;
        let model = match (self.additions.models.get(name), agent.kind) {
            (Some(model), _) => model.clone(),
            (None, AgentKind::Recorded) => demo::model(name),
            (None, AgentKind::Model) => {
                return providers::connect(
                    name,
                    &agent.settings,
                    agent.price,
                    (&self.net, &self.config, &self.budget),
                );
            }
            (None, _) => {
                bad_input!(
                    "{name} is not a model that this command can call. Go on with the program that made the run"
                )
            }
        };
        Ok(Caller::new(
            name,
            model,
            self.net.gate(name, usize::MAX, None),
            self.net.retry_policy,
            self.budget.clone(),
        ))
    }

    pub fn tools(&self, retrieval: crate::store::Retrieval, budget: usize) -> Vec<Arc<dyn Tool>> {
        [
            tools::built_in(&self.sources, retrieval, budget),
            self.additions.tools.clone(),
        ]
        .concat()
    }

    /// The loop for a model, and a process for an outside agent.
    pub fn player(
        &self,
        manifest: &Manifest,
        agent: &Agent,
    ) -> Result<Arc<dyn Player>, InputError> {
        let settings = manifest.settings.clone();
        let tools = Arc::new(Toolbox::new(
            settings.tools.clone(),
            &self.tools(settings.retrieval, settings.retrieval_budget),
        )?);
        Ok(match &agent.command {
            Some(command) => Arc::new(Outside::new(
                command,
                tools,
                settings,
                agent.price,
                self.net.env.clone(),
                self.budget.clone(),
            )?),
            None => Arc::new(Loop {
                model: self.caller(agent)?,
                answering: match settings.task {
                    crate::store::Task::Direct => Answering::PlainReply,
                    _ => Answering::Submitted,
                },
                tools,
                settings,
            }),
        })
    }

    pub fn jury(&self, judges: &[Agent], prompts: &JudgePrompts) -> Result<Jury, InputError> {
        let seat = |judge: &Agent| {
            if judge.name == jury::NUMERIC {
                return Ok(Judge::Numeric);
            }
            let endpoint = (judge.kind == AgentKind::Model)
                .then(|| providers::endpoint(&judge.name, &self.net.env, &self.config))
                .transpose()?;
            let identity = endpoint
                .map(|endpoint| fingerprint(&(&judge.name, &judge.settings, endpoint.base)));
            Ok(Judge::Model {
                caller: self.caller(judge)?,
                identity,
            })
        };
        Ok(Jury::new(
            judges.iter().map(seat).collect::<Result<_, InputError>>()?,
            prompts.clone(),
            self.net.cache_of("verdicts"),
        ))
    }
}
