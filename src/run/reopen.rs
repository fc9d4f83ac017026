//! Going on with a stored run: `resume`, and `grade` with another jury or rubric.

use std::path::{Path, PathBuf};

use super::job::Job;
use super::services::{Additions, PlayerFactory, Services};
use super::setup::{THE_WORKERS, check_priced, choose_judges, new_grading};
use crate::agent::model::providers;
use crate::base::config::{Config, ModelSettings};
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::squeeze;
use crate::questions::{Question, QuestionSet};
use crate::store::{Agent, AgentKind, Operation, RunFolder, differences};

type Adjust = Box<dyn FnOnce(&mut Operation) + Send>;

/// What may differ from the first time. None of it affects scores.
#[derive(Default)]
pub struct Changes {
    pub operation: Option<Adjust>,
    pub config: Option<PathBuf>,
    pub additions: Additions,
}

fn open(path: &Path, env: Env, changes: &mut Changes) -> Result<(RunFolder, Services), InputError> {
    let mut run = RunFolder::open_to_write(path)?;
    let operation = &mut run.manifest.operation;
    changes
        .operation
        .take()
        .into_iter()
        .for_each(|change| change(operation));
    let config = Config::load(
        changes
            .config
            .as_deref()
            .or(operation.config.as_deref().filter(|file| file.exists())),
    )?;
    let mut services = Services::new(env, config, operation, &run.manifest.settings.allow_hosts)?;
    services.additions = std::mem::take(&mut changes.additions);
    Ok((run, services))
}

/// Refuses, by name, anything that would make the second part of a run unlike the first.
pub fn reopen(
    path: &Path,
    env: Env,
    mut changes: Changes,
    cast: &PlayerFactory,
) -> anyhow::Result<Job> {
    let (mut run, mut services) = open(path, env, &mut changes)?;
    let summaries = run.summaries()?;
    let has_work = |index: usize, agent: &Agent| {
        agent.kind != AgentKind::Imported
            && summaries
                .iter()
                .any(|(id, summary)| id.agent == index && !summary.is_final())
    };
    let unfinished: Vec<bool> = run
        .manifest
        .agents
        .iter()
        .enumerate()
        .map(|(index, agent)| has_work(index, agent))
        .collect();
    let mut grading = run.grading(None)?;
    let (manifest, mut changed) = (&mut run.manifest, Vec::new());
    if unfinished.contains(&true) && manifest.operation.cluster.is_none() {
        services.use_corpus(
            &manifest.operation.corpus_folders,
            manifest.settings.corpus.is_some(),
        )?;
        let mut sources = services.providers(&manifest.settings.tools);
        let theirs = manifest
            .settings
            .sources
            .iter()
            .filter(|(_, source)| source.as_deref() == Some(THE_WORKERS));
        sources.extend(theirs.map(|(tool, source)| (tool.clone(), source.clone())));
        changed.extend(
            differences(&manifest.settings.sources, &sources)
                .into_iter()
                .map(|it| format!("the source of {it}")),
        );
        changed.extend(
            (manifest.settings.corpus != services.sources.corpus_digest())
                .then(|| "the corpus: its files are not the same".to_owned()),
        );
    }
    let playing = manifest
        .agents
        .iter_mut()
        .zip(&unfinished)
        .filter(|(_, unfinished)| **unfinished)
        .map(|(agent, _)| agent);
    let mut paid = Vec::new();
    for agent in playing {
        let now = manifest
            .operation
            .overrides
            .over(services.config.models.get(&agent.name));
        changed.extend(refresh(agent, &now, &services.config)?);
        paid.push(agent.clone());
    }
    for judge in grading.iter_mut().flat_map(|grading| &mut grading.judges) {
        changed.extend(refresh(
            judge,
            &services
                .config
                .judges
                .get(&judge.name)
                .cloned()
                .unwrap_or_default(),
            &services.config,
        )?);
        paid.push(judge.clone());
    }
    if !changed.is_empty() {
        bad_input!(
            "these settings affect scores and have changed since the run began (then vs now):\n  {}\nPut them back, or start a new run",
            changed.join("\n  ")
        );
    }
    check_priced(
        paid.iter()
            .filter(|_| manifest.operation.max_cost.is_some()),
    )?;
    let players = run
        .manifest
        .agents
        .iter()
        .zip(unfinished)
        .map(|(agent, unfinished)| {
            unfinished
                .then(|| cast(&services, &run.manifest, agent))
                .transpose()
        });
    let players = players.collect::<Result<_, _>>()?;
    let jury = grading
        .as_ref()
        .map(|grading| services.jury(&grading.judges, &grading.prompts))
        .transpose()?;
    // A full disk must not hide finished work, so a failure to save is left for the first real write to report.
    let _ = run.save_manifest();
    Job::new(run, players, jury, services.budget)
}

/// Takes up a price that has become known, and says which settings differ. Without a configuration, the stored ones stand.
fn refresh(
    agent: &mut Agent,
    now: &ModelSettings,
    config: &Config,
) -> Result<Vec<String>, InputError> {
    agent.price = agent.price.or(providers::price(&agent.name, config)?);
    let changed = differences(&agent.settings, now)
        .into_iter()
        .filter(|_| config.path.is_some() && agent.kind == AgentKind::Model);
    Ok(changed.map(|it| format!("{}'s {it}", agent.name)).collect())
}

/// Adds a grading to a run, with `judges` or else the latest jury, and `rubrics` or else the latest rubrics.
pub fn regrade(
    path: &Path,
    env: Env,
    mut changes: Changes,
    (judges, rubrics, name): (&[String], Option<&QuestionSet>, Option<String>),
    notes: &mut Vec<String>,
) -> anyhow::Result<Job> {
    let (run, services) = open(path, env, &mut changes)?;
    let latest = run.grading(None)?;
    let mut questions = run.set.questions.clone();
    questions
        .iter_mut()
        .zip(latest.iter().flat_map(|it| &it.rubrics))
        .for_each(|(question, checks)| question.checks.clone_from(checks));
    rubrics
        .map(|set| correct(&mut questions, set))
        .transpose()?;
    if questions.iter().all(|question| question.checks.is_empty()) {
        bad_input!(
            "the questions of {} have no rubrics. Give a set that has them with --questions SET",
            path.display()
        );
    }
    let judges = match latest.filter(|_| judges.is_empty()) {
        Some(latest) => latest.judges,
        None => choose_judges(judges, &services, notes)?,
    };
    check_priced(
        judges
            .iter()
            .filter(|_| run.manifest.operation.max_cost.is_some()),
    )?;
    let grading = crate::store::NewGrading {
        name,
        ..new_grading(judges, &questions)
    };
    let jury = services.jury(&grading.judges, &grading.prompts)?;
    run.add_grading(grading)?;
    let job = Job::new(run, Vec::new(), Some(jury), services.budget.clone())?;
    // The budget of a regrading is for its own votes.
    services.budget.spend(-services.budget.spent());
    Ok(job)
}

/// Takes each question's rubric from its twin in `set`. The words must match: a rubric for another question would give a wrong score.
fn correct(questions: &mut [Question], set: &QuestionSet) -> Result<(), InputError> {
    for question in questions {
        let twins: Vec<&Question> = set
            .questions
            .iter()
            .filter(|other| squeeze(&other.question) == squeeze(&question.question))
            .collect();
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
        question.checks.clone_from(&twin.checks);
    }
    Ok(())
}
