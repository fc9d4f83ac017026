//! One small request to each configured model and source.

use futures::future::join_all;
use serde::Serialize;

use super::services::Services;
use crate::agent::model::{Purpose, Request, prices, providers};
use crate::agent::tools::{Toolbox, Workspace};
use crate::base::chat::Message;
use crate::base::error::InputError;
use crate::base::meter::Meter;
use crate::data::sources::{Source, Sources};
use crate::grading::jury::NUMERIC;
use crate::store::Agent;
use crate::store::files::{Keep, write_whole};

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

/// Checks `models`, or else those of the configuration and one from each provider that has a key.
pub async fn examine(
    services: &Services,
    models: &[String],
    with_sources: bool,
) -> Result<Vec<Finding>, InputError> {
    let mut names = if models.is_empty() {
        configured_models(services)
    } else {
        models.to_vec()
    };
    names.retain(|name| name != NUMERIC);
    names.sort();
    names.dedup();
    let checks = names
        .iter()
        .map(async |name| Finding::of(name, check_model(services, name).await));
    let mut findings = join_all(checks).await;
    if names.is_empty() {
        let detail = "none is configured. Set OPENAI_API_KEY, ANTHROPIC_API_KEY or GOOGLE_API_KEY, \
                      or check another with --model provider/name";
        findings.push(Finding::not_set_up("models", detail.into()));
    }
    if with_sources {
        findings.extend(check_sources(services).await?);
    }
    findings.push(Finding::of("cache", check_cache(services)));
    Ok(findings)
}

fn configured_models(services: &Services) -> Vec<String> {
    let config = &services.config;
    let mut names = providers::available_judges(&services.net.env);
    names.extend(config.models.keys().cloned());
    names.extend(config.judges.keys().cloned());
    names.extend(config.jury.iter().cloned());
    names
}

async fn check_model(services: &Services, name: &str) -> Result<String, String> {
    let config = &services.config;
    let settings = config.models.get(name).or(config.judges.get(name));
    let agent = Agent {
        name: name.to_owned(),
        settings: settings.cloned().unwrap_or_default(),
        price: prices::price(name, config, &services.net.env).map_err(|error| error.0)?,
        ..Agent::default()
    };
    let caller = services.caller(&agent).map_err(|error| error.0)?;
    let messages = [Message::User("Reply with the one word: ready".into())];
    let meter = Meter::start();
    let reply = match caller
        .ask(&Request::new(Purpose::Probe, &messages), &meter)
        .await
    {
        Ok(reply) => reply,
        Err(fault) if fault.is_retryable() => {
            return Err(format!(
                "{fault}. Check that the server is up, and its _BASE_URL variable"
            ));
        }
        Err(fault) => return Err(fault.message),
    };
    let mut detail = format!("answered in {:.1} s", meter.timing().ms / 1e3);
    if reply.cost_usd.is_none() {
        detail += "; its cost is unknown, so add it to [prices] in tickmark.toml";
    }
    Ok(detail)
}

/// Tries each tool that declares a probe. The others are listed only where their source lacks something.
async fn check_sources(services: &Services) -> Result<Vec<Finding>, InputError> {
    let toolbox = services.research_toolbox()?;
    let mut probes = Vec::new();
    let mut unprobed = Vec::new();
    for spec in &toolbox.specs {
        let properties = toolbox.properties(&spec.name);
        let Some(source) = properties.source else {
            continue;
        };
        if let Some(arguments) = properties.probe {
            probes.push(probe(
                &toolbox,
                &services.sources,
                &spec.name,
                source,
                arguments,
            ));
        } else if let Some(advice) = services.sources.advice(source) {
            unprobed.push(Finding::not_set_up(&spec.name, advice));
        }
    }
    let mut findings = join_all(probes).await;
    findings.extend(unprobed);
    Ok(findings)
}

async fn probe(
    toolbox: &Toolbox,
    sources: &Sources,
    tool: &str,
    source: Source,
    arguments: &str,
) -> Finding {
    let Some(provider) = sources.provider(source) else {
        return Finding::not_set_up(tool, sources.advice(source).unwrap_or_default());
    };
    let call = async {
        let workspace = Workspace::scratch(None, None)?;
        toolbox
            .run_alone(&workspace, tool, arguments.to_owned(), 0.0)
            .await
    };
    let result = match call.await {
        Ok(result) if !result.is_error => Ok(provider.to_owned()),
        Ok(refusal) => Err(match sources.better_provider(source) {
            Some(advice) => format!("{}. {advice}", refusal.text),
            None => refusal.text,
        }),
        // A fault names its own fix.
        Err(fault) => Err(fault.message),
    };
    Finding::of(tool, result)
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
