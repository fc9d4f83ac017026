//! An OpenAI-style embeddings endpoint as a `Model`, so that its answers are retried, priced,
//! recorded and replayed.

use std::sync::Arc;

use async_trait::async_trait;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::errors::classify;
use super::json::items;
use super::{Model, Request, prices, providers};
use crate::base::chat::{Message, Reply, Usage};
use crate::base::config::{Config, Price, Protocol};
use crate::base::error::{Fault, InputError};
use crate::data::net::auth::{PostError, Poster};
use crate::data::net::{Net, under, unless_stalled};

/// Keeps a vector of zeros from dividing by zero.
const LEAST_NORM: f64 = 1e-12;

/// It takes a JSON list of texts, and replies with a JSON list: the cosine of each later text with
/// the first.
pub struct Similarity {
    net: Arc<Net>,
    poster: Poster,
    endpoint: Endpoint,
    price: Option<Price>,
}

struct Response {
    status: StatusCode,
    headers: HeaderMap,
    body: String,
}

impl Similarity {
    pub fn new(name: &str, net: &Arc<Net>, config: &Config) -> Result<Self, InputError> {
        let mut endpoint = providers::endpoint(name, &net.env, config)?;
        // Whatever a provider chats in, its embeddings are asked for in OpenAI's way.
        if matches!(endpoint.protocol, Protocol::Anthropic | Protocol::Gemini) {
            endpoint.auth = endpoint.auth.in_headers(&["authorization"]);
        }
        Ok(Self {
            net: net.clone(),
            poster: Poster::new(net, &endpoint.provider, &endpoint.auth),
            endpoint,
            price: prices::price(name, config, &net.env)?,
        })
    }

    async fn post(&self, texts: &[String]) -> Result<Response, Fault> {
        let Endpoint {
            provider,
            model,
            base,
            ..
        } = &self.endpoint;
        let unreachable = |cause| Fault::transient(format!("{provider}: {cause}"));
        let body = json!({"model": model, "input": texts}).to_string();
        let response = match self
            .poster
            .post(&under(base, "embeddings"), &[], body.into())
            .await
        {
            Ok(response) => response,
            Err(PostError::Unreachable(cause)) => return Err(unreachable(cause)),
            Err(PostError::Fault(fault)) => return Err(fault),
        };
        let status = response.status();
        let headers = response.headers().clone();
        let body = unless_stalled(self.net.retry_policy.stall, response.text())
            .await
            .and_then(|body| body.map_err(|error| self.net.describe(error)))
            .map_err(unreachable)?;
        Ok(Response {
            status,
            headers,
            body,
        })
    }
}

#[async_trait]
impl Model for Similarity {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let [Message::User(texts)] = request.messages else {
            return Err(Fault::rejected("an embedding model cannot chat"));
        };
        let texts: Vec<String> =
            serde_json::from_str(texts).map_err(|error| Fault::rejected(error.to_string()))?;
        let response = self.post(&texts).await?;
        if !response.status.is_success() {
            let status = Some(response.status.as_u16());
            let body = self.net.env.scrub(&response.body);
            return classify(&self.endpoint, status, &response.headers, &body)
                .map_err(|failure| failure.fault);
        }
        let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
        let vectors = read_vectors(&body);
        if vectors.is_empty() || vectors.len() != texts.len() {
            return Err(Fault::transient(format!(
                "{} did not give one embedding for each text",
                self.endpoint.provider
            )));
        }
        let cosines: Vec<f64> = vectors[1..]
            .iter()
            .map(|vector| cosine(&vectors[0], vector))
            .collect();
        let usage = body["usage"]["prompt_tokens"].as_u64().map(|input| Usage {
            input,
            ..Usage::default()
        });
        Ok(Reply {
            usage,
            cost_usd: usage
                .zip(self.price)
                .map(|(usage, price)| price.cost(usage)),
            ..Reply::saying(json!(cosines).to_string())
        })
    }
}

/// The embeddings in the order of their texts.
fn read_vectors(body: &Value) -> Vec<Vec<f64>> {
    let mut entries: Vec<&Value> = items(&body["data"]).collect();
    entries.sort_by_key(|entry| entry["index"].as_u64());
    entries
        .iter()
        .filter_map(|entry| serde_json::from_value(entry["embedding"].clone()).ok())
        .collect()
}

fn cosine(one: &[f64], other: &[f64]) -> f64 {
    dot(one, other) / (dot(one, one) * dot(other, other)).sqrt().max(LEAST_NORM)
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}
