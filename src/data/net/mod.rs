//! All access to the network: rate limits, retries, the cache, size caps and the address guard.

pub mod auth;
mod cache;
mod fetch;
#[cfg(feature = "neural")]
mod file;
mod fred;
mod gate;
mod guard;
mod hop;
mod mirror;
mod post;
mod request;
mod resources;
mod response;
mod retry;
mod route;
mod sec;
mod wording;

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use url::Url;

use crate::base::env::Env;
use crate::base::error::{Fault, InputError};
use crate::base::meter::lock;
use auth::{Issuer, Renewal};
pub use cache::{Cache, KeyLocks};
pub use gate::Gate;
pub use request::{Fetch, Freshness, Service};
pub use resources::raise_open_files;
pub use response::Response;
pub use retry::{Retrier, RetryPolicy, retry_after, seconds};
pub use sec::{NO_USER_AGENT, PER_SECOND as SEC_PER_SECOND, SharedPace, is_sec};
pub use wording::Wording;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Net {
    pub env: Env,
    pub retry_policy: RetryPolicy,
    /// For the addresses that the user configured or allowed.
    trusted: OnceLock<Result<reqwest::Client, Fault>>,
    /// For the addresses that a model chose.
    guarded: OnceLock<Result<reqwest::Client, Fault>>,
    route: route::Route,
    allowed: guard::Allowed,
    cache: Option<Cache>,
    in_flight: KeyLocks,
    sec: sec::Sec,
    sec_mirror: Option<Url>,
    fred_mirror: Option<Url>,
    /// The user's own, for every site and data service but the SEC.
    user_agent: Option<String>,
    gates: Mutex<HashMap<String, Arc<Gate>>>,
    renewals: Mutex<HashMap<String, Arc<Renewal>>>,
}

impl Net {
    pub fn new(
        env: Env,
        retry_policy: RetryPolicy,
        allow_hosts: &[String],
        use_cache: bool,
    ) -> Result<Arc<Self>, InputError> {
        Ok(Arc::new(Self {
            retry_policy,
            trusted: OnceLock::new(),
            guarded: OnceLock::new(),
            route: route::Route::new(&env)?,
            allowed: guard::Allowed::parse(allow_hosts)?,
            cache: use_cache.then(|| Cache::new(env.cache_dir().join("http"))),
            in_flight: KeyLocks::default(),
            sec: sec::Sec::new(&env, retry_policy.for_data())?,
            sec_mirror: mirror::named(&env, "SEC_BASE_URL")?,
            fred_mirror: mirror::named(&env, "FRED_BASE_URL")?,
            user_agent: env
                .key(&["TICKMARK_USER_AGENT"])?
                .map(|(_, agent)| agent.to_owned()),
            gates: Mutex::default(),
            renewals: Mutex::default(),
            env,
        }))
    }

    /// The gate that all requests to `name` share. The first caller's limits hold.
    pub fn gate(&self, name: &str, most: usize, per_second: Option<f64>) -> Arc<Gate> {
        lock(&self.gates)
            .entry(name.to_owned())
            .or_insert_with(|| Arc::new(Gate::new(most, per_second)))
            .clone()
    }

    /// The short-lived secret that all requests to `provider` share.
    fn renewal(&self, provider: &str, issuer: &Issuer) -> Arc<Renewal> {
        lock(&self.renewals)
            .entry(provider.to_owned())
            .or_insert_with(|| Arc::new(Renewal::new(issuer.clone())))
            .clone()
    }

    /// The cache of one kind of thing, unless caching is off.
    pub fn cache_of(&self, kind: &str) -> Option<Cache> {
        self.cache
            .as_ref()
            .map(|_| Cache::new(self.env.cache_dir().join(kind)))
    }

    /// Whether the user opened `url`'s host with `--allow-host`.
    pub fn allows(&self, url: &Url) -> bool {
        self.allowed.covers(url)
    }

    /// Makes requests to the SEC also wait their turn among other machines.
    pub fn share_sec(&self, pace: Arc<dyn SharedPace>) {
        self.sec.shared.get_or_init(|| pace);
    }

    pub fn has_sec(&self) -> bool {
        self.sec.user_agent.is_some()
    }

    /// Fails if the SEC is set up in a way that it would refuse.
    pub fn check_sec(&self) -> Result<(), InputError> {
        self.sec.check_user_agent()
    }

    /// The client for an address that the user configured. It follows no redirects, so keys stay
    /// with their host.
    pub fn client(&self) -> Result<&reqwest::Client, Fault> {
        self.trusted
            .get_or_init(|| build(self.route.builder()))
            .as_ref()
            .map_err(Fault::clone)
    }

    fn guarded_client(&self) -> Result<&reqwest::Client, Fault> {
        // A client that was built without some of the certificates would blame sites for it.
        if self.guarded.get().is_none() {
            resources::check()?;
        }
        self.guarded
            .get_or_init(|| {
                let resolver = guard::PublicOnly::except(self.route.proxy_hosts.clone());
                build(self.route.builder().dns_resolver(resolver))
            })
            .as_ref()
            .map_err(Fault::clone)
    }

    /// What went wrong with a connection, without the address, which may hold a password.
    pub fn describe(&self, error: reqwest::Error) -> String {
        let error = error.without_url();
        let root_cause = causes(&error).last().map(ToString::to_string);
        self.env.scrub(&root_cause.unwrap_or_default()).into_owned()
    }
}

/// `error`, then what caused it, and so on.
fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &(dyn Error + 'static)), |&cause| {
        cause.source()
    })
}

impl RetryPolicy {
    /// A data service that is silent for a minute is not thinking, as a model may be.
    fn for_data(self) -> Self {
        Self {
            stall: self.stall.min(Duration::from_secs(60)),
            ..self
        }
    }

    /// For a request that is not worth a long wait.
    fn brief(self) -> Self {
        Self {
            retries: self.retries.min(2),
            max_wait: self.max_wait.min(Duration::from_secs(20)),
            ..self.for_data()
        }
    }
}

pub fn install_crypto() {
    // It fails only if a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

fn build(builder: reqwest::ClientBuilder) -> Result<reqwest::Client, Fault> {
    install_crypto();
    let builder = builder
        .user_agent(concat!("tickmark/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none());
    let built = builder.connect_timeout(CONNECT_TIMEOUT).build();
    built.map_err(|error| {
        Fault::fatal(format!(
            "cannot set up HTTPS ({error:?}). Install the system's CA certificates"
        ))
    })
}

/// `path` under `base`, whether or not `base` ends in a slash, keeping its query.
pub fn under(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!(
        "{}/{}",
        base.path().trim_end_matches('/'),
        path.trim_start_matches('/')
    ));
    url
}

/// Fails if `future` is silent for `stall`.
pub async fn unless_stalled<T>(
    stall: Duration,
    future: impl Future<Output = T>,
) -> Result<T, String> {
    tokio::time::timeout(stall, future)
        .await
        .map_err(|_| format!("no data for {} s", stall.as_secs_f64()))
}
