//! Going on with a stored run: `resume`, and `grade` with another jury or rubric.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::extra_keys::without_keys;
use super::job::{Job, Participants};
use super::judges::{check_priced, check_used_tools, choose_judges_for, new_grading};
use super::outside_agents::check_storable;
use super::rules::Rules;
use super::services::{Additions, Services};
use super::setup::THE_WORKERS;
use super::variants;
use crate::agent::model::prices;
use crate::base::config::{Config, ModelSettings};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{clip, counted, squeeze};
use crate::grading::jury::JudgeOptions;
use crate::questions::{Question, QuestionSet};
use crate::store::{
    Agent, AgentKind, Grading, NewGrading, Operation, RunFolder, Settings, differences,
};

/// What may differ from the first time. None of it affects scores.
pub struct Changes {
    /// The stored one, with whatever the user has changed.
    pub operation: Operation,
    pub config: Option<PathBuf>,
    pub additions: Additions,
}

/// A further grading of a run.
pub struct Regrading {
    pub name: Option<String>,
    /// Empty for the latest jury.
    pub judges: Vec<String>,
    /// `None` for the latest rubrics.
    pub rubrics: Option<QuestionSet>,
    /// What they leave open stays as in the latest grading.
    pub options: JudgeOptions,
}

pub(super) fn open(
    path: &Path,
    env: Env,
    changes: Changes,
) -> Result<(RunFolder, Services), InputError> {
    let mut run = RunFolder::open_to_write(path)?;
    let services = stored_services(&mut run, env, changes)?;
    Ok((run, services))
}

/// Makes the `changes` to `run`, without saving them.
pub fn stored_services(
    run: &mut RunFolder,
    env: Env,
    changes: Changes,
) -> Result<Services, InputError> {
    run.manifest.operation.clone_from(&changes.operation);
    services_for(&run.manifest.settings, env, changes)
}

pub(super) fn services_for(
    stored: &Settings,
    env: Env,
    changes: Changes,
) -> Result<Services, InputError> {
    let operation = &changes.operation;
    let stored_config = operation.config.as_deref().filter(|file| file.exists());
    let config = Config::load(changes.config.as_deref().or(stored_config))?;
    let mut services = Services::new(env, config, operation, &stored.allow_hosts)?;
    for (name, target) in operation.services.iter().chain(&operation.mcp) {
        check_storable(name, target, &services.net.env)?;
    }
    services.servers.tools.clone_from(&stored.server_tools);
    services.add(changes.additions);
    Ok(services)
}

pub fn reopen(path: &Path, env: Env, changes: Changes, rules: &Rules) -> anyhow::Result<Job> {
    let (mut run, mut services) = open(path, env, changes)?;
    let grading = run.grading(None)?;
    let participants = reconnect(&mut run, grading, &mut services, rules)?;
    // A full disk must not hide finished work, so a failure to save is left for the first real write to report.
    let _ = run.save_manifest();
    Job::new(run, participants, rules.is_audited, services.budget)
}

/// Refuses, by name, anything that would make the second part of a run unlike the first.
pub(super) fn reconnect(
    run: &mut RunFolder,
    mut grading: Option<Grading>,
    services: &mut Services,
    rules: &Rules,
) -> Result<Participants, InputError> {
    let has_work = agents_with_work(run)?;
    let manifest = &mut run.manifest;

    let mut changed = Vec::new();
    if has_work.contains(&true) && manifest.operation.cluster.is_none() {
        services.use_stored_corpus(
            &manifest.operation.corpus_folders,
            manifest.settings.corpus.as_deref(),
        )?;
        changed.extend(changed_sources(
            &manifest.settings,
            &manifest.agents,
            services,
        ));
    }
    let config = &services.config;
    let mut paid = Vec::new();
    for (agent, has_work) in manifest.agents.iter_mut().zip(&has_work) {
        if *has_work {
            let overrides = &manifest.operation.overrides;
            let now = overrides.over(config.models.get(&agent.name));
            changed.extend(refresh(agent, &now, services)?);
            changed.extend(variants::changes(
                agent,
                &manifest.settings,
                overrides,
                services,
            )?);
            paid.push(&*agent);
        }
    }
    for judge in grading.iter_mut().flat_map(|grading| &mut grading.judges) {
        let now = config.judges.get(&judge.name).cloned().unwrap_or_default();
        changed.extend(refresh(judge, &now, services)?);
        paid.push(&*judge);
    }
    if !changed.is_empty() {
        bad_input!(
            "these settings affect scores and have changed since the run began (then vs now):\n  {}\nPut them back, or start a new run",
            changed.join("\n  ")
        );
    }
    if manifest.operation.max_cost.is_some() {
        check_priced(paid)?;
    }

    Ok(Participants {
        players: rules.players(services, manifest, |agent| has_work[agent])?,
        jury: grading
            .map(|grading| services.jury(&grading.judges, &grading.prompts))
            .transpose()?,
    })
}

/// By agent: whether it has episodes left that can be played here.
fn agents_with_work(run: &RunFolder) -> Result<Vec<bool>, InputError> {
    let mut has_work = vec![false; run.manifest.agents.len()];
    for (id, summary) in run.summaries()? {
        has_work[id.agent] |= !summary.is_final() && run.agent(id).kind.is_playable();
    }
    Ok(has_work)
}

pub(super) fn changed_sources(
    stored: &Settings,
    agents: &[Agent],
    services: &Services,
) -> Vec<String> {
    let mut now = services.providers(&stored.tools_of_all(agents));
    for (tool, source) in &stored.sources {
        // The workers never said what they used, so there is nothing to hold this machine to.
        if source.as_deref() == Some(THE_WORKERS) {
            now.insert(tool.clone(), source.clone());
        }
    }
    let mut changed = Vec::new();
    for difference in differences(&stored.sources, &now) {
        changed.push(format!("the source of {difference}"));
    }
    if stored.corpus != services.sources.corpus_digest() {
        changed.push("the corpus: its files are not the same".to_owned());
    }
    changed
}

/// Takes up a price that has become known, and says which settings differ. Without a configuration, the stored ones stand.
fn refresh(
    agent: &mut Agent,
    now: &ModelSettings,
    services: &Services,
) -> Result<Vec<String>, InputError> {
    let config = &services.config;
    if agent.price.is_none() {
        agent.price = prices::price(agent.model(), config, &services.net.env)?;
    }
    if config.path.is_none() || agent.kind != AgentKind::Model || agent.variant.is_some() {
        return Ok(Vec::new());
    }
    // Earlier releases stored the keys in `extra`.
    let changed = differences(&without_keys(&agent.settings, &services.net.env), now);
    Ok(changed
        .iter()
        .map(|difference| format!("{}'s {difference}", agent.name))
        .collect())
}

/// Adds a grading to a run.
pub fn regrade(
    path: &Path,
    env: Env,
    changes: Changes,
    regrading: Regrading,
    rules: &Rules,
    notes: &mut Vec<String>,
) -> anyhow::Result<Job> {
    let (run, services) = open(path, env, changes)?;
    let grading = next_grading(&run, &services, regrading, notes)?;
    let participants = Participants {
        players: Vec::new(),
        jury: Some(services.jury(&grading.judges, &grading.prompts)?),
    };
    run.add_grading(grading)?;
    let job = Job::new(run, participants, rules.is_audited, services.budget)?;
    // The budget of a regrading is for its own votes.
    job.budget.spend(-job.budget.spent());
    Ok(job)
}

/// The grading that `regrade` would add.
pub fn next_grading(
    run: &RunFolder,
    services: &Services,
    regrading: Regrading,
    notes: &mut Vec<String>,
) -> Result<NewGrading, InputError> {
    let latest = run.grading(None)?;
    let mut questions = run.set.questions.clone();
    let mut options = regrading.options;
    if let Some(latest) = &latest {
        options = options.or_those_of(&latest.prompts);
        for (question, checks) in questions.iter_mut().zip(&latest.rubrics) {
            question.checks.clone_from(checks);
        }
    }
    if let Some(set) = &regrading.rubrics {
        let unused = correct(&mut questions, set)?;
        notes.extend(lacking_note(&set.name, &unused));
        // An imported run lists no tools, and its agents may have had any.
        let offered = &run.manifest.settings.tools;
        if !offered.is_empty() {
            check_used_tools(&questions, offered, services, notes)?;
        }
    }
    if questions.iter().all(|question| question.checks.is_empty()) {
        bad_input!(
            "the questions of {} have no rubrics. Give a set that has them with --questions SET",
            run.path.display()
        );
    }

    let judges = match latest {
        Some(latest) if regrading.judges.is_empty() => at_todays_prices(latest.judges, services)?,
        _ => choose_judges_for(&questions, &regrading.judges, services, notes)?,
    };
    if run.manifest.operation.max_cost.is_some() {
        check_priced(&judges)?;
    }
    Ok(NewGrading {
        name: regrading.name,
        ..new_grading(judges, &questions, &options)
    })
}

/// A judge keeps its stored price where none is known today.
fn at_todays_prices(mut judges: Vec<Agent>, services: &Services) -> Result<Vec<Agent>, InputError> {
    for judge in &mut judges {
        let today = prices::price(&judge.name, &services.config, &services.net.env)?;
        judge.price = today.or(judge.price);
    }
    Ok(judges)
}

/// Takes each question's rubric from its twin in `set`. The words must match: a rubric for another question would give a wrong score.
///
/// Returns the questions of `set` that the run lacks.
fn correct<'a>(
    questions: &mut [Question],
    set: &'a QuestionSet,
) -> Result<Vec<&'a Question>, InputError> {
    let mut by_words = HashMap::<_, Vec<&Question>>::new();
    for other in &set.questions {
        by_words
            .entry(squeeze(&other.question))
            .or_default()
            .push(other);
    }
    let mut used = HashSet::new();
    for question in questions {
        let twins = by_words
            .get(&squeeze(&question.question))
            .map_or(&[][..], Vec::as_slice);
        let Some(twin) = twins
            .iter()
            .find(|twin| twin.id == question.id)
            .or(twins.first())
        else {
            bad_input!(
                "{} has no question worded like the run's \"{}\". A regrading can change rubrics, not questions",
                set.name,
                question.id
            );
        };
        question.checks = twin.rubric();
        used.insert(&twin.id);
    }
    let is_unused = |other: &&Question| !used.contains(&other.id);
    Ok(set.questions.iter().filter(is_unused).collect())
}

fn lacking_note(set: &str, lacking: &[&Question]) -> Option<String> {
    const MOST_NAMED: usize = 50;
    const LONGEST_QUOTE: usize = 60;

    if lacking.is_empty() {
        return None;
    }
    let mut note = format!(
        "the run lacks {} of {set}, which this grading leaves out. `tickmark extend --questions` adds them:",
        counted(lacking.len(), "question")
    );
    for question in lacking.iter().take(MOST_NAMED) {
        let words = squeeze(&question.question);
        note += &format!("\n  {}: {}", question.id, clip(&words, LONGEST_QUOTE));
    }
    if lacking.len() > MOST_NAMED {
        note += &format!("\n  and {} more", lacking.len() - MOST_NAMED);
    }
    Some(note)
}
