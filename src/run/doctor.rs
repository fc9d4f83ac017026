//! One small request to each configured model and source.

use serde::Serialize;
use serde_json::json;

use super::Services;
use crate::agent::mcp::scratch_workspace;
use crate::agent::model::{Purpose, Request, providers};
use crate::agent::tools::Toolbox;
use crate::base::blob::{Keep, write_whole};
use crate::base::chat::Message;
use crate::base::error::InputError;
use crate::base::meter::Meter;
use crate::store::{Agent, Retrieval};

#[derive(Serialize)]
pub struct Finding {
    pub what: String,
    /// Null for something that is not set up.
    pub works: Option<bool>,
    pub detail: String,
}

impl Finding {
    fn of(what: &str, result: Result<String, String>) -> Self {
        Self {
            what: what.to_owned(),
            works: Some(result.is_ok()),
            detail: result.unwrap_or_else(|cause| cause),
        }
    }
}

/// Checks `models`, or else those of the configuration and one from each provider that has a key.
pub async fn examine(
    services: &Services,
    models: &[String],
    with_sources: bool,
) -> Result<Vec<Finding>, InputError> {
    let config = &services.config;
    let configured = || {
        config
            .models
            .keys()
            .chain(config.judges.keys())
            .chain(&config.jury)
            .cloned()
            .chain(providers::available_judges(&services.net.env))
    };
    let mut names: Vec<String> = if models.is_empty() {
        configured().collect()
    } else {
        models.to_vec()
    };
    names.retain(|name| name != crate::grading::jury::NUMERIC);
    names.sort();
    names.dedup();
    let mut findings = futures::future::join_all(
        names
            .iter()
            .map(async |name| Finding::of(name, model(services, name).await)),
    )
    .await;
    if names.is_empty() {
        let detail = "none is configured. Set OPENAI_API_KEY, ANTHROPIC_API_KEY or GOOGLE_API_KEY, or check another with --model provider/name".into();
        findings.push(Finding {
            what: "models".into(),
            works: None,
            detail,
        });
    }
    if with_sources {
        findings.extend(sources(services).await?);
    }
    let probe = services.net.env.cache_dir().join(".probe");
    let written =
        write_whole(&probe, &[], Keep::Loosely).and_then(|()| std::fs::remove_file(&probe));
    let shown = services.net.env.cache_dir().display().to_string();
    findings.push(Finding::of(
        "cache",
        written
            .map(|()| shown.clone())
            .map_err(|error| format!("{shown} cannot be written: {error}. Set TICKMARK_CACHE_DIR")),
    ));
    Ok(findings)
}

async fn model(services: &Services, name: &str) -> Result<String, String> {
    let settings = services
        .config
        .models
        .get(name)
        .or(services.config.judges.get(name))
        .cloned()
        .unwrap_or_default();
    let agent = Agent {
        name: name.to_owned(),
        settings,
        price: providers::price(name, &services.config).map_err(|error| error.0)?,
        ..Agent::default()
    };
    let (caller, meter) = (
        services.caller(&agent).map_err(|error| error.0)?,
        Meter::start(),
    );
    let reply = caller
        .ask(
            &Request::new(
                Purpose::Probe,
                &[Message::User("Reply with the one word: ready".into())],
            ),
            &meter,
        )
        .await
        .map_err(|fault| {
            let fix = if fault.is_retryable() {
                ". Check that the server is up, and its _BASE_URL variable"
            } else {
                ""
            };
            format!("{fault}{fix}")
        })?;
    let price = if reply.cost_usd.is_some() {
        ""
    } else {
        "; its cost is unknown, so add it to [prices] in tickmark.toml"
    };
    Ok(format!(
        "answered in {:.1} s{price}",
        meter.timing().ms / 1e3
    ))
}

async fn sources(services: &Services) -> Result<Vec<Finding>, InputError> {
    let tools = services.tools(Retrieval::Auto, 0);
    let toolbox = Toolbox::new(tools.iter().map(|tool| tool.spec()).collect(), &tools)?;
    let probes = [
        (
            "edgar_search",
            json!({"search_query": "annual report", "ciks": ["320193"], "top_n_results": 1}),
        ),
        (
            "web_search",
            json!({"search_query": "Apple annual report", "number_of_results": 1}),
        ),
        (
            "price_history",
            json!({"ticker": "AAPL", "start_date": "2024-01-02", "end_date": "2024-01-05", "asset_class": "equity"}),
        ),
    ];
    let probe = async |(tool, arguments): (&str, serde_json::Value)| {
        let Some(source) = services.sources.describe().remove(tool).flatten() else {
            return Finding {
                what: tool.to_owned(),
                works: None,
                detail: services.sources.advice(tool).unwrap_or_default(),
            };
        };
        let call = async {
            toolbox
                .run_alone(
                    &scratch_workspace(None, None)?,
                    tool,
                    arguments.to_string(),
                    0.0,
                )
                .await
        };
        let result = call
            .await
            .map_err(|fault| fault.message)
            .and_then(|result| {
                if result.is_error {
                    Err(result.text)
                } else {
                    Ok(source.clone())
                }
            });
        Finding::of(
            tool,
            result.map_err(|cause| {
                if source.starts_with("Yahoo") {
                    if cause.contains("TIINGO") {
                        cause
                    } else {
                        format!("{cause}. For a dependable source, set TIINGO_API_KEY")
                    }
                } else {
                    cause
                }
            }),
        )
    };
    let mut findings = futures::future::join_all(probes.map(probe)).await;
    findings.extend(
        services
            .sources
            .advice("parse_html_page")
            .map(|detail| Finding {
                what: "parse_html_page".into(),
                works: None,
                detail,
            }),
    );
    Ok(findings)
}
