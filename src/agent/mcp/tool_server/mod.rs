//! A user's MCP server, whose tools agents are offered. All of a run's episodes share it.

mod child;
mod connection;
mod layout;
mod route;
mod tool;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::model::{CallToolRequestParams, CallToolResult};
use tokio::sync::{Mutex, RwLock};

use crate::base::chat::ToolSpec;
use crate::base::config::ServerSettings;
use crate::base::error::{Fault, InputError, bad_input};
use crate::base::meter::Meter;
use crate::data::net::{Gate, Net, Retrier, RetryPolicy};
use connection::Connection;
use route::Route;
pub use tool::RemoteTool;

/// A call that has ended a program this often will go on doing so.
const MOST_RESTARTS: u32 = 3;

pub struct ToolServer {
    name: String,
    /// An error is kept until the server is needed, since `grade` and `replay` need none.
    route: Result<Route, InputError>,
    wanted: Option<Vec<String>>,
    net: Arc<Net>,
    connection: Mutex<Option<Arc<Connection>>>,
    /// Shared by the calls under way, or held by one that is made alone.
    turn: RwLock<()>,
    gate: Gate,
    retrier: Retrier,
}

impl ToolServer {
    /// It is not started or reached until it is needed.
    pub fn new(name: &str, settings: &ServerSettings, net: Arc<Net>) -> Self {
        let mut retries = net.retry_policy.retries;
        if settings.command.is_some() {
            retries = retries.min(MOST_RESTARTS);
        }
        Self {
            name: name.to_owned(),
            route: Route::new(name, settings, &net.env),
            wanted: settings.tools.clone(),
            connection: Mutex::default(),
            turn: RwLock::default(),
            gate: Gate::new(usize::MAX, None),
            retrier: Retrier::new(RetryPolicy {
                retries,
                ..net.retry_policy
            }),
            net,
        }
    }

    /// Fails if its settings cannot be used.
    pub fn check(&self) -> Result<(), InputError> {
        self.route.as_ref().map(drop).map_err(InputError::clone)
    }

    /// The tools that the user wants of it, under its own names.
    pub async fn list(&self) -> Result<Vec<ToolSpec>, InputError> {
        self.check()?;
        let name = &self.name;
        let connection = self.connection().await;
        let connection = connection.map_err(|fault| InputError(fault.message))?;
        let mut tools = connection.tools.clone();
        if let Some(wanted) = &self.wanted {
            if let Some(unknown) = wanted.iter().find(|tool| !connection.has(tool)) {
                let names = Vec::from_iter(tools.iter().map(|tool| tool.name.as_str()));
                bad_input!(
                    "the MCP server {name} has no tool called \"{unknown}\". Its tools are: {}",
                    names.join(", ")
                );
            }
            tools.retain(|tool| wanted.contains(&tool.name));
        }
        if tools.is_empty() {
            bad_input!("the MCP server {name} has no tools to offer. Check it, or leave it out");
        }
        Ok(tools)
    }

    /// Calls a tool. If the server dies or stalls, it is started or reached afresh, and asked again.
    ///
    /// Any of the calls under way may have killed a program, so each is then made alone. Otherwise
    /// the guilty one would take the others with it every time.
    async fn call(
        &self,
        request: CallToolRequestParams,
        meter: &Meter,
    ) -> Result<CallToolResult, Fault> {
        let has_seen_death = AtomicBool::new(false);
        let attempt = || async {
            let _shared;
            let _alone;
            if has_seen_death.load(Ordering::Relaxed) {
                _alone = meter.wait(self.turn.write()).await;
            } else {
                _shared = meter.wait(self.turn.read()).await;
            }
            let connection = meter.wait(self.connection()).await?;
            let called = connection.call(request.clone()).await;
            if connection.is_broken() {
                has_seen_death.fetch_or(connection.has_died(), Ordering::Relaxed);
                let mut current = self.connection.lock().await;
                current.take_if(|current| Arc::ptr_eq(current, &connection));
            }
            called
        };
        self.retrier.run(&self.gate, meter, attempt).await
    }

    async fn connection(&self) -> Result<Arc<Connection>, Fault> {
        let mut current = self.connection.lock().await;
        current.take_if(|connection| connection.is_broken());
        if let Some(connection) = &*current {
            return Ok(connection.clone());
        }
        let route = self
            .route
            .as_ref()
            .map_err(|error| Fault::fatal(&error.0))?;
        let opened = Connection::open(&self.name, route, self.net.clone()).await?;
        Ok(current.insert(Arc::new(opened)).clone())
    }
}
