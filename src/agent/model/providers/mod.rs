//! From `provider/name` to a model that can be called.

mod entry;
mod known;

use std::sync::Arc;

use super::claude::Claude;
use super::endpoint::Endpoint;
use super::http::HttpModel;
use super::summaries::with_summaries;
use super::{Budget, Caller, scrubbed};
use crate::base::config::{Config, ModelSettings, Price};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::data::net::Net;
use entry::{Entry, first_set};
use known::{PROVIDERS, Provider};

/// Requests at once to a provider, until it says to slow down.
const CONCURRENCY: usize = 1024;

pub fn endpoint(name: &str, env: &Env, config: &Config) -> Result<Endpoint, InputError> {
    let (prefix, model) = split_name(name)?;
    Entry::read(&prefix.to_lowercase(), env, config)?.endpoint(name, model, env)
}

fn split_name(name: &str) -> Result<(&str, &str), InputError> {
    match name.split_once('/') {
        Some((provider, model)) if !provider.is_empty() && !model.is_empty() => {
            Ok((provider, model))
        }
        _ => bad_input!(
            "\"{name}\" is not a model. Write it as provider/name, such as openai/gpt-5.5 or \
             vllm/my-model"
        ),
    }
}

/// The provider's own name, where `prefix` is another harness's name for it.
pub fn own_name(prefix: &str) -> &str {
    Provider::named(prefix).map_or(prefix, |known| known.name())
}

/// Refuses settings that a new run may not have, though a stored run goes on with them.
pub fn check_new(name: &str, settings: &ModelSettings) -> Result<(), InputError> {
    Claude::named(name).check_effort(settings)
}

pub fn connect(
    name: &str,
    settings: &ModelSettings,
    price: Option<Price>,
    net: &Arc<Net>,
    config: &Config,
    budget: &Arc<Budget>,
) -> Result<Arc<Caller>, InputError> {
    let endpoint = endpoint(name, &net.env, config)?;
    let limits = config
        .providers
        .get(&endpoint.provider)
        .cloned()
        .unwrap_or_default();
    let per_second = limits.requests_per_minute.map(|rate| rate / 60.0);
    let gate = net.gate(
        &endpoint.provider,
        limits.concurrency.unwrap_or(CONCURRENCY),
        per_second,
    );
    // Loading the certificates takes a moment, which must not count as the first reply's latency.
    net.client().map_err(|fault| InputError(fault.message))?;
    let protocol = endpoint.protocol;
    let model = HttpModel::new(net.clone(), endpoint, settings.clone(), price)?;
    let model = with_summaries(Arc::new(model), name, protocol, settings);
    Ok(Caller::new(
        name,
        scrubbed(model, &net.env),
        gate,
        net.retry_policy,
        budget.clone(),
    ))
}

/// One model from each provider that has a key and a model fit to judge.
pub fn available_judges(env: &Env) -> Vec<String> {
    let has_openrouter = env.get("OPENROUTER_API_KEY").is_some();
    let mut direct = Vec::new();
    let mut routed = Vec::new();
    for provider in PROVIDERS {
        let Some(model) = provider.judge else {
            continue;
        };
        let judge = format!("{}/{model}", provider.name());
        if first_set(env, provider.names, "API_KEY").is_some() {
            direct.push(judge);
        } else if has_openrouter && provider.judges_through_openrouter {
            // OpenRouter writes Claude's versions with a dot.
            routed.push(format!("openrouter/{}", judge.replace("-5-5", "-5.5")));
        }
    }
    [direct, routed].concat()
}
