//! Driving the real loop from a run's recording.

mod diverge;
mod recorded;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::job::{Job, Participants};
use super::rules::Rules;
use super::services::Services;
use crate::base::config::Config;
use crate::base::env::Env;
use crate::store::{EpisodeId, Manifest, Origin, RunFolder};
pub use diverge::Divergence;
use diverge::divergences;
use recorded::Recording;

/// What the tools need to run for real.
pub struct LiveTools {
    pub env: Env,
    /// Empty for the run's own.
    pub corpus: Vec<PathBuf>,
}

pub struct Replayed {
    /// Episodes that the loop drove again.
    pub driven: usize,
    /// Episodes of other programs, which can only be copied.
    pub copied: usize,
    pub diverged: Vec<(EpisodeId, Vec<Divergence>)>,
}

/// Replays `source` into `out`, under the prompts and tool descriptions that it recorded.
pub async fn replay(
    source: &Path,
    out: &Path,
    live_tools: Option<LiveTools>,
    rules: &Rules,
) -> anyhow::Result<Replayed> {
    let recording = Recording::new(RunFolder::open(source)?);
    let old = &recording.run;
    let mut manifest = old.manifest.clone();
    manifest.operation.max_cost = None;
    manifest.operation.cluster = None;
    // A live tool that answered from the cache would only repeat the recording.
    manifest.operation.cache = false;

    let tools_are_live = live_tools.is_some();
    let services = recorded_services(&recording, &manifest, live_tools)?;
    let players = rules.players(&services, &as_recorded(&manifest), |agent| {
        manifest.agents[agent].kind.is_driven()
    })?;
    let (driven, copied): (Vec<_>, Vec<_>) = old
        .episodes()
        .into_iter()
        .partition(|id| old.agent(*id).kind.is_driven());
    let new =
        RunFolder::create_with_files(out, manifest, old.set.clone(), None, Some(old.bodies()))?;
    new.copy_from(old, &copied)?;
    if let Some(Origin::Fork { .. }) = old.manifest.origin {
        new.copy_kept_turns(old, old.episodes()[0])?;
    }
    let job = Job::new(
        new,
        Participants {
            players,
            jury: None,
        },
        rules.is_audited,
        services.budget,
    )?;
    if let Some(reason) = job.finish().await.stop_reason {
        anyhow::bail!(reason);
    }

    let new = RunFolder::open(out)?;
    let mut diverged = Vec::new();
    for id in &driven {
        let mut found = divergences(&old.events(*id)?, &new.events(*id)?);
        // After one changed result every later request differs, which says nothing new.
        found.retain(|divergence| !(tools_are_live && divergence.is_request));
        if !found.is_empty() {
            diverged.push((*id, found));
        }
    }
    Ok(Replayed {
        driven: driven.len(),
        copied: copied.len(),
        diverged,
    })
}

/// The manifest for a replay's players. The recording decides when time runs out, and what each reply cost.
fn as_recorded(manifest: &Manifest) -> Manifest {
    let mut manifest = manifest.clone();
    manifest.settings.time_is_recorded = true;
    for agent in &mut manifest.agents {
        agent.price = None;
    }
    manifest
}

/// Services whose models answer from the recording, as do their tools unless those are live.
fn recorded_services(
    recording: &Arc<Recording>,
    manifest: &Manifest,
    live_tools: Option<LiveTools>,
) -> anyhow::Result<Services> {
    let settings = &manifest.settings;
    let env = live_tools.as_ref().map(|live| live.env.clone());
    let mut services = Services::new(
        env.unwrap_or_default(),
        Config::default(),
        &manifest.operation,
        &settings.allow_hosts,
    )?;
    if let Some(LiveTools { corpus, .. }) = &live_tools {
        let folders = if corpus.is_empty() {
            &manifest.operation.corpus_folders
        } else {
            corpus
        };
        services.use_stored_corpus(folders, settings.corpus.as_deref())?;
    }

    let built_in = services.tools();
    for spec in settings.tools_of_all(&manifest.agents) {
        let real = built_in.iter().find(|tool| tool.spec().name == spec.name);
        if live_tools.is_none() || real.is_none() {
            services
                .additions
                .tools
                .push(recording.tool(spec, real.cloned()));
        }
    }
    for agent in &manifest.agents {
        let model = recording.model(&agent.name, live_tools.is_some());
        services.additions.models.insert(agent.name.clone(), model);
    }
    Ok(services)
}
