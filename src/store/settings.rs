//! `run.json`: everything needed to understand a run, or to go on with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::EpisodeId;
use super::agent::{Agent, AgentKind};
use super::events::Stored;
use super::origin::Origin;
use super::variant::Conditions;
use crate::base::blob::fingerprint;
use crate::base::chat::ToolSpec;
use crate::base::config::{ModelSettings, Retrieval};
use crate::questions::Question;
use crate::questions::conversation::as_one_text;

/// The version of the run folder's layout and of every file in it.
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// The release that started the run.
    pub tickmark: String,
    pub created: DateTime<Utc>,
    /// Of `settings`, the agents' settings and the questions: all that affects answers.
    pub fingerprint: String,
    pub agents: Vec<Agent>,
    pub trials: u32,
    pub settings: Settings,
    pub operation: Operation,
    /// Episodes that the run does not have, where it was made from work done elsewhere.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub absent: BTreeSet<EpisodeId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// Oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extensions: Vec<Extension>,
    /// While questions are being added, how many the run had. Any further ones in its other files
    /// are not yet part of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub growing_from: Option<usize>,
}

/// A time at which a run was extended, and what it was until then.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Extension {
    pub at: DateTime<Utc>,
    pub fingerprint: String,
    pub agents: usize,
    pub questions: usize,
    pub trials: u32,
}

impl Manifest {
    /// Whether its episodes came from logs or from a file of answers.
    pub fn is_imported(&self) -> bool {
        let mut agents = self.agents.iter();
        agents.any(|agent| agent.kind == AgentKind::Imported)
    }

    /// Whether its episodes are the rollouts of `tickmark serve`.
    pub fn is_served(&self) -> bool {
        let mut agents = self.agents.iter();
        agents.any(|agent| agent.kind == AgentKind::Policy)
    }

    /// Notes that an agent does not have this trial.
    pub fn leave_out(&mut self, agent: usize, trial: u32, questions: usize) {
        self.absent.extend((0..questions).map(|question| EpisodeId {
            agent,
            question,
            trial,
        }));
    }

    pub fn new(
        agents: Vec<Agent>,
        trials: u32,
        settings: Settings,
        operation: Operation,
        questions: &[Question],
    ) -> Self {
        let tickmark = env!("CARGO_PKG_VERSION").to_owned();
        let manifest = Self {
            format: FORMAT,
            tickmark,
            created: Utc::now(),
            fingerprint: String::new(),
            agents,
            trials,
            settings,
            operation,
            absent: BTreeSet::new(),
            origin: None,
            extensions: Vec::new(),
            growing_from: None,
        };
        Self {
            fingerprint: manifest.fingerprint_for(questions),
            ..manifest
        }
    }

    /// When the agent at this position became part of the run.
    pub fn joined(&self, agent: usize) -> DateTime<Utc> {
        let mut extensions = self.extensions.iter();
        extensions
            .rfind(|extension| extension.agents <= agent)
            .map_or(self.created, |extension| extension.at)
    }

    pub(super) fn fingerprint_for(&self, questions: &[Question]) -> String {
        let Self {
            agents, settings, ..
        } = self;
        let asked: Vec<_> = questions
            .iter()
            .map(|question| {
                let words = as_one_text(&question.history, &question.prompt());
                (&question.id, words, settings.as_of(question))
            })
            .collect();
        let players: Vec<_> = agents
            .iter()
            .map(|agent| (&agent.name, &agent.settings, &agent.command))
            .collect();
        // The day matters only as a question's date, which `asked` holds.
        let settings = Settings {
            today: NaiveDate::default(),
            ..settings.clone()
        };
        let variants: Vec<_> = agents.iter().flat_map(|agent| &agent.variant).collect();
        if variants.is_empty() {
            fingerprint(&(settings, players, asked))
        } else {
            fingerprint(&(settings, players, asked, variants))
        }
    }

    /// The names of the MCP servers' tools that its agents are offered.
    pub fn server_tool_names(&self) -> Vec<String> {
        let offered = self.settings.server_tools_of(&self.agents);
        offered.iter().map(|tool| tool.spec.name.clone()).collect()
    }

    /// A variant's own conditions, or else the run's.
    pub fn conditions_of(&self, agent: &Agent) -> Conditions {
        match &agent.variant {
            Some(variant) => variant.conditions.clone(),
            None => self.settings.conditions(),
        }
    }

    /// The settings that `agent` plays under.
    pub fn settings_of(&self, agent: &Agent) -> Settings {
        self.settings.clone().under(self.conditions_of(agent))
    }
}

/// What affects answers, and so may not change within a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub task: Task,
    pub max_turns: Option<u32>,
    /// In seconds of work.
    pub max_time: f64,
    pub max_episode_tokens: Option<u64>,
    pub max_episode_cost: Option<f64>,
    /// Overrides the questions' own dates.
    pub as_of: Option<NaiveDate>,
    /// The day that the run began, for questions without a date.
    pub today: NaiveDate,
    pub retrieval: Retrieval,
    /// In characters.
    pub retrieval_budget: usize,
    pub prompts: Prompts,
    pub tools: Vec<ToolSpec>,
    /// All that the user's MCP servers had when the run began, whether or not they are offered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub server_tools: Vec<ServerTool>,
    /// The user gave their own system prompt, or their own tool descriptions.
    pub own_system_prompt: bool,
    pub own_tool_descriptions: bool,
    /// What serves each tool; null where nothing does.
    pub sources: BTreeMap<String, Option<String>>,
    /// A hash of the local corpus.
    pub corpus: Option<String>,
    pub allow_hosts: Vec<String>,
    /// A reply without a tool call is the answer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub accept_text: bool,
    /// By the question's id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, QuestionFiles>,
    /// In a replay, where the recording says when time runs out.
    #[serde(skip)]
    pub time_is_recorded: bool,
}

/// A tool of a user's MCP server.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ServerTool {
    pub server: String,
    /// The server's name for it, which the spec has too unless that is taken or cannot be used.
    pub own_name: String,
    pub spec: ToolSpec,
}

/// The documents that come with a question.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuestionFiles {
    pub documents: Vec<Stored>,
    /// The body that holds what the agent is told of them.
    pub notice: String,
}

impl QuestionFiles {
    /// The bodies that an episode reads.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        let texts = self.documents.iter().map(|document| &document.text);
        texts.chain([&self.notice])
    }

    /// Those, and the files as they came.
    pub(super) fn bodies(&self) -> impl Iterator<Item = &String> {
        let originals = self.documents.iter().map(|document| &document.bytes);
        self.texts().chain(originals)
    }
}

/// Which benchmark a run is of. The store keeps it without knowing what it means.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub kind: String,
    /// Whatever else the benchmark needs to play and score the run.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub options: Value,
}

impl Task {
    pub fn new(kind: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            options: Value::Null,
        }
    }
}

impl Default for Task {
    /// Format 1 defines this as the kind of a run that names none.
    fn default() -> Self {
        Self::new("research")
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Prompts {
    pub system: String,
    pub reminder: String,
    pub cut_off: String,
    pub truncated: String,
}

/// How the run is carried out. None of it affects answers, so `resume` may change it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Operation {
    pub parallelism: usize,
    pub max_cost: Option<f64>,
    /// In seconds.
    pub request_timeout: f64,
    pub max_wait: f64,
    pub retries: u32,
    pub cache: bool,
    pub corpus_folders: Vec<PathBuf>,
    pub config: Option<PathBuf>,
    /// The NATS server whose workers run the episodes, without credentials.
    pub cluster: Option<String>,
    /// Where each agent that is a service answers, by its name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub services: BTreeMap<String, String>,
    /// The command or the address of each MCP server that was given on the command line.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub mcp: BTreeMap<String, String>,
    /// The settings given on the command line, which stand over the configuration's.
    pub overrides: ModelSettings,
}

impl Default for Operation {
    fn default() -> Self {
        Self {
            parallelism: 8,
            max_cost: None,
            request_timeout: 300.0,
            max_wait: 1200.0,
            retries: 8,
            cache: true,
            corpus_folders: Vec::new(),
            config: None,
            cluster: None,
            services: BTreeMap::new(),
            mcp: BTreeMap::new(),
            overrides: ModelSettings::default(),
        }
    }
}

impl Settings {
    /// The bodies of all the questions' files.
    pub(super) fn file_bodies(&self) -> impl Iterator<Item = &String> {
        self.files.values().flat_map(QuestionFiles::bodies)
    }

    pub fn as_of(&self, question: &Question) -> NaiveDate {
        self.as_of.or(question.as_of).unwrap_or(self.today)
    }

    /// Those of each agent that is not a variant.
    pub fn conditions(&self) -> Conditions {
        Conditions {
            max_turns: self.max_turns,
            max_time: self.max_time,
            max_episode_tokens: self.max_episode_tokens,
            max_episode_cost: self.max_episode_cost,
            retrieval: self.retrieval,
            retrieval_budget: self.retrieval_budget,
            system_prompt: self.prompts.system.clone(),
            own_system_prompt: self.own_system_prompt,
            tools: self.tools.clone(),
            own_tool_descriptions: self.own_tool_descriptions,
            accept_text: self.accept_text,
        }
    }

    fn under(self, conditions: Conditions) -> Self {
        Self {
            max_turns: conditions.max_turns,
            max_time: conditions.max_time,
            max_episode_tokens: conditions.max_episode_tokens,
            max_episode_cost: conditions.max_episode_cost,
            retrieval: conditions.retrieval,
            retrieval_budget: conditions.retrieval_budget,
            prompts: Prompts {
                system: conditions.system_prompt,
                ..self.prompts
            },
            own_system_prompt: conditions.own_system_prompt,
            tools: conditions.tools,
            own_tool_descriptions: conditions.own_tool_descriptions,
            accept_text: conditions.accept_text,
            ..self
        }
    }

    /// The servers' tools that any of `agents` is offered.
    pub fn server_tools_of(&self, agents: &[Agent]) -> Vec<&ServerTool> {
        let offered = self.tools_of_all(agents);
        let is_offered =
            |tool: &&ServerTool| offered.iter().any(|spec| spec.name == tool.spec.name);
        self.server_tools.iter().filter(is_offered).collect()
    }

    /// Each tool that any of `agents` is offered, once.
    pub fn tools_of_all(&self, agents: &[Agent]) -> Vec<ToolSpec> {
        let mut tools: Vec<ToolSpec> = Vec::new();
        for agent in agents {
            let variant = agent.variant.as_ref();
            for tool in variant.map_or(&self.tools, |variant| &variant.conditions.tools) {
                if tools.iter().all(|earlier| earlier.name != tool.name) {
                    tools.push(tool.clone());
                }
            }
        }
        tools
    }
}
