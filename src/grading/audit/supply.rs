//! Gives imported episodes the documents that their logs lack. They are copied into the run folder,
//! so that every later command audits against the same ones.

use std::collections::{BTreeSet, HashMap};

use crate::agent::tools::evidence_of;
use crate::base::blob::Blob;
use crate::data::sources::corpus::{Corpus, Entry};
use crate::store::{AgentKind, EventKind, Evidence, RunFolder, Supplied, Trajectory};

/// What a corpus did for a run.
#[derive(Default)]
pub struct Supply {
    /// The imported episodes that have an answer.
    pub answers: usize,
    pub answers_with_documents: usize,
    /// The addresses that were fetched, and that the corpus lacks.
    pub missing: BTreeSet<String>,
    /// Why each document that could not be read was left out.
    pub unread: Vec<String>,
    /// By each document's address in the corpus; `None` for one that cannot be read.
    bodies: HashMap<String, Option<String>>,
}

impl Supply {
    /// For the process that holds the run's lock.
    pub async fn of(run: &RunFolder, corpus: &Corpus) -> anyhow::Result<Self> {
        let mut supply = Self::default();
        for (id, summary) in run.complete_summaries()? {
            if run.agent(id).kind != AgentKind::Imported || summary.answer().is_none() {
                continue;
            }
            let trajectory = run.trajectory(id)?;
            let mut documents = Vec::new();
            for (url, entry) in supply.choose(&trajectory, corpus).await? {
                if let Some(body) = supply.store(run, corpus, entry)? {
                    documents.push(Supplied { url, body });
                }
            }
            supply.answers += 1;
            supply.answers_with_documents += usize::from(!documents.is_empty());
            if documents != trajectory.supplied {
                run.journal(id)?.note(EventKind::Documents { documents })?;
                run.kept_summaries().keep(run, id, &summary);
            }
        }
        Ok(supply)
    }

    /// The documents that an episode fetched. Where its log names none, those that fit its question.
    async fn choose<'a>(
        &mut self,
        trajectory: &Trajectory,
        corpus: &'a Corpus,
    ) -> anyhow::Result<Vec<(String, &'a Entry)>> {
        let addresses = fetched_addresses(trajectory);
        let mut chosen = Vec::new();
        if addresses.is_empty() {
            let start = &trajectory.start;
            for entry in corpus.fitting(&start.user, start.as_of).await? {
                chosen.push((entry.url.to_string(), entry));
            }
        }
        for address in addresses {
            if let Some(entry) = corpus.fetched_at(&address) {
                chosen.push((address, entry));
            } else {
                self.missing.insert(address);
            }
        }
        Ok(chosen)
    }

    /// The name of the body that holds a document's text.
    fn store(
        &mut self,
        run: &RunFolder,
        corpus: &Corpus,
        entry: &Entry,
    ) -> anyhow::Result<Option<String>> {
        if let Some(body) = self.bodies.get(entry.url.as_str()) {
            return Ok(body.clone());
        }
        let body = match corpus.text_of(entry) {
            Ok(text) => Some(run.bodies().put(&Blob::new(text))?),
            Err(error) => {
                self.unread.push(error.0);
                None
            }
        };
        self.bodies.insert(entry.url.to_string(), body.clone());
        Ok(body)
    }
}

fn fetched_addresses(trajectory: &Trajectory) -> BTreeSet<String> {
    let mut addresses = BTreeSet::new();
    for turn in &trajectory.turns {
        for (call, state) in turn.reply.calls.iter().zip(&turn.calls) {
            for evidence in evidence_of(call, state) {
                if let Evidence::Address { url } = evidence {
                    addresses.insert(url);
                }
            }
        }
    }
    addresses
}
