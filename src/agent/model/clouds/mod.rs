//! Models that Azure, Amazon Bedrock and Google Vertex serve, in their vendors' own protocols.

mod azure;
mod bedrock;
#[cfg(test)]
mod tests;
mod vertex;

use serde_json::Value;
use url::Url;

use super::endpoint::{Cloud, Endpoint};
use super::protocol::Outgoing;
use crate::base::config::Protocol;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::data::net::auth::{Auth, Credentials};

/// What the user has said about a cloud's model, apart from the cloud's own variables.
pub struct Given<'a> {
    /// As `provider/model`.
    pub name: &'a str,
    pub model: &'a str,
    pub protocol: Option<Protocol>,
    /// Stands in for the cloud's host.
    pub root: Option<Url>,
    /// From the provider's own key or `key_command`, with where they come from.
    pub credentials: Option<(Credentials, String)>,
    pub env: &'a Env,
}

/// Where a cloud serves a model, and how it is let in.
struct Route {
    protocol: Protocol,
    base: Url,
    auth: Auth,
    key_variable: String,
}

impl Given<'_> {
    /// The value of the first of `names` that is set.
    fn first(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.env.get(name))
    }

    /// The address in the first of `names` that is set.
    fn url(&self, names: &[&str]) -> Result<Option<Url>, InputError> {
        let name = names.iter().find(|name| self.env.get(name).is_some());
        name.map(|name| self.env.url(name, "")).transpose()
    }

    /// A region, resource or project, checked so that it cannot send a key to another host.
    fn identifier(&self, names: &[&str]) -> Result<Option<&str>, InputError> {
        let Some((name, value)) = self.env.key(names)? else {
            return Ok(None);
        };
        if !value
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        {
            bad_input!(
                "{name} is \"{value}\". Write the bare name, of letters, digits and hyphens"
            );
        }
        Ok(Some(value))
    }

    /// The token in the first of `names` that is set, with that name.
    fn token(&self, names: &[&str]) -> Result<Option<(Credentials, String)>, InputError> {
        let found = self.env.key(names)?;
        Ok(found.map(|(name, token)| (Credentials::token(token), name.to_owned())))
    }

    fn is_claude(&self) -> bool {
        self.model.to_lowercase().contains("claude")
    }

    /// An error that says what to set.
    fn needs(&self, what: &str, how: &str) -> InputError {
        InputError(format!("{} needs {what}. {how}", self.name))
    }
}

/// Whether one of the cloud's usual variables gives credentials.
pub fn has_credentials(cloud: Cloud, env: &Env) -> bool {
    let variables: &[&str] = match cloud {
        Cloud::Azure => &azure::CREDENTIAL_VARIABLES,
        Cloud::Bedrock => &bedrock::CREDENTIAL_VARIABLES,
        Cloud::Vertex => &vertex::CREDENTIAL_VARIABLES,
    };
    variables.iter().any(|name| env.get(name).is_some())
}

pub fn endpoint(cloud: Cloud, mut given: Given) -> Result<Endpoint, InputError> {
    // A deployment's name need not say what it serves, so `azure/anthropic/NAME` can.
    if let Some((first, model)) = given.model.split_once('/')
        && let Ok(protocol) = serde_json::from_value(first.into())
    {
        given.protocol = Some(protocol);
        given.model = model;
    }
    let route = match cloud {
        Cloud::Azure => azure::route(&given),
        Cloud::Bedrock => bedrock::route(&given),
        Cloud::Vertex => vertex::route(&given),
    }?;
    Ok(Endpoint {
        provider: cloud.name().to_owned(),
        model: given.model.to_owned(),
        protocol: route.protocol,
        base: route.base,
        auth: route.auth,
        key_variable: route.key_variable,
        cloud: Some(cloud),
    })
}

/// Turns a request for the model's vendor into one for its cloud.
pub fn adapt(endpoint: &Endpoint, outgoing: &mut Outgoing) {
    let is_claude = endpoint.protocol == Protocol::Anthropic;
    if is_claude && matches!(endpoint.cloud, Some(Cloud::Bedrock | Cloud::Vertex)) {
        mark_last_block_for_cache(&mut outgoing.body);
    }
    if endpoint.cloud == Some(Cloud::Vertex) {
        vertex::adapt(endpoint, outgoing);
    }
}

/// Bedrock and Vertex are reported to refuse `cache_control` at the top of a request. On its last
/// block it means the same, and every host takes it.
fn mark_last_block_for_cache(body: &mut Value) {
    let mark = body
        .as_object_mut()
        .and_then(|fields| fields.shift_remove("cache_control"));
    let last_message = body["messages"]
        .as_array_mut()
        .and_then(|all| all.last_mut());
    let blocks = last_message.and_then(|message| message["content"].as_array_mut());
    if let Some((block, mark)) = blocks.and_then(|blocks| blocks.last_mut()).zip(mark) {
        block["cache_control"] = mark;
    }
}

/// `address` up to the first of `segments`, since people paste a request's whole address.
fn before(address: &Url, segments: &[&str]) -> Url {
    let kept: Vec<&str> = address
        .path()
        .split('/')
        .take_while(|segment| !segments.contains(segment))
        .collect();
    let mut root = address.clone();
    root.set_path(&kept.join("/"));
    root.set_query(None);
    root
}

fn https(host: &str) -> Result<Url, InputError> {
    Url::parse(&format!("https://{host}"))
        .map_err(|error| InputError(format!("{host} is not a host: {error}")))
}
