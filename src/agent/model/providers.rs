//! From `provider/name` to a model that can be called.

use std::sync::Arc;

use super::endpoint::Endpoint;
use super::http::HttpModel;
use super::{Budget, Caller, prices};
use crate::base::config::{Config, ModelSettings, Price, Protocol};
use crate::base::env::{Env, parse_base_url};
use crate::base::error::{InputError, bad_input};
use crate::base::text::nearest;
use crate::data::net::Net;

/// Requests at once to a provider, until it says to slow down.
const CONCURRENCY: usize = 1024;

struct Known {
    /// The first is its own name; the rest are other harnesses' names for it.
    names: &'static [&'static str],
    protocol: Protocol,
    base: &'static str,
    /// The model that it lends to a jury that the user has not named.
    judge: Option<&'static str>,
}

const fn chat(
    names: &'static [&'static str],
    base: &'static str,
    judge: Option<&'static str>,
) -> Known {
    Known {
        names,
        protocol: Protocol::Chat,
        base,
        judge,
    }
}

const KNOWN: [Known; 13] = [
    Known {
        names: &["openai"],
        protocol: Protocol::Responses,
        base: "https://api.openai.com/v1",
        judge: Some("gpt-6.1-sol"),
    },
    Known {
        names: &["anthropic"],
        protocol: Protocol::Anthropic,
        base: "https://api.anthropic.com",
        judge: Some("claude-sonnet-5-5"),
    },
    Known {
        names: &["google", "gemini"],
        protocol: Protocol::Gemini,
        base: "https://generativelanguage.googleapis.com",
        judge: Some("gemini-3.1-pro-preview"),
    },
    chat(
        &["deepseek"],
        "https://api.deepseek.com",
        Some("deepseek-v4-pro"),
    ),
    chat(&["xai", "grok"], "https://api.x.ai/v1", Some("grok-4.7")),
    chat(
        &["mistral", "mistralai"],
        "https://api.mistral.ai/v1",
        Some("mistral-large-latest"),
    ),
    chat(&["openrouter"], "https://openrouter.ai/api/v1", None),
    chat(&["together"], "https://api.together.xyz/v1", None),
    chat(
        &["fireworks"],
        "https://api.fireworks.ai/inference/v1",
        None,
    ),
    chat(&["kimi", "moonshot"], "https://api.moonshot.ai/v1", None),
    chat(&["vllm"], "http://localhost:8000/v1", None),
    chat(&["ollama"], "http://localhost:11434/v1", None),
    chat(&["llamacpp"], "http://localhost:8080/v1", None),
];

fn variable(provider: &str, ending: &str) -> String {
    format!(
        "{}_{ending}",
        provider.to_uppercase().replace(['-', '.'], "_")
    )
}

/// The first of a provider's variables with this ending that is set.
fn first_set(env: &Env, names: &[&str], ending: &str) -> Option<String> {
    names
        .iter()
        .map(|name| variable(name, ending))
        .find(|variable| env.get(variable).is_some())
}

pub fn endpoint(name: &str, env: &Env, config: &Config) -> Result<Endpoint, InputError> {
    let Some((prefix, model)) = name
        .split_once('/')
        .filter(|(prefix, model)| !prefix.is_empty() && !model.is_empty())
    else {
        bad_input!(
            "\"{name}\" is not a model. Write it as provider/name, such as openai/gpt-5.5 or vllm/my-model"
        );
    };
    let prefix = prefix.to_lowercase();
    let known = KNOWN
        .iter()
        .find(|known| known.names.contains(&prefix.as_str()));
    let own_name = [prefix.as_str()];
    let names = known.map_or(&own_name[..], |known| known.names);
    let provider = names[0];
    let settings = config.providers.get(provider).cloned().unwrap_or_default();
    let base_names = if provider == "google" {
        &["google", "google_gemini", "gemini"]
    } else {
        names
    };
    let base_variable =
        first_set(env, base_names, "BASE_URL").unwrap_or_else(|| variable(provider, "BASE_URL"));
    let custom_base = env.get(&base_variable).or(settings.base_url.as_deref());
    let Some(base) = custom_base.or(known.map(|known| known.base)) else {
        let all = || KNOWN.iter().map(|known| known.names[0]);
        let hint = nearest(provider, all()).map_or_else(
            || format!("Use one of {}", all().collect::<Vec<_>>().join(", ")),
            |meant| format!("Use {meant}"),
        );
        bad_input!(
            "{name}: there is no provider \"{provider}\". {hint}, or set {base_variable} to a Chat Completions endpoint"
        );
    };
    let key_variable = settings
        .key_variable
        .or_else(|| first_set(env, names, "API_KEY"))
        .unwrap_or_else(|| variable(provider, "API_KEY"));
    let key = env.key(&[&key_variable])?.map(|(_, key)| key.to_owned());
    if key.is_none() && custom_base.is_none() && base.starts_with("https") {
        bad_input!("{name} needs a key. Set {key_variable}, in the environment or in a .env file");
    }
    let protocol = settings
        .protocol
        .or(known.map(|known| known.protocol))
        .unwrap_or(Protocol::Chat);
    let base = parse_base_url(&base_variable, base)?;
    Ok(Endpoint {
        provider: provider.to_owned(),
        model: model.to_owned(),
        protocol,
        base,
        key,
        key_variable,
    })
}

pub fn price(name: &str, config: &Config) -> Result<Option<Price>, InputError> {
    let (prefix, model) = name.split_once('/').unwrap_or(("", name));
    let today = chrono::Utc::now().date_naive();
    let provider = KNOWN
        .iter()
        .find(|known| known.names.contains(&prefix))
        .map_or(prefix, |known| known.names[0]);
    Ok(prices::find(config, name, today)?.or(prices::find(
        config,
        &format!("{provider}/{model}"),
        today,
    )?))
}

pub fn connect(
    name: &str,
    settings: &ModelSettings,
    price: Option<Price>,
    (net, config, budget): (&Arc<Net>, &Config, &Arc<Budget>),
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
    let model = HttpModel::new(net.clone(), endpoint, settings.clone(), price)?;
    Ok(Caller::new(
        name,
        Arc::new(model),
        gate,
        net.retry_policy,
        budget.clone(),
    ))
}

/// One model from each provider that has a key and a model fit to judge.
pub fn available_judges(env: &Env) -> Vec<String> {
    let with_keys = KNOWN
        .iter()
        .filter(|known| first_set(env, known.names, "API_KEY").is_some());
    let mut judges: Vec<String> = with_keys
        .filter_map(|known| Some(format!("{}/{}", known.names[0], known.judge?)))
        .collect();
    if env.get("OPENROUTER_API_KEY").is_some() {
        let missing = KNOWN[..3]
            .iter()
            .filter(|known| first_set(env, known.names, "API_KEY").is_none());
        let routed = missing
            .filter_map(|known| Some(format!("openrouter/{}/{}", known.names[0], known.judge?)));
        // OpenRouter writes Claude's versions with a dot.
        judges.extend(routed.map(|name| name.replace("-5-5", "-5.5")));
    }
    judges
}
