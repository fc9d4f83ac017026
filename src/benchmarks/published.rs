//! Published question sets, downloaded at a pinned commit.

use std::path::Path;

use ring::digest::{SHA256, digest};

use crate::base::env::Env;
use crate::base::error::{InputError, ToolError, bad_input};
use crate::base::meter::Meter;
use crate::data::net::{Fetch, Freshness, Net, Response, RetryPolicy, Service, under};
use crate::questions::QuestionSet;
use crate::store::files::{Keep, write_whole};

pub struct Published {
    pub name: &'static str,
    pub host: Host,
    pub repository: &'static str,
    pub commit: &'static str,
    pub file: &'static str,
    pub sha256: &'static str,
}

#[derive(Clone, Copy)]
pub enum Host {
    GitHub,
    HuggingFace,
}

impl Published {
    /// Its path on its host's server of files.
    fn path(&self) -> String {
        let Self {
            repository,
            commit,
            file,
            ..
        } = self;
        match self.host {
            Host::GitHub => format!("{repository}/{commit}/{file}"),
            Host::HuggingFace => format!("datasets/{repository}/resolve/{commit}/{file}"),
        }
    }

    fn parse(&self, bytes: &[u8]) -> Result<QuestionSet, InputError> {
        let found: String = digest(&SHA256, bytes)
            .as_ref()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        if found != self.sha256 {
            bad_input!(
                "the download of {} has the SHA-256 {found}, not {}. A proxy may have changed it: \
                 download {} yourself and pass the file",
                self.name,
                self.sha256,
                self.path()
            );
        }
        QuestionSet::parse(self.name, Path::new(self.file), bytes, super::read_table)
    }
}

pub async fn download(published: &Published, env: &Env) -> Result<QuestionSet, InputError> {
    let cached = env.cache_dir().join("sets").join(published.sha256);
    if let Ok(bytes) = std::fs::read(&cached)
        && let Ok(set) = published.parse(&bytes)
    {
        return Ok(set);
    }
    let body = fetch(published, env).await?.body;
    let set = published.parse(&body.bytes)?;
    if let Err(error) = write_whole(&cached, &[&body.bytes], Keep::Loosely) {
        tracing::warn!(
            "cannot cache {} in {}: {error}",
            published.name,
            cached.display()
        );
    }
    Ok(set)
}

async fn fetch(published: &Published, env: &Env) -> Result<Response, InputError> {
    let net = Net::new(env.clone(), RetryPolicy::default(), &[], false)?;
    let (host, variable, address) = match published.host {
        Host::GitHub => (
            "GitHub",
            "GITHUB_RAW_BASE_URL",
            "https://raw.githubusercontent.com",
        ),
        Host::HuggingFace => ("Hugging Face", "HF_ENDPOINT", "https://huggingface.co"),
    };
    let service = Service::best_effort(&net, host, env.url(variable, address)?);
    let check = |response: &Response| match response.status {
        200 => Ok(()),
        _ => Err(ToolError::from(response.fault(host))),
    };
    let url = under(&service.base, &published.path());
    let request = Fetch {
        service: Some(&service),
        ..Fetch::get(url.clone(), Freshness::Forever, &check)
    };
    net.fetch(request, &Meter::start()).await.map_err(|error| {
        InputError(format!(
            "{} cannot be downloaded: {error}. Fetch {url} yourself and pass the file",
            published.name
        ))
    })
}
