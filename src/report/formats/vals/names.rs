//! Which agent a Vals log is of.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::text::{pattern, simplify};
use crate::report::formats::foreign::Foreign;

/// What a question's folder says of its model, apart from its export.
pub struct Clues {
    /// Each question has a folder of its own under a timestamp, and these share the model's.
    model_folder: PathBuf,
    model_name: Option<String>,
    /// It tells apart settings of one model, such as `-low` and `-high`.
    registry_key: Option<String>,
}

impl Clues {
    /// `config` is the folder's `turns/init/config.json`, or null.
    pub fn new(folder: &Path, config: &Value) -> Self {
        let absolute = std::path::absolute(folder).unwrap_or_default();
        let field = |name: &str| config["llm"][name].as_str().map(str::to_owned);
        Self {
            model_folder: absolute.ancestors().nth(2).unwrap_or(&absolute).to_owned(),
            model_name: field("model_name"),
            registry_key: field("_registry_key"),
        }
    }

    /// A folder's name has lost the model's slashes, so it is the last resort.
    fn name(&self) -> String {
        self.model_name.clone().unwrap_or_else(|| {
            let name = self.model_folder.file_name().unwrap_or_default();
            name.to_string_lossy().replacen('_', "/", 1)
        })
    }
}

/// What all the logs in a model's folder say.
#[derive(Default)]
struct Siblings {
    /// The model and the harness of the first export.
    exported: Option<(String, String)>,
    registry_keys: BTreeSet<String>,
}

/// Gives each episode its agent's name. Until then, only those with an export have a model.
pub fn name_agents(logs: Vec<(Foreign, Clues)>) -> Vec<Foreign> {
    let mut by_folder: HashMap<PathBuf, Siblings> = HashMap::new();
    for (episode, clues) in &logs {
        let siblings = by_folder.entry(clues.model_folder.clone()).or_default();
        siblings.registry_keys.extend(clues.registry_key.clone());
        if siblings.exported.is_none() && !episode.model.is_empty() {
            siblings.exported = Some((episode.model.clone(), episode.harness.clone()));
        }
    }
    let mut episodes = Vec::new();
    for (mut episode, clues) in logs {
        let siblings = &by_folder[&clues.model_folder];
        if episode.model.is_empty() {
            let exported = siblings.exported.clone();
            (episode.model, episode.harness) =
                exported.unwrap_or_else(|| (clues.name(), String::new()));
        }
        let keys = &siblings.registry_keys;
        let only_key = keys.first().filter(|_| keys.len() == 1);
        if let Some(key) = clues.registry_key.as_ref().or(only_key)
            && is_key_of(key, &episode.model)
        {
            episode.model.clone_from(key);
        }
        episodes.push(episode);
    }
    episodes
}

/// People run a model that the registry lacks by borrowing another's entry, whose key then says
/// nothing about it.
fn is_key_of(key: &str, model: &str) -> bool {
    let stem = pattern!(r"^.*/|-[0-9]{4}-?[0-9]{2}-?[0-9]{2}$").replace_all(model, "");
    simplify(key).contains(&simplify(&stem))
}
