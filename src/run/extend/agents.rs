//! The models and variants that a run lacks, set up as if it had begun with them.

use std::collections::BTreeMap;

use crate::base::error::{InputError, bad_input};
use crate::run::judges::{check_priced, named_model};
use crate::run::services::Services;
use crate::run::setup::tool_sources;
use crate::run::variants::variant_agent;
use crate::store::{Agent, Manifest};

pub fn new_agents(
    models: &[String],
    variants: &[String],
    manifest: &Manifest,
    services: &Services,
) -> Result<Vec<Agent>, InputError> {
    let overrides = &manifest.operation.overrides;
    let mut agents = manifest.agents.clone();
    for name in models {
        if agents.iter().all(|agent| agent.name != *name) {
            let settings = overrides.over(services.config.models.get(name));
            agents.push(named_model(name, settings, services)?);
        }
    }
    for name in variants {
        let wanted = variant_agent(name, &manifest.settings, overrides, services)?;
        match agents.iter().find(|agent| agent.name == *name) {
            None => agents.push(wanted),
            Some(known) if known.variant == wanted.variant && known.settings == wanted.settings => {
            }
            Some(_) => bad_input!(
                "the run already has an agent called {name}, with other conditions. Give the new \
                 variant another name"
            ),
        }
    }
    let new = agents.split_off(manifest.agents.len());
    let has_limit = |agent: &&Agent| manifest.conditions_of(agent).max_episode_cost.is_some();
    check_priced(new.iter().filter(has_limit))?;
    Ok(new)
}

/// What serves the tools that `new` agents are offered and none of the run's own is.
pub fn new_sources(
    new: &[Agent],
    manifest: &Manifest,
    services: &mut Services,
    notes: &mut Vec<String>,
) -> Result<BTreeMap<String, Option<String>>, InputError> {
    let Manifest {
        settings,
        operation,
        ..
    } = manifest;
    let offered = settings.tools_of_all(&manifest.agents);
    let mut tools = settings.tools_of_all(new);
    tools.retain(|tool| offered.iter().all(|earlier| earlier.name != tool.name));
    if !tools.is_empty() {
        services.use_stored_corpus(&operation.corpus_folders, settings.corpus.as_deref())?;
    }
    Ok(tool_sources(&tools, operation, services, notes))
}
