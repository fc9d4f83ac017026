//! Evidence for results that were recorded without any: in runs of release 0.1.0, in imported logs,
//! and by a library's tool that returns plain text.
//!
//! The names and layouts here are those that such records hold. They do not follow today's tools.

use serde_json::Value;

use super::calculator::named_lines;
use crate::base::chat::ToolCall;
use crate::base::text::pattern;
use crate::store::{Call, CallResult, Evidence};

/// The evidence of one call: its own where it has some, and otherwise what its text shows.
pub fn evidence_of(call: &ToolCall, state: &Call) -> Vec<Evidence> {
    let Some(result) = state.result.as_ref().filter(|result| !result.is_error) else {
        return Vec::new();
    };
    if let Some(evidence) = &result.evidence {
        return evidence.clone();
    }
    let text = &result.text;
    // MCP clients put the server's name before a tool's.
    let name = call.name.rsplit("__").next().unwrap_or(&call.name);
    match name {
        "submit_final_result" => Vec::new(),
        "calculator" => calculations(argument(call, "expression"), text),
        "parse_html_page" => page(argument(call, "url"), result),
        "retrieve_information" => vec![retrieval(text, !state.asks.is_empty())],
        "price_history" => vec![prices(&argument(call, "ticker"), text)],
        tool => match serde_json::from_str::<Vec<Value>>(text) {
            Ok(hits) if tool.ends_with("_search") => hits.iter().map(search_hit).collect(),
            _ => vec![Evidence::Text {
                url: tool.to_owned(),
                text: text.clone(),
            }],
        },
    }
}

fn argument(call: &ToolCall, name: &str) -> String {
    match &call.parsed_arguments().unwrap_or_default()[name] {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// An agent that used our calculator over MCP may have given it named lines.
fn calculations(expression: String, text: &str) -> Vec<Evidence> {
    match named_lines(&expression) {
        Ok((shown, evidence)) if shown == text => evidence,
        _ => Vec::from_iter(calculation(expression, text)),
    }
}

/// Other harnesses write words or an equation before the value.
fn calculation(expression: String, text: &str) -> Option<Evidence> {
    let last_word = text.rsplit([' ', '=']).next()?;
    Some(Evidence::Calculation {
        expression,
        result: text.to_owned(),
        value: last_word.trim().parse().ok()?,
    })
}

fn page(url: String, result: &CallResult) -> Vec<Evidence> {
    let mut evidence = vec![Evidence::Address { url }];
    if let Some(stored) = &result.stored {
        evidence.push(Evidence::Document {
            url: stored.url.clone(),
            date: stored.date,
            body: stored.text.clone(),
        });
    }
    evidence
}

fn retrieval(text: &str, asked_model: bool) -> Evidence {
    let passage_label = pattern!(r"(?m)^\[.+, characters [0-9]+ to [0-9]+");
    if !asked_model && passage_label.is_match(text) {
        Evidence::Passage {
            url: "retrieve_information".into(),
            text: text.to_owned(),
        }
    } else {
        Evidence::Report {
            text: text.to_owned(),
        }
    }
}

fn prices(ticker: &str, csv: &str) -> Evidence {
    let mut rows = csv
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split(',').map(str::to_owned).collect());
    Evidence::Rows {
        url: format!("price_history:{ticker}"),
        title: format!("{ticker} share prices"),
        header: rows.next().unwrap_or_default(),
        rows: rows.collect(),
    }
}

fn search_hit(hit: &Value) -> Evidence {
    let field = |name: &str| hit[name].as_str();
    let url = field("url")
        .or(field("filingUrl"))
        .unwrap_or("search result");
    let words: Vec<&str> = ["title", "excerpt", "content", "description"]
        .into_iter()
        .filter_map(field)
        .collect();
    Evidence::Text {
        url: url.to_owned(),
        text: words.join("\n"),
    }
}
