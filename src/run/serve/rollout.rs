//! One episode, as a client plays it. It becomes part of the run with its first action.

use std::sync::Arc;
use std::time::Instant;

use chrono::NaiveDate;

use super::Environment;
use crate::agent::tools::Workspace;
use crate::agent::{Episode, out_of_turns, system_prompt};
use crate::base::chat::Reply;
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::{blocking, millis};
use crate::grading::jury::score::Score;
use crate::store::{CallResult, EventKind, Limit, Outcome, Start, Summary};

const LEFT: &str = "the client left the rollout before its end";

pub struct Rollout {
    environment: Arc<Environment>,
    question: usize,
    recording: Option<Recording>,
    /// The time between actions is the policy's own.
    last_observed: Instant,
    pub steps: usize,
    pub is_over: bool,
}

struct Recording {
    episode: Episode,
    workspace: Workspace,
}

/// All that a policy is told at the start. The rubric is no part of it.
pub struct Opening {
    pub question: String,
    pub system_prompt: String,
    pub as_of: NaiveDate,
}

pub enum Action {
    Call { tool: String, arguments: String },
    Answer(String),
}

pub struct Step {
    pub trial: u32,
    /// Of a call.
    pub result: Option<CallResult>,
    pub end: Option<End>,
}

pub struct End {
    pub limit: Option<Limit>,
    pub partial_credit: f64,
    /// `None` where it is undecided, though Partial Credit is not.
    pub all_pass: Option<bool>,
}

impl Rollout {
    pub fn new(environment: Arc<Environment>, question: usize) -> Result<Self, Fault> {
        environment.budget.check()?;
        Ok(Self {
            environment,
            question,
            recording: None,
            last_observed: Instant::now(),
            steps: 0,
            is_over: false,
        })
    }

    pub fn question_id(&self) -> &str {
        &self.environment.run.set.questions[self.question].id
    }

    pub async fn opening(&self) -> Result<Opening, Fault> {
        let run = &self.environment.run;
        let settings = &run.manifest.settings;
        let question = &run.set.questions[self.question];
        let mut start = Start {
            history: question.history.clone(),
            user: question.prompt(),
            ..Start::default()
        };
        if let Some(files) = settings.files.get(&question.id) {
            let bodies = run.bodies();
            let notice = files.notice.clone();
            start.files_notice = Some(blocking(move || bodies.get(&notice)).await?.to_text());
        }
        let as_of = settings.as_of(question);
        Ok(Opening {
            question: start.first_message(),
            system_prompt: system_prompt(settings, as_of),
            as_of,
        })
    }

    /// A fault ends the rollout, and leaves it unscored.
    pub async fn step(&mut self, action: Action) -> Result<Step, Fault> {
        self.steps += 1;
        let step = self.act(action).await;
        self.last_observed = Instant::now();
        match &step {
            Ok(step) => self.is_over = step.end.is_some(),
            Err(fault) => {
                self.is_over = true;
                self.leave_unscored(&fault.message);
                self.environment.progress.episode_failed(fault);
                if fault.kind == FaultKind::Storage {
                    self.environment.budget.stop(&fault.message);
                }
            }
        }
        step
    }

    async fn act(&mut self, action: Action) -> Result<Step, Fault> {
        let thinking_ms = millis(self.last_observed.elapsed());
        let environment = self.environment.clone();
        let recording = match &self.recording {
            Some(recording) => recording,
            None => self
                .recording
                .insert(Recording::begin(&environment, self.question).await?),
        };
        let journal = &recording.episode.journal;
        let mut step = Step {
            trial: recording.episode.id.trial,
            result: None,
            end: None,
        };
        let outcome = match action {
            Action::Answer(text) => Some(recording.answer(&text, thinking_ms)?),
            Action::Call { tool, arguments } => {
                let tools = &environment.tools;
                let called = tools.run_alone(&recording.workspace, &tool, arguments, thinking_ms);
                match step.result.insert(called.await?).answer.clone() {
                    Some(answer) => Some(Outcome::Answered { answer }),
                    None => out_of_turns(&environment.run.manifest.settings, &journal.state()),
                }
            }
        };
        if let Some(outcome) = outcome {
            recording.end(&environment, outcome.clone())?;
            step.end = Some(recording.score(&environment, outcome).await?);
            environment.progress.episode_done(true);
        }
        Ok(step)
    }

    /// An answer that is on record stays, so that `resume` can grade it.
    fn leave_unscored(&self, message: &str) {
        let Some(recording) = &self.recording else {
            return;
        };
        let has_ended = recording.episode.journal.state().outcome.is_some();
        if !has_ended {
            let message = message.to_owned();
            // Without this event the episode is pending, and so unscored all the same.
            let _ = recording.end(&self.environment, Outcome::Error { message });
        }
    }
}

impl Drop for Rollout {
    fn drop(&mut self) {
        self.leave_unscored(LEFT);
    }
}

impl Recording {
    async fn begin(environment: &Arc<Environment>, question: usize) -> Result<Self, Fault> {
        let id = environment.rollouts.add(question)?;
        let shared = environment.clone();
        let journal = blocking(move || shared.run.journal(id)).await?;
        let episode = Episode::of(&environment.run, id, journal.clone());
        let settings = &environment.run.manifest.settings;
        let system = system_prompt(settings, episode.as_of);
        episode.begin_with_files(settings, system, true).await?;
        Ok(Self {
            episode,
            workspace: Workspace::new(journal, None),
        })
    }

    /// Records an answer in plain text as the last turn.
    fn answer(&self, text: &str, ms: f64) -> Result<Outcome, Fault> {
        let reply = EventKind::Reply {
            parent: None,
            reply: Reply::saying(text),
            ms,
            wait_ms: 0.0,
        };
        self.episode.journal.record_at(|latest| latest + 1, reply)?;
        let answer = text.trim().to_owned();
        if answer.is_empty() {
            return Ok(Outcome::limit(Limit::Refused, "the policy gave up"));
        }
        Ok(Outcome::Answered { answer })
    }

    fn end(&self, environment: &Environment, outcome: Outcome) -> Result<(), Fault> {
        let Episode { id, journal, .. } = &self.episode;
        journal.note(EventKind::End(outcome))?;
        let summary = Summary::of(&journal.state());
        environment.summaries.keep(&environment.run, *id, &summary);
        Ok(())
    }

    /// As `report` will score it. The fault gives no judge's words, which may quote the rubric.
    async fn score(&self, environment: &Environment, outcome: Outcome) -> Result<End, Fault> {
        let Environment {
            run,
            judging,
            budget,
            progress,
            ..
        } = environment;
        let id = self.episode.id;
        let rubric = judging.rubric(id);
        let mut rulings = vec![Some(false); rubric.len()];
        let mut limit = None;
        match outcome {
            Outcome::Answered { answer } => {
                rulings = judging
                    .grade(run, id, &answer, true, budget, progress)
                    .await?;
            }
            Outcome::Limit { reason, .. } => limit = Some(reason),
            Outcome::Error { message } => return Err(Fault::rejected(message)),
        }
        let score = Score::of(rubric, &rulings);
        let Some(partial_credit) = score.partial_credit.value() else {
            return Err(Fault::transient(
                "the jury failed or could not decide, so the rollout has no reward. Its answer is \
                 recorded, and can be graded later",
            ));
        };
        Ok(End {
            limit,
            partial_credit,
            all_pass: score.all_pass.value().map(|passed| passed == 1.0),
        })
    }
}
