//! A published set that the jury grades, with its publisher's scores worked out from the verdicts.

use async_trait::async_trait;

use super::benchmark::{Benchmark, Generate, Layout, OwnScores, Scorer};
use super::published::{Published, download};
use crate::base::env::Env;
use crate::base::error::InputError;
use crate::grading::Results;
use crate::questions::QuestionSet;
use crate::run::Rules;

pub struct JuryScored {
    pub title: &'static str,
    /// Its name is also the benchmark's `kind`, so it may never change.
    pub set: Published,
    pub layout: Layout,
    pub rules: fn() -> Rules,
    pub score: fn(&Results) -> OwnScores,
}

#[async_trait]
impl Benchmark for JuryScored {
    fn kind(&self) -> &'static str {
        self.set.name
    }

    fn title(&self) -> &'static str {
        self.title
    }

    fn set_names(&self) -> Vec<&'static str> {
        vec![self.set.name]
    }

    async fn questions(&self, _: &str, _: Generate, env: &Env) -> Result<QuestionSet, InputError> {
        download(&self.set, env).await
    }

    fn layout(&self) -> Option<Layout> {
        Some(self.layout)
    }

    fn rules(&self) -> Rules {
        (self.rules)()
    }

    fn scorer(&self) -> Scorer {
        Scorer::JuryAndPublisher { score: self.score }
    }
}
