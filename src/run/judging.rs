//! The jury at work on a run's latest grading.

use tokio::sync::Semaphore;

use super::progress::Progress;
use crate::agent::model::Budget;
use crate::base::chat::Spend;
use crate::base::error::Fault;
use crate::grading::jury::{Case, Jury};
use crate::questions::Check;
use crate::store::{Appender, EpisodeId, Grading, Item, RunFolder, Vote, VoteRecord, Votes};

pub struct Judging {
    jury: Jury,
    grading: Grading,
    earlier_votes: Votes,
    vote_log: Appender,
    at_once: Semaphore,
}

impl Judging {
    pub fn new(jury: Jury, grading: Grading, parallelism: usize) -> anyhow::Result<Self> {
        Ok(Self {
            at_once: Semaphore::new(parallelism.clamp(1, 1024) * jury.seats.len()),
            earlier_votes: grading.votes()?,
            vote_log: grading.vote_log()?,
            jury,
            grading,
        })
    }

    pub fn spent_earlier(&self) -> Spend {
        self.earlier_votes.spend.values().copied().sum()
    }

    pub fn rubric(&self, id: EpisodeId) -> &[Check] {
        &self.grading.rubrics[id.question]
    }

    /// Asks for each vote on `answer` that is missing, or that failed before.
    pub async fn grade(
        &self,
        run: &RunFolder,
        id: EpisodeId,
        answer: &str,
        budget: &Budget,
        progress: &Progress,
    ) -> Result<(), Fault> {
        let mut votes = Vec::new();
        for (index, check) in self.rubric(id).iter().enumerate() {
            let item = run.item(id, index);
            let case = Case {
                question: &run.question(id).question,
                answer,
                check,
            };
            for seat in 0..self.jury.seats.len() {
                if !self.has_voted(&item, seat) {
                    votes.push(self.vote(item.clone(), seat, case, budget, progress));
                }
            }
        }
        futures::future::join_all(votes).await.into_iter().collect()
    }

    fn has_voted(&self, item: &Item, seat: usize) -> bool {
        let verdict = self
            .earlier_votes
            .seats
            .get(item)
            .and_then(|seats| seats[seat].as_ref());
        verdict.is_some_and(|verdict| verdict.vote != Vote::Error)
    }

    async fn vote(
        &self,
        item: Item,
        seat: usize,
        case: Case<'_>,
        budget: &Budget,
        progress: &Progress,
    ) -> Result<(), Fault> {
        let _permit = self.at_once.acquire().await;
        let (verdict, spend) = self.jury.vote(seat, case).await?;
        if verdict.vote == Vote::Error {
            progress.judge_failed(&self.grading.judges[seat].name, &verdict.reason);
        }
        let record = VoteRecord {
            item,
            seat,
            verdict,
            spend,
        };
        // No further vote may be paid for once one cannot be kept.
        self.vote_log
            .append(&record)
            .inspect_err(|fault| budget.stop(&fault.message))?;
        self.vote_log.sync_soon();
        Ok(())
    }
}
