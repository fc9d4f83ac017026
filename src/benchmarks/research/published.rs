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
    /// On GitHub.
    repository: &'static str,
    commit: &'static str,
    file: &'static str,
    sha256: &'static str,
}

pub const PUBLISHED: [Published; 3] = [
    Published {
        name: "finance-agent-v2",
        repository: "vals-ai/finance-agent-v2",
        commit: "bb460b524472",
        file: "data/public.csv",
        sha256: "27b48c08a6099bc076b4194cac7cefe295082b9aedcbc67f4fedfa70468b427e",
    },
    Published {
        name: "finance-agent-v1",
        repository: "vals-ai/finance-agent",
        commit: "82337852884d19017154f21bf8d7a4ae09e9896b",
        file: "data/public.csv",
        sha256: "901e8cff562819007d43ff0c10b43b2e386481eb40f2157ba18da8fbbe05bff5",
    },
    Published {
        name: "financebench",
        repository: "patronus-ai/financebench",
        commit: "cc39aeb4afdf33909ee1412188bf89035950c2eb",
        file: "data/financebench_open_source.jsonl",
        sha256: "a5a2aa673e573e55675fc3c0f9aa38c1cf59d2abc91edb077534f71f10a71877",
    },
];

impl Published {
    /// Its path on GitHub's server of raw files.
    fn path(&self) -> String {
        format!("{}/{}/{}", self.repository, self.commit, self.file)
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
        QuestionSet::parse(self.name, Path::new(self.file), bytes)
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
    let base = env.url("GITHUB_RAW_BASE_URL", "https://raw.githubusercontent.com")?;
    let service = Service::best_effort(&net, "GitHub", base);
    let check = |response: &Response| match response.status {
        200 => Ok(()),
        _ => Err(ToolError::from(response.fault("GitHub"))),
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
