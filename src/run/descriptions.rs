//! A user's own descriptions of the tools.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::base::error::InputError;
use crate::base::text::decode::{parse_toml, read_text};

/// `{"calculator": "words"}`, or objects with a description and parameters, by name or in a list as providers take them.
pub fn read(path: &Path) -> Result<BTreeMap<String, (String, Option<Value>)>, InputError> {
    let text = read_text(path)?;
    let is_json = crate::base::text::pattern!(r"^\s*(\{|\[\s*\{)").is_match(&text);
    let entries: Vec<(String, Value)> = match if is_json {
        serde_json::from_str(&text).map_err(|error| InputError::in_file(path, error))?
    } else {
        parse_toml(path, &text)?
    } {
        Value::Array(tools) => tools
            .into_iter()
            .map(|tool| tool.get("function").cloned().unwrap_or(tool))
            .map(|tool| (tool["name"].as_str().unwrap_or("").to_owned(), tool))
            .collect(),
        other => other
            .as_object()
            .cloned()
            .unwrap_or_default()
            .into_iter()
            .collect(),
    };
    let described = entries.into_iter().map(|(name, entry)| {
        match entry.as_str().or(entry["description"].as_str()) {
            Some(description) => Ok((
                name,
                (
                    description.to_owned(),
                    entry
                        .get("parameters")
                        .filter(|schema| schema.is_object())
                        .cloned(),
                ),
            )),
            None => Err(InputError::in_file(
                path,
                format!("\"{name}\" has no description. Add one"),
            )),
        }
    });
    described.collect()
}
