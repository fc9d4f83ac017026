//! The optional `tickmark.toml`.

mod models;
mod prices;
mod providers;
mod servers;
mod variants;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::error::InputError;
use crate::base::text::decode::{parse_toml, read_text};
use crate::base::text::pattern;
pub(crate) use models::{LimitField, ModelSettings};
pub(crate) use prices::{LongPrice, Price};
pub(crate) use providers::{KeyCommand, Protocol, ProviderSettings};
pub(crate) use servers::ServerSettings;
pub(crate) use variants::{Retrieval, VariantSettings};

const FILE: &str = "tickmark.toml";

/// Settings for models, variants, judges, providers, tool servers and prices.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The judges to use when none is named.
    pub(crate) jury: Vec<String>,
    pub(crate) models: BTreeMap<String, ModelSettings>,
    pub(crate) variants: BTreeMap<String, VariantSettings>,
    /// Used instead of `models` when the model sits as a judge.
    pub(crate) judges: BTreeMap<String, ModelSettings>,
    pub(crate) providers: BTreeMap<String, ProviderSettings>,
    pub(crate) mcp: BTreeMap<String, ServerSettings>,
    pub(crate) prices: BTreeMap<String, Price>,
    /// More prices: TOML like `[prices]`, or LiteLLM's JSON table.
    pub(crate) price_file: Option<PathBuf>,
    /// Where it was read from.
    #[serde(skip)]
    pub(crate) path: Option<PathBuf>,
}

impl Config {
    /// Reads `path`, or else the working folder's `tickmark.toml` if there is one.
    pub fn load(path: Option<&Path>) -> Result<Self, InputError> {
        let default = Some(Path::new(FILE)).filter(|file| file.exists());
        let Some(path) = path.or(default) else {
            return Ok(Self::default());
        };
        let mut config: Self = parse_toml(path, &read_text(path)?).map_err(without_secrets)?;
        let mut names = config.models.keys().chain(config.judges.keys());
        if let Some(name) = names.find(|name| !name.contains('/')) {
            let fix = "Write it in full and in quotes, as in [models.\"openai/gpt-5.5\"]";
            return Err(InputError::in_file(
                path,
                format!("\"{name}\" is not a provider/name. {fix}"),
            ));
        }
        for (name, judge) in &config.judges {
            if judge.price_as.is_some() && judge.price_as.as_deref() != config.price_as(name) {
                let cause = format!(
                    "{name} has one price_as under [models] and another under [judges]. Keep one, \
                     which holds for both"
                );
                return Err(InputError::in_file(path, cause));
            }
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        for (name, variant) in &mut config.variants {
            let in_table = |cause| InputError::in_file(path, format!("[variants.{name}]: {cause}"));
            variant.check(name).map_err(in_table)?;
            variant.locate_files(folder);
        }
        config.price_file = config.price_file.map(|file| folder.join(file));
        config.path = std::path::absolute(path).ok();
        for (name, server) in &mut config.mcp {
            if server.command.is_some() == server.url.is_some() {
                let cause = format!("[mcp.{name}]: give it either a command or a url");
                return Err(InputError::in_file(path, cause));
            }
            server.folder = config
                .path
                .as_deref()
                .and_then(Path::parent)
                .map(Path::to_owned);
        }
        Ok(config)
    }

    /// The variant's own settings, then the command line's `overrides`, then its model's.
    pub(crate) fn settings_of_variant(
        &self,
        variant: &VariantSettings,
        overrides: &ModelSettings,
    ) -> ModelSettings {
        let mut inherited = overrides.over(self.models.get(&variant.model));
        if variant.model_settings.reasoning_effort.is_some() {
            // A budget would be sent in place of the effort, and leave the variant like its model.
            inherited.thinking_budget = None;
        }
        variant.model_settings.over(Some(&inherited))
    }

    /// The model whose price `name` has. A deployment costs the same as an agent and as a judge.
    pub(crate) fn price_as(&self, name: &str) -> Option<&str> {
        [&self.models, &self.judges]
            .into_iter()
            .find_map(|table| table.get(name)?.price_as.as_deref())
    }
}

/// A TOML error quotes its line, which may hold a header or a key.
fn without_secrets(error: InputError) -> InputError {
    let is_about_secret = pattern!(r"(?i)header|key\b|(^|[^_])token|secret|password|authorization");
    let quoted_line = pattern!(r"(?m)^ *[0-9]+ \| (.*)$").captures(&error.0);
    if !quoted_line.is_some_and(|line| is_about_secret.is_match(&line[1])) {
        return error;
    }
    let quotations = pattern!(r#"(?m)^ *[0-9]* \|.*\n| "[^"]*""#);
    InputError(quotations.replace_all(&error.0, "").into_owned())
}
