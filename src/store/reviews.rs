//! Blind reviews: which episodes were drawn, and the labels that people gave them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::lines;
use super::overrules::Overrule;
use super::run_folder::{DRAWS, LABELS, RunFolder};
use crate::base::error::{Fault, InputError};

/// A ruling that was made blind. It measures the jury, and changes no episode's score.
pub type Label = Overrule;

/// A random sample of each model's answers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// How many episodes were asked for from each model.
    pub size: usize,
    pub seed: u64,
    /// By the model's name.
    pub models: BTreeMap<String, Drawn>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Drawn {
    /// A fingerprint of the episodes that there were to draw from.
    pub population: String,
    /// Each one's question id and trial.
    pub episodes: Vec<(String, u32)>,
}

impl RunFolder {
    /// Oldest first.
    pub fn draws(&self) -> Result<Vec<Draw>, InputError> {
        lines::read(&self.path.join(DRAWS))
    }

    pub fn add_draw(&self, draw: &Draw) -> Result<(), Fault> {
        self.append_durably(&self.path.join(DRAWS), std::slice::from_ref(draw))
    }

    /// Oldest first.
    pub fn labels(&self) -> Result<Vec<Label>, InputError> {
        lines::read(&self.path.join(LABELS))
    }

    pub fn add_labels(&self, labels: &[Label]) -> Result<(), Fault> {
        self.append_durably(&self.path.join(LABELS), labels)
    }

    fn append_durably(&self, file: &Path, values: &[impl Serialize]) -> Result<(), Fault> {
        let log = self.home().append_to(file)?;
        for value in values {
            log.append(value)?;
        }
        log.sync()
    }
}
