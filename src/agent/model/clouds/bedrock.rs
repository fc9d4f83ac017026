//! Amazon Bedrock, through its Messages, Responses and Chat Completions paths.

use url::Url;

use super::{Given, Route, before, https};
use crate::base::config::{KeyCommand, Protocol};
use crate::base::error::{InputError, bad_input};
use crate::base::text::pattern;
use crate::data::net::auth::{Auth, AwsKeys, AwsScope, Credentials, Issuer, Secret};
use crate::data::net::under;

const API_KEY: &str = "AWS_BEARER_TOKEN_BEDROCK";
const KEY_ID: &str = "AWS_ACCESS_KEY_ID";
const SECRET_KEY: &str = "AWS_SECRET_ACCESS_KEY";
const PROFILE: &str = "AWS_PROFILE";
pub const CREDENTIAL_VARIABLES: [&str; 3] = [API_KEY, KEY_ID, PROFILE];

/// Bedrock's two hosts, which serve different ids.
#[derive(Clone, Copy, PartialEq)]
enum Host {
    Mantle,
    Runtime,
}

pub fn route(given: &Given) -> Result<Route, InputError> {
    let is_profile =
        pattern!(r"^(arn:|(global|us|us-gov|eu|apac|jp|au|ca)\.)").is_match(given.model);
    let host = if is_profile {
        Host::Runtime
    } else {
        Host::Mantle
    };
    let protocol = match given.protocol {
        Some(Protocol::Gemini) => {
            bad_input!(
                "{}: Bedrock has no Gemini protocol. Use vertex/",
                given.name
            )
        }
        Some(protocol) => protocol,
        None if given.is_claude() => Protocol::Anthropic,
        None if pattern!(r"openai\.gpt-[0-9]").is_match(given.model) => Protocol::Responses,
        None => Protocol::Chat,
    };
    let (credentials, key_variable) = credentials(given)?;
    let region = given.identifier(&["AWS_REGION", "AWS_DEFAULT_REGION"])?;
    let no_region = || given.needs("a region", "Set AWS_REGION, as in us-east-1");
    let base = match (custom_base(given, host, protocol)?, region) {
        (Some(base), _) => base,
        (None, Some(region)) => under(&host.root(region)?, path(given, host, protocol)),
        (None, None) => return Err(no_region()),
    };
    if region.is_none() && [KEY_ID, PROFILE].contains(&key_variable.as_str()) {
        return Err(no_region());
    }
    let mut auth = Auth::bearer(credentials);
    auth.aws_scope = region.map(|region| AwsScope {
        region: region.to_owned(),
        service: Host::of(&base).unwrap_or(host).service(),
    });
    Ok(Route {
        protocol,
        base,
        auth,
        key_variable,
    })
}

impl Host {
    /// The host that an address names, as a private endpoint's does too.
    fn of(address: &Url) -> Option<Self> {
        address
            .host_str()?
            .split('.')
            .find_map(|label| match label {
                "bedrock-mantle" => Some(Self::Mantle),
                "bedrock-runtime" | "bedrock-runtime-fips" => Some(Self::Runtime),
                _ => None,
            })
    }

    fn root(self, region: &str) -> Result<Url, InputError> {
        https(&match self {
            Self::Mantle => format!("bedrock-mantle.{region}.api.aws"),
            Self::Runtime => format!("bedrock-runtime.{region}.amazonaws.com"),
        })
    }

    fn service(self) -> &'static str {
        match self {
            Self::Mantle => "bedrock-mantle",
            Self::Runtime => "bedrock",
        }
    }
}

/// Mantle serves each model under only one of its two OpenAI paths.
fn path(given: &Given, host: Host, protocol: Protocol) -> &'static str {
    let is_under_openai = pattern!(r"^(openai\.gpt-[0-9]|xai\.|google\.gemma-4)");
    if protocol == Protocol::Anthropic {
        "anthropic"
    } else if host == Host::Runtime || is_under_openai.is_match(given.model) {
        "openai/v1"
    } else {
        "v1"
    }
}

/// The vendors' own variables hold a whole base. The others stand in for the host alone.
fn custom_base(given: &Given, host: Host, protocol: Protocol) -> Result<Option<Url>, InputError> {
    let under_root = |address: &Url| {
        let root = before(address, &["anthropic", "openai", "v1"]);
        under(
            &root,
            path(given, Host::of(&root).unwrap_or(host), protocol),
        )
    };
    if let Some(root) = &given.root {
        return Ok(Some(under_root(root)));
    }
    let whole_base = given.url(&[match protocol {
        Protocol::Anthropic => "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
        _ => "AWS_BEDROCK_BASE_URL",
    }])?;
    let private_endpoint = given.url(&[match host {
        Host::Mantle => "AWS_ENDPOINT_URL_BEDROCK_MANTLE",
        Host::Runtime => "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
    }])?;
    Ok(whole_base.or(private_endpoint.as_ref().map(under_root)))
}

fn credentials(given: &Given) -> Result<(Credentials, String), InputError> {
    if let Some(found) = given.credentials.clone().or(given.token(&[API_KEY])?) {
        return Ok(found);
    }
    let value = |name| Ok(given.env.key(&[name])?.map(|(_, value)| value.to_owned()));
    if let Some(access_key_id) = value(KEY_ID)? {
        let how = format!("Set {SECRET_KEY} beside {KEY_ID}");
        let secret = Secret::Aws(AwsKeys {
            access_key_id,
            secret_access_key: value(SECRET_KEY)?
                .ok_or_else(|| given.needs("a secret key", &how))?,
            session_token: value("AWS_SESSION_TOKEN")?,
        });
        secret.hide_in(given.env);
        return Ok((Credentials::Fixed(secret), KEY_ID.to_owned()));
    }
    if given.first(&[PROFILE]).is_some() {
        // AWS's own program knows every kind of profile: keys, single sign-on and roles.
        let export = "aws configure export-credentials --format process";
        let name = format!("for {PROFILE}, `{export}`");
        let issuer = Issuer::Command(KeyCommand::Line(export.to_owned()), name);
        return Ok((Credentials::Issued(issuer), PROFILE.to_owned()));
    }
    let how = format!(
        "Set {API_KEY}, or {KEY_ID} and {SECRET_KEY}, or {PROFILE}, or key_command under \
         [providers.bedrock]"
    );
    Err(given.needs("a key", &how))
}
