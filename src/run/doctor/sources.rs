//! One request to each data source.

use futures::future::{join, join_all};

use super::{Finding, PROXY_FIX};
use crate::agent::tools::{Toolbox, Workspace};
use crate::base::error::ToolError;
use crate::base::meter::Meter;
use crate::base::text::{clip, pattern};
use crate::data::sources::{Asking, Source, Sources};

/// A few days of the ten-year yield, in the form that agents are told to ask for.
const FRED_SERIES: &str =
    "https://fred.stlouisfed.org/graph/fredgraph.csv?id=DGS10&cosd=2024-01-02&coed=2024-01-05";

/// Tries each tool that declares a probe, and FRED, which agents read as a page.
pub async fn check(toolbox: &Toolbox, sources: &Sources) -> Vec<Finding> {
    let mut probes = Vec::new();
    for spec in &toolbox.specs {
        let properties = toolbox.properties(&spec.name);
        if let Some((source, arguments)) = properties.source.zip(properties.probe) {
            probes.push(probe(toolbox, sources, &spec.name, source, arguments));
        }
    }
    let (mut findings, fred) = join(join_all(probes), read_fred(sources)).await;
    findings.push(Finding::of("FRED", fred));
    findings
}

async fn probe(
    toolbox: &Toolbox,
    sources: &Sources,
    tool: &str,
    source: Source,
    arguments: &str,
) -> Finding {
    if let Some(advice) = sources.advice(source) {
        return Finding::not_set_up(tool, advice);
    }
    let call = async {
        let workspace = Workspace::scratch(None, None)?;
        toolbox
            .run_alone(&workspace, tool, arguments.to_owned(), 0.0)
            .await
    };
    let result = match call.await {
        Ok(result) if !result.is_error => Ok(sources.provider(source).unwrap_or("").to_owned()),
        Ok(refusal) => Err(match sources.better_provider(source) {
            Some(advice) => format!("{}. {advice}", refusal.text),
            None => refusal.text,
        }),
        Err(fault) if fault.is_retryable() && sources.better_provider(source).is_none() => {
            Err(format!("{}. Try again later. {PROXY_FIX}", fault.cause()))
        }
        // Any other fault names its own fix.
        Err(fault) => Err(fault.message),
    };
    Finding::of(tool, result)
}

async fn read_fred(sources: &Sources) -> Result<String, String> {
    let asking = Asking {
        as_of: chrono::Local::now().date_naive(),
        meter: &Meter::start(),
    };
    let cause = match sources.page(FRED_SERIES, asking).await {
        Ok(page) if pattern!(r"[0-9]{4}-[0-9]{2}-[0-9]{2}").is_match(&page.reading.text) => {
            return Ok("index levels and economic series".to_owned());
        }
        Ok(page) => format!("it sent no series, but: {}", clip(&page.reading.text, 100)),
        // Its silence is a fault, which already names the User-Agent.
        Err(ToolError::Fault(fault)) => return Err(format!("{fault}. {PROXY_FIX}")),
        Err(refusal) => refusal.to_string(),
    };
    Err(format!(
        "{cause}. Try another User-Agent in TICKMARK_USER_AGENT. {PROXY_FIX}"
    ))
}
