//! Keeps the addresses that a model chooses away from private networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use super::resources;
use crate::base::error::{InputError, ToolError, bad_input, mistake};

/// The guard's refusal of a host.
#[derive(Debug, thiserror::Error)]
#[error("{host} is not a public address, and only public web pages may be fetched")]
pub struct NotPublic {
    host: String,
}

/// The private hosts that the user has opened, each on one port or on all. Its `Debug` form is
/// part of the cache's keys.
#[derive(Debug, Clone, Default)]
pub struct Allowed(Vec<(Host, Option<u16>)>);

impl Allowed {
    pub fn parse(entries: &[String]) -> Result<Self, InputError> {
        let mut hosts = Vec::new();
        for entry in entries {
            match host_and_port(entry) {
                Some(host) => hosts.push(host),
                None => bad_input!(
                    "--allow-host {entry}: write it as HOST:PORT, such as 127.0.0.1:8000"
                ),
            }
        }
        Ok(Self(hosts))
    }

    pub fn covers(&self, url: &Url) -> bool {
        let matches = |(host, port): &(Host, Option<u16>)| {
            url.host().is_some_and(|asked| asked.to_owned() == *host)
                && port.is_none_or(|port| url.port_or_known_default() == Some(port))
        };
        self.0.iter().any(matches)
    }
}

fn host_and_port(entry: &str) -> Option<(Host, Option<u16>)> {
    let entry = entry.trim();
    let without_scheme = entry.split_once("://").map_or(entry, |(_, rest)| rest);
    let bare = without_scheme.trim_end_matches('/');
    match bare.rsplit_once(':') {
        // The colons of `[::1]` are no port's.
        Some((host, port)) if !bare.ends_with(']') => {
            Some((Host::parse(host).ok()?, Some(port.parse().ok()?)))
        }
        _ => Some((Host::parse(bare).ok()?, None)),
    }
}

/// Refuses a host that is, or resolves to, a private address. Behind a proxy this is the only
/// check.
pub async fn check(url: &Url) -> Result<(), ToolError> {
    let addresses: Vec<IpAddr> = match url.host() {
        Some(Host::Ipv4(address)) => vec![address.into()],
        Some(Host::Ipv6(address)) => vec![address.into()],
        Some(Host::Domain(name)) if is_local_name(name) => vec![Ipv4Addr::LOCALHOST.into()],
        Some(Host::Domain(name)) => match lookup(name).await {
            Ok(found) => found.iter().map(SocketAddr::ip).collect(),
            Err(error) => match resources::behind(&error) {
                Some(shortage) => return Err(shortage.into()),
                // A name that only the proxy can resolve is left to the proxy.
                None => Vec::new(),
            },
        },
        None => mistake!("the address has no host"),
    };
    if addresses.into_iter().all(is_public) {
        return Ok(());
    }
    let host = url.host_str().unwrap_or("").to_owned();
    mistake!("{}", NotPublic { host })
}

fn is_local_name(name: &str) -> bool {
    let name = name.trim_end_matches('.');
    !name.contains('.')
        || [".localhost", ".local", ".internal"]
            .iter()
            .any(|ending| name.ends_with(ending))
}

async fn lookup(name: &str) -> std::io::Result<Vec<SocketAddr>> {
    Ok(tokio::net::lookup_host((name, 0)).await?.collect())
}

/// Checks the very addresses that a connection will use, so that a name cannot change its answer
/// after [`check`].
pub struct PublicOnly {
    /// Hosts that may be private.
    proxies: Vec<String>,
}

impl PublicOnly {
    /// Makes an exception of the hosts of the user's proxies.
    pub fn except(proxies: Vec<String>) -> Self {
        Self { proxies }
    }
}

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        let is_proxy = self.proxies.iter().any(|proxy| proxy == name.as_str());
        Box::pin(async move {
            let addresses = lookup(name.as_str()).await?;
            if !is_proxy && !addresses.iter().all(|address| is_public(address.ip())) {
                let host = name.as_str().to_owned();
                return Err(NotPublic { host }.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

/// Whether a request failed because [`PublicOnly`] refused its host.
pub fn refused(error: &reqwest::Error) -> bool {
    super::causes(error).any(|cause| cause.is::<NotPublic>())
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 168, ..]
                | [192, 0, 0 | 2, _]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
        ),
        IpAddr::V6(address) => match embedded_v4(address) {
            Some(inner) => is_public(inner.into()),
            None => {
                matches!(address.segments(), [0x2000..=0x3ffe, ..])
                    && !matches!(address.segments(), [0x2001, 0 | 0xdb8, ..])
            }
        },
    }
}

/// The IPv4 address inside a mapped, NAT64 or 6to4 address.
fn embedded_v4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => Some((u32::from(high) << 16 | u32::from(low)).into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_pass() {
        let private = "127.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.1.1 \
            100.64.0.1 255.255.255.255 ::1 :: fe80::1 fd00::1 \
            ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:c0a8:101::1";
        for address in private.split_whitespace() {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        for address in ["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8"] {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[tokio::test]
    async fn the_resolvers_refusal_is_found_among_a_requests_causes() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let builder = reqwest::Client::builder()
            .no_proxy()
            .timeout(std::time::Duration::from_millis(500))
            .dns_resolver(PublicOnly { proxies: vec![] });
        let client = crate::data::net::build(builder).unwrap();
        let get = |host| client.get(format!("http://{host}:{port}/")).send();
        assert!(refused(&get("localhost").await.unwrap_err()));
        // A number needs no resolver, so this request fails only for want of an answer.
        assert!(!refused(&get("127.0.0.1").await.unwrap_err()));
    }

    #[test]
    fn an_allowed_host_is_open_on_its_port_alone() {
        let allowed = Allowed::parse(&[
            "127.0.0.1:8000".into(),
            "Intranet".into(),
            "[::1]:81".into(),
        ])
        .unwrap();
        let covers = |url| allowed.covers(&Url::parse(url).unwrap());
        assert!(
            covers("http://127.0.0.1:8000/a")
                && covers("https://intranet/")
                && covers("http://[::1]:81/")
        );
        assert!(!covers("http://127.0.0.1:8001/") && !covers("http://localhost:8000/"));
        assert!(Allowed::parse(&["host:port".into()]).is_err());
    }
}
