//! A new run that keeps the first turns of a stored episode, and plays on from there.

mod kept;

use std::path::Path;

use super::job::{Job, Participants};
use super::judges::{check_priced, choose_judges, named_model, new_grading};
use super::reopen::{Changes, changed_sources, services_for};
use super::rules::Rules;
use super::services::Services;
use crate::agent::model::prices;
use crate::base::config::ModelSettings;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::counted;
use crate::grading::Results;
use crate::grading::jury::JudgeOptions;
use crate::questions::QuestionSet;
use crate::store::{
    Agent, EpisodeId, Event, Manifest, NewGrading, Operation, Origin, RunFolder, Settings,
};
use kept::Kept;

/// Where a fork leaves its origin, and what it changes.
pub struct Forking<'a> {
    pub source: &'a Results,
    pub episode: EpisodeId,
    /// The first turn that is played afresh, from 1.
    pub turn: u32,
    /// `None` for the episode's own.
    pub model: Option<String>,
    /// In place of a result of the last turn that is kept.
    pub tool_result: Option<String>,
    /// Which call's, from 1. `None` for the last.
    pub call: Option<usize>,
    /// Empty for the source's latest jury.
    pub judges: Vec<String>,
}

impl Forking<'_> {
    /// Connects the player and the judges, and only then creates `out`. The source is only read.
    pub fn start(
        self,
        out: &Path,
        env: Env,
        changes: Changes,
        rules: &Rules,
        notes: &mut Vec<String>,
    ) -> anyhow::Result<Job> {
        RunFolder::check_free(out)?;
        let source = &self.source.run;
        let mut operation = changes.operation.clone();
        let mut services = services_for(&source.manifest.settings, env, changes)?;
        operation.config.clone_from(&services.config.path);
        let agent = self.agent(&mut operation.overrides, &services)?;
        let (kept, origin) = self.kept(&agent, notes)?;
        let settings = self.settings(&agent, &operation, &mut services, notes)?;
        let set = self.set();
        let grading = self.grading(&set, &services, notes)?;
        if operation.max_cost.is_some() {
            check_priced(grading.iter().flat_map(|grading| &grading.judges))?;
        }
        let conditions = source.manifest.conditions_of(source.agent(self.episode));
        if operation.max_cost.or(conditions.max_episode_cost).is_some() {
            check_priced([&agent])?;
        }

        let mut manifest = Manifest::new(vec![agent], 1, settings, operation, &set.questions);
        manifest.origin = Some(origin);
        let participants = Participants {
            players: rules.players(&services, &manifest, |_| true)?,
            jury: grading
                .as_ref()
                .map(|grading| services.jury(&grading.judges, &grading.prompts))
                .transpose()?,
        };
        let run = RunFolder::create_fork(out, manifest, set, grading, &kept, &source.bodies())?;
        Job::new(run, participants, rules.is_audited, services.budget)
    }

    /// Who plays on. Another model takes over a variant's sampling, as the new run's `overrides`.
    fn agent(
        &self,
        overrides: &mut ModelSettings,
        services: &Services,
    ) -> Result<Agent, InputError> {
        let run = &self.source.run;
        let own = run.agent(self.episode);
        if !own.kind.is_driven() {
            bad_input!(
                "{} did not run in Tickmark's loop, so there is no conversation to go on with. \
                 Fork an episode of a --model",
                own.name
            );
        }
        let is_other = |name: &&str| *name != own.name && *name != own.model();
        let Some(name) = self.model.as_deref().filter(is_other) else {
            return repriced(own, services);
        };
        let models = &services.config.models;
        if own.variant.is_some() {
            let of_model = models.get(own.model()).cloned().unwrap_or_default();
            *overrides = own_sampling(&own.settings, of_model).over(Some(overrides));
        }
        named_model(name, overrides.over(models.get(name)), services)
    }

    /// The start of the new journal, and where it came from.
    fn kept(
        &self,
        agent: &Agent,
        notes: &mut Vec<String>,
    ) -> Result<(Vec<Event>, Origin), InputError> {
        let run = &self.source.run;
        let own = run.agent(self.episode);
        let mut kept = Kept::before(self.turn, run.events(self.episode)?)?;
        let mut replaced_call = None;
        if let Some(text) = &self.tool_result {
            let (call, calls) = kept.replace_result(self.call, text)?;
            if calls > 1 && self.call.is_none() {
                notes.push(format!(
                    "Turn {} has {}. The result of the last is replaced, and --call chooses another.",
                    self.turn - 1,
                    counted(calls, "call")
                ));
            }
            replaced_call = Some(call);
        }
        if agent.name != own.name {
            kept.hand_over(provider(agent.model()) == provider(own.model()));
        }
        let origin = Origin::Fork {
            run: run.path.display().to_string(),
            model: own.name.clone(),
            question: run.question(self.episode).id.clone(),
            trial: self.episode.trial,
            turn: self.turn,
            replaced_call,
        };
        Ok((kept.into_journal(&agent.name), origin))
    }

    /// The episode's own, with the sources that serve its tools now.
    fn settings(
        &self,
        agent: &Agent,
        operation: &Operation,
        services: &mut Services,
        notes: &mut Vec<String>,
    ) -> Result<Settings, InputError> {
        let run = &self.source.run;
        let mut settings = match agent.variant {
            Some(_) => run.manifest.settings.clone(),
            None => run.manifest.settings_of(run.agent(self.episode)),
        };
        let agents = std::slice::from_ref(agent);
        let sources = services.providers(&settings.tools_of_all(agents));
        settings
            .sources
            .retain(|tool, _| sources.contains_key(tool));
        let question = &run.question(self.episode).id;
        settings.files.retain(|id, _| id == question);
        if operation.cluster.is_some() {
            return Ok(settings);
        }
        services.use_stored_corpus(&operation.corpus_folders, settings.corpus.as_deref())?;
        for change in changed_sources(&settings, agents, services) {
            notes.push(format!(
                "This has changed since the episode was played: {change}."
            ));
        }
        settings.sources = services.providers(&settings.tools_of_all(agents));
        settings.corpus = services.sources.corpus_digest();
        Ok(settings)
    }

    /// The episode's question, with its latest rubric.
    fn set(&self) -> QuestionSet {
        let run = &self.source.run;
        let mut question = run.question(self.episode).clone();
        if let Some(grading) = &self.source.grading {
            question
                .checks
                .clone_from(&grading.rubrics[self.episode.question]);
        }
        QuestionSet {
            name: run.set.name.clone(),
            questions: vec![question],
        }
    }

    fn grading(
        &self,
        set: &QuestionSet,
        services: &Services,
        notes: &mut Vec<String>,
    ) -> Result<Option<NewGrading>, InputError> {
        if !set.has_rubrics() {
            return Ok(None);
        }
        let mut options = JudgeOptions::default();
        if let Some(latest) = &self.source.grading {
            options = options.or_those_of(&latest.prompts);
        }
        if !self.judges.is_empty() {
            let judges = choose_judges(&self.judges, services, notes)?;
            return Ok(Some(new_grading(judges, &set.questions, &options)));
        }
        let Some(latest) = &self.source.grading else {
            return Ok(None);
        };
        let judges = latest.judges.iter().map(|judge| repriced(judge, services));
        Ok(Some(NewGrading {
            prompts: latest.prompts.clone(),
            ..new_grading(judges.collect::<Result<_, _>>()?, &set.questions, &options)
        }))
    }
}

/// A stored model at today's price, where that is known.
fn repriced(stored: &Agent, services: &Services) -> Result<Agent, InputError> {
    let today = prices::price(stored.model(), &services.config, &services.net.env)?;
    Ok(Agent {
        price: today.or(stored.price),
        ..stored.clone()
    })
}

/// What a variant sets beyond its model's own settings, as far as any model can take it.
fn own_sampling(variant: &ModelSettings, model: ModelSettings) -> ModelSettings {
    fn own<T: Clone + PartialEq>(variant: &Option<T>, model: Option<T>) -> Option<T> {
        variant.clone().filter(|_| *variant != model)
    }
    ModelSettings {
        reasoning_effort: own(&variant.reasoning_effort, model.reasoning_effort),
        max_tokens: own(&variant.max_tokens, model.max_tokens),
        temperature: own(&variant.temperature, model.temperature),
        top_p: own(&variant.top_p, model.top_p),
        ..ModelSettings::default()
    }
}

fn provider(model: &str) -> Option<&str> {
    model.split('/').next()
}
