//! Makes a run of episodes that happened elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::foreign::Foreign;
use super::matching::{Matcher, own_set, share_questions};
use super::{attempts, doubts};
use crate::base::error::{Fault, InputError};
use crate::base::text::counted;
use crate::questions::QuestionSet;
use crate::store::{
    Agent, AgentKind, EpisodeId, Manifest, NewGrading, Operation, RunFolder, Settings, Start,
    Summary,
};

/// Foreign episodes, each matched to its place in a run.
pub struct Import {
    pub set: QuestionSet,
    /// Why each log that has no place in the run was left out.
    pub unmatched: Vec<InputError>,
    manifest: Manifest,
    episodes: BTreeMap<EpisodeId, Foreign>,
}

impl Import {
    /// Without a `set`, the episodes' own questions make one.
    pub fn new(mut foreign: Vec<Foreign>, set: Option<QuestionSet>) -> Result<Self, InputError> {
        share_questions(&mut foreign);
        let is_set_given = set.is_some();
        let set = set.unwrap_or_else(|| own_set(&foreign));
        let matcher = Matcher::new(&set);
        let mut agents = Vec::new();
        let mut matched = Vec::new();
        let mut unmatched = Vec::new();
        for episode in foreign {
            let question = if is_set_given || !episode.question.question.is_empty() {
                matcher.find(&episode)
            } else {
                Err(InputError(format!(
                    "{}: it does not say what the question was. Give the set with --questions",
                    episode.origin
                )))
            };
            match question {
                Ok(question) => {
                    let id = EpisodeId {
                        agent: find_or_add(&mut agents, &episode.model),
                        question,
                        trial: episode.trial.unwrap_or(1),
                    };
                    matched.push((id, episode));
                }
                // A table is the user's own, to be mended before judges are paid.
                Err(error) if episode.is_row => return Err(error),
                Err(error) => unmatched.push(error),
            }
        }
        if matched.is_empty() && !unmatched.is_empty() {
            return Err(unmatched.remove(0));
        }
        let episodes = attempts::place(matched);
        if episodes.values().all(|episode| episode.is_row) {
            doubts::warn(&episodes, &set, &matcher);
        }
        let manifest = manifest(agents, &set, &episodes);
        Ok(Self {
            set,
            unmatched,
            manifest,
            episodes,
        })
    }

    /// What became of the logs, in a few lines.
    pub fn notes(&self) -> Vec<String> {
        let episodes = || self.episodes.values();
        let failed_attempts = || episodes().flat_map(|episode| &episode.failed_attempts);
        let mut notes = Vec::new();
        let merged = failed_attempts().count();
        if merged > 0 {
            notes.push(format!(
                "Counted {} as part of another attempt's episode, with the costs added.",
                counted(merged, "failed attempt")
            ));
        }
        let unscored = episodes().filter(|episode| !episode.is_final()).count();
        if unscored > 0 {
            notes.push(format!(
                "No attempt ended in an answer or at a limit for {}, which cannot be scored.",
                counted(unscored, "episode")
            ));
        }
        let manifest = &self.manifest;
        let places = manifest.agents.len() * manifest.trials as usize * self.set.questions.len();
        let missing = places - manifest.absent.len() - self.episode_count();
        if missing > 0 {
            notes.push(format!(
                "There is no log for {} of the set, so the result is incomplete.",
                counted(missing, "episode")
            ));
        }
        notes
    }

    pub fn episode_count(&self) -> usize {
        self.episodes.len()
    }

    pub fn save(
        self,
        out: &Path,
        operation: Operation,
        grading: Option<NewGrading>,
    ) -> anyhow::Result<RunFolder> {
        let manifest = Manifest {
            operation,
            ..self.manifest
        };
        let run = RunFolder::create(out, manifest, self.set, grading)?;
        let summaries = run.kept_summaries();
        for (id, episode) in self.episodes {
            summaries.keep(&run, id, &record(&run, id, episode)?);
        }
        Ok(run)
    }
}

fn find_or_add(agents: &mut Vec<Agent>, model: &str) -> usize {
    if let Some(index) = agents.iter().position(|agent| agent.name == model) {
        return index;
    }
    agents.push(Agent {
        name: model.to_owned(),
        kind: AgentKind::Imported,
        ..Agent::default()
    });
    agents.len() - 1
}

fn manifest(
    agents: Vec<Agent>,
    set: &QuestionSet,
    episodes: &BTreeMap<EpisodeId, Foreign>,
) -> Manifest {
    let trials = episodes.keys().map(|id| id.trial).max().unwrap_or(1);
    let settings = Settings {
        today: chrono::Local::now().date_naive(),
        ..Settings::default()
    };
    let mut manifest = Manifest::new(
        agents,
        trials,
        settings,
        Operation::default(),
        &set.questions,
    );
    // A trial that an agent never had is not missing; a question that one of its trials lacks is.
    for agent in 0..manifest.agents.len() {
        let own_episodes = episodes.keys().filter(|id| id.agent == agent);
        let own_trials: BTreeSet<u32> = own_episodes.map(|id| id.trial).collect();
        for trial in 1..=trials {
            if !own_trials.contains(&trial) {
                manifest.leave_out(agent, trial, set.questions.len());
            }
        }
    }
    manifest
}

/// The log's own words and date for the question come before the set's.
fn record(run: &RunFolder, id: EpisodeId, episode: Foreign) -> Result<Summary, Fault> {
    let item = run.item(id, 0);
    let logged = &episode.question;
    let in_set = run.question(id);
    let asked = if logged.question.is_empty() {
        in_set
    } else {
        logged
    };
    let start = Start {
        model: item.model,
        question: item.question,
        trial: id.trial,
        as_of: logged.as_of.unwrap_or(run.manifest.settings.as_of(in_set)),
        user: asked.question.clone(),
        ..Start::default()
    };
    let journal = run.journal(id)?;
    episode.record(&journal, start)?;
    let summary = Summary::of(&journal.state());
    Ok(summary)
}
