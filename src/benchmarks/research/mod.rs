//! Research sets: an agent works with the tools and submits an answer, and the jury grades it.

mod published;

use std::sync::Arc;

use async_trait::async_trait;

use super::benchmark::{Benchmark, Generate};
use crate::agent::{Answering, shipped_prompts};
use crate::base::env::Env;
use crate::base::error::InputError;
use crate::questions::QuestionSet;
use crate::questions::builtin::{self, STARTER};
use crate::run::Rules;
use published::PUBLISHED;

pub struct Research;

#[async_trait]
impl Benchmark for Research {
    fn kind(&self) -> &'static str {
        "research"
    }

    fn title(&self) -> &'static str {
        "research"
    }

    fn set_names(&self) -> Vec<&'static str> {
        let mut names = vec![STARTER];
        names.extend(PUBLISHED.iter().map(|set| set.name));
        names
    }

    async fn questions(
        &self,
        name: &str,
        _: Generate,
        env: &Env,
    ) -> Result<QuestionSet, InputError> {
        match PUBLISHED.iter().find(|set| set.name == name) {
            Some(set) => published::download(set, env).await,
            None => builtin::starter(),
        }
    }

    fn rules(&self) -> Rules {
        Rules {
            prompts: shipped_prompts(),
            offers_tools: true,
            is_audited: true,
            make_player: Arc::new(|services, manifest, agent| {
                services.player(manifest, agent, Answering::Submitted)
            }),
        }
    }
}
