//! Which answer a vote or an overrule judged.
//!
//! Each names its answer by a hash. Those of release 0.1.0 do not, and hold for whatever answer the
//! episode has. Their lines cannot be changed, so before such an episode is played again, a tie in
//! a file beside theirs supplies the hash.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::home::Home;
use super::lines;
use crate::base::blob::hash;
use crate::base::error::InputError;

/// Stands for the hash of an answer that is lost, and so matches none.
const LOST: &str = "lost";

/// An episode, as votes and overrules name it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct EpisodeName {
    pub model: String,
    pub question: String,
    pub trial: u32,
}

/// A vote or an overrule.
pub(super) trait Judgement: DeserializeOwned {
    fn episode(&self) -> EpisodeName;
    fn answer_hash_mut(&mut self) -> &mut Option<String>;
}

#[derive(Serialize, Deserialize)]
struct Tie {
    #[serde(flatten)]
    episode: EpisodeName,
    /// How many lines the file had. The tie says nothing of later ones.
    lines: usize,
    answer_hash: String,
}

pub fn answer_hash(answer: &str) -> String {
    hash(answer.as_bytes())
}

/// Whether a judgement that names `judged` holds for the answer with the hash `answer`.
pub(super) fn holds_for(judged: Option<&str>, answer: &str) -> bool {
    judged.is_none_or(|judged| judged == answer)
}

/// Where the ties of `file` are kept.
pub(super) fn beside(file: &Path) -> PathBuf {
    file.with_extension("ties.jsonl")
}

/// The judgements in `file`, with the hashes that its ties supply.
pub(super) fn read<T: Judgement>(file: &Path) -> Result<Vec<T>, InputError> {
    let mut ties = HashMap::<EpisodeName, Vec<Tie>>::new();
    for tie in lines::read::<Tie>(&beside(file))? {
        ties.entry(tie.episode.clone()).or_default().push(tie);
    }
    let mut judgements = lines::read::<T>(file)?;
    for (line, judgement) in judgements.iter_mut().enumerate() {
        if judgement.answer_hash_mut().is_none()
            && let Some(ties) = ties.get(&judgement.episode())
            && let Some(tie) = ties.iter().find(|tie| line < tie.lines)
        {
            *judgement.answer_hash_mut() = Some(tie.answer_hash.clone());
        }
    }
    Ok(judgements)
}

/// The episodes that have judgements with no hash in one file.
pub(super) struct Untied {
    file: PathBuf,
    lines: usize,
    episodes: BTreeSet<EpisodeName>,
}

impl Untied {
    pub fn find<T: Judgement>(file: PathBuf) -> Result<Self, InputError> {
        let mut judgements = read::<T>(&file)?;
        let mut episodes = BTreeSet::new();
        for judgement in &mut judgements {
            if judgement.answer_hash_mut().is_none() {
                episodes.insert(judgement.episode());
            }
        }
        Ok(Self {
            file,
            lines: judgements.len(),
            episodes,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.episodes.is_empty()
    }

    /// Ties those of the episodes in `answers`, where `None` is an answer that is lost.
    pub fn tie(
        self,
        home: &Home,
        answers: &HashMap<EpisodeName, Option<String>>,
    ) -> anyhow::Result<()> {
        let mut ties = Vec::new();
        for episode in self.episodes {
            if let Some(answer) = answers.get(&episode) {
                ties.push(Tie {
                    episode,
                    lines: self.lines,
                    answer_hash: answer.as_deref().map_or(LOST.to_owned(), answer_hash),
                });
            }
        }
        if ties.is_empty() {
            return Ok(());
        }
        let log = home.append_to(&beside(&self.file))?;
        for tie in &ties {
            log.append(tie)?;
        }
        // A new answer must not outlast its tie in a power cut.
        Ok(log.sync()?)
    }
}
