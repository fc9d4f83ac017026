//! One agent on one question in one trial, and whatever can play it.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use async_trait::async_trait;
use chrono::NaiveDate;
use futures::FutureExt;

use crate::agent::model::{Caller, Purpose, Request};
use crate::agent::time_limit::TimeLimit;
use crate::base::chat::{Message, Reply};
use crate::base::error::{Fault, FaultKind, panic_message};
use crate::base::meter::Timing;
use crate::questions::Question;
use crate::store::{EpisodeId, EventKind, Journal, Outcome, RunFolder, Settings, Start};

pub struct Episode {
    pub id: EpisodeId,
    pub journal: Arc<Journal>,
    pub agent: String,
    /// Without its answer or rubric.
    pub question: Question,
    pub as_of: NaiveDate,
    /// Its agent was recorded without timings.
    pub untimed: bool,
}

/// The loop, an outside program, a benchmark's own player or a cluster: the scheduler treats them
/// alike.
#[async_trait]
pub trait Player: Send + Sync {
    /// Fails once no further episode is worth starting.
    fn check(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// Goes on from the journal's last event.
    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault>;

    /// What served the tools, where that was not this machine's choice.
    async fn sources(&self) -> Option<BTreeMap<String, Option<String>>> {
        None
    }

    /// Called once every episode of the run has ended for good.
    async fn close(&self) {}
}

impl Episode {
    pub fn of(run: &RunFolder, id: EpisodeId, journal: Arc<Journal>) -> Self {
        let question = Question {
            answer: None,
            checks: Vec::new(),
            tags: Default::default(),
            ..run.question(id).clone()
        };
        Self {
            id,
            journal,
            agent: run.agent(id).name.clone(),
            as_of: run.manifest.settings.as_of(&question),
            question,
            untimed: run.agent(id).untimed,
        }
    }

    /// Plays to an end and records it.
    ///
    /// A fault leaves the episode unscored. It is recorded as the episode's end, unless it only
    /// [interrupts](Fault::interrupts) the episode.
    pub async fn run(&self, player: &dyn Player) -> Result<Outcome, Fault> {
        let played = AssertUnwindSafe(player.play(self)).catch_unwind().await;
        let played = played.unwrap_or_else(|panic| {
            Err(Fault::rejected(format!(
                "Tickmark panicked: {}",
                panic_message(&*panic)
            )))
        });
        let outcome = match &played {
            Ok(outcome) => outcome.clone(),
            Err(fault) if fault.interrupts() => return played,
            Err(fault) => Outcome::Error {
                message: fault.message.clone(),
            },
        };
        // A player elsewhere has recorded the end itself.
        let is_recorded = self.journal.state().outcome.as_ref() == Some(&outcome);
        if !is_recorded {
            self.journal.note(EventKind::End(outcome))?;
        }
        self.journal.sink.flush().await?;
        played
    }

    /// Records the start, or that an earlier attempt is being continued.
    pub fn begin(&self, system: String, user: &str, outside: bool) -> Result<(), Fault> {
        self.begin_as(self.start(system, user, outside))
    }

    /// The same for an agent with tools, which is given the question and the question's files.
    pub async fn begin_with_files(
        &self,
        settings: &Settings,
        system: String,
        outside: bool,
    ) -> Result<(), Fault> {
        let mut start = self.start(system, &self.question.prompt(), outside);
        start.history.clone_from(&self.question.history);
        if let Some(files) = settings.files.get(&self.question.id) {
            start.files.clone_from(&files.documents);
            start.files_notice = Some(self.journal.sink.get(&files.notice).await?.to_text());
        }
        self.begin_as(start)
    }

    fn start(&self, system: String, user: &str, outside: bool) -> Start {
        Start {
            model: self.agent.clone(),
            question: self.question.id.clone(),
            trial: self.id.trial,
            as_of: self.as_of,
            system,
            user: user.to_owned(),
            outside,
            untimed: self.untimed,
            ..Start::default()
        }
    }

    fn begin_as(&self, start: Start) -> Result<(), Fault> {
        if self.journal.state().attempt > 0 {
            return self.journal.note(EventKind::Resume);
        }
        self.journal.note(EventKind::Start(start))
    }

    /// The request for the next turn.
    pub fn request<'a>(&'a self, messages: &'a [Message]) -> Request<'a> {
        Request::new(
            Purpose::Episode {
                question: &self.question.id,
                trial: self.id.trial,
                turn: self.next_turn(),
                call: None,
            },
            messages,
        )
    }

    /// Asks for the next turn's reply, within `time_ms` of the model's work, and records it.
    pub async fn ask(
        &self,
        model: &Caller,
        request: &Request<'_>,
        time_ms: f64,
    ) -> Result<Reply, Fault> {
        model.check()?;
        let turn = self.next_turn();
        self.journal.record(
            turn,
            EventKind::Request {
                parent: None,
                digest: request.digest(),
                prompt: None,
            },
        )?;
        self.journal.sink.flush().await?;
        let meter = self.journal.meter(turn, None);
        let limit = TimeLimit::new(&self.journal, time_ms);
        let out_of_time = || Fault::new(FaultKind::OutOfTime, "the time limit ran out");
        let mut reply = tokio::select! {
            biased;
            reply = model.ask(request, &meter) => reply?,
            reached = limit.reached(&meter) => {
                reached?;
                return Err(out_of_time());
            }
        };
        if limit.is_passed(&meter) {
            // It came too late to count, but it is paid for.
            let Reply {
                usage, cost_usd, ..
            } = reply;
            self.journal
                .record(turn, EventKind::Spent { usage, cost_usd })?;
            return Err(out_of_time());
        }
        let Timing { ms, wait_ms } = meter.timing();
        let ms = reply.recorded_ms.take().unwrap_or(ms);
        self.journal.record(
            turn,
            EventKind::Reply {
                parent: None,
                reply: reply.clone(),
                ms,
                wait_ms,
            },
        )?;
        self.journal.sink.flush().await?;
        Ok(reply)
    }

    fn next_turn(&self) -> u32 {
        self.journal.state().turns.len() as u32 + 1
    }
}
