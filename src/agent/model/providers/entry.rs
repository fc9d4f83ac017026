//! From a provider's settings and variables to a model's endpoint.

use url::Url;

use super::known::{PROVIDERS, Provider};
use crate::agent::model::clouds::{self, Given};
use crate::agent::model::endpoint::{Cloud, Endpoint};
use crate::agent::model::headers::add_headers;
use crate::base::config::Protocol::{Anthropic, Chat, Gemini, Responses};
use crate::base::config::{Config, ProviderSettings};
use crate::base::env::{Env, parse_base_url};
use crate::base::error::{InputError, bad_input};
use crate::base::text::nearest;
use crate::data::net::auth::{Auth, Credentials, Issuer};

/// What the user has set for a provider, in its `[providers]` entry and its two variables.
pub struct Entry {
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
    pub fn read(prefix: &str, env: &Env, config: &Config) -> Result<Self, InputError> {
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

    /// Where `model` is served. `name` is as the user wrote it.
    pub fn endpoint(&self, name: &str, model: &str, env: &Env) -> Result<Endpoint, InputError> {
        let mut endpoint = match self.cloud(env) {
            Some(cloud) => {
                let given = Given {
                    name,
                    model,
                    protocol: self.settings.protocol,
                    root: self.custom_base.clone(),
                    credentials: self
                        .credentials
                        .clone()
                        .map(|found| (found, self.key_source.clone())),
                    env,
                };
                clouds::endpoint(cloud, given)?
            }
            None => self.direct_endpoint(name, model)?,
        };
        add_headers(&mut endpoint.auth, &self.provider, &self.settings, env)?;
        Ok(endpoint)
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

    fn direct_endpoint(&self, name: &str, model: &str) -> Result<Endpoint, InputError> {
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

fn variable(provider: &str, ending: &str) -> String {
    format!(
        "{}_{ending}",
        provider.to_uppercase().replace(['-', '.'], "_")
    )
}

/// The first of a provider's variables with this ending that is set.
pub fn first_set(env: &Env, names: &[&str], ending: &str) -> Option<String> {
    names
        .iter()
        .map(|name| variable(name, ending))
        .find(|variable| env.get(variable).is_some())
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
