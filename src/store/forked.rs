//! A run whose episode begins with turns that were played in another.

use std::path::Path;

use super::EpisodeId;
use super::bodies::Bodies;
use super::events::{Event, EventKind};
use super::gradings::NewGrading;
use super::run_folder::RunFolder;
use super::settings::Manifest;
use crate::base::error::Fault;
use crate::questions::QuestionSet;

impl RunFolder {
    /// Creates a run of one episode, whose journal begins with `kept`. `bodies` holds what those
    /// events and the question's files name.
    pub fn create_fork(
        path: &Path,
        manifest: Manifest,
        set: QuestionSet,
        grading: Option<NewGrading>,
        kept: &[Event],
        bodies: &Bodies,
    ) -> anyhow::Result<Self> {
        Self::create_filled(path, manifest, set, grading, |run| {
            run.copy_files(bodies)?;
            run.begin_journal(run.episodes()[0], kept, bodies)
        })
    }

    /// Gives an episode the turns that the same one in `other` kept, if that is a fork.
    pub fn copy_kept_turns(&self, other: &Self, id: EpisodeId) -> anyhow::Result<()> {
        let events = other.events(id)?;
        if let Some(fork) = events
            .iter()
            .position(|event| event.kind == EventKind::Fork)
        {
            self.begin_journal(id, &events[..=fork], &other.bodies())?;
        }
        Ok(())
    }

    fn begin_journal(&self, id: EpisodeId, events: &[Event], bodies: &Bodies) -> Result<(), Fault> {
        self.bodies()
            .copy_from(bodies, events.iter().flat_map(Event::bodies))?;
        let journal = self.home().append_to(&self.journal_path(id))?;
        for event in events {
            journal.append(event)?;
        }
        journal.sync()
    }
}
