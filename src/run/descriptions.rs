//! A user's own descriptions of the tools.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::base::chat::ToolSpec;
use crate::base::error::InputError;
use crate::base::text::decode::{parse_toml, read_text};
use crate::base::text::pattern;

pub struct ToolDescription {
    pub description: String,
    /// `None` keeps the tool's own schema.
    pub parameters: Option<Value>,
}

/// Reads a table from tools' names to their words, or to objects with a description and parameters.
/// Such objects may also stand in a list, as providers take them.
pub fn read(path: &Path) -> Result<BTreeMap<String, ToolDescription>, InputError> {
    let text = read_text(path)?;
    let file: Value = if pattern!(r"^\s*(\{|\[\s*\{)").is_match(&text) {
        serde_json::from_str(&text).map_err(|error| InputError::in_file(path, error))?
    } else {
        parse_toml(path, &text)?
    };
    let mut descriptions = BTreeMap::new();
    for (name, entry) in entries(&file) {
        let Some(description) = entry.as_str().or(entry["description"].as_str()) else {
            return Err(InputError::in_file(
                path,
                format!("\"{name}\" has no description. Add one"),
            ));
        };
        let described = ToolDescription {
            description: description.to_owned(),
            parameters: entry
                .get("parameters")
                .filter(|schema| schema.is_object())
                .cloned(),
        };
        descriptions.insert(name.to_owned(), described);
    }
    Ok(descriptions)
}

/// Rewords those of `tools` that have a description here.
pub fn apply(descriptions: &BTreeMap<String, ToolDescription>, tools: &mut [ToolSpec]) {
    for tool in tools {
        if let Some(own) = descriptions.get(&tool.name) {
            tool.description.clone_from(&own.description);
            if let Some(parameters) = &own.parameters {
                tool.parameters.clone_from(parameters);
            }
        }
    }
}

/// Each tool's name, and what the file says of it.
fn entries(file: &Value) -> Vec<(&str, &Value)> {
    match file {
        Value::Array(tools) => tools
            .iter()
            .map(|tool| tool.get("function").unwrap_or(tool))
            .map(|tool| (tool["name"].as_str().unwrap_or(""), tool))
            .collect(),
        Value::Object(tools) => tools
            .iter()
            .map(|(name, entry)| (name.as_str(), entry))
            .collect(),
        _ => Vec::new(),
    }
}
