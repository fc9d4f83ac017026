//! Azure OpenAI, and Claude in Microsoft Foundry. A model's name is its deployment's.

use url::Url;

use super::{Given, Route, before, https};
use crate::base::config::Protocol;
use crate::base::error::{InputError, bad_input};
use crate::base::text::pattern;
use crate::data::net::auth::{Auth, Credentials};
use crate::data::net::under;

const OPENAI_KEY: &str = "AZURE_OPENAI_API_KEY";
const FOUNDRY_KEY: &str = "ANTHROPIC_FOUNDRY_API_KEY";
const OPENAI_TOKEN: &str = "AZURE_OPENAI_AD_TOKEN";
const FOUNDRY_TOKEN: &str = "ANTHROPIC_FOUNDRY_AUTH_TOKEN";
pub const CREDENTIAL_VARIABLES: [&str; 4] = [OPENAI_KEY, FOUNDRY_KEY, OPENAI_TOKEN, FOUNDRY_TOKEN];

const ENDPOINT: &str = "AZURE_OPENAI_ENDPOINT";
const FOUNDRY_BASE: &str = "ANTHROPIC_FOUNDRY_BASE_URL";
const FOUNDRY_RESOURCE: &str = "ANTHROPIC_FOUNDRY_RESOURCE";

pub fn route(given: &Given) -> Result<Route, InputError> {
    let version = given
        .first(&["AZURE_OPENAI_API_VERSION", "OPENAI_API_VERSION"])
        .filter(|version| pattern!(r"^[0-9]{4}-").is_match(version));
    match given
        .protocol
        .unwrap_or_else(|| usual_protocol(given, version))
    {
        Protocol::Anthropic => foundry(given),
        Protocol::Gemini => bad_input!("{}: Azure has no Gemini protocol. Use vertex/", given.name),
        protocol => openai(given, protocol, version),
    }
}

fn usual_protocol(given: &Given, version: Option<&str>) -> Protocol {
    let has_only_foundry = given.first(&[FOUNDRY_BASE, FOUNDRY_RESOURCE]).is_some()
        && given.first(&[ENDPOINT]).is_none();
    let is_gpt = pattern!(r"(?i)gpt|^o[0-9]").is_match(given.model);
    let is_open_model = pattern!(r"(?i)deepseek|llama|mistral|grok|kimi|qwen|gpt-oss|^phi");
    if given.is_claude() || (has_only_foundry && !is_gpt) {
        Protocol::Anthropic
    } else if version.is_some() || is_open_model.is_match(given.model) {
        Protocol::Chat
    } else {
        Protocol::Responses
    }
}

/// The v1 API, or with a `version`, the dated one.
fn openai(given: &Given, protocol: Protocol, version: Option<&str>) -> Result<Route, InputError> {
    let root = resource(given)?.ok_or_else(|| {
        let how = format!("Set {ENDPOINT}, as in https://NAME.openai.azure.com");
        given.needs("an address", &how)
    })?;
    let (mut auth, key_variable, is_key) = credentials(given, OPENAI_TOKEN, OPENAI_KEY)?;
    let mut base = match (version, protocol) {
        (None, _) => under(&root, "openai/v1"),
        (Some(_), Protocol::Chat) => under(&root, &format!("openai/deployments/{}", given.model)),
        (Some(_), _) => under(&root, "openai"),
    };
    if let Some(version) = version {
        base.query_pairs_mut().append_pair("api-version", version);
        if is_key {
            auth = auth.in_headers(&["api-key"]);
        }
    }
    Ok(Route {
        protocol,
        base,
        auth,
        key_variable,
    })
}

fn foundry(given: &Given) -> Result<Route, InputError> {
    let root = match given.identifier(&[FOUNDRY_RESOURCE])? {
        Some(name) if given.root.is_none() => {
            Some(https(&format!("{name}.services.ai.azure.com"))?)
        }
        _ => resource(given)?,
    };
    let whole_base = given.url(&[FOUNDRY_BASE])?.filter(|_| given.root.is_none());
    let base = whole_base
        .or(root.map(|root| under(&root, "anthropic")))
        .ok_or_else(|| {
            let how = format!("Set {FOUNDRY_RESOURCE} to the resource's name");
            given.needs("an address", &how)
        })?;
    let (mut auth, key_variable, is_key) = credentials(given, FOUNDRY_TOKEN, FOUNDRY_KEY)?;
    if is_key {
        auth = auth.in_headers(&["x-api-key", "api-key"]);
    }
    Ok(Route {
        protocol: Protocol::Anthropic,
        base,
        auth,
        key_variable,
    })
}

fn resource(given: &Given) -> Result<Option<Url>, InputError> {
    let address = given.root.clone().or(given.url(&[ENDPOINT])?);
    Ok(address.map(|address| before(&address, &["openai", "anthropic"])))
}

/// The credentials, where they come from, and whether they are a key and not an Entra token.
fn credentials(given: &Given, token: &str, key: &str) -> Result<(Auth, String, bool), InputError> {
    let found = given.credentials.clone().or(given.token(&[token, key])?);
    let (credentials, source) = found.ok_or_else(|| {
        let how = format!("Set {key}, or key_command under [providers.azure] for Entra tokens");
        given.needs("a key", &how)
    })?;
    let is_key = matches!(credentials, Credentials::Fixed(_)) && source != token;
    Ok((Auth::bearer(credentials), source, is_key))
}
