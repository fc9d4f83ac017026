//! Adding agents, questions and trials to a run, so that a kill leaves it either as it was or grown.
//!
//! Lists are only ever added to at their ends, so every episode keeps its place and its journal.

use std::collections::{BTreeMap, BTreeSet};

use chrono::Utc;

use super::agent::Agent;
use super::bodies::Bodies;
use super::run_folder::{QUESTIONS, RunFolder};
use super::settings::{Extension, QuestionFiles};
use crate::questions::Question;

/// What a run gains.
#[derive(Default)]
pub struct Growth {
    pub agents: Vec<Agent>,
    /// What serves the tools that only those agents are offered.
    pub sources: BTreeMap<String, Option<String>>,
    pub questions: Vec<Question>,
    /// Of those questions, by their ids.
    pub files: BTreeMap<String, QuestionFiles>,
    pub trials: u32,
}

impl Growth {
    pub fn is_empty(&self) -> bool {
        self.agents.is_empty() && self.questions.is_empty() && self.trials == 0
    }
}

impl RunFolder {
    /// Grows the run in memory alone. Its gradings cannot be read until [`Self::save_growth`].
    pub fn grow(&mut self, growth: Growth) {
        let manifest = &mut self.manifest;
        let questions = &mut self.set.questions;
        manifest.extensions.push(Extension {
            at: Utc::now(),
            fingerprint: manifest.fingerprint.clone(),
            agents: manifest.agents.len(),
            questions: questions.len(),
            trials: manifest.trials,
        });
        manifest.growing_from = None;
        manifest.agents.extend(growth.agents);
        manifest.settings.sources.extend(growth.sources);
        manifest.trials += growth.trials;
        manifest.settings.files.extend(growth.files);
        questions.extend(growth.questions);
        let absent = manifest.absent.iter();
        let absent_trials: BTreeSet<_> = absent.map(|id| (id.agent, id.trial)).collect();
        for (agent, trial) in absent_trials {
            manifest.leave_out(agent, trial, questions.len());
        }
        manifest.fingerprint = manifest.fingerprint_for(questions);
    }

    /// Writes what [`Self::grow`] added. `files` holds the bodies of the new questions' files.
    pub fn save_growth(&self, files: Option<&Bodies>) -> anyhow::Result<()> {
        if let Some(files) = files {
            self.copy_files(files)?;
        }
        self.save_new_questions()?;
        // With this one write, all of it becomes part of the run.
        Ok(self.save_manifest()?)
    }

    /// Also clears away the questions of an earlier attempt that was cut short.
    fn save_new_questions(&self) -> anyhow::Result<()> {
        let mut stored = Self::open(&self.path)?;
        let had = stored.set.questions.len();
        let added = &self.set.questions[had..];
        if added.is_empty() && stored.manifest.growing_from.is_none() {
            return Ok(());
        }
        stored.manifest.growing_from = Some(had);
        stored.save_manifest()?;
        for mut grading in stored.gradings()? {
            let rubrics = added.iter().map(Question::rubric);
            grading.rubrics.extend(rubrics);
            grading.save(self.home())?;
        }
        let file = self.path.join(QUESTIONS);
        Ok(self.home().write_json(&file, &self.set)?)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::questions::{Check, QuestionSet};
    use crate::store::{Grading, Manifest, NewGrading};

    fn question(text: &str) -> Question {
        Question::new(text)
            .with_id(text)
            .with_check(Check::new(text))
    }

    fn create(path: &Path, texts: &[&str], trials: u32) -> RunFolder {
        let set = QuestionSet::new("set", texts.iter().map(|text| question(text))).unwrap();
        let grading = NewGrading {
            name: None,
            judges: Vec::new(),
            prompts: Default::default(),
            rubrics: texts.iter().map(|text| vec![Check::new(text)]).collect(),
        };
        let agents = vec![Agent::default()];
        let (settings, operation) = Default::default();
        let manifest = Manifest::new(agents, trials, settings, operation, &set.questions);
        RunFolder::create(path, manifest, set, Some(grading)).unwrap()
    }

    fn grow(run: &mut RunFolder, texts: &[&str], trials: u32) {
        run.grow(Growth {
            questions: texts.iter().map(|text| question(text)).collect(),
            trials,
            ..Growth::default()
        });
    }

    /// All that a reader finds, apart from when it was made.
    fn contents(path: &Path) -> impl PartialEq + std::fmt::Debug {
        let run = RunFolder::open(path).unwrap();
        let Grading {
            rubrics,
            fingerprint,
            ..
        } = run.grading(None).unwrap().unwrap();
        let episodes = run.episodes();
        (
            episodes,
            run.set,
            run.manifest.fingerprint,
            rubrics,
            fingerprint,
        )
    }

    #[test]
    fn a_growth_that_is_cut_short_leaves_no_trace_in_the_run_or_in_the_next_growth() {
        for (added, whole) in [(&["c"][..], &["a", "c"][..]), (&[], &["a"])] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("run");
            let mut run = create(&path, &["a"], 1);
            let before = contents(&path);
            grow(&mut run, &["b", "d"], 4);
            run.save_new_questions().unwrap();
            drop(run);
            assert_eq!(contents(&path), before);

            let mut run = RunFolder::open_to_write(&path).unwrap();
            grow(&mut run, added, 1);
            run.save_growth(None).unwrap();
            let whole = create(&folder.path().join("whole"), whole, 2);
            assert_eq!(contents(&path), contents(&whole.path));
        }
    }

    #[test]
    fn a_trial_that_an_agent_lacks_stays_absent_for_new_questions() {
        let folder = tempfile::tempdir().unwrap();
        let mut run = create(folder.path(), &["a"], 2);
        run.manifest.leave_out(0, 2, 1);
        grow(&mut run, &["b"], 0);
        let trials: Vec<u32> = run.episodes().iter().map(|id| id.trial).collect();
        assert_eq!(trials, [1, 1]);
    }
}
