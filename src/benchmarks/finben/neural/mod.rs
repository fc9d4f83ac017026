//! BERTScore and BARTScore. They are slow, so a run keeps each result once it has been computed.

#[cfg(feature = "neural")]
mod models;
#[cfg(feature = "neural")]
mod transformer;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::scoring::{Score, SummaryPair};
use crate::base::blob::fingerprint;
use crate::base::error::InputError;
use crate::data::net::Net;
use crate::store::write_json;

pub const BERT: &str = "google-bert/bert-base-multilingual-cased";
pub const BART: &str = "facebook/bart-large-cnn";

/// Gives the mean BERTScore F1 and the mean BARTScore of some pairs of gold and predicted
/// summaries.
type Compute = Box<dyn FnMut(&[SummaryPair]) -> Result<[f64; 2], InputError>>;

struct Models {
    /// BERT's and BART's.
    checkpoints: [String; 2],
    compute: Compute,
}

/// In each pair, BERT's comes before BART's.
#[derive(Clone, Serialize, Deserialize)]
struct Computed {
    scores: [f64; 2],
    checkpoints: [String; 2],
}

#[derive(Default)]
pub struct Neural {
    models: Option<Models>,
    file: Option<PathBuf>,
    /// By the fingerprint of the summaries.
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

    /// Computes what is missing with these checkpoints, each a folder or a name on Hugging Face.
    /// They load on first use.
    #[cfg(feature = "neural")]
    pub fn computing(mut self, net: Arc<Net>, checkpoints: [String; 2]) -> Self {
        self.models = Some(Models {
            checkpoints: checkpoints.clone(),
            compute: Box::new(move |pairs| models::score(&net, &checkpoints, pairs)),
        });
        self
    }

    #[cfg(not(feature = "neural"))]
    pub fn computing(self, _: Arc<Net>, _: [String; 2]) -> Self {
        self
    }

    pub fn add_to(&mut self, mut score: Score) -> Result<Score, InputError> {
        if score.summaries.is_empty() {
            return Ok(score);
        }
        let key = fingerprint(&score.summaries);
        self.compute_if_missing(&key, &score.summaries)?;
        let computed = self.kept.get(&key);
        let [bert, bart] = computed.map_or([None; 2], |computed| computed.scores.map(Some));
        score.metrics.insert("bert_score_f1".to_owned(), bert);
        score.metrics.insert("bart_score".to_owned(), bart);
        self.notes.insert(note(computed));
        Ok(score)
    }

    fn compute_if_missing(&mut self, key: &str, pairs: &[SummaryPair]) -> Result<(), InputError> {
        let Some(models) = &mut self.models else {
            return Ok(());
        };
        if self
            .kept
            .get(key)
            .is_some_and(|kept| kept.checkpoints == models.checkpoints)
        {
            return Ok(());
        }
        let computed = Computed {
            scores: (models.compute)(pairs)?,
            checkpoints: models.checkpoints.clone(),
        };
        self.kept.insert(key.to_owned(), computed);
        if let Some(file) = &self.file {
            // If it cannot be kept, it is only computed again.
            let _ = write_json(file, &self.kept);
        }
        Ok(())
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.notes.iter().cloned()
    }
}

fn note(computed: Option<&Computed>) -> String {
    let Some(computed) = computed else {
        let remedy = if cfg!(feature = "neural") {
            ". `tickmark finben report` computes them."
        } else {
            ": they need a build with `--features neural`."
        };
        return format!("BERTScore and BARTScore were not computed{remedy}");
    };
    let [bert, bart] = &computed.checkpoints;
    let mut note = format!("BERTScore used {bert}, and BARTScore {bart}.");
    if bart == BART {
        note += " The paper's BARTScore used other weights, so its values differ.";
    }
    note
}
