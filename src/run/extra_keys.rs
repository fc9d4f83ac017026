//! Keys that stand in a model's `extra`. A run stores a mark in their place, and the keys themselves
//! are taken from the configuration whenever the model is connected.

use serde_json::{Map, Value};

use crate::base::config::{Config, ModelSettings};
use crate::base::env::{Env, HIDDEN};
use crate::base::error::{InputError, bad_input};
use crate::base::text::pattern;
use crate::store::Agent;

/// Which table of the configuration holds a model's settings.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Agent,
    Judge,
}

/// Each `extra` of the configuration that holds a key.
pub struct ExtraKeys(Vec<Entry>);

struct Entry {
    /// Of a model or a variant.
    name: String,
    role: Role,
    stored: Map<String, Value>,
    real: Map<String, Value>,
}

impl Entry {
    /// `None` where the `extra` holds no key.
    fn of(name: &str, role: Role, settings: &ModelSettings, env: &Env) -> Option<Self> {
        let stored = without_keys(settings, env).extra;
        (stored != settings.extra).then(|| Self {
            name: name.to_owned(),
            role,
            stored,
            real: settings.extra.clone(),
        })
    }
}

impl ExtraKeys {
    /// Takes the keys out of `config`, and has `env` treat them as secrets.
    pub fn take(config: &mut Config, env: &Env) -> Self {
        let variants = config.variants.values();
        let of_variants = variants.map(|variant| &variant.model_settings);
        let of_models = config.models.values().chain(config.judges.values());
        for settings in of_models.chain(of_variants) {
            for (name, value) in &settings.extra {
                hide_named_keys(name, value, env);
            }
        }
        let mut entries = Vec::new();
        for (name, variant) in &config.variants {
            let settings = config.settings_of_variant(variant, &ModelSettings::default());
            entries.extend(Entry::of(name, Role::Agent, &settings, env));
        }
        for variant in config.variants.values_mut() {
            variant.model_settings = without_keys(&variant.model_settings, env);
        }
        for (role, table) in [
            (Role::Agent, &mut config.models),
            (Role::Judge, &mut config.judges),
        ] {
            for (model, settings) in table {
                entries.extend(Entry::of(model, role, settings, env));
                *settings = without_keys(settings, env);
            }
        }
        Self(entries)
    }

    /// The settings that are sent for `agent`.
    pub fn restore(&self, agent: &Agent, role: Role) -> Result<ModelSettings, InputError> {
        let mut settings = agent.settings.clone();
        let entries = self.0.iter();
        let entry = entries
            .filter(|entry| entry.name == agent.name || entry.name == agent.model())
            .filter(|entry| entry.stored == settings.extra)
            .max_by_key(|entry| (entry.name == agent.name, entry.role == role));
        if let Some(entry) = entry {
            settings.extra.clone_from(&entry.real);
        } else if Value::from(settings.extra.clone())
            .to_string()
            .contains(HIDDEN)
        {
            bad_input!(
                "the `extra` of {} holds a key, which a run does not store. Give --config a file \
                 with the same `extra` as when the run began",
                agent.name
            );
        }
        Ok(settings)
    }
}

/// `settings` as a run stores them.
pub fn without_keys(settings: &ModelSettings, env: &Env) -> ModelSettings {
    let mut settings = settings.clone();
    for value in settings.extra.values_mut() {
        env.scrub_json(value);
    }
    settings
}

/// A key that is in no variable is known by its field's name. `eos_token` and `prompt_cache_key`
/// are not such names.
fn hide_named_keys(name: &str, value: &Value, env: &Env) {
    let key_name = pattern!(
        r"(?ix)
          ^ ( key | token ) $
        | ( api | access | secret | private | subscription | auth ) [-_]? keys? $
        | ( api | access | auth | bearer | session | security | hf ) [-_]? token $
        | ( secret | password | authorization ) $"
    );
    match value {
        Value::String(text) if key_name.is_match(name) => {
            env.hide(&pattern!(r"(?i)^(bearer|basic|token) +").replace(text, ""));
        }
        Value::Array(items) => {
            for item in items {
                hide_named_keys(name, item, env);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                hide_named_keys(name, field, env);
            }
        }
        _ => {}
    }
}
