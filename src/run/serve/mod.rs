//! A question set as an environment for training: a client plays the episodes, and is told each
//! one's reward.

mod http;
mod rollout;
mod session;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Context;

use super::judging::Judging;
use super::progress::Progress;
use super::services::Services;
use crate::agent::model::Budget;
use crate::agent::tools::Toolbox;
use crate::base::env::Env;
use crate::grading::jury::Jury;
use crate::store::{Derived, RolloutLog, RunFolder, Summary};
pub use http::{Admission, serve};

pub struct Environment {
    pub run: RunFolder,
    pub progress: Progress,
    tools: Toolbox,
    judging: Judging,
    budget: Arc<Budget>,
    env: Env,
    rollouts: RolloutLog,
    summaries: Derived<Summary>,
    /// How many questions have been dealt to clients that chose none.
    dealt: AtomicUsize,
}

impl Environment {
    pub(super) fn new(
        run: RunFolder,
        tools: Toolbox,
        jury: Jury,
        services: &Services,
    ) -> anyhow::Result<Self> {
        let grading = run.grading(None)?.context("the run has no grading")?;
        Ok(Self {
            progress: Progress::new(0),
            tools,
            judging: Judging::new(&run, jury, grading)?,
            budget: services.budget.clone(),
            env: services.net.env.clone(),
            rollouts: RolloutLog::open(run.home())?,
            summaries: run.kept_summaries(),
            dealt: 0.into(),
            run,
        })
    }

    fn question_with_id(&self, id: &str) -> Option<usize> {
        let mut questions = self.run.set.questions.iter();
        questions.position(|question| question.id == id)
    }

    /// Consecutive seeds go through the whole set.
    fn question_for_seed(&self, seed: u64) -> usize {
        (seed % self.run.set.questions.len() as u64) as usize
    }

    fn next_question(&self) -> usize {
        self.dealt.fetch_add(1, Ordering::Relaxed) % self.run.set.questions.len()
    }
}
