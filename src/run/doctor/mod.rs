//! Makes the requests that a run would, to each configured model and source.

mod models;
mod sources;

use std::collections::BTreeSet;

use futures::future::join_all;
use serde::Serialize;

use super::services::Services;
use crate::agent::model::providers;
use crate::base::error::InputError;
use crate::grading::jury::NUMERIC;
use crate::store::files::{Keep, write_whole};

const PROXY_FIX: &str = "Behind a proxy, set HTTPS_PROXY and SSL_CERT_FILE";

#[derive(Serialize)]
pub struct Finding {
    pub what: String,
    /// Null for something that is not set up.
    pub works: Option<bool>,
    pub detail: String,
}

impl Finding {
    /// `result` holds what to say of a success, or the cause of a failure.
    fn of(what: &str, result: Result<String, String>) -> Self {
        Self {
            what: what.to_owned(),
            works: Some(result.is_ok()),
            detail: result.unwrap_or_else(|cause| cause),
        }
    }

    fn not_set_up(what: &str, detail: String) -> Self {
        Self {
            what: what.to_owned(),
            works: None,
            detail,
        }
    }
}

/// Checks `agents` in both roles and `judges` as judges alone. Without either, it checks the models
/// of the configuration and one from each provider that has a key.
pub async fn examine(
    services: &Services,
    mut agents: Vec<String>,
    mut judges: Vec<String>,
    with_sources: bool,
) -> Result<Vec<Finding>, InputError> {
    if agents.is_empty() && judges.is_empty() {
        let config = &services.config;
        agents.extend(providers::available_judges(&services.net.env));
        agents.extend(config.models.keys().cloned());
        agents.extend(
            config
                .variants
                .values()
                .map(|variant| variant.model.clone()),
        );
        judges.extend(config.judges.keys().chain(&config.jury).cloned());
    }
    let mut names: BTreeSet<&String> = agents.iter().chain(&judges).collect();
    names.retain(|name| *name != NUMERIC);
    let toolbox = services.research_toolbox()?;
    let mut checks = Vec::new();
    for name in &names {
        let tools = agents.contains(name).then_some(&toolbox);
        checks.push(models::check(services, name, tools));
    }
    let mut findings = join_all(checks).await;
    if names.is_empty() {
        let detail = "none is configured. Set OPENAI_API_KEY, ANTHROPIC_API_KEY or GOOGLE_API_KEY, \
                      or check another with --model provider/name";
        findings.push(Finding::not_set_up("models", detail.into()));
    }
    if with_sources {
        findings.extend(sources::check(&toolbox, &services.sources).await);
        findings.extend(check_servers(services).await);
    }
    findings.push(Finding::of("cache", check_cache(services)));
    Ok(findings)
}

async fn check_servers(services: &Services) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (name, server) in services.servers.each() {
        let listed = match server.list().await {
            Ok(tools) => Ok(Vec::from_iter(tools.into_iter().map(|tool| tool.name)).join(", ")),
            Err(error) => Err(error.0),
        };
        findings.push(Finding::of(&format!("MCP server {name}"), listed));
    }
    findings
}

fn check_cache(services: &Services) -> Result<String, String> {
    let folder = services.net.env.cache_dir();
    let probe = folder.join(".probe");
    let written =
        write_whole(&probe, &[], Keep::Loosely).and_then(|()| std::fs::remove_file(&probe));
    match written {
        Ok(()) => Ok(folder.display().to_string()),
        Err(error) => Err(format!(
            "{} cannot be written: {error}. Set TICKMARK_CACHE_DIR",
            folder.display()
        )),
    }
}
