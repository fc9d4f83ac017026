//! A run's MCP servers, from `[mcp]` and `--mcp`, and the names under which their tools are offered.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::future::try_join_all;

use crate::agent::mcp::{RemoteTool, ToolServer, is_url};
use crate::agent::tools::Tool;
use crate::base::chat::ToolSpec;
use crate::base::config::Config;
use crate::base::error::{InputError, bad_input};
use crate::base::text::pattern;
use crate::data::net::Net;
use crate::store::{Agent, ServerTool, Settings};

/// What providers allow.
const LONGEST_NAME: usize = 64;

pub struct ToolServers {
    by_name: BTreeMap<String, Arc<ToolServer>>,
    /// Those that were listed for a new run, or that a stored run recorded.
    pub tools: Vec<ServerTool>,
}

impl ToolServers {
    /// `given` holds commands and addresses, which stand over those of the configuration.
    pub fn new(config: &Config, given: &BTreeMap<String, String>, net: &Arc<Net>) -> Self {
        let mut all = config.mcp.clone();
        for (name, target) in given {
            let settings = all.entry(name.clone()).or_default();
            settings.url = is_url(target).then(|| target.clone());
            settings.command = (!is_url(target)).then(|| target.clone());
            settings.args.clear();
            settings.folder = None;
        }
        let mut by_name = BTreeMap::new();
        for (name, settings) in all {
            let server = ToolServer::new(&name, &settings, net.clone());
            by_name.insert(name, Arc::new(server));
        }
        Self {
            by_name,
            tools: Vec::new(),
        }
    }

    pub fn each(&self) -> impl Iterator<Item = (&String, &Arc<ToolServer>)> {
        self.by_name.iter()
    }

    /// Asks each server for its tools. One whose name is `taken`, or is another server's too, gets
    /// its server's name in front.
    pub async fn list(&mut self, mut taken: Vec<String>) -> Result<(), InputError> {
        let is_unfit = |name: &&String| !pattern!(r"^[A-Za-z][A-Za-z0-9_-]{0,31}$").is_match(name);
        if let Some(name) = self.by_name.keys().find(is_unfit) {
            bad_input!(
                "\"{name}\" cannot name an MCP server. Use a letter, then up to 31 letters, digits, _ and -"
            );
        }
        let lists = try_join_all(self.by_name.values().map(|server| server.list())).await?;
        let wanted = Vec::from_iter(lists.iter().flatten().map(|spec| fit(&spec.name)));
        for (server, specs) in self.by_name.keys().zip(lists) {
            for spec in specs {
                let mut name = fit(&spec.name);
                let is_shared = wanted.iter().filter(|other| **other == name).count() > 1;
                if is_shared || taken.contains(&name) {
                    name = fit(&format!("{server}__{name}"));
                }
                if taken.contains(&name) {
                    bad_input!(
                        "two tools of the MCP server {server} would both be called {name}. Choose \
                         one, with tools = […] under [mcp.{server}]"
                    );
                }
                taken.push(name.clone());
                self.tools.push(ServerTool {
                    server: server.clone(),
                    own_name: spec.name.clone(),
                    spec: ToolSpec { name, ..spec },
                });
            }
        }
        Ok(())
    }

    pub fn callable(&self) -> impl Iterator<Item = Arc<dyn Tool>> {
        self.tools.iter().map(|tool| -> Arc<dyn Tool> {
            Arc::new(RemoteTool {
                tool: tool.clone(),
                server: self.by_name.get(&tool.server).cloned(),
            })
        })
    }

    /// Fails unless there are usable settings for the server of each of the `offered` tools.
    pub fn check(&self, offered: &[ToolSpec]) -> Result<(), InputError> {
        for ServerTool { server, spec, .. } in &self.tools {
            if offered.iter().all(|other| other.name != spec.name) {
                continue;
            }
            match self.by_name.get(server) {
                Some(known) => known.check()?,
                None => bad_input!(
                    "the run uses tools of the MCP server {server}. Give --mcp {server}=COMMAND or \
                     {server}=URL, or a --config that has [mcp.{server}]"
                ),
            }
        }
        Ok(())
    }

    /// The names under which a server's tools are offered.
    pub fn tools_of(&self, server: &str) -> Vec<String> {
        let served = self.tools.iter().filter(|tool| tool.server == server);
        served.map(|tool| tool.spec.name.clone()).collect()
    }

    /// `names`, with each server's name replaced by those of its tools.
    pub fn expand(&self, names: &[String]) -> Vec<String> {
        let mut expanded = Vec::new();
        for name in names {
            let is_a_tools = self.tools.iter().any(|tool| tool.spec.name == *name);
            let served = self.tools_of(name);
            if is_a_tools || served.is_empty() {
                expanded.push(name.clone());
            } else {
                expanded.extend(served);
            }
        }
        expanded
    }
}

/// A note for each server none of whose tools any agent is offered.
pub fn unused_servers(settings: &Settings, agents: &[Agent]) -> Vec<String> {
    let offered = settings.server_tools_of(agents);
    let mut servers = Vec::from_iter(settings.server_tools.iter().map(|tool| &tool.server));
    servers.dedup();
    servers.retain(|server| offered.iter().all(|tool| tool.server != **server));
    let note = |server| {
        format!(
            "No agent is offered a tool of the MCP server {server}. Add {server} to --tools for all of them."
        )
    };
    servers.into_iter().map(note).collect()
}

/// MCP allows names that providers do not, such as `ledger.revenue`.
fn fit(name: &str) -> String {
    let mut name = pattern!(r"[^A-Za-z0-9_-]")
        .replace_all(name, "_")
        .into_owned();
    if !name.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_') {
        name.insert(0, '_');
    }
    name.truncate(LONGEST_NAME);
    name
}
