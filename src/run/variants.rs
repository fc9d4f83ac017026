//! From a variant in the configuration to an agent of a run.

use serde_json::{Value, json};

use super::descriptions;
use super::judges::named_model;
use super::offered_tools::{available_tools, check_tool_names};
use super::services::Services;
use crate::base::config::{Config, ModelSettings, VariantSettings};
use crate::base::error::{InputError, bad_input};
use crate::base::text::decode::read_text;
use crate::store::{Agent, Conditions, Settings, Variant, differences};

/// The agent that the variant called `name` is in a run with these settings, whether the run is new
/// or stored. What the variant sets stands over the run's settings and its `overrides`.
pub fn variant_agent(
    name: &str,
    run: &Settings,
    overrides: &ModelSettings,
    services: &Services,
) -> Result<Agent, InputError> {
    let variant = find(name, &services.config)?;
    let build = || -> Result<Agent, InputError> {
        let mut conditions = conditions(variant, run, services)?;
        read_wording(variant, &mut conditions, services)?;
        let settings = services.config.settings_of_variant(variant, overrides);
        Ok(Agent {
            name: name.to_owned(),
            variant: Some(Variant {
                model: variant.model.clone(),
                conditions,
            }),
            ..named_model(&variant.model, settings, services)?
        })
    };
    build().map_err(|error| InputError(format!("the variant {name}: {error}")))
}

/// How the configuration's variant differs from the `stored` one, which stands if there is none.
/// Its files may change, since a run keeps the words that it began with.
pub(super) fn changes(
    stored: &Agent,
    run: &Settings,
    overrides: &ModelSettings,
    services: &Services,
) -> Result<Vec<String>, InputError> {
    let name = &stored.name;
    let (Some(then), Some(now)) = (&stored.variant, services.config.variants.get(name)) else {
        return Ok(Vec::new());
    };
    let today = Variant {
        model: now.model.clone(),
        conditions: conditions(now, run, services)?,
    };
    let mut changed = differences(&without_wording(then), &without_wording(&today));
    let settings = services.config.settings_of_variant(now, overrides);
    changed.extend(differences(&stored.settings, &settings));

    let mut reworded = then.conditions.clone();
    if read_wording(now, &mut reworded, services).is_ok() && reworded != then.conditions {
        tracing::warn!(
            "the files of the variant {name} have changed. The run keeps the prompt and tool \
             descriptions that it recorded"
        );
    }
    let named = |difference| format!("{name}'s {difference}");
    Ok(changed.into_iter().map(named).collect())
}

fn find<'a>(name: &str, config: &'a Config) -> Result<&'a VariantSettings, InputError> {
    if let Some(variant) = config.variants.get(name) {
        return Ok(variant);
    }
    let names: Vec<&str> = config.variants.keys().map(String::as_str).collect();
    if names.is_empty() {
        bad_input!(
            "there is no variant called \"{name}\". Add [variants.{name}] with a model to \
             tickmark.toml, or give --config the file that has it"
        );
    }
    bad_input!(
        "there is no variant called \"{name}\". The variants are: {}",
        names.join(", ")
    )
}

/// All but what the variant's files hold.
fn conditions(
    variant: &VariantSettings,
    run: &Settings,
    services: &Services,
) -> Result<Conditions, InputError> {
    let base = run.conditions();
    let mut tools = base.tools.clone();
    if let Some(wanted) = wanted_tools(variant, run, services)? {
        let available = available_tools(services)?;
        check_tool_names(&wanted, &available)?;
        tools.clear();
        for tool in available {
            let shipped = tool.spec();
            let runs_own = base.tools.iter().find(|spec| spec.name == shipped.name);
            if tool.properties().ends_episode_with.is_some() {
                tools.extend(runs_own.cloned());
            } else if wanted.contains(&shipped.name) {
                tools.push(runs_own.cloned().unwrap_or(shipped));
            }
        }
    }
    Ok(Conditions {
        max_turns: variant.max_turns.map(u32::from).or(base.max_turns),
        max_time: variant.max_time.unwrap_or(base.max_time),
        max_episode_tokens: variant
            .max_episode_tokens
            .map(u64::from)
            .or(base.max_episode_tokens),
        max_episode_cost: variant.max_episode_cost.or(base.max_episode_cost),
        retrieval: variant.retrieval.unwrap_or(base.retrieval),
        retrieval_budget: variant
            .retrieval_budget
            .map_or(base.retrieval_budget, usize::from),
        accept_text: variant.accept_text.unwrap_or(base.accept_text),
        tools,
        ..base
    })
}

/// The names of its tools, unless they are the run's.
fn wanted_tools(
    variant: &VariantSettings,
    run: &Settings,
    services: &Services,
) -> Result<Option<Vec<String>>, InputError> {
    let Some(servers) = &variant.mcp else {
        return Ok(variant
            .tools
            .as_deref()
            .map(|names| services.servers.expand(names)));
    };
    let served = &run.server_tools;
    let mut wanted = Vec::from_iter(run.tools.iter().map(|spec| spec.name.clone()));
    wanted.retain(|name| served.iter().all(|tool| tool.spec.name != *name));
    for server in servers {
        let its_own = services.servers.tools_of(server);
        if its_own.is_empty() {
            bad_input!(
                "the run has no MCP server called \"{server}\". Start it with [mcp.{server}] in \
                 tickmark.toml, or with --mcp"
            );
        }
        wanted.extend(its_own);
    }
    Ok(Some(wanted))
}

fn read_wording(
    variant: &VariantSettings,
    conditions: &mut Conditions,
    services: &Services,
) -> Result<(), InputError> {
    if let Some(file) = &variant.system_prompt {
        conditions.system_prompt = read_text(file)?;
        conditions.own_system_prompt = true;
    }
    if let Some(file) = &variant.tool_descriptions {
        let descriptions = descriptions::read(file)?;
        check_tool_names(descriptions.keys(), &available_tools(services)?)?;
        descriptions::apply(&descriptions, &mut conditions.tools);
        conditions.own_tool_descriptions = true;
    }
    Ok(())
}

fn without_wording(variant: &Variant) -> Value {
    let tools = variant.conditions.tools.iter();
    let mut fields = json!(variant);
    fields["tools"] = tools.map(|tool| tool.name.as_str()).collect();
    for field in [
        "system_prompt",
        "own_system_prompt",
        "own_tool_descriptions",
    ] {
        fields[field] = Value::Null;
    }
    fields
}
