//! A run that has been checked and is ready to start.

use std::collections::BTreeSet;
use std::path::Path;

use super::job::{Job, Participants};
use super::question_files::Staged;
use super::rules::Rules;
use super::serve::Environment;
use super::services::Services;
use crate::base::error::{InputError, bad_input};
use crate::data::sources::corpus::manifest::Skipped;
use crate::grading::jury::Jury;
use crate::questions::QuestionSet;
use crate::store::{Manifest, NewGrading, RunFolder};

pub struct Plan {
    pub manifest: Manifest,
    pub set: QuestionSet,
    pub grading: Option<NewGrading>,
    pub rules: Rules,
    pub services: Services,
    pub(super) question_files: Option<Staged>,
    /// The corpus's files that no tool will show. The notes name them too.
    pub skipped_files: Vec<Skipped>,
    /// What the user should hear first.
    pub notes: Vec<String>,
}

impl Plan {
    /// What `start` would refuse on this machine.
    pub fn obstacles(&self, out: &Path) -> BTreeSet<String> {
        let mut errors = Vec::new();
        if self.manifest.operation.cluster.is_none() {
            for agent in &self.manifest.agents {
                errors
                    .extend((self.rules.make_player)(&self.services, &self.manifest, agent).err());
            }
        }
        errors.extend(self.jury().err());
        errors.extend(RunFolder::check_free(out).err());
        errors.into_iter().map(|error| error.0).collect()
    }

    /// Connects every player and judge, and only then creates the folder.
    pub fn start(self, out: &Path) -> anyhow::Result<Job> {
        RunFolder::check_free(out)?;
        let participants = Participants {
            players: self
                .rules
                .players(&self.services, &self.manifest, |_| true)?,
            jury: self.jury()?,
        };
        let files = self.question_files.as_ref().map(Staged::bodies);
        let run = RunFolder::create_with_files(out, self.manifest, self.set, self.grading, files)?;
        Job::new(
            run,
            participants,
            self.rules.is_audited,
            self.services.budget,
        )
    }

    /// Connects the tools and the judges for a client that will choose its own episodes.
    pub fn serve(self, out: &Path) -> anyhow::Result<Environment> {
        RunFolder::check_free(out)?;
        let tools = self.services.toolbox(&self.manifest.settings)?;
        let Some(jury) = self.jury()? else {
            bad_input!(
                "{} has no checks or answers that a jury could turn into a reward. Add them, or \
                 write a set with `tickmark generate`",
                self.set.name
            );
        };
        let files = self.question_files.as_ref().map(Staged::bodies);
        let run = RunFolder::create_with_files(out, self.manifest, self.set, self.grading, files)?;
        Environment::new(run, tools, jury, &self.services)
    }

    fn jury(&self) -> Result<Option<Jury>, InputError> {
        self.grading
            .as_ref()
            .map(|grading| self.services.jury(&grading.judges, &grading.prompts))
            .transpose()
    }
}
