//! Makes a run of episodes that happened elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::foreign::Foreign;
use super::matching::{find, own_set};
use crate::base::error::InputError;
use crate::base::text::simplify;
use crate::questions::QuestionSet;
use crate::store::{
    Agent, AgentKind, EpisodeId, Manifest, NewGrading, Operation, RunFolder, Settings, Start,
};

/// Foreign episodes, each matched to its place in a run.
pub struct Import {
    pub set: QuestionSet,
    manifest: Manifest,
    episodes: BTreeMap<EpisodeId, Foreign>,
}

impl Import {
    /// Without a `set`, the episodes' own questions make one.
    pub fn new(foreign: Vec<Foreign>, set: Option<QuestionSet>) -> Result<Self, InputError> {
        let set = set.map_or_else(|| own_set(&foreign), Ok)?;
        let words: Vec<String> = set
            .questions
            .iter()
            .map(|question| simplify(&question.question))
            .collect();
        let (mut agents, mut episodes) =
            (Vec::<Agent>::new(), BTreeMap::<EpisodeId, Foreign>::new());
        let (numbered, unnumbered): (Vec<_>, Vec<_>) = foreign
            .into_iter()
            .partition(|episode| episode.trial.is_some());
        for episode in numbered.into_iter().chain(unnumbered) {
            let agent = agents
                .iter()
                .position(|agent| agent.name == episode.model)
                .unwrap_or_else(|| {
                    agents.push(Agent {
                        name: episode.model.clone(),
                        kind: AgentKind::Imported,
                        ..Agent::default()
                    });
                    agents.len() - 1
                });
            // A repeat of a question is the next trial.
            let mut id = EpisodeId {
                agent,
                question: find(&set, &words, &episode)?,
                trial: episode.trial.unwrap_or(1),
            };
            while episodes.contains_key(&id) {
                id.trial += 1;
            }
            episodes.insert(id, episode);
        }
        let trials: BTreeSet<(usize, u32)> =
            episodes.keys().map(|id| (id.agent, id.trial)).collect();
        let most = trials.iter().map(|(_, trial)| *trial).max().unwrap_or(1);
        let settings = Settings {
            today: chrono::Local::now().date_naive(),
            ..Settings::default()
        };
        let mut manifest =
            Manifest::new(agents, most, settings, Operation::default(), &set.questions);
        // A trial that an agent never had is not missing; a question that one of its trials lacks is.
        let lacking = (0..manifest.agents.len())
            .flat_map(|agent| (1..=most).map(move |trial| (agent, trial)))
            .filter(|it| !trials.contains(it));
        lacking.for_each(|(agent, trial)| manifest.leave_out(agent, trial, set.questions.len()));
        Ok(Self {
            set,
            manifest,
            episodes,
        })
    }

    pub fn save(
        self,
        out: &Path,
        operation: Operation,
        grading: Option<NewGrading>,
    ) -> anyhow::Result<RunFolder> {
        let run = RunFolder::create(
            out,
            Manifest {
                operation,
                ..self.manifest
            },
            self.set,
            grading,
        )?;
        for (id, episode) in self.episodes {
            let (item, question) = (run.item(id, 0), run.question(id));
            let user = if episode.question.question.is_empty() {
                &question.question
            } else {
                &episode.question.question
            }
            .clone();
            let as_of = episode
                .question
                .as_of
                .unwrap_or(run.manifest.settings.as_of(question));
            episode.record(
                &*run.journal(id)?,
                Start {
                    model: item.model,
                    question: item.question,
                    trial: id.trial,
                    as_of,
                    user,
                    ..Start::default()
                },
            )?;
        }
        Ok(run)
    }
}
