//! `SET` on the command line: a file, or a built-in name.

use std::path::Path;

use super::reasoning;
use crate::base::blob::{Keep, write_whole};
use crate::base::env::Env;
use crate::base::error::{InputError, ToolError, bad_input};
use crate::base::meter::Meter;
use crate::data::net::{Fetch, Freshness, Net, Response, RetryPolicy, Service, under};
use crate::questions::QuestionSet;
use crate::questions::builtin::{self, PUBLISHED, Published, STARTER};

/// How many problems `financial-reasoning` writes, and from which seed.
#[derive(Debug, Clone, Copy, Default)]
pub struct Generate {
    pub count: Option<usize>,
    pub seed: Option<u64>,
}

pub async fn load(set: &str, generate: Generate, env: &Env) -> Result<QuestionSet, InputError> {
    let path = Path::new(set);
    // A folder that merely has a built-in's name, such as a run, does not hide it.
    let is_file = path.is_file() || path.join("questions.toml").is_file();
    match PUBLISHED.iter().find(|published| published.name == set) {
        _ if set == reasoning::NAME && !is_file => Ok(reasoning::generate(
            generate.count.unwrap_or(reasoning::DEFAULT_COUNT),
            generate.seed.unwrap_or(0),
        )),
        _ if generate.count.is_some() || generate.seed.is_some() => {
            bad_input!(
                "--count and --seed are for the set {}. Use --limit to run part of another",
                reasoning::NAME
            )
        }
        _ if is_file => QuestionSet::read(path),
        Some(published) => download(published, env).await,
        None if set == STARTER => builtin::starter(),
        None if path.exists() => QuestionSet::read(path),
        None => bad_input!(
            "{set}: there is no such file. Give a path, or one of: {STARTER}, {}, {}",
            PUBLISHED.map(|it| it.name).join(", "),
            reasoning::NAME
        ),
    }
}

async fn download(published: &Published, env: &Env) -> Result<QuestionSet, InputError> {
    let cached = env.cache_dir().join("sets").join(published.sha256);
    if let Some(set) = std::fs::read(&cached)
        .ok()
        .and_then(|bytes| published.parse(&bytes).ok())
    {
        return Ok(set);
    }
    let net = Net::new(env.clone(), RetryPolicy::default(), &[], false)?;
    let service = Service::best_effort(
        &net,
        "GitHub",
        env.url("GITHUB_RAW_BASE_URL", "https://raw.githubusercontent.com")?,
    );
    let check = |response: &Response| {
        if response.status == 200 {
            Ok(())
        } else {
            Err(ToolError::from(response.fault("GitHub")))
        }
    };
    let url = under(&service.base, &published.path());
    let response = net
        .fetch(
            Fetch {
                service: Some(&service),
                ..Fetch::get(url.clone(), Freshness::Forever, &check)
            },
            &Meter::start(),
        )
        .await;
    let body = response
        .map_err(|error| {
            InputError(format!(
                "{} cannot be downloaded: {error}. Fetch {url} yourself and pass the file",
                published.name
            ))
        })?
        .body;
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
