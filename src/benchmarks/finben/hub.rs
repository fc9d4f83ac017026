//! Datasets from Hugging Face, as parquet.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::Value;
use url::Url;

use super::datasets::Dataset;
use super::rows::{self, NoRows, Row};
use crate::base::error::{InputError, ToolError, mistake};
use crate::base::meter::Meter;
use crate::data::net::{Fetch, Freshness, Net, Response, Service, under};

const HOME: &str = "https://huggingface.co";
/// Where in a repository Hugging Face usually puts its conversion of the test split.
const USUAL_SHARD: &str = "resolve/refs%2Fconvert%2Fparquet/default/test/0000.parquet";

pub fn service(net: &Net) -> Result<Service, InputError> {
    Ok(Service::new(
        net,
        "Hugging Face",
        net.env.url("HF_ENDPOINT", HOME)?,
    ))
}

fn token(net: &Net) -> Result<Option<String>, InputError> {
    Ok(match net.env.key(&["HF_TOKEN"])? {
        Some((_, token)) => Some(token.to_owned()),
        None => saved_token(net),
    })
}

/// As Hugging Face's own tools keep it after a login.
fn saved_token(net: &Net) -> Option<String> {
    let file = match net.env.get("HF_TOKEN_PATH") {
        Some(path) => PathBuf::from(path),
        None => dirs::home_dir()?.join(".cache/huggingface/token"),
    };
    let token = std::fs::read_to_string(file).ok()?.trim().to_owned();
    (!token.is_empty()).then_some(token)
}

/// The test split. It is cached for good, so that every model meets the same rows.
pub async fn rows(net: &Net, dataset: &Dataset) -> Result<Vec<Row>, NoRows> {
    let shards = test_split(&repositories(net, dataset).await?)
        .await
        .map_err(|error| {
            let cause = format!(
                "{} ({}) cannot be downloaded: {error}. Or give its rows with --data",
                dataset.title,
                id(dataset)
            );
            match error {
                DownloadError::NotFound | DownloadError::Gated(_) => NoRows::Missing(cause),
                DownloadError::Other(_) => NoRows::Failed(InputError(cause)),
            }
        })?;
    let mut all = Vec::new();
    for shard in shards {
        all.extend(rows::parse(
            dataset,
            Path::new(id(dataset)),
            &shard.body.bytes,
        )?);
    }
    Ok(all)
}

fn id(dataset: &Dataset) -> &str {
    dataset.source.as_deref().unwrap_or("")
}

/// One for each of the dataset's ids. An id whose rows were downloaded before goes first.
async fn repositories<'a>(
    net: &'a Net,
    dataset: &'a Dataset,
) -> Result<Vec<Repository<'a>>, InputError> {
    let mut repositories = Vec::new();
    for name in dataset.sources() {
        let repository = Repository {
            net,
            service: service(net)?,
            token: token(net)?,
            name,
        };
        if repository.is_cached().await {
            repositories.insert(0, repository);
        } else {
            repositories.push(repository);
        }
    }
    Ok(repositories)
}

/// The shards of the first of `repositories` that gives them. A mirror may know only a former id.
async fn test_split(repositories: &[Repository<'_>]) -> Result<Vec<Response>, DownloadError> {
    let mut refusal = DownloadError::NotFound;
    for repository in repositories {
        match repository.test_split().await {
            Err(DownloadError::NotFound) => {}
            Err(gated @ DownloadError::Gated(_)) if matches!(refusal, DownloadError::NotFound) => {
                refusal = gated
            }
            Err(DownloadError::Gated(_)) => {}
            result => return result,
        }
    }
    Err(refusal)
}

#[derive(Debug, thiserror::Error)]
enum DownloadError {
    #[error("no test split was found there")]
    NotFound,
    /// Without a token, Hugging Face says this of an unknown id too.
    #[error("{0}")]
    Gated(String),
    #[error(transparent)]
    Other(ToolError),
}

struct Repository<'a> {
    net: &'a Net,
    service: Service,
    token: Option<String>,
    name: &'a str,
}

impl Repository<'_> {
    fn listing(&self) -> Url {
        under(
            &self.service.base,
            &format!("api/datasets/{}/parquet", self.name),
        )
    }

    async fn is_cached(&self) -> bool {
        let accept = |_: &Response| Ok(());
        let listing = Fetch {
            service: Some(&self.service),
            ..Fetch::get(self.listing(), Freshness::Forever, &accept)
        };
        self.net.has_cached(&listing).await
    }

    async fn test_split(&self) -> Result<Vec<Response>, DownloadError> {
        let mut shards = Vec::new();
        for address in self.test_shards().await? {
            shards.push(self.get(address).await?);
        }
        Ok(shards)
    }

    async fn test_shards(&self) -> Result<Vec<Url>, DownloadError> {
        let base = &self.service.base;
        let mut shards = match self.get(self.listing()).await {
            Ok(response) => self.listed_shards(&response.json()).unwrap_or_default(),
            Err(DownloadError::NotFound) => Vec::new(),
            Err(error) => return Err(error),
        };
        if shards.is_empty() {
            shards.push(under(
                base,
                &format!("datasets/{}/{USUAL_SHARD}", self.name),
            ));
        }
        Ok(shards)
    }

    /// Those of the first configuration that has a test split.
    fn listed_shards(&self, listing: &Value) -> Option<Vec<Url>> {
        let mut configurations = listing.as_object()?.values();
        let addresses = configurations.find_map(|splits| splits["test"].as_array())?;
        let shards = addresses
            .iter()
            .filter_map(|address| self.on_endpoint(address.as_str()?));
        Some(shards.collect())
    }

    /// A mirror's listing may still point to Hugging Face itself.
    fn on_endpoint(&self, address: &str) -> Option<Url> {
        match address.strip_prefix(HOME) {
            Some(path) => Some(under(&self.service.base, path)),
            None => self.service.base.join(address).ok(),
        }
    }

    async fn get(&self, url: Url) -> Result<Response, DownloadError> {
        let key = match &self.token {
            Some(token) if url.origin() == self.service.base.origin() => {
                Some(("authorization", format!("Bearer {token}")))
            }
            _ => None,
        };
        // A check must fail to keep a refusal out of the cache, and its error has no kind for one.
        let refusal = OnceLock::new();
        let check = |response: &Response| {
            let error = match (response.status, response.error_code.as_deref()) {
                (200, _)
                    if response.body.bytes.starts_with(b"PAR1") || response.json().is_object() =>
                {
                    return Ok(());
                }
                (_, Some("GatedRepo")) | (401 | 403, _) => self.gated(),
                (404, _) => DownloadError::NotFound,
                _ => return Err(response.fault("Hugging Face").into()),
            };
            mistake!("{}", refusal.get_or_init(|| error))
        };
        let request = Fetch {
            service: Some(&self.service),
            key,
            ..Fetch::get(url, Freshness::Forever, &check)
        };
        let fetched = self.net.fetch(request, &Meter::start()).await;
        fetched.map_err(|error| refusal.into_inner().unwrap_or(DownloadError::Other(error)))
    }

    fn gated(&self) -> DownloadError {
        let step = if self.token.is_some() {
            "check that HF_TOKEN belongs to that account"
        } else {
            "set HF_TOKEN to a token of that account"
        };
        DownloadError::Gated(format!(
            "it is gated or private. Ask for access at {HOME}/datasets/{}, and {step}",
            self.name
        ))
    }
}
