//! From names to the models and judges that a run stores.

use std::collections::{BTreeMap, BTreeSet};

use super::demo;
use super::services::Services;
use crate::agent::model::{prices, providers};
use crate::base::chat::ToolSpec;
use crate::base::config::ModelSettings;
use crate::base::error::{InputError, bad_input};
use crate::grading::jury::{self, JudgeOptions};
use crate::questions::{CheckKind, Question};
use crate::store::{Agent, AgentKind, NewGrading};

const SEATS: usize = 3;

pub fn named_model(
    name: &str,
    settings: ModelSettings,
    services: &Services,
) -> Result<Agent, InputError> {
    if name.starts_with("builtin/") && name != jury::NUMERIC {
        bad_input!(
            "there is no {name}. The built-in judge is {}",
            jury::NUMERIC
        );
    }
    let kind = if services.additions.models.contains_key(name) {
        AgentKind::Custom
    } else if demo::is_recorded(name) {
        AgentKind::Recorded
    } else {
        providers::check_new(name, &settings)?;
        AgentKind::Model
    };
    Ok(Agent {
        name: name.to_owned(),
        kind,
        settings,
        price: prices::price(name, &services.config, &services.net.env)?,
        untimed: kind == AgentKind::Recorded && demo::is_untimed(name),
        ..Agent::default()
    })
}

/// A cost limit means nothing for a model whose replies cannot be priced.
pub fn check_priced<'a>(agents: impl IntoIterator<Item = &'a Agent>) -> Result<(), InputError> {
    let mut unpriced = BTreeSet::new();
    for agent in agents {
        let reports_cost = agent.name == jury::NUMERIC || prices::states_own_cost(agent.model());
        if agent.kind == AgentKind::Model && agent.price.is_none() && !reports_cost {
            unpriced.insert(agent.model());
        }
    }
    if unpriced.is_empty() {
        return Ok(());
    }
    let lines: String = unpriced
        .iter()
        .map(|name| format!("\n  \"{name}\" = {{ input = 0, output = 0 }}"))
        .collect();
    bad_input!(
        "a cost limit cannot be kept, because the price of {} is unknown. Put it in tickmark.toml, \
         in dollars for a million tokens (0 if it is free):\n  [prices]{lines}\nFor a deployment of \
         a known model, set price_as = \"provider/name\" under [models] or [judges] instead",
        Vec::from_iter(unpriced).join(" and ")
    )
}

/// The judges named, or else the configuration's, or else one from each of three providers that have keys.
pub fn choose_judges(
    named: &[String],
    services: &Services,
    notes: &mut Vec<String>,
) -> Result<Vec<Agent>, InputError> {
    let config = &services.config;
    let mut names = if named.is_empty() {
        config.jury.clone()
    } else {
        named.to_vec()
    };
    if names.is_empty() {
        names = default_jury(services, notes)?;
    } else if names.len() % 2 == 0 {
        notes
            .push("The jury has an even number of seats, so a tie leaves a check ungraded.".into());
    }
    let mut judges = Vec::new();
    for name in &names {
        let settings = config.judges.get(name).cloned().unwrap_or_default();
        judges.push(named_model(name, settings, services)?);
    }
    Ok(judges)
}

/// The same for grading `questions`, which need no key if code decides all of their checks.
pub fn choose_judges_for(
    questions: &[Question],
    named: &[String],
    services: &Services,
    notes: &mut Vec<String>,
) -> Result<Vec<Agent>, InputError> {
    let mut checks = questions.iter().flat_map(|question| &question.checks);
    if named.is_empty() && !checks.any(|check| check.kind.needs_judge()) {
        return choose_judges(&[jury::NUMERIC.to_owned()], services, notes);
    }
    choose_judges(named, services, notes)
}

/// Refuses a `used_tool` check that names no tool, and notes one whose tool is not `offered`. Either
/// would give every agent the same verdict.
pub fn check_used_tools(
    questions: &[Question],
    offered: &[ToolSpec],
    services: &Services,
    notes: &mut Vec<String>,
) -> Result<(), InputError> {
    let mut absent = BTreeMap::new();
    for question in questions {
        for check in &question.checks {
            let name = check.criteria.trim();
            if check.kind == CheckKind::UsedTool && !offered.iter().any(|tool| tool.name == name) {
                absent.entry(name).or_insert(&question.id);
            }
        }
    }
    for (name, question) in absent {
        let known = Vec::from_iter(services.tools().iter().map(|tool| tool.spec().name));
        if !known.iter().any(|tool| tool == name) {
            bad_input!(
                "the question \"{question}\" checks the use of \"{name}\", and there is no such \
                 tool. The tools are: {}",
                known.join(", ")
            );
        }
        notes.push(format!(
            "The question \"{question}\" checks the use of {name}, which the run does not offer."
        ));
    }
    Ok(())
}

fn default_jury(services: &Services, notes: &mut Vec<String>) -> Result<Vec<String>, InputError> {
    let available = providers::available_judges(&services.net.env);
    if available.is_empty() {
        bad_input!(
            "there is no jury: no provider has a key. Name judges with --judge MODEL \
             (builtin/numeric needs no key), or run with --no-grade"
        );
    }
    let names: Vec<String> = available.iter().cycle().take(SEATS).cloned().collect();
    let mut note = format!("No --judge was given, so the jury is {}.", names.join(", "));
    if available.len() < SEATS {
        note += " Fewer than three providers have keys, so one model holds several seats.";
    }
    notes.push(note);
    Ok(names)
}

pub fn new_grading(
    judges: Vec<Agent>,
    questions: &[Question],
    options: &JudgeOptions,
) -> NewGrading {
    NewGrading {
        name: None,
        judges,
        prompts: options.prompts_for(questions),
        rubrics: questions.iter().map(Question::rubric).collect(),
    }
}
