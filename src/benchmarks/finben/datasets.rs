//! The 35 datasets, as `questions/finben.toml` declares them.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::base::error::{InputError, bad_input};
use crate::base::text::{nearest, pattern, simplify};

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    pub name: String,
    pub title: String,
    #[serde(default)]
    aliases: Vec<String>,
    pub spectrum: String,
    pub ability: String,
    pub task: String,
    /// On Hugging Face.
    pub source: Option<String>,
    /// Its id there before it was renamed.
    pub former_source: Option<String>,
    pub scorer: Scorer,
    /// The choices in stored order, or the kinds of span.
    #[serde(default)]
    pub labels: Vec<String>,
    pub size: usize,
    pub licence: String,
    pub gated: Option<bool>,
    pub seen: String,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scorer {
    Choice,
    /// A choice of two, where the reference turns any reply into a label.
    Decision,
    Headlines,
    Regression,
    Entities,
    Tokens,
    Relations,
    Answer,
    Extractive,
    Abstractive,
    Trading,
}

pub static ALL: LazyLock<Vec<Dataset>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        dataset: Vec<Dataset>,
    }
    toml::from_str::<File>(include_str!("../../../questions/finben.toml"))
        .expect("a valid list of datasets")
        .dataset
});

impl Dataset {
    /// Its ids on Hugging Face, the present one first.
    pub fn sources(&self) -> impl Iterator<Item = &String> {
        self.source.iter().chain(&self.former_source)
    }

    /// By its name, its title, or an id on Hugging Face with or without the prefixes.
    fn is_called(&self, wanted: &str) -> bool {
        let prefixes = pattern!(r"(?i)^(TheFinAI/)?((flare|finben|cra|en)[-_])*");
        let bare = |name: &str| simplify(&prefixes.replace(name, ""));
        [&self.name, &self.title]
            .into_iter()
            .chain(&self.aliases)
            .chain(self.sources())
            .any(|name| bare(name) == bare(wanted))
    }

    /// `group` is the simplified name of a task, an ability or a spectrum.
    fn is_in(&self, group: &str) -> bool {
        // The spectrums are I, II and III, so the length is the number.
        let spectrum_number = self.spectrum.len().to_string();
        [
            "all",
            &self.task,
            &self.ability,
            &self.spectrum,
            &spectrum_number,
        ]
        .iter()
        .any(|name| simplify(name) == group)
    }
}

pub fn find(name: &str) -> Result<&'static Dataset, InputError> {
    match ALL.iter().find(|dataset| dataset.is_called(name)) {
        Some(dataset) if dataset.scorer == Scorer::Trading => {
            bad_input!("{name} is the trading task. Use `tickmark finben trade`")
        }
        Some(dataset) => Ok(dataset),
        None => {
            let hint = nearest(
                &name.to_lowercase(),
                ALL.iter().map(|dataset| dataset.name.as_str()),
            )
            .map(|meant| format!(" Did you mean {meant}?"));
            bad_input!(
                "FinBen has no dataset \"{name}\".{} `tickmark finben list` shows them",
                hint.unwrap_or_default()
            )
        }
    }
}

/// The datasets that some names of datasets, tasks, abilities or spectrums stand for, in the
/// paper's order.
pub fn select(names: &[String]) -> Result<Vec<&'static Dataset>, InputError> {
    let mut chosen = Vec::new();
    for name in names {
        let wanted = simplify(name)
            .replace("spectrum", "")
            .replace("summariz", "summaris");
        let members: Vec<&Dataset> = ALL
            .iter()
            .filter(|dataset| dataset.is_in(&wanted))
            .collect();
        match members[..] {
            [] => chosen.push(find(name)?),
            // `find` says what to do when the only one is the trading task.
            [only] => chosen.push(find(&only.name)?),
            _ => chosen.extend(members),
        }
    }
    Ok(ALL
        .iter()
        .filter(|dataset| {
            dataset.scorer != Scorer::Trading && chosen.iter().any(|it| it.name == dataset.name)
        })
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_id_on_hugging_face_names_its_own_dataset() {
        for dataset in ALL.iter() {
            for id in dataset.sources() {
                for name in [id.as_str(), id.trim_start_matches("TheFinAI/")] {
                    assert_eq!(find(name).unwrap().name, dataset.name);
                }
            }
        }
        assert_eq!(find("en-forecasting-taiwan").unwrap().name, "taiwan");
        assert_eq!(find("cra-taiwan").unwrap().name, "taiwan");
    }
}
