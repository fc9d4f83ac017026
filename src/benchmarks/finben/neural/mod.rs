//! BERTScore and BARTScore. They are slow, so a run keeps each result once it has been computed.

#[cfg(feature = "neural")]
mod models;
#[cfg(feature = "neural")]
mod transformer;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::scoring::Score;
use crate::base::blob::fingerprint;
use crate::base::error::InputError;

pub const BERT: &str = "google-bert/bert-base-multilingual-cased";
pub const BART: &str = "facebook/bart-large-cnn";

/// Gives the mean BERTScore F1 and the mean BARTScore of some pairs of gold and predicted summaries.
type Compute = Box<dyn FnMut(&[(String, String)]) -> Result<[f64; 2], InputError>>;

#[derive(Clone, Serialize, Deserialize)]
struct Computed {
    scores: [f64; 2],
    checkpoints: [String; 2],
}

#[derive(Default)]
pub struct Neural {
    compute: Option<([String; 2], Compute)>,
    file: Option<PathBuf>,
    kept: BTreeMap<String, Computed>,
    notes: BTreeSet<String>,
}

impl Neural {
    /// With only what a run has kept.
    pub fn kept_in(run: &Path) -> Self {
        let file = run.join("derived/neural-1.json");
        Self {
            kept: std::fs::read(&file)
                .ok()
                .and_then(|bytes| serde_json::from_slice(&bytes).ok())
                .unwrap_or_default(),
            file: Some(file),
            ..Self::default()
        }
    }

    /// Computes what is missing with these checkpoints, each a folder or a name on Hugging Face. They load on first use.
    #[cfg(feature = "neural")]
    pub fn computing(
        self,
        net: std::sync::Arc<crate::data::net::Net>,
        checkpoints: [String; 2],
    ) -> Self {
        Self {
            compute: Some((
                checkpoints.clone(),
                Box::new(move |pairs| models::score(&net, &checkpoints, pairs)),
            )),
            ..self
        }
    }

    #[cfg(not(feature = "neural"))]
    pub fn computing(self, _: std::sync::Arc<crate::data::net::Net>, _: [String; 2]) -> Self {
        self
    }

    pub fn add_to(&mut self, mut score: Score) -> Result<Score, InputError> {
        if score.summaries.is_empty() {
            return Ok(score);
        }
        let key = fingerprint(&score.summaries);
        if let Some((checkpoints, compute)) = self.compute.as_mut().filter(|(wanted, _)| {
            self.kept
                .get(&key)
                .is_none_or(|kept| kept.checkpoints != *wanted)
        }) {
            self.kept.insert(
                key.clone(),
                Computed {
                    scores: compute(&score.summaries)?,
                    checkpoints: checkpoints.clone(),
                },
            );
            // If it cannot be kept, it is only computed again.
            self.file
                .iter()
                .for_each(|file| drop(crate::store::write_json(file, &self.kept)));
        }
        let computed = self.kept.get(&key);
        score.metrics.extend(
            ["bert_score_f1", "bart_score"]
                .into_iter()
                .enumerate()
                .map(|(index, name)| (name.to_owned(), computed.map(|it| it.scores[index]))),
        );
        self.notes.insert(match computed.map(|it| &it.checkpoints) {
            Some([bert, bart]) if bart == BART => format!("BERTScore used {bert}, and BARTScore {bart}. The paper's BARTScore used other weights, so its values differ."),
            Some([bert, bart]) => format!("BERTScore used {bert}, and BARTScore {bart}."),
            None if cfg!(feature = "neural") => "BERTScore and BARTScore were not computed. `tickmark finben report` computes them.".to_owned(),
            None => "BERTScore and BARTScore were not computed: they need a build with `--features neural`.".to_owned(),
        });
        Ok(score)
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.notes.iter().cloned()
    }
}
