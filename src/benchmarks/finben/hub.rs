//! Datasets from Hugging Face, as parquet.

use std::path::{Path, PathBuf};

use url::Url;

use super::datasets::Dataset;
use super::rows::{self, Row};
use crate::base::error::{InputError, ToolError, mistake};
use crate::base::meter::Meter;
use crate::data::net::{Fetch, Freshness, Net, Response, Service, under};

const HOME: &str = "https://huggingface.co";
const NOT_LISTED: &str = "no test split was found there";

pub fn service(net: &Net) -> Result<Service, InputError> {
    Ok(Service::new(
        net,
        "Hugging Face",
        net.env.url("HF_ENDPOINT", HOME)?,
    ))
}

fn token(net: &Net) -> Result<Option<String>, InputError> {
    let file = net
        .env
        .get("HF_TOKEN_PATH")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::home_dir()?.join(".cache/huggingface/token")));
    let saved = || {
        Some(std::fs::read_to_string(file?).ok()?.trim().to_owned())
            .filter(|token| !token.is_empty())
    };
    Ok(net
        .env
        .key(&["HF_TOKEN"])?
        .map(|(_, token)| token.to_owned())
        .or_else(saved))
}

/// The test split. It is cached for good, so that every model meets the same rows.
pub async fn rows(net: &Net, dataset: &Dataset) -> Result<Vec<Row>, InputError> {
    let (service, token, repository) = (
        service(net)?,
        token(net)?,
        dataset.source.as_deref().unwrap_or(""),
    );
    let check = |response: &Response| match (response.status, response.error_code.as_deref()) {
        (200, _) if response.body.bytes.starts_with(b"PAR1") || response.json().is_object() => {
            Ok(())
        }
        (_, Some("GatedRepo")) | (401 | 403, _) => {
            let step = if token.is_some() {
                "check that HF_TOKEN belongs to that account"
            } else {
                "set HF_TOKEN to a token of that account"
            };
            mistake!(
                "it is gated or private. Ask for access at {HOME}/datasets/{repository}, and {step}"
            )
        }
        (404, _) => mistake!("{NOT_LISTED}"),
        _ => Err(response.fault("Hugging Face").into()),
    };
    let get = async |url: Url| {
        let key = token
            .as_ref()
            .map(|token| ("authorization", format!("Bearer {token}")))
            .filter(|_| url.origin() == service.base.origin());
        net.fetch(
            Fetch {
                service: Some(&service),
                key,
                ..Fetch::get(url, Freshness::Forever, &check)
            },
            &Meter::start(),
        )
        .await
    };
    let failed = |error: ToolError| {
        InputError(format!(
            "{} ({repository}) cannot be downloaded: {error}. Or give its rows with --data",
            dataset.title
        ))
    };
    let listed = match get(under(
        &service.base,
        &format!("api/datasets/{repository}/parquet"),
    ))
    .await
    {
        Err(ToolError::Mistake(reason)) if reason == NOT_LISTED => Default::default(),
        listed => listed.map_err(failed)?.json(),
    };
    let test = listed
        .as_object()
        .into_iter()
        .flat_map(|configs| configs.values())
        .find_map(|splits| splits["test"].as_array());
    let on_endpoint = |address: &str| {
        address.strip_prefix(HOME).map_or_else(
            || service.base.join(address).ok(),
            |path| Some(under(&service.base, path)),
        )
    };
    let mut shards: Vec<Url> = test
        .into_iter()
        .flatten()
        .filter_map(|address| on_endpoint(address.as_str()?))
        .collect();
    if shards.is_empty() {
        shards.push(under(
            &service.base,
            &format!(
                "datasets/{repository}/resolve/refs%2Fconvert%2Fparquet/default/test/0000.parquet"
            ),
        ));
    }
    let mut all = Vec::new();
    for shard in shards {
        all.extend(rows::parse(
            dataset,
            Path::new(repository),
            &get(shard).await.map_err(failed)?.body.bytes,
        )?);
    }
    Ok(all)
}
