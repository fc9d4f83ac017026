//! The scheduler: plays each unfinished episode, and grades each answer while the others run.

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;

use super::judging::Judging;
use super::progress::Progress;
use crate::agent::model::Budget;
use crate::agent::{Episode, Player};
use crate::base::chat::Spend;
use crate::base::error::{Fault, FaultKind, panic_message};
use crate::base::meter::{Meter, blocking};
use crate::base::stats::sample;
use crate::grading::audit::{self, Audit, Findings};
use crate::grading::jury::Jury;
use crate::questions::Check;
use crate::store::{Derived, EpisodeId, Outcome, RunFolder, Summary};

/// A run's remaining work.
pub struct Job {
    pub run: RunFolder,
    pub budget: Arc<Budget>,
    pub progress: Arc<Progress>,
    /// By agent; `None` for one that is not to be played.
    players: Vec<Option<Arc<dyn Player>>>,
    judging: Option<Judging>,
    is_audited: bool,
    /// Each episode as it stood at the start.
    episodes: Vec<(EpisodeId, Summary)>,
    /// Some of the run is left out, for `resume`.
    is_pilot: bool,
    summaries: Derived<Summary>,
    audits: Derived<Findings>,
    earlier_audits: HashMap<EpisodeId, Findings>,
    first_panic: OnceLock<Fault>,
}

/// Who does a job's work.
#[derive(Default)]
pub struct Participants {
    /// By agent; `None` for one that is not to be played.
    pub players: Vec<Option<Arc<dyn Player>>>,
    pub jury: Option<Jury>,
}

/// Why a job left work undone.
pub struct JobEnd {
    /// Why the whole run stopped: its budget was spent, or its folder moved or could not be written.
    pub stop_reason: Option<String>,
    /// What kept single agents from playing further episodes, such as a bad key, and then the first
    /// panic that cut an episode's work short.
    pub agent_faults: Vec<Fault>,
}

impl Job {
    pub fn new(
        run: RunFolder,
        participants: Participants,
        is_audited: bool,
        budget: Arc<Budget>,
    ) -> anyhow::Result<Self> {
        let episodes = run.complete_summaries()?;
        let to_play = to_play(&episodes, &participants);
        let audits = audit::kept(&run);
        audits.withdraw(&run, &to_play);
        // Before the jury reads which votes it has already cast.
        run.tie_to_former_answers(&to_play)?;

        let mut spent: Spend = episodes.iter().map(|(_, summary)| summary.spend).sum();
        let mut judging = None;
        if let Some((jury, grading)) = participants.jury.zip(run.grading(None)?) {
            let begun = Judging::new(&run, jury, grading)?;
            spent += begun.spent_earlier();
            judging = Some(begun);
        }
        budget.spend(spent.known_cost);
        Ok(Self {
            progress: Arc::new(Progress::new(episodes.len())),
            summaries: run.kept_summaries(),
            earlier_audits: audits.current(&run),
            players: participants.players,
            audits,
            run,
            budget,
            judging,
            is_audited,
            episodes,
            is_pilot: false,
            first_panic: OnceLock::new(),
        })
    }

    /// Keeps the work of so many questions. They are drawn at random, though always the same ones,
    /// because sets are often sorted by topic or difficulty.
    pub fn into_pilot(mut self, questions: usize) -> Self {
        let all = Vec::from_iter(0..self.run.set.questions.len());
        let drawn = HashSet::<usize>::from_iter(sample(all, questions, 0));
        self.episodes.retain(|(id, _)| drawn.contains(&id.question));
        Self {
            progress: Arc::new(Progress::new(self.episodes.len())),
            is_pilot: true,
            ..self
        }
    }

    /// Does the work. Dropping the future stops it, and the run can be resumed.
    pub async fn finish(self) -> JobEnd {
        let job = Arc::new(self);
        let mut tasks = JoinSet::new();
        for (id, summary) in &job.episodes {
            if summary.is_final() {
                let answer = summary.answer().map(str::to_owned);
                job.spawn(&mut tasks, *id, job.clone().conclude(*id, answer, false));
            }
        }
        job.start_unfinished(&mut tasks).await;
        while tasks.join_next().await.is_some() {}
        if let Err(fault) = job.run.home().check() {
            job.handle(fault);
        }

        let counts = job.progress.counts();
        if counts.done == counts.total && !job.is_pilot && job.run.home().check().is_ok() {
            job.close_players().await;
        }
        let mut agent_faults = Vec::new();
        for player in job.players.iter().flatten() {
            if let Err(fault) = player.check()
                && fault.kind != FaultKind::Stopped
            {
                job.progress.report(&fault);
                agent_faults.push(fault);
            }
        }
        agent_faults.extend(job.first_panic.get().cloned());
        JobEnd {
            stop_reason: job.budget.reason().map(str::to_owned),
            agent_faults,
        }
    }

    /// Starts each unfinished episode as a slot becomes free, until the run stops.
    async fn start_unfinished(self: &Arc<Self>, tasks: &mut JoinSet<()>) {
        let slots = Arc::new(Semaphore::new(
            self.run.manifest.operation.parallelism.clamp(1, 1 << 20),
        ));
        for (id, summary) in &self.episodes {
            let Some(Some(player)) = self.players.get(id.agent) else {
                continue;
            };
            if summary.is_final() {
                continue;
            }
            let slot = slots
                .clone()
                .acquire_owned()
                .await
                .expect("an open semaphore");
            match self.budget.check().and_then(|()| player.check()) {
                Ok(()) => self.spawn(tasks, *id, self.clone().play(*id, player.clone(), slot)),
                Err(fault) if fault.kind == FaultKind::Stopped => break,
                Err(fault) => self.progress.report(&fault),
            }
            while tasks.try_join_next().is_some() {}
        }
    }

    /// Starts an episode's work. A panic in it fails that episode alone.
    fn spawn(
        self: &Arc<Self>,
        tasks: &mut JoinSet<()>,
        id: EpisodeId,
        work: impl Future<Output = ()> + Send + 'static,
    ) {
        let job = self.clone();
        tasks.spawn(async move {
            if let Err(panic) = AssertUnwindSafe(work).catch_unwind().await {
                let fault = job.panicked("working on", id, &*panic);
                job.progress.episode_failed(&fault);
                job.first_panic.get_or_init(|| fault);
            }
        });
    }

    fn panicked(&self, doing: &str, id: EpisodeId, panic: &(dyn Any + Send)) -> Fault {
        Fault::rejected(format!(
            "Tickmark panicked while {doing} {} ({}, trial {}): {}",
            self.run.question(id).id,
            self.run.agent(id).name,
            id.trial,
            panic_message(panic)
        ))
    }

    async fn play(
        self: Arc<Self>,
        id: EpisodeId,
        player: Arc<dyn Player>,
        slot: OwnedSemaphorePermit,
    ) {
        let episode = match self.open_episode(id).await {
            Ok(episode) => episode,
            Err(fault) => return self.handle(fault),
        };
        let played = self.progress.while_running(episode.run(&*player)).await;
        if !played.as_ref().is_err_and(Fault::interrupts) {
            let summary = Summary::of(&episode.journal.state());
            self.summaries.keep(&self.run, id, &summary);
        }
        // Grading needs neither the journal nor a slot.
        drop(episode);
        drop(slot);
        match played {
            Ok(Outcome::Answered { answer }) => self.conclude(id, Some(answer), true).await,
            Ok(Outcome::Limit { .. }) => self.conclude(id, None, true).await,
            Ok(Outcome::Error { message }) => {
                self.progress.episode_failed(&Fault::rejected(message))
            }
            Err(fault) if fault.interrupts() => self.handle(fault),
            Err(fault) => self.progress.episode_failed(&fault),
        }
    }

    async fn open_episode(self: &Arc<Self>, id: EpisodeId) -> Result<Episode, Fault> {
        let job = self.clone();
        let journal = blocking(move || job.run.journal(id)).await?;
        Ok(Episode::of(&self.run, id, journal))
    }

    /// Grades and audits an episode that has ended, now or in an earlier attempt.
    async fn conclude(self: Arc<Self>, id: EpisodeId, answer: Option<String>, was_played: bool) {
        if let Some(answer) = answer {
            let (graded, ()) = futures::join!(
                self.grade(id, &answer, was_played),
                self.clone().audit(id, was_played)
            );
            if let Err(fault) = graded {
                return self.handle(fault);
            }
        }
        self.progress.episode_done(was_played);
    }

    async fn grade(&self, id: EpisodeId, answer: &str, was_played: bool) -> Result<(), Fault> {
        if let Some(judging) = &self.judging {
            judging
                .grade(
                    &self.run,
                    id,
                    answer,
                    was_played,
                    &self.budget,
                    &self.progress,
                )
                .await?;
        }
        Ok(())
    }

    async fn audit(self: Arc<Self>, id: EpisodeId, was_played: bool) {
        let earlier = self.earlier_audits.get(&id).filter(|_| !was_played);
        let is_current = earlier.is_some_and(|findings| findings.covers(self.rubric(id)));
        if self.is_audited && !is_current {
            Meter::start()
                .compute(move || self.keep_audit(id, was_played))
                .await;
        }
    }

    /// An audit that fails here is only missing from reports; `tickmark audit` says why.
    fn keep_audit(&self, id: EpisodeId, was_played: bool) {
        let Ok(trajectory) = self.run.trajectory(id) else {
            return;
        };
        let audit = || Audit::of(&trajectory, &self.run.bodies(), self.rubric(id));
        let mut findings = match catch_unwind(AssertUnwindSafe(audit)) {
            Ok(Ok(audit)) => audit.findings(),
            Ok(Err(_)) => return,
            Err(panic) => {
                return self
                    .progress
                    .report(&self.panicked("auditing", id, &*panic));
            }
        };
        if !was_played {
            findings = findings.with_earlier(self.earlier_audits.get(&id));
        }
        self.audits.keep(&self.run, id, &findings);
    }

    fn rubric(&self, id: EpisodeId) -> &[Check] {
        match &self.judging {
            Some(judging) => judging.rubric(id),
            None => &self.run.question(id).checks,
        }
    }

    /// Deals with a fault that leaves an episode pending.
    fn handle(&self, fault: Fault) {
        match fault.kind {
            FaultKind::Storage => self.budget.stop(fault.message),
            FaultKind::Stopped => {}
            _ => self.progress.report(&fault),
        }
    }

    async fn close_players(&self) {
        let players = || self.players.iter().flatten();
        if let Some(player) = players().next()
            && let Some(sources) = player.sources().await
            && let Err(fault) = self.run.record_sources(sources)
        {
            self.progress.report(&fault);
        }
        futures::future::join_all(players().map(|player| player.close())).await;
    }
}

/// The unfinished episodes that have a player.
fn to_play(episodes: &[(EpisodeId, Summary)], participants: &Participants) -> Vec<EpisodeId> {
    let mut ids = Vec::new();
    for (id, summary) in episodes {
        if !summary.is_final() && matches!(participants.players.get(id.agent), Some(Some(_))) {
            ids.push(*id);
        }
    }
    ids
}
