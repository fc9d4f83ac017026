//! Serves the viewer, read-only. No address names a file, so none can lead outside the runs.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Json, Response};
use axum::routing::get;
use serde_json::{Value, json};

use super::{RunSelection, episode_json, failures_json, models, page};
use crate::base::error::InputError;
use crate::base::meter::{blocking, lock};
use crate::base::text::pattern;
use crate::grading::Results;

struct Served {
    selection: RunSelection,
    /// As of the latest overview, which the page asks for again while a run is in progress.
    runs: Mutex<Arc<Vec<Results>>>,
    /// They are slow to find, so they are kept until a ruling changes.
    failures: Arc<tokio::sync::Mutex<Option<(Rulings, Value)>>>,
}

/// Each episode's score, and which of its checks passed.
type Rulings = Vec<(Option<f64>, Vec<Option<bool>>)>;

fn rulings(runs: &[Results]) -> Rulings {
    let mut rulings = Vec::new();
    for episode in runs.iter().flat_map(|results| &results.episodes) {
        let passes = episode.checks.iter().map(|judged| judged.passed);
        rulings.push((episode.partial_credit(), passes.collect()));
    }
    rulings
}

pub async fn serve(
    selection: RunSelection,
    runs: Vec<Results>,
    listener: tokio::net::TcpListener,
) -> std::io::Result<()> {
    let served = Served {
        selection,
        runs: Mutex::new(runs.into()),
        failures: Arc::default(),
    };
    let routes = Router::new()
        .route("/", get(async || Html(page(""))))
        .route("/api/overview", get(overview))
        .route("/api/failures", get(failures))
        .route("/api/episode/{model}/{index}", get(episode))
        .layer(middleware::from_fn(guard))
        .with_state(Arc::new(served));
    axum::serve(listener, routes).await
}

/// A page elsewhere can make a browser send requests here under its own name, so only loopback's
/// names are served.
pub(super) async fn guard(request: Request, next: Next) -> Response {
    let host = request
        .headers()
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or("");
    if !pattern!(r"(?i)^(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?$").is_match(host) {
        let advice = "Open the viewer as localhost or 127.0.0.1.";
        return (StatusCode::FORBIDDEN, advice).into_response();
    }
    let headers = [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ];
    (headers, next.run(request).await).into_response()
}

async fn respond(
    work: impl FnOnce() -> Result<Option<Value>, InputError> + Send + 'static,
) -> Response {
    let work = || match work() {
        Ok(Some(data)) => Json(data).into_response(),
        Ok(None) => (StatusCode::NOT_FOUND, "There is no such episode.").into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.0).into_response(),
    };
    blocking(work).await
}

async fn overview(State(served): State<Arc<Served>>) -> Response {
    respond(move || {
        let runs = Arc::new(served.selection.open()?);
        *lock(&served.runs) = runs.clone();
        let mut overview = served.selection.overview(&runs)?;
        overview["running"] = json!(Vec::from_iter(
            runs.iter().map(|it| it.run.is_being_written())
        ));
        Ok(Some(overview))
    })
    .await
}

async fn failures(State(served): State<Arc<Served>>) -> Response {
    let mut kept = served.failures.clone().lock_owned().await;
    respond(move || {
        let runs = lock(&served.runs).clone();
        let latest = rulings(&runs);
        kept.take_if(|(earlier, _)| *earlier != latest);
        let (_, failures) = kept.get_or_insert_with(|| (latest, failures_json(&runs)));
        Ok(Some(failures.clone()))
    })
    .await
}

async fn episode(
    State(served): State<Arc<Served>>,
    Path((model, index)): Path<(usize, usize)>,
) -> Response {
    respond(move || {
        let runs = lock(&served.runs).clone();
        let Some((results, agent)) = models(&runs).nth(model) else {
            return Ok(None);
        };
        let Some(episode) = results.of_agent(agent).get(index).copied() else {
            return Ok(None);
        };
        episode_json(results, episode, usize::MAX).map(Some)
    })
    .await
}
