//! The connection to NATS, its streams, and payloads of any size.

use std::fmt::Display;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use async_nats::Client;
use async_nats::jetstream::context::CreateStreamError;
use async_nats::jetstream::stream::{Config, RetentionPolicy, Stream};
use async_nats::jetstream::{self, object_store};
use bytes::Bytes;
use tokio::io::AsyncReadExt;
use tokio::sync::watch;

use super::address::{Address, without_credentials};
use crate::base::blob::{Blob, hash};
use crate::base::env::Env;
use crate::base::error::{Fault, FaultKind, InputError};

/// How long an operation is tried again while the server is away.
const LONGEST_OUTAGE: Duration = Duration::from_secs(300);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// How often the server is checked for having lost its store.
const STORE_CHECK: Duration = Duration::from_secs(1);
/// What a run that was never finished leaves behind goes after this long.
const RETENTION: Duration = Duration::from_secs(30 * 86_400);
/// Marks a payload that is the name of an object, which no JSON value can be mistaken for.
const BY_NAME: &str = "@";

pub struct Bus {
    pub client: Client,
    pub jetstream: jetstream::Context,
    pub work: Stream,
    pub events: Stream,
    pub sec: Stream,
    /// When the stream of events was made, in nanoseconds. It changes if the server loses its store.
    store: watch::Sender<i128>,
}

impl Bus {
    pub async fn connect(address: &str, env: &Env) -> Result<Arc<Self>, InputError> {
        let shown = without_credentials(address);
        let address = Address::parse(address, env)?;
        crate::data::net::install_crypto();
        let fix = if address.lacks_scheme {
            "The address has no scheme, so TLS was required. Give --cluster nats://HOST or \
             tls://HOST:PORT"
        } else {
            "Check that `nats-server -js` runs there, and the NATS_* variables for credentials \
             and TLS"
        };
        let failed = |cause: &dyn Display| {
            InputError(format!(
                "cannot use NATS at {shown}: {}. {fix}",
                env.scrub(&cause.to_string())
            ))
        };
        let options = address.options(env).await.map_err(|error| failed(&error))?;
        let client = options
            .name("tickmark")
            .reconnect_delay_callback(|attempts| {
                Duration::from_millis(100 * attempts.min(20) as u64)
            })
            .connect(address.servers)
            .await
            .map_err(|error| failed(&error))?;
        let bus = Self::open_streams(client)
            .await
            .map_err(|error| failed(&error))?;
        let bus = Arc::new(bus);
        tokio::spawn(keep_restoring(Arc::downgrade(&bus)));
        Ok(bus)
    }

    async fn open_streams(client: Client) -> Result<Self, CreateStreamError> {
        let jetstream = jetstream::new(client.clone());
        let config = |name: &str| Config {
            name: format!("TICKMARK_{}", name.to_uppercase()),
            subjects: vec![format!("tickmark.{name}.>")],
            max_age: RETENTION,
            ..Config::default()
        };
        let work = Config {
            retention: RetentionPolicy::WorkQueue,
            ..config("work")
        };
        let sec = Config {
            max_messages: 1,
            ..config("sec")
        };
        let events = open_stream(&jetstream, config("events")).await?;
        Ok(Self {
            store: watch::Sender::new(made_at(&events)),
            events,
            work: open_stream(&jetstream, work).await?,
            sec: open_stream(&jetstream, sec).await?,
            client,
            jetstream,
        })
    }

    /// Makes the streams again, for a server that has come back without its store.
    async fn restore(&self) -> Result<(), CreateStreamError> {
        let open = |stream: &Stream| {
            let config = stream.cached_info().config.clone();
            self.jetstream.get_or_create_stream(config)
        };
        open(&self.work).await?;
        open(&self.sec).await?;
        let made = made_at(&open(&self.events).await?);
        self.store
            .send_if_modified(|known| std::mem::replace(known, made) != made);
        Ok(())
    }

    /// Tells one store from the next, on a server that loses it.
    pub fn store(&self) -> i128 {
        *self.store.borrow()
    }

    /// Returns once the server is found to have lost `store`, and has empty streams again.
    pub async fn lost(&self, store: i128) {
        let _ = self.store.subscribe().wait_for(|now| *now != store).await;
    }

    pub async fn open_bucket(&self, run: &str) -> Result<(), Fault> {
        let config = object_store::Config {
            bucket: bucket(run),
            max_age: RETENTION,
            ..Default::default()
        };
        with_retries(|| self.jetstream.create_object_store(config.clone()))
            .await
            .map(drop)
    }

    /// Removes all that a finished run has on the server. What is left by a failure here expires.
    pub async fn delete_run(&self, run: &str) {
        let _ = self
            .events
            .purge()
            .filter(format!("tickmark.events.{run}.>"))
            .await;
        let _ = self
            .work
            .purge()
            .filter(format!("tickmark.work.{run}.>"))
            .await;
        let _ = self.jetstream.delete_object_store(bucket(run)).await;
    }

    /// Stores a body under its hash, unless it is there.
    pub async fn put(&self, run: &str, body: &Blob) -> Result<String, Fault> {
        let name = hash(&body.bytes);
        let packed = body
            .packed()
            .map_err(|error| Fault::rejected(error.to_string()))?;
        let put = || async {
            let store = self.jetstream.get_object_store(bucket(run)).await?;
            if store.info(&name).await.is_err() {
                store.put(name.as_str(), &mut &packed[..]).await?;
            }
            anyhow::Ok(())
        };
        with_retries(put).await?;
        Ok(name)
    }

    pub async fn get(&self, run: &str, name: &str) -> Result<Blob, Fault> {
        let get = || async {
            let mut packed = Vec::new();
            self.jetstream
                .get_object_store(bucket(run))
                .await?
                .get(name)
                .await?
                .read_to_end(&mut packed)
                .await?;
            let body = Blob::unpack(packed)?;
            anyhow::ensure!(hash(&body.bytes) == name, "the object {name} is damaged");
            Ok(body)
        };
        with_retries(get).await
    }

    /// A value as a message's payload. One too large for that goes through the object store.
    pub async fn pack(&self, run: &str, value: &impl serde::Serialize) -> Result<Bytes, Fault> {
        let json = Bytes::from(
            serde_json::to_vec(value).map_err(|error| Fault::rejected(error.to_string()))?,
        );
        if json.len() < self.client.server_info().max_payload / 2 {
            return Ok(json);
        }
        Ok(format!("{BY_NAME}{}", self.put(run, &Blob::new(json)).await?).into())
    }

    pub async fn unpack<T: serde::de::DeserializeOwned>(
        &self,
        run: &str,
        payload: &Bytes,
    ) -> Result<T, Fault> {
        let json = match payload.strip_prefix(BY_NAME.as_bytes()) {
            Some(name) => self.get(run, &String::from_utf8_lossy(name)).await?.bytes,
            None => payload.clone(),
        };
        serde_json::from_slice(&json)
            .map_err(|error| Fault::rejected(format!("a message on NATS cannot be read: {error}")))
    }
}

fn bucket(run: &str) -> String {
    format!("tickmark-{run}")
}

/// When two processes make a stream at once, the server may refuse one, which then finds it there.
async fn open_stream(
    jetstream: &jetstream::Context,
    config: Config,
) -> Result<Stream, CreateStreamError> {
    if let Ok(stream) = jetstream.get_or_create_stream(config.clone()).await {
        return Ok(stream);
    }
    tokio::time::sleep(RETRY_PAUSE).await;
    jetstream.get_or_create_stream(config).await
}

fn made_at(stream: &Stream) -> i128 {
    stream.cached_info().created.unix_timestamp_nanos()
}

/// Ends when the bus is dropped.
async fn keep_restoring(bus: Weak<Bus>) {
    loop {
        tokio::time::sleep(STORE_CHECK).await;
        let Some(bus) = bus.upgrade() else { return };
        let _ = tokio::time::timeout(2 * STORE_CHECK, bus.restore()).await;
    }
}

/// Outlasts a restart of the server. If it stays away, the episode is left pending.
pub async fn with_retries<T, E: Display, F: Future<Output = Result<T, E>>>(
    mut attempt: impl FnMut() -> F,
) -> Result<T, Fault> {
    let started = Instant::now();
    loop {
        let cause = match tokio::time::timeout(ATTEMPT_TIMEOUT, attempt()).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "no answer".to_owned(),
        };
        if started.elapsed() > LONGEST_OUTAGE {
            return Err(Fault::new(
                FaultKind::Storage,
                format!("NATS cannot be used: {cause}. Resume once it is back"),
            ));
        }
        tracing::debug!(cause, "trying NATS again");
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}
