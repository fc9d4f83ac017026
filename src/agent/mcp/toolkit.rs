//! `tickmark mcp`: the six tools for any client, each client with documents of its own.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use chrono::NaiveDate;
use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::call_journal::CallJournal;
use super::documents::Documents;
use super::server::{Client, Host, error_result};
use crate::agent::model::Caller;
use crate::agent::tools::{Toolbox, Workspace};
use crate::base::blob::hash;
use crate::base::chat::ToolSpec;
use crate::base::error::Fault;
use crate::base::meter::lock;
use crate::base::text::placeholders;
use crate::store::CallResult;

const IDLE_CHECK_EVERY: Duration = Duration::from_secs(60);
const WORKSPACE: &str = "workspace";

pub struct Toolkit {
    tools: Toolbox,
    as_of: Option<NaiveDate>,
    model: Option<Arc<Caller>>,
    /// Over HTTP, where a client may have no session.
    has_workspaces: bool,
    /// By the hash of each client's name, which may be of any length.
    documents: Mutex<Documents>,
}

impl Toolkit {
    pub fn new(
        tools: Toolbox,
        as_of: Option<NaiveDate>,
        model: Option<Arc<Caller>>,
        has_workspaces: bool,
    ) -> Arc<Self> {
        let toolkit = Arc::new(Self {
            tools,
            as_of,
            model,
            has_workspaces,
            documents: Mutex::default(),
        });
        // Over standard input, the one client is there for as long as we are.
        if has_workspaces {
            tokio::spawn(drop_idle_documents(Arc::downgrade(&toolkit)));
        }
        toolkit
    }

    /// Runs a call among the client's documents, and keeps any that it stores.
    async fn run_for(
        &self,
        client: &str,
        name: &str,
        arguments: JsonObject,
    ) -> Result<CallResult, Fault> {
        let client = hash(client.as_bytes());
        let texts = arguments.values().filter_map(Value::as_str);
        let keys: Vec<&str> = texts.flat_map(placeholders).collect();
        lock(&self.documents).touch(&client, &keys);
        let uses_documents = self.tools.properties(name).uses_state();
        let documents = if uses_documents {
            lock(&self.documents).of(&client)
        } else {
            Vec::new()
        };
        let today = || chrono::Local::now().date_naive();
        let call = CallJournal::new(self.as_of.unwrap_or_else(today), documents)?;
        let workspace = Workspace::new(call.journal.clone(), self.model.clone());
        let text = json!(arguments).to_string();
        let mut result = self.tools.run_alone(&workspace, name, text, 0.0).await?;
        if let Some(stored) = &result.stored {
            lock(&self.documents).keep(&client, call.document(stored)?);
        }
        if uses_documents {
            result.text += &lock(&self.documents).notice(&client, &keys);
        }
        Ok(result)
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
        let mut result = self.run_for(key, name, arguments).await?;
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

async fn drop_idle_documents(toolkit: Weak<Toolkit>) {
    loop {
        tokio::time::sleep(IDLE_CHECK_EVERY).await;
        let Some(toolkit) = toolkit.upgrade() else {
            return;
        };
        lock(&toolkit.documents).drop_idle(Instant::now());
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

    fn forget(&self, client: &str) {
        lock(&self.documents).forget(&hash(client.as_bytes()));
    }
}
