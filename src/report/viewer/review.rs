//! Serves a review: the only page that writes to a run, and it writes only labels and overrules.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Json, Response};
use axum::routing::{get, post};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::markdown;
use super::server::guard;
use crate::agent::mcp::secret;
use crate::base::error::InputError;
use crate::base::meter::{blocking, lock};
use crate::base::text::fill;
use crate::grading::Results;
use crate::grading::review::{ReviewItem, disputes, reviewer_name, sample};
use crate::store::{Draw, Overrule, RunFolder};

const PAGE: &str = include_str!("assets/review.html");
const STYLE: &str = concat!(
    include_str!("assets/style.css"),
    include_str!("assets/markdown.css"),
    include_str!("assets/review.css")
);
const SCRIPT: &str = concat!(
    include_str!("assets/dom.js"),
    include_str!("assets/markdown.js"),
    include_str!("assets/review.js")
);
/// Every overrule has a reason.
const NO_COMMENT: &str = "Ruled in a review";

pub struct ReviewServer {
    token: String,
    draw: Option<Draw>,
    reviewer: Option<String>,
    /// As of the latest request for the queues. Holding it also keeps this server's writes apart.
    run: Mutex<Loaded>,
}

struct Loaded {
    results: Results,
    /// What a ruling on each item that a page was given is recorded as.
    offered: HashMap<(Queue, String), Overrule>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Queue {
    Sample,
    Disputes,
}

#[derive(Deserialize)]
struct Reviewer {
    by: Option<String>,
}

#[derive(Deserialize)]
struct Ruling {
    queue: Queue,
    item: String,
    by: String,
    pass: bool,
    #[serde(default)]
    comment: String,
}

impl ReviewServer {
    /// Without a `reviewer`, the page asks for a name.
    pub fn new(results: Results, draw: Option<Draw>, reviewer: Option<String>) -> Self {
        let offered = HashMap::new();
        Self {
            token: secret(),
            draw,
            reviewer,
            run: Mutex::new(Loaded { results, offered }),
        }
    }

    pub fn address(&self, socket: SocketAddr) -> String {
        format!("http://{socket}/?token={}", self.token)
    }

    pub async fn serve(self, listener: tokio::net::TcpListener) -> std::io::Result<()> {
        let server = Arc::new(self);
        let routes = Router::new()
            .route("/api/queues", get(queues))
            .route("/api/rulings", post(rule))
            .route_layer(middleware::from_fn_with_state(server.clone(), authorise))
            .route("/", get(async || Html(page())))
            .layer(middleware::from_fn(guard))
            .with_state(server);
        axum::serve(listener, routes).await
    }

    fn queues(&self, typed: Option<String>) -> anyhow::Result<Value> {
        let Some(typed) = typed.or(self.reviewer.clone()) else {
            return Ok(json!({"by": null}));
        };
        let by = reviewer_name(&typed).map_err(InputError::new)?;
        let mut run = lock(&self.run);
        let Loaded { results, offered } = &mut *run;
        *results = Results::open(&results.run.path, None)?;
        let sample = self.draw.as_ref().map(|draw| sample::queue(results, draw));
        let sample = sample.unwrap_or_default();
        let disputes = disputes_for(&by, results, &sample);
        for (queue, episodes) in [(Queue::Sample, &sample), (Queue::Disputes, &disputes)] {
            for item in episodes.iter().flatten() {
                offered.insert((queue, item.name()), item.ruling("", false, ""));
            }
        }
        let blind = |item: &ReviewItem| check_json(item, item.judged().label_by(&by));
        Ok(json!({
            "sample": Vec::from_iter(sample.iter().map(|items| episode_json(items, blind))),
            "disputes": Vec::from_iter(disputes.iter().map(|items| episode_json(items, dispute_json))),
            "by": by,
        }))
    }

    fn rule(&self, ruling: Ruling) -> anyhow::Result<Value> {
        let run = lock(&self.run);
        let offered = run.offered.get(&(ruling.queue, ruling.item));
        let offered = offered.ok_or(InputError::new(
            "the queue has no such item. Reload the page",
        ))?;
        let mut record = Overrule {
            by: reviewer_name(&ruling.by).map_err(InputError::new)?,
            pass: ruling.pass,
            reason: ruling.comment.trim().to_owned(),
            at: chrono::Utc::now(),
            ..offered.clone()
        };
        run.results.run.home().check()?;
        let folder = RunFolder::open_to_write(&run.results.run.path)?;
        match ruling.queue {
            Queue::Sample => folder.add_labels(&[record])?,
            Queue::Disputes => {
                if record.reason.is_empty() {
                    record.reason = NO_COMMENT.to_owned();
                }
                folder.add_overrule(&record)?;
            }
        }
        Ok(json!({"saved": true}))
    }
}

/// Disputes show votes, so an episode of the sample is held back until `reviewer` has labelled it.
fn disputes_for<'a>(
    reviewer: &str,
    results: &'a Results,
    sample: &[Vec<ReviewItem>],
) -> Vec<Vec<ReviewItem<'a>>> {
    let is_open = |item: &ReviewItem| item.judged().label_by(reviewer).is_none();
    let unfinished = sample.iter().filter(|items| items.iter().any(is_open));
    let held_back: HashSet<String> = unfinished.flatten().map(ReviewItem::name).collect();
    let mut disputes = disputes::queue(results);
    disputes.retain(|items| !held_back.contains(&items[0].name()));
    disputes
}

fn episode_json(items: &[ReviewItem], check: impl Fn(&ReviewItem) -> Value) -> Value {
    let case = items[0].case();
    json!({
        "question": case.question,
        "answer": markdown::render(case.answer, &[]),
        "checks": Vec::from_iter(items.iter().map(check)),
    })
}

fn check_json(item: &ReviewItem, ruling: Option<&Overrule>) -> Value {
    json!({
        "item": item.name(),
        "check": item.wording(),
        "dealbreaker": item.case().check.dealbreaker,
        "saved": ruling.map(|it| json!({"pass": it.pass, "comment": it.reason, "by": it.by})),
    })
}

fn dispute_json(item: &ReviewItem) -> Value {
    let judged = item.judged();
    let mut fields = check_json(item, judged.overrule.as_ref());
    fields["cause"] = json!(disputes::cause(judged));
    fields["votes"] = json!(judged.votes);
    fields
}

async fn authorise(
    State(server): State<Arc<ReviewServer>>,
    request: Request,
    next: Next,
) -> Response {
    match refusal(&request, &server.token) {
        Some(cause) => (StatusCode::FORBIDDEN, cause).into_response(),
        None => next.run(request).await,
    }
}

/// The token keeps out other users of this machine, and the origin keeps out other sites' pages.
fn refusal(request: &Request, token: &str) -> Option<&'static str> {
    let text = |name: header::HeaderName| request.headers().get(name)?.to_str().ok();
    let given = text(header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
    // Comparing these hashes takes the same time wherever they differ.
    let hash = |token: &str| blake3::hash(token.as_bytes());
    if given.map(hash) != Some(hash(token)) {
        return Some(
            "this address is out of date. Open the one that `tickmark review` printed last",
        );
    }
    let is_own_page = match text(header::ORIGIN) {
        Some(origin) => origin.strip_prefix("http://") == text(header::HOST),
        // A browser names the origin of every request that could write.
        None => request.method() == Method::GET,
    };
    (!is_own_page).then_some("only the review's own page may do this")
}

async fn queues(State(server): State<Arc<ReviewServer>>, Query(who): Query<Reviewer>) -> Response {
    respond(blocking(move || server.queues(who.by)).await)
}

async fn rule(State(server): State<Arc<ReviewServer>>, Json(ruling): Json<Ruling>) -> Response {
    respond(blocking(move || server.rule(ruling)).await)
}

fn respond(result: anyhow::Result<Value>) -> Response {
    match result {
        Ok(data) => Json(data).into_response(),
        Err(error) if error.is::<InputError>() => {
            (StatusCode::BAD_REQUEST, error.to_string()).into_response()
        }
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

fn page() -> String {
    let hash = STANDARD.encode(digest(&SHA256, SCRIPT.as_bytes()));
    fill(PAGE, |name| match name {
        "style" => Some(STYLE.into()),
        "script" => Some(SCRIPT.into()),
        "hash" => Some(hash.as_str().into()),
        _ => None,
    })
}
