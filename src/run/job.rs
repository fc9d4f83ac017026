//! The scheduler: plays each unfinished episode, and grades each answer while the others run.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;

use super::progress::Progress;
use crate::agent::model::Budget;
use crate::agent::{Episode, Player};
use crate::base::chat::Spend;
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::{Meter, blocking};
use crate::grading::audit::{self, Audit, Findings};
use crate::grading::jury::{Case, Jury};
use crate::questions::Check;
use crate::store::{
    Appender, Derived, EpisodeId, Grading, Outcome, RunFolder, Summary, Task, Vote, VoteRecord,
    Votes,
};

/// A run's remaining work.
pub struct Job {
    pub run: RunFolder,
    /// By agent; `None` for one that is not to be played.
    players: Vec<Option<Arc<dyn Player>>>,
    judging: Option<Judging>,
    budget: Arc<Budget>,
    before: Vec<(EpisodeId, Summary)>,
    summaries: Derived<Summary>,
    audits: Derived<Findings>,
    audited: HashMap<EpisodeId, Findings>,
}

/// The jury at work on the latest grading.
struct Judging {
    jury: Jury,
    grading: Grading,
    cast: Votes,
    vote_log: Appender,
    at_once: Semaphore,
}

impl Job {
    pub fn new(
        run: RunFolder,
        players: Vec<Option<Arc<dyn Player>>>,
        jury: Option<Jury>,
        budget: Arc<Budget>,
    ) -> anyhow::Result<Self> {
        let mut judging = None;
        if let Some((jury, grading)) = jury.zip(run.grading(None)?) {
            let at_once = Semaphore::new(
                run.manifest.operation.parallelism.clamp(1, 1024) * jury.seats.len(),
            );
            judging = Some(Judging {
                cast: grading.votes()?,
                vote_log: grading.vote_log()?,
                jury,
                grading,
                at_once,
            });
        }
        let before = run.summaries()?;
        let votes_spend = judging
            .iter()
            .flat_map(|judging| judging.cast.spend.values().copied());
        budget.spend(
            before
                .iter()
                .map(|(_, summary)| summary.spend)
                .chain(votes_spend)
                .sum::<Spend>()
                .known_cost,
        );
        let audits = audit::kept(&run);
        Ok(Self {
            summaries: run.kept_summaries(),
            audited: audits.current(&run),
            audits,
            run,
            players,
            judging,
            budget,
            before,
        })
    }

    /// Returns why it stopped early, if it did. Dropping the future stops the work, and the run can be resumed.
    pub async fn finish(mut self, show_progress: bool) -> Option<String> {
        let before = std::mem::take(&mut self.before);
        let progress = Arc::new(Progress::new(
            before.len(),
            self.budget.clone(),
            show_progress,
        ));
        let slots = Arc::new(Semaphore::new(
            self.run.manifest.operation.parallelism.clamp(1, 1 << 20),
        ));
        let (job, mut tasks) = (Arc::new(self), JoinSet::new());
        let (ended, unplayed): (Vec<_>, Vec<_>) = before
            .into_iter()
            .partition(|(_, summary)| summary.is_final());
        let work = async {
            for (id, summary) in ended {
                tasks.spawn(job.clone().work(id, Err(summary), progress.clone()));
            }
            for (id, _) in unplayed {
                let Some(Some(player)) = job.players.get(id.agent) else {
                    continue;
                };
                let slot = slots
                    .clone()
                    .acquire_owned()
                    .await
                    .expect("an open semaphore");
                match job.budget.check().and_then(|()| player.check()) {
                    Ok(()) => drop(tasks.spawn(job.clone().work(
                        id,
                        Ok((player.clone(), slot)),
                        progress.clone(),
                    ))),
                    Err(fault) if fault.kind == FaultKind::Stopped => break,
                    Err(fault) => progress.say_once(&fault.message),
                }
                while tasks.try_join_next().is_some() {}
            }
            while tasks.join_next().await.is_some() {}
        };
        progress.show_during(work).await;
        if progress.is_all_done() {
            if let Some(player) = job.players.iter().flatten().next()
                && let Some(sources) = player.sources().await
            {
                job.run
                    .record_sources(sources)
                    .unwrap_or_else(|fault| progress.say_once(&fault.message));
            }

            futures::future::join_all(job.players.iter().flatten().map(|player| player.close()))
                .await;
        }
        job.players
            .iter()
            .flatten()
            .filter_map(|player| player.check().err())
            .filter(|fault| fault.kind != FaultKind::Stopped)
            .for_each(|fault| progress.say_once(&fault.message));
        job.budget.reason().map(str::to_owned)
    }

    /// `state` is who plays the episode and in which slot, or else how it ended earlier.
    async fn work(
        self: Arc<Self>,
        id: EpisodeId,
        state: Result<(Arc<dyn Player>, OwnedSemaphorePermit), Summary>,
        progress: Arc<Progress>,
    ) {
        let work = async {
            let (outcome, is_new) = match state {
                Ok((player, _slot)) => {
                    (Some(progress.playing(self.play(id, &*player)).await?), true)
                }
                Err(summary) => (summary.outcome, false),
            };
            if let Some(answer) = outcome.as_ref().and_then(Outcome::answer) {
                let (graded, ()) = futures::join!(
                    self.grade(id, answer, &progress),
                    self.clone().audit(id, is_new)
                );
                graded?;
            }
            progress.ended(outcome.as_ref(), is_new);
            Ok::<_, Fault>(())
        };
        match work.await {
            Err(fault) if fault.kind == FaultKind::Storage => self.budget.stop(fault.message),
            Err(fault) if fault.kind != FaultKind::Stopped => progress.say_once(&fault.message),
            _ => {}
        }
    }

    async fn play(self: &Arc<Self>, id: EpisodeId, player: &dyn Player) -> Result<Outcome, Fault> {
        let job = self.clone();
        let journal = blocking(move || job.run.journal(id))
            .await
            .map_err(|error| {
                error
                    .downcast()
                    .unwrap_or_else(|other: anyhow::Error| Fault::rejected(other.to_string()))
            })?;
        let episode = Episode::of(&self.run, id, journal);
        let outcome = episode.run(player).await?;
        self.summaries
            .keep(&self.run, id, &episode.journal.read(Summary::of));
        Ok(outcome)
    }

    fn rubric(&self, id: EpisodeId) -> &[Check] {
        self.judging
            .as_ref()
            .map_or(&self.run.question(id).checks, |judging| {
                &judging.grading.rubrics[id.question]
            })
    }

    /// Asks for each vote that is missing, or that failed before.
    async fn grade(&self, id: EpisodeId, answer: &str, progress: &Progress) -> Result<(), Fault> {
        let Some(judging) = &self.judging else {
            return Ok(());
        };
        let seats = self
            .rubric(id)
            .iter()
            .enumerate()
            .flat_map(|(index, check)| {
                (0..judging.jury.seats.len())
                    .map(move |seat| (self.run.item(id, index), check, seat))
            });
        let votes = seats.filter(|(item, _, seat)| {
            judging
                .cast
                .seats
                .get(item)
                .and_then(|votes| votes[*seat].as_ref())
                .is_none_or(|it| it.vote == Vote::Error)
        });
        let votes: Vec<_> = votes.collect();
        let ballots = votes.into_iter().map(|(item, check, seat)| async move {
            let _turn = judging.at_once.acquire().await;
            let (verdict, spend) = judging
                .jury
                .vote(
                    seat,
                    Case {
                        question: &self.run.question(id).question,
                        answer,
                        check,
                    },
                )
                .await?;
            if verdict.vote == Vote::Error {
                progress.judge_failed(&judging.grading.judges[seat].name, &verdict.reason);
            }
            judging
                .vote_log
                .append(&VoteRecord {
                    item,
                    seat,
                    verdict,
                    spend,
                })
                .inspect_err(|fault| self.budget.stop(&fault.message))?;
            judging.vote_log.sync_soon();
            Ok(())
        });
        futures::future::join_all(ballots.collect::<Vec<_>>())
            .await
            .into_iter()
            .collect()
    }

    async fn audit(self: Arc<Self>, id: EpisodeId, is_new: bool) {
        let is_research = !matches!(self.run.manifest.settings.task, Task::Finben { .. });
        if !is_research
            || !is_new
                && self
                    .audited
                    .get(&id)
                    .is_some_and(|findings| findings.covers(self.rubric(id)))
        {
            return;
        }
        // An audit that fails here is only missing from reports; `tickmark audit` says why.
        let audit = move || {
            let trajectory = self.run.trajectory(id).ok()?;
            let audit = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                Audit::of(&trajectory, &self.run.bodies(), self.rubric(id))
            }))
            .ok()?
            .ok()?;
            if !is_new {
                self.summaries
                    .keep(&self.run, id, &Summary::of(&trajectory));
            }
            self.audits.keep(
                &self.run,
                id,
                &audit
                    .findings()
                    .with_earlier(self.audited.get(&id).filter(|_| !is_new)),
            );
            Some(())
        };
        Meter::start().compute(audit).await;
    }
}
