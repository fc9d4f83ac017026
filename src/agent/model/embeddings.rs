//! An OpenAI-style embeddings endpoint as a `Model`, so that its answers are retried, priced, recorded and replayed.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::providers::endpoint;
use super::{Model, Request, errors};
use crate::base::chat::{Message, Reply, Usage};
use crate::base::config::{Config, Price};
use crate::base::error::{Fault, InputError};
use crate::data::net::{Net, under, unless_stalled};

/// It takes a JSON list of texts, and replies with a JSON list: the cosine of each later text with the first.
pub struct Similarity {
    net: Arc<Net>,
    endpoint: Endpoint,
    price: Option<Price>,
}

impl Similarity {
    pub fn new(name: &str, net: &Arc<Net>, config: &Config) -> Result<Self, InputError> {
        Ok(Self {
            net: net.clone(),
            endpoint: endpoint(name, &net.env, config)?,
            price: super::providers::price(name, config)?,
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
        let Endpoint {
            provider,
            model,
            base,
            key,
            ..
        } = &self.endpoint;
        let post = self
            .net
            .client()?
            .post(under(base, "embeddings"))
            .header("content-type", "application/json");
        let post = key
            .iter()
            .fold(post, |post, key| post.bearer_auth(key))
            .body(json!({"model": model, "input": texts}).to_string());
        let exchange = async {
            let response = post.send().await?;
            Ok((
                response.status(),
                response.headers().clone(),
                response.text().await?,
            ))
        };
        let done = unless_stalled(self.net.retry_policy.stall, exchange)
            .await
            .and_then(|done| done.map_err(|error| self.net.describe(error)));
        let (status, headers, body) =
            done.map_err(|cause| Fault::transient(format!("{provider}: {cause}")))?;
        if !status.is_success() {
            return errors::classify(
                &self.endpoint,
                Some(status.as_u16()),
                &headers,
                &self.net.env.scrub(&body),
            )
            .map_err(|failure| failure.fault);
        }
        let body: Value = serde_json::from_str(&body).unwrap_or_default();
        let mut items: Vec<&Value> = super::json::items(&body["data"]).collect();
        items.sort_by_key(|item| item["index"].as_u64());
        let vectors: Vec<Vec<f64>> = items
            .iter()
            .filter_map(|item| serde_json::from_value(item["embedding"].clone()).ok())
            .collect();
        let Some((first, rest)) = vectors
            .split_first()
            .filter(|_| vectors.len() == texts.len())
        else {
            return Err(Fault::transient(format!(
                "{provider} did not give one embedding for each text"
            )));
        };
        let dot =
            |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f64>();
        let cosines: Vec<f64> = rest
            .iter()
            .map(|vector| {
                dot(first, vector) / (dot(first, first) * dot(vector, vector)).sqrt().max(1e-12)
            })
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
