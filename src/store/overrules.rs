//! People's rulings. They belong to the run, so a new jury does not undo them.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::gradings::Item;
use super::home::Home;
use super::lines;
use super::ties::{self, EpisodeName, Judgement};
use crate::base::error::InputError;
use crate::base::text::{clip, printable};
use crate::questions::CheckKind;

pub(super) const OVERRULES: &str = "overrules.jsonl";
/// Takes a cut-off last line, so that the next ruling does not destroy it.
const CUT_OFF: &str = "overrules.cut-off.jsonl";
/// Characters of a cut-off line that a warning quotes.
const LONGEST_QUOTE: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overrule {
    #[serde(flatten)]
    pub item: Item,
    /// So that it follows a check that a later grading moves, and lapses when one rewrites it.
    pub criteria: String,
    /// The check's. Release 0.1.0 recorded neither this nor the answer's hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<CheckKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer_hash: Option<String>,
    pub pass: bool,
    pub by: String,
    pub reason: String,
    pub at: DateTime<Utc>,
}

impl Overrule {
    pub fn holds_for(&self, answer_hash: &str) -> bool {
        ties::holds_for(self.answer_hash.as_deref(), answer_hash)
    }
}

impl Judgement for Overrule {
    fn episode(&self) -> EpisodeName {
        self.item.episode()
    }

    fn answer_hash_mut(&mut self) -> &mut Option<String> {
        &mut self.answer_hash
    }
}

/// The files that the overrules of the run at `run` may have.
pub(super) fn files(run: &Path) -> [PathBuf; 3] {
    let file = run.join(OVERRULES);
    [ties::beside(&file), run.join(CUT_OFF), file]
}

pub(super) fn add(home: &Home, overrule: &Overrule) -> anyhow::Result<()> {
    let file = home.path().join(OVERRULES);
    if let Some(text) = lines::cut_off(&file)? {
        let aside = home.append_to(&home.path().join(CUT_OFF))?;
        aside.append(&text)?;
        aside.sync()?;
    }
    let log = home.append_to(&file)?;
    log.append(overrule)?;
    Ok(log.sync()?)
}

/// A warning for each ruling of the run at `run` that was cut off.
pub(super) fn cut_off(run: &Path) -> Result<Vec<String>, InputError> {
    let warning = |file: &Path, text: &str, clean_up: &str| {
        format!(
            "{} holds a ruling that was cut off, which the scores leave out. Give it again with \
             `tickmark overrule` if you have not, and delete {clean_up}. It begins: {}",
            file.display(),
            printable(&clip(text, LONGEST_QUOTE))
        )
    };
    let mut warnings = Vec::new();
    let aside = run.join(CUT_OFF);
    for text in lines::read_undamaged::<String>(&aside) {
        warnings.push(warning(&aside, &text, "that file"));
    }
    let file = run.join(OVERRULES);
    if let Some(text) = lines::cut_off(&file)? {
        warnings.push(warning(&file, &text, "the cut-off line"));
    }
    Ok(warnings)
}
