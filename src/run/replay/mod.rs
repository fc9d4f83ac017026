//! Driving the real loop from a run's recording.

mod diverge;
mod recorded;

use std::path::Path;

use super::{DIRECT_PROMPT, Job, PlayerFactory, Services};
use crate::agent::shipped_prompts;
use crate::base::config::Config;
use crate::base::env::Env;
use crate::store::{AgentKind, EpisodeId, Manifest, Operation, RunFolder, Task};
use diverge::{Divergence, divergences};
use recorded::Recording;

pub struct Replayed {
    /// Episodes that the loop drove again, and those of other programs, which can only be copied.
    pub driven: usize,
    pub copied: usize,
    pub diverged: Vec<(EpisodeId, Vec<Divergence>)>,
}

/// Replays `source` into `out`. With `live_tools`, the tools run for real in that environment.
pub async fn replay(
    source: &Path,
    out: &Path,
    live_tools: Option<(Env, Vec<std::path::PathBuf>)>,
    cast: &PlayerFactory<'_>,
) -> anyhow::Result<Replayed> {
    let recording = Recording::new(RunFolder::open(source)?);
    let old = &recording.run;
    let mut manifest = Manifest {
        operation: Operation {
            max_cost: None,
            cluster: None,
            ..old.manifest.operation.clone()
        },
        ..old.manifest.clone()
    };
    let is_live = live_tools.is_some();
    // A live tool that answered from the cache would only repeat the recording.
    manifest.operation.cache = false;
    let (env, corpus) = live_tools.unwrap_or_default();
    let mut services = Services::new(
        env,
        Config::default(),
        &manifest.operation,
        &manifest.settings.allow_hosts,
    )?;
    if is_live {
        services.use_corpus(
            if corpus.is_empty() {
                &manifest.operation.corpus_folders
            } else {
                &corpus
            },
            manifest.settings.corpus.is_some(),
        )?;
    }
    let settings = &mut manifest.settings;
    let real = services.tools();
    for spec in &mut settings.tools {
        let real = real
            .iter()
            .find(|tool| tool.spec().name == spec.name)
            .cloned();
        if let Some(tool) = real.as_ref().filter(|_| !settings.own_tool_descriptions) {
            *spec = tool.spec();
        }
        services
            .additions
            .tools
            .extend((!is_live || real.is_none()).then(|| recording.tool(spec.clone(), real)));
    }
    // The point is to learn what the harness would send today, so its own words are today's.
    let system = settings.prompts.system.clone();
    match settings.task {
        Task::Research => settings.prompts = shipped_prompts(),
        Task::Direct => settings.prompts.system = DIRECT_PROMPT.trim().to_owned(),
        Task::Finben { .. } => {}
    }
    if settings.own_system_prompt {
        settings.prompts.system = system;
    }
    let is_driven = |kind| !matches!(kind, AgentKind::Command | AgentKind::Imported);
    services.additions.models = manifest
        .agents
        .iter()
        .map(|agent| (agent.name.clone(), recording.model(&agent.name, is_live)))
        .collect();
    // The recorded durations decide when time runs out, not this machine's.
    let mut untimed = manifest.clone();
    untimed.settings.time_is_recorded = true;
    let players = manifest
        .agents
        .iter()
        .map(|agent| {
            is_driven(agent.kind)
                .then(|| cast(&services, &untimed, agent))
                .transpose()
        })
        .collect::<Result<_, _>>()?;
    let new = RunFolder::create(out, manifest, old.set.clone(), None)?;
    let (driven, copied): (Vec<_>, Vec<_>) = old
        .episodes()
        .into_iter()
        .partition(|id| is_driven(old.agent(*id).kind));
    new.copy_from(old, &copied)?;
    if let Some(reason) = Job::new(new, players, None, services.budget.clone())?
        .finish()
        .await
        .stop_reason
    {
        anyhow::bail!(reason);
    }
    let (new, mut diverged) = (RunFolder::open(out)?, Vec::new());
    for id in &driven {
        let mut found = divergences(&old.events(*id)?, &new.events(*id)?);
        // After one changed result every later request differs, which says nothing new.
        found.retain(|divergence| !is_live || !divergence.is_request);
        diverged.extend((!found.is_empty()).then_some((*id, found)));
    }
    Ok(Replayed {
        driven: driven.len(),
        copied: copied.len(),
        diverged,
    })
}
