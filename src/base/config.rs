//! The optional `tickmark.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::error::InputError;
use crate::base::text::decode::{parse_toml, read_text};

const FILE: &str = "tickmark.toml";

/// Settings for models, judges, providers and prices.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The judges to use when none is named.
    pub(crate) jury: Vec<String>,
    pub(crate) models: BTreeMap<String, ModelSettings>,
    /// Used instead of `models` when the model sits as a judge.
    pub(crate) judges: BTreeMap<String, ModelSettings>,
    pub(crate) providers: BTreeMap<String, ProviderSettings>,
    pub(crate) prices: BTreeMap<String, Price>,
    /// More prices: TOML like `[prices]`, or LiteLLM's JSON table.
    pub(crate) price_file: Option<PathBuf>,
    /// Where it was read from.
    #[serde(skip)]
    pub(crate) path: Option<PathBuf>,
}

/// What is sent with a model's requests. Nothing is sent that is not set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelSettings {
    #[serde(alias = "effort", skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
    /// Thinking tokens, for older models that take a budget and not an effort.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking_budget: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    /// In tokens. Longer requests count as overflow without being sent, for servers that cut them silently.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
    /// Merged into every request's body.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub extra: Map<String, Value>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProviderSettings {
    pub protocol: Option<Protocol>,
    pub base_url: Option<String>,
    /// The variable that holds the key.
    pub key_variable: Option<String>,
    pub concurrency: Option<usize>,
    pub requests_per_minute: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Protocol {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
    pub long: Option<LongPrice>,
    /// The last day on which it is known to hold.
    pub until: Option<chrono::NaiveDate>,
}

/// The rates for a whole request once its input passes `above` tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LongPrice {
    pub above: u64,
    pub input: f64,
    pub output: f64,
}

impl Config {
    /// Reads `path`, or else the working folder's `tickmark.toml` if there is one.
    pub fn load(path: Option<&Path>) -> Result<Self, InputError> {
        let default = Some(Path::new(FILE)).filter(|file| file.exists());
        let Some(path) = path.or(default) else {
            return Ok(Self::default());
        };
        let mut config: Self = parse_toml(path, &read_text(path)?)?;
        let mut names = config.models.keys().chain(config.judges.keys());
        if let Some(name) = names.find(|name| !name.contains('/')) {
            let fix = "Write it in full and in quotes, as in [models.\"openai/gpt-5.5\"]";
            return Err(InputError::in_file(
                path,
                format!("\"{name}\" is not a provider/name. {fix}"),
            ));
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        config.price_file = config.price_file.map(|file| folder.join(file));
        config.path = std::path::absolute(path).ok();
        Ok(config)
    }
}

impl ModelSettings {
    /// These settings, with `base`'s where they have none.
    pub fn over(&self, base: Option<&Self>) -> Self {
        let base = base.cloned().unwrap_or_default();
        Self {
            reasoning_effort: self.reasoning_effort.clone().or(base.reasoning_effort),
            max_tokens: self.max_tokens.or(base.max_tokens),
            temperature: self.temperature.or(base.temperature),
            ..base
        }
    }
}
