//! OpenEnv's addresses, and who may use them.

use std::sync::Arc;

use axum::Router;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Json, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use bytes::Bytes;
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, mpsc, watch};

use super::Environment;
use super::session::{Refusal, Session};
use crate::base::text::pattern;

const LONGEST_MESSAGE: usize = 4 << 20;
/// Most messages are short, and each connection holds one of these.
const READ_BUFFER: usize = 8 << 10;
/// Messages that a client may send ahead of their replies.
const MOST_QUEUED: usize = 8;

pub struct Admission {
    /// Without one, only programs on this machine are served.
    pub token: Option<String>,
    pub most_connections: u32,
}

struct Server {
    environment: Arc<Environment>,
    admission: Admission,
    connections: Semaphore,
    is_stopping: watch::Sender<bool>,
}

/// Serves until `stop`, and then ends the rollouts that are under way.
pub async fn serve(
    environment: Arc<Environment>,
    listener: TcpListener,
    admission: Admission,
    stop: impl Future<Output = ()>,
) -> std::io::Result<()> {
    let server = Arc::new(Server {
        environment,
        connections: Semaphore::new(admission.most_connections as usize),
        admission,
        is_stopping: watch::Sender::new(false),
    });
    let routes = Router::new()
        .route("/ws", get(upgrade))
        .route("/metadata", get(metadata))
        .layer(middleware::from_fn_with_state(server.clone(), guard))
        .route("/health", get(async || Json(json!({"status": "healthy"}))))
        .with_state(server.clone());
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::select! {
        served = axum::serve(listener, routes) => served?,
        () = stop => {}
    }
    server.is_stopping.send_replace(true);
    let all = server.admission.most_connections;
    let _none_is_left = server.connections.acquire_many(all).await;
    Ok(())
}

async fn guard(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    match &server.admission.token {
        Some(token) if !has_token(headers, token) => {
            let advice = "Send the server's token, as Authorization: Bearer TOKEN.";
            (StatusCode::UNAUTHORIZED, advice).into_response()
        }
        None if !is_from_here(headers) => {
            let advice =
                "Without a token, connect to localhost or 127.0.0.1, and from no web page.";
            (StatusCode::FORBIDDEN, advice).into_response()
        }
        _ => next.run(request).await,
    }
}

fn text_of(headers: &HeaderMap, name: HeaderName) -> &str {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value.unwrap_or("")
}

/// Hashes are compared in constant time.
fn has_token(headers: &HeaderMap, token: &str) -> bool {
    let sent = pattern!(r"(?i)^bearer +(.+)$").captures(text_of(headers, header::AUTHORIZATION));
    sent.is_some_and(|sent| blake3::hash(sent[1].as_bytes()) == blake3::hash(token.as_bytes()))
}

/// Any web page can make a browser open a WebSocket to loopback, but it then names its origin.
fn is_from_here(headers: &HeaderMap) -> bool {
    let host = text_of(headers, header::HOST);
    let is_loopback = pattern!(r"(?i)^(localhost|127(\.[0-9]+){3}|\[::1\])(:[0-9]+)?$");
    let origin = headers.get(header::ORIGIN);
    is_loopback.is_match(host) && origin.is_none_or(|origin| *origin == format!("http://{host}"))
}

async fn metadata(State(server): State<Arc<Server>>) -> Json<Value> {
    let set = &server.environment.run.set;
    Json(json!({
        "name": "tickmark",
        "description": format!("Research questions from {}", set.name),
        "version": env!("CARGO_PKG_VERSION"),
        "questions": Vec::from_iter(set.questions.iter().map(|question| &question.id)),
    }))
}

async fn upgrade(State(server): State<Arc<Server>>, upgrade: WebSocketUpgrade) -> Response {
    upgrade
        .max_message_size(LONGEST_MESSAGE)
        .max_frame_size(LONGEST_MESSAGE)
        .read_buffer_size(READ_BUFFER)
        .on_upgrade(async move |socket| server.admit(socket).await)
}

impl Server {
    async fn admit(&self, mut socket: WebSocket) {
        let Ok(_connection) = self.connections.try_acquire() else {
            let most = self.admission.most_connections;
            let refusal = Refusal {
                code: "CAPACITY_REACHED",
                message: format!("{most} clients are connected. Raise the server's --parallelism"),
            };
            let _ = socket.send(as_message(&refusal.to_json())).await;
            // Closing over an unread request could reset the connection, and lose the refusal.
            let _ = tokio::time::timeout(std::time::Duration::from_secs(5), socket.recv()).await;
            return;
        };
        let mut is_stopping = self.is_stopping.subscribe();
        tokio::select! {
            () = converse(socket, Session::new(self.environment.clone())) => {}
            _ = is_stopping.wait_for(|is_stopping| *is_stopping) => {}
        }
    }
}

/// Reading goes on during a slow step, since that is what answers the client's pings. A step that
/// has begun is finished even if the client leaves, so that its votes are not lost.
async fn converse(socket: WebSocket, mut session: Session) {
    let (mut outgoing, mut incoming) = socket.split();
    let (queue, mut queued) = mpsc::channel::<Bytes>(MOST_QUEUED);
    let read = async move {
        while let Some(Ok(message)) = incoming.next().await {
            let is_data = matches!(message, Message::Text(_) | Message::Binary(_));
            if is_data && queue.send(message.into_data()).await.is_err() {
                return;
            }
        }
    };
    let answer = async {
        while let Some(message) = queued.recv().await
            && let Some(reply) = session.reply(&message).await
        {
            let _ = outgoing.send(as_message(&reply)).await;
        }
        drop(session);
        let _ = outgoing.close().await;
    };
    tokio::join!(read, answer);
}

fn as_message(json: &Value) -> Message {
    Message::text(json.to_string())
}
