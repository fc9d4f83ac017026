//! Google Vertex AI, which serves Gemini, Claude, OpenAI's models and open ones.

use std::path::PathBuf;

use reqwest::header::HeaderValue;
use url::Url;

use super::{Given, Route, before, https};
use crate::agent::model::endpoint::Endpoint;
use crate::agent::model::protocol::Outgoing;
use crate::base::config::Protocol;
use crate::base::error::InputError;
use crate::base::text::pattern;
use crate::data::net::auth::{Auth, Credentials, GoogleLogin, Issuer};
use crate::data::net::under;

const FILE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const TOKENS: [&str; 2] = ["GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"];
const PROJECT: &str = "GOOGLE_CLOUD_PROJECT";
/// A project counts, since a login of gcloud's is in no variable.
pub const CREDENTIAL_VARIABLES: [&str; 4] = [FILE, TOKENS[0], TOKENS[1], PROJECT];

const CLAUDE_PROJECT: &str = "ANTHROPIC_VERTEX_PROJECT_ID";
const LOCATION: &str = "GOOGLE_CLOUD_LOCATION";
const CLAUDE_LOCATION: &str = "CLOUD_ML_REGION";
const GLOBAL: &str = "global";

pub fn route(given: &Given) -> Result<Route, InputError> {
    let protocol = given.protocol.unwrap_or_else(|| usual_protocol(given));
    let Some((credentials, key_variable)) = credentials(given)? else {
        return with_api_key(given, protocol);
    };
    let login = match &credentials {
        Credentials::Issued(Issuer::Google(login)) => Some(login),
        _ => None,
    };
    // Each vendor's own variable comes first for its models.
    let (projects, locations) = match protocol {
        Protocol::Anthropic => ([CLAUDE_PROJECT, PROJECT], [CLAUDE_LOCATION, LOCATION]),
        _ => ([PROJECT, CLAUDE_PROJECT], [LOCATION, CLAUDE_LOCATION]),
    };
    let location = given.identifier(&locations)?.unwrap_or(GLOBAL);
    let project = given
        .first(&projects)
        .or(login.and_then(|login| login.project.as_deref().or(login.quota_project.as_deref())))
        .ok_or_else(|| given.needs("a project", &format!("Set {PROJECT} to its id")))?;
    let service = match protocol {
        Protocol::Gemini => "publishers/google",
        Protocol::Anthropic => "publishers/anthropic",
        Protocol::Responses => "publishers/openai/v1",
        Protocol::Chat => "endpoints/openapi",
    };
    let path = format!("projects/{project}/locations/{location}/{service}");
    let quota_project = given
        .first(&["GOOGLE_CLOUD_QUOTA_PROJECT"])
        .or(login.and_then(|login| login.quota_project.as_deref()))
        .and_then(|project| HeaderValue::from_str(project).ok());
    let base = under(&api_root(given, protocol, location)?, &path);
    let mut auth = Auth::bearer(credentials);
    if let Some(project) = quota_project {
        auth.headers.insert("x-goog-user-project", project);
    }
    Ok(Route {
        protocol,
        base,
        auth,
        key_variable,
    })
}

/// Open models are named `publisher/model`.
fn usual_protocol(given: &Given) -> Protocol {
    if given.is_claude() {
        Protocol::Anthropic
    } else if given.model.contains('/') {
        Protocol::Chat
    } else if pattern!(r"^gpt-[0-9]").is_match(given.model) {
        Protocol::Responses
    } else {
        Protocol::Gemini
    }
}

/// Gemini alone takes an API key, on the global host and with no project in the path.
fn with_api_key(given: &Given, protocol: Protocol) -> Result<Route, InputError> {
    let key = given
        .credentials
        .clone()
        .or(given.token(&["GOOGLE_API_KEY"])?);
    // A key must not send to the global host what the user meant to keep in one region.
    let is_global = given
        .first(&[LOCATION])
        .is_none_or(|location| location == GLOBAL);
    let Some((credentials, key_variable)) =
        key.filter(|_| protocol == Protocol::Gemini && is_global)
    else {
        let how = format!(
            "Set {FILE} to a service account's key file, run gcloud auth application-default \
             login, or set key_command under [providers.vertex]. An API key serves only Gemini, \
             in the location {GLOBAL}"
        );
        return Err(given.needs("credentials", &how));
    };
    Ok(Route {
        protocol,
        base: under(&api_root(given, protocol, GLOBAL)?, "publishers/google"),
        auth: Auth::bearer(credentials).in_headers(&["x-goog-api-key"]),
        key_variable,
    })
}

/// OAuth credentials and where they come from, or none where there is at most an API key.
fn credentials(given: &Given) -> Result<Option<(Credentials, String)>, InputError> {
    if let Some((credentials, source)) = &given.credentials {
        let is_api_key =
            matches!(credentials, Credentials::Fixed(_)) && source.ends_with("API_KEY");
        return Ok(given.credentials.clone().filter(|_| !is_api_key));
    }
    if let Some(token) = given.token(&TOKENS)? {
        return Ok(Some(token));
    }
    let named = given.first(&[FILE]).map(PathBuf::from);
    let Some(file) = named.or_else(|| gcloud_login(given)) else {
        return Ok(None);
    };
    let login = GoogleLogin::read(&file, given.env)?;
    let source = format!("the credentials in {}", file.display());
    Ok(Some((Credentials::Issued(Issuer::Google(login)), source)))
}

/// The file that `gcloud auth application-default login` wrote, if it did.
fn gcloud_login(given: &Given) -> Option<PathBuf> {
    let folder = match given.first(&["CLOUDSDK_CONFIG"]) {
        Some(folder) => PathBuf::from(folder),
        None if cfg!(windows) => PathBuf::from(given.first(&["APPDATA"])?).join("gcloud"),
        None => PathBuf::from(given.first(&["HOME"])?).join(".config/gcloud"),
    };
    Some(folder.join("application_default_credentials.json")).filter(|file| file.is_file())
}

/// The address that `projects/…` follows.
fn api_root(given: &Given, protocol: Protocol, location: &str) -> Result<Url, InputError> {
    if given.root.is_none()
        && protocol == Protocol::Anthropic
        && let Some(whole) = given.url(&["ANTHROPIC_VERTEX_BASE_URL"])?
    {
        return Ok(whole);
    }
    let custom = given
        .root
        .clone()
        .or(given.url(&["GOOGLE_VERTEX_BASE_URL"])?);
    let root = match (custom, location) {
        (Some(address), _) if address.path().contains("/v1") => {
            return Ok(before(&address, &["projects"]));
        }
        (Some(root), _) => root,
        (None, GLOBAL) => https("aiplatform.googleapis.com")?,
        (None, "us" | "eu") => https(&format!("aiplatform.{location}.rep.googleapis.com"))?,
        (None, region) => https(&format!("{region}-aiplatform.googleapis.com"))?,
    };
    Ok(under(&root, "v1"))
}

/// Vertex names the model in the address, and Claude's version in the body.
pub fn adapt(endpoint: &Endpoint, outgoing: &mut Outgoing) {
    let of_model = |method| {
        under(
            &endpoint.base,
            &format!("models/{}:{method}", endpoint.model),
        )
    };
    match endpoint.protocol {
        Protocol::Gemini => {
            outgoing.url = of_model("streamGenerateContent");
            outgoing.url.set_query(Some("alt=sse"));
        }
        Protocol::Anthropic => {
            outgoing.url = of_model("streamRawPredict");
            let version = outgoing
                .headers
                .extract_if(.., |(name, _)| *name == "anthropic-version")
                .next();
            let version = match version.as_ref().map(|(_, version)| version.as_str()) {
                // Vertex has a name of its own for the older version.
                Some("2023-06-01") | None => "vertex-2023-10-16",
                Some(version) => version,
            };
            if let Some(body) = outgoing.body.as_object_mut() {
                body.shift_remove("model");
                body.entry("anthropic_version").or_insert(version.into());
            }
        }
        Protocol::Responses | Protocol::Chat => {}
    }
}
