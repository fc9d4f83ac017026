//! The address of one NATS server or several, kept apart from its credentials.

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::pattern;

const CREDENTIAL_VARIABLES: [&str; 5] = [
    "NATS_USER",
    "NATS_TOKEN",
    "NATS_CREDS",
    "NATS_NKEY",
    "NATS_CERT",
];

pub struct Address {
    /// Without credentials.
    pub servers: Vec<ServerAddr>,
    /// Whether TLS is required only because the address does not say.
    pub lacks_scheme: bool,
    /// The user or token and the password, percent-encoded.
    login: Option<String>,
}

/// A scheme and all up to the next one, as in `tls://user:password@one,two`.
struct Part<'a> {
    /// With its `://`, or empty.
    scheme: &'a str,
    login: Option<&'a str>,
    hosts: &'a str,
}

fn parts(address: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for next in pattern!(r"(?i),\s*(nats|tls|wss?)://").find_iter(address) {
        parts.push(Part::of(&address[start..next.start()]));
        start = next.start() + 1;
    }
    parts.push(Part::of(&address[start..]));
    parts
}

impl<'a> Part<'a> {
    fn of(text: &'a str) -> Self {
        let text = text.trim();
        let scheme = pattern!(r"^[A-Za-z]+://")
            .find(text)
            .map_or("", |found| found.as_str());
        let rest = &text[scheme.len()..];
        Self {
            scheme,
            login: rest.rsplit_once('@').map(|(login, _)| login),
            hosts: rest.rsplit_once('@').map_or(rest, |(_, hosts)| hosts),
        }
    }

    /// `None` unless each is a NATS server.
    fn servers(&self) -> Option<Vec<ServerAddr>> {
        // A comma may be a password's or the list's.
        if self.login.is_some_and(|login| login.contains(',')) {
            return None;
        }
        let scheme = match self.scheme {
            "" => "tls://",
            given => given,
        };
        let mut servers = Vec::new();
        for host in self.hosts.split(',') {
            let url = Url::parse(&format!("{scheme}{}", host.trim())).ok()?;
            if !matches!(url.scheme(), "nats" | "tls") || !url.has_host() {
                return None;
            }
            servers.push(ServerAddr::from_url(url).ok()?);
        }
        Some(servers)
    }
}

/// The address as it may be stored and shown.
pub fn without_credentials(address: &str) -> String {
    let shown: Vec<String> = parts(address)
        .iter()
        .map(|part| format!("{}{}", part.scheme, part.hosts))
        .collect();
    shown.join(",")
}

impl Address {
    pub fn parse(text: &str, env: &Env) -> Result<Self, InputError> {
        let shown = without_credentials(text);
        let parts = parts(text);
        // Some stored runs have an address that lost its scheme with its credentials. Once those
        // are given again, only TLS is safe to assume.
        let lacks_scheme = parts[0].scheme.is_empty();
        let has_credentials = CREDENTIAL_VARIABLES
            .iter()
            .any(|name| env.get(name).is_some());
        let servers: Option<Vec<_>> = parts.iter().map(Part::servers).collect();
        let Some(servers) = servers.filter(|_| !lacks_scheme || has_credentials) else {
            bad_input!(
                "\"{shown}\" is not a NATS server. Give --cluster nats://HOST or \
                 tls://HOST:PORT, with any password percent-encoded"
            );
        };
        let mut logins = parts.iter().filter_map(|part| part.login);
        let login = logins.next();
        if logins.any(|other| Some(other) != login) {
            bad_input!("the servers of {shown} have different credentials. Give one set for all");
        }
        Ok(Self {
            servers: servers.concat(),
            lacks_scheme,
            login: login.filter(|login| !login.is_empty()).map(str::to_owned),
        })
    }

    /// Every server gets the same credentials, so one `tls://` holds for all of them, and for
    /// those that they advertise.
    fn requires_tls(&self) -> bool {
        self.servers.iter().any(ServerAddr::tls_required)
    }

    pub async fn options(&self, env: &Env) -> std::io::Result<ConnectOptions> {
        let mut options = self.credentials(env);
        if self.requires_tls() {
            options = options.require_tls(true);
        }
        if let Some(file) = env.get("NATS_CREDS") {
            options = options.credentials_file(file).await?;
        }
        if let Some(file) = env.get("NATS_NKEY") {
            options = options.nkey(std::fs::read_to_string(file)?.trim().to_owned());
        }
        if let Some(file) = env.get("NATS_CA") {
            options = options.add_root_certificates(file.into()).require_tls(true);
        }
        if let Some((certificate, key)) = env.get("NATS_CERT").zip(env.get("NATS_KEY")) {
            options = options.add_client_certificate(certificate.into(), key.into());
        }
        Ok(options)
    }

    /// Credentials come from the address, or from the variables that NATS's own tools read.
    fn credentials(&self, env: &Env) -> ConnectOptions {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let variable = |name: &str| env.get(name).map(str::to_owned);
        let mut given = self.login.as_deref().unwrap_or("").splitn(2, ':');
        let mut next_given = || given.next().filter(|text| !text.is_empty()).map(decoded);
        let user = next_given().or_else(|| variable("NATS_USER"));
        let password = next_given().or_else(|| variable("NATS_PASSWORD"));
        match (user, password, variable("NATS_TOKEN")) {
            (Some(user), Some(password), _) => {
                ConnectOptions::with_user_and_password(user, password)
            }
            (Some(token), None, _) | (None, _, Some(token)) => ConnectOptions::with_token(token),
            _ => ConnectOptions::new(),
        }
    }
}
