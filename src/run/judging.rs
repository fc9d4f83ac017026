//! The jury at work on a run's latest grading.

use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use tokio::sync::Semaphore;

use super::progress::Progress;
use crate::agent::model::Budget;
use crate::base::chat::Spend;
use crate::base::error::{Fault, panic_message};
use crate::base::meter::blocking;
use crate::grading::audit::has_no_steps;
use crate::grading::jury::score::decide;
use crate::grading::jury::{Case, Jury, Steps};
use crate::questions::Check;
use crate::questions::conversation::as_one_text;
use crate::store::{
    EpisodeId, Grading, Item, RunFolder, Stage, Summary, Trajectory, Verdict, Vote, VoteLog,
    VoteRecord, Votes, answer_hash,
};

pub struct Judging {
    jury: Jury,
    grading: Grading,
    earlier_votes: Votes,
    vote_log: VoteLog,
    at_once: Semaphore,
}

impl Judging {
    pub fn new(run: &RunFolder, jury: Jury, grading: Grading) -> anyhow::Result<Self> {
        let parallelism = run.manifest.operation.parallelism;
        Ok(Self {
            at_once: Semaphore::new(parallelism.clamp(1, 1024) * jury.seats.len()),
            earlier_votes: grading.votes()?,
            vote_log: VoteLog::open(run.home(), &grading)?,
            jury,
            grading,
        })
    }

    pub fn spent_earlier(&self) -> Spend {
        self.earlier_votes.total_spend()
    }

    pub fn rubric(&self, id: EpisodeId) -> &[Check] {
        &self.grading.rubrics[id.question]
    }

    /// Asks for each vote on `answer` that is missing, or that failed before. `was_played` says that
    /// the episode has only now ended. Returns the jury's ruling on each check.
    pub async fn grade(
        &self,
        run: &RunFolder,
        id: EpisodeId,
        answer: &str,
        was_played: bool,
        budget: &Budget,
        progress: &Progress,
    ) -> Result<Vec<Option<bool>>, Fault> {
        let hash = answer_hash(answer);
        let mut cast = vec![vec![None; self.jury.seats.len()]; self.rubric(id).len()];
        let mut wanted = Vec::new();
        let mut needs_steps = false;
        for (index, check) in self.rubric(id).iter().enumerate() {
            let item = run.item(id, index);
            // An episode that is played again may reach the same answer by other steps.
            let is_stale = was_played && self.jury.needs_steps(check);
            for (seat, earlier) in self.earlier_votes.on(&item, &hash).into_iter().enumerate() {
                if is_stale
                    || earlier
                        .as_ref()
                        .is_none_or(|verdict| verdict.vote == Vote::Error)
                {
                    needs_steps |= self.jury.needs_steps(check);
                    wanted.push((item.clone(), seat, check));
                } else {
                    cast[index][seat] = earlier.map(|verdict| verdict.vote);
                }
            }
        }
        let steps = if needs_steps {
            self.steps(run, id).await?
        } else {
            None
        };
        let question = run.question(id);
        let asked = as_one_text(&question.history, &question.question);
        let mut votes = Vec::new();
        for (item, seat, check) in &wanted {
            let case = Case {
                question: &asked,
                answer,
                check,
                steps: steps.as_ref(),
            };
            votes.push(self.vote(item.clone(), *seat, case, budget, progress));
        }
        let votes = futures::future::join_all(votes).await;
        for ((item, seat, _), vote) in wanted.iter().zip(votes) {
            cast[item.check][*seat] = Some(vote?);
        }
        Ok(cast.iter().map(|votes| decide(votes)).collect())
    }

    /// `None` for an answer that came without them.
    async fn steps(&self, run: &RunFolder, id: EpisodeId) -> Result<Option<Steps>, Fault> {
        // A regrading takes up every episode at once, and must not open every journal at once.
        let _permit = self.at_once.acquire().await;
        let journal = run.journal_path(id);
        blocking(move || {
            let trajectory =
                Trajectory::read(&journal).map_err(|error| Fault::rejected(error.0))?;
            let has_steps = !has_no_steps(&Summary::of(&trajectory));
            Ok(has_steps.then(|| Steps::of(&trajectory)))
        })
        .await
    }

    async fn vote(
        &self,
        item: Item,
        seat: usize,
        case: Case<'_>,
        budget: &Budget,
        progress: &Progress,
    ) -> Result<Vote, Fault> {
        let _permit = self.at_once.acquire().await;
        // No further vote may be paid for once one cannot be kept.
        let stop = |fault: &Fault| budget.stop(&fault.message);
        let note = |stage| self.vote_log.note(&item, seat, stage).inspect_err(stop);
        let was_sent = AtomicBool::new(false);
        let announce = || {
            note(Stage::Sent)?;
            was_sent.store(true, Ordering::Relaxed);
            Ok(())
        };
        let asking = self.jury.vote_announcing(seat, case, &announce);
        let voted = AssertUnwindSafe(asking).catch_unwind().await;
        let was_sent = was_sent.load(Ordering::Relaxed);
        let voted = voted.unwrap_or_else(|panic| {
            let reason = format!(
                "Tickmark panicked while grading: {}",
                panic_message(&*panic)
            );
            // A judge's failures are reported only once, and an earlier one must not hide this.
            progress.report(&Fault::rejected(&reason));
            Ok((Verdict::new(Vote::Error, reason), spend_of_panic(was_sent)))
        });
        if let Ok((verdict, spend)) = &voted {
            self.keep(&item, seat, case, verdict, *spend, progress)
                .inspect_err(stop)?;
        }
        if was_sent {
            note(Stage::Settled)?;
        }
        voted.map(|(verdict, _)| verdict.vote)
    }

    fn keep(
        &self,
        item: &Item,
        seat: usize,
        case: Case<'_>,
        verdict: &Verdict,
        spend: Spend,
        progress: &Progress,
    ) -> Result<(), Fault> {
        if verdict.vote == Vote::Error {
            progress.judge_failed(&self.grading.judges[seat].name, &verdict.reason);
        }
        self.vote_log.add(&VoteRecord {
            item: item.clone(),
            seat,
            answer_hash: Some(answer_hash(case.answer)),
            verdict: verdict.clone(),
            spend,
        })
    }
}

/// A panic takes with it whatever was known of a request's cost.
fn spend_of_panic(was_sent: bool) -> Spend {
    if was_sent {
        Spend::of(None, None)
    } else {
        Spend::default()
    }
}
