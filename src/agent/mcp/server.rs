//! The protocol side: both generations of MCP, over stdio and streamable HTTP.

use std::sync::Arc;

use async_trait::async_trait;
use axum::extract::connect_info::{ConnectInfo, Connected};
use axum::extract::{Request, State};
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, Method};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::Response;
use axum::serve::IncomingStream;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    Implementation, JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities,
    ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::net::TcpListener;

use super::sessions::Sessions;
use crate::base::chat::ToolSpec;
use crate::store::CallResult;

const CLIENT_COOKIE: &str = "tickmark_client=";

/// Whoever runs the calls.
#[async_trait]
pub trait Host: Send + Sync {
    fn specs(&self) -> Vec<ToolSpec>;

    fn instructions(&self) -> String;

    async fn call(
        self: Arc<Self>,
        name: String,
        arguments: JsonObject,
        client: Client,
    ) -> CallResult;

    /// Called when the session that was a client's name has ended.
    fn forget(&self, _client: &str) {}
}

pub fn error_result(message: &str) -> CallResult {
    CallResult {
        text: format!("Error: {message}"),
        is_error: true,
        ..CallResult::default()
    }
}

/// How a request's sender is known.
pub enum Client {
    /// By its process, its session or its cookie, for as long as it lasts.
    Known(String),
    /// Only by its connection, which a stateless client may replace at any time.
    Connected(String),
}

#[derive(Clone)]
struct Connection(String);

impl Connected<IncomingStream<'_, TcpListener>> for Connection {
    fn connect_info(_: IncomingStream<'_, TcpListener>) -> Self {
        Self(super::secret())
    }
}

struct Server(Arc<dyn Host>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        config
            .with_server_info(Implementation::new("tickmark", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.0.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.specs().into_iter().map(|spec| {
            Tool::new(
                spec.name,
                spec.description,
                spec.parameters.as_object().cloned().unwrap_or_default(),
            )
        });
        Ok(ListToolsResult::with_all_items(tools.collect())
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let is_known = self.0.specs().iter().any(|spec| spec.name == request.name);
        // A task of its own, so that a call which its client abandons is still recorded whole.
        let call = tokio::spawn(self.0.clone().call(
            request.name.into_owned(),
            request.arguments.unwrap_or_default(),
            client(&context),
        ));
        let result = call
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        if !is_known {
            return Err(ErrorData::invalid_params(result.text, None));
        }
        let content = vec![ContentBlock::text(result.text)];
        if result.is_error {
            Ok(CallToolResult::error(content).into())
        } else {
            Ok(CallToolResult::success(content).into())
        }
    }
}

fn client(context: &RequestContext<RoleServer>) -> Client {
    let Some(request) = context.extensions.get::<axum::http::request::Parts>() else {
        return Client::Known("stdio".into());
    };
    let session = session_id(&request.headers);
    let cookies = request
        .headers
        .get_all(COOKIE)
        .into_iter()
        .filter_map(|line| line.to_str().ok());
    let cookie = cookies
        .flat_map(|line| line.split(';'))
        .find_map(|pair| pair.trim().strip_prefix(CLIENT_COOKIE));
    if let Some(name) = request.uri.query().or(session).or(cookie) {
        return Client::Known(name.to_owned());
    }
    match request.extensions.get::<ConnectInfo<Connection>>() {
        Some(ConnectInfo(Connection(name))) => Client::Connected(name.clone()),
        None => Client::Connected(super::secret()),
    }
}

fn session_id(headers: &HeaderMap) -> Option<&str> {
    headers.get("mcp-session-id")?.to_str().ok()
}

#[derive(Clone)]
struct Served {
    host: Arc<dyn Host>,
    sessions: Arc<Sessions>,
}

/// Keeps track of the sessions, and tells the host of each that ends.
async fn follow_sessions(State(served): State<Served>, request: Request, next: Next) -> Response {
    let Served { host, sessions } = served;
    let Some(id) = session_id(request.headers()).map(str::to_owned) else {
        let response = next.run(request).await;
        if let Some(id) = session_id(response.headers()).map(str::to_owned)
            && let Some(closed) = sessions.opened(&id).await
        {
            host.forget(&closed);
        }
        return response;
    };
    sessions.used(&id);
    let is_closing = request.method() == Method::DELETE;
    let response = next.run(request).await;
    if is_closing && response.status().is_success() {
        sessions.closed(&id);
        host.forget(&id);
    }
    response
}

/// The stateless protocol has no sessions, but most clients return a cookie, and so keep their
/// documents on a new connection.
async fn name_client(
    ConnectInfo(connection): ConnectInfo<Connection>,
    request: Request,
    next: Next,
) -> Response {
    let is_named = request
        .headers()
        .get_all(COOKIE)
        .iter()
        .any(|line| line.to_str().is_ok_and(|line| line.contains(CLIENT_COOKIE)));
    let mut response = next.run(request).await;
    let cookie = format!("{CLIENT_COOKIE}{}; HttpOnly; SameSite=Strict", connection.0);
    if !is_named && let Ok(cookie) = cookie.parse() {
        response.headers_mut().append(SET_COOKIE, cookie);
    }
    response
}

/// Serves one client until it closes standard input.
pub async fn serve_stdio(host: Arc<dyn Host>) -> anyhow::Result<()> {
    match Server(host).serve(rmcp::transport::stdio()).await {
        Ok(running) => Ok(running.waiting().await.map(drop)?),
        Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Serves at `path` until it is dropped. Only loopback or the listener's own address may be named as
/// the host, and only loopback as a web page's origin.
pub async fn serve_http(
    host: Arc<dyn Host>,
    listener: TcpListener,
    path: &str,
) -> std::io::Result<()> {
    let address = listener.local_addr()?;
    let port = address.port();
    let origins = ["localhost", "127.0.0.1"].map(|name| format!("http://{name}:{port}"));
    let mut config = StreamableHttpServerConfig::default()
        .with_json_response(true)
        .with_allowed_origins(origins);
    config.allowed_hosts.push(address.to_string());
    let _sessions_end = config.cancellation_token.clone().drop_guard();
    let served = Served {
        host: host.clone(),
        sessions: Arc::new(Sessions::new()),
    };
    let manager = served.sessions.manager.clone();
    let service = StreamableHttpService::new(move || Ok(Server(host.clone())), manager, config);
    let router = axum::Router::new()
        .route_service(path, service.clone())
        .route_service(&format!("{path}/"), service)
        .layer(from_fn_with_state(served, follow_sessions))
        .layer(from_fn(name_client));
    let app = router.into_make_service_with_connect_info::<Connection>();
    axum::serve(listener, app).await
}
