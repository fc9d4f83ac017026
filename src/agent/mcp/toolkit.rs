//! `tickmark mcp`: the six tools for any client, each client with documents of its own.

use std::sync::Arc;

use async_trait::async_trait;
use chrono::NaiveDate;
use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::server::{Client, Host, error_result};
use crate::agent::model::Caller;
use crate::agent::tools::{Toolbox, Workspace};
use crate::base::chat::ToolSpec;
use crate::base::error::Fault;
use crate::store::CallResult;

/// Clients whose documents are kept; beyond that, those least used lose theirs.
const MOST_CLIENTS: usize = 1024;
const WORKSPACE: &str = "workspace";

pub struct Toolkit {
    tools: Toolbox,
    as_of: Option<NaiveDate>,
    model: Option<Arc<Caller>>,
    /// Over HTTP, where a client may have no session.
    has_workspaces: bool,
    workspaces: quick_cache::sync::Cache<String, Arc<Workspace>>,
}

impl Toolkit {
    pub fn new(
        tools: Toolbox,
        as_of: Option<NaiveDate>,
        model: Option<Arc<Caller>>,
        has_workspaces: bool,
    ) -> Arc<Self> {
        Arc::new(Self {
            tools,
            as_of,
            model,
            has_workspaces,
            workspaces: quick_cache::sync::Cache::new(MOST_CLIENTS),
        })
    }

    /// The client's workspace, which is kept from the first call that changes it.
    fn workspace_for(&self, tool: &str, key: &str) -> Result<Arc<Workspace>, Fault> {
        let properties = self.tools.properties(tool);
        let fresh = || Workspace::scratch(self.as_of, self.model.clone()).map(Arc::new);
        if properties.changes_state {
            self.workspaces.get_or_insert_with(key, fresh)
        } else if properties.uses_state()
            && let Some(kept) = self.workspaces.get(key)
        {
            Ok(kept)
        } else {
            fresh()
        }
    }

    async fn run(
        &self,
        name: &str,
        mut arguments: JsonObject,
        client: Client,
    ) -> Result<CallResult, Fault> {
        let named = arguments
            .shift_remove(WORKSPACE)
            .and_then(|value| value.as_str().map(str::to_owned))
            .filter(|name| !name.is_empty());
        let (Client::Known(key) | Client::Connected(key)) = &client;
        let key = named.as_ref().unwrap_or(key);
        let workspace = self.workspace_for(name, key)?;
        let mut result = self
            .tools
            .run_alone(&workspace, name, Value::Object(arguments).to_string(), 0.0)
            .await?;
        if matches!(client, Client::Known(_)) {
            return Ok(result);
        }
        // The connection may be replaced, so the client must name its workspace itself.
        if result.stored.is_some() {
            result.text += &format!(
                "\nworkspace: {key} (give it as `workspace` in later calls, to reach these \
                 documents)"
            );
        }
        let reads_documents = self.tools.properties(name).waits_for_earlier_calls;
        if result.is_error && reads_documents && named.is_none() {
            result.text += " If parse_html_page named a workspace, give it as `workspace`.";
        }
        Ok(result)
    }
}

#[async_trait]
impl Host for Toolkit {
    fn specs(&self) -> Vec<ToolSpec> {
        let mut specs = self.tools.specs.clone();
        for spec in &mut specs {
            if self.has_workspaces && self.tools.properties(&spec.name).uses_state() {
                spec.parameters["properties"][WORKSPACE] = json!({
                    "type": "string",
                    "description":
                        "The workspace that an earlier parse_html_page named, if it named one.",
                });
            }
        }
        specs
    }

    fn instructions(&self) -> String {
        let until = self
            .as_of
            .map(|date| format!(" Today is {date}; nothing later is available."))
            .unwrap_or_default();
        format!(
            "Tools for research on companies: SEC filings, the web, prices and a calculator.{until}"
        )
    }

    async fn call(
        self: Arc<Self>,
        name: String,
        arguments: JsonObject,
        client: Client,
    ) -> CallResult {
        self.run(&name, arguments, client)
            .await
            .unwrap_or_else(|fault| error_result(&fault.message))
    }
}
