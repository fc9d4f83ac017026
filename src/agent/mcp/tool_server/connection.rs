//! One session with a tool server, and whose fault it is when a call fails.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::header::HeaderMap;
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, ContentBlock,
    ErrorCode, Implementation, ProtocolVersion,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use url::Url;

use super::child::Child;
use super::route::Route;
use crate::base::chat::ToolSpec;
use crate::base::error::{Fault, FaultKind};
use crate::base::text::{clip, squeeze};
use crate::data::net::{Net, seconds, unless_stalled};

/// Long enough for a launcher to download the server first.
const LONGEST_START: Duration = Duration::from_secs(120);
/// The client's own queue would pass for the tool's latency.
const MOST_CALLS_AT_ONCE: usize = 4096;
const LONGEST_CAUSE: usize = 300;
/// JSON-RPC keeps these for itself. Any other code is a tool's own.
const PROTOCOL_ERRORS: std::ops::RangeInclusive<i32> = -32768..=-32000;

type Client = RunningService<RoleClient, ClientConfig>;

pub struct Connection {
    /// Under the server's own names.
    pub tools: Vec<ToolSpec>,
    name: String,
    client: Client,
    child: Option<Child>,
    net: Arc<Net>,
    has_failed: AtomicBool,
}

impl Connection {
    /// Tries the handshake first. Servers of the earlier protocols may die of anything else.
    pub async fn open(name: &str, route: &Route, net: Arc<Net>) -> Result<Self, Fault> {
        let either_protocol = async {
            let handshake = Self::start(name, route, &net, ClientLifecycleMode::Initialize).await;
            let Err(first_cause) = handshake else {
                return handshake;
            };
            let stateless = ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::LATEST],
            };
            let started = Self::start(name, route, &net, stateless).await;
            started.map_err(|_| first_cause)
        };
        let opened = unless_stalled(LONGEST_START, either_protocol)
            .await
            .flatten();
        opened.map_err(|cause| {
            let cause = net.env.scrub(&cause);
            let advice = route.advice(name);
            Fault::transient(format!(
                "the MCP server {name} cannot be used: {cause}. {advice}"
            ))
        })
    }

    async fn start(
        name: &str,
        route: &Route,
        net: &Arc<Net>,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Self, String> {
        let mut child = None;
        let client = match route {
            Route::Stdio(launch) => {
                let started = Child::start(launch)
                    .map_err(|error| format!("{} cannot be run: {error}", launch.words[0]))?;
                let pipes = child.insert(started).take_pipes();
                serve_client_with_lifecycle(client_config(), pipes, lifecycle).await
            }
            Route::Http { url, headers } => {
                let transport = http_transport(url, headers, net).map_err(|fault| fault.message)?;
                serve_client_with_lifecycle(client_config(), transport, lifecycle).await
            }
        };
        let client = match client {
            Ok(client) => client,
            Err(ClientInitializeError::TransportError { error, .. }) => {
                return Err(explain(&*error.error, child.as_ref(), net).await);
            }
            Err(error) => return Err(explain(&error, child.as_ref(), net).await),
        };
        let tools = match client.list_all_tools().await {
            Ok(tools) => tools,
            Err(error) => return Err(explain(&error, child.as_ref(), net).await),
        };
        Ok(Self {
            tools: tools.iter().map(|tool| spec_of(tool, net)).collect(),
            name: name.to_owned(),
            client,
            child,
            net: net.clone(),
            has_failed: false.into(),
        })
    }

    pub fn has(&self, tool: &str) -> bool {
        self.tools.iter().any(|listed| listed.name == tool)
    }

    pub fn is_broken(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed) || self.client.is_transport_closed()
    }

    /// Whether it is a program, and that has ended.
    pub fn has_died(&self) -> bool {
        self.child.is_some() && self.client.is_transport_closed()
    }

    /// What the model can do something about is a result, marked as an error.
    pub async fn call(&self, request: CallToolRequestParams) -> Result<CallToolResult, Fault> {
        let name = &self.name;
        let tool = request.name.clone();
        if !self.has(&tool) {
            return Err(Fault::rejected(format!(
                "the MCP server {name} no longer has the tool {tool}. Put it back, and resume"
            )));
        }
        let refusal = |reason: &str| Ok(CallToolResult::error(vec![ContentBlock::text(reason)]));
        let failure = |cause: &str| {
            let cause = self.net.env.scrub(cause);
            Fault::transient(format!("the MCP server {name} failed on {tool}: {cause}"))
        };
        let stall = self.net.retry_policy.stall;
        let cause = match unless_stalled(stall, self.client.call_tool(request)).await {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(ServiceError::McpError(error))) if is_callers_mistake(error.code) => {
                return refusal(&error.message);
            }
            Ok(Err(ServiceError::McpError(error))) => {
                return Err(failure(&clip(&error.message, LONGEST_CAUSE)));
            }
            Ok(Err(error)) if is_too_large(&error) => {
                return refusal("the result is over the limit of 16 MB. Ask for less");
            }
            Ok(Err(error)) => match http_error(&error) {
                Some(StreamableHttpError::HttpStatus(http)) => {
                    let mut fault = failure(&format!("it answered HTTP {}", http.status));
                    if http.status == 429 {
                        fault.kind = FaultKind::Throttled;
                    }
                    return Err(fault.after(http.retry_after.as_deref().and_then(seconds)));
                }
                Some(error) => explain(error, None, &self.net).await,
                None => explain(&error, self.child.as_ref(), &self.net).await,
            },
            Err(silence) => silence,
        };
        self.has_failed.store(true, Ordering::Relaxed);
        Err(failure(&cause))
    }
}

fn client_config() -> ClientConfig {
    let us = Implementation::new("tickmark", env!("CARGO_PKG_VERSION"));
    ClientConfig::new(ClientCapabilities::default(), us)
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
}

fn http_transport(
    url: &Url,
    headers: &HeaderMap,
    net: &Net,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, Fault> {
    let headers = headers
        .iter()
        .map(|(name, value)| (name.clone(), value.clone()));
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(headers.collect())
        .max_concurrent_requests(MOST_CALLS_AT_ONCE);
    Ok(StreamableHttpClientTransport::with_client(
        net.client()?.clone(),
        config,
    ))
}

fn spec_of(tool: &rmcp::model::Tool, net: &Net) -> ToolSpec {
    let mut parameters = Value::Object((*tool.input_schema).clone());
    // Some providers refuse a schema without these.
    parameters["type"] = json!("object");
    if parameters["properties"].is_null() {
        parameters["properties"] = json!({});
        parameters["additionalProperties"] = json!(
            tool.input_schema
                .get("additionalProperties")
                .unwrap_or(&json!(true))
        );
    }
    net.env.scrub_json(&mut parameters);
    let description = tool.description.as_deref().unwrap_or("").trim();
    ToolSpec::new(&*tool.name, net.env.scrub(description), parameters)
}

fn is_callers_mistake(code: ErrorCode) -> bool {
    [ErrorCode::INVALID_PARAMS, ErrorCode::RESOURCE_NOT_FOUND].contains(&code)
        || !PROTOCOL_ERRORS.contains(&code.0)
}

fn is_too_large(error: &ServiceError) -> bool {
    matches!(error, ServiceError::ResponseTooLarge { .. })
        || matches!(
            http_error(error),
            Some(StreamableHttpError::ResponseBodyTooLarge { .. })
        )
}

fn http_error(error: &ServiceError) -> Option<&StreamableHttpError<reqwest::Error>> {
    match error {
        ServiceError::TransportSend(error) => error.error.downcast_ref(),
        _ => None,
    }
}

/// The root of `error`, which names no address, and what the server's process last complained of.
async fn explain(
    error: &(dyn Error + Send + Sync + 'static),
    child: Option<&Child>,
    net: &Net,
) -> String {
    let cause = root_cause(error);
    let cause = clip(&squeeze(&net.env.scrub(&cause)), LONGEST_CAUSE).into_owned();
    if let Some(child) = child
        && let Some(line) = child.last_error(&net.env).await
    {
        return format!("{cause}. Its standard error ends with: {line}");
    }
    cause
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    match error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(inner)) => root_cause(inner),
        _ => error.source().map_or_else(|| error.to_string(), root_cause),
    }
}
