//! From `provider/name` to a model that can be called.

use std::sync::Arc;

use url::Url;

use super::clouds::{self, Given};
use super::endpoint::{Cloud, Endpoint};
use super::headers::add_headers;
use super::http::HttpModel;
use super::summaries::with_summaries;
use super::{Budget, Caller, scrubbed};
use crate::base::config::Protocol::{Anthropic, Chat, Gemini, Responses};
use crate::base::config::{Config, ModelSettings, Price, Protocol, ProviderSettings};
use crate::base::env::{Env, parse_base_url};
use crate::base::error::{InputError, bad_input};
use crate::base::text::nearest;
use crate::data::net::Net;
use crate::data::net::auth::{Auth, Credentials, Issuer};

/// Requests at once to a provider, until it says to slow down.
const CONCURRENCY: usize = 1024;

struct Provider {
    /// The first is its own name; the rest are other harnesses' names for it.
    names: &'static [&'static str],
    protocol: Protocol,
    base: &'static str,
    /// The names in its `*_BASE_URL` variables, where they differ from `names`.
    base_url_names: Option<&'static [&'static str]>,
    /// The model that it lends to a jury that the user has not named.
    judge: Option<&'static str>,
    /// Without its own key, its judge is reached through OpenRouter.
    judges_through_openrouter: bool,
}

impl Provider {
    const fn new(names: &'static [&'static str], protocol: Protocol, base: &'static str) -> Self {
        Self {
            names,
            protocol,
            base,
            base_url_names: None,
            judge: None,
            judges_through_openrouter: false,
        }
    }

    const fn base_url_names(mut self, names: &'static [&'static str]) -> Self {
        self.base_url_names = Some(names);
        self
    }

    const fn judge(mut self, model: &'static str) -> Self {
        self.judge = Some(model);
        self
    }

    const fn or_through_openrouter(mut self) -> Self {
        self.judges_through_openrouter = true;
        self
    }

    fn named(name: &str) -> Option<&'static Self> {
        PROVIDERS.iter().find(|known| known.names.contains(&name))
    }

    fn name(&self) -> &'static str {
        self.names[0]
    }
}

/// A provider that speaks a known protocol needs only a row here.
const PROVIDERS: &[Provider] = &[
    Provider::new(&["openai"], Responses, "https://api.openai.com/v1")
        .judge("gpt-6.1-sol")
        .or_through_openrouter(),
    Provider::new(&["anthropic"], Anthropic, "https://api.anthropic.com")
        .judge("claude-sonnet-5-5")
        .or_through_openrouter(),
    Provider::new(
        &["google", "gemini"],
        Gemini,
        "https://generativelanguage.googleapis.com",
    )
    .base_url_names(&["google", "google_gemini", "gemini"])
    .judge("gemini-3.1-pro-preview")
    .or_through_openrouter(),
    Provider::new(&["deepseek"], Chat, "https://api.deepseek.com").judge("deepseek-v4-pro"),
    Provider::new(&["xai", "grok"], Chat, "https://api.x.ai/v1").judge("grok-4.7"),
    Provider::new(&["mistral", "mistralai"], Chat, "https://api.mistral.ai/v1")
        .judge("mistral-large-latest"),
    Provider::new(&["openrouter"], Chat, "https://openrouter.ai/api/v1"),
    Provider::new(&["together"], Chat, "https://api.together.xyz/v1"),
    Provider::new(
        &["fireworks"],
        Chat,
        "https://api.fireworks.ai/inference/v1",
    ),
    Provider::new(&["kimi", "moonshot"], Chat, "https://api.moonshot.ai/v1"),
    Provider::new(&["vllm"], Chat, "http://localhost:8000/v1"),
    Provider::new(&["ollama"], Chat, "http://localhost:11434/v1"),
    Provider::new(&["llamacpp"], Chat, "http://localhost:8080/v1"),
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
    let (prefix, model) = split_name(name)?;
    let prefix = prefix.to_lowercase();
    let entry = Entry::read(&prefix, env, config)?;
    let mut endpoint = match entry.cloud(env) {
        Some(cloud) => {
            let given = Given {
                name,
                model,
                protocol: entry.settings.protocol,
                root: entry.custom_base.clone(),
                credentials: entry
                    .credentials
                    .clone()
                    .map(|found| (found, entry.key_source.clone())),
                env,
            };
            clouds::endpoint(cloud, given)?
        }
        None => entry.endpoint(name, model)?,
    };
    add_headers(&mut endpoint.auth, &entry.provider, &entry.settings, env)?;
    Ok(endpoint)
}

/// What the user has set for a provider, in its `[providers]` entry and its two variables.
struct Entry {
    provider: String,
    known: Option<&'static Provider>,
    settings: ProviderSettings,
    base_variable: String,
    custom_base: Option<Url>,
    credentials: Option<Credentials>,
    /// The variable or the setting that gives the key, or would.
    key_source: String,
}

impl Entry {
    fn read(prefix: &str, env: &Env, config: &Config) -> Result<Self, InputError> {
        let known = Provider::named(prefix);
        let own_name = [prefix];
        let names = known.map_or(&own_name[..], |known| known.names);
        let provider = names[0];
        let settings = config.providers.get(provider).cloned().unwrap_or_default();

        let base_names = known
            .and_then(|known| known.base_url_names)
            .unwrap_or(names);
        let base_variable = first_set(env, base_names, "BASE_URL")
            .unwrap_or_else(|| variable(provider, "BASE_URL"));
        let custom_base = env.get(&base_variable).or(settings.base_url.as_deref());
        let custom_base = custom_base.map(|base| parse_base_url(&base_variable, base));

        let mut key_source = settings
            .key_variable
            .clone()
            .or_else(|| first_set(env, names, "API_KEY"))
            .unwrap_or_else(|| variable(provider, "API_KEY"));
        let credentials = if let Some(command) = &settings.key_command {
            key_source = format!("the key_command of [providers.{provider}]");
            let issuer = Issuer::Command(command.clone(), key_source.clone());
            Some(Credentials::Issued(issuer))
        } else {
            env.key(&[&key_source])?
                .map(|(_, key)| Credentials::token(key))
        };
        Ok(Self {
            provider: provider.to_owned(),
            known,
            settings,
            base_variable,
            custom_base: custom_base.transpose()?,
            credentials,
            key_source,
        })
    }

    /// The cloud of this name. An address with a plain key, or with none of the cloud's own
    /// credentials, is a provider of the user's own that happens to have the name.
    fn cloud(&self, env: &Env) -> Option<Cloud> {
        let cloud = Cloud::named(&self.provider)?;
        let has_cloud_credentials = match self.credentials {
            Some(Credentials::Issued(_)) => true,
            Some(_) => false,
            None => clouds::has_credentials(cloud, env),
        };
        (self.custom_base.is_none() || has_cloud_credentials).then_some(cloud)
    }

    fn endpoint(&self, name: &str, model: &str) -> Result<Endpoint, InputError> {
        let base = match (&self.custom_base, self.known) {
            (Some(base), _) => base.clone(),
            (None, Some(known))
                if known.base.starts_with("https") && self.credentials.is_none() =>
            {
                bad_input!(
                    "{name} needs a key. Set {}, in the environment or in a .env file",
                    self.key_source
                )
            }
            (None, Some(known)) => parse_base_url(&self.base_variable, known.base)?,
            (None, None) => bad_input!(
                "{name}: there is no provider \"{}\". Use {}, or set {} to a Chat Completions \
                 endpoint",
                self.provider,
                suggestion(&self.provider),
                self.base_variable
            ),
        };
        let usual_protocol = self.known.map_or(Chat, |known| known.protocol);
        let protocol = self.settings.protocol.unwrap_or(usual_protocol);
        let auth = Auth::bearer(self.credentials.clone().unwrap_or(Credentials::None));
        Ok(Endpoint {
            provider: self.provider.clone(),
            model: model.to_owned(),
            protocol,
            base,
            auth: match protocol {
                Anthropic => auth.in_headers(&["x-api-key"]),
                Gemini => auth.in_headers(&["x-goog-api-key"]),
                Chat | Responses => auth,
            },
            key_variable: self.key_source.clone(),
            cloud: None,
        })
    }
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

/// The provider that `unknown` may be a slip for, or else all of them.
fn suggestion(unknown: &str) -> String {
    let mut names: Vec<&str> = PROVIDERS.iter().map(Provider::name).collect();
    names.extend(Cloud::ALL.map(Cloud::name));
    match nearest(unknown, names.iter().copied()) {
        Some(meant) => meant.to_string(),
        None => format!("one of {}", names.join(", ")),
    }
}

/// The provider's own name, where `prefix` is another harness's name for it.
pub fn own_name(prefix: &str) -> &str {
    Provider::named(prefix).map_or(prefix, |known| known.name())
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
