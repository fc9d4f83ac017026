//! The 35 datasets, as `questions/finben.toml` declares them.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::base::error::{InputError, bad_input};
use crate::base::text::{nearest, simplify};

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
    /// By its name, its title, or its name on Hugging Face with or without the prefixes.
    fn is_called(&self, wanted: &str) -> bool {
        let bare = |name: &str| {
            simplify(
                &crate::base::text::pattern!(r"(?i)^(TheFinAI/)?((flare|finben|cra)[-_])*")
                    .replace(name, ""),
            )
        };
        [&self.name, &self.title]
            .into_iter()
            .chain(&self.aliases)
            .chain(&self.source)
            .any(|name| bare(name) == bare(wanted))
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

/// The datasets that some names of datasets, tasks, abilities or spectrums stand for, in the paper's order.
pub fn select(names: &[String]) -> Result<Vec<&'static Dataset>, InputError> {
    let mut chosen = Vec::new();
    for name in names {
        let wanted = simplify(name)
            .replace("spectrum", "")
            .replace("summariz", "summaris");
        let is_in = |it: &&Dataset| {
            [
                "all",
                &it.task,
                &it.ability,
                &it.spectrum,
                &it.spectrum.len().to_string(),
            ]
            .iter()
            .any(|group| simplify(group) == wanted)
        };
        match ALL.iter().filter(is_in).collect::<Vec<_>>()[..] {
            [] => chosen.push(find(name)?),
            [only] => chosen.push(find(&only.name)?),
            ref group => chosen.extend(group),
        }
    }
    Ok(ALL
        .iter()
        .filter(|dataset| {
            dataset.scorer != Scorer::Trading && chosen.iter().any(|it| it.name == dataset.name)
        })
        .collect())
}
