//! Extending a stored run with questions, trials and agents, so that only what is missing is played.

mod agents;
mod questions;

use std::path::Path;

use super::demo;
use super::job::{Job, Participants};
use super::question_files::{Staged, check_readable};
use super::reopen::{Changes, open, reconnect};
use super::rules::Rules;
use super::services::Services;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::counted;
use crate::questions::{QuestionSet, builtin};
use crate::store::{Agent, AgentKind, Growth, Manifest, Origin, RunFolder};
use agents::{new_agents, new_sources};
use questions::NewQuestions;

/// What a run is to have. Whatever it has already is passed over, so that the same request can be
/// made again after an interruption.
pub struct Extending {
    pub set: Option<QuestionSet>,
    /// In all.
    pub trials: Option<u32>,
    pub models: Vec<String>,
    /// Their names in the configuration.
    pub variants: Vec<String>,
}

/// An extension that has been checked, of which nothing is written yet.
pub struct ExtensionPlan {
    /// As it will be.
    pub run: RunFolder,
    pub episodes_added: usize,
    /// Those, and the run's own unfinished ones.
    pub episodes_to_play: usize,
    /// What the user should hear first.
    pub notes: Vec<String>,
    staged: Option<Staged>,
    participants: Participants,
    services: Services,
    is_audited: bool,
}

impl Extending {
    /// Connects every player and judge, so that whatever can be wrong is found before the run changes.
    pub fn plan(
        self,
        path: &Path,
        env: Env,
        changes: Changes,
        rules: &Rules,
    ) -> Result<ExtensionPlan, InputError> {
        let (mut run, mut services) = open(path, env, changes)?;
        check_extendable(&run)?;
        let grading = run.grading(None)?;
        let episodes_before = run.episodes().len();
        let mut notes = Vec::new();
        let staged = self.grow(&mut run, &mut services, &mut notes)?;
        if grading.is_none() && run.set.has_rubrics() {
            notes.push("The run has no jury. `tickmark grade` scores all of it.".to_owned());
        }
        if let Some(config) = &services.config.path {
            // `resume` must find the settings of the new agents.
            run.manifest.operation.config = Some(config.clone());
        }
        let participants = reconnect(&mut run, grading, &mut services, rules)?;
        let summaries = run.summaries()?;
        let unfinished = summaries.iter().filter(|(_, summary)| !summary.is_final());
        Ok(ExtensionPlan {
            episodes_added: summaries.len() - episodes_before,
            episodes_to_play: unfinished.count(),
            run,
            notes,
            staged,
            participants,
            services,
            is_audited: rules.is_audited,
        })
    }

    /// Grows `run` in memory, and returns the bodies of its new questions' files.
    fn grow(
        self,
        run: &mut RunFolder,
        services: &mut Services,
        notes: &mut Vec<String>,
    ) -> Result<Option<Staged>, InputError> {
        let agents = new_agents(&self.models, &self.variants, &run.manifest, services)?;
        let mut growth = Growth {
            sources: new_sources(&agents, &run.manifest, services, notes)?,
            agents,
            trials: self.further_trials(&run.manifest)?,
            ..Growth::default()
        };
        let trials = run.manifest.trials + growth.trials;
        check_recorded(&growth.agents, trials)?;
        if growth.trials > 0 {
            check_recorded(&run.manifest.agents, trials)?;
        }
        let mut staged = None;
        if let Some(set) = self.set {
            notes.extend(sample_corpus_note(&run.manifest, &set));
            let new = NewQuestions::find(run, set, &services.net.env, notes)?;
            if !new.questions.is_empty() {
                run.set.name = new.set_name;
            }
            growth.questions = new.questions;
            growth.files = new.files;
            staged = new.staged;
        }
        if !growth.is_empty() {
            run.grow(growth);
        }
        check_readable(&run.manifest.settings, &run.manifest.agents)?;
        Ok(staged)
    }

    fn further_trials(&self, manifest: &Manifest) -> Result<u32, InputError> {
        let wanted = self.trials.unwrap_or(manifest.trials);
        if wanted < manifest.trials {
            bad_input!(
                "the run already has {}. --trials gives how many it is to have in all",
                counted(manifest.trials as usize, "trial")
            );
        }
        Ok(wanted - manifest.trials)
    }
}

impl ExtensionPlan {
    /// Makes the additions part of the run, and returns all its remaining work.
    pub fn start(self) -> anyhow::Result<Job> {
        if self.episodes_added > 0 {
            let files = self.staged.as_ref().map(Staged::bodies);
            self.run.save_growth(files.as_ref())?;
        } else {
            self.run.save_manifest()?;
        }
        Job::new(
            self.run,
            self.participants,
            self.is_audited,
            self.services.budget,
        )
    }
}

fn check_extendable(run: &RunFolder) -> Result<(), InputError> {
    let shown = run.path.display();
    if let Some(Origin::Fork { run: source, .. }) = &run.manifest.origin {
        bad_input!("{shown} is a fork, which holds one episode. Fork {source} again, or extend it");
    }
    let mut agents = run.manifest.agents.iter();
    if agents.any(|agent| !agent.kind.is_playable()) {
        bad_input!(
            "the episodes of {shown} were played elsewhere, so no more can be played like them. \
             Start a new run, and give both to `tickmark compare`"
        );
    }
    Ok(())
}

/// A trial that was never recorded would leave the run incomplete for good.
fn check_recorded(agents: &[Agent], trials: u32) -> Result<(), InputError> {
    for agent in agents
        .iter()
        .filter(|agent| agent.kind == AgentKind::Recorded)
    {
        let recorded = demo::trials(&agent.name);
        if recorded < trials {
            bad_input!(
                "{} was recorded for only {}. Use a live model",
                agent.name,
                counted(recorded as usize, "trial")
            );
        }
    }
    Ok(())
}

fn sample_corpus_note(manifest: &Manifest, set: &QuestionSet) -> Option<String> {
    let has_sample =
        manifest.settings.corpus.is_some() && manifest.operation.corpus_folders.is_empty();
    (has_sample && !builtin::is_starter(set)).then(|| {
        "The run's tools see only the starter set's sample corpus, for the new questions too."
            .into()
    })
}
