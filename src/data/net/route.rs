//! The proxies and certificates through which requests leave.
//!
//! The HTTP client reads the process's variables by itself, but not those of `.env`.

use reqwest::{Certificate, ClientBuilder, NoProxy, Proxy};
use url::Url;

use crate::base::env::{Env, PROXY_VARIABLES, parse_proxy};
use crate::base::error::{InputError, bad_input};

const CERTIFICATES: &str = "SSL_CERT_FILE";

/// It has no `Debug`, since a proxy's address may hold a password.
pub struct Route {
    /// The hosts of the proxies, wherever they were named.
    pub proxy_hosts: Vec<String>,
    /// Empty where the client's own choice stands.
    proxies: Vec<Proxy>,
    certificates: Vec<Certificate>,
}

impl Route {
    pub fn new(env: &Env) -> Result<Self, InputError> {
        let mut proxy_hosts = Vec::new();
        for name in ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"] {
            let address = in_either_case(env, name).and_then(|value| parse_proxy(&value));
            proxy_hosts.extend(address.as_ref().and_then(Url::host_str).map(str::to_owned));
        }
        let has_own_proxies = PROXY_VARIABLES.iter().any(|name| {
            unknown_to_process(env, name).is_some()
                || unknown_to_process(env, &name.to_lowercase()).is_some()
        });
        Ok(Self {
            proxy_hosts,
            proxies: if has_own_proxies {
                proxies(env)?
            } else {
                Vec::new()
            },
            certificates: match unknown_to_process(env, CERTIFICATES) {
                Some(path) => read_certificates(path)?,
                None => Vec::new(),
            },
        })
    }

    pub fn builder(&self) -> ClientBuilder {
        let mut builder = reqwest::Client::builder();
        for proxy in &self.proxies {
            builder = builder.proxy(proxy.clone());
        }
        if !self.certificates.is_empty() {
            builder = builder.tls_certs_only(self.certificates.clone());
        }
        builder
    }
}

fn unknown_to_process<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    let in_process = std::env::var(name).unwrap_or_default();
    env.get(name).filter(|value| *value != in_process.trim())
}

/// A program's `Env` may lack the process's variables, which hold all the same.
fn in_either_case(env: &Env, name: &str) -> Option<String> {
    let lower_case = name.to_lowercase();
    let own = env.get(name).or(env.get(&lower_case)).map(str::to_owned);
    own.or_else(|| std::env::var(name).ok())
        .or_else(|| std::env::var(&lower_case).ok())
        .filter(|value| !value.is_empty())
}

fn proxies(env: &Env) -> Result<Vec<Proxy>, InputError> {
    let exceptions = in_either_case(env, "NO_PROXY").and_then(|list| NoProxy::from_string(&list));
    let mut proxies = Vec::new();
    proxies.extend(proxy_in(env, "HTTPS_PROXY", Proxy::https)?);
    proxies.extend(proxy_in(env, "HTTP_PROXY", Proxy::http)?);
    // The first that matches is used, so this one serves only what the others leave.
    if proxies.len() < 2 {
        proxies.extend(proxy_in(env, "ALL_PROXY", Proxy::all)?);
    }
    Ok(proxies
        .into_iter()
        .map(|proxy| proxy.no_proxy(exceptions.clone()))
        .collect())
}

/// A proxy that cannot be used is refused, so that requests never go round it unnoticed.
fn proxy_in(
    env: &Env,
    name: &str,
    make: fn(Url) -> reqwest::Result<Proxy>,
) -> Result<Option<Proxy>, InputError> {
    let Some(value) = in_either_case(env, name) else {
        return Ok(None);
    };
    // A path or the like is the rest of a password that was not encoded.
    let address = parse_proxy(&value).filter(|url| {
        matches!(url.scheme(), "http" | "https") && &url[url::Position::BeforePath..] == "/"
    });
    match address.map(make) {
        Some(Ok(proxy)) => Ok(Some(proxy)),
        _ => bad_input!(
            "{name} is not the address of an HTTP proxy. Write it as http://HOST:PORT or \
             http://USER:PASSWORD@HOST:PORT, with any punctuation in the password percent-encoded"
        ),
    }
}

fn read_certificates(path: &str) -> Result<Vec<Certificate>, InputError> {
    let fix = "Give it the path of a PEM file of CA certificates";
    let pem = std::fs::read(path).map_err(|error| {
        InputError(format!(
            "{CERTIFICATES}: cannot read {path}: {error}. {fix}"
        ))
    })?;
    match Certificate::from_pem_bundle(&pem) {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => bad_input!("{CERTIFICATES}: {path} holds no readable certificate. {fix}"),
    }
}
